import csv
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import null_space
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from phasediag.errors import InputError
from phasediag.kmeans.partition import misclassified
from phasediag.kmeans.relaxation.dual import DualBound
from phasediag.kmeans.rounding import round_denoised
from phasediag.kmeans.sdp import solve_kmeans_sdp
from tests.kmeans.instances import INSTANCES, four_clusters, mnist

REFERENCE = list(csv.DictReader(Path(__file__).with_name("kmeans_sdp.csv").read_text().split()))
KINDS = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "lattice": lambda rng, shape: rng.integers(0, 4, shape).astype(float),
    "heavy": lambda rng, shape: rng.standard_t(3, shape),
    "groups": lambda rng, shape: rng.random(shape) + 3 * rng.integers(0, 3, (shape[0], 1)),
}


@st.composite
def problems(draw, fewest, most, clusters):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.integers(fewest, most)), draw(st.integers(1, 5))
    points = KINDS[draw(st.sampled_from(list(KINDS)))](rng, shape)
    return points, min(draw(st.integers(2, clusters)), len(np.unique(points, axis=0)))


def sum_of_squares(points, labels):
    return sum(np.var(points[labels == a], axis=0).sum() * sum(labels == a) for a in set(labels))


def assert_attained(found, points, k):
    """The upper bound is the value of a feasible matrix, and the labels have their `sse`."""
    X = found.matrix
    assert X.min() >= 0
    assert_allclose(X, X.T, atol=1e-15)
    assert_allclose(X.sum(axis=1), 1, atol=1e-12)
    assert np.trace(X) == pytest.approx(k, abs=1e-11)
    assert np.linalg.eigvalsh(X)[0] > -1e-12
    value = np.vdot(cdist(points, points, "sqeuclidean"), X)
    assert found.trace_dx_upper == pytest.approx(value, rel=1e-10)
    assert_allclose(found.denoised, X @ points, atol=1e-11 * np.abs(points).max())
    assert found.sse == pytest.approx(sum_of_squares(points, found.labels), rel=1e-10)
    assert set(found.labels) == set(range(k))
    assert found.trace_dx_lower <= found.trace_dx_upper


@pytest.mark.parametrize("row", REFERENCE, ids=lambda row: f"{row['data']}-{row['points']}")
def test_reference_brackets(row):
    points, k = INSTANCES[row["data"]]()[: int(row["points"])], int(row["k"])
    found = solve_kmeans_sdp(points, k)
    assert found.converged
    assert found.trace_dx_upper * (1 - 1e-4) <= found.trace_dx_lower <= float(row["trace_dx_upper"])
    assert found.trace_dx_upper >= float(row["trace_dx_lower"])
    assert found.sse <= float(row["best_sse"]) * (1 + 1e-12)
    assert found.tight == (row["tight"] == "true")
    assert_attained(found, points, k)


def test_mnist_features():
    points, digits = mnist()
    found = solve_kmeans_sdp(points, 10)
    assert round(found.sse, 4) == 39.1371
    assert misclassified(found.labels, digits) == 0.095
    assert misclassified(round_denoised(points, found.denoised, 10)[1].labels, digits) == 0.095


@settings(max_examples=25)
@given(problems(4, 36, 8), st.sampled_from([1, 7, 20_000]))
def test_bounds_enclose_clarabel_however_early_the_solver_stops(problem, max_iter):
    points, k = problem
    D = cdist(points, points, "sqeuclidean")
    X = cp.Variable(D.shape, PSD=True)
    constraints = [cp.trace(X) == k, cp.sum(X, axis=1) == 1, X >= 0]
    optimum = cp.Problem(cp.Minimize(cp.sum(cp.multiply(D, X))), constraints).solve("CLARABEL")
    found = solve_kmeans_sdp(points, k, max_iter=max_iter)
    accuracy = 1e-6 * (1 + optimum)  # Clarabel's own
    assert found.trace_dx_lower - accuracy <= optimum <= found.trace_dx_upper + accuracy
    assert found.converged or max_iter < 20_000
    assert found.iterations <= max_iter
    assert_attained(found, points, k)


@settings(max_examples=15)
@given(problems(40, 120, 12))
def test_labels_are_no_worse_than_k_means_plus_plus(problem):
    points, k = problem
    theirs = KMeans(k, n_init=10, random_state=0).fit(points).inertia_
    assert solve_kmeans_sdp(points, k, tol=1e-2).sse <= theirs + 1e-10 * (1 + theirs)


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_a_poor_guess_of_the_eigenvectors_still_proves_a_true_bound(seed, k):
    rng = np.random.default_rng(seed)
    S = rng.random((60, 60))
    S += S.T
    basis = null_space(np.ones((1, 60)))
    exact = S.sum() / 60 + np.linalg.eigvalsh(basis.T @ S @ basis)[: k - 1].sum()
    bound = DualBound(S, np.ones(60), k, rng.standard_normal((60, k)))
    assert bound.estimate > exact
    assert exact - 0.02 <= bound.prove(0.01) <= exact


