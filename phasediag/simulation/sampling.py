"""Drawing the patterns of Eq. 1, and checking those that users bring."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.errors import InputError
from phasediag.theory.laws.law import Law

_CHUNK = 1 << 15  # numbers drawn at a time, to stay in the cache


class Sample(NamedTuple):
    """P × N patterns in single precision, and the unit vector B that they hide."""

    patterns: Floats
    axis: Floats


def pattern_count(n: ArrayLike, alpha: ArrayLike) -> Floats:
    """P = αN to the nearest whole number, and at least 1."""
    return np.maximum(np.rint(np.multiply(n, alpha)), 1)


def sample_patterns(
    law: Law, n: int, alpha: float, rng: np.random.Generator | int | None = None
) -> Sample:
    """αN patterns in N dimensions: the law along a random axis, and standard normal across it."""
    if not (n >= 2 and n % 1 == 0) or not 0 < alpha < np.inf:
        raise InputError(f"n is {n} and alpha is {alpha}. Give a whole n ≥ 2, and alpha above 0.")
    rng, n = np.random.default_rng(rng), int(n)
    axis = rng.standard_normal(n)
    axis /= np.linalg.norm(axis)
    along = law.single().sample(rng, int(pattern_count(n, alpha))).astype(np.float32)
    patterns, b = np.empty((along.size, n), dtype=np.float32), axis.astype(np.float32)
    rows = max(_CHUNK // n, 1)
    for start in range(0, along.size, rows):
        block = patterns[start : start + rows]
        noise = _normal(rng, block.size).reshape(block.shape)
        np.multiply((along[start : start + rows] - noise @ b)[:, None], b, out=block)
        block += noise
    return Sample(patterns, axis)


def _normal(rng: np.random.Generator, count: int) -> Floats:
    """By Box and Muller's formula, which vectorises: twice as fast as `standard_normal`."""
    half = (count + 1) // 2
    words = rng.integers(0, 2**64, half, dtype=np.uint64).view(np.uint32).reshape(2, half)
    radius, angle = pair = words.astype(np.float32)
    radius += 0.5
    radius *= 2.0**-32
    np.log(radius, out=radius)
    radius = np.sqrt(-2 * radius)
    angle *= 2 * np.pi * 2.0**-32
    np.cos(angle, out=pair[0])
    np.sin(angle, out=angle)
    pair *= radius
    return pair.ravel()[:count]


def as_patterns(patterns: ArrayLike) -> Floats:
    """A P × N matrix of floats. Single precision stays single, and nothing is copied needlessly."""
    matrix = np.asarray(patterns)
    if (
        matrix.ndim != 2
        or matrix.shape[0] < 1
        or matrix.shape[1] < 2
        or matrix.dtype.kind not in "fiub"
    ):
        raise InputError(
            f"the patterns are {matrix.dtype} of shape {matrix.shape}. Give a matrix of real "
            "numbers with one pattern a row and at least 2 columns."
        )
    matrix = matrix if matrix.dtype == np.float32 else matrix.astype(float, copy=False)
    with np.errstate(invalid="ignore"):
        finite = np.isfinite(matrix @ np.ones(matrix.shape[1], matrix.dtype))
    if not finite.all():
        raise InputError(f"pattern {finite.argmin()} is not finite. Remove or mend it.")
    return matrix
