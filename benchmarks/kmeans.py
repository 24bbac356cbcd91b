"""The k-means SDP against CVXPY and SCS, and proofs of optimality, on one thread.

The public instances are read from the folder that PHASEDIAG_DATA names, and skipped without it.
"""

import csv
import os
import sys
import time
import warnings
from pathlib import Path
from statistics import geometric_mean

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

from benchmarks.harness import Row, side_by_side
from phasediag import KMeansSDP, is_stable_isogon, voronoi_means
from phasediag.kmeans.geometry.shapes import draw_mixture, vertices
from phasediag.kmeans.points import distance_matrix
from phasediag.kmeans.sdp import solve_kmeans_sdp

TITLE = "The k-means SDP"
SCS_SECONDS = 30


def rows():
    with threadpool_limits(1):
        compared = []
        for instance in held_out():
            compared.append(_against_scs(*instance))
            yield compared[-1]
        ours = geometric_mean(row.ours for row in compared)
        theirs = geometric_mean(row.theirs for row in compared)
        beside = "SCS, at least" if any("least" in row.beside for row in compared) else "SCS"
        yield Row(f"geometric mean of these {len(compared)}", ours, beside, theirs, 1 / 40)
        for instance in tuned_on():
            yield _against_scs(*instance)
        yield from _default_work()
        if "PHASEDIAG_DATA" in os.environ:
            yield from _public_instances(Path(os.environ["PHASEDIAG_DATA"]))
        else:
            print("Skipping the public instances. Set PHASEDIAG_DATA.", file=sys.stderr)
        yield from _geometry()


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


def tuned_on():
    rng = np.random.default_rng(1602)
    yield "tuned on: iris", load_iris().data, 3
    yield "tuned on: wine", load_wine().data, 3
    yield "tuned on: uniform in a cube", rng.random((300, 3)), 7
    centers = np.pad(5 * vertices("simplex", 6), ((0, 0), (0, 495)))
    yield "tuned on: 500 dimensions", draw_mixture(centers, 1, 50, rng)[0], 6


def _against_scs(name, points, k):
    if not solve_kmeans_sdp(points, k).converged:
        raise RuntimeError(f"the solver did not converge on {name}")
    (ours,) = side_by_side(lambda: solve_kmeans_sdp(points, k), repeats=3)
    start = time.perf_counter()
    finished = _scs(points, k)
    theirs = time.perf_counter() - start
    beside = "SCS" if finished else "SCS, at least (stopped unfinished)"
    return Row(f"{name}, N = {len(points):,}, k = {k}", ours, beside, theirs)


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


def _proved(points, k):
    """The fitted model, and the seconds that it took."""
    start = time.perf_counter()
    model = KMeansSDP(k).fit(points)
    return model, time.perf_counter() - start


def _default_work():
    """Data whose proof cannot close, so that all the work is spent."""
    rng = np.random.default_rng(2000)
    _, seconds = _proved(rng.standard_normal((300, 20)), 8)
    yield Row("all the default work: 300 points of noise", seconds, "the budget", 10, 1)
    _, seconds = _proved(draw_mixture(3 * vertices("simplex", 10), 1, 200, rng)[0], 10)
    yield Row("all the default work: 2,000 overlapping points", seconds, "the budget", 60, 1)


def _public_instances(folder):
    optima = folder / "optima"
    cases = list(csv.DictReader((optima / "optima.csv").read_text().splitlines()))
    worse = unproved = 0
    for case in cases:
        points, k = np.loadtxt(optima / case["file"], skiprows=1), int(case["k"])
        model, seconds = _proved(points, k)
        worse += model.inertia_ > float(case["best_known"]) * (1 + 1e-6)  # the table's digits
        unproved += not model.optimal_
        if case["file"] == "glass.txt":
            (plain,) = side_by_side(lambda p=points, k=k: solve_kmeans_sdp(p, k), repeats=3)
            seconds = seconds if model.optimal_ else float("inf")
            yield Row("glass, k = 6, proved optimal", seconds, "its plain SDP", plain, 100)
    count = len(cases)
    yield Row("public instances", count, "those that reach the best known", count - worse, 1, "")
    yield Row("public instances", count, "those proved to 1e-4", count - unproved, 55 / 52, "")
    features = np.loadtxt(folder / "mnist1000.csv", delimiter=",", skiprows=1)[:, :-1]
    model, seconds = _proved(features, 10)
    what = f"mnist1000: the gap, after {seconds:.1f} s"
    yield Row(what, 100 * model.suboptimality_, "the target", 0.1, 1, "%")


def _geometry():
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
