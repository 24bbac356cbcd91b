"""From the cells' chords to whole lines."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import dist
from statistics import fmean

from phasediag.sweep.tracing.cells import Cell
from phasediag.sweep.tracing.limits import SMALLEST_CELL
from phasediag.sweep.tracing.plane import Point
from phasediag.sweep.tracing.tracks import AHEAD

_SPECK = 4 * SMALLEST_CELL  # a line no longer than this is a point


@dataclass
class Line:
    points: list[Point]
    sides: tuple[int, int]
    """The flags on its left and right."""


def join_lines(cells: Iterable[Cell]) -> list[Line]:
    """The lines through these cells. Where a cell's crossings do not pair up, they meet."""
    lines = _chain([piece for cell in cells for piece in _pieces(cell)])
    return _chain(_without_specks(lines))


def _pieces(cell: Cell) -> list[Line]:
    if cell.chords is not None:
        return [Line([start.point, end.point], start.sides) for start, end in cell.chords]
    points = [crossing.point for crossing in cell.rim]
    x, y = map(fmean, zip(*points, strict=True))
    return [
        Line([point, (x, y)] if way == AHEAD else [(x, y), point], crossing.sides)
        for crossing, point, way in zip(cell.rim, points, cell.ways, strict=True)
    ]


def _chain(pieces: list[Line]) -> list[Line]:
    """Join pieces wherever one arrives, one with the same sides leaves, and nothing else ends."""
    arriving: dict[Point, list[int]] = {}
    leaving: dict[Point, list[int]] = {}
    for i, piece in enumerate(pieces):
        leaving.setdefault(piece.points[0], []).append(i)
        arriving.setdefault(piece.points[-1], []).append(i)
    following = {
        into[0]: out[0]
        for point, into in arriving.items()
        if len(into) == len(out := leaving.get(point, [])) == 1
        and pieces[into[0]].sides == pieces[out[0]].sides
    }
    continued = set(following.values())
    left = dict(enumerate(pieces))
    lines = []
    for first in sorted(left, key=continued.__contains__):  # open lines first, and then loops
        if first in left:
            line, last = left.pop(first), first
            while (last := following.get(last, first)) in left:
                line.points += left.pop(last).points[1:]
            lines.append(line)
    return lines


def _without_specks(lines: list[Line]) -> list[Line]:
    """Shrink each tiny line to a point, on the frame if it reaches that."""
    moved: dict[Point, Point] = {}

    def home(point: Point) -> Point:
        while point in moved:
            point = moved[point]
        return point

    kept = []
    for line in lines:
        first = line.points[0]
        if any(dist(first, point) > _SPECK for point in line.points):
            kept.append(line)
            continue
        stays, goes = sorted(map(home, (first, line.points[-1])), key=_sides_off_frame)
        if stays != goes:
            moved[goes] = stays
    for line in kept:
        line.points[0], line.points[-1] = home(line.points[0]), home(line.points[-1])
    return kept


def _sides_off_frame(point: Point) -> int:
    return sum(0 < position < 1 for position in point)
