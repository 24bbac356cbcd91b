"""Estimators that use only the first two moments."""

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.errors import InputError
from phasediag.simulation.estimate import Estimate, fields, unit, weighted_sum
from phasediag.simulation.sampling import as_patterns

MAX_STEPS = 400


def hebb(patterns: ArrayLike) -> Estimate:
    """Hebb's rule: the direction of the patterns' sum."""
    matrix = as_patterns(patterns)
    total = weighted_sum(matrix, np.ones(len(matrix)))
    if not total.any():
        raise InputError("the patterns sum to 0, which has no direction. Do not centre them.")
    return Estimate(unit(total), True, 0)


def pca(patterns: ArrayLike, smallest: bool = False) -> Estimate:
    """Variance learning: the top eigenvector of ΞᵀΞ, or the bottom one. It is not centred."""
    return extreme_eigenvector(as_patterns(patterns), smallest, tolerance=1e-5)


def extreme_eigenvector(patterns: Floats, smallest: bool, tolerance: float) -> Estimate:
    """By Lanczos steps, until the residual is within `tolerance` of the largest eigenvalue."""
    n = patterns.shape[1]
    steps = min(MAX_STEPS, n)
    basis = np.empty((steps + 1, n))
    basis[0] = unit(np.random.default_rng(0).standard_normal((n,)))
    projected = np.zeros((steps + 1, steps + 1))
    for k in range(1, steps + 1):
        w = weighted_sum(patterns, fields(patterns, basis[k - 1]))
        projected[k - 1, k - 1] = basis[k - 1] @ w
        for _ in range(2):  # once leaves rounding error that grows
            w -= (basis[:k] @ w) @ basis[:k]
        projected[k, k - 1] = beta = np.linalg.norm(w)
        exhausted = beta <= tolerance * projected[k - 1, k - 1] or k == steps
        if exhausted or k % (1 + k // 16) == 0:
            values, vectors = np.linalg.eigh(projected[:k, :k])
            vector = vectors[:, 0 if smallest else -1]
            converged = bool(beta * abs(vector[-1]) <= tolerance * values[-1])
            if converged or exhausted:
                break
        basis[k] = w / beta
    return Estimate(unit(vector @ basis[:k]), converged, k)
