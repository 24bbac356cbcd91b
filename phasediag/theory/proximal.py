"""Where Eq. 13 lands: γ(t; c), followed along the potential's own parameter s.

A minimum of cV(γ) + (γ − t)²/2 has t = γ + cV′(γ), so no minimisation is needed. Where that folds
back, only the lower convex hull of cV + γ²/2 holds minima, and γ jumps over the rest.
"""

import numpy as np

from phasediag.arrays import Bools, Floats, Ints
from phasediag.errors import InputError
from phasediag.theory.potentials import Potential, Trace
from phasediag.theory.quadrature import panels

_SIDE = np.append(np.arange(1, 200) * 0.02, np.geomspace(4, 1e7, 200))
_GRID = np.concatenate([-_SIDE[::-1], [0], _SIDE])


class Proximal:
    """One potential, tabulated well enough to lay panels and to see its folds."""

    def __init__(self, potential: Potential) -> None:
        self.potential = potential
        with np.errstate(all="ignore"):
            table = np.array(potential.trace(_GRID))
        usable = (np.abs(table) < 1e100).all(axis=0)
        if not usable[np.abs(_GRID) <= 1].all():
            raise InputError("the potential is not finite for |γ| ≤ 1. Give a smooth function.")
        self._s, self._table = _GRID[usable], Trace(*table[:, usable])
        _, value, _, gamma_rate, slope_rate = self._table
        self.is_even = bool(np.allclose(value, value[::-1], rtol=1e-12, atol=1e-12))
        concave = slope_rate < -1e-9 * np.abs(gamma_rate)
        self.convex_below = np.min(gamma_rate[concave] / -slope_rate[concave], initial=np.inf)

    def panels(self, c: Floats, edges: Floats) -> tuple[tuple[Ints, Floats, Floats], Bools]:
        """Panels in s that match each row's edges in t and leave out the jumps; and who jumps."""
        gamma, slope = self._table.gamma, self._table.slope
        mapped, folds = np.empty_like(edges), []
        for row in range(c.size):
            t = gamma + c[row] * slope
            if c[row] > self.convex_below:
                t, spans = self._hull(t)
                folds += [(row, *span) for span in spans]
            mapped[row] = np.interp(edges[row], t, self._s)
        jumping = c > self.convex_below
        if not folds:
            return panels(mapped), jumping

        rows, first, last = np.array(folds).T
        gaps = self._refine(c[rows], np.array([first, last]))
        ends = np.tile(mapped[:, :1], (2, 1, np.bincount(rows).max()))
        ends[:, rows, np.arange(rows.size) - np.searchsorted(rows, rows)] = gaps
        ends = np.clip(ends, mapped.min(axis=1, keepdims=True), mapped.max(axis=1, keepdims=True))
        row, low, width = panels(np.hstack([mapped, *ends]))
        middle = (low + width / 2)[:, None]
        keep = ~((middle > ends[0, row]) & (middle < ends[1, row])).any(axis=1)
        return (row[keep], low[keep], width[keep]), jumping

    def _hull(self, t: Floats) -> tuple[Floats, list[tuple[int, int]]]:
        """t made monotone, which is the hull's slope, and the first and last node of each jump."""
        from scipy.optimize import isotonic_regression

        weights = np.maximum(np.gradient(self._table.gamma), 1e-300)
        fit = isotonic_regression(t, weights=weights)
        pooled = np.flatnonzero(np.diff(fit.blocks) > 2)
        return fit.x, list(zip(fit.blocks[pooled], fit.blocks[pooled + 1] - 1, strict=True))

    @np.errstate(all="ignore")
    def _refine(self, c: Floats, nodes: Ints) -> Floats:
        """Both ends of each jump, by Newton's method on the common tangent."""
        outer = self._s[np.clip(nodes + np.array([[-2], [2]]), 0, self._s.size - 1)]
        s = (self._s[nodes] + outer) / 2
        low, high = np.sort([outer, self._s[nodes + np.array([[1], [-1]])]], axis=0)
        for _ in range(6):
            gamma, value, slope, gamma_rate, slope_rate = self.potential.trace(s)
            tangent = c * np.diff(value, axis=0) / np.diff(gamma, axis=0) + gamma.mean(axis=0)
            step = (tangent - gamma - c * slope) / (gamma_rate + c * slope_rate)
            s = np.clip(s + np.nan_to_num(step), low, high)
        return s
