"""Branch and bound: cut until the bound stalls, then split on a pair of points."""

from math import inf

import numpy as np

from phasediag.kmeans.descent import better
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.proof.node import ROUND, SLACK, Node
from phasediag.kmeans.relaxation.bracket import Progress
from phasediag.kmeans.rounding import round_factor
from phasediag.kmeans.sdp import relative_gap

PATIENCE = 3
HEADWAY = 0.15


class Tree:
    """The open nodes and the best clustering. `lower` holds wherever `grow` is stopped."""

    def __init__(self, root: Node, best: Partition, tol: float, rng: np.random.Generator) -> None:
        self.best, self.tol, self.rng = best, tol, rng
        self.open = [root]
        self.closed = inf
        """The least bound among the nodes that are done with."""
        self.steps, self.nodes = 0, 1

    @property
    def lower(self) -> float:
        """No clustering has a smaller Tr(DX)."""
        return min([self.closed, *(node.lower for node in self.open)])

    @property
    def goal(self) -> float:
        return 2 * self.best.sse * (1 - self.tol)

    @property
    def slack(self) -> float:
        return 2 * self.best.sse * self.tol * SLACK

    def grow(self, max_steps: int, progress: Progress | None) -> None:
        """Work on the node with the least bound, until all meet the goal or the steps run out."""
        while self.open and self.steps < max_steps:
            node = min(self.open, key=lambda node: node.hoped)
            if node.hoped >= self.goal + self.slack or self._stalled(node):
                node.prove(self.slack)
            if node.lower >= self.goal or node.is_leaf:
                self._close(node)
            elif self._stalled(node):
                self._branch(node)
            else:
                steps = min(ROUND, max_steps - self.steps)
                node.tighten(steps, self.rng)
                self.steps += steps
                if len(node.estimates) % 3 == 0:
                    self.best = round_factor(self.best, node.factor(self.best.weights), self.rng)
                if progress:
                    hoped = min([self.closed, *(node.hoped for node in self.open)])
                    progress(self.steps, relative_gap(hoped, 2 * self.best.sse))

    def prove(self) -> None:
        """Prove the estimates that are outstanding."""
        for node in self.open:
            node.prove(self.slack)

    def _stalled(self, node: Node) -> bool:
        if len(node.estimates) <= PATIENCE:
            return False
        before, now = max(node.estimates[:-PATIENCE]), max(node.estimates)
        return now - before < HEADWAY * (self.goal - before)

    def _close(self, node: Node) -> None:
        if node.is_leaf:
            self.best = better(self.best, self.best.relabelled(node.groups))
        self.closed = min(self.closed, node.lower)
        self.open.remove(node)

    def _branch(self, node: Node) -> None:
        i, j = node.undecided_pair()
        if i != j:  # or else every pair is apart, and no clustering is left
            self.open += [node.together(i, j), node.apart(i, j)]
            self.nodes += 2
        self.open.remove(node)
