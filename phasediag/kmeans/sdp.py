"""Minimise Tr(DX) over Tr X = k, X1 = 1, X ≥ 0, X ⪰ 0; then denoise and round.

D holds the squared distances between the points. Every clustering is such an X, and its Tr(DX) is
twice its sum of squares, so a lower bound on the SDP says how far from optimal a clustering can be.
"""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats, Ints
from phasediag.errors import InputError
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.points import DISTANCE_ERROR, as_points, check_clusters, distance_matrix
from phasediag.kmeans.relaxation.bracket import Bracket, Progress
from phasediag.kmeans.relaxation.dual import DualBound, certificate
from phasediag.kmeans.rounding import round_denoised
from phasediag.kmeans.search import better, descend, kmeans_plus_plus, swap_centers

TOLERANCE, MIN_TOLERANCE = 1e-4, 1e-8
MAX_ITERATIONS = 20_000
TIGHT = 1e-6  # the relative gap within which a clustering counts as solving the SDP


@dataclass(frozen=True)
class SDPSolution:
    """A clustering, and bounds on the SDP that hold whether or not the solver converged."""

    labels: Ints
    centers: Floats
    """The centroid of each cluster."""
    sse: float
    matrix: Floats
    """A feasible X, whose Tr(DX) is `trace_dx_upper`."""
    denoised: Floats
    """X times the points."""
    trace_dx_lower: float
    trace_dx_upper: float
    converged: bool
    iterations: int

    @property
    def gap(self) -> float:
        """The relative distance between the two bounds."""
        return _gap(self.trace_dx_lower, self.trace_dx_upper)

    @property
    def sse_lower_bound(self) -> float:
        """No clustering has a smaller sum of squares."""
        return self.trace_dx_lower / 2

    @property
    def suboptimality(self) -> float:
        """The largest fraction of `sse` that any other clustering could save."""
        return _gap(self.sse_lower_bound, self.sse)

    @property
    def tight(self) -> bool:
        """Whether the clustering is proved to solve the SDP, and so to be optimal."""
        return self.suboptimality <= TIGHT


def solve_kmeans_sdp(
    points: ArrayLike,
    k: int,
    *,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITERATIONS,
    seed: int | np.random.Generator | None = 0,
    progress: Progress | None = None,
) -> SDPSolution:
    """Cluster the rows of `points`, solving the SDP to a relative gap of `tol`."""
    P = as_points(points)
    check_clusters(P, k)
    _check_stopping(tol, max_iter)
    rng = np.random.default_rng(seed)
    D = distance_matrix(P)
    best = kmeans_plus_plus(P, D, k, rng)
    lower = _bound_without_iterating(P, D, best)
    if _gap(lower, 2 * best.sse) <= min(tol, TIGHT):
        return _solution(P, best, lower, tol)
    bracket = Bracket(P, D, best, rng)
    # Past `tol`, go on for a while only if it is still open whether the relaxation is tight.
    for target in (tol, tol / 10, tol / 100):
        bracket.close(target, max_iter, progress)
        max_iter = min(max_iter, 2 * bracket.admm.steps + 200)
        if bracket.matrix is not None:
            best = better(best, _rounded(P, bracket.matrix, k))
        if _gap(bracket.lower, 2 * best.sse) > TIGHT:
            best = swap_centers(P, best, rng)
        if not bracket.lower < 2 * best.sse * (1 - TIGHT) <= bracket.upper:
            break
    return _solution(P, best, max(lower, bracket.lower), tol, bracket)


def _gap(lower: float, upper: float) -> float:
    return max(1 - lower / upper, 0.0) if upper else 0.0


def _check_stopping(tol: float, max_iter: int) -> None:
    if not (isinstance(tol, Real) and MIN_TOLERANCE <= tol < 1):
        raise InputError(f"tol is {tol!r}. Give a relative gap from {MIN_TOLERANCE:g} to below 1.")
    if not (isinstance(max_iter, Integral) and max_iter >= 1):
        raise InputError(f"max_iter is {max_iter!r}. Give a whole number, 1 or more.")


def _bound_without_iterating(P: Floats, D: Floats, partition: Partition) -> float:
    k, value = len(partition.sizes), 2 * partition.sse
    if k == 1 or value == 0:  # X has no freedom, or nothing to gain
        return value * (1 - DISTANCE_ERROR)
    S = certificate(P, D, partition)
    if S is None:
        return 0.0
    return DualBound(S, k, partition.indicators()).prove(1e-9 * value)


def _denoise(P: Floats, X: Floats) -> Floats:
    origin = P.mean(axis=0)
    return origin + X @ (P - origin)


def _rounded(P: Floats, X: Floats, k: int) -> Partition:
    """The best local optimum that the denoised points lead to."""
    centers, rounded = round_denoised(P, _denoise(P, X), k)
    return descend(P, np.stack([centers, rounded.centroids]))


def _solution(
    P: Floats, best: Partition, lower: float, tol: float, bracket: Bracket | None = None
) -> SDPSolution:
    best = best.renumbered()
    upper = 2 * best.sse
    if bracket and bracket.matrix is not None and bracket.upper < upper:
        X, upper = bracket.matrix, bracket.upper
        denoised = _denoise(P, X)
    else:
        X, denoised = best.matrix(), best.centroids[best.labels]
    return SDPSolution(
        labels=best.labels,
        centers=best.centroids,
        sse=best.sse,
        matrix=X,
        denoised=denoised,
        trace_dx_lower=lower,
        trace_dx_upper=upper,
        converged=_gap(lower, upper) <= tol,
        iterations=bracket.admm.steps if bracket else 0,
    )
