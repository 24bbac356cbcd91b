"""Measured overlaps as points, over the curves of the theory."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasediag.arrays import Floats
from phasediag.plot.labels import setting, settings
from phasediag.plot.lines import in_order, mark_missing, series, set_across
from phasediag.plot.style import COLOURS, MARKERS, add_legend, styled_figure
from phasediag.plot.view import Axis, View

_DASHES = ("-", (0, (4, 2)), (0, (1, 1.5)), (0, (6, 2, 1, 2)))


class Theory(NamedTuple):
    """A smooth curve for one line of points."""

    x: Floats
    overlap: Floats


def draw_overlaps(view: View, x: Axis, theory: Mapping[tuple[int, ...], Theory]) -> Figure:
    """One marker for each N and one colour for the rest. `theory` is keyed by `series`' places."""
    mean, error = view.mean("overlap")
    unconverged = view.unconverged() > 0
    colours: dict[str, str] = {}
    markers: dict[Any, str] = {}
    with styled_figure() as figure:
        axes = figure.add_subplot()
        handles: list[Artist] = []
        for index, place, values in series(view, x):
            marker = markers.setdefault(values.pop("n", None), MARKERS[len(markers) % len(MARKERS)])
            name = settings(values) or "simulation"
            if name not in colours:
                dashes = _DASHES[len(colours) % len(_DASHES)]
                colours[name] = COLOURS[len(colours) % len(COLOURS)]
                curve = _broken_at_jumps(theory[place])
                axes.plot(*curve, color=colours[name], linestyle=dashes, linewidth=1.1)
                dashes = dashes if np.isfinite(curve.overlap).any() else "none"
                handles += axes.plot(
                    [], [], marker="o", linestyle=dashes, color=colours[name], label=name
                )
            style: Any = {"color": colours[name], "marker": marker, "linestyle": "none"}
            # Later markers are smaller, so that estimators which agree do not hide each other.
            style["markersize"] = max(6.5 - 1.3 * list(colours).index(name), 3)
            axes.errorbar(
                in_order(x),
                mean[index],
                error[index],
                elinewidth=0.9,
                capsize=2,
                zorder=1.9,
                **style,
            )
            hollow = unconverged[index]
            axes.plot(in_order(x)[hollow], mean[index][hollow], markerfacecolor="white", **style)
        if None not in markers:
            for n, marker in markers.items():
                handles += _key(axes, marker, setting("n", n))
        if unconverged.any():
            handles += _key(axes, "o", "some did not converge", markerfacecolor="white")
        set_across(axes, x)
        axes.set(ylabel="overlap $R$ (lines: theory)", ylim=(min(-0.03, axes.get_ylim()[0]), 1.03))
        add_legend(figure, handles + mark_missing(axes, view, x), view.title())
    return figure


def _key(axes: Axes, marker: str, label: str, **style: Any) -> list[Any]:
    return axes.plot([], [], marker, color="0.3", label=label, **style)


def _broken_at_jumps(curve: Theory) -> Theory:
    """Leave a gap at each step that dwarfs its neighbours."""
    rise = np.pad(np.abs(np.diff(curve.overlap)), 1)
    jumps = np.flatnonzero((rise[1:-1] > 0.02) & (rise[1:-1] > 6 * np.maximum(rise[:-2], rise[2:])))
    return Theory(*(np.insert(values.astype(float), jumps + 1, np.nan) for values in curve))
