"""What a result holds, apart from its values, and how its points are counted."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from math import prod
from typing import Any

import numpy as np

from phasediag import __version__
from phasediag.arrays import Array, Ints
from phasediag.sweep.presentation import Presentation
from phasediag.sweep.study import Output

STATUS = Output("status", "whether the point was computed", "int8", ("done", "failed", "not_run"))
DONE, FAILED, NOT_RUN = range(3)
BOOLEAN = ("false", "true")
RESERVED = frozenset({"point", "trial", "status", "failure", "failures", "lines"})
"""Names that a result uses for itself."""
PAGE_POINTS = 65_536


@dataclass(frozen=True, eq=False)
class Layout:
    """The shape and names of a result.

    Points are counted along the flattened grid. A block is a run of them that a study computes
    together, and that one shard owns. A page is a run of blocks that is read and written together.
    """

    config_text: str
    axes: dict[str, Array]
    coordinates: dict[str, Array] = field(default_factory=dict)
    fixed: dict[str, Any] = field(default_factory=dict)
    long_names: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    """Empty, until it has run, for a study that does not declare them."""
    block_points: int = 1
    presentation: Presentation | None = None
    """None in files of format 1."""
    version: str = __version__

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
    def page_points(self) -> int:
        return self.block_points * max(1, PAGE_POINTS // self.block_points)

    @cached_property
    def pages(self) -> int:
        return -(-self.points // self.page_points)

    @cached_property
    def columns(self) -> dict[str, Output]:
        """All that is stored for a point."""
        return {**self.outputs, STATUS.name: STATUS}

    @cached_property
    def point_bytes(self) -> int:
        """Outputs that are not known yet count as one number."""
        return 1 + (sum(np.dtype(output.dtype).itemsize for output in self.outputs.values()) or 8)

    @cached_property
    def fingerprint(self) -> str:
        """Equal only for sweeps whose points are numbered and computed alike."""
        return sha256(f"{self.config_text}{self.version}".encode()).hexdigest()[:16]

    def page(self, number: int) -> Ints:
        """The points of a page."""
        start = number * self.page_points
        return np.arange(start, min(start + self.page_points, self.points))

    def each_page(self) -> Iterator[Ints]:
        return map(self.page, range(self.pages))

    def points_in(self, blocks: Array) -> int:
        """How many points are in the blocks marked true."""
        last_lacks = -self.points % self.block_points
        return int(np.count_nonzero(blocks)) * self.block_points - last_lacks * bool(blocks[-1])

    def blank(self, name: str, count: int) -> Array:
        """What a column holds at points that were not run."""
        dtype = np.dtype(self.columns[name].dtype)
        missing = NOT_RUN if name == STATUS.name else np.nan if dtype.kind == "f" else -1
        return np.full(count, missing, dtype)

    def values(self, index: Ints) -> dict[str, Array]:
        """The value of each axis and coordinate at points of one page, in ascending order."""
        values = dict(zip(self.axes, spread(list(self.axes.values()), index), strict=True))
        return values | {name: listed[values["point"]] for name, listed in self.coordinates.items()}

    def is_logarithmic(self, name: str, values: Array) -> bool:
        """Whether a parameter with these values is traced, and drawn, on a log scale."""
        given = self.config.get("grid", {}).get(name)
        if isinstance(given, dict):
            return given.get("scale") == "log"
        return grows_geometrically(values)

    def locate(self, point: int) -> str:
        """A point as a user would name it."""
        values = self.values(np.array([point]))
        return ", ".join(f"{name} = {value[0]}" for name, value in values.items())


def grows_geometrically(values: Array) -> bool:
    """Whether the values are about evenly spaced on a log scale, and not so on a linear one."""
    if values.dtype.kind not in "fiu" or values.min() <= 0 or (x := np.unique(values)).size < 3:
        return False
    ratios, steps = np.diff(np.log(x)), np.diff(x)
    even_in_log = ratios.max() < 1.5 * ratios.min()  # loosely, so that 1, 2, 5, 10 counts
    uneven = steps.max() > 1.9 * steps.min()  # just met by 1, 2, 4
    return bool(even_in_log and uneven)


def spread(axes: list[Array], index: Ints) -> list[Array]:
    """The item of each axis at points of the grid that they span. No division is done a point."""
    start, stop = int(index[0]), int(index[-1]) + 1
    repeats, columns = prod(map(len, axes)), []
    for axis in axes:
        repeats //= len(axis)
        run = _stretch(axis, repeats, start, stop)
        columns.append(run if len(run) == len(index) else run[index - start])
    return columns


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
