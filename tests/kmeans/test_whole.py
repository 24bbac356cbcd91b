import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

from phasediag.kmeans import whole
from phasediag.kmeans.partition import misclassified
from phasediag.kmeans.sdp import solve_kmeans_sdp
from tests.kmeans.enumeration import optimum, small_problem, sums_of_squares
from tests.kmeans.instances import four_clusters

IRIS = load_iris().data
# The optima that Aloise, Hansen and Liberti proved by column generation.
IRIS_OPTIMA = {2: 152.3479518, 3: 78.85144143, 5: 46.44618205, 10: 25.83405482}
SQUARE = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
SQUARES = np.vstack([SQUARE + corner for corner in ([0.0, 0], [10, 0], [0, 10])])


def prove(points, k, weights=None, seed=0, **options):
    weights = np.ones(len(points)) if weights is None else weights
    return whole.prove_clustering(points, weights, k, np.random.default_rng(seed), **options)


@pytest.mark.parametrize("seed", range(45))
def test_small_problems_against_every_clustering(seed):
    points, weights, k = small_problem(seed)
    found, best = prove(points, k, weights, seed), optimum(points, weights, k)
    assert found.optimal
    assert best * (1 - 1e-4) <= found.sse_lower_bound <= best
    assert found.sse == pytest.approx(best, rel=1e-4)
    assert found.sse == pytest.approx(sums_of_squares(points, weights, found.labels[None])[0])


@pytest.mark.parametrize("k", IRIS_OPTIMA)
def test_the_published_optima_of_iris_are_found_and_proved(k):
    found = prove(IRIS, k)
    assert found.sse == pytest.approx(IRIS_OPTIMA[k], rel=1e-9)
    assert found.optimal and found.sse_lower_bound <= found.sse


def test_cuts_leave_the_figures_of_the_plain_sdp_alone():
    plain, found = solve_kmeans_sdp(IRIS, 3), prove(IRIS, 3)
    assert (found.trace_dx_lower, found.tight) == (plain.trace_dx_lower, False)
    assert_array_equal(found.denoised, plain.denoised)
    uncut = prove(IRIS, 3, cuts=False)
    assert uncut.sse_lower_bound == plain.sse_lower_bound and not uncut.optimal


def test_a_weight_counts_as_repeats_and_none_as_absence():
    points = four_clusters(5, 40, 3)[0]
    counts = np.random.default_rng(5).integers(0, 4, 40)
    weighted, repeated = prove(points, 4, 1.0 * counts), prove(points.repeat(counts, axis=0), 4)
    assert weighted.optimal and repeated.optimal
    assert weighted.sse == pytest.approx(repeated.sse, rel=1e-12)
    assert misclassified(weighted.labels.repeat(counts), repeated.labels) == 0
    nearest = np.square(points[:, None] - weighted.centers).sum(axis=2).argmin(axis=1)
    assert_array_equal(weighted.labels, nearest)


@pytest.mark.parametrize("decades", [4, 11, 200])
def test_weights_of_very_different_sizes(decades):
    points = small_problem(1)[0]
    weights = 1e40 * 10 ** -np.linspace(0, decades, len(points))
    found, best = prove(points, 3, weights, max_iter=400), optimum(points, weights, 3)
    assert found.sse_lower_bound <= best
    assert found.sse == pytest.approx(best, rel=1e-4)


def test_huge_weights_pin_centres():
    weights = np.ones(150)
    weights[[0, 60, 120]] = 1e30
    found = prove(IRIS, 3, weights)
    pinned = np.square(IRIS[:, None] - IRIS[[0, 60, 120]]).sum(axis=2).min(axis=1).sum()
    assert found.sse == pytest.approx(pinned) and 0 < found.sse_lower_bound <= pinned


@pytest.mark.parametrize("fill", [1e8, 1e20, -9.97e36, 1e99])
def test_a_huge_value_costs_the_other_points_no_precision(fill):
    found = prove(np.vstack([SQUARES, [fill, fill]]), 4)
    assert found.sse == 6 and found.optimal and found.tight
    assert_array_equal(found.denoised[:4], np.full((4, 2), 0.5))

    found = prove(np.vstack([[fill, 0, 0, 0], IRIS]), 4)
    assert found.sse == pytest.approx(IRIS_OPTIMA[3], rel=1e-9)
    assert found.optimal and found.converged
    assert_allclose(found.denoised[1:], solve_kmeans_sdp(IRIS, 3).denoised, atol=0.05)


@pytest.mark.parametrize("shifted", [slice(None), slice(50), slice(50, None)])
def test_a_huge_offset_costs_no_precision(shifted):
    points = np.rint(10 * IRIS)  # whole numbers, which the offset leaves exact
    points[shifted] += 1e13
    found = prove(points, 3)
    assert found.sse == pytest.approx(100 * IRIS_OPTIMA[3], rel=1e-9)
    assert found.optimal


def test_results_repeat_and_stop_at_the_limit():
    points = four_clusters(1, 80, 2)[0]
    seen = []
    first = prove(points, 6, max_iter=50, progress=lambda steps, gap: seen.append(steps))
    second = prove(points, 6, max_iter=50)
    assert first.sse_lower_bound == second.sse_lower_bound > first.trace_dx_lower / 2
    assert seen == sorted(seen) and seen[-1] == 100 and not first.optimal


def test_the_default_work_is_finite(monkeypatch):
    monkeypatch.setattr(whole, "default_work", lambda count: 5e7)
    seen = []
    points = np.random.default_rng(0).standard_normal((80, 20))
    found = prove(points, 6, progress=lambda steps, gap: seen.append(steps))
    assert found.iterations < seen[-1] <= 200 and not found.optimal


@pytest.mark.parametrize("after", [40, 100])
def test_ctrl_c_gives_the_best_labels_and_bound_so_far(after):
    def press(steps, gap):
        if steps > after:
            raise KeyboardInterrupt

    found = prove(IRIS, 3, tol=1e-4, progress=press)
    assert found.interrupted and found.sse == pytest.approx(IRIS_OPTIMA[3])
    assert 0.9 * found.sse < found.sse_lower_bound < found.sse


def test_the_result_is_never_worse_than_the_start():
    best = prove(IRIS, 10)
    assert prove(IRIS, 10, start=best.labels, max_iter=1, seed=1).sse == pytest.approx(best.sse)


@pytest.mark.parametrize("k", [1, 3])
def test_a_light_but_remote_point_is_not_left_out_of_the_claims(k):
    points, weights = np.vstack([SQUARES, [1e12, 0]]), np.append(np.ones(len(SQUARES)), 1e-12)
    found = prove(points, k, weights)
    best = optimum(points, weights, k) if k == 1 else prove(SQUARES, 2).sse
    assert found.sse_lower_bound <= best == pytest.approx(found.sse)
    assert found.trace_dx_upper >= 2 * best * (1 - 1e-12)
    assert found.tight <= found.optimal == (found.suboptimality <= 1e-4)
