"""Sweeps over laws that a config spells out, as a cost a point on one thread.

Mixtures stand beside SciPy. Formulas stand beside `Density` of release 0.1.0, which is taken from
this repository's history.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

import phasediag as pd
from benchmarks.harness import Row, side_by_side, span
from tests.theory import direct

TITLE = "Mixtures and formulas"
RELEASE = "ad6e498"  # 0.1.0
# Zero-mean families of (w, rho, sigma), as a config's law and as a function.
MIXTURES = {
    "two": (
        {
            "weights": ["w", "1 - w"],
            "means": ["-2 * (1 - w) * rho", "2 * w * rho"],
            "sigmas": ["sigma", "1.5 * sigma"],
        },
        lambda w, r, s: ([w, 1 - w], [-2 * (1 - w) * r, 2 * w * r], [s, 1.5 * s]),
    ),
    "three": (
        {
            "weights": ["w", "1 - 2 * w", "w"],
            "means": ["-1.5 * rho", 0, "1.5 * rho"],
            "sigmas": ["sigma", "sigma / 2", "sigma"],
        },
        lambda w, r, s: ([w, 1 - 2 * w, w], [-1.5 * r, 0 * r, 1.5 * r], [s, s / 2, s]),
    ),
}
# Each law, the range of its parameter a, and the same law as the arguments of a `Density`.
FORMULAS = [
    ({"pdf": "exp(-abs(x)**a)"}, (0.8, 4), "lambda x: exp(-abs(x)**a)"),
    (
        {"pdf": "exp(-2*(x - a)**2) + exp(-2*(x + a)**2)"},
        (0.4, 1.6),
        "lambda x: exp(-2*(x - a)**2) + exp(-2*(x + a)**2)",
    ),
    ({"pdf": 1, "low": "-a", "high": "a"}, (1, 2.5), "lambda x: 1, -a, a"),
    ({"pdf": "x**a * exp(-x)", "low": 0}, (1, 4), "lambda x: x**a * exp(-x), 0"),
    (
        {"probability": "1/(1 + exp(-a*x))"},
        (0.5, 10),
        "lambda x: exp(-x*x/2)/(1 + exp(-a*x))",  # the patterns times their labels
    ),
]
POINTS, SAMPLE = 500, slice(31, None, 61)
# It prints the best of two times a point, and then α_G at each.
RELEASED = """import time
from numpy import exp
from threadpoolctl import threadpool_limits
from phasediag import Density, thresholds
threadpool_limits(1)
times = []
for _ in range(2):
    start = time.perf_counter()
    found = [thresholds(Density({arguments})).alpha_g for a in {values}]
    times.append((time.perf_counter() - start) / len(found))
print(min(times), *found)
"""


def rows():
    with threadpool_limits(1):
        yield from mixture_rows()
        yield from formula_rows()


def sweep(law, grid):
    return pd.run_sweep({"law": law, "grid": grid}, workers=1, quiet=True)


def mixture_rows():
    grid = {"w": [0.17, 0.29, 0.41], "rho": span(0.4, 1.6, 40), "sigma": span(0.15, 0.85, 30)}
    sample = tuple(np.random.default_rng(7).integers(0, [[3], [40], [30]], (3, 30)))
    for name, (law, mixture) in MIXTURES.items():
        result = sweep(law, grid)
        points = np.transpose([result[axis][i] for axis, i in zip(grid, sample, strict=True)])

        def theirs(mixture=mixture, points=points):
            return [direct.thresholds(mixture(*point)) for point in points.tolist()]

        found = [result[key][sample] for key in ("alpha_1", "r_1", "alpha_g", "r_g", "alpha_2")]
        # The two are as accurate, except that SciPy's plain scan misses the thinnest loops.
        assert np.nanmedian(np.abs(np.transpose(found) / theirs() - 1)) < 1e-8
        mine, scipy = side_by_side(lambda law=law: sweep(law, grid), theirs, repeats=3)
        what = f"sweep of 3,600 {name}-component mixtures: a point"
        yield Row(what, mine / 3600, "SciPy", scipy / 30, 1 / 300)


def formula_rows():
    with TemporaryDirectory() as folder:
        archive = ["git", "archive", RELEASE, "phasediag"]
        release = subprocess.check_output(archive, cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "-x"], input=release, cwd=folder, check=True)
        for law, ends, arguments in FORMULAS:
            grid = {"a": span(*ends, POINTS)}
            result = sweep(law, grid)
            script = RELEASED.format(arguments=arguments, values=result["a"][SAMPLE].tolist())
            printed = subprocess.check_output([sys.executable, "-c", script], cwd=folder)
            theirs, *alpha_g = map(float, printed.split())
            np.testing.assert_allclose(result["alpha_g"][SAMPLE], alpha_g, rtol=1e-7)
            (mine,) = side_by_side(lambda law=law, grid=grid: sweep(law, grid), repeats=2)
            what = (
                f"sweep of {POINTS} laws `{next(iter(law))}: {next(iter(law.values()))}`: a point"
            )
            yield Row(what, mine / POINTS, "`Density` of 0.1.0", theirs, 1 / 10)
