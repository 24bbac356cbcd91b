"""From denoised points to k centres, by the rounding scheme of Mixon, Villar and Ward."""

import numpy as np

from phasediag.arrays import Floats
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.points import squared_distances

RADII = 2.0 ** np.arange(1, -8, -1)  # in units of how far denoising moved the points


def round_denoised(points: Floats, denoised: Floats, k: int) -> tuple[Floats, Partition]:
    """The centres that rounding picks among the denoised points, and the clusters around them.

    Several radii are tried, all relative to the data, and the lowest sum of squares wins.
    """
    D = squared_distances(denoised, denoised)
    moved = np.square(points - denoised).sum(axis=1).mean()
    picks = [_most_neighbours(D, moved * radius**2, k) for radius in RADII]
    partitions = [Partition.of(points, D[chosen].argmin(axis=0), k) for chosen in picks]
    best = int(np.argmin([partition.sse for partition in partitions]))
    return denoised[picks[best]], partitions[best]


def _most_neighbours(D: Floats, squared_radius: float, k: int) -> list[int]:
    """k times, take the point with the most neighbours, and delete it and them."""
    near = squared_radius >= D
    counts = near.sum(axis=0, dtype=np.int32)
    left = np.ones(len(D), dtype=bool)
    chosen: list[int] = []
    while len(chosen) < k and left.any():
        chosen.append(int((counts * left).argmax()))
        deleted = near[chosen[-1]] & left
        left &= ~deleted
        counts -= near[deleted].sum(axis=0, dtype=np.int32)
    while len(chosen) < k:  # the points ran out: go on with the farthest from those chosen
        chosen.append(int(D[chosen].min(axis=0).argmax()))
    return chosen