@pytest.mark.parametrize(("scale", "shift"), [(1e-90, 0), (3e90, 0), (1, 1e7), (-0.003, 5)])
def test_scaling_and_shifting_change_nothing(scale, shift):
    points = four_clusters(3, 80, 4)[0]
    plain, moved = (solve_kmeans_sdp(P, 4) for P in (points, scale * points + shift))
    assert_array_equal(moved.labels, plain.labels)
    assert moved.trace_dx_lower / scale**2 == pytest.approx(plain.trace_dx_lower, rel=1e-5)
    assert_allclose((moved.denoised - shift) / scale, plain.denoised, atol=1e-3)


@pytest.mark.parametrize(("distance", "k"), [(1e5, 3), (1e5, 5), (1e8, 3), (1e8, 5)])
def test_groups_very_far_apart(distance, k):
    groups = np.arange(60)[:, None] % 3
    noise = np.random.default_rng(4).standard_normal((60, 20))
    near, far = (solve_kmeans_sdp(noise + apart * groups, k) for apart in (100, distance))
    assert far.converged
    assert far.trace_dx_lower <= near.trace_dx_upper * (1 + 1e-8)
    assert near.trace_dx_lower <= far.trace_dx_upper * (1 + 1e-8)
    assert_attained(far, noise + distance * groups, k)


@pytest.mark.parametrize("seed", range(4))
def test_many_clusters_among_repeated_points_converge(seed):
    points = np.random.default_rng(seed).integers(0, 6, (160, 2))
    assert solve_kmeans_sdp(points, 20, max_iter=1000).converged


def test_a_finer_tolerance_is_met():
    found = solve_kmeans_sdp(INSTANCES["iris"](), 3, tol=1e-6)
    assert found.converged
    assert 151.07405 < found.trace_dx_lower <= 151.07421208 and found.trace_dx_upper < 151.07437


def test_stopping_early_is_reported():
    seen = []
    found = solve_kmeans_sdp(
        INSTANCES["wine"](), 3, max_iter=25, progress=lambda *a: seen.append(a)
    )
    assert not found.converged and found.gap > 1e-4
    assert [steps for steps, _ in seen] == [12, 24, 25]


@pytest.mark.parametrize(
    ("points", "k", "sse"),
    [
        ([[1.0]], 1, 0),
        ([[0], [1], [5]], 1, 14),
        ([[0], [1], [5]], 3, 0),
        ([[0.1, 7]] * 30 + [[0.3, 7]] * 7, 2, 0),
        ([[0], [0], [0], [1], [9], [9]], 2, 0.75),
    ],
)
def test_extreme_k_and_repeated_points(points, k, sse):
    found = solve_kmeans_sdp(points, k)
    assert found.sse == pytest.approx(sse, abs=0) and found.tight and found.converged


@pytest.mark.parametrize(
    ("points", "k", "options", "message"),
    [
        ([[0.0], [-0.0], [1]], 3, {}, "distinct points is 2"),
        ([[0], [1]], 0, {}, "1 or more"),
        ([[0], [1]], 1.5, {}, "whole number"),
        ([[0, 1], [1, np.nan]], 1, {}, "row 2, column 2"),
        ([0, 1], 1, {}, "2-D"),
        ([["a"], ["b"]], 1, {}, "real numbers"),
        ([[1j], [2]], 1, {}, "real numbers"),
        ([[0], [1e-200]], 2, {}, "Scale them up"),
        (np.zeros((10_001, 1)), 1, {}, "10,000 points"),
        ([[0], [1]], 1, {"tol": 0}, "tol is 0"),
        ([[0], [1]], 1, {"max_iter": 0}, "max_iter is 0"),
        ([[0], [1]], 1, {"seed": -1}, "seed is -1"),
    ],
)
def test_bad_input(points, k, options, message):
    with pytest.raises(InputError, match=message):
        solve_kmeans_sdp(points, k, **options)


def test_rounding_adapts_its_radius_to_overlapping_clusters():
    points, truth = four_clusters(2, 400, 3.5)
    denoised = solve_kmeans_sdp(points, 4, tol=1e-3).denoised
    labels = round_denoised(points, denoised, 4)[1].labels
    assert misclassified(labels, truth) < 0.15  # the authors' fixed radius gives 0.36
    assert_array_equal(round_denoised(1e-6 * points, 1e-6 * denoised, 4)[1].labels, labels)


def test_rounding_that_runs_out_of_points_still_gives_k_centres():
    points, denoised = np.array([[-9.0], [0], [9]]), np.array([[0.0], [1e-6], [3e-6]])
    assert sorted(round_denoised(points, denoised, 3)[0].ravel()) == [0, 1e-6, 3e-6]


def test_misclassified_pairs_clusters_with_classes_one_to_one():
    assert misclassified([0, 0, 1, 1, 2], list("bbaac")) == 0
    assert misclassified([0, 0, 0, 1, 1, 1], list("aaaaab")) == pytest.approx(2 / 6)
    assert misclassified([0, 0, 0, 0], list("aabc")) == 0.5
