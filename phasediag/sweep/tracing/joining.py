"""From the cells' chords to whole lines."""

from collections.abc import Collection, Iterable
from statistics import fmean

from phasediag.sweep.tracing.cells import Cell
from phasediag.sweep.tracing.knots import Line, untangled
from phasediag.sweep.tracing.limits import SMALLEST_CELL
from phasediag.sweep.tracing.plane import Point
from phasediag.sweep.tracing.tracks import AHEAD


def join_lines(cells: Iterable[Cell]) -> list[Line]:
    """The lines through these cells. Where a cell's crossings do not pair up, they meet."""
    pieces: list[Line] = []
    hubs: set[Point] = set()
    for cell in cells:
        is_corner = cell.turns_sharply and cell.size <= SMALLEST_CELL
        if cell.chords is not None and not is_corner:
            pieces += (Line([start.point, end.point], start.sides) for start, end in cell.chords)
            continue
        points = [crossing.point for crossing in cell.rim]
        x, y = (_snapped(fmean(positions)) for positions in zip(*points, strict=True))
        hubs.add((x, y))
        for crossing, point, way in zip(cell.rim, points, cell.ways, strict=True):
            pieces.append(
                Line([point, (x, y)] if way == AHEAD else [(x, y), point], crossing.sides)
            )
    return _chain(untangled(_chain(pieces, stops=hubs)))


def _snapped(position: float) -> float:
    """A position, moved onto the frame if it cannot be told from it."""
    return float(round(position)) if min(position, 1 - position) < SMALLEST_CELL else position


def _chain(pieces: list[Line], stops: Collection[Point] = ()) -> list[Line]:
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
        and point not in stops
    }
    continued = set(following.values())
    unused = dict(enumerate(pieces))
    lines = []
    for first in sorted(unused, key=continued.__contains__):  # open lines first, and then loops
        if first in unused:
            line, last = unused.pop(first), first
            while (last := following.get(last, first)) in unused:
                line.points += unused.pop(last).points[1:]
            lines.append(line)
    return lines
