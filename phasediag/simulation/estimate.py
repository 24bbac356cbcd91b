"""What every estimator returns, and the two products that they are made of."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.errors import InputError


@dataclass(frozen=True)
class Estimate:
    """A guess J at the hidden axis, as a unit vector. Its overlap is `direction @ axis`."""

    direction: Floats
    converged: bool
    iterations: int

    def after(self, earlier: int) -> "Estimate":
        """The same estimate, counting the iterations that led to its start."""
        return replace(self, iterations=earlier + self.iterations)


def fields(patterns: Floats, direction: Floats) -> Floats:
    """ΞJ. The vector takes the matrix's precision, or the matrix would be copied."""
    return (patterns @ direction.astype(patterns.dtype)).astype(float)


def weighted_sum(patterns: Floats, weights: Floats) -> Floats:
    """Ξᵀw."""
    return (weights.astype(patterns.dtype) @ patterns).astype(float)


def unit(vector: Floats) -> Floats:
    return vector / np.linalg.norm(vector)


def as_start(start: ArrayLike, patterns: Floats) -> Floats:
    """A user's starting direction, checked and normalised."""
    vector = np.asarray(start, dtype=float)
    if vector.shape != patterns.shape[1:] or not 0 < np.linalg.norm(vector) < np.inf:
        raise InputError(f"start must be a finite, nonzero vector of {patterns.shape[1]} numbers.")
    return unit(vector)
