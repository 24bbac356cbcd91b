"""The k-means SDP behind scikit-learn's conventions, without needing scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats, Ints
from phasediag.errors import InputError, unknown
from phasediag.kmeans.points import as_points, squared_distances
from phasediag.kmeans.sdp import MAX_ITERATIONS, TOLERANCE, solve_kmeans_sdp

PARAMETERS = ("n_clusters", "tol", "max_iter", "random_state")


class KMeansSDP:
    """k-means clustering with a proof of how far from optimal it can be.

    `tol` is the relative gap between the bounds on the SDP at which the solver stops. After `fit`:

    - `labels_`, `cluster_centers_` and `inertia_` (the sum of squares), as in scikit-learn;
    - `sse_lower_bound_`, below which no clustering goes, and `tight_`, whether this one meets it;
    - `denoised_`, the points multiplied by the SDP's X;
    - `trace_dx_lower_` and `trace_dx_upper_`, which hold even if `converged_` is false;
    - `n_iter_` and `n_features_in_`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        tol: float = TOLERANCE,
        max_iter: int = MAX_ITERATIONS,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of X."""
        solution = solve_kmeans_sdp(
            X, self.n_clusters, tol=self.tol, max_iter=self.max_iter, seed=self.random_state
        )
        self.labels_ = solution.labels
        self.cluster_centers_ = solution.centers
        self.inertia_ = solution.sse
        self.sse_lower_bound_ = solution.sse_lower_bound
        self.tight_ = solution.tight
        self.denoised_ = solution.denoised
        self.trace_dx_lower_ = solution.trace_dx_lower
        self.trace_dx_upper_ = solution.trace_dx_upper
        self.converged_ = solution.converged
        self.n_iter_ = solution.iterations
        self.n_features_in_ = solution.centers.shape[1]
        return self

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Cluster the rows of X, and return their labels."""
        return self.fit(X).labels_

    def predict(self, X: ArrayLike) -> Ints:
        """The nearest centre to each row of X."""
        return self._squared_distances(X).argmin(axis=1)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the sum of squares of X about its nearest centres."""
        return -float(self._squared_distances(X).min(axis=1).sum())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in PARAMETERS}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments."""
        for name, value in params.items():
            if name not in PARAMETERS:
                raise unknown("parameter", name, PARAMETERS)
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({arguments})"

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is there to import.
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type="clusterer", target_tags=TargetTags(required=False))

    def _squared_distances(self, X: ArrayLike) -> Floats:
        if not hasattr(self, "cluster_centers_"):
            raise InputError("this KMeansSDP has no centres yet. Call fit first.")
        points = as_points(X)
        if points.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {points.shape[1]} features, but KMeansSDP was fitted on "
                f"{self.n_features_in_}. Give the same columns."
            )
        return squared_distances(points, self.cluster_centers_)
