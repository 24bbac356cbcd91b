"""Potentials V(γ), whose sum over the patterns is the cost to minimise (Eq. 6)."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.errors import InputError
from phasediag.theory.checks import as_floats, as_overlap
from phasediag.theory.laws.law import LOG_ROOT_TWO_PI, Law, to_odds

Formula = Callable[[Floats], ArrayLike]


class Trace(NamedTuple):
    """A potential along a parameter s: γ, V and V′(γ), and the rates dγ/ds and dV′/ds."""

    gamma: Floats
    value: Floats
    slope: Floats
    gamma_rate: Floats
    slope_rate: Floats


class Potential(ABC):
    """V(γ). The theory follows its `trace`; a minimiser asks for its `derivatives`."""

    @abstractmethod
    def trace(self, s: Floats) -> Trace:
        """The potential along any parameter s with which γ rises."""

    @abstractmethod
    def derivatives(self, gamma: Floats) -> tuple[Floats, Floats, Floats]:
        """V, V′ and V″ at local fields γ."""

    @np.errstate(all="ignore")
    def tabulate(self, s: Floats, step: float) -> tuple[Floats, Trace]:
        """The trace where it is finite, with nodes added until γ moves by about `step` at most."""
        for _ in range(40):
            table = np.array(self.trace(s))
            usable = (np.abs(table) < 1e100).all(axis=0)
            nodes, (gamma, _, _, rate, _) = s[usable], table[:, usable]
            coarse = np.diff(gamma) > step * (1 + 1.7 * np.abs(gamma[1:] + gamma[:-1]))
            coarse |= np.abs(np.diff(np.log(np.maximum(rate, 1e-6)))) > 20 * step  # near a wall
            if not coarse.any():
                break
            s = np.union1d(nodes, (nodes[1:] + nodes[:-1])[coarse] / 2)
        return nodes, Trace(*table[:, usable])

    def __call__(self, gamma: ArrayLike) -> Floats:
        return self.derivatives(as_floats("gamma", gamma))[0]


class CustomPotential(Potential):
    """A smooth function of arrays. Derivatives that are not given are found numerically."""

    def __init__(
        self, value: Formula, slope: Formula | None = None, bend: Formula | None = None
    ) -> None:
        slope = slope or _differentiated(value)
        self._functions = (value, slope, bend or _differentiated(slope))

    def derivatives(self, gamma: Floats) -> tuple[Floats, Floats, Floats]:
        value, slope, bend = (np.broadcast_to(f(gamma), gamma.shape) for f in self._functions)
        return value, slope, bend

    def trace(self, s: Floats) -> Trace:
        value, slope, bend = self.derivatives(s)
        return Trace(s, value, slope, np.ones_like(s), bend)


def _differentiated(function: Formula) -> Formula:
    """By sixth-order central differences."""

    def derivative(x: Floats) -> Floats:
        h = 2e-3 * np.hypot(1, x)
        steps = (np.subtract(function(x + k * h), function(x - k * h)) for k in (1, 2, 3))
        return sum(w * step for w, step in zip((45, -9, 1), steps, strict=True)) / (60 * h)

    return derivative


class OptimalPotential(Potential):
    """V_opt of Eqs. 18 and 19 for one law, designed to reach the overlap `design_r`.

    With k = (1 − q)/q: γ = t + ku, V′ = −ku and V = −k·ln X − k²u²/2. Eq. 18 as printed lacks
    that minus sign.
    """

    def __init__(self, law: Law, design_r: ArrayLike) -> None:
        self._law = law.single()
        self._odds = to_odds(as_overlap("design_r", design_r))
        if self._odds.ndim:
            raise InputError("design_r must be one number. Make a potential for each.")

    def trace(self, s: Floats) -> Trace:
        log_p, u, du = self._law.smoothed(s, self._odds)
        k = 1 / self._odds
        log_x = log_p + s * s / 2 + LOG_ROOT_TWO_PI
        return Trace(s + k * u, -k * (log_x + k * u * u / 2), -k * u, 1 + k * du, -k * du)

    @cached_property
    def _table(self) -> Trace:
        """Knots over all the local fields that the patterns have, and well beyond."""
        edges = np.unique(self._law.flat().edges(self._odds.reshape(1)))
        edges = np.union1d(edges, np.array([-9, 9, *(2 * edges[[0, -1]])]))
        _, knots = self.tabulate(np.unique(np.linspace(edges[:-1], edges[1:], 256)), 0.01)
        # γ stalls at the rim of a bounded law, where V has a wall.
        return Trace(*(column[knots.gamma_rate > 1e-4] for column in knots))

    def derivatives(self, gamma: Floats) -> tuple[Floats, Floats, Floats]:
        """Cubic in V′ between knots, and a parabola past them, so that a wall is only steep."""
        knots, values, slopes, gamma_rate, slope_rate = self._table
        bends = slope_rate / gamma_rate
        inside = np.clip(gamma, knots[0], knots[-1])
        i = np.minimum(np.searchsorted(knots, inside, "right"), knots.size - 1) - 1
        h, x = knots[i + 1] - knots[i], inside - knots[i]
        chord = (slopes[i + 1] - slopes[i]) / h
        c2 = (3 * chord - 2 * bends[i] - bends[i + 1]) / h
        c3 = (bends[i] + bends[i + 1] - 2 * chord) / h**2
        value = values[i] + x * (slopes[i] + x * (bends[i] / 2 + x * (c2 / 3 + x * c3 / 4)))
        slope = slopes[i] + x * (bends[i] + x * (c2 + x * c3))
        bend = bends[i] + x * (2 * c2 + 3 * x * c3)
        past = gamma - inside
        return value + past * (slope + past * bend / 2), slope + past * bend, bend


def as_potential(potential: Potential | Formula) -> Potential:
    """A potential, or a plain function V of arrays made into one."""
    return potential if isinstance(potential, Potential) else CustomPotential(potential)


def quadratic_potential(law: Law) -> Potential:
    """Variance learning: V = −γ²/2, or +γ²/2 where the hidden axis has the least variance."""
    sign = 1.0 if law.single().excess < 0 else -1.0
    return CustomPotential(lambda g: sign * g * g / 2, lambda g: sign * g, lambda _: sign)


def hebb_potential(law: Law) -> Potential:
    """Hebb's rule: V = −γ, or +γ where the law's mean is negative."""
    sign = 1.0 if law.single().mean < 0 else -1.0
    return CustomPotential(lambda g: sign * g, lambda _: sign, lambda _: 0.0)
