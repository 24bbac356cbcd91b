"""From the cells' chords to whole lines."""

from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

from phasediag.sweep.tracing.chords import Cell
from phasediag.sweep.tracing.crossings import AHEAD
from phasediag.sweep.tracing.knots import Line, untangled
from phasediag.sweep.tracing.tolerances import SMALLEST_CELL


def join_lines(cells: Iterable[Cell]) -> list[Line]:
    """The lines through these cells. Where a cell's crossings do not pair up, they meet."""
    pieces: list[Line] = []
    joints: list[tuple[Hashable, Hashable]] = []  # crossings, since two may round to one point
    for cell in cells:
        is_corner = cell.turns_sharply and cell.size <= SMALLEST_CELL
        if cell.chords is not None and not is_corner:
            pieces += (Line([start.point, end.point], start.sides) for start, end in cell.chords)
            joints += cell.chords
        elif cell.rim:
            x, y = map(fmean, zip(*(crossing.point for crossing in cell.rim), strict=True))
            hub = _snapped(x), _snapped(y)
            for crossing, way in zip(cell.rim, cell.ways, strict=True):
                points, loose_end = [crossing.point, hub], object()
                pieces.append(Line(points if way == AHEAD else points[::-1], crossing.sides))
                joints.append((crossing, loose_end) if way == AHEAD else (loose_end, crossing))
    lines = untangled(_chain(pieces, joints))
    return [line for line in _chain(lines, [line.ends for line in lines]) if not line.is_a_speck()]


def _snapped(position: float) -> float:
    """A position, moved onto the frame if it cannot be told from it."""
    return float(round(position)) if min(position, 1 - position) < SMALLEST_CELL else position


def _chain(pieces: list[Line], joints: Sequence[tuple[Hashable, Hashable]]) -> list[Line]:
    """Join pieces at each joint where just one arrives, and just one leaves with the same sides."""
    arriving: dict[Hashable, list[int]] = {}
    leaving: dict[Hashable, list[int]] = {}
    for i, (start, end) in enumerate(joints):
        leaving.setdefault(start, []).append(i)
        arriving.setdefault(end, []).append(i)
    following = {
        into[0]: out[0]
        for joint, into in arriving.items()
        if len(into) == len(out := leaving.get(joint, [])) == 1
        and pieces[into[0]].sides == pieces[out[0]].sides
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
