"""ADMM between the semidefinite and the entrywise constraints of the k-means SDP.

X obeys the first and Y the second. The state is the one matrix U = Y + S/ρ, where S ≤ D is the
dual variable and ρ the penalty: S/ρ = min(U, D/ρ). Holding S, and not the multiplier D − S, keeps
far pairs from swamping the precision, so that most steps can run in float32.
"""

import numpy as np

from phasediag.arrays import Bools, Floats
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.relaxation.anderson import Anderson
from phasediag.kmeans.relaxation.spectrum import Spectrum

RELAXATION = 1.8
START_PENALTY = 15  # in units of z, the multiplier of the trace
STRIDE = 5  # steps between extrapolations
STRIP = 2**15  # entries worked on at a time, to stay in the cache


class Admm:
    """The iteration, started from a good partition."""

    def __init__(
        self, points: Floats, D: Floats, start: Partition, rng: np.random.Generator
    ) -> None:
        self.D, self.steps = D, 0
        self.unit, axes = _principal_axes(points, start)
        S = _dual_guess(points, D, start, self.unit)
        self.penalty = START_PENALTY * self.unit
        S /= self.penalty
        S += start.matrix()
        self.U = S
        self.factor = start.indicators()
        k = len(start.sizes)
        self.spectrum = Spectrum(np.hstack([self.factor[:, 1:], axes]), k, 1 / START_PENALTY, rng)
        self.set_precision(np.float32)

    def set_precision(self, dtype: type[np.floating]) -> None:
        """Go on in float32 or float64."""
        self.U = self.U.astype(dtype)
        self.limit = np.empty_like(self.U)
        self._set_limit()
        self.anderson = Anderson(self.U)
        N = len(self.U)
        height = min(N, max(STRIP // N, 64))
        first, second = np.empty((2, height, N), dtype)
        self.strips = [
            (slice(top, top + height), first[: N - top], second[: N - top])
            for top in range(0, N, height)
        ]

    def scale_penalty(self, factor: float) -> None:
        """Multiply ρ, keeping Y and S."""
        for rows, S, _ in self.strips:
            np.minimum(self.U[rows], self.limit[rows], out=S)
            S *= 1 / factor - 1
            self.U[rows] += S
        self.penalty *= factor
        self._set_limit()
        self.spectrum.rescale(1 / factor)
        self.anderson.restart(self.U)

    def advance(self, steps: int, afresh: bool) -> None:
        """Take this many steps. With `afresh`, the first finds its eigenvectors from scratch."""
        for _ in range(steps):
            self.factor = self._project(afresh or self.spectrum.is_wide)
            afresh = False
            self._absorb(self.factor)
            self._level_rows()
            self.steps += 1
            if self.steps % STRIDE == 0:
                self.anderson.extrapolate(self.U)

    def dual(self) -> Floats:
        """S, symmetric and at most D in every entry."""
        S = np.minimum(self.U, self.limit)
        S = np.multiply(S + S.T, self.penalty / 2, dtype=np.float64)
        return np.minimum(S, self.D, out=S)

    def support(self) -> Bools:
        """Where Y is positive."""
        return self.limit < self.U

    def _set_limit(self) -> None:
        with np.errstate(over="ignore"):  # an infinite limit is one that U never meets
            np.divide(self.D, self.penalty, out=self.limit, casting="same_kind")

    def _project(self, dense: bool) -> Floats:
        """Project M = Y − S/ρ to get the factor of X, and take Y's share out of U."""
        V = self.spectrum.columns(self.U.dtype)
        result = np.empty_like(self.U if dense else V, order="C")
        for rows, M, Y in self.strips:
            U = self.U[rows]
            np.minimum(U, self.limit[rows], out=M)
            np.subtract(U, M, out=Y)
            np.subtract(Y, M, out=M)
            result[rows] = M if dense else M @ V
            Y *= RELAXATION
            U -= Y
        return self.spectrum.decompose(result) if dense else self.spectrum.update(result)

    def _absorb(self, factor: Floats) -> None:
        """Add X's share to U."""
        F = np.empty((len(factor), factor.shape[1] + 1), self.U.dtype)
        F[:, 0], F[:, 1:] = len(F) ** -0.5, factor
        self._add_product(F, RELAXATION * F.T)

    def _level_rows(self) -> None:
        """A Newton step towards unit row sums of Y, by adding y1ᵀ + 1yᵀ to U.

        X cannot see the change, but without it the row sums ring for a time that grows with k.
        """
        pair = np.ones((2, len(self.U)), self.U.dtype)
        y, ones = pair
        for rows, S, Y in self.strips:
            U = self.U[rows]
            np.subtract(U, np.minimum(U, self.limit[rows], out=S), out=Y)
            positives = np.greater(U, S, out=S) @ ones
            y[rows] = (1 - Y @ ones) / (2 * positives + 2)
        self._add_product(pair.T, pair[::-1].copy())

    def _add_product(self, left: Floats, right: Floats) -> None:
        for rows, product, _ in self.strips:
            U = self.U[rows]
            U += np.matmul(left[rows], right, out=product)


def _principal_axes(points: Floats, start: Partition) -> tuple[float, Floats]:
    """A guess of z, and the directions within clusters that X is likely to take up."""
    N, k = len(points), len(start.sizes)
    members = [np.flatnonzero(start.labels == a) for a in range(k)]
    svds = [np.linalg.svd(points[rows] - points[rows].mean(axis=0), False) for rows in members]
    z = 2 * float(start.sizes @ [svd.S[0] ** 2 for svd in svds]) / N
    blocks = []
    for rows, svd in zip(members, svds, strict=True):
        count = int(np.count_nonzero(np.square(svd.S[:12]) > 0.15 * z))
        blocks.append(np.zeros((N, count)))
        blocks[-1][rows] = svd.U[:, :count]
    return z, np.hstack(blocks)


def _dual_guess(points: Floats, D: Floats, start: Partition, z: float) -> Floats:
    """S as it would be if the partition were optimal and its clusters far apart."""
    labels = start.labels
    y = np.square(points - start.centroids[labels]).sum(axis=1) + z / (2 * start.sizes[labels])
    S = np.minimum(D, y[:, None] + y)
    np.copyto(S, D, where=labels[:, None] == labels)
    return S
