import numpy as np
import pytest
from sklearn.cluster import KMeans

from phasediag.errors import InputError
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.points import as_labels, as_weights
from phasediag.kmeans.sdp import solve_kmeans_sdp
from phasediag.kmeans.search import best_partition
from tests.kmeans.enumeration import optimum, small_problem
from tests.kmeans.instances import INSTANCES, four_clusters


@pytest.mark.parametrize("seed", range(15))
def test_the_search_alone_finds_the_optimum_of_weighted_points(seed):
    points, weights, k = small_problem(seed)
    found = best_partition(points, k, np.random.default_rng(0), weights)
    assert found.sse == pytest.approx(optimum(points, weights, k), rel=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_the_plain_solver_finds_the_optimum_of_iris_in_ten_clusters(seed):
    found = solve_kmeans_sdp(INSTANCES["iris"](), 10, seed=seed)
    assert found.sse == pytest.approx(25.83405482, rel=1e-9)


def test_a_large_set_is_clustered_as_well_as_by_scikit_learn():
    points = np.random.default_rng(0).lognormal(size=(9000, 3))
    theirs = KMeans(5, n_init=10, random_state=1).fit(points).inertia_
    assert best_partition(points, 5, np.random.default_rng(0)).sse <= theirs


def test_a_huge_value_in_a_large_set_costs_the_others_no_precision():
    points, truth = four_clusters(0, 9000, 20)
    found = best_partition(np.vstack([points, np.full(10, 1e20)]), 5, np.random.default_rng(0))
    assert found.sse == pytest.approx(Partition.of(points, truth, 4).sse, rel=1e-12)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1], "weight 2 is -1"),
        ([1, 1, np.nan], "weight 3 is nan"),
        ([0, 0, 0], "all the weights are zero"),
        ([1, 1], "each of the 3 points"),
        (["a", "b", "c"], "real numbers"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(InputError, match=message):
        as_weights(weights, 3)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ([0, np.nan, 1], "first in row 2"),
        (["a", "b", None], "first in row 3"),
        (["a", "b", "c"], "has 3 clusters, but k is 2"),
        ([0, 1], "each of the 3 points"),
    ],
)
def test_bad_starts(start, message):
    with pytest.raises(InputError, match=message):
        as_labels(start, 3, 2)
