"""The modern view of a sweep, with the hard ranges of later loops, which the file does not hold."""

import numpy as np
from matplotlib.figure import Figure

from phasediag.plot.hardness import draw_hardness
from phasediag.plot.view import Axis, View
from phasediag.studies.shared.laws import law_family
from phasediag.theory.curves import hard_ranges

_MOST_LAWS = 600  # more than a figure resolves


def plot_hardness(view: View, x: Axis) -> Figure:
    family = law_family(view.result.config.get("law"))
    looped = np.isfinite(view.mean("alpha_g")[0])
    if family.closed_form or not looped.any():  # two clusters have one loop at most
        return draw_hardness(view, x)
    order = np.argsort(x.values)[:: 1 + x.values.size // _MOST_LAWS]
    across, at = x.values[order], np.flatnonzero(looped[order])
    point = {p.name: np.full(at.size, view.held.get(p.name, 0.0)) for p in family.parameters}
    found = np.array(hard_ranges(family.at(point | {x.name: across[at]})))
    ranges = np.full((*found.shape[:2], across.size), np.nan)
    ranges[..., at] = found
    # A range changes its number where a loop is born, so each law gets a column of its own.
    edges = np.concatenate([across[:1], (across[1:] + across[:-1]) / 2, across[-1:]]).repeat(2)[
        1:-1
    ]
    starts, stops = ranges.repeat(2, axis=-1)
    bands = [(edges, start, stop) for start, stop in zip(starts, stops, strict=True)]
    return draw_hardness(view, x, bands if len(bands) > 1 else ())
