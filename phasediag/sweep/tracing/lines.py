"""Traced boundaries, as a result stores them."""

from dataclasses import dataclass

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
