"""Cluster and prove: the search, the plain SDP, then cuts and branching."""

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats, Ints
from phasediag.errors import InputError
from phasediag.kmeans.descent import better, hartigan
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.points import as_labels, as_points, as_weights, check_count, check_k
from phasediag.kmeans.proof.branching import Tree
from phasediag.kmeans.proof.node import Node
from phasediag.kmeans.relaxation.bracket import Progress
from phasediag.kmeans.relaxation.dual import Floor
from phasediag.kmeans.sdp import (
    MAX_ITERATIONS,
    TOLERANCE,
    PlainSolver,
    SDPSolution,
    Seed,
    check_stopping,
    relative_gap,
)
from phasediag.kmeans.search import extended, kmeans_plus_plus, weighty


@dataclass(frozen=True)
class WholeClustering:
    """The best clustering that was found, and a bound that holds for all."""

    labels: Ints
    centers: Floats
    sizes: Ints
    """The number of points in each cluster."""
    sse: float
    sse_lower_bound: float
    optimal: bool
    """Whether the proof closed: `suboptimality` is within the tolerance."""
    interrupted: bool
    """Whether Ctrl-C stopped the work."""
    start_sse: float | None
    """The sum of squares of the labels that were given as a start."""
    steps: int
    """The steps taken with cuts, over all `nodes` of the branching."""
    nodes: int
    sdp: SDPSolution
    """The plain SDP, with the denoised points."""

    @property
    def suboptimality(self) -> float:
        """The largest fraction of `sse` that any other clustering could save."""
        return relative_gap(self.sse_lower_bound, self.sse)


def default_steps(n_points: int) -> int:
    """The work allowed for cuts and branching: seconds for hundreds of points."""
    return int(1e7 / (500 + n_points + n_points**2 / 1000))


def prove_clustering(
    points: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    start: ArrayLike | None = None,
    seed: Seed = 0,
    tol: float = TOLERANCE,
    cuts: bool = True,
    max_iter: int = MAX_ITERATIONS,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> WholeClustering:
    """Cluster the rows of `points`, and prove the result within `tol` of optimal if work allows.

    `max_iter` limits the steps of the plain SDP, and `max_steps` those of cuts and branching.
    Ctrl-C returns what has been reached. The result is never worse than the labels in `start`.
    """
    P = as_points(points)
    check_count(len(P))
    w = as_weights(weights, len(P))
    check_k(P, k, w)
    check_stopping(tol, max_iter)
    max_steps = default_steps(len(P)) if max_steps is None else max_steps
    if not (isinstance(max_steps, Integral) and max_steps >= 0):
        raise InputError(f"max_steps is {max_steps!r}. Give a whole number, 0 or more.")
    given = None if start is None else Partition.of(P, as_labels(start, len(P), k), k, w)

    rng = np.random.default_rng(seed)
    kept = weighty(P, w, k)
    first = kmeans_plus_plus(P[kept], w[kept], k, rng)
    if given:
        first = better(hartigan(first.relabelled(given.labels[kept])), first)
    plain, tree, interrupted = PlainSolver(first, tol, rng), None, False
    try:
        plain.run(max_iter, progress)
        if cuts and max_steps and (tree := _plant(plain)):
            tree.grow(max_steps, _after(plain.steps, progress))
    except KeyboardInterrupt:
        interrupted = True
        if plain.bracket and not tree:
            plain.bracket.settle(tol)
    if tree:
        plain.best = tree.best

    best = extended(plain.best, kept, P, w).renumbered()
    lower = (tree.prove() if tree else plain.floor.proved) / 2
    return WholeClustering(
        labels=best.labels,
        centers=best.centroids,
        sizes=best.sizes,
        sse=best.sse,
        sse_lower_bound=lower,
        optimal=relative_gap(lower, best.sse) <= tol,
        interrupted=interrupted,
        start_sse=given.sse if given else None,
        steps=tree.steps if tree else 0,
        nodes=tree.nodes if tree else 0,
        sdp=_padded(plain.solution(), kept, best),
    )


def _plant(plain: PlainSolver) -> Tree | None:
    """The tree that goes on from the plain SDP, unless that has closed the gap."""
    if plain.bracket is None or plain.suboptimality <= plain.tol:
        return None
    root = Node.root(plain.bracket.admm, Floor(plain.floor.proved))
    # Some optimal clustering keeps repeated points together.
    distinct, groups = np.unique(plain.best.points + 0.0, axis=0, return_inverse=True)
    if len(distinct) < len(groups):
        root = root.merged(groups.ravel())
    return Tree(root, plain.best, plain.tol, plain.rng)


def _after(earlier: int, progress: Progress | None) -> Progress | None:
    return progress and (lambda steps, gap: progress(earlier + steps, gap))


def _padded(solution: SDPSolution, kept: Ints, best: Partition) -> SDPSolution:
    """The solution with the weightless points, which have no part in X, at their centres."""
    N = len(best.labels)
    if len(kept) == N:
        return solution
    matrix, denoised = np.zeros((N, N)), best.centroids[best.labels]
    matrix[np.ix_(kept, kept)], denoised[kept] = solution.matrix, solution.denoised
    return replace(
        solution, labels=best.labels, centers=best.centroids, matrix=matrix, denoised=denoised
    )
