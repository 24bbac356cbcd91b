"""Traced boundaries, as a result stores them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phasediag.arrays import Floats, Ints


@dataclass(frozen=True)
class Lines:
    """A row for each vertex, in order along each line.

    Lines that meet at a junction share that vertex exactly. A closed line repeats its first.
    """

    output: str
    """The flag output whose boundaries these are."""
    line: Ints
    """The number of each vertex's line, from 0."""
    vertices: dict[str, Floats]
    """The two axes, in the result's order. Left and right are as seen with the first across."""
    left: Ints
    """The flag on the left of the line, or -1 where points failed."""
    right: Ints
    unresolved: float = 0.0
    """0 if tracing finished. If it met its limit of work, as noisy or fractal flags make it, the
    size of the largest cell left in doubt, as a fraction of the frame. Lines in such a cell are
    drawn to one point."""


@dataclass(frozen=True)
class Junction:
    """A point where three or more lines end."""

    at: dict[str, float]
    flags: tuple[int, ...]
    """The flags that meet there, rising."""


def line_slices(lines: Lines) -> list[slice]:
    """The rows of each line."""
    starts = np.flatnonzero(np.diff(lines.line, prepend=-1, append=-1)).tolist()
    return [slice(*rows) for rows in pairwise(starts)]


def junctions(lines: Lines) -> list[Junction]:
    """Every junction, in order along the first axis."""
    ending: dict[tuple[float, ...], list[int]] = {}
    for rows in line_slices(lines):
        for row in (rows.start, rows.stop - 1):
            point = tuple(float(values[row]) for values in lines.vertices.values())
            ending.setdefault(point, []).append(row)
    return [
        Junction(
            dict(zip(lines.vertices, point, strict=True)),
            tuple(np.union1d(lines.left[rows], lines.right[rows]).tolist()),
        )
        for point, rows in sorted(ending.items())
        if len(rows) >= 3
    ]
