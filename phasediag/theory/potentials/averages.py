"""The averages over p in Eqs. 14–16, on rows of (c, z, side), where `side` is the sign of R."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.theory.laws.law import Law
from phasediag.theory.numerics.quadrature import integrate
from phasediag.theory.numerics.roots import Brackets, Function, solve
from phasediag.theory.potentials.potential import Potential, folded
from phasediag.theory.potentials.proximal import Proximal

LARGEST_C = 1e7  # stands for infinity: with few patterns, each can sit at the minimum of V
_HUGE = 50.0  # ln of the misfit of Eq. 14a where c is so large that Eq. 13 has no minimum
_NO_MINIMUM = 1e-6  # the share of the patterns that Eq. 13 must lose, to have no minimum
_MISSED = 1e-8  # and that the panels must lose, to be laid again
_WIDENINGS = 19  # of the bracket around c
_OVERSHOOT = 0.6  # E[δ²] grows about as c², so a step of half the misfit would just reach the root
_LEAST_STEP = 1e-3  # in ln c, quadrupled at each widening
_WALL_SHRINK, _WALL_GAIN = 20, 0.01  # at a wall, so much less c mends so little of the misfit


class Averages:
    """One law and one potential."""

    def __init__(self, law: Law, potential: Potential) -> None:
        self.law, self.proximal = folded(law), Proximal(potential)

    def spread_and_pull(self, c: Floats, odds: Floats, side: Floats) -> Floats:
        """E_p[δ²] and E_p[δu], with δ = γ − t. The first is infinite if Eq. 13 has no minimum."""
        # At small q, u may be all rounding error, and is then too small to matter.
        floor = np.multiply.outer([0, 0, 1e-4], odds / (1 + odds) ** 2)
        mass, spread, pull = self._expect(c, odds, side, floor, lambda d, u, *_: [d * d, d * u])
        return np.array([np.where(mass < 1 - _NO_MINIMUM, np.inf, spread), pull])

    def stability_and_energy(self, c: Floats, odds: Floats, side: Floats) -> Floats:
        """E_p[(γ′ − 1)²] and E_p[V]."""
        floor = np.full((1, c.size), 1e-6)
        _, stability = self._expect(c, odds, side, floor, lambda d, u, rate, v: [rate * rate])
        mass, energy = self._expect(c, odds, side, floor, lambda d, u, rate, v: [v])
        energy[mass > 1 + _NO_MINIMUM] = np.nan  # Eq. 13 folds where V″ does not show it
        jumps = (c > self.proximal.convex_below) | np.isnan(stability)
        return np.array([np.where(jumps, np.inf, stability), energy])

    def misfit(self, c: Floats, alpha: Floats, odds: Floats, side: Floats) -> Floats:
        """ln of the right side of Eq. 14a over the left. It rises with c."""
        spread = np.maximum(self.spread_and_pull(c, odds, side)[0], 1e-300)
        return np.clip(np.log(alpha * spread * (1 + odds)), -_HUGE, _HUGE)

    def solve_c(self, alpha: Floats, odds: Floats, side: Floats) -> Floats:
        """c from Eq. 14a. It is 0 where V has a wall that too many patterns are behind."""

        def misfit(row: Ints, c: Floats) -> Floats:
            return self.misfit(c, alpha[row], odds[row], side[row])

        first = np.minimum(1 / np.sqrt(alpha * (1 + odds)), 0.9 * self.proximal.convex_below)
        brackets, c = _bracket_c(misfit, first)
        held = brackets.f1 * brackets.f2 <= 0
        c[held] = solve(misfit, brackets.take(held), tolerance=1e-7)
        return c

    def _expect(
        self,
        c: Floats,
        odds: Floats,
        side: Floats,
        floor: Floats,
        functions: Callable[..., list[Floats]],
        fine: bool = False,
    ) -> Floats:
        """The averages of 1 and of `functions(δ, u, δ′, V)`."""

        def integrands(row: Ints, s: Floats) -> list[Floats]:
            gamma, value, slope, gamma_rate, slope_rate = self.proximal.potential.trace(s)
            delta, delta_rate = -c[row] * slope, -c[row] * slope_rate
            t_rate = gamma_rate - delta_rate
            log_p, u, _ = self.law.smoothed(side[row] * (gamma - delta), odds[row])
            measure = np.exp(log_p) * t_rate
            terms: Any = functions(delta, side[row] * u, delta_rate / t_rate, value)
            return [measure, *(measure * term for term in terms)]

        edges = side[:, None] * self.law.flat(odds.shape).edges(odds)
        found = integrate(integrands, *self.proximal.panels(c, edges, fine), c.size, floor)
        # Missing mass means that a wide panel hid a sharp turn of the potential.
        again = np.flatnonzero(np.abs(found[0] - 1) > _MISSED)
        if again.size and not fine:
            rows = (c[again], odds[again], side[again], floor[:, again])
            found[:, again] = self._expect(*rows, functions, fine=True)
        return found


def _bracket_c(misfit: Function, first: Floats) -> tuple[Brackets, Floats]:
    """Walk from `first` in ever longer steps, until the misfit changes sign.

    It returns the last two points of each walk, and c where a walk showed that there is no root.
    """
    rows = going = np.arange(first.size)
    c, f = first.copy(), misfit(rows, first)
    last_c, last_f = c.copy(), f.copy()
    limit = np.full(first.size, np.nan)
    for count in range(1, _WIDENINGS + 1):
        last_c[going], last_f[going] = c[going], f[going]
        step = np.minimum(count * _OVERSHOOT * np.abs(f[going]) + _LEAST_STEP * 4**count, count)
        c[going] = np.minimum(c[going] * np.exp(-np.copysign(step, f[going])), LARGEST_C)
        f[going] = misfit(going, c[going])

        all_at_the_minimum = (f < 0) & (last_f < 0) & (c == LARGEST_C)
        behind_a_wall = (f > 0) & (last_f - f < _WALL_GAIN * f) & (last_c > _WALL_SHRINK * c)
        limit[all_at_the_minimum], limit[behind_a_wall] = LARGEST_C, 0
        going = np.flatnonzero((last_f * f > 0) & np.isnan(limit))
        if not going.size:
            break
    return Brackets.between(rows, c, f, last_c, last_f), limit
