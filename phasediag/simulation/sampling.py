"""Drawing the patterns of Eq. 1."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.errors import InputError, unknown
from phasediag.simulation.lazy import LazyPatterns
from phasediag.simulation.normal import CHUNK, standard_normal
from phasediag.simulation.products import Patterns
from phasediag.theory.laws.law import Law
from phasediag.theory.model import model_of
from phasediag.theory.priors.named import PriorLike
from phasediag.theory.priors.prior import Prior

Sampling = Literal["dense", "lazy"]
SAMPLINGS: tuple[Sampling, ...] = get_args(Sampling)
_AXIS_DRAWS = 200


class _Pair(NamedTuple):
    patterns: Patterns
    axis: Floats


class Sample(_Pair):
    """P × N `patterns` and the unit vector B that they hide, `axis`. It unpacks into those two."""

    labels: Floats | None = None
    """One a pattern, if the law has any."""


def pattern_count(n: ArrayLike, alpha: ArrayLike) -> Floats:
    """P = αN to the nearest whole number, and at least 1."""
    return np.maximum(np.rint(np.multiply(n, alpha)), 1)


def sample_patterns(
    law: Law,
    n: int,
    alpha: float,
    rng: np.random.Generator | int | None = None,
    *,
    prior: PriorLike = None,
    sampling: Sampling = "dense",
) -> Sample:
    """αN patterns in N dimensions: the law along a random axis, and standard normal across it.

    Dense patterns are an array in single precision. Lazy ones have the same distribution, but are
    drawn only as `patterns @ v` and `w @ patterns` ask for them.
    """
    if not (n >= 2 and n % 1 == 0) or not 0 < alpha < np.inf:
        raise InputError(f"n is {n} and alpha is {alpha}. Give a whole n ≥ 2, and alpha above 0.")
    if sampling not in SAMPLINGS:
        raise unknown("sampling", sampling, SAMPLINGS)
    model, rng = model_of(law, prior).single(), np.random.default_rng(rng)
    axis = _draw_axis(model.prior, int(n), rng)
    along, labels = model.law.draw(rng, int(pattern_count(n, alpha)))
    make = LazyPatterns if sampling == "lazy" else _dense_patterns
    sample = Sample(make(axis, along, rng), axis)
    sample.labels = labels
    return sample


def _draw_axis(prior: Prior, n: int, rng: np.random.Generator) -> Floats:
    """Entries from the prior, normalised. A sparse draw that is all zeros is made again."""
    for _ in range(_AXIS_DRAWS):
        entries = prior.sample(rng, n)
        if entries.any():
            return entries / np.linalg.norm(entries)
    raise InputError(f"the prior leaves all {n} entries of the axis 0. Raise n or the density.")


def _dense_patterns(axis: Floats, along: Floats, rng: np.random.Generator) -> Floats:
    along, b = along.astype(np.float32), axis.astype(np.float32)
    try:
        patterns = np.empty((along.size, b.size), dtype=np.float32)
    except MemoryError:
        raise InputError(
            f'{along.size:,} × {b.size:,} patterns do not fit in memory. Use sampling="lazy".'
        ) from None
    rows = max(CHUNK // b.size, 1)
    for start in range(0, along.size, rows):
        block = patterns[start : start + rows]
        noise = standard_normal(rng, block.size).reshape(block.shape)
        np.multiply((along[start : start + rows] - noise @ b)[:, None], b, out=block)
        block += noise
    return patterns
