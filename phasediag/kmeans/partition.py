"""A split of points into clusters, and how it compares with the truth."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats, Ints
from phasediag.errors import InputError
from phasediag.kmeans.points import squared_distances


@dataclass(frozen=True)
class Partition:
    """Labels, with the size and centroid of each cluster and the sum of squares about them."""

    labels: Ints
    sizes: Ints
    centroids: Floats
    sse: float

    @classmethod
    def of(cls, points: Floats, labels: Ints, k: int) -> Self:
        """An empty cluster has size 0, and the first point for its centroid."""
        sizes = np.bincount(labels, minlength=k)
        # Means about one member are exact for repeated points, however far from the origin.
        member = np.zeros(k, dtype=np.intp)
        member[labels] = np.arange(len(labels))
        offsets = points - points[member[labels]]
        shifts = (labels == np.arange(k)[:, None]) @ offsets / np.maximum(sizes, 1)[:, None]
        offsets -= shifts[labels]
        return cls(labels, sizes, points[member] + shifts, float(np.vdot(offsets, offsets)))

    def indicators(self) -> Floats:
        """One orthonormal column for each cluster, constant on its points."""
        return (self.labels[:, None] == np.arange(len(self.sizes))) / np.sqrt(self.sizes)

    def matrix(self) -> Floats:
        """The SDP's X for this partition, whose Tr(DX) is twice the sum of squares."""
        return (self.labels[:, None] == self.labels) / self.sizes[self.labels]

    def renumbered(self) -> Self:
        """The same clusters, numbered in the order in which the points meet them."""
        order = np.argsort(np.unique(self.labels, return_index=True)[1])
        labels = np.argsort(order)[self.labels]
        return type(self)(labels, self.sizes[order], self.centroids[order], self.sse)


def _best_matching(cost: Floats | Ints) -> tuple[Ints, Ints]:
    """The rows and columns of the cheapest one-to-one pairing."""
    cheapest = cost.argmin(axis=1)
    if len(set(cheapest)) == len(cheapest):  # the usual case, which spares a slow import
        return np.arange(len(cost)), cheapest
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(cost)


def center_error(centers: Floats, truth: Floats) -> float:
    """The mean squared distance between two sets of centres, under their best pairing."""
    distances = squared_distances(centers, truth)
    return float(distances[_best_matching(distances)].mean())


def misclassified(labels: ArrayLike, truth: ArrayLike) -> float:
    """The fraction of points that are wrong under the best pairing of clusters with classes."""
    found, true = (np.unique(names, return_inverse=True)[1].ravel() for names in (labels, truth))
    if len(found) != len(true) or not len(true):
        raise InputError(
            f"there are {len(found)} labels and {len(true)} true classes. "
            "Give one of each for every point."
        )
    counts = np.zeros((found.max() + 1, true.max() + 1), dtype=np.intp)
    np.add.at(counts, (found, true), 1)
    return float(len(true) - counts[_best_matching(-counts)].sum()) / len(true)
