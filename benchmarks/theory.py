"""The theory beside the same quantities from SciPy's quadrature and root finders, on one thread."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq, fsolve
from threadpoolctl import threadpool_limits

import phasediag as pd
from benchmarks.harness import PHASEDIAG, Row, run, side_by_side
from tests.theory import direct

TITLE = "Theory"
SCIPY = "SciPy"


def clusters(rho, sigma):
    return [0.5, 0.5], [-rho, rho], [sigma, sigma]


def a_point(what, ours, count, theirs, sample, at_most=None):
    """The time a point of a job of `count` points, beside that of SciPy on `sample` of them."""
    mine, scipy = side_by_side(ours, theirs, repeats=3)
    return Row(what, mine / count, SCIPY, scipy / sample, at_most)


def rows():
    with threadpool_limits(1):
        yield from threshold_rows()
        yield from curve_rows()
        yield from other_rows()
    with TemporaryDirectory() as folder:
        ours = [*PHASEDIAG, "curve", "--rho", "1.07", "--sigma", "0.43"]
        floor = [sys.executable, "-c", "import click, numpy"]
        mine, theirs = side_by_side(*(lambda c=c: run(c, Path(folder)) for c in (ours, floor)))
        yield Row("`curve`", mine, "importing NumPy and click", theirs, 3)


def threshold_rows():
    rho, sigma = np.random.default_rng(7).uniform([[0], [0.05]], [[2], [1.2]], (2, 200_000))
    yield a_point(
        "`thresholds`, 200,000 two-cluster laws: a point",
        lambda: pd.thresholds(pd.TwoCluster(rho, sigma)),
        rho.size,
        lambda: [
            direct.thresholds(clusters(*point))
            for point in zip(rho[:40].tolist(), sigma[:40].tolist(), strict=True)
        ],
        40,
    )
    law, mixture = pd.TwoCluster(1.07, 0.43), clusters(1.07, 0.43)
    yield a_point(
        "`thresholds`, one law with a loop",
        lambda: pd.thresholds(law),
        1,
        lambda: direct.thresholds(mixture),
        1,
    )
    yield a_point(
        "`jumps`, one law", lambda: pd.jumps(law), 1, lambda: direct.thresholds(mixture), 1
    )


def curve_rows():
    mixture = [0.35, 0.65], [-1.69, 0.91], [0.4, 0.6]

    def invert():
        for alpha in np.linspace(2, 9, 10):
            brentq(lambda q, a=alpha: direct.alpha(mixture, q) - a, 0.3, 1 - 1e-6, xtol=1e-9)

    plane = pd.TwoCluster(np.linspace(0, 2, 40)[:, None, None], np.linspace(0.1, 1, 25)[:, None])
    general = pd.Mixture(*mixture)
    for what, law, count in (
        ("one mixture at one α", general, 1),
        ("one mixture at 2,000 α", general, 2000),
        ("1,000 two-cluster laws at 200 α", plane, 200),
    ):
        alpha = np.linspace(9, 0.1, count)
        yield a_point(
            f"`learning_curves`, {what}: a point",
            lambda law=law, a=alpha: pd.learning_curves(law, a),
            law.size * count,
            invert,
            10,
        )

    for ours, theirs, more in (
        (pd.alpha_at, direct.alpha, ()),
        (pd.stability_margin, direct.margin, ()),
        (pd.free_entropy, direct.free_entropy, (3.0,)),
    ):
        for count in (1, 5000):
            overlap = np.linspace(0.9, 0.1, count)
            yield a_point(
                f"`{ours.__name__}`, a mixture at {count:,} R: a point",
                lambda f=ours, r=overlap, more=more: f(general, r, *more),
                count,
                lambda f=theirs, more=more: [f(mixture, q / 10, *more) for q in range(1, 9)],
                8,
            )


def other_rows():
    def one_line():
        def lead(rho):
            return direct.thresholds(clusters(rho, 0.43))[0] * (rho**2 + 0.43**2 - 1) ** 2 - 1

        brentq(lead, 1.1, 1.3, xtol=1e-9)

    for count in (1, 2000):
        sigma = np.linspace(0.43, 0.95, count)
        yield a_point(
            f"`boundaries` at {count:,} σ: a point of a line",
            lambda s=sigma: pd.boundaries(s),
            6 * count,
            one_line,
            1,
        )

    law = pd.TwoCluster(1.3, 0.43)
    potential = pd.OptimalPotential(law, 0.9)
    for count in (1, 100):
        alpha = np.linspace(3, 6, count)
        mine, theirs = side_by_side(
            lambda a=alpha: pd.solve_potential(law, potential, a),
            lambda: one_saddle(law, potential, 3),
            repeats=3,
        )
        yield Row(
            f"`solve_potential` at {count} α: a point",
            mine / count,
            "SciPy, one solution from a good guess",
            theirs,
        )


def one_saddle(law, potential, alpha):
    """Eq. 14 by `quad` and `fsolve`, on the package's own integrands."""

    def residuals(unknowns):
        c, q = unknowns

        def integrand(s, power):
            gamma, _, slope, gamma_rate, slope_rate = potential.trace(s)
            log_p, u, _ = law.smoothed(gamma + c * slope, q / (1 - q))
            return (
                np.exp(log_p) * (gamma_rate + c * slope_rate) * -c * slope * (-c * slope, u)[power]
            )

        spread, pull = (quad(integrand, -10, 10, (power,), epsrel=1e-9)[0] for power in (0, 1))
        return alpha * spread - (1 - q), alpha * pull - q

    return fsolve(residuals, [0.5, 0.85], xtol=1e-8)
