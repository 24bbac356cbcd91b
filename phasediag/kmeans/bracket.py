"""Closing in on the SDP's optimum from both sides."""

import numpy as np

from phasediag.arrays import Floats
from phasediag.kmeans.admm import STRIDE, Admm
from phasediag.kmeans.dual import DualBound
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.primal import feasible, merge_cheapest

CHECK_EVERY = 4 * STRIDE
PENALTIES = (1, 1e5)  # the range of ρ, in units of z
PATIENCE = 4
NOISE = 1e-6
SLACK = 0.02  # the share of the gap given up for a cheap proof
BIAS, THR, RAMP, UP = 2, 2, 0.7, 2


class Bracket:
    """The best bounds that ADMM has reached. `lower` is proved, and `matrix` attains `upper`."""

    def __init__(
        self, points: Floats, D: Floats, start: Partition, rng: np.random.Generator
    ) -> None:
        self.admm = Admm(points, D, start, rng)
        self.D, self.k = D, len(start.sizes)
        self.coarse = merge_cheapest(points, start)
        self.lower, self.upper = 0.0, 2 * start.sse
        self.matrix: Floats | None = None  # while nothing beats the partition
        self.unproved: DualBound | None = None
        self.gaps: list[float] = []
        # What the rounding errors of float32 add to the upper bound, roughly.
        self.noise = NOISE * self.k * float(D.sum()) / len(D)

    @property
    def gap(self) -> float:
        """The relative gap, counting on a lower bound that may await its proof."""
        return 1 - self._hoped() / self.upper

    def narrow(self, target: float, most_steps: int) -> None:
        """Take a round of steps towards this relative gap, and update the bounds."""
        admm = self.admm
        self.gaps.append(self.gap)
        # A stall may come of a missed eigenvector, too hopeful an estimate or too few digits.
        stalled = len(self.gaps) > PATIENCE and self.gap > 0.9 * self.gaps[-1 - PATIENCE]
        if stalled:
            self.gaps.clear()
            self.prove(target)
        if admm.U.dtype == np.float32 and (stalled or self.gap * self.upper < self.noise):
            admm.set_precision(np.float64)
        admm.advance(min(CHECK_EVERY * (1 + admm.steps // 500), most_steps), afresh=stalled)
        value = self._raise_lower()
        upper = self._reduce_upper()
        if self.gap <= target * (1 - SLACK):
            self.prove(target)
        self._balance(upper - value, value - self._hoped(), target * self.upper)

    def prove(self, target: float) -> None:
        """Turn the best estimate of the lower bound into a proof."""
        if self.unproved is not None:
            self.lower = max(self.lower, self.unproved.prove(SLACK * target * self.upper))
            self.unproved = None

    def _hoped(self) -> float:
        return self.lower if self.unproved is None else self.unproved.estimate

    def _raise_lower(self) -> float:
        """Returns Tr(SX), which splits the gap into a primal and a dual part."""
        S, F = self.admm.dual(), self.admm.factor
        bound = DualBound(S, self.k, self.admm.spectrum.vectors)
        if bound.estimate > self._hoped():
            self.unproved = bound
        return bound.offset + float(np.vdot(F, S @ F))

    def _reduce_upper(self) -> float:
        X = feasible(self.admm.factor, self.admm.support(), self.coarse)
        upper = float(np.vdot(self.D, X))
        if upper < self.upper:
            self.upper, self.matrix = upper, X
        return upper

    def _balance(self, primal: float, dual: float, allowed: float) -> None:
        """A low ρ serves the lower bound and a high one the upper. The lower goes first."""
        if primal > THR * BIAS * dual or (dual < RAMP * allowed and primal > dual):
            factor = UP
        elif BIAS * dual > THR * primal:
            factor = 1 / UP
        else:
            return
        if PENALTIES[0] <= factor * self.admm.penalty / self.admm.unit <= PENALTIES[1]:
            self.admm.scale_penalty(factor)
