"""What minimising any potential achieves: Eqs. 13–16.

At each overlap, Eq. 14a has one solution c. That leaves the energy as a function of R alone, whose
minima are the roots of Eq. 14b at which it turns from negative to positive.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Bools, Floats, Ints
from phasediag.theory.checks import as_alpha, require
from phasediag.theory.laws import Law, to_overlap
from phasediag.theory.potentials import Potential
from phasediag.theory.proximal import Proximal
from phasediag.theory.quadrature import integrate
from phasediag.theory.roots import Brackets, bracket_all, solve

_MARGINAL = 1 + 1e-6  # the largest stability that counts as stable
_HUGE = 50.0  # ln of the misfit of Eq. 14a where c is so large that Eq. 13 has no minimum


@dataclass(frozen=True)
class PotentialSolution:
    """The stable solution of least energy or, if none is stable, the least energy of all."""

    overlap: Floats
    stability: Floats
    """The left side of Eq. 16. Replica symmetry needs it below 1. Infinite if Eq. 13 jumps."""
    energy: Floats
    """Eq. 15."""
    c: Floats
    converged: Bools


def solve_potential(law: Law, potential: Potential, alpha: ArrayLike) -> PotentialSolution:
    """The typical minimum of Σ V(J·ξ) for a single law, at each α."""
    alphas = as_alpha(alpha)
    require("alpha", alphas, alphas > 0, "above 0")
    equations = _Equations(law.single(), Proximal(potential))
    which, odds, side, lost = equations.minima(alphas.ravel())
    a = alphas.ravel()[which]
    c = equations.solve_c(a, odds, side)
    stability, energy = a * equations.stability_and_energy(c, odds, side)
    overlap = side * to_overlap(np.where(odds > equations.nodes[0], odds, 0))

    order = np.lexsort((energy, stability > _MARGINAL, which))
    best = order[np.diff(which[order], prepend=-1) > 0]
    found = np.full((4, alphas.size), np.nan)
    found[:, which[best]] = np.array([overlap, stability, energy, c])[:, best]
    lost[which[np.isnan(energy + overlap)]] = True
    converged = ~lost & ~np.isnan(found[0])
    return PotentialSolution(*found.reshape(4, *alphas.shape), converged.reshape(alphas.shape))  # type: ignore[call-arg]


def stable_branch(law: Law, potential: Potential, c: Floats) -> tuple[Floats, Floats]:
    """α and R along the stable solutions of Eq. 14 at these rising c, up to where Eq. 16 fails."""
    equations = _Equations(law.single(), Proximal(potential))
    c = c[c < equations.proximal.convex_below]
    found = []
    for _ in range(3):  # each pass looks closer at the end
        odds, alpha, stability = equations.at_fixed_c(c)
        count = int(np.argmin(np.append(stability < 1, False)))
        found.append(np.array([alpha, to_overlap(odds)])[:, :count])
        if count in (0, c.size):
            break
        c = np.linspace(c[count - 1], c[count], 7)
    alpha, overlap = np.hstack(found)
    return alpha, overlap


class _Equations:
    """Eqs. 14–16 on rows of (α, z, side), where `side` is the sign of R."""

    def __init__(self, law: Law, proximal: Proximal) -> None:
        self.law, self.proximal = law, proximal
        symmetric = proximal.is_even or law.is_symmetric
        # For a symmetric law the axis has no sign, and for an even potential J has none.
        self.sides = np.array([1.0] if symmetric else [1.0, -1.0])
        start = -2 * np.log(np.maximum(law.departure(), 1)) - 2
        core = np.arange(start, 4 - 2 * np.log(np.minimum(law.finest(), 1)), 0.6)
        tails = np.array([1.2, 3, 6, 12])
        logs = np.concatenate([core[0] - tails, core, core[-1] + tails])
        self.nodes = np.unique(np.clip(np.exp([-np.inf, *logs, np.inf]), 1e-13, 1e12))

    def minima(self, alpha: Floats) -> tuple[Ints, Floats, Floats, Bools]:
        """Every local minimum of the energy: its α's index, z and side; and which α were lost."""
        alphas, sides = np.repeat(alpha, self.sides.size), np.tile(self.sides, alpha.size)

        def force(row: Ints, odds: Floats) -> Floats:
            """Eq. 14b, with the sign of d(energy)/dq."""
            c = self.solve_c(alphas[row], odds, sides[row])
            return 1 - alphas[row] * self.moments(c, odds, sides[row])[1] * (1 + 1 / odds)

        rows = np.arange(alphas.size)
        nodes = np.tile(self.nodes, (rows.size, 1))
        values = force(np.repeat(rows, self.nodes.size), nodes.ravel()).reshape(nodes.shape)
        brackets = bracket_all(force, nodes, values)
        brackets = brackets.take(brackets.f1 < 0)
        at_zero = rows[:: self.sides.size][(values[:, 0] >= 0).reshape(alpha.size, -1).all(axis=1)]
        at_one = rows[values[:, -1] < 0]
        row = np.concatenate([brackets.row, at_zero, at_one])
        roots = solve(force, brackets, tolerance=1e-8)
        odds = np.concatenate([roots, nodes[at_zero, 0], nodes[at_one, -1]])
        lost = np.isnan(values).reshape(alpha.size, -1).any(axis=1)
        return row // self.sides.size, odds, sides[row], lost

    def at_fixed_c(self, c: Floats) -> Floats:
        """z, α and the stability of the solution with the largest R at each c, or NaN."""

        def mismatch(row: Ints, odds: Floats) -> Floats:
            spread, pull = self.moments(c[row], odds, np.ones(row.size))
            return 1 - pull / (odds * spread)

        nodes = np.tile(self.nodes, (c.size, 1))
        values = mismatch(np.repeat(np.arange(c.size), self.nodes.size), nodes.ravel())
        brackets = bracket_all(mismatch, nodes, values.reshape(nodes.shape))
        brackets = brackets.take(np.diff(brackets.row, append=-1) != 0)
        row, odds = brackets.row, solve(mismatch, brackets, tolerance=1e-8)
        solved = (c[row], odds, np.ones(row.size))
        alpha = 1 / ((1 + odds) * self.moments(*solved)[0])
        found = np.full((3, c.size), np.nan)
        found[:, row] = odds, alpha, alpha * self.stability_and_energy(*solved)[0]
        return found

    def solve_c(self, alpha: Floats, odds: Floats, side: Floats) -> Floats:
        """c from Eq. 14a, whose right side rises with c."""

        def misfit(row: Ints, c: Floats) -> Floats:
            spread = self.moments(c, odds[row], side[row])[0]
            with np.errstate(divide="ignore"):
                return np.clip(np.log(alpha[row] * spread * (1 + odds[row])), -_HUGE, _HUGE)

        rows = np.arange(alpha.size)
        c1 = np.minimum(1 / np.sqrt(alpha * (1 + odds)), 0.9 * self.proximal.convex_below)
        c1[~(c1 > 0)] = 1
        f1 = misfit(rows, c1)
        c2, f2, open_ = c1.copy(), f1.copy(), rows
        for count in range(1, 30):
            # E[δ²] grows about as c², so this step just overshoots.
            c1[open_], f1[open_] = c2[open_], f2[open_]
            step = np.clip(0.6 * count * f1[open_], -count, count) + np.copysign(1e-3, f1[open_])
            c2[open_] = c1[open_] * np.exp(-step)
            f2[open_] = misfit(open_, c2[open_])
            open_ = np.flatnonzero((f1 * f2 > 0) & (c2 < 1e12))
            if not open_.size:
                break
        c = np.where(f2 < 0, np.inf, np.nan)
        held = f1 * f2 <= 0
        c[held] = solve(misfit, Brackets.between(rows, c2, f2, c1, f1).take(held), tolerance=1e-7)
        return c

    def moments(self, c: Floats, odds: Floats, side: Floats) -> Floats:
        """E_p[δ²] and E_p[δu], with δ = γ − t. The first is infinite if Eq. 13 has no minimum."""
        (mass, spread, pull), _ = self._expect(c, odds, side, lambda d, u, *_: [1, d * d, d * u])
        return np.array([np.where(mass < 1 - 1e-6, np.inf, spread), pull])

    def stability_and_energy(self, c: Floats, odds: Floats, side: Floats) -> Floats:
        """E_p[(γ′ − 1)²] and E_p[V]."""
        (stability,), jumps = self._expect(c, odds, side, lambda d, u, rate, v: [rate * rate])
        (energy,), _ = self._expect(c, odds, side, lambda d, u, rate, v: [v])
        return np.array([np.where(jumps | np.isnan(stability), np.inf, stability), energy])

    def _expect(
        self, c: Floats, odds: Floats, side: Floats, functions: Callable[..., list[Any]]
    ) -> tuple[Floats, Bools]:
        """Averages over p of `functions(δ, u, δ′, V)`, and whether γ(t) jumps."""

        def integrands(row: Ints, s: Floats) -> list[Floats]:
            gamma, value, slope, gamma_rate, slope_rate = self.proximal.potential.trace(s)
            delta, delta_rate = -c[row] * slope, -c[row] * slope_rate
            t_rate = gamma_rate - delta_rate
            log_p, u, _ = self.law.smoothed(side[row] * (gamma - delta), odds[row])
            measure = np.exp(log_p) * t_rate
            return [
                measure * f for f in functions(delta, side[row] * u, delta_rate / t_rate, value)
            ]

        edges = side[:, None] * self.law.flat(odds.shape).edges(odds)
        panels, jumps = self.proximal.panels(c, edges)
        return integrate(integrands, *panels, c.size), jumps
