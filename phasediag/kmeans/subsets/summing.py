"""The best clustering of all the points costs each subset at least that subset's own optimum."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from phasediag.arrays import Floats
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.points import DISTANCE_ERROR
from phasediag.kmeans.subsets.bounding import Bound, bound_from_labels
from phasediag.kmeans.subsets.dealing import deal
from phasediag.processes import process_pool

SIZES = (450, 2000)  # the range of a subset's size
PER_CLUSTER = 70  # points that a subset should have of each cluster
WORK, STEPS = 140_000, (200, 320)  # a subset's size times its steps, and the range of those
PLAIN_STEPS = 120  # without cuts, more gain little
TOLERANCE = 1e-3  # a subset stops here: dealing loses about as much

Counting = Callable[[int, int], None]
"""Told how many subsets are done, and how many there are."""


@dataclass(frozen=True)
class SummedBound:
    """A sum of squares that no clustering goes below, even if only some subsets were `done`."""

    lower: float
    denoised: Floats
    subsets: int
    done: int
    steps: int
    """The most that a subset was allowed."""


def sum_bounds(
    best: Partition,
    rng: np.random.Generator,
    *,
    tol: float,
    cuts: bool,
    max_iter: int,
    workers: int,
    counting: Counting | None = None,
) -> SummedBound:
    """Bound all clusterings, from a good one with positive weights. Ctrl-C gives the sum so far."""
    size = int(np.clip(PER_CLUSTER * best.k, *SIZES))
    steps = min(int(np.clip(WORK // size, *STEPS)) if cuts else PLAIN_STEPS, max_iter)
    lower, subsets, done = 0.0, [], 0
    denoised = best.centroids[best.labels]  # until a point's subset is done
    if best.k == 1:  # there is no other clustering
        return SummedBound(best.sse * (1 - DISTANCE_ERROR), denoised, 1, 1, 0)
    bound = partial(bound_from_labels, k=best.k, steps=steps, tol=max(tol, TOLERANCE), cuts=cuts)
    # More BLAS threads would add in another order, and results would depend on the workers.
    with suppress(KeyboardInterrupt), threadpool_limits(1):
        subsets = deal(best, size, rng)
        calls = (
            partial(bound, best.points[s.rows], best.labels[s.rows], weights=s.weights, seed=seed)
            for s, seed in zip(subsets, rng.integers(2**63, size=len(subsets)), strict=True)
        )
        if counting:
            counting(0, len(subsets))
        with _results(calls, min(workers, len(subsets))) as results:
            for subset, found in zip(subsets, results, strict=True):
                shares = (subset.weights / best.weights[subset.rows])[:, None]
                offsets = found.denoised - best.centroids[best.labels[subset.rows]]
                np.add.at(denoised, subset.rows, shares * offsets)
                lower, done = lower + found.lower, done + 1
                if counting:
                    counting(done, len(subsets))
    lower *= 1 - DISTANCE_ERROR  # for the rounding in the sum and in the shared weights
    return SummedBound(lower, denoised, len(subsets), done, steps)


@contextmanager
def _results(calls: Iterator[Callable[[], Bound]], workers: int) -> Iterator[Iterator[Bound]]:
    """What the calls return, in their order."""
    if workers == 1:
        yield (call() for call in calls)
        return
    with process_pool(workers, [signal.SIGINT]) as pool:
        yield (future.result() for future in list(map(pool.submit, calls)))
