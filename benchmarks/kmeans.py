"""The k-means SDP against CVXPY and SCS, on one thread.

The reference instances are CSV files in the folder that PHASEDIAG_DATA names.
"""

import os
import sys
import time
import warnings
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import cvxpy as cp
import numpy as np
from sklearn.datasets import (
    load_breast_cancer,
    load_diabetes,
    load_digits,
    load_iris,
    load_wine,
    make_moons,
    make_swiss_roll,
)
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.harness import PHASEDIAG, Row, peak_memory, run, side_by_side
from phasediag import KMeansSDP, is_stable_isogon, voronoi_means
from phasediag.kmeans.geometry.shapes import draw_mixture, vertices
from phasediag.kmeans.points import distance_matrix
from phasediag.kmeans.sdp import solve_kmeans_sdp

TITLE = "The k-means SDP"
DATA = Path(os.environ.get("PHASEDIAG_DATA", "../shared/data"))
SCS_SECONDS = 150
FILES = (  # name, rows, k
    ("sep200", 200, 4),
    ("overlap200", 200, 4),
    ("overlap400", 400, 4),
    ("blob300_k30", 300, 30),
    ("mnist1000", 300, 10),
    ("mnist1000", 1000, 10),
)


def rows():
    with threadpool_limits(1):
        compared = []
        for instance in _reference_instances():
            compared.append(_against_scs(*instance, at_most=1 / 2))
            yield compared[-1]
        ours = geometric_mean(row.ours for row in compared)
        theirs = geometric_mean(row.theirs for row in compared)
        beside = "SCS, at least" if any("least" in row.beside for row in compared) else "SCS"
        yield Row(f"geometric mean of these {len(compared)}", ours, beside, theirs, 1 / 30)
        for instance in _untuned_instances():
            yield _against_scs(*instance)
        yield from _other_functions()
    with TemporaryDirectory() as folder:
        yield from _command(Path(folder))


def _reference_instances():
    for name, count, k in FILES:
        path = DATA / f"{name}.csv"
        if path.exists():
            yield name, np.loadtxt(path, delimiter=",", skiprows=1)[:count, :-1], k
        else:
            print(f"Skipping {path}: no such file. Set PHASEDIAG_DATA.", file=sys.stderr)
    yield "iris", load_iris().data, 3
    yield "wine", load_wine().data, 3


def held_out():
    """Kinds of data that were fixed before the solver was tuned, and that it was not tuned on."""
    rng = np.random.default_rng(15)
    yield "digits", load_digits().data[:300], 10
    yield "breast cancer, standardised", scale(load_breast_cancer().data[:300]), 2
    yield "diabetes", load_diabetes().data[:300], 5
    yield "two moons", make_moons(250, noise=0.1, random_state=15)[0], 4
    yield "a Swiss roll", make_swiss_roll(250, noise=0.5, random_state=15)[0], 8
    yield "log-normal", rng.lognormal(size=(250, 5)), 6
    yield "yes-or-no answers", 1.0 * (rng.random((250, 30)) < rng.random((5, 30)).repeat(50, 0)), 5
    yield "compositions", rng.dirichlet(np.full(6, 0.5), 250), 3


def _against_scs(name, points, k, at_most=None):
    if not solve_kmeans_sdp(points, k).converged:
        raise RuntimeError(f"the solver did not converge on {name}")
    (ours,) = side_by_side(lambda: solve_kmeans_sdp(points, k), repeats=3)
    start = time.perf_counter()
    finished = _scs(points, k)
    theirs = time.perf_counter() - start
    beside = "SCS" if finished else "SCS, at least (stopped unfinished)"
    return Row(f"{name}, N = {len(points):,}, k = {k}", ours, beside, theirs, at_most)


def _scs(points, k):
    D = distance_matrix(points)
    X = cp.Variable(D.shape, PSD=True)
    problem = cp.Problem(
        cp.Minimize(cp.sum(cp.multiply(D / D.mean(), X))),
        [cp.trace(X) == k, cp.sum(X, axis=1) == 1, X >= 0],
    )
    with warnings.catch_warnings(action="ignore"):  # running out of time is reported in the row
        problem.solve(solver="SCS", eps=1e-4, time_limit_secs=SCS_SECONDS)
    return problem.status == cp.OPTIMAL


def _other_functions():
    points = load_wine().data
    ours, floor = side_by_side(
        lambda: KMeansSDP(3).fit(points), lambda: solve_kmeans_sdp(points, 3)
    )
    yield Row("`KMeansSDP.fit` on wine", ours, "`solve_kmeans_sdp`", floor)
    for shape, k in (("cube", None), ("polygon", 200)):
        centers = vertices(shape, k)
        ours, floor = side_by_side(
            lambda c=centers: voronoi_means(c, 0.7),
            lambda c=centers: (
                np.random.default_rng(0).normal(size=(10**6, c.shape[1])) @ c.T
            ).argmax(axis=1),
            repeats=3,
        )
        yield Row(f"`voronoi_means`, {len(centers)} centres", ours, "drawing and assigning", floor)
        ours, floor = side_by_side(
            lambda c=centers: is_stable_isogon(c), lambda c=centers: np.linalg.eigh(c @ c.T)
        )
        yield Row(
            f"`is_stable_isogon`, {len(centers)} points",
            ours,
            "the spectrum of their Gram matrix",
            floor,
        )


def _command(folder):
    np.savetxt(folder / "iris.csv", load_iris().data, delimiter=",")
    ours, floor = side_by_side(
        lambda: run([*PHASEDIAG, "cluster", "iris.csv", "-k", "3"], folder),
        lambda: run([sys.executable, "-c", "import click, numpy"], folder),
    )
    yield Row("`cluster` on iris, whole command", ours, "importing NumPy and click", floor, 3)
    rng = np.random.default_rng(5000)
    np.save(folder / "large.npy", draw_mixture(5 * vertices("simplex", 10), 1, 500, rng)[0])
    start = time.perf_counter()
    peak = peak_memory([*PHASEDIAG, "cluster", "large.npy", "-k", "10"], folder)
    seconds = time.perf_counter() - start
    matrix = rng.random((5000, 5000))
    (dense,) = side_by_side(lambda: np.linalg.eigh(matrix), repeats=1)
    yield Row("`cluster`, N = 5,000, k = 10", seconds, "one dense eigendecomposition", dense)
    yield Row("its peak memory", peak, "the budget", 2500, 1, unit="MB")
