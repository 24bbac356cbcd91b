"""Outputs along one axis, with a line for each value of the others."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasediag.arrays import Array, Floats
from phasediag.plot.labels import settings
from phasediag.plot.maps import MISSING, with_missing
from phasediag.plot.raster import set_up_axis
from phasediag.plot.style import COLOURS, DASHES, MARKERS, add_legend, styled_figure
from phasediag.plot.view import Axis, View

FEW = 30  # up to this many points get markers


class Series(NamedTuple):
    """One line: its index into the view, in order along it, and its values on the other axes."""

    at: tuple[Any, ...]
    x: Array
    values: dict[str, Any]


def series(view: View, x: Axis) -> list[Series]:
    order = np.argsort(x.values) if x.is_numeric else np.arange(x.values.size)
    places: list[Any] = [
        [order] if axis.name == x.name else range(axis.values.size) for axis in view.axes
    ]
    return [
        Series(
            at,
            x.positions[order],
            {
                a.name: a.values[i].item()
                for a, i in zip(view.axes, at, strict=True)
                if i is not order
            },
        )
        for at in product(*places)
    ]


def mark_missing(axes: Axes, view: View, x: Axis) -> list[Artist]:
    """Ticks along the bottom where a point failed or was not run."""
    state = with_missing(view, np.zeros(view.status.shape[:-1], dtype=np.int8))
    state = np.moveaxis(state, [axis.name for axis in view.axes].index(x.name), 0)
    style: Any = {"markersize": 9, "transform": axes.get_xaxis_transform()}
    handles: list[Artist] = []
    for code, (colour, name) in zip((-2, -1), MISSING, strict=True):
        where = x.positions[(state == code).reshape(x.values.size, -1).any(axis=1)]
        if where.size:
            handles += axes.plot(where, 0 * where + 0.03, "|", color=colour, label=name, **style)
    return handles


def draw_lines(view: View, names: Sequence[str], x: Axis) -> Figure:
    """Means over any trials, with their standard errors. Unstable solutions are dotted."""
    lines, labels = series(view, x), [view.label(name) for name in names]
    unstable = np.zeros(view.status.shape[:-1], dtype=bool)
    if "stability" in view.result.outputs:
        unstable = view.mean("stability")[0] > 1 + 1e-6
    with styled_figure() as figure:
        axes = figure.add_subplot()
        handles: list[Artist] = []
        for k, name in enumerate(names):
            mean, error = _values(axes, view, name)
            joined = x.is_numeric and not view.result.outputs[name].flags
            for j, line in enumerate(lines):
                words = [labels[k] * (len(names) > 1), settings(line.values)]
                style = {
                    "color": COLOURS[(j if len(lines) > 1 else k) % len(COLOURS)],
                    "linestyle": DASHES[(k + j // len(COLOURS)) % len(DASHES)] if joined else "",
                    "marker": MARKERS[k % len(MARKERS)] if line.x.size <= FEW or not joined else "",
                    "label": ", ".join(filter(None, words)),
                }
                drawn = _draw(axes, line.x, mean[line.at], error[line.at], unstable[line.at], style)
                handles += [drawn] * any(words)
        if unstable.any():
            handles += axes.plot([], [], ":", color="black", label="unstable (Eq. 16)")
        if not view.is_overlap(names[0]):
            _scale_up(axes)
        set_up_axis(axes, "x", x)
        axes.set_ylabel(
            " ".join(w for w in labels[0].split() if all(w in s.split() for s in labels))
        )
        add_legend(figure, handles + mark_missing(axes, view, x), view.title())
    return figure


def _values(axes: Axes, view: View, name: str) -> tuple[Floats, Floats]:
    """A number's mean and error; or a flag's commonest value, named along the vertical axis."""
    flags = view.result.outputs[name].flags
    if not flags:
        return view.mean(name)
    axes.set_yticks(range(len(flags)), [flag.replace("_", " ") for flag in flags])
    commonest = view.commonest(name)
    return np.where(commonest < 0, np.nan, commonest), np.full(commonest.shape, np.nan)


def _draw(axes: Axes, x: Array, y: Floats, error: Floats, unstable: Array, style: Any) -> Artist:
    if np.isfinite(error).any():
        axes.vlines(x, y - error, y + error, color=style["color"], linewidth=0.9)
    if unstable.any():
        axes.plot(
            x, np.where(unstable, y, np.nan), **style | {"linestyle": ":", "fillstyle": "none"}
        )
    return axes.plot(x, np.where(unstable, np.nan, y), **style)[0]


def _scale_up(axes: Axes) -> None:
    """Logarithmic for positive values that span decades, cut off where they diverge."""
    values = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in axes.lines])
    finite = values[np.isfinite(values)]
    if finite.size and finite.min() > 0 and finite.max() > 50 * finite.min():
        axes.set_yscale("log")
        if finite.max() > (top := 100 * float(np.quantile(finite, 0.9))):
            axes.set_ylim(finite.min() / 1.5, top)
