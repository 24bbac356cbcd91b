"""Outputs along one axis, with a line for each value of the others."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasediag.arrays import Array, Floats
from phasediag.plot.labels import settings
from phasediag.plot.maps import MISSING, with_missing
from phasediag.plot.style import COLOURS, MARKERS, add_legend, styled_figure
from phasediag.plot.view import Axis, View

_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_FEW = 30  # up to this many points get markers


def series(
    view: View, x: Axis
) -> Iterator[tuple[tuple[Any, ...], tuple[int, ...], dict[str, Any]]]:
    """For each line: its index into the view in order of x, its place on the other axes, and their values."""
    order = np.argsort(x.values) if x.is_numeric else np.arange(x.values.size)
    others = [axis for axis in view.axes if axis.name != x.name]
    for place in product(*(range(axis.values.size) for axis in others)):
        at = {axis.name: i for axis, i in zip(others, place, strict=True)}
        values = {axis.name: axis.values[at[axis.name]].item() for axis in others}
        yield tuple(at.get(axis.name, order) for axis in view.axes), place, values


def in_order(x: Axis) -> Array:
    return np.sort(x.values) if x.is_numeric else x.values


def set_across(axes: Axes, x: Axis) -> None:
    axes.set_xlabel(x.label)
    if x.log:
        axes.set_xscale("log")
    if x.values.dtype.kind == "i" and x.values.size <= 10:
        axes.set_xticks(x.values, map(str, x.values))
        axes.set_xticks([], minor=True)


def mark_missing(axes: Axes, view: View, x: Axis) -> list[Artist]:
    """Ticks along the bottom where a point failed or was not run."""
    state = with_missing(view, np.zeros(view.status.shape[:-1], dtype=np.int8))
    state = np.moveaxis(state, [axis.name for axis in view.axes].index(x.name), 0)
    handles: list[Artist] = []
    for code, (colour, name) in zip((-2, -1), MISSING, strict=True):
        where = x.values[(state == code).reshape(x.values.size, -1).any(axis=1)]
        if where.size:
            height = np.full(where.size, 0.03)
            handles += axes.plot(
                where,
                height,
                "|",
                markersize=9,
                color=colour,
                label=name,
                transform=axes.get_xaxis_transform(),
            )
    return handles


def draw_lines(view: View, names: Sequence[str], x: Axis) -> Figure:
    """Means over any trials, with their standard errors. Unstable solutions are dotted."""
    with styled_figure() as figure:
        axes = figure.add_subplot()
        handles: list[Artist] = []
        lines = list(series(view, x))
        unstable = (
            view.mean("stability")[0] > 1 + 1e-6 if "stability" in view.result.outputs else None
        )
        drawn = []
        for k, name in enumerate(names):
            flags = view.result.outputs[name].flags
            mean, error = (_flag_values(view, name), None) if flags else view.mean(name)
            drawn.append(mean)
            for j, (index, _, values) in enumerate(lines):
                i = j if len(lines) > 1 else k
                label = [view.label(name)] * (len(names) > 1) + [settings(values)] * bool(values)
                style = {
                    "color": COLOURS[i % len(COLOURS)],
                    "linestyle": _DASHES[(k + j // len(COLOURS)) % len(_DASHES)],
                    "marker": MARKERS[k % len(MARKERS)] if x.values.size <= _FEW or flags else None,
                    "label": ", ".join(label),
                }
                if flags or not x.is_numeric:
                    style["linestyle"] = "none"
                shaky = None if unstable is None else unstable[index]
                line = _draw_line(
                    axes,
                    in_order(x),
                    mean[index],
                    None if error is None else error[index],
                    shaky,
                    style,
                )
                handles += [line] * bool(label)
            if flags:
                axes.set_yticks(range(len(flags)), [flag.replace("_", " ") for flag in flags])
        if unstable is not None and unstable.any():
            handles += axes.plot([], [], ":", color="black", label="unstable (Eq. 16)")
        set_across(axes, x)
        axes.set_ylabel(_shared_label([view.label(name) for name in names]))
        _scale_up(axes, np.array(drawn))
        add_legend(figure, handles + mark_missing(axes, view, x), view.title())
    return figure


def _shared_label(labels: Sequence[str]) -> str:
    """The one label, or the words that all of them have."""
    return " ".join(word for word in labels[0].split() if all(word in s.split() for s in labels))


def _flag_values(view: View, name: str) -> Floats:
    flags = view.commonest(name)
    return np.where(flags < 0, np.nan, flags)


def _draw_line(
    axes: Axes, x: Array, y: Floats, error: Floats | None, unstable: Array | None, style: Any
) -> Artist:
    if error is not None and np.isfinite(error).any():
        axes.errorbar(x, y, error, fmt="none", ecolor=style["color"], elinewidth=0.9, capsize=2)
    if unstable is not None:
        axes.plot(
            x, np.where(unstable, y, np.nan), **style | {"linestyle": ":", "fillstyle": "none"}
        )
        y = np.where(unstable, np.nan, y)
    return axes.plot(x, y, **style)[0]


def _scale_up(axes: Axes, values: Floats) -> None:
    """Logarithmic for positive values that span decades, cut off where they diverge."""
    finite = values[np.isfinite(values)]
    if finite.size and finite.min() > 0 and finite.max() > 50 * finite.min():
        axes.set_yscale("log")
        if finite.max() > (top := 100 * np.quantile(finite, 0.9)):
            axes.set_ylim(finite.min() / 1.5, top)
