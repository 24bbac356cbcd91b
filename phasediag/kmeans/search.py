"""Local search for a low sum of squares: k-means++, Lloyd, Hartigan and swaps."""

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.points import distance_matrix, squared_distances

RUNS = 10  # starts that go through Lloyd's iteration side by side
LLOYD_STEPS = 300


def kmeans_plus_plus(points: Floats, D: Floats, k: int, rng: np.random.Generator) -> Partition:
    """The best of ten greedy k-means++ runs. D holds the squared distances of the points."""
    runs = np.arange(RUNS)
    seeds = [rng.integers(len(points), size=RUNS)]
    nearest = D[seeds[0]]
    for _ in range(k - 1):
        candidates = _draw(nearest, 2 + int(np.log(k)), rng)
        outcomes = np.minimum(nearest[:, None], D[candidates])
        best = outcomes.sum(axis=2).argmin(axis=1)
        seeds.append(candidates[runs, best])
        nearest = outcomes[runs, best]
    return descend(points, points[np.transpose(seeds)])


def swap_centers(points: Floats, best: Partition, rng: np.random.Generator) -> Partition:
    """Move single centres to badly served points, until that has failed several times running."""
    k = len(best.sizes)
    failures = 0
    while failures < 2 + min(k, 40) // 2:
        errors = np.square(points - best.centroids[best.labels]).sum(axis=1)
        starts = np.repeat(best.centroids[None], RUNS, axis=0)
        targets = _draw(errors[None], RUNS, rng)[0]
        starts[np.arange(RUNS), rng.integers(k, size=RUNS)] = points[targets]
        found = descend(points, starts, besides=best)
        failures = 0 if found.sse < best.sse * (1 - 1e-6) else failures + 1
        best = better(best, found)
    return best


def sample_centroids(points: Floats, guess: Floats, rng: np.random.Generator) -> Floats:
    """k-means centroids of a sample too large for a distance matrix.

    Lloyd's iteration runs from the guess, and from k-means++ on a part of the sample.
    """
    k = len(guess)
    part = points[rng.permutation(len(points))[: max(1000, 2 * k)]]
    blind = kmeans_plus_plus(part, distance_matrix(part), k, rng).centroids
    found = [Partition.of(points, labels, k) for labels in _lloyd(points, np.stack([guess, blind]))]
    return better(*found).centroids


def better(old: Partition, new: Partition) -> Partition:
    """The lower sum of squares. A tie keeps the old one, so that rounding error decides nothing."""
    return new if new.sse < old.sse * (1 - 1e-12) else old


def descend(points: Floats, starts: Floats, besides: Partition | None = None) -> Partition:
    """The best local optimum from a stack of sets of k centres, passing over a known one."""
    k = starts.shape[1]
    found = [Partition.of(points, labels, k) for labels in _lloyd(points, starts)]
    if besides is not None:
        found = [new for new in found if abs(new.sse - besides.sse) > 1e-12 * new.sse] or [besides]
    return _hartigan(points, min(found, key=lambda partition: partition.sse))


def _lloyd(points: Floats, starts: Floats) -> Ints:
    """The labels at which Lloyd's iteration settles, from each of a stack of sets of centres."""
    origin = points.mean(axis=0)
    P, centers = points - origin, starts - origin
    clusters = np.arange(starts.shape[1])[:, None]
    labels = np.full((len(starts), len(P)), -1)
    moving = np.arange(len(starts))
    for _ in range(LLOYD_STEPS):
        scores = P @ centers.mT
        scores -= np.einsum("rkd,rkd->rk", centers, centers)[:, None] / 2
        nearest = scores.argmax(axis=2)
        changed = (nearest != labels[moving]).any(axis=1)
        labels[moving] = nearest
        moving = moving[changed]
        if not len(moving):
            break
        members = (nearest[changed, None] == clusters).astype(np.float64)
        sizes = members.sum(axis=2, keepdims=True)
        centers = np.where(sizes > 0, members @ P / np.maximum(sizes, 1), centers[changed])
    return labels


def _hartigan(points: Floats, partition: Partition) -> Partition:
    """Move single points while that lowers the sum of squares. This fills empty clusters too."""
    rows = np.arange(len(points))
    while True:
        labels, n = partition.labels.copy(), partition.sizes
        distances = squared_distances(points, partition.centroids)
        leaving = distances[rows, labels] * ((n > 1) * n / np.maximum(n - 1, 1))[labels]
        joining = distances * (n / (n + 1))
        joining[rows, labels] = np.inf
        targets = joining.argmin(axis=1)
        gains = leaving - joining[rows, targets]
        touched: set[int] = set()  # moves between different pairs of clusters do not interact
        for i in np.argsort(-gains)[: np.count_nonzero(gains > 1e-12 * partition.sse)]:
            if touched.isdisjoint(pair := (labels[i], targets[i])):
                touched.update(pair)
                labels[i] = targets[i]
        moved = Partition.of(points, labels, len(n)) if touched else partition
        if moved.sse >= partition.sse:
            return partition
        partition = moved


def _draw(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """For each row of weights, `count` indices drawn in proportion to them."""
    totals = weights.cumsum(axis=1)
    levels = rng.random((len(weights), count)) * totals[:, -1:]
    return (totals[:, None, :-1] <= levels[:, :, None]).sum(axis=2)
