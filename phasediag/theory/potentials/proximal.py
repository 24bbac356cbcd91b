"""Where Eq. 13 lands: γ(t; c), followed along the potential's own parameter s.

A minimum of cV(γ) + (γ − t)²/2 has t = γ + cV′(γ), so no minimisation is needed. Where that folds
back, only the lower convex hull of cV + γ²/2 holds minima, and γ jumps over the rest.
"""

from typing import NamedTuple

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.errors import InputError
from phasediag.theory.numerics.quadrature import panels
from phasediag.theory.potentials.potential import Potential

_SIDE = np.append(np.arange(1, 200) * 0.02, np.geomspace(4, 1e8, 200))
_TABLE_STEP = 0.03  # in γ
_FINE_STRIDE = 4  # nodes of the table a fine panel
_NEWTON_STEPS = 6


class _Jumps(NamedTuple):
    """The stretches of s that γ jumps over, in order of their rows and then of s."""

    row: Ints
    ends: Floats
    """s where each starts and where it lands, shaped (2, jumps)."""
    t: Floats


class Proximal:
    """One potential, tabulated well enough to lay panels and to see its folds."""

    def __init__(self, potential: Potential) -> None:
        self.potential = potential
        self._s, self._table = potential.tabulate(
            np.concatenate([-_SIDE[::-1], [0], _SIDE]), _TABLE_STEP
        )
        if not np.isin([-1, 0, 1], self._s).all():
            raise InputError("the potential is not finite for |γ| ≤ 1. Give a smooth function.")
        _, value, _, gamma_rate, slope_rate = self._table
        self.is_even = bool(np.allclose(value, value[::-1], rtol=1e-12, atol=1e-12))
        concave = slope_rate < -1e-9 * np.abs(gamma_rate)
        self.convex_below = np.min(gamma_rate[concave] / -slope_rate[concave], initial=np.inf)
        """γ(t) jumps for every c above this."""

    def panels(self, c: Floats, edges: Floats, fine: bool) -> tuple[Ints, Floats, Floats]:
        """Panels in s that match each row's edges in t, and leave out what γ jumps over.

        With `fine`, they follow the potential's table too.
        """
        jumps = self._jumps(c, edges)
        first_jump = np.searchsorted(jumps.row, np.arange(c.size + 1))
        mapped = np.empty_like(edges)
        for row in range(c.size):
            own = slice(first_jump[row], first_jump[row + 1])
            mapped[row] = np.interp(
                edges[row], *self._hull(c[row], jumps.ends[:, own], jumps.t[own])
            )

        # Each row's jumps side by side, padded with empty ones.
        gaps = np.tile(mapped[:, :1], (2, 1, np.diff(first_jump).max(initial=0)))
        gaps[:, jumps.row, np.arange(jumps.row.size) - first_jump[jumps.row]] = jumps.ends

        cuts = [mapped, *gaps]
        if fine:
            cuts.append(np.tile(self._s[::_FINE_STRIDE], (c.size, 1)))
        covered = mapped.min(axis=1, keepdims=True), mapped.max(axis=1, keepdims=True)
        of, low, width = panels(np.hstack(cuts).clip(*covered))
        middle = (low + width / 2)[:, None]
        jumped_over = ((middle > gaps[0, of]) & (middle < gaps[1, of])).any(axis=1)
        return of[~jumped_over], low[~jumped_over], width[~jumped_over]

    def _hull(self, c: float, ends: Floats, levels: Floats) -> tuple[Floats, Floats]:
        """A table of t and s in which t never falls: across each jump it keeps its level."""
        s, t = self._s, self._table.gamma + c * self._table.slope
        for span, level in zip(ends.T, levels, strict=True):
            low, high = np.searchsorted(s, span)
            s = np.concatenate([s[:low], span, s[high:]])
            t = np.concatenate([t[:low], [level, level], t[high:]])
        return np.maximum.accumulate(t) if c > self.convex_below else t, s

    def _jumps(self, c: Floats, edges: Floats) -> _Jumps:
        """Every jump within each row's edges."""
        folding = np.flatnonzero(c > self.convex_below)
        folds = [(row, *span) for row in folding for span in self._folds(c[row], edges[row])]
        row, *nodes = np.array(folds, dtype=int).reshape(-1, 3).T
        return _Jumps(row, *self._common_tangents(c[row], np.array(nodes)))

    def _folds(self, c: float, edges: Floats) -> list[tuple[int, int]]:
        """The first and last node of each jump. The hull's slope is t, made monotone."""
        from scipy.optimize import isotonic_regression

        gamma, slope = self._table.gamma, self._table.slope
        fit = isotonic_regression(gamma + c * slope, weights=np.maximum(np.gradient(gamma), 1e-300))
        first, last = fit.blocks[:-1], fit.blocks[1:] - 1
        # The fit places a jump only to within the cells at its ends.
        t = np.pad(fit.x, 1, constant_values=(-np.inf, np.inf))
        matters = (last - first > 1) & (t[last + 2] > edges.min()) & (t[first] < edges.max())
        return list(zip(first[matters], last[matters], strict=True))

    @np.errstate(all="ignore")
    def _common_tangents(self, c: Floats, nodes: Ints) -> tuple[Floats, Floats]:
        """s at both ends of each jump, and its t, by Newton's method on the common tangent."""
        outward = np.array([[-1], [1]])
        # Each end stays between two nodes outside the fold and one inside it.
        outer = self._s.take(nodes + 2 * outward, mode="clip")
        low, high = np.sort([outer, self._s[nodes - outward]], axis=0)
        s, tangent = (self._s[nodes] + outer) / 2, c
        for _ in range(_NEWTON_STEPS if c.size else 0):
            gamma, value, slope, gamma_rate, slope_rate = self.potential.trace(s)
            # The slope of the chord of cV + γ²/2, which each end's own slope must come to match.
            tangent = c * (value[1] - value[0]) / (gamma[1] - gamma[0]) + gamma.mean(axis=0)
            step = (tangent - gamma - c * slope) / (gamma_rate + c * slope_rate)
            s = np.clip(s + np.nan_to_num(step), low, high)
        return s, tangent
