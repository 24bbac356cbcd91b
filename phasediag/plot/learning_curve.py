"""One law's learning curve with all its branches, as in Figs. 1–5."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasediag.arrays import Floats
from phasediag.plot.labels import typeset
from phasediag.plot.style import BLUE, COLOURS, GREEN, VERMILION, add_legend, styled_figure

Line = tuple[str, Floats, Floats]
"""A name, α and R."""

_STYLES: dict[str, Any] = {
    "stable": {"color": BLUE, "linewidth": 1.9, "label": "stable (Bayesian)"},
    "metastable": {
        "color": VERMILION,
        "linestyle": (0, (5, 1, 1, 1)),
        "linewidth": 1.6,
        "label": "metastable",
    },
    "unstable": {"color": "black", "linestyle": ":", "linewidth": 1.1, "label": "unstable"},
    "pca": {
        "color": GREEN,
        "linestyle": "--",
        "linewidth": 1.1,
        "zorder": 1.5,
        "label": "variance learning (PCA)",
    },
}


def draw_learning_curve(
    lines: Sequence[Line], thresholds: Mapping[str, float], alpha_max: float, title: str
) -> Figure:
    """Stretches named as in `_STYLES`, with each threshold in sight marked and named."""
    with styled_figure(5.2, 3.8) as figure:
        axes = figure.add_subplot()
        drawn = {kind: axes.plot(alpha, r, **_STYLES[kind])[0] for kind, alpha, r in lines}
        _label_axes(axes, (0, alpha_max), (-0.02, 1.02))
        _mark(axes, {name: a for name, a in thresholds.items() if 0 < a < alpha_max}, alpha_max)
        add_legend(figure, [drawn[kind] for kind in _STYLES if kind in drawn], title)
    return figure


def _mark(axes: Axes, thresholds: Mapping[str, float], alpha_max: float) -> None:
    """A rule at each threshold, with its value above. Names that would collide move apart."""
    marks = sorted(thresholds.items(), key=lambda item: item[1])
    places, room = [alpha / alpha_max for _, alpha in marks], 0.2
    for _ in range(50):
        places = [min(max(place, 0.07), 0.93) for place in places]
        for i in range(1, len(places)):
            push = max(room - (places[i] - places[i - 1]), 0) / 2
            places[i - 1], places[i] = places[i - 1] - push, places[i] + push
    for (name, alpha), place in zip(marks, places, strict=True):
        axes.axvline(alpha, color="0.7", linewidth=0.6, zorder=1)
        axes.annotate(
            typeset(f"{name} = {alpha:#.3g}".rstrip(".")),
            (alpha / alpha_max, 1),
            (place, 1.07),
            xycoords="axes fraction",
            ha="center",
            size=9.5,
            arrowprops={
                "arrowstyle": "-",
                "color": "0.7",
                "linewidth": 0.6,
                "shrinkA": 0,
                "shrinkB": 0,
                "relpos": (0.5, 0),
            },
        )


def draw_tangents(
    optimal: tuple[Floats, Floats],
    lines: Sequence[Line],
    touching: Sequence[tuple[float, float]],
    title: str,
) -> Figure:
    """Curves of fixed potentials, and the points at which they touch the optimal curve."""
    with styled_figure(5.2, 3.8) as figure:
        axes = figure.add_subplot()
        handles: list[Artist] = []
        for (name, alpha, r), point, colour in zip(lines, touching, COLOURS, strict=False):
            handles += axes.plot(alpha, r, color=colour, linewidth=1.2, label=typeset(name))
            axes.plot(*point, "o", color=colour, zorder=3)
        handles += axes.plot(*optimal, ":", color="black", label="optimal curve")
        (left, bottom), (right, top) = touching[0], touching[-1]
        width, height = right - left, top - bottom
        _label_axes(
            axes, (left - width / 3, right + 1.5 * width), (bottom - height / 2, top + height / 1.5)
        )
        add_legend(figure, handles, title)
    return figure


def _label_axes(axes: Axes, across: tuple[float, float], up: tuple[float, float]) -> None:
    axes.set(xlim=across, ylim=up, xlabel=typeset("patterns per dimension α"), ylabel="overlap $R$")
