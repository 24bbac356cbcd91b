"""The k-means SDP as an estimator of the hidden axis."""

import numpy as np
from numpy.typing import ArrayLike

from phasediag.kmeans.sdp import solve_kmeans_sdp
from phasediag.simulation.estimate import Estimate
from phasediag.simulation.sampling import as_patterns


def kmeans_sdp(patterns: ArrayLike, clusters: int = 2) -> Estimate:
    """The direction in which the denoised patterns spread most."""
    matrix = as_patterns(patterns)
    found = solve_kmeans_sdp(matrix, min(clusters, len(matrix)))
    spread = found.denoised - found.denoised.mean(axis=0)
    return Estimate(
        np.linalg.svd(spread, full_matrices=False)[2][0], found.converged, found.iterations
    )
