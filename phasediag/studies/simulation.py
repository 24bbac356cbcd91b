"""`study: simulation`: estimators on sampled patterns, beside their theory."""

import json
from dataclasses import replace
from functools import lru_cache, partial
from math import nan

import numpy as np

from phasediag.arrays import Floats
from phasediag.errors import InputError
from phasediag.kmeans.points import MAX_POINTS
from phasediag.simulation.moments import MAX_STEPS
from phasediag.simulation.sampling import pattern_count, sample_patterns
from phasediag.studies.curves import ALPHA
from phasediag.studies.shared.estimators import ESTIMATORS, Trial, theory_curves
from phasediag.studies.shared.laws import law_family
from phasediag.studies.shared.models import Models
from phasediag.studies.shared.outputs import Point, point_by_point
from phasediag.studies.shared.seeds import generator
from phasediag.sweep.study import Block, Choice, Number, Options, Output, Study
from phasediag.theory.laws.law import Law

TEMPLATE = f"""\
# Estimators on P = alpha × n sampled patterns in n dimensions, against the theory.
study: simulation
law: two-cluster
fixed: {{rho: 1.4, sigma: 0.5, n: 500}}
grid:
  # {", ".join(ESTIMATORS)}
  estimator: [pca, amp]
  alpha: {{start: 0.25, stop: 3, step: 0.25}}
trials: 10
seed: 0
"""

PARAMETERS = (
    Choice("estimator", "estimator", tuple(ESTIMATORS)),
    Number("n", "dimension N", minimum=2, integer=True),
    replace(ALPHA, exclusive=True),
)
OUTPUTS = (
    Output("overlap", "overlap R"),
    Output("overlap_theory", "overlap R in theory"),
    Output("converged", "estimator converged", "int8", ("false", "true")),
    Output("iterations", "iterations", "int32"),
)


def build(options: Options) -> Study:
    law = options.get("law")
    family = law_family(law)
    names = sorted(parameter.name for parameter in family.parameters)

    def check(block: Block) -> None:
        family.check(block)
        count = pattern_count(block["n"], block["alpha"])[block["estimator"] == "kmeans-sdp"]
        if (count > MAX_POINTS).any():
            raise InputError(
                f"kmeans-sdp takes up to {MAX_POINTS} patterns, and alpha × n reaches "
                f"{count.max():.0f}. Lower n or alpha."
            )

    def one_trial(point: Point) -> dict[str, float]:
        values = tuple((name, float(point[name])) for name in names)
        n, alpha = int(point["n"]), float(point["alpha"])
        one, theory = _law_and_theory(json.dumps(law), values, alpha)
        rng = generator(int(point["seed"]), int(point["trial"]), n, alpha, *dict(values).values())
        patterns, axis = sample_patterns(one, n, alpha, rng)
        estimator = ESTIMATORS[str(point["estimator"])]
        found = estimator.run(Trial(patterns, one, theory, axis if estimator.informed else None))
        overlap = float(found.direction @ axis)
        return {
            "overlap": overlap if estimator.knows_sign(one) else abs(overlap),
            "overlap_theory": theory.get(estimator.follows, nan),
            "converged": found.converged,
            "iterations": found.iterations,
        }

    study = Models.of({"law": law}).study(
        PARAMETERS, OUTPUTS, partial(point_by_point, one_trial, OUTPUTS)
    )
    return replace(
        study,
        block_points=1,
        prefer="processes",
        random=True,
        check=check,
        memory=_memory,
        cost=_entries,
    )


@lru_cache(maxsize=1024)  # the trials of a point share them
def _law_and_theory(
    law: str, values: tuple[tuple[str, float], ...], alpha: float
) -> tuple[Law, dict[str, float]]:
    one = law_family(json.loads(law)).at({name: np.array([x]) for name, x in values}).single()
    return one, {name: float(r) for name, r in theory_curves(one, np.array(alpha)).items()}


def _entries(block: Block) -> Floats:
    return pattern_count(block["n"], block["alpha"]) * block["n"]


def _memory(block: Block) -> float:
    """The patterns, the Lanczos basis, some vectors over the patterns and, if used, the SDP."""
    count = pattern_count(block["n"], block["alpha"])
    sdp = np.where(block["estimator"] == "kmeans-sdp", 100 * count**2 + 48 * _entries(block), 0)
    return float((4 * _entries(block) + 8.0 * MAX_STEPS * block["n"] + 400 * count + sdp).max())
