"""A simulation's points, with the smooth theory that the file does not hold."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from phasediag.plot.lines import series
from phasediag.plot.overlaps import Theory, draw_overlaps
from phasediag.plot.view import Axis, View
from phasediag.studies.estimators import ESTIMATORS, theory_curves
from phasediag.studies.laws import law_family

_POINTS = 800


def plot_simulation(view: View, x: Axis) -> Figure:
    lines = series(view, x)
    return draw_overlaps(view, x, {place: _theory(view, x, values) for _, place, values in lines})


def _theory(view: View, x: Axis, values: dict[str, Any]) -> Theory:
    low = (
        0
        if x.name == "alpha" and not x.log and x.values.min() < x.values.max() / 4
        else x.values.min()
    )
    across = (np.geomspace if x.log else np.linspace)(low, x.values.max(), _POINTS)
    point = view.held | values | {x.name: across}
    follows = ESTIMATORS[point["estimator"]].follows
    if follows is None:
        return Theory(across, np.full(_POINTS, np.nan))
    family = law_family(view.result.config.get("law"))
    law = family.make({p.name: np.asarray(point[p.name], float) for p in family.parameters})
    return Theory(
        across, np.broadcast_to(theory_curves(law, np.asarray(point["alpha"]))[follows], _POINTS)
    )
