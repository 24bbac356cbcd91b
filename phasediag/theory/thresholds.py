"""The phase of a law, and where its learning curves set in and jump."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from phasediag.arrays import Array, Bools, Floats, Ints
from phasediag.theory.branches import find_loops
from phasediag.theory.laws.law import Law, to_overlap
from phasediag.theory.maxwell import bayes_jumps


class Phase(IntEnum):
    """The regions of Fig. 6."""

    variance = 0
    continuous = 1
    first_order_above = 2
    first_order_below = 3
    unlearnable = 4


@dataclass(frozen=True)
class Thresholds:
    """Arrays shaped as the batch of laws. A threshold that does not exist is NaN."""

    phase: Ints
    """Values of `Phase`."""
    alpha_c: Floats
    """The onset: 1/Δ² if the mean is 0, and 0 if not."""
    alpha_1: Floats
    """The first jump of the optimal curve, which lands at `r_1`."""
    r_1: Floats
    alpha_g: Floats
    """The first jump of the Bayesian curve, which lands at `r_g`."""
    r_g: Floats
    alpha_2: Floats
    """The first jump of learning that starts with no hint of the axis."""
    converged: Bools


def thresholds(law: Law) -> Thresholds:
    """The phase and thresholds of each law in a batch."""
    flat, step = law.flat(), law.batch_size
    if law.size <= step:
        fields = _fields(flat)
    else:
        chunks = np.split(np.arange(law.size), range(step, law.size, step))
        parts = zip(*(_fields(flat.take(chunk)) for chunk in chunks), strict=True)
        fields = list(map(np.concatenate, parts))
    return Thresholds(*(field.reshape(law.shape)[()] for field in fields))


def _fields(law: Law) -> list[Array]:
    where, branches, failed = find_loops(law)
    jump, _ = bayes_jumps(law.take(where), branches)

    # The optimal curve takes the highest branch, so it first jumps at the lowest minimum.
    alpha_1, z_1 = branches.alpha_low[1], branches.z_low[1]
    for alpha, z in zip(branches.alpha_low[2:], branches.z_low[2:], strict=True):
        alpha_1, z_1 = np.fmin(alpha, alpha_1), np.where(alpha <= alpha_1, z, z_1)
    found = (
        *(alpha_1, to_overlap(z_1)),
        *(jump.alpha[0], to_overlap(jump.z_to[0])),
        branches.alpha_high[0],
    )
    values = np.full((len(found), law.size), np.nan)
    for value, part in zip(values, found, strict=True):
        value[where] = part

    phase = np.full(law.size, Phase.continuous, dtype=np.int8)
    below = alpha_1 <= branches.alpha_low[0]  # they tie only by rounding, at σ = 0 and tiny ρ
    phase[where] = np.where(below, Phase.first_order_below, Phase.first_order_above)
    phase[law.is_normal] = Phase.unlearnable
    smooth = np.flatnonzero((phase == Phase.continuous) & (law.mean == 0))
    if smooth.size:
        phase[smooth[law.take(smooth).has_single_well()]] = Phase.variance

    converged = np.ones(law.size, dtype=bool)
    converged[where] = np.isfinite(jump.alpha[0] + to_overlap(jump.z_to[0]))
    converged[failed] = False
    return [phase, law.alpha_c, *values, converged]
