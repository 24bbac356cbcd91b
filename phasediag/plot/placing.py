"""Finding room for a name inside a region of a map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from phasediag.arrays import Array, Bools, Floats

_CELLS = 100  # along each side


def in_sight(axes: Axes, points: Floats) -> Bools:
    """Which points, given as rows of (x, y), lie within the axes' limits."""
    return (np.abs((axes.transScale + axes.transLimits).transform(points) - 0.5) < 0.5).all(axis=1)


def free_cells(axes: Axes, pixels: Array) -> tuple[Array, Floats, Floats]:
    """The map made coarse, with -1 under every line and marker, and each cell's x and y."""
    to_axes = axes.transScale + axes.transLimits
    cells = pixels[:: len(pixels) // _CELLS, :: len(pixels) // _CELLS].copy()
    for line in axes.lines:
        if line.get_transform() == axes.transData:
            points = np.asarray(line.get_xydata())
            column, row = (to_axes.transform(points[in_sight(axes, points)]) * _CELLS).astype(int).T
            cells[row, column] = -1
    centres = (np.arange(_CELLS) + 0.5) / _CELLS
    x, y = to_axes.inverted().transform(np.column_stack([centres, centres])).T
    return cells, x, y[:, None]


def write_within(axes: Axes, free: Bools, text: str, style: dict[str, Any]) -> None:
    """Write the text where it has the widest margin of free cells, if it fits at all."""
    lines = text.split("\n")
    for _ in range(2 * len(lines) + 1):
        free = _narrowed(free.T).T
    for _ in range(int(0.7 * max(map(len, lines))) + 1):
        free = _narrowed(free)
    if not free.any():
        return
    while (inner := _narrowed(_narrowed(free).T).T).any():
        free = inner
    places = np.argwhere(free)
    y, x = (places[np.square(places - places.mean(axis=0)).sum(axis=1).argmin()] + 0.5) / _CELLS
    axes.text(x, y, text, {"size": 10} | style, transform=axes.transAxes, ha="center", va="center")


def _narrowed(free: Bools) -> Bools:
    """The cells whose left and right neighbours are free too."""
    padded = np.pad(free, ((0, 0), (1, 1)))
    return free & padded[:, :-2] & padded[:, 2:]
