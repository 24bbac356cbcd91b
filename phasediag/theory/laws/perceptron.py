"""Supervised learning of a perceptron, as a law (Sec. II)."""

import numpy as np

from phasediag.arrays import Floats
from phasediag.theory.laws.law import LOG_ROOT_TWO_PI, Law, Smoothed
from phasediag.theory.laws.near_normal import hermite_moments
from phasediag.theory.numerics.quadrature import gaussian_edges


class Perceptron(Law):
    """Patterns times their labels: λ is half-normal, and X = 2Φ(t√z)."""

    def __init__(self) -> None:
        self.mean = np.array(np.sqrt(2 / np.pi))
        self.excess = np.array(0.0)

    def smoothed(self, t: Floats, odds: Floats) -> Smoothed:
        from scipy.special import erfcx, log_ndtr

        x = t * np.sqrt(odds)
        u = np.sqrt(2 / np.pi * odds) / erfcx(-x / np.sqrt(2))
        log_p = np.log(2) + log_ndtr(x) - t * t / 2 - LOG_ROOT_TWO_PI
        # Far on the wrong side, u + zt cancels: take it from its series in 1/x.
        y = -1 / np.minimum(x, -50)
        series = np.sqrt(odds) * y * (1 - y * y * (2 - y * y * (10 - 74 * y * y)))
        return Smoothed(log_p, u, -u * np.where(x < -50, series, u + odds * t))

    def edges(self, odds: Floats) -> Floats:
        step = gaussian_edges(0, 1 / np.sqrt(1 + odds))
        return np.hstack([step, np.abs(gaussian_edges(0, np.ones_like(odds)))])

    def finest(self) -> Floats:
        return np.ones(self.shape)

    def hermite_moments(self) -> Floats:
        # Over the half line, ⟨He_n⟩ = 2φ(0)·He_(n−1)(0).
        at_zero = np.append(1, hermite_moments(np.array(0.0), -1)[:-1])
        return np.multiply.outer(at_zero / np.arange(1, at_zero.size + 1), self.mean)

    def departure(self) -> Floats:
        return np.ones(self.shape)

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        return np.abs(rng.standard_normal(count))
