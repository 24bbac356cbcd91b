"""Lower bounds on the SDP, and so on twice the sum of squares of every clustering.

Any symmetric S ≤ D gives one: 1ᵀS1/N plus the k − 1 smallest eigenvalues of S on the vectors
orthogonal to 1.
"""

import numpy as np

from phasediag.arrays import Floats
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.points import DISTANCE_ERROR, squared_distances
from phasediag.kmeans.relaxation.spectrum import without_ones

KRYLOV_BLOCKS = 3


class DualBound:
    """The bound from one S: a quick `estimate`, which may be too high, and `prove`.

    The columns of `guess` roughly span the low eigenvectors, and are at least k − 1.
    """

    def __init__(self, S: Floats, k: int, guess: Floats) -> None:
        self.S, self.k = S, k
        self.offset = float(S.sum()) / len(S)
        self.vectors: Floats | None = None
        if 2 * KRYLOV_BLOCKS * guess.shape[1] < len(S):
            self.values, self.vectors = _ritz_pairs(S, guess, k - 1)
        else:
            self.values = self._eigenvalues()
        self.estimate = self.offset + float(self.values.sum())

    def prove(self, slack: float) -> float:
        """A bound that holds despite rounding. Giving up `slack` usually makes it much cheaper."""
        if self.vectors is None:
            bound = self.estimate
        elif self._nothing_lower(self.vectors, slack / (self.k - 1)):
            bound = self.estimate - slack
        else:
            bound = self.offset + float(self._eigenvalues().sum())
        # Rounding moves an eigenvalue by under N·ε times the norm, or in Cholesky the trace.
        size = float(3 * np.linalg.norm(self.S) + len(self.S) * np.abs(self.values).max())
        margin = self.k * len(self.S) * float(np.finfo(np.float64).eps) * size
        return max(bound * (1 - DISTANCE_ERROR) - margin, 0.0)

    def _eigenvalues(self) -> Floats:
        ceiling = 2 * float(np.linalg.norm(self.S))
        return np.linalg.eigvalsh(without_ones(self.S, ceiling))[: self.k - 1]

    def _nothing_lower(self, V: Floats, slack: float) -> bool:
        """Whether S + W ⪰ θI, which puts the sum of eigenvalues above (k − 1)θ − Tr W."""
        top = self.values[-1]
        A = without_ones(self.S, 2 * abs(top) + slack)
        A += (V * (top - self.values)) @ V.T
        A.flat[:: len(A) + 1] -= top - slack
        try:
            np.linalg.cholesky(A)
        except np.linalg.LinAlgError:
            return False
        return True


def _ritz_pairs(S: Floats, guess: Floats, count: int) -> tuple[Floats, Floats]:
    """The lowest Ritz values and vectors of S in a block Krylov space orthogonal to 1."""
    blocks = [np.ones((len(S), 1)), guess]
    for _ in range(KRYLOV_BLOCKS - 1):
        blocks.append(S @ (blocks[-1] - blocks[-1].mean(axis=0)))
    basis = np.linalg.qr(np.hstack(blocks)).Q[:, 1:]
    values, vectors = np.linalg.eigh(basis.T @ (S @ basis))
    return values[:count], basis @ vectors[:, :count]


def certificate(points: Floats, D: Floats, partition: Partition) -> Floats | None:
    """An S that often proves well separated clusters optimal, or None where it cannot.

    D − S is of rank one between each two clusters, and zero within one.
    """
    labels, n = partition.labels, partition.sizes
    own = labels[:, None] == np.arange(len(n))
    distances = squared_distances(points, partition.centroids)
    margins = distances - distances[own][:, None]
    h = (2 * np.outer(n, n) / (n[:, None] + n))[labels]
    least = 2 * np.linalg.norm(points - partition.centroids[labels], 2) ** 2
    z = min((h * margins)[~own].min(), 4 * least)  # more would only cost precision
    if z < least:
        return None
    u = n * np.maximum(margins - z / h, 0)
    sums = own.T @ u
    u /= np.sqrt(np.where(sums * sums.T > 0, (sums + sums.T) / 2, np.inf))[labels]
    B = u[:, labels]
    return D - B * B.T
