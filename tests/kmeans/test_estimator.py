import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from phasediag.errors import InputError
from phasediag.kmeans.estimator import KMeansSDP
from phasediag.kmeans.partition import misclassified
from tests.kmeans.instances import four_clusters

POINTS, TRUTH = four_clusters(5, 60, 14)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_checks_of_scikit_learn():
    results = check_estimator(KMeansSDP(3, tol=0.05), on_fail=None)
    assert len(results) > 50
    assert not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]


def test_fit_recovers_and_proves_separated_clusters():
    model = KMeansSDP(4).fit(POINTS)
    assert misclassified(model.labels_, TRUTH) == 0
    assert_array_equal(model.predict(POINTS), model.labels_)
    centroids = np.array([POINTS[a == TRUTH].mean(axis=0) for a in TRUTH])
    assert_allclose(model.cluster_centers_[model.labels_], centroids)
    assert_allclose(model.denoised_, centroids)
    assert_allclose(model.transform(POINTS).min(axis=1), np.linalg.norm(POINTS - centroids, axis=1))
    assert model.tight_ and model.converged_ and model.optimal_
    assert model.score(POINTS) == pytest.approx(-model.inertia_)
    assert model.sse_lower_bound_ == pytest.approx(model.inertia_)


def test_cuts_close_the_gap_that_the_plain_sdp_leaves():
    proved, plain = (KMeansSDP(3, cuts=cuts).fit(load_iris().data) for cuts in (True, False))
    assert proved.optimal_ and proved.suboptimality_ <= 1e-4 and not proved.tight_
    assert plain.suboptimality_ == pytest.approx(0.042, abs=1e-3) and not plain.optimal_
    assert proved.trace_dx_lower_ == plain.trace_dx_lower_


def test_a_weight_counts_as_that_many_copies():
    weights = np.arange(60) % 4
    weighted = KMeansSDP(2).fit(POINTS, sample_weight=weights)
    repeated = KMeansSDP(2).fit(np.repeat(POINTS, weights, axis=0))
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.score(POINTS, sample_weight=weights) == pytest.approx(-repeated.inertia_)


def test_scikit_learn_can_chain_and_tune_it():
    model = KMeansSDP(4, tol=1e-2, random_state=np.random.RandomState(0))
    pipeline = make_pipeline(StandardScaler(with_std=False), model)
    assert misclassified(pipeline.fit_predict(POINTS), TRUTH) == 0
    search = GridSearchCV(model, {"n_clusters": [2, 4]}, cv=2).fit(POINTS)
    assert search.best_params_ == {"n_clusters": 4}


def test_misuse_is_refused():
    frame = pd.DataFrame(POINTS, columns=list("abcdefghij"))
    with pytest.raises(NotFittedError):
        KMeansSDP(2).predict(frame)
    with pytest.raises(InputError, match="same order"):
        KMeansSDP(4).fit(frame).predict(frame.iloc[:, ::-1])
    with pytest.raises(InputError, match="negative"):
        KMeansSDP(4).fit(frame, sample_weight=np.arange(60) - 1)
