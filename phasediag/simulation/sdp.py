"""The k-means SDP as an estimator of the hidden axis."""

import numpy as np
from numpy.typing import ArrayLike

from phasediag.kmeans.sdp import MAX_ITERATIONS, solve_kmeans_sdp
from phasediag.simulation.checks import as_patterns
from phasediag.simulation.estimate import Estimate


def kmeans_sdp(
    patterns: ArrayLike, clusters: int = 2, *, max_iter: int = MAX_ITERATIONS
) -> Estimate:
    """The direction in which the denoised patterns spread most. It needs their entries."""
    matrix = np.asarray(as_patterns(patterns))
    found = solve_kmeans_sdp(matrix, min(clusters, len(matrix)), max_iter=max_iter)
    spread = found.denoised - found.denoised.mean(axis=0)
    return Estimate(
        np.linalg.svd(spread, full_matrices=False)[2][0], found.converged, found.iterations
    )
