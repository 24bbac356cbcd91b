"""The estimators of `study: simulation`, and the curve that each should follow."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Floats
from phasediag.simulation.amp import amp
from phasediag.simulation.descent import minimize_optimal
from phasediag.simulation.estimate import Estimate
from phasediag.simulation.moments import hebb, pca
from phasediag.simulation.sdp import kmeans_sdp
from phasediag.theory.curves import hebb_overlap, learning_curves
from phasediag.theory.laws.law import Law
from phasediag.theory.laws.mixture import Mixture


class Trial(NamedTuple):
    """What an estimator is given. `hint` is the true axis for the informed ones, and else None."""

    patterns: Floats
    law: Law
    theory: dict[str, float]
    hint: Floats | None


class Estimator(NamedTuple):
    run: Callable[[Trial], Estimate]
    follows: str
    """Its key in `theory_curves`, or empty if it has no theory."""
    knows_sign: Callable[[Law], bool] = lambda law: not law.is_symmetric
    informed: bool = False


def theory_curves(law: Law, alpha: Floats) -> dict[str, Floats]:
    """Every curve that an estimator can follow."""
    curves = learning_curves(law, alpha)
    found = {name: getattr(curves, name) for name in ("r_opt", "r_bayes", "r_amp", "r_pca")}
    return found | {"r_hebb": hebb_overlap(law.mean, alpha)}


def _hebb(trial: Trial) -> Estimate:
    found = hebb(trial.patterns)
    return Estimate(-found.direction, True, 0) if trial.law.mean < 0 else found


def _amp(trial: Trial) -> Estimate:
    return amp(trial.patterns, trial.law, trial.hint)


def _potential(trial: Trial) -> Estimate:
    # Aim at the branch within reach or, where that is R = 0, at the paper's optimum.
    within_reach = trial.theory["r_amp" if trial.hint is None else "r_opt"]
    design = float(np.clip(within_reach or trial.theory["r_opt"], 0.1, 0.9999))
    return minimize_optimal(trial.patterns, trial.law, design, trial.hint)


def _kmeans_sdp(trial: Trial) -> Estimate:
    clusters = len(trial.law.components()[0]) if isinstance(trial.law, Mixture) else 2
    return kmeans_sdp(trial.patterns, max(clusters, 2))


ESTIMATORS = {
    "pca": Estimator(lambda t: pca(t.patterns, bool(t.law.excess < 0)), "r_pca", lambda _: False),
    "hebb": Estimator(_hebb, "r_hebb", lambda law: bool(law.mean != 0)),
    "amp": Estimator(_amp, "r_amp"),
    "amp-informed": Estimator(_amp, "r_opt", informed=True),
    "potential": Estimator(_potential, "r_amp"),
    "potential-informed": Estimator(_potential, "r_opt", informed=True),
    "kmeans-sdp": Estimator(_kmeans_sdp, "", lambda _: False),
}
