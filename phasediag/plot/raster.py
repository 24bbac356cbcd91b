"""Values on a grid as one image, so that a million points make a small file."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from phasediag.arrays import Array, Floats, Ints
from phasediag.plot.view import Axis

PIXELS = 1300  # along each side: about those of the axes at 300 dpi


def resample(axes: Axes, across: Axis, up: Axis) -> tuple[Ints, Ints]:
    """Set up the axes, and index the grid by the point nearest each pixel."""
    places = []
    for axis, letter in ((up, "y"), (across, "x")):
        limits, nearest = _pixels(axis)
        axes.set(
            **{f"{letter}scale": "log" if axis.log else "linear", f"{letter}label": axis.label}
        )
        if not axis.is_numeric:
            getattr(axes, f"set_{letter}ticks")(range(axis.values.size), axis.values)
        elif axis.values.dtype.kind == "i" and axis.values.size <= 10:
            getattr(axes, f"set_{letter}ticks")(axis.values, map(str, axis.values))
            getattr(axes, f"set_{letter}ticks")([], minor=True)
        axes.set(**{f"{letter}lim": limits})
        places.append(nearest)
    return places[0][:, None], places[1]


def _pixels(axis: Axis) -> tuple[Floats, Ints]:
    """An axis's limits, and its nearest value at each pixel."""
    x = axis.values.astype(float) if axis.is_numeric else np.arange(axis.values.size, dtype=float)
    x = np.log(x) if axis.log else x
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
