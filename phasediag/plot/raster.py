"""Values on a grid as one image, so that a million points make a small file."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from phasediag.arrays import Array, Floats, Ints
from phasediag.plot.view import Axis

PIXELS = 1300  # along each side: about those of the axes at 300 dpi


def set_up_axis(axes: Axes, letter: str, axis: Axis) -> None:
    """Label and scale the x or y axis. Words and a few whole numbers each get a tick."""
    axes.set(**{f"{letter}scale": "log" if axis.log else "linear", f"{letter}label": axis.label})
    if not axis.is_numeric or (axis.values.dtype.kind == "i" and axis.values.size <= 8):
        drawn = axes.xaxis if letter == "x" else axes.yaxis
        slant = 30 if letter == "x" and sum(len(str(value)) for value in axis.values) > 40 else 0
        drawn.set_ticks(axis.positions, list(map(str, axis.values)), rotation=slant)
        drawn.set_ticks([], minor=True)


def resample(axes: Axes, across: Axis, up: Axis) -> tuple[Ints, Ints]:
    """Set up the axes, and index the grid by the point nearest each pixel."""
    set_up_axis(axes, "x", across)
    set_up_axis(axes, "y", up)
    (xlim, columns), (ylim, rows) = _pixels(across), _pixels(up)
    axes.set(xlim=xlim, ylim=ylim)
    return rows[:, None], columns


def _pixels(axis: Axis) -> tuple[Floats, Ints]:
    """An axis's limits, and its nearest value at each pixel."""
    x = np.log(axis.positions) if axis.log else axis.positions.astype(float)
    order = np.argsort(x)
    x = x[order]
    # A coarse grid shows its outer cells whole.
    pad = np.array([x[0] - x[1], x[-1] - x[-2]]) / 2 if x.size < 50 else 0
    low, high = limits = x[[0, -1]] + pad
    centres = low + (high - low) * (np.arange(PIXELS) + 0.5) / PIXELS
    nearest = order[np.searchsorted((x[1:] + x[:-1]) / 2, centres)]
    return np.exp(limits) if axis.log else limits, nearest


def show_image(axes: Axes, colours: Array) -> None:
    """Fill the axes with RGBA bytes whose first row is at the bottom."""
    limits: dict[str, Any] = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    axes.imshow(
        colours,
        origin="lower",
        extent=(0, 1, 0, 1),
        transform=axes.transAxes,
        aspect="auto",
        interpolation="none",
    )
    axes.set(**limits)
