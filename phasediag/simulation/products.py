"""The two products, ΞJ and Ξᵀw, through which the estimators see the patterns."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy.sparse.linalg import LinearOperator

from phasediag.arrays import Floats
from phasediag.simulation.normal import CHUNK

Patterns: TypeAlias = Floats | LinearOperator
"""A P × N array, or anything that gives its products, as lazy patterns do."""


def fields(patterns: Patterns, direction: Floats) -> Floats:
    """ΞJ. The vector takes the matrix's precision, or the matrix would be copied."""
    return (patterns @ direction.astype(patterns.dtype, copy=False)).astype(float, copy=False)


def weighted_sum(patterns: Patterns, weights: Floats) -> Floats:
    """Ξᵀw, for weights beyond the range of single precision too."""
    largest = np.abs(weights).max() or np.float64(1)
    return largest * fields(patterns.T, weights / largest)


def times_labels(patterns: Patterns, labels: Floats) -> Patterns:
    """Each pattern times its label, with no copy."""
    return LinearOperator(
        patterns.shape,
        matvec=lambda direction: labels * fields(patterns, direction),
        rmatvec=lambda weights: weighted_sum(patterns, labels * weights),
        dtype=float,
    )


def by_chunks(function: Callable[[slice], Sequence[Floats]], count: int) -> Sequence[Floats]:
    """Arrays of `count` values, made a slice at a time so that the temporaries are small."""
    if count <= CHUNK:
        return function(slice(None))
    parts = [function(slice(first, first + CHUNK)) for first in range(0, count, CHUNK)]
    return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]
