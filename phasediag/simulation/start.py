"""Where the estimators that know the law, but not the axis, begin."""

from typing import NamedTuple

import numpy as np

from phasediag.arrays import Floats
from phasediag.simulation.estimate import fields
from phasediag.simulation.moments import extreme_eigenvector, hebb
from phasediag.theory.curves import hebb_overlap, pca_overlap
from phasediag.theory.laws.law import Law

_LEAST_Q = 0.1  # credited to an eigenvector even below PCA's threshold, so that there is a step


class State(NamedTuple):
    """An estimate J, each pattern's own pull M on its field, and the squared overlap claimed."""

    direction: Floats
    onsager: Floats
    q: float


def uninformed_start(patterns: Floats, law: Law) -> State:
    """The better of Hebb's rule and PCA for this law and this many patterns."""
    count, n = patterns.shape
    alpha = np.array(count / n)
    by_mean, by_variance = hebb_overlap(law.mean, alpha), pca_overlap(law.excess, alpha)
    if law.mean != 0 and by_mean >= by_variance:
        direction = np.sign(law.mean) * hebb(patterns).direction
        pull = n / fields(patterns, direction).sum()
        return State(direction, np.full(count, pull), max(float(by_mean) ** 2, 1 / n))

    direction = extreme_eigenvector(patterns, bool(law.excess < 0), tolerance=1e-3).direction
    q = float(np.clip(by_variance**2, _LEAST_Q, 0.99))
    # Left out of the sample, a pattern would have the field t, of variance 1 + qΔ.
    gamma = fields(patterns, direction)
    t = gamma * np.sqrt((1 + q * law.excess) / max(np.mean(gamma * gamma), 1e-12))
    sign = -1 if prefers_mirror(law, t, q) else 1
    return State(sign * direction, sign * (gamma - t), q)


def prefers_mirror(law: Law, t: Floats, q: float) -> bool:
    """Whether a lopsided law explains the fields −t better than t."""
    if law.is_symmetric:
        return False
    fit, mirrored = law.smoothed(np.array([t, -t]), np.array(q / (1 - q))).log_p.sum(axis=1)
    return bool(mirrored > fit)
