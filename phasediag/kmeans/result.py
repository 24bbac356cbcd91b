"""What clustering with a proof returns, by one SDP or by subsets."""

from dataclasses import dataclass, replace
from math import nan
from typing import Self

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.kmeans.sdp import relative_gap


@dataclass(frozen=True)
class Clustering:
    """The best clustering that was found, and a bound that holds for all."""

    labels: Ints
    centers: Floats
    sse: float
    sse_lower_bound: float
    denoised: Floats
    optimal: bool
    """Whether the proof closed: `suboptimality` is within the tolerance."""
    interrupted: bool
    converged: bool
    """Whether the plain SDP met the tolerance, or else whether every subset was bounded."""
    iterations: int
    subsets: int = 1
    start_sse: float | None = None
    # These three are of the plain SDP on all the points, which subsets never solve.
    tight: bool = False
    trace_dx_lower: float = nan
    trace_dx_upper: float = nan

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.centers))

    @property
    def suboptimality(self) -> float:
        """The largest fraction of `sse` that any other clustering could save."""
        return relative_gap(self.sse_lower_bound, self.sse)

    def sorted(self) -> Self:
        """The clusters numbered by their centres, so that the order of the rows does not matter."""
        order = np.lexsort(self.centers.T[::-1])
        return replace(self, labels=np.argsort(order)[self.labels], centers=self.centers[order])
