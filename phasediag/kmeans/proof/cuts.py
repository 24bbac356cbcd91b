"""Triangle cuts: if a point shares a cluster with two others, those two share it too.

With Zᵢⱼ = Xᵢⱼ/uᵢuⱼ, every clustering has Zᵢⱼ + Zᵢₕ − Zⱼₕ − Zᵢᵢ ≤ 0, for an apex i and any j and h.
Write these as A(X) ≤ 0. For multipliers λ ≥ 0, any S ≤ D + A*λ then gives a lower bound. So cuts
change only ADMM's limit, to D/ρ + A*μ with μ = λ/ρ, and only on the entries that they touch.
"""

import numpy as np
from scipy.sparse import csr_array

from phasediag.arrays import Floats, Ints
from phasediag.kmeans.relaxation.admm import Admm

SIGNS = np.array([1, 1, -1, -1])  # of the entries ij, ih, jh and ii
NEWTON_STEPS = 2


class Cuts:
    """Cuts on one ADMM iteration: rows (i, j, h) of `triples`, with multipliers `mu`.

    A cut that is given twice counts once, with its first multiplier. One that repeats a point is
    dropped.
    """

    def __init__(self, admm: Admm, triples: Ints, mu: Floats) -> None:
        self.admm = admm
        N, u = len(admm.U), admm.problem.u
        i, j, h = triples.T
        j, h = np.minimum(j, h), np.maximum(j, h)
        order = np.unique((i * N + j) * N + h, return_index=True)[1]  # sorts them by apex too
        order = order[((i != j) & (i != h) & (j != h))[order]]
        i, j, h = i[order], j[order], h[order]
        self.triples, self.mu = np.column_stack([i, j, h]), mu[order].astype(np.float32)
        self.firsts = np.flatnonzero(np.diff(i, prepend=-1))
        self.counts = np.diff(self.firsts, append=len(i))

        rows, columns = np.column_stack([i, i, j, i]), np.column_stack([j, h, h, i])
        cells = np.minimum(rows, columns) * N + np.maximum(rows, columns)
        self.entries, places = np.unique(cells.ravel(), return_inverse=True)
        self.mirrors = self.entries % N * N + self.entries // N
        coefficients = SIGNS * (u[i] ** 2)[:, None] / (u[rows] * u[columns])
        self.exact = csr_array(
            (coefficients.ravel(), places, np.arange(0, len(places) + 1, 4)),
            shape=(len(i), len(self.entries)),
        )
        self.shares = np.where(self.entries == self.mirrors, 1, 0.5)  # of an entry and its mirror
        self.A = self.exact.astype(np.float32)
        self.adjoint = self.A.T.copy()
        self.adjoint.data *= self.shares[self.adjoint.indices]

        # The step lengths invert a diagonal bound on AA*, but for the apexes' own entries.
        sizes = abs(self.exact)
        loads = sizes.sum(axis=0) * np.where(self.shares < 1, self.shares, 0)
        self.tau = (1 / (sizes @ loads)).astype(np.float32)
        self._apply()

    def set_penalty(self, penalty: float) -> None:
        """Set ρ to penalty × z, keeping λ."""
        before = self.admm.penalty
        self.admm.set_penalty(penalty)
        self.mu *= before / self.admm.penalty
        self._apply()

    def step(self) -> None:
        """One projected gradient step on μ, towards the nearest Y that obeys the cuts."""
        if not len(self.mu):
            return
        Y = np.maximum(self.admm.U.take(self.entries) - self.limit, 0)
        free = self.mu + self.tau * (self.A @ Y)
        # All cuts of an apex share its diagonal entry, which moves by the total change x of their
        # multipliers. Newton's method finds the x that is consistent.
        before, x = self._by_apex(self.mu), np.zeros(len(self.firsts), np.float32)
        mu = np.maximum(free, 0)
        for _ in range(NEWTON_STEPS):
            x += (self._by_apex(mu) - before - x) / (1 + self._by_apex(self.tau * (mu > 0)))
            mu = np.maximum(free - self.tau * np.repeat(x, self.counts), 0)
        self.mu = mu
        self._write(self.base + self.adjoint @ mu)

    def renewed(self, triples: Ints) -> "Cuts":
        """These cuts without the idle ones, and with new ones."""
        self._write(self.base)
        active = self.mu > 0
        mu = np.concatenate([self.mu[active], np.zeros(len(triples))])
        return Cuts(self.admm, np.vstack([self.triples[active], triples]), mu)

    def ceiling(self) -> Floats:
        """D + A*λ in float64, less all that rounding could have added to A*λ."""
        lam = self.mu.astype(np.float64) * self.admm.penalty
        rounding = (len(lam) + 16) * np.finfo(np.float64).eps * (abs(self.exact).T @ lam)
        ceiling = self.admm.problem.D.copy()
        flat = ceiling.reshape(-1)
        flat[self.entries] += self.shares * (self.exact.T @ lam - rounding)
        flat[self.mirrors] = flat[self.entries]
        return ceiling

    def _apply(self) -> None:
        with np.errstate(over="ignore"):  # an infinite limit is one that U never meets
            self.base = (self.admm.problem.D.take(self.entries) / self.admm.penalty).astype(
                np.float32
            )
        self._write(self.base + self.adjoint @ self.mu)

    def _by_apex(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.firsts)

    def _write(self, limit: Floats) -> None:
        self.limit = limit
        flat = self.admm.limit.reshape(-1)
        flat[self.entries] = flat[self.mirrors] = limit
