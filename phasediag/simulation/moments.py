"""Hebb's rule and PCA, which use only the first two moments of λ at each label."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, eigsh

from phasediag.arrays import Floats
from phasediag.errors import InputError
from phasediag.simulation.checks import as_patterns, check_max_iter, with_labels
from phasediag.simulation.estimate import Estimate, blind_guess, unit
from phasediag.simulation.products import Patterns, by_chunks, fields, weighted_sum
from phasediag.theory.laws.law import Law
from phasediag.theory.model import model_of

MAX_ITER = 1000


def hebb(
    patterns: ArrayLike | Patterns, law: Law | None = None, *, labels: ArrayLike | None = None
) -> Estimate:
    """Hebb's rule: the direction of the patterns' sum.

    With a law, each is weighted by ⟨λ⟩ at its label. With labels alone, they are the weights.
    """
    law = None if law is None else model_of(law).law.single()
    matrix, weights = with_labels(as_patterns(patterns), labels, law)
    if law is not None:
        weights = _label_moments(law, weights, matrix)[0] if law.mean_square > 0 else None
    total = weighted_sum(matrix, np.ones(matrix.shape[0]) if weights is None else weights)
    if not total.any():
        raise InputError("the patterns sum to 0, which has no direction. Do not centre them.")
    return Estimate(unit(total), True, 0)


def pca(
    patterns: ArrayLike | Patterns,
    smallest: bool = False,
    *,
    law: Law | None = None,
    labels: ArrayLike | None = None,
    max_iter: int = MAX_ITER,
) -> Estimate:
    """Variance learning: the top eigenvector of Σ T·ξξᵀ, or the bottom one. It is not centred.

    T is 1, or the labels. With a law it is Δ/(Δ + α⟨Δ²⟩), where Δ is ⟨λ²⟩ − 1 at the pattern's
    label. That is AMP made linear, and no other T finds the axis at a lower α.
    """
    if not isinstance(smallest, int | np.bool):
        raise InputError("`smallest` is True or False. Name the others, as in law=… and labels=….")
    law = None if law is None else model_of(law).law.single()
    matrix, weights = with_labels(as_patterns(patterns), labels, law)
    check_max_iter(max_iter)
    if law is not None:
        weights = _variance_weights(law, weights, matrix) if law.excess_square > 0 else None
    signed = np.multiply(1.0 if weights is None else weights, -1 if smallest else 1)
    return top_eigenvector(matrix, signed, 1e-5, max_iter)


def top_eigenvector(
    patterns: Patterns, weights: Floats | float, tolerance: float, max_iter: int
) -> Estimate:
    """Of Ξᵀ·diag(weights)·Ξ by Lanczos steps, to a residual of `tolerance` times its size."""

    def times(vector: Floats) -> Floats:
        return weighted_sum(patterns, weights * fields(patterns, vector))

    n, steps = patterns.shape[1], 0
    guess = blind_guess(n)
    size = np.linalg.norm(times(guess)) or 1

    def shifted(vector: Floats) -> Floats:
        """The top eigenvalue is at least 1, so that a relative tolerance can be met."""
        nonlocal steps
        steps += 1
        # ARPACK returns nothing when it runs out of steps. Here it finds the rest of the space
        # empty instead, and stops at its best vector.
        return 2 * vector + times(vector) / size if steps <= max_iter else vector

    operator = LinearOperator((n, n), shifted, dtype=float)
    vector = eigsh(operator, 1, which="LA", v0=guess, tol=tolerance / 3)[1][:, 0]
    return Estimate(unit(vector), steps <= max_iter, min(steps, max_iter))


def _variance_weights(law: Law, labels: Floats | None, patterns: Patterns) -> Floats:
    count, n = patterns.shape
    excess, signal = _label_moments(law, labels, patterns)[1], count / n * law.excess_square
    # Below the threshold, where the signal is 1, there is nothing to find. Keep T bounded there.
    return excess / (excess + (signal if signal > 1 else 2))


def _label_moments(law: Law, labels: Floats | None, patterns: Patterns) -> tuple[Floats, Floats]:
    """⟨λ⟩ and ⟨λ²⟩ − 1 at each pattern's label."""
    if labels is None:
        return np.full(patterns.shape[0], law.mean), np.full(patterns.shape[0], law.excess)
    blind = np.zeros(labels.size)
    _, g, slope = by_chunks(lambda at: law.score(blind[at], 1, labels[at]), labels.size)
    return g, slope + g * g
