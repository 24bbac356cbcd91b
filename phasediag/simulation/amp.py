"""Bayes-optimal approximate message passing, which follows `r_amp`: its start and its end."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import count, islice

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.errors import InputError
from phasediag.simulation.amp_step import Problem, State
from phasediag.simulation.checks import as_patterns, as_start, check_max_iter, with_labels
from phasediag.simulation.estimate import Estimate, blind_guess
from phasediag.simulation.products import Patterns
from phasediag.theory.laws.law import Law
from phasediag.theory.model import model_of
from phasediag.theory.priors.named import PriorLike

MAX_ITER = 300
_TOLERANCE = 1e-4  # of the relative change in x̂
_VANISHED = 1e-3  # of the q of a blind guess, 1/N
# The shares of the new x̂ and of the new m in each step. If m follows faster, it acts as friction.
_DAMPING, _BRAKING = (0.8, 0.8), (0.7, 0.9)
_PATIENCE, _SWING = 120, 0.7  # steps over which a swing of q is looked for, and its depth
_MIRROR_EVERY, _CLEAR_GAIN = 4, 1  # steps, and nats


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
        state = problem.blind_start(blind_guess(matrix.shape[1]))
    elif 0 < start_overlap < 1:
        state = problem.informed_start(as_start(start, matrix), start_overlap)
    else:
        raise InputError(f"start_overlap is {start_overlap}. Give a number above 0 and below 1.")

    lopsided = not (model.law.is_symmetric and model.prior.is_symmetric)
    for estimate in islice(_estimates(problem, state, lopsided and start is None), max_iter):
        if callback:
            callback(estimate)
        if estimate.converged:
            break
    return estimate


def _estimates(problem: Problem, state: State, may_turn: bool) -> Iterator[Estimate]:
    """One for each step. If it `may_turn`, the run takes −x̂ for x̂ whenever that fits better."""
    before, damping, recent = state.mean, _DAMPING, deque[float](maxlen=_PATIENCE)
    gain, enough, clear_turns = 0.0, 0.0, 0
    for number in count(1):
        new, found = problem.step(state, may_turn and number % _MIRROR_EVERY == 0)
        state, gain = state.toward(new, *damping), gain if found is None else found
        direction, settled = _outcome(new.mean, before, state.variance)
        before = new.mean

        # Each turn asks for more evidence than the last, so that turning ends. Only a run that has
        # settled takes one more on any evidence.
        if may_turn and gain > (0 if settled else enough):
            state, before, direction = state.mirrored(), -before, -direction
            clear_turns += gain > _CLEAR_GAIN
            gain, enough, may_turn, settled = 0, 2 * gain, not settled, False
        if may_turn and clear_turns == 2:  # it grew toward −B, lost the axis there and is now noise
            state, enough, clear_turns = problem.blind_start(direction), 0, 0

        # Near the onset, a sample may have no fixed point that attracts, and q swings for ever.
        # Braking brings such a run to rest. From the start, it would hold back the others too.
        recent.append(1 - state.variance)
        if number > _PATIENCE and max(recent[0], recent[-1]) < _SWING * max(recent):
            damping = _BRAKING
        yield Estimate(direction, settled, number)


def _outcome(mean: Floats, before: Floats, variance: float) -> tuple[Floats, bool]:
    """The direction of x̂, and whether it stands still."""
    length = np.linalg.norm(mean)
    if length**2 < _VANISHED:  # the fixed point R = 0, which has no direction
        return blind_guess(mean.size), bool(variance > 1 - _VANISHED)
    return mean / length, bool(np.linalg.norm(mean - before) < _TOLERANCE * length)
