"""The whole curve of Eq. 17 for one law, cut where its stability changes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Floats
from phasediag.theory.curves import alpha_at, branches_of, jumps, learning_curves
from phasediag.theory.laws.law import Law, to_overlap

_POINTS = 200
_EDGE = 1e-9  # keeps R off 0 and 1


class Stretch(NamedTuple):
    kind: str
    """`stable` if Bayesian learning takes it, `unstable` if Eq. 16 fails, else `metastable`."""
    alpha: Floats
    overlap: Floats


def stretches(law: Law, alpha_max: float) -> list[Stretch]:
    """The stretches in order of R, those along R = 0 and R = 1 included."""
    law = law.single()
    alpha_c = min(float(law.alpha_c), alpha_max)
    if law.is_normal:
        return [_level("stable", 0, alpha_max, 0)]
    branches = branches_of(law)
    rising = to_overlap(np.column_stack([branches.z_low, branches.z_high]))
    bayes = [jump for jump in jumps(law) if jump.curve == "r_bayes"]
    skipped = np.array([(jump.r_from, jump.r_to) for jump in bayes]).reshape(-1, 2)

    leaves = min(alpha_c, bayes[0].alpha) if bayes else alpha_c
    found = [_level("stable", 0, leaves, 0), _level("metastable", leaves, alpha_c, 0)]
    top = max(float(learning_curves(law, 1.05 * alpha_max).r_opt), rising[-1, 0])
    for low, high in pairwise(np.unique([*rising.ravel()[:-1], *skipped.ravel(), top])):
        r = np.clip(
            low + (high - low) * np.sin(np.linspace(0, np.pi / 2, _POINTS)) ** 2, _EDGE, 1 - _EDGE
        )
        kind = "metastable" if _within(skipped, (low + high) / 2) else "stable"
        found.append(
            Stretch(kind if _within(rising, (low + high) / 2) else "unstable", alpha_at(law, r), r)
        )
    found.append(_level("stable", min(float(law.alpha_perfect), alpha_max), alpha_max, 1))
    return [stretch for stretch in found if np.ptp(stretch.alpha) or np.ptp(stretch.overlap)]


def _level(kind: str, start: float, stop: float, overlap: float) -> Stretch:
    return Stretch(kind, np.array([start, stop]), np.full(2, overlap))


def _within(spans: Floats, x: float) -> bool:
    return bool(((spans[:, 0] < x) & (x < spans[:, 1])).any())


def telling_alpha(law: Law) -> float:
    """An α up to which the learning curve shows its jumps, or most of its rise."""
    if law.is_normal:
        return 10.0
    at = [jump.alpha for jump in jumps(law)]
    near = [alpha for alpha in at if alpha < 5 * min(at)]
    return float(f"{max(1.5 * max(near, default=0), 1.2 * float(alpha_at(law, 0.9))):.2g}")
