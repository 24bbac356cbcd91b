"""From centres down to a local optimum: Lloyd's iteration, then Hartigan's moves."""

from collections.abc import Iterator

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.points import middle, squared_distances

RUNS = 10  # starts that go through Lloyd's iteration side by side
MAX_PASSES = 300  # over the points, in either method
BATCH = 2**17  # distances held at a time
REMOTE = 1e8  # squared distance from the origin, in typical errors, at which products cancel
ROUNDING = 1e-12  # a smaller relative change in a sum of squares decides nothing


def descend(best: Partition, starts: Floats) -> Partition:
    """The better of `best` and the best other local optimum from a stack of sets of k centres."""
    centers, sums = lloyd(best.points, best.weights, starts)
    sums[np.abs(sums - best.sse) <= 1e-9 * best.sse] = np.inf  # back where it came from
    if np.isinf(sums.min()):
        return best
    return better(best, hartigan(around(centers[sums.argmin()], best.points, best.weights)))


def better(old: Partition, new: Partition) -> Partition:
    """The lower sum of squares. A tie keeps the old one."""
    return new if new.sse < old.sse * (1 - ROUNDING) else old


def around(centers: Floats, points: Floats, weights: Floats) -> Partition:
    """The partition that gives each point to its nearest centre."""
    batches = _batches(len(points), len(centers))
    labels = [squared_distances(points[rows], centers).argmin(axis=1) for rows in batches]
    return Partition.of(points, np.concatenate(labels), len(centers), weights)


def lloyd(points: Floats, weights: Floats, starts: Floats) -> tuple[Floats, Floats]:
    """Where Lloyd's iteration takes each of a stack of sets of centres, and the sums of squares."""
    ruler = _Ruler(points, starts[0])
    runs, k, dim = starts.shape
    weighted = np.column_stack([weights[:, None] * points, weights])
    centers, sums = starts.copy(), np.full(runs, np.inf)
    moving = np.arange(runs)
    for _ in range(MAX_PASSES):
        current = centers[moving].reshape(-1, dim)
        totals, found = np.zeros((len(current), dim + 1)), np.zeros(len(moving))
        for rows in _batches(len(points), len(current)):
            D = ruler.distances(current, rows).reshape(len(moving), k, -1)
            errors = D.min(axis=1, keepdims=True)
            totals += np.equal(D, errors, out=D).reshape(len(current), -1) @ weighted[rows]
            found += errors[:, 0] @ weights[rows]
        masses = totals[:, -1:]
        np.divide(totals[:, :-1], masses, out=current, where=masses > 0)
        falling = found < sums[moving] * (1 - ROUNDING)
        centers[moving], sums[moving] = current.reshape(-1, k, dim), found
        moving = moving[falling]
        if not len(moving):
            break
    return centers, sums


class _Ruler:
    """Squared distances from centres to fixed points, good enough to tell the nearest."""

    def __init__(self, points: Floats, centers: Floats) -> None:
        self.points, self.origin = points, middle(points)
        P = points - self.origin
        squares = np.einsum("ij,ij->i", P, P)
        self.lifted = np.vstack([-2 * P.T, np.ones(len(P)), squares])
        errors = squared_distances(points[:: 1 + len(P) // 32], centers).min(axis=1)
        self.remote = squares > REMOTE * np.sort(errors)[len(errors) // 2]

    def distances(self, centers: Floats, rows: slice) -> Floats:
        """One row for each centre, and one column for each of these points."""
        lifted = np.ones((len(centers), len(self.lifted)))
        C = np.subtract(centers, self.origin, out=lifted[:, :-2])
        lifted[:, -2] = np.einsum("ij,ij->i", C, C)
        D = lifted @ self.lifted[:, rows]
        remote = self.remote[rows]
        if remote.any():
            D[:, remote] = squared_distances(centers, self.points[rows][remote])
        return D


def hartigan(partition: Partition) -> Partition:
    """Move single points while that lowers the sum of squares. This fills empty clusters too."""
    for _ in range(MAX_PASSES + partition.k):
        batches = _batches(len(partition.labels), partition.k)
        moves = [_best_moves(partition, rows) for rows in batches]
        gains, targets = (np.concatenate(column) for column in zip(*moves, strict=True))
        movers = np.flatnonzero(gains > ROUNDING * partition.sse)
        if not len(movers):
            break
        moved = _moved(partition, movers, targets)
        if (
            moved.sse >= partition.sse or not moved.masses.all()
        ):  # the moves got in each other's way
            movers = _independent(movers[np.argsort(-gains[movers])], partition.labels, targets)
            moved = _moved(partition, movers, targets)
        if moved.sse >= partition.sse:
            break
        partition = moved
    return partition


def _best_moves(partition: Partition, rows: slice) -> tuple[Floats, Ints]:
    """For each point, the most that moving it alone would save, and where to."""
    labels, w, n = partition.labels[rows], partition.weights[rows], partition.masses
    index = np.arange(len(labels))
    rest = n[labels] - w
    leaving = partition.errors[rows] * n[labels] / np.where(rest > 0, rest, np.inf)
    joining = squared_distances(partition.points[rows], partition.centroids) * n / (n + w[:, None])
    joining[index, labels] = np.inf
    targets = joining.argmin(axis=1)
    return w * (leaving - joining[index, targets]), targets


def _independent(movers: Ints, labels: Ints, targets: Ints) -> Ints:
    """The first moves that touch no cluster twice, and so do not interact."""
    touched: set[int] = set()
    chosen = []
    for i in movers:
        if touched.isdisjoint(pair := (labels[i], targets[i])):
            touched.update(pair)
            chosen.append(i)
    return np.array(chosen)


def _moved(partition: Partition, movers: Ints, targets: Ints) -> Partition:
    labels = partition.labels.copy()
    labels[movers] = targets[movers]
    return partition.relabelled(labels)


def _batches(n_points: int, n_centers: int) -> Iterator[slice]:
    size = max(BATCH // n_centers, 256)
    return (slice(first, first + size) for first in range(0, n_points, size))


def draw(odds: Floats, count: int, rng: np.random.Generator) -> Ints:
    """For each row of odds, `count` indices drawn in proportion to them."""
    totals = odds.cumsum(axis=1)
    levels = rng.random((len(odds), count)) * totals[:, -1:]
    return (totals[:, None, :-1] <= levels[:, :, None]).sum(axis=2)
