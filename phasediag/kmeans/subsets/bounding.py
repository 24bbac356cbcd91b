"""A lower bound alone, from labels that are already good: no search and no upper bound."""

from dataclasses import dataclass

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.kmeans.descent import hartigan
from phasediag.kmeans.partition import Partition
from phasediag.kmeans.points import count_distinct
from phasediag.kmeans.proof.node import ROUND, Node
from phasediag.kmeans.relaxation.admm import Admm
from phasediag.kmeans.relaxation.dual import Floor, bound_without_iterating
from phasediag.kmeans.relaxation.problem import Problem
from phasediag.kmeans.rounding import denoising_shares
from phasediag.kmeans.sdp import Seed

WARM_UP = 20  # steps before any cuts
PENALTY = 6  # ρ for those, in units of z


@dataclass(frozen=True)
class Bound:
    """A sum of squares that no clustering goes below, and the points times the last X."""

    lower: float
    denoised: Floats


def bound_from_labels(
    points: Floats,
    labels: Ints,
    k: int,
    *,
    steps: int,
    weights: Floats | None = None,
    tol: float = 1e-3,
    cuts: bool = True,
    seed: Seed = 0,
) -> Bound:
    """Bound every split of these points into k clusters, within this many steps.

    It stops early within `tol` of the labels' own. They may leave clusters empty.
    """
    if count_distinct(points, k + 1) <= k:
        return Bound(0.0, points)
    rng = np.random.default_rng(seed)
    start = hartigan(Partition.of(points, labels, k, weights))
    problem = Problem.of(start)
    upper = 2 * start.sse
    floor = Floor(bound_without_iterating(problem, start))
    if floor.reaches(upper, tol):
        return Bound(floor.proved / 2, start.centroids[start.labels])
    admm = Admm.starting_at(problem, start, PENALTY, rng)
    for _ in range(warm_up := min(WARM_UP, steps // 4)):
        admm.step()
    node = Node.root(admm, floor)
    rounds = max(round((steps - warm_up) / ROUND), 1)
    for _ in range(rounds):
        node.tighten((steps - warm_up) // rounds, rng if cuts else None)
        if floor.reaches(upper, tol):
            break
    denoised = denoising_shares(admm.factor, admm.factor, start.weights) @ points
    return Bound(floor.prove(upper, tol) / 2, denoised)
