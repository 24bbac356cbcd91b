"""Narrowing the brackets of many tracks together."""

from itertools import pairwise

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.sweep.tracing.limits import SLIVER_PARTS
from phasediag.sweep.tracing.plane import Plane
from phasediag.sweep.tracing.tracks import Crossing, Track

_BATCH = 160  # with fewer brackets than this, a call takes several halvings at once
_MOST_HALVINGS = 4
_SKEW = 1.0137  # keeps samples off round numbers, where ties have flags of their own


def narrow(plane: Plane, tracks: list[Track]) -> None:
    """Narrow every crossing to its tolerance. A third flag in a bracket makes two of it."""
    crossings = [crossing for track in tracks for crossing in track.crossings]
    if not crossings:
        return
    owner = np.repeat(np.arange(len(tracks)), [len(track.crossings) for track in tracks])
    axis, level = np.array([(track.axis, track.level) for track in tracks])[owner].T
    tolerance = np.array([crossing.tolerance for crossing in crossings])
    ends = np.array([(crossing.low, crossing.high) for crossing in crossings])
    flags = np.array([(crossing.before, crossing.after) for crossing in crossings])
    origin = np.arange(len(crossings))

    while True:
        goal = np.minimum(tolerance[origin], _room(ends, owner[origin]) / SLIVER_PARTS)
        excess = (ends[:, 1] - ends[:, 0]) / np.maximum(goal, plane.resolution)
        wide = excess > 1
        count = np.count_nonzero(wide)
        if not count or not plane.affords(max(count, _BATCH)):
            break
        affordable = np.log2(_BATCH / count + 1)
        halvings = int(np.clip(min(affordable, np.log2(excess.max()) + 1), 1, _MOST_HALVINGS))
        source = origin[wide]
        row, *halved = _halve(plane, axis[source], level[source], ends[wide], flags[wide], halvings)
        place = np.append(np.flatnonzero(~wide), np.flatnonzero(wide)[row])
        order = place.argsort(kind="stable")
        origin = origin[place[order]]
        ends = np.concatenate([ends[~wide], halved[0]])[order]
        flags = np.concatenate([flags[~wide], halved[1]])[order]

    _store(crossings, origin, ends, flags)


def _room(ends: Floats, owner: Ints) -> Floats:
    """How far each bracket is from the nearest other one on its track."""
    middle = (ends[:, 0] + ends[:, 1]) / 2
    gaps = np.ones(middle.size + 1)
    gaps[1:-1] = np.where(owner[1:] == owner[:-1], middle[1:] - middle[:-1], 1)
    return np.minimum(gaps[1:], gaps[:-1])


def _halve(
    plane: Plane, axis: Floats, level: Floats, ends: Floats, flags: Ints, halvings: int
) -> tuple[Ints, Floats, Ints]:
    """Halve brackets several times in one call. Returns each new bracket's row, ends and flags.

    Only the samples that plain bisection would visit are read, so a boundary blurred by a
    solver's noise still gives one crossing.
    """
    parts = 2**halvings
    low, high = ends[:, :1], ends[:, 1:]
    inner = low + (high - low) * (np.arange(1, parts) / parts) ** _SKEW
    upright, level = axis[:, None] == 1, level[:, None]
    found = plane.flags_at(np.where(upright, level, inner), np.where(upright, inner, level))
    positions = np.concatenate([low, inner, high], axis=1).ravel()
    seen = np.concatenate([flags[:, :1], found, flags[:, 1:]], axis=1).ravel()

    start = np.arange(len(ends)) * (parts + 1)
    for step in (parts >> i for i in range(1, halvings + 1)):
        halves = (start[:, None] + (0, step)).ravel()
        start = halves[seen[halves] != seen[halves + step]]
    pairs = start[:, None] + (0, 1)
    return start // (parts + 1), positions[pairs], seen[pairs]


def _store(crossings: list[Crossing], origin: Ints, ends: Floats, flags: Ints) -> None:
    starts = origin.searchsorted(np.arange(len(crossings) + 1)).tolist()
    brackets = ends.tolist()
    for crossing, (first, stop) in zip(crossings, pairwise(starts), strict=True):
        if stop - first == 1:
            crossing.low, crossing.high = brackets[first]
        else:
            track = crossing.track
            parts = [Crossing(track, *brackets[i], *flags[i].tolist()) for i in range(first, stop)]
            track.replace(crossing, parts)
