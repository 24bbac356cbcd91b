"""Outputs along one axis, with a line for each value of the others."""

from collections.abc import Sequence
from itertools import product, takewhile
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasediag.arrays import Array, Floats
from phasediag.plot.labels import is_overlap, settings, typeset
from phasediag.plot.raster import set_up_axis
from phasediag.plot.regions import (
    MISSING,
    with_missing,
)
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


def broken_at_jumps(x: Array, y: Floats) -> list[Floats]:
    """A finely sampled line, with a gap at each step that dwarfs its neighbours."""
    rise = np.pad(np.abs(np.diff(y)), 1)
    abrupt = (rise[1:-1] > 0.02) & (rise[1:-1] > 4 * np.maximum(rise[:-2], rise[2:]))
    gaps = np.flatnonzero(abrupt & (x.size > FEW)) + 1
    return [np.insert(values.astype(float), gaps, np.nan) for values in (x, y)]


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
        unstable = view.mean("stability")[0].round(5) > 1  # PCA at R = 0 is just marginal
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
                y, spread = mean[line.at], error[line.at]
                if np.isfinite(spread).any():
                    axes.vlines(line.x, y - spread, y + spread, color=style["color"], linewidth=0.9)
                drawn = _draw(axes, line.x, y, unstable[line.at], is_overlap(name), style)
                handles += [drawn] * any(words)
        if unstable.any():
            handles += axes.plot([], [], ":", color="black", label="unstable (Eq. 16)")
        handles += _mark_infinite(axes)
        if not all(map(is_overlap, names)):
            _scale_up(axes)
        set_up_axis(axes, "x", x)
        axes.set_ylabel(labels[0] if len(names) == 1 else _shared_label(view, names))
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


def _draw(axes: Axes, x: Array, y: Floats, unstable: Array, jumps: bool, style: Any) -> Artist:
    """The stable part of a line, after any unstable part."""
    for part in (True, False) if unstable.any() else (False,):
        shown = np.where(unstable == part, y, np.nan)
        if jumps and not part:  # a faint stroke shows which of several lines jumps where
            axes.plot(x, shown, color=style["color"], linestyle=style["linestyle"], linewidth=0.4)
        dotted = {"linestyle": ":", "fillstyle": "none"} if part else {}
        (line,) = axes.plot(*(broken_at_jumps(x, shown) if jumps else (x, shown)), **style | dotted)
    return line


def _mark_infinite(axes: Axes) -> list[Artist]:
    """An arrowhead at the top for each value that is off any scale."""
    handles: list[Artist] = []
    for line in list(axes.lines):
        x, y = np.asarray(line.get_xydata()).T
        if (at := x[y == np.inf]).size:
            style: Any = {"color": line.get_color(), "transform": axes.get_xaxis_transform()}
            axes.scatter(at, 0 * at + 0.98, 14, marker="^", **style)
            axes.update_datalim(np.column_stack([at, at]), updatey=False)
            handles = handles or [*axes.plot([], [], "^", color="black", label="infinite")]
    return handles


def _shared_label(view: View, names: Sequence[str]) -> str:
    """What several outputs all measure. The legend names each."""
    if view.result.config["study"] == "boundaries":
        return typeset("cluster separation ρ")
    if all(name.startswith("alpha_") for name in names):
        return typeset("patterns per dimension α")
    if all(map(is_overlap, names)):
        return "overlap $R$"
    words = zip(*(view.label(name).split() for name in names), strict=False)
    shared = takewhile(lambda each: len(set(each)) == 1 and each[0] != "of", words)
    return " ".join(each[0] for each in shared) or "value"


def _scale_up(axes: Axes) -> None:
    """Logarithmic for positive values that span decades, cut off where they diverge."""
    values = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in axes.lines])
    finite = values[np.isfinite(values)]
    if finite.size and finite.min() > 0 and finite.max() > 50 * finite.min():
        axes.set_yscale("log")
        if finite.max() > (top := 100 * float(np.quantile(finite, 0.9))):
            axes.set_ylim(finite.min() / 1.5, top)
