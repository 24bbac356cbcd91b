"""Closing in on the SDP's optimum from both sides."""

from collections.abc import Callable

import numpy as np

from phasediag.arrays import Floats
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.relaxation.admm import Admm
from phasediag.kmeans.relaxation.anderson import Anderson
from phasediag.kmeans.relaxation.dual import DualBound
from phasediag.kmeans.relaxation.primal import feasible, merge_cheapest
from phasediag.kmeans.relaxation.problem import Problem

START_PENALTY = 15  # in units of z, the multiplier of the trace
STRIDE = 5  # steps between extrapolations
ROUND = 4 * STRIDE  # steps between two looks at the bounds, at first
PATIENCE = 4  # rounds within which the gap should shrink by a tenth
PENALTIES = (1, 1e5)  # the range of ρ, in units of z
EARLY_PENALTY = 50  # a higher ρ far from the optimum does the dual lasting harm
LEANINGS = (1, 30, 1 / 30)  # weights of the primal part of the gap; a stall moves to the next
SLACK = 0.02  # the share of the gap given up for a cheap proof

Progress = Callable[[int, float], None]
"""Told the number of iterations and the relative gap, now and then."""


class Bracket:
    """The best bounds that ADMM has reached. `lower` is proved, and `matrix` attains `upper`."""

    def __init__(self, problem: Problem, start: Partition, rng: np.random.Generator) -> None:
        self.admm = Admm.starting_at(problem, start, START_PENALTY, rng)
        self.anderson = Anderson(self.admm.U)
        self.problem, self.steps = problem, 0
        self.coarse = merge_cheapest(start)
        self.lower, self.upper = 0.0, 2 * start.sse
        self.matrix: Floats | None = None  # while nothing beats the partition
        self.unproved: DualBound | None = None
        self.gaps: list[float] = []
        self.stalls = 0
        # A few times what the rounding errors of float32 add to the upper bound.
        self.noise = 5e-8 * problem.k * float(problem.D.sum()) / len(problem.D) ** 0.5

    @property
    def gap(self) -> float:
        """The relative gap, counting on a lower bound that may await its proof."""
        return 1 - self._hoped() / self.upper

    def close(self, target: float, last_step: int, progress: Progress | None) -> None:
        """Iterate until the proved relative gap meets the target, or up to that step."""
        while self.lower < self.upper * (1 - target) and self.steps < last_step:
            self._narrow(target, last_step - self.steps)
            if progress:
                progress(self.steps, self.gap)
        self._prove(target)

    def _narrow(self, target: float, most_steps: int) -> None:
        """Take a round of steps towards this relative gap, and update the bounds."""
        admm = self.admm
        # A stall may come of too hopeful an estimate, too few digits or a missed eigenvector.
        stalled = self._stalled()
        if stalled:
            self._prove(target)
        if admm.U.dtype == np.float32 and (stalled or self.gap * self.upper < self.noise):
            admm.set_precision(np.float64)
            self.anderson = Anderson(admm.U)
        for step in range(min(ROUND * (1 + self.steps // 500), most_steps)):
            admm.step(afresh=stalled and not step)
            self.steps += 1
            if self.steps % STRIDE == 0:
                self.anderson.extrapolate(admm.U)
        value = self._raise_lower()
        upper = self._reduce_upper()
        if self.gap <= target * (1 - SLACK):
            self._prove(target)
        self._balance(upper - value, value - self._hoped(), target * self.upper)

    def _prove(self, target: float) -> None:
        """Turn the best estimate of the lower bound into a proof."""
        if self.unproved is not None:
            self.lower = max(self.lower, self.unproved.prove(SLACK * target * self.upper))
            self.unproved = None

    def _hoped(self) -> float:
        return self.lower if self.unproved is None else self.unproved.estimate

    def _stalled(self) -> bool:
        self.gaps.append(self.gap)
        stalled = len(self.gaps) > PATIENCE and self.gap > 0.9 * self.gaps[-1 - PATIENCE]
        if stalled:
            self.gaps.clear()
            self.stalls += 1
        return stalled

    def _raise_lower(self) -> float:
        """Returns Tr(SX), which splits the gap into a primal and a dual part."""
        bound, F = self.admm.dual_bound(self.problem.D), self.admm.factor
        if bound.estimate > self._hoped():
            self.unproved = bound
        return float(np.vdot(F, bound.S @ F))

    def _reduce_upper(self) -> float:
        X = feasible(self.admm.factor, self.admm.support(), self.coarse)
        upper = float(np.vdot(self.problem.D, X))
        if upper < self.upper:
            self.upper, self.matrix = upper, X
        return upper

    def _balance(self, primal: float, dual: float, allowed: float) -> None:
        """A low ρ serves the lower bound and a high one the upper. The lower goes first."""
        primal *= LEANINGS[self.stalls % len(LEANINGS)]
        if primal > 3 * dual or (dual < 0.7 * allowed and primal > dual):
            factor = 3.0
        elif primal < 4 / 3 * dual:
            factor = 1 / 3
        else:
            return
        highest = EARLY_PENALTY if factor > 1 and dual > 30 * allowed else PENALTIES[1]
        if PENALTIES[0] <= factor * self.admm.penalty / self.admm.unit <= highest:
            self.admm.scale_penalty(factor)
            self.anderson.restart(self.admm.U)
