"""Bayes-optimal approximate message passing, for any law and prior. It follows `r_amp`.

With g = ∂ ln P(data | λ ~ N(ω, v))/∂ω, a step is

    ω = Ξx̂/√N − m,    b = (Ξᵀg)/√N − (Σg′/N)·x̂,    m = v·g,

where the new x̂ and v are the prior's posterior mean and mean variance, given b = r·x + √r·noise.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.errors import InputError
from phasediag.simulation.checks import as_patterns, as_start, check_max_iter, with_labels
from phasediag.simulation.estimate import Estimate, blind_guess
from phasediag.simulation.products import Patterns, by_chunks, fields, weighted_sum
from phasediag.theory.laws.law import Law, Smoothed
from phasediag.theory.model import model_of
from phasediag.theory.priors.named import PriorLike
from phasediag.theory.priors.prior import Prior

MAX_ITER = 300
# The shares of the new x̂ and of the new m in each step. If m follows faster, it acts as friction.
_DAMPING, _BRAKING = (0.8, 0.8), (0.7, 0.9)
_PATIENCE, _SWING = 120, 0.7  # steps over which a swing of q is looked for, and its depth
_TOLERANCE = 1e-4  # of the relative change in x̂
_BLIND_Q = 1e-3  # claimed for a random start: the state can then be seen to grow or to shrink
_VANISHED_Q = 1e-6
_LEAST = 1e-12  # of v and r, which are divided by
_MIRROR_EVERY = 4  # steps


class State(NamedTuple):
    """x̂, whose mean square is q; v; and each pattern's own pull m on its field."""

    mean: Floats
    variance: float
    onsager: Floats

    def toward(self, new: "State", share: float, onsager_share: float) -> "State":
        """The damped step."""
        return State(
            self.mean + share * (new.mean - self.mean),
            self.variance + share * (new.variance - self.variance),
            self.onsager + onsager_share * (new.onsager - self.onsager),
        )

    def mirrored(self) -> "State":
        return State(-self.mean, self.variance, -self.onsager)


def amp(
    patterns: ArrayLike | Patterns,
    law: Law,
    start: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    prior: PriorLike = None,
    start_overlap: float = 0.995,
    max_iter: int = MAX_ITER,
    callback: Callable[[Estimate], object] | None = None,
) -> Estimate:
    """Estimate the axis of patterns drawn from a known law and prior.

    `start` is a direction that is trusted to have `start_overlap` with the axis. With none, only
    the data is used. `callback` is given the estimate after each step.
    """
    model = model_of(law, prior).single()
    matrix, given = with_labels(as_patterns(patterns, model.law), labels, model.law)
    problem = Problem(matrix, given, model.law, model.prior)
    check_max_iter(max_iter)
    if start is None:
        state = problem.blind_start()
    elif 0 < start_overlap < 1:
        state = problem.informed_start(as_start(start, matrix), start_overlap)
    else:
        raise InputError(f"start_overlap is {start_overlap}. Give a number above 0 and below 1.")

    return _iterate(problem, state, start is None, max_iter, callback or (lambda _: None))


def _iterate(
    problem: "Problem",
    state: State,
    blind: bool,
    max_iter: int,
    report: Callable[[Estimate], object],
) -> Estimate:
    may_be_mirrored = blind and not (problem.law.is_symmetric and problem.prior.is_symmetric)
    before, damping, recent = state.mean, _DAMPING, deque[float](maxlen=_PATIENCE)
    for number in range(1, max_iter + 1):
        new, mirrored = problem.step(state, may_be_mirrored and number % _MIRROR_EVERY == 0)
        state = state.toward(new, *damping)
        if mirrored:
            state, new = state.mirrored(), new.mirrored()
        estimate, before = _estimate(new.mean, before, state.variance, number), new.mean
        report(estimate)
        if estimate.converged:
            break
        # Near the onset, a sample may have no fixed point that attracts, and q swings for ever.
        # Braking brings such a run to rest. From the start, it would hold back the others too.
        recent.append(1 - state.variance)
        if number > _PATIENCE and max(recent[0], recent[-1]) < _SWING * max(recent):
            damping = _BRAKING
    return estimate


def _estimate(mean: Floats, before: Floats, variance: float, number: int) -> Estimate:
    length = np.linalg.norm(mean)
    if length**2 < _VANISHED_Q * mean.size:
        # This is the fixed point R = 0, which has no direction.
        return Estimate(blind_guess(mean.size), bool(variance > 1 - _BLIND_Q), number)
    return Estimate(
        mean / length, bool(np.linalg.norm(mean - before) < _TOLERANCE * length), number
    )


@dataclass(frozen=True)
class Problem:
    """The data, and the model that it is known to come from."""

    patterns: Patterns
    labels: Floats | None
    law: Law
    prior: Prior

    def blind_start(self) -> State:
        """The prior's mean, and a little noise."""
        count, n = self.patterns.shape
        variance = 1 - float(self.prior.mean) ** 2
        noise = np.sqrt(n * variance * _BLIND_Q) * blind_guess(n)
        return State(self.prior.mean + noise, variance * (1 - _BLIND_Q), np.zeros(count))

    def informed_start(self, direction: Floats, overlap: float) -> State:
        count, n = self.patterns.shape
        return State(np.sqrt(n) * overlap * direction, 1 - overlap**2, np.zeros(count))

    def step(self, state: State, try_mirror: bool = False) -> tuple[State, bool]:
        """The next state, undamped, and whether −x̂ was found to fit better than x̂."""
        x, v, m = state
        n = x.size
        omega = fields(self.patterns, x / np.sqrt(n)) - m
        log_p, g, slope = self._score(omega, v)
        b = weighted_sum(self.patterns, g) / np.sqrt(n) - slope.sum() / n * x
        # ⟨b²⟩ = r² + r. Reading r off b follows the sample: the theory's own r often stalls.
        square = b @ b / n
        r = max(2 * square / (1 + np.sqrt(1 + 4 * square)), _LEAST)
        y = b / np.sqrt(r)
        mean, variance = by_chunks(lambda at: self.prior.posterior(y[at], r), n)
        v_new = max(variance.mean(), _LEAST)

        # A nearly symmetric model has a fixed point near −B too.
        mirrored = try_mirror and bool(
            self._score(-omega, v)[0].sum() + self._log_evidence(-y, r)
            > log_p.sum() + self._log_evidence(y, r)
        )
        return State(mean, v_new, v_new * g), mirrored

    def _score(self, omega: Floats, v: float) -> Sequence[Floats]:
        """ln P, g and g′."""

        def score(at: slice) -> Smoothed:
            return self.law.score(omega[at], v, None if self.labels is None else self.labels[at])

        return by_chunks(score, omega.size)

    def _log_evidence(self, y: Floats, r: float) -> float:
        return by_chunks(lambda at: [self.prior.log_evidence(y[at], r)], y.size)[0].sum()
