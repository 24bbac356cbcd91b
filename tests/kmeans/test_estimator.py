import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_clusterer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from phasediag.errors import InputError
from phasediag.kmeans.estimator import KMeansSDP
from phasediag.kmeans.partition import misclassified
from tests.kmeans.instances import four_clusters

POINTS, TRUTH = four_clusters(5, 60, 14)


def test_fit_recovers_and_proves_separated_clusters():
    model = KMeansSDP(4)
    assert model.fit(POINTS) is model
    assert_array_equal(model.labels_, TRUTH)
    assert_array_equal(model.predict(POINTS), TRUTH)
    assert_allclose(model.cluster_centers_, [POINTS[a == TRUTH].mean(axis=0) for a in range(4)])
    assert_allclose(model.denoised_, model.cluster_centers_[TRUTH])
    assert model.tight_ and model.converged_
    assert model.score(POINTS) == pytest.approx(-model.inertia_)
    assert model.sse_lower_bound_ == pytest.approx(model.inertia_)


def test_scikit_learn_can_clone_chain_and_tune_it():
    model = clone(KMeansSDP(2, tol=1e-2)).set_params(n_clusters=4)
    assert is_clusterer(model) and model.tol == 1e-2
    pipeline = make_pipeline(StandardScaler(with_std=False), model)
    assert misclassified(pipeline.fit_predict(POINTS), TRUTH) == 0
    assert_array_equal(pipeline.predict(POINTS), model.labels_)
    search = GridSearchCV(model, {"n_clusters": [2, 4]}, cv=2).fit(POINTS)
    assert search.best_params_ == {"n_clusters": 4}


def test_misuse_names_the_remedy():
    with pytest.raises(InputError, match="Call fit"):
        KMeansSDP(2).predict(POINTS)
    with pytest.raises(InputError, match="fitted on 10"):
        KMeansSDP(4).fit(POINTS).predict(POINTS[:, :3])
    with pytest.raises(InputError, match="n_clusters"):
        KMeansSDP().set_params(clusters=3)
