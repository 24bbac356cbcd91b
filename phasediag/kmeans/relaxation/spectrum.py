"""Projection onto {X : X1 = 1, Tr X = k, 0 ⪯ X ⪯ I}, for a matrix that changes slowly."""

import numpy as np

from phasediag.arrays import Floats

SPARE = 5  # vectors followed beyond the rank of X, so that the rank can grow


def without_ones(M: Floats, eigenvalue: float) -> Floats:
    """Symmetric M restricted to the vectors orthogonal to 1, with 1 given this eigenvalue."""
    means = M.mean(axis=0)
    means -= (means.mean() + eigenvalue / len(M)) / 2
    restricted = M - means
    restricted -= means[:, None]
    return restricted


class Spectrum:
    """The top eigenvectors of M, orthogonal to 1. Each `update` costs one product M·columns.

    An update is a step of the power method on M − σI, where σ lies `depth` below the threshold θ
    that an eigenvalue must pass to enter X. Unless σ is below the whole spectrum the step
    overshoots and ADMM diverges, so one more vector, the probe, follows the lowest eigenvalue.
    """

    def __init__(self, guess: Floats, k: int, threshold: float, rng: np.random.Generator) -> None:
        self.k, self.rng = k, rng
        self.threshold, self.depth = threshold, 3 * threshold
        self.vectors = self._widened(guess[:, :0], guess[:, : len(guess) - 1])
        self.probe = rng.standard_normal(len(guess)) / len(guess) ** 0.5
        self.probe -= self.probe.mean()
        self.stir = 0.05 * self.probe  # repeated points would trap the probe in their null space
        self._resize(guess.shape[1])

    def columns(self, dtype: np.dtype[np.floating]) -> Floats:
        """What `update` needs M multiplied by."""
        return np.concatenate([self.vectors, self.probe[:, None]], axis=1, dtype=dtype)

    def update(self, product: Floats) -> Floats:
        """Given M·columns, the factor F of the projection of M, which is 11ᵀ/N + FFᵀ."""
        self._sound(product[:, -1])
        sigma = self.threshold - self.depth
        W = product[:, :-1] - sigma * self.vectors
        W -= np.full(len(W), 1 / len(W)) @ W
        squares, Q = np.linalg.eigh(W.T @ W)
        lengths = np.sqrt(np.maximum(squares[::-1], 1e-30))
        self.vectors = W @ (Q[:, ::-1] / lengths)
        return self._factor(sigma + lengths)

    def _sound(self, product: Floats) -> None:
        """A step of the power method on θI − M."""
        probe = self.threshold * self.probe - product
        probe -= self.vectors @ (probe @ self.vectors) + probe.sum() / len(probe)
        reach = float(probe @ probe) ** 0.5
        if reach:
            self.probe = probe / reach + self.stir
        self.depth = max(1.05 * reach, 2 * self.threshold, 0.95 * self.depth)

    def decompose(self, M: Floats) -> Floats:
        """The same factor from all of M, which costs less once the rank is high."""
        floor = -1 - 2 * float(np.linalg.norm(M))
        values, vectors = np.linalg.eigh(without_ones(np.asarray(M, np.float64), floor))
        self.vectors = vectors[:, :0:-1]
        return self._factor(values[:0:-1])

    @property
    def is_wide(self) -> bool:
        """Whether `decompose` is the better way."""
        N, width = self.vectors.shape
        return N < 32 or width > 0.6 * N

    def rescale(self, factor: float) -> None:
        """Follow the part of the spectrum below the threshold when it is multiplied by this."""
        self.threshold *= factor
        self.depth *= factor

    def _factor(self, values: Floats) -> Floats:
        # The weights clip(w − θ, 0, 1) must sum to k − 1, and the sum is piecewise linear in θ.
        knots = np.sort(np.concatenate([values, values - 1]))[::-1]
        sums = np.minimum(np.maximum(values - knots[:, None], 0), 1) @ np.ones(len(values))
        self.threshold = float(np.interp(self.k - 1, sums, knots))
        weights = np.minimum(values[values > self.threshold] - self.threshold, 1)
        factor = self.vectors[:, : len(weights)] * np.sqrt(weights)
        # Vectors just below the threshold come and go, and are slow to find again.
        self._resize(int(np.count_nonzero(values > self.threshold - 0.02 * self.depth)))
        return factor

    def _resize(self, rank: int) -> None:
        N, width = self.vectors.shape
        wanted = min(rank + SPARE + rank // 12, N - 1)
        if width > wanted + 2:
            self.vectors = self.vectors[:, :wanted].copy()
        elif width < wanted - 1:
            fresh = self.rng.standard_normal((N, wanted - width))
            self.vectors = self._widened(self.vectors, fresh)

    @staticmethod
    def _widened(V: Floats, extra: Floats) -> Floats:
        extra = extra - extra.mean(axis=0)
        extra -= V @ (V.T @ extra)
        return np.hstack([V, np.linalg.qr(extra).Q])
