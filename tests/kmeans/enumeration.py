"""The truth for a few points: every clustering, and its sum of squares."""

from functools import cache

import numpy as np
from scipy.spatial.distance import cdist


@cache
def every_clustering(count, k):
    """The labels of each way to split `count` points into exactly k clusters."""
    rows = [[0]]
    for _ in range(count - 1):
        rows = [[*row, label] for row in rows for label in range(min(max(row) + 2, k))]
    return np.array([row for row in rows if max(row) == k - 1])


def sums_of_squares(points, weights, labels):
    """For each row of labels, from the distances between pairs."""
    costs = cdist(points, points, "sqeuclidean") * np.outer(weights, weights)
    members = 1.0 * (labels[:, None, :] == np.arange(labels.max() + 1)[:, None])
    return (((members @ costs) * members).sum(axis=2) / (2 * members @ weights)).sum(axis=1)


def optimum(points, weights, k):
    return sums_of_squares(points, weights, every_clustering(len(points), k)).min()


def small_problem(seed):
    """Points, weights and k. Symmetric kinds are included, as their relaxation is the loosest."""
    rng = np.random.default_rng(seed)
    count, k = rng.integers(6, 10), rng.integers(2, 5)
    angles = 2 * np.pi * np.arange(count) / count
    points = [
        rng.standard_normal((count, 2)),
        rng.standard_normal((count, 6)),
        rng.standard_cauchy((count, 3)),
        np.column_stack([np.cos(angles), np.sin(angles)]),
        rng.permutation(np.indices((3, 3)).reshape(2, -1).T)[np.r_[0:5, 0 : count - 5]],
    ][seed % 5]
    weights = [np.ones(count), rng.integers(1, 5, count), rng.lognormal(0, 2, count)][seed % 3]
    return 1.0 * points, 1.0 * weights, int(k)
