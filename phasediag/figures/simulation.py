"""A simulation's points, with the smooth theory that the file does not hold."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from phasediag.arrays import Floats
from phasediag.plot.overlaps import draw_overlaps
from phasediag.plot.view import Axis, View
from phasediag.studies.shared.estimators import ESTIMATORS, theory_curves
from phasediag.studies.shared.laws import law_family

_POINTS = 600


def plot_simulation(view: View, x: Axis) -> Figure:
    family = law_family(view.result.config.get("law"))
    across = (np.geomspace if x.log else np.linspace)(x.values.min(), x.values.max(), _POINTS)

    def theory(values: dict[str, Any]) -> tuple[Floats, Floats]:
        point: dict[str, Any] = view.held | values | {x.name: across}
        law = family.make({p.name: np.asarray(point[p.name], float) for p in family.parameters})
        curves = theory_curves(law, np.asarray(point["alpha"]))
        overlap = curves.get(ESTIMATORS[point["estimator"]].follows, np.nan)
        return across, np.broadcast_to(overlap, _POINTS)

    return draw_overlaps(view, x, theory)
