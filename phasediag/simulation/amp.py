"""Bayes-optimal approximate message passing, which follows `r_amp`."""

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.simulation.estimate import Estimate, as_start, fields, weighted_sum
from phasediag.simulation.sampling import as_patterns
from phasediag.simulation.start import State, prefers_mirror, uninformed_start
from phasediag.theory.laws.law import Law

MAX_STEPS = 300
_DAMPING = 0.7  # the share of the new state in each step
_TOLERANCE = 1e-4


def amp(patterns: ArrayLike, law: Law, start: ArrayLike | None = None) -> Estimate:
    """Estimate the axis of patterns drawn from a known law.

    `start` is a direction that is trusted to be near the axis. With none, only the data is used.
    """
    matrix, law = as_patterns(patterns), law.single()
    if start is not None:
        return iterate(matrix, law, State(as_start(start, matrix), np.zeros(len(matrix)), 0.99))[0]
    found, (j, m, q) = iterate(matrix, law, uninformed_start(matrix, law))
    # A nearly symmetric law has a fixed point near −B too, which the start cannot tell apart.
    if not prefers_mirror(law, fields(matrix, j) - m, q):
        return found
    return iterate(matrix, law, State(-j, -m, q))[0].after(found.iterations)


def iterate(patterns: Floats, law: Law, state: State) -> tuple[Estimate, State]:
    """Step until the state stands still."""
    for count in range(1, MAX_STEPS + 1):
        state, change = step(patterns, law, state)
        if change < _TOLERANCE:
            return Estimate(state.direction, True, count), state
    return Estimate(state.direction, False, MAX_STEPS), state


def step(patterns: Floats, law: Law, state: State) -> tuple[State, float]:
    """One damped step, and how far the undamped one would have moved."""
    j, m, q = state
    n = j.size
    _, u, du = law.smoothed(fields(patterns, j) - m, np.array(q / (1 - q)))
    b = (weighted_sum(patterns, u) - du.sum() * j) / n
    size = np.linalg.norm(b)
    if size == 0:  # the standard normal law, which says nothing of the axis
        return state, 0
    # Reading q off |b| follows the actual sample. The theory's own q loses most hard instances.
    odds = (np.sqrt(1 + 4 * size * size / q) - 1) / 2
    new_q = min(max(odds / (1 + odds), 1 / n), 1 - 1e-6)
    change = float(max(np.linalg.norm(b / size - j), abs(new_q - q)))

    j = _DAMPING * b / size + (1 - _DAMPING) * j
    m = _DAMPING * u / size + (1 - _DAMPING) * m
    length = np.linalg.norm(j)
    return State(j / length, m / length, _DAMPING * new_q + (1 - _DAMPING) * q), change
