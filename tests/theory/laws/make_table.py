"""Makes the two-cluster table in 60 digits: `python -m tests.theory.laws.make_table`."""

import mpmath as mp
import numpy as np

from phasediag.theory.laws.two_cluster_table import DEGREE, HIGHEST, LOWEST, PIECES, TABLE_PATH

DIGITS = 60


@mp.workdps(DIGITS)
def exact(gamma):
    """H(γ), 1 − H(γ) and κ(γ), by the trapezoid rule with an error near 1e-43."""
    gamma = mp.mpf(gamma)
    root = mp.sqrt(gamma)
    step = min(mp.mpf(1) / 4, 1 / (10 * root))
    mmse = softplus = 0
    for i in range(int(min(17, 110 / root) / step)):
        # The density of y ~ N(γ, γ) is e^(y − γ/2) times that of N(0, γ): fold it at 0.
        weight = (2 if i else 1) * step * mp.npdf(i * step) * mp.exp(-gamma / 2)
        e = mp.exp(root * i * step)
        mmse += weight * 2 / (e + 1 / e)
        softplus += weight * (e * mp.log1p(e**-2) + mp.log1p(e**2) / e) / 2
    rest = (1 + gamma) * mmse
    return 1 - rest, rest, mp.log1p(gamma) / 2 - mp.log(2) + softplus


def interpolate(function, count, half):
    """Power series in x of each value of `function(x)`, through Chebyshev nodes in ±half."""
    nodes = [mp.cos(mp.pi * (i + mp.mpf(1) / 2) / count) for i in range(count)]
    powers = mp.matrix([[x**k for k in range(count)] for x in nodes])
    columns = zip(*(function(half * x) for x in nodes), strict=True)
    return [[c / half**k for k, c in enumerate(mp.lu_solve(powers, ys))] for ys in columns]


def horner(series, x):
    total = 0
    for c in reversed(series):
        total = total * x + c
    return total


def first_row():
    """Around γ = 0, where H and κ/γ both start as γ³."""
    half = mp.mpf(2) ** LOWEST / 2

    def scaled(x):
        h, _, kappa = exact(half + x)
        return h / (half + x) ** 3, kappa / (half + x) ** 4

    row = [0]
    for c0, c1, c2 in interpolate(scaled, 3, half):
        row += [0, 0, 0, c0 - c1 * half + c2 * half**2, c1 - 2 * c2 * half, c2]
    return row


def octave_rows(low):
    """The pieces from `low` to twice that, cut from one smooth fit to logit H and ln κ."""
    middle = low * 3 / 2

    def logarithms(x):
        h, rest, kappa = exact(middle + x)
        return mp.log(h / rest), mp.log(kappa / (middle + x))

    logit, log_ratio = interpolate(logarithms, 28, low / 2)
    for piece in range(PIECES):
        centre = low * (1 + (piece + mp.mpf(1) / 2) / PIECES)

        def values(x, shift=centre - middle):
            return 1 / (1 + mp.exp(-horner(logit, shift + x))), mp.exp(horner(log_ratio, shift + x))

        h, ratio = interpolate(values, DEGREE + 1, low / PIECES / 2)
        yield [centre, *h, *ratio]


if __name__ == "__main__":
    with mp.workdps(2 * DIGITS):
        rows = [first_row()]
        for exponent in range(LOWEST, HIGHEST):
            rows += octave_rows(mp.mpf(2) ** exponent)
    rows.append([2**HIGHEST, 1] + [0] * (2 * DEGREE + 1))
    np.save(TABLE_PATH, np.array(rows, dtype=float).T.copy())
