"""Fig. 6: the phases of the two-cluster law in the (σ, ρ) plane."""

from collections.abc import Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasediag.arrays import Array, Bools, Floats
from phasediag.plot.labels import typeset
from phasediag.plot.maps import PHASES, draw_regions
from phasediag.plot.style import BLUE, VERMILION, add_legend, styled_figure
from phasediag.plot.view import Axis

SQUARES = ((0.5, 1.1), (0.5, 1.2), (0.5, 1.4))  # (σ, ρ) of Figs. 1–3
_NAMES = ("S", "continuous", "onset,\nthen jump", "jump first")  # in the order of PHASES
_LINES = {
    "variance": ("black", "-", ""),
    "critical": ("black", "-", ""),
    "alpha_1_is_alpha_c": ("black", "-", ""),
    "alpha_g_is_alpha_c": (BLUE, (0, (1, 1.2)), "α_G = α_c"),
}
_CELLS = 100  # along each side, when looking for room for a name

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
    if _in_sight(axes, circle).any():
        label = typeset("ρ² + σ² = 1, where PCA fails")
        handles += axes.plot(*circle.T, "--", color="black", linewidth=1, label=label)
    if _in_sight(axes, np.array(SQUARES)).any():
        style = {"markerfacecolor": VERMILION, "markeredgecolor": "white", "markeredgewidth": 0.5}
        handles += axes.plot(
            *zip(*SQUARES, strict=True),
            "s",
            markersize=5.5,
            label="Figs. 1–3 of Buhot & Gordon",
            **style,
        )  # type: ignore[arg-type]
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


def _in_axes(axes: Axes, points: Floats) -> Floats:
    return (axes.transScale + axes.transLimits).transform(points)


def _in_sight(axes: Axes, points: Floats) -> Bools:
    return (np.abs(_in_axes(axes, points) - 0.5) < 0.5).all(axis=1)


def _name_regions(axes: Axes, pixels: Array) -> None:
    """Write each region's name where it has most room, inside and outside the circle."""
    cells = pixels[:: len(pixels) // _CELLS, :: len(pixels) // _CELLS].copy()
    for line in (line for line in axes.lines if line.get_transform() == axes.transData):
        points = np.asarray(line.get_xydata())
        column, row = (_in_axes(axes, points[_in_sight(axes, points)]) * _CELLS).astype(int).T
        cells[row, column] = -1
    centres = np.dstack(np.meshgrid(*2 * [(np.arange(_CELLS) + 0.5) / _CELLS])).reshape(-1, 2)
    radius = np.hypot(*(axes.transScale + axes.transLimits).inverted().transform(centres).T)
    inside = radius.reshape(cells.shape) < 1
    for flag, name in enumerate(_NAMES):
        lines = name.split("\n")
        half = (2 * len(lines), int(0.7 * max(map(len, lines))) + 1)
        for side in (inside, ~inside) if flag < 3 else (~inside,):  # the last is one region
            if place := _roomiest((cells == flag) & side, *half):
                colour = "white" if flag == 2 else "black"
                size = 14 if name == "S" else 10
                axes.text(
                    *place,
                    name,
                    transform=axes.transAxes,
                    ha="center",
                    va="center",
                    color=colour,
                    size=size,
                    linespacing=0.9,
                )


def _roomiest(free: Bools, rows: int, columns: int) -> tuple[float, float] | None:
    """The middle of the place where a box of these half-sizes has the widest margin."""
    best = None
    while free.any():
        if rows <= 0 and columns <= 0:
            places = np.argwhere(free)
            best = places[np.square(places - places.mean(axis=0)).sum(axis=1).argmin()]
        padded, both = np.pad(free, 1), rows <= 0 and columns <= 0
        if rows > 0 or both:
            free = free & padded[:-2, 1:-1] & padded[2:, 1:-1]
            padded = np.pad(free, 1)
        if columns > 0 or both:
            free = free & padded[1:-1, :-2] & padded[1:-1, 2:]
        rows, columns = rows - 1, columns - 1
    return None if best is None else ((best[1] + 0.5) / _CELLS, (best[0] + 0.5) / _CELLS)
