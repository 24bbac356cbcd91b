"""What a result holds, apart from its values, and how its points are cut into blocks."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from math import prod
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.sweep.presentation import Presentation
from phasediag.sweep.study import Output

STATUS = Output("status", "whether the point was computed", "int8", ("done", "failed", "not_run"))
DONE, FAILED, NOT_RUN = range(3)


class Failure(NamedTuple):
    """Points `start` to `stop - 1`, counted along the flattened grid, failed for one reason."""

    start: int
    stop: int
    reason: str


@dataclass(frozen=True, eq=False)
class Layout:
    """The shape and names of a result. A block is a run of points along the flattened grid."""

    config_text: str
    axes: dict[str, Array]
    coordinates: dict[str, Array]
    long_names: dict[str, str]
    outputs: dict[str, Output]
    block_points: int
    presentation: Presentation | None
    """None in files of format 1."""

    @cached_property
    def config(self) -> dict[str, Any]:
        return json.loads(self.config_text)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(values) for values in self.axes.values())

    @cached_property
    def points(self) -> int:
        return prod(self.shape)

    @cached_property
    def blocks(self) -> int:
        return -(-self.points // self.block_points)

    @cached_property
    def columns(self) -> dict[str, Output]:
        """All that is stored for a point."""
        return {**self.outputs, STATUS.name: STATUS}

    @cached_property
    def dtypes(self) -> dict[str, np.dtype[Any]]:
        return {
            name: np.dtype("int8" if column.flags else column.dtype).newbyteorder("<")
            for name, column in self.columns.items()
        }

    @cached_property
    def point_bytes(self) -> int:
        return sum(dtype.itemsize for dtype in self.dtypes.values())

    @cached_property
    def fingerprint(self) -> str:
        """Equal only for sweeps whose blocks can be mixed."""
        columns = [(name, dtype.str) for name, dtype in self.dtypes.items()]
        return sha256(f"{self.config_text}{columns}{self.block_points}".encode()).hexdigest()[:16]

    def span(self, block: int) -> tuple[int, int]:
        """The first point of a block, and the one after its last."""
        start = block * self.block_points
        return start, min(start + self.block_points, self.points)

    def points_in(self, blocks: Array) -> int:
        """How many points are in the blocks marked true."""
        last_lacks = -self.points % self.block_points
        return int(np.count_nonzero(blocks)) * self.block_points - last_lacks * bool(blocks[-1])

    def blank(self, name: str, count: int) -> Array:
        """What a column holds at points that were not run."""
        dtype = self.dtypes[name]
        missing = NOT_RUN if name == STATUS.name else np.nan if dtype.kind == "f" else -1
        return np.full(count, missing, dtype)

    def values(self, start: int, stop: int) -> dict[str, Array]:
        """The value of each axis and coordinate at a run of points."""
        values = {}
        repeats = self.points
        for name, axis in self.axes.items():
            repeats //= len(axis)
            values[name] = _stretch(axis, repeats, start, stop)
        for name, coordinate in self.coordinates.items():
            values[name] = coordinate[values["point"]]
        return values

    def locate(self, point: int) -> str:
        """A point as a user would name it."""
        values = self.values(point, point + 1)
        return ", ".join(f"{name} = {value[0]}" for name, value in values.items())


def _stretch(axis: Array, repeats: int, start: int, stop: int) -> Array:
    """Items `start` to `stop` of the endless cycle of `axis`, each value held `repeats` times."""
    first, last = start // repeats, (stop - 1) // repeats
    count, phase = last + 1 - first, first % len(axis)
    head = axis[phase : phase + count]
    cycles, rest = divmod(count - len(head), len(axis))
    values = np.concatenate([head, np.tile(axis, cycles), axis[:rest]])
    if repeats == 1:
        return values
    edges = np.clip(np.arange(first, last + 2) * repeats, start, stop)
    return np.repeat(values, np.diff(edges))
