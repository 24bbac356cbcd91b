"""The SDP with cuts, for the clusterings that keep some pairs together and others apart."""

from typing import Self

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.kmeans.partition import sum_by
from phasediag.kmeans.points import DISTANCE_ERROR
from phasediag.kmeans.proof.cuts import Cuts
from phasediag.kmeans.proof.separation import violated
from phasediag.kmeans.relaxation.admm import Admm
from phasediag.kmeans.relaxation.dual import Floor
from phasediag.kmeans.relaxation.problem import Problem
from phasediag.kmeans.relaxation.spectrum import Spectrum

PENALTY = 4.5  # ρ with cuts, in units of z
ROUND = 40  # steps between two searches for cuts


class Node:
    """A set of clusterings, none with a Tr(DX) below its `floor`.

    Points that stay together are merged into one, and `groups` names it for each original point.
    """

    def __init__(self, cuts: Cuts, groups: Ints, floor: Floor) -> None:
        self.cuts, self.admm, self.groups, self.floor = cuts, cuts.admm, groups, floor
        if self.is_leaf:  # X can only be the identity
            self.floor = Floor(float(np.trace(self.admm.problem.D)) * (1 - DISTANCE_ERROR))
        self.estimates: list[float] = []
        """What the bound seemed to be after each round."""

    @classmethod
    def root(cls, admm: Admm, floor: Floor) -> Self:
        """All the clusterings, going on from an iteration without cuts."""
        admm.set_penalty(PENALTY)
        admm.set_precision(np.float32)
        cuts = Cuts(admm, np.zeros((0, 3), dtype=np.intp), np.zeros(0))
        return cls(cuts, np.arange(len(admm.U)), floor)

    @property
    def is_leaf(self) -> bool:
        """Whether only k points are left, and so one clustering."""
        return len(self.admm.U) == self.admm.problem.k

    def tighten(self, steps: int, rng: np.random.Generator) -> None:
        """One round: renew the cuts, take some steps and estimate the bound."""
        admm = self.admm
        self.cuts = self.cuts.renewed(violated(admm.factor, admm.problem.u, rng))
        for _ in range(steps):
            self.cuts.step()
            admm.step()
        bound = admm.dual_bound(self.cuts.ceiling())
        self.estimates.append(bound.estimate)
        self.floor.offer(bound)

    def factor(self, weights: Floats) -> Floats:
        """The factor of X over the original points, which have these weights."""
        shares = np.sqrt(weights / np.bincount(self.groups, weights)[self.groups])
        return shares[:, None] * self.admm.factor[self.groups]

    def undecided_pair(self) -> tuple[int, int]:
        """The two points that X is furthest from putting either together or apart."""
        problem = self.admm.problem
        F = self.admm.factor
        X = F @ F.T
        Z = X / np.outer(problem.u, problem.u)
        own = Z.diagonal()
        doubt = np.minimum(Z, (own[:, None] + own) / 2 - Z) * np.outer(problem.u, problem.u)
        doubt[np.isinf(problem.D) | np.eye(len(X), dtype=bool)] = -np.inf
        i, j = divmod(int(doubt.argmax()), len(X))
        return i, j

    def apart(self, i: int, j: int) -> "Node":
        """The clusterings that part these two points."""
        return self.merged(np.arange(len(self.admm.U)), (i, j))

    def together(self, i: int, j: int) -> "Node":
        """The clusterings that join these two points."""
        index = np.arange(len(self.admm.U))
        index[j] = i
        return self.merged(index - (index > j))

    def merged(self, groups: Ints, apart: tuple[int, int] | None = None) -> "Node":
        """The clusterings that keep each of these groups whole, going on from this iteration."""
        admm, problem, n = self.admm, self.admm.problem, int(groups.max()) + 1
        masses = np.bincount(groups, problem.u**2)
        shares = problem.u / np.sqrt(masses[groups])

        def fold(rows: Floats) -> Floats:
            return sum_by(groups, n, shares, rows)

        D = fold(fold(problem.D).T)
        if apart:
            D[apart] = D[apart[::-1]] = np.inf
        u = np.sqrt(masses / masses.mean())
        old = admm.spectrum
        spectrum = Spectrum(fold(old.vectors), u, problem.k, old.threshold, old.rng)
        spectrum.depth = old.depth
        child = Admm(
            Problem(np.minimum(D, D.T), u, problem.k),
            fold(fold(admm.U).T),
            spectrum,
            admm.unit,
            admm.penalty,
        )
        child.factor = fold(admm.factor)
        triples = groups[self.cuts.triples]
        mu = self.cuts.mu * shares[self.cuts.triples[:, 0]] ** 2
        return Node(Cuts(child, triples, mu), groups[self.groups], Floor(self.floor.proved))
