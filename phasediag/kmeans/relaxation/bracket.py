"""Closing in on the SDP's optimum from both sides.

A low penalty ρ makes the dual nearly feasible, and so serves the lower bound. A high one serves the
upper bound. No single ρ serves both, so the iteration goes down a ladder of them, and then up.
"""

from collections.abc import Callable, Generator, Iterator
from math import inf

import numpy as np

from phasediag.arrays import Floats
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.relaxation.admm import Admm
from phasediag.kmeans.relaxation.budget import Budget
from phasediag.kmeans.relaxation.dual import Floor
from phasediag.kmeans.relaxation.primal import feasible, merge_cheapest
from phasediag.kmeans.relaxation.problem import Problem

# Rungs: ρ in units of z, the multiplier of the trace, and the number of steps at it.
FIRST_APPROACH = ((5, 12), (16, 12), (70, 24))
APPROACH = ((170, 24),)
MIDDLE = (15, 12)
DOWN = ((7, 16), (2.5, 10), (1, 6))
UP = tuple((500 * 2**rung, 10) for rung in range(8))
GROWTH = 1.2  # of the steps on a rung, from one cycle to the next
DUAL_SHARE = 0.5  # of the allowed gap, at which the way down ends
CLIMB_SHARE = 0.85  # with a larger dual share, a climb is unlikely to close the gap
CLIMB_EVERY = 3  # cycles, whatever the dual share seems to be
HEADWAY = 0.25  # the least share of the excess gap that a rung, or a cycle, should remove
NEAR_NOISE = 30  # a gap that stalls within this multiple of the noise calls for float64

Rung = tuple[float, int]
Progress = Callable[[int, float], None]
"""Told the number of iterations and the relative gap, now and then."""


class Bracket:
    """The best bounds that ADMM has reached. `floor` is the lower, and `matrix` attains `upper`."""

    def __init__(
        self, problem: Problem, start: Partition, floor: Floor, rng: np.random.Generator
    ) -> None:
        self.admm = Admm.starting_at(problem, start, FIRST_APPROACH[0][0], rng)
        self.problem, self.coarse = problem, merge_cheapest(start)
        self.floor, self.upper = floor, 2 * start.sse
        self.matrix: Floats | None = None  # while nothing beats the partition
        self.steps = self.cycles = 0
        # A few times what the rounding errors of float32 add to the upper bound.
        self.noise = 5e-8 * problem.k * float(problem.D.sum()) / len(problem.D) ** 0.5

    @property
    def gap(self) -> float:
        """The relative gap, counting on a lower bound that may await its proof."""
        return 1 - self.floor.hoped / self.upper

    def close(self, target: float, budget: Budget, progress: Progress | None) -> None:
        """Iterate until the proved relative gap meets the target, or the budget is spent."""
        for penalty, steps in self._ladder(target):
            if budget.is_spent:
                self.settle(target)
                return
            self.admm.set_penalty(penalty)
            for _ in range(budget.grant(int(steps * GROWTH**self.cycles), self.admm)):
                self.admm.step()
                self.steps += 1
            if progress:
                progress(self.steps, self.gap)

    def settle(self, target: float) -> None:
        """Take both bounds from the iteration as it stands, even in the middle of a step."""
        self._raise_lower()
        self._reduce_upper()
        self.floor.prove(self.upper, target)

    def _ladder(self, target: float) -> Iterator[Rung]:
        """The rungs to take until the target is met. It updates the bounds between them."""
        while not self.floor.reaches(self.upper, target):
            before = self.gap
            share = yield from self._descend(target)
            if share < CLIMB_SHARE or self.cycles % CLIMB_EVERY == CLIMB_EVERY - 1:
                yield from self._climb(target)
            self.cycles += 1
            # A stall may come of too hopeful an estimate, too few digits or a missed eigenvector.
            if self.gap > (1 - HEADWAY) * before:
                self.floor.prove(self.upper, target)
                self.admm.afresh = True
                if self.gap * self.upper < NEAR_NOISE * self.noise:
                    self.admm.set_precision(np.float64)

    def _descend(self, target: float) -> Generator[Rung, None, float]:
        """Raise the lower bound. Returns the share of the allowed gap that it seems to take up."""
        yield from APPROACH if self.cycles else FIRST_APPROACH
        optimum = self.admm.value()  # at a high ρ, it is accurate long before the bounds are
        yield MIDDLE
        for rung in DOWN:
            yield rung
            self._raise_lower()
            share = (optimum - self.floor.hoped) / (target * self.upper)
            if share < DUAL_SHARE or self.floor.reaches(self.upper, target):
                break
        return share

    def _climb(self, target: float) -> Iterator[Rung]:
        """Reduce the upper bound, while that makes headway."""
        if target * self.upper < self.noise:
            self.admm.set_precision(np.float64)
        before = inf
        for rung in UP:
            if self.floor.reaches(self.upper, target):
                return
            yield rung
            upper = self._reduce_upper()
            if before - upper < HEADWAY * (upper * (1 - target) - self.floor.hoped):
                return
            before = upper

    def _raise_lower(self) -> None:
        self.floor.offer(self.admm.dual_bound(self.problem.D))

    def _reduce_upper(self) -> float:
        X = feasible(self.admm.factor, self.admm.support(), self.coarse)
        upper = float(np.vdot(self.problem.D, X))
        if upper < self.upper:
            self.upper, self.matrix = upper, X
        return upper
