"""Fig. 6: the phases of the two-cluster law in the (σ, ρ) plane."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasediag.arrays import Array, Floats
from phasediag.plot.labels import typeset
from phasediag.plot.placing import free_cells, in_sight, write_within
from phasediag.plot.regions import (
    PHASES,
    draw_regions,
)
from phasediag.plot.style import BLUE, VERMILION, add_legend, styled_figure
from phasediag.plot.view import Axis

SQUARES = ((0.5, 1.1), (0.5, 1.2), (0.5, 1.4))  # (σ, ρ) of Figs. 1–3
_NAMES: tuple[tuple[str, dict[str, Any]], ...] = (  # in the order of PHASES
    ("S", {"size": 14}),
    ("continuous", {}),
    ("onset,\nthen jump", {"color": "white"}),
    ("jump first", {}),
)
_LINES = {
    "variance": ("black", "-", ""),
    "critical": ("black", "-", ""),
    "alpha_1_is_alpha_c": ("black", "-", ""),
    "alpha_g_is_alpha_c": (BLUE, (0, (1, 1.2)), "α_G = α_c"),
}

Lines = Mapping[str, Floats]
"""`sigma`, and ρ along each line of `study: boundaries`."""


def draw_phase_diagram(
    sigma: Axis, rho: Axis, phase: Array, lines: Lines | None = None, title: str = ""
) -> Figure:
    """The phases, shaped (ρ, σ), with the circle, the squares and any exact lines."""
    with styled_figure(5.6, 4.7) as figure:
        axes = figure.add_subplot()
        pixels, swatches = draw_regions(axes, sigma, rho, phase, list(PHASES.values()), not lines)
        handles = [swatches[flag] for flag in sorted(swatches)]
        axes.set_autoscale_on(False)
        handles += draw_landmarks(axes) + (overlay_lines(axes, lines) if lines else [])
        _name_regions(axes, pixels)
        add_legend(figure, handles, title)
    return figure


def draw_landmarks(axes: Axes) -> list[Artist]:
    """The circle and the squares, as far as they are in sight."""
    angle = np.linspace(-np.pi / 2, np.pi / 2, 2001)
    circle = np.column_stack([np.cos(angle), np.sin(angle)])
    handles: list[Artist] = []
    if in_sight(axes, circle).any():
        label = typeset("ρ² + σ² = 1, where PCA fails")
        handles += axes.plot(*circle.T, "--", color="black", linewidth=1, label=label)
    if in_sight(axes, np.array(SQUARES)).any():
        label = "Figs. 1–3 of Buhot & Gordon"
        handles += axes.plot(*np.transpose(SQUARES), "s", color=VERMILION, label=label)
    return handles


def overlay_lines(axes: Axes, lines: Lines) -> list[Artist]:
    """The exact boundaries. Only α_G = α_c is not the edge of a region, and needs a name."""
    handles: dict[str, Artist] = {}
    order = np.argsort(lines["sigma"])
    for name, rho in lines.items():
        if name != "sigma":
            colour, dashes, label = _LINES[name.removesuffix("_lower").removesuffix("_upper")]
            (handles[label],) = axes.plot(
                lines["sigma"][order],
                rho[order],
                color=colour,
                linestyle=dashes,
                linewidth=1.2 if label else 0.7,
                label=typeset(label or "exact boundaries"),
            )
    axes.axvline(1, color="black", linewidth=0.7)  # variance learning holds from here on
    return list(handles.values())


def _name_regions(axes: Axes, pixels: Array) -> None:
    """Write each region's name where it has most room, on each side of the circle."""
    cells, x, y = free_cells(axes, pixels)
    inside = np.hypot(x, y) < 1
    for flag, (name, style) in enumerate(_NAMES):
        # The circle runs through the last region, and parts the others.
        for side in (inside, ~inside) if flag < 3 else (~inside,):
            write_within(axes, (cells == flag) & side, name, style)
