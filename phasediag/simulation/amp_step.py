"""One step of approximate message passing, for any law and prior.

With g = ∂ ln P(data | λ ~ N(ω, v))/∂ω, it is

    ω = Ξx̂/√N − m,    b = (Ξᵀg)/√N − (Σg′/N)·x̂,    m = v·g,

where the new x̂ and v are the prior's posterior mean and mean variance, given b = r·x + √r·noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Floats
from phasediag.simulation.products import Patterns, by_chunks, fields, weighted_sum
from phasediag.theory.laws.law import Law, Smoothed
from phasediag.theory.priors.prior import Prior

_LEAST_V, _LEAST_R = 1e-12, 1e-30  # they are divided by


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


@dataclass(frozen=True)
class Problem:
    """The data, and the model that it is known to come from."""

    patterns: Patterns
    labels: Floats | None
    law: Law
    prior: Prior

    def blind_start(self, noise: Floats) -> State:
        """The prior's mean, and a unit vector of noise: any direction has q = 1/N by chance."""
        count, n = self.patterns.shape
        variance = 1 - float(self.prior.mean) ** 2
        mean = self.prior.mean + np.sqrt(variance) * noise
        return State(mean, variance * (1 - 1 / n), np.zeros(count))

    def informed_start(self, direction: Floats, overlap: float) -> State:
        count, n = self.patterns.shape
        return State(np.sqrt(n) * overlap * direction, 1 - overlap**2, np.zeros(count))

    def step(self, state: State, try_mirror: bool = False) -> tuple[State, float | None]:
        """The next state, undamped, and if asked, by how many nats −x̂ fits better than x̂."""
        x, v, m = state
        n = x.size
        omega = fields(self.patterns, x / np.sqrt(n)) - m
        log_p, g, slope = self._score(omega, v)
        b = weighted_sum(self.patterns, g) / np.sqrt(n) - slope.sum() / n * x
        # ⟨b²⟩ = r² + r. Reading r off b follows the sample: the theory's own r often stalls.
        square = b @ b / n
        r = max(2 * square / (1 + np.sqrt(1 + 4 * square)), _LEAST_R)
        y = b / np.sqrt(r)
        mean, variance = by_chunks(lambda at: self.prior.posterior(y[at], r), n)
        v_new = max(variance.mean(), _LEAST_V)

        gain = None
        if try_mirror:  # a nearly symmetric model has a fixed point near −B too
            gain = self._score(-omega, v)[0].sum() - log_p.sum()
            gain += self._log_evidence(-y, r) - self._log_evidence(y, r)
        return State(mean, v_new, v_new * g), gain

    def _score(self, omega: Floats, v: float) -> Sequence[Floats]:
        """ln P, g and g′."""

        def score(at: slice) -> Smoothed:
            return self.law.score(omega[at], v, None if self.labels is None else self.labels[at])

        return by_chunks(score, omega.size)

    def _log_evidence(self, y: Floats, r: float) -> float:
        return by_chunks(lambda at: [self.prior.log_evidence(y[at], r)], y.size)[0].sum()
