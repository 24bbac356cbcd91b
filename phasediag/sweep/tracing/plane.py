"""The frame as a unit square, in which all tracing is done, and the flag at any point of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.sweep.tracing.limits import MAX_POINTS, VERTEX_ERROR

Evaluate = Callable[[Floats, Floats], Ints]
"""The flags at some values of the two axes, with -1 where a point fails."""
Point = tuple[float, float]

_ROUNDING = 4 * float(np.finfo(float).eps)


class Scale:
    """An axis's rising values, spread over 0 to 1."""

    def __init__(self, values: Floats, logarithmic: bool) -> None:
        self.values, self.logarithmic = values, logarithmic
        offsets = np.log(values / values[0]) if logarithmic else values - values[0]
        self.span = offsets[-1]
        self.positions = offsets / self.span
        self.nodes: list[float] = self.positions.tolist()
        magnitude = 1 if logarithmic else np.abs(values).max()
        self.resolution = _ROUNDING * max(1, float(magnitude / abs(self.span)))
        """Positions closer than this may round to one value."""

    def within(self, low: float, high: float) -> slice:
        """The nodes strictly between two positions."""
        return slice(bisect_right(self.nodes, low), bisect_left(self.nodes, high))

    def value_at(self, position: Floats) -> Floats:
        """Measured from the node below, so that a node gives exactly its value in the grid."""
        below = self.positions.searchsorted(position, side="right") - 1
        start, offset = self.values[below], (position - self.positions[below]) * self.span
        value = start * np.exp(offset) if self.logarithmic else start + offset
        return np.minimum(value, self.values[-1])


class Plane:
    """The grid's flags, and a count of the points that may still be evaluated."""

    def __init__(
        self, axes: list[Floats], logarithmic: tuple[bool, bool], flags: Ints, evaluate: Evaluate
    ) -> None:
        (x, rows), (y, columns) = (np.unique(values, return_index=True) for values in axes)
        self.scales = Scale(x.astype(float), logarithmic[0]), Scale(y.astype(float), logarithmic[1])
        self.resolution = max(scale.resolution for scale in self.scales)
        self.grid = flags[rows].take(columns, axis=1).astype(np.int16)
        self.points_left = max(MAX_POINTS, flags.size)
        self._evaluate = evaluate

    def flags_at(self, x: Floats, y: Floats) -> Ints:
        if not x.size:
            return np.zeros(x.shape, dtype=int)
        self.points_left -= x.size
        values = self.scales[0].value_at(x.ravel()), self.scales[1].value_at(y.ravel())
        return np.asarray(self._evaluate(*values), dtype=int).reshape(x.shape)

    def look_up(self, x: Floats, y: Floats) -> Ints:
        """As `flags_at`, but nodes of the grid are not evaluated again."""
        across, up = (scale.positions for scale in self.scales)
        i, j = across.searchsorted(x), up.searchsorted(y)
        flags = self.grid[i, j].astype(int)
        new = (across[i] != x) | (up[j] != y)
        flags[new] = self.flags_at(x[new], y[new])
        return flags

    def drop_point_phases(self) -> None:
        """Give a node whose flag holds at that point alone, as a tie does, the flag beside it."""
        alone = np.ones(self.grid.shape, dtype=bool)
        for grid, lonely in ((self.grid, alone), (self.grid.T, alone.T)):
            differs = grid[1:] != grid[:-1]
            lonely[1:] &= differs
            lonely[:-1] &= differs
        found = np.flatnonzero(alone)[: self.points_left // 16]  # noise must leave some work over
        i, j = np.unravel_index(found, alone.shape)
        steps = VERTEX_ERROR * np.array([[1, -1, 0, 0], [0, 0, 1, -1]])[..., None]
        x, y = (
            1 - np.abs(1 - np.abs(scale.positions[index] + step))  # mirrored in the frame
            for scale, index, step in zip(self.scales, (i, j), steps, strict=True)
        )
        around = self.flags_at(x, y)
        has_area = (around == self.grid[i, j]).any(axis=0)
        self.grid[i, j] = np.where(has_area, self.grid[i, j], around[0])
