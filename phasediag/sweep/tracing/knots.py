"""Making one junction of a knot of tiny lines.

The smallest cells leave a knot at a junction or corner, rounding error leaves one at a cusp, and a
solver's noise a larger one.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from math import dist

from phasediag.sweep.tracing.plane import Point
from phasediag.sweep.tracing.tolerances import KNOT, SMALLEST_CELL, VERTEX_ERROR

_SPECK = 4 * SMALLEST_CELL  # points this close cannot be told apart


@dataclass(slots=True)
class Line:
    points: list[Point]
    sides: tuple[int, int]
    """The flags on its left and right."""

    @property
    def ends(self) -> tuple[Point, Point]:
        return self.points[0], self.points[-1]

    def is_within(self, reach: float) -> bool:
        return all(dist(self.points[0], point) <= reach for point in reversed(self.points))

    def is_a_speck(self) -> bool:
        """Whether it is a short loop round next to nothing."""
        if self.points[0] != self.points[-1] or not self.is_within(KNOT):
            return False
        points = [complex(*point) - complex(*self.points[0]) for point in self.points]
        area = abs(sum((a.conjugate() * b).imag for a, b in pairwise(points))) / 2
        return area < KNOT * VERTEX_ERROR


class _Knots:
    """Ends of lines, gathered into single points."""

    def __init__(self, lines: list[Line]) -> None:
        self._moved: dict[Point, Point] = {}
        self._radius: dict[Point, float] = {}
        self._long = Counter(end for line in lines if not line.is_within(KNOT) for end in line.ends)

    def home(self, point: Point) -> Point:
        while point in self._moved:
            point = self._moved[point]
        return point

    def tie(self, *ends: Point) -> bool:
        """Gather two ends, unless one would move too far. The frame and the tips stay put."""
        stays, goes = sorted(map(self.home, ends), key=lambda end: (_freedom(end), self._long[end]))
        radius = self._radius.get(goes, 0) + dist(stays, goes)
        if stays == goes or radius > KNOT:
            return False
        self._moved[goes] = stays
        self._radius[stays] = max(self._radius.get(stays, 0), radius)
        return True


def untangled(lines: list[Line]) -> list[Line]:
    """Ends become one if they all but touch, or if several short lines run between them."""
    knots = _Knots(lines)
    for ends in _touching([end for line in lines for end in line.ends]):
        knots.tie(*ends)
    short = [line for line in lines if line.is_within(KNOT)]
    while True:
        links = Counter(tuple(sorted(map(knots.home, line.ends))) for line in short)
        if not sum(knots.tie(*ends) for ends, count in links.items() if count > 1):
            break

    kept = []
    for line in lines:
        first, last = map(knots.home, line.ends)
        is_island = line.ends[0] == line.ends[1] and not line.is_a_speck()
        if first != last or is_island or not line.is_within(KNOT):
            inner = [p for p in line.points if min(dist(p, first), dist(p, last)) > _SPECK]
            kept.append(Line([first, *inner, last], line.sides))
    return kept


def _touching(ends: list[Point]) -> Iterator[tuple[Point, Point]]:
    """Pairs of close ends. Any such pair shares a box in one of four staggered tilings."""
    for shift_x, shift_y in product((0, _SPECK), repeat=2):
        boxes: dict[Point, Point] = {}
        for end in dict.fromkeys(ends):
            box = (end[0] + shift_x) // (2 * _SPECK), (end[1] + shift_y) // (2 * _SPECK)
            other = boxes.setdefault(box, end)
            both_on_frame = max(_freedom(end), _freedom(other)) < 2  # those are sharply placed
            if dist(end, other) < (VERTEX_ERROR if both_on_frame else _SPECK):
                yield end, other


def _freedom(point: Point) -> int:
    """2 inside the frame, 1 on a side of it, and 0 at a corner."""
    return (0 < point[0] < 1) + (0 < point[1] < 1)
