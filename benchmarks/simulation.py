"""The estimators beside their bare matrix products and beside scikit-learn, on one thread."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import phasediag as pd
from benchmarks.harness import PHASEDIAG, Row, peak_memory, side_by_side
from phasediag.simulation.amp import iterate, step
from phasediag.simulation.estimate import unit
from phasediag.simulation.start import uninformed_start

TITLE = "Simulation"
LAW = pd.TwoCluster(1.2, 0.5)
ALPHA = 5


def rows():
    with threadpool_limits(1):
        yield from trial_rows(2000)
        yield from trial_rows(200)
        yield from peer_rows()
    yield from command_rows()


def trial_rows(n):
    patterns, _ = pd.sample_patterns(LAW, n, ALPHA, rng=1)
    state = uninformed_start(patterns, LAW)
    vector = state.direction.astype(np.float32)
    design = float(pd.learning_curves(LAW, ALPHA).r_opt)
    rng = np.random.default_rng(1)

    def products():
        return patterns @ vector @ patterns

    mine, bare = side_by_side(lambda: step(patterns, LAW, state), products, repeats=60)
    yield Row(
        f"an AMP step, N = {n:,}", mine, "its two products", bare, 1.15 if n == 2000 else None
    )
    mine, floor = side_by_side(
        lambda: pd.sample_patterns(LAW, n, ALPHA, 1),
        lambda: rng.standard_normal(patterns.shape, np.float32),
    )
    yield Row(f"a trial, N = {n:,}: sampling", mine, "NumPy's `standard_normal`", floor)
    mine, floor = side_by_side(
        lambda: uninformed_start(patterns, LAW),
        lambda: PCA(1, svd_solver="arpack", random_state=0).fit(patterns),
        repeats=3,
    )
    yield Row(f"a trial, N = {n:,}: start", mine, "scikit-learn's PCA", floor)
    for what, estimator in (
        (f"a trial, N = {n:,}: iteration", lambda: iterate(patterns, LAW, state)[0]),
        (f"`pca`, N = {n:,}", lambda: pd.pca(patterns)),
        (
            f"`minimize_optimal`, N = {n:,}",
            lambda: pd.minimize_optimal(patterns, LAW, design, state.direction),
        ),
        (f"`hebb`, N = {n:,}", lambda: pd.hebb(patterns)),
    ):
        steps = max(estimator().iterations, 1)
        mine, floor = side_by_side(
            estimator, lambda k=steps: [products() for _ in range(k)], repeats=3
        )
        yield Row(what, mine, f"{2 * steps} bare products", floor)


def peer_rows():
    patterns, axis = pd.sample_patterns(LAW, 1000, ALPHA, rng=1)
    peers = {
        "PCA (arpack)": lambda: (
            PCA(1, svd_solver="arpack", random_state=0).fit(patterns).components_[0]
        ),
        "KMeans": lambda: np.subtract(
            *KMeans(2, n_init=10, random_state=0).fit(patterns).cluster_centers_
        ),
        "GaussianMixture": lambda: np.subtract(
            *GaussianMixture(2, covariance_type="tied", random_state=0).fit(patterns).means_
        ),
    }

    def ours():
        return pd.amp(patterns, LAW).direction

    for name, peer in peers.items():
        mine, theirs = side_by_side(ours, peer, repeats=2)
        overlaps = [f"overlap {abs(unit(estimator()) @ axis):.2f}" for estimator in (ours, peer)]
        yield Row(f"`amp`, N = 1,000: {overlaps[0]}", mine, f"{name}: {overlaps[1]}", theirs)


def command_rows():
    with TemporaryDirectory() as name:
        folder = Path(name)
        fixed = {"rho": 1.4, "sigma": 0.5, "n": 10_000, "alpha": 3}
        config = {
            "study": "simulation",
            "fixed": fixed,
            "grid": {"estimator": ["amp", "potential"]},
        }
        (folder / "large.yaml").write_text(json.dumps(config))
        peak = peak_memory([*PHASEDIAG, "sweep", "large.yaml", "-j", "1"], folder)
        interpreter = peak_memory([sys.executable, "-c", "import numpy"], folder)
        matrix = 4 * 3 * 10_000**2 / 1e6
        yield Row(
            "memory at N = 10,000, α = 3, less Python's",
            peak - interpreter,
            "the data matrix",
            matrix,
            1.5,
            "MB",
        )
