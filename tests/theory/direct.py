"""Thresholds of a Gaussian mixture the plain way, with SciPy. It uses nothing of the package."""

from math import exp, inf, log, nan, pi, sqrt

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq


def _average(function, mixture, q):
    """E_p[function(t, p, u, u′)] by adaptive quadrature."""
    parts = [(w, sqrt(q) * m, 1 - q + q * s * s) for w, m, s in zip(*mixture, strict=True)]

    def integrand(t):
        p = dp = ddp = 0.0
        for w, mean, variance in parts:
            score = (mean - t) / variance
            density = w * exp(-score * score * variance / 2) / sqrt(2 * pi * variance)
            p += density
            dp += density * score
            ddp += density * (score * score - 1 / variance)
        return p * function(t, p, dp / p + t, ddp / p - (dp / p) ** 2 + 1) if p > 1e-300 else 0

    low = min(mean - 9 * sqrt(variance) for _, mean, variance in parts)
    high = max(mean + 9 * sqrt(variance) for _, mean, variance in parts)
    means = [mean for _, mean, _ in parts]
    return quad(integrand, low, high, points=means, epsabs=1e-15, epsrel=1e-9, limit=200)[0]


def alpha(mixture, q):
    return q * q / (1 - q) / _average(lambda t, p, u, du: u * u, mixture, q)


def margin(mixture, q):
    bend = _average(lambda t, p, u, du: du * du, mixture, q)
    return 1 - alpha(mixture, q) * ((1 - q) / q) ** 2 * bend


def free_entropy(mixture, q, at):
    if q == 0:
        return 0
    log_x = _average(lambda t, p, u, du: log(p * sqrt(2 * pi)) + t * t / 2, mixture, q)
    return at * log_x + (q + log(1 - q)) / 2


def thresholds(mixture):
    """α_1, r_1, α_G, r_G and α_2 of a zero-mean mixture with at most one wide loop."""
    grid = 1 / (1 + np.exp(-np.linspace(-7, 8, 25)))
    rising = np.array([margin(mixture, q) > 0 for q in grid])
    turns = [
        brentq(lambda q: margin(mixture, q), grid[i], grid[i + 1], xtol=1e-9)
        for i in np.flatnonzero(np.diff(rising))
    ]
    if not turns:
        return nan, nan, nan, nan, nan
    excess = sum(w * (m * m + s * s) for w, m, s in zip(*mixture, strict=True)) - 1
    alpha_c = excess**-2 if excess else inf
    q_2, q_1 = turns if rising[0] else (0, *turns)
    alpha_1, alpha_2 = alpha(mixture, q_1), alpha(mixture, q_2) if q_2 else alpha_c

    def solve(at, low, high):
        return brentq(lambda q: alpha(mixture, q) - at, low, high, xtol=1e-9)

    def advantage(at):
        lower = solve(at, 1e-6, q_2) if at > alpha_c * (1 + 1e-4) else 0
        return free_entropy(mixture, solve(at, q_1, 1 - 1e-6), at) - free_entropy(
            mixture, lower, at
        )

    alpha_g = brentq(advantage, alpha_1, min(alpha_2, 5 * alpha_1), rtol=1e-9)
    return alpha_1, sqrt(q_1), alpha_g, sqrt(solve(alpha_g, q_1, 1 - 1e-6)), alpha_2
