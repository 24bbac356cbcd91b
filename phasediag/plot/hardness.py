"""Where learning is impossible, hard and easy, against α along one parameter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from phasediag.arrays import Floats
from phasediag.plot.labels import typeset
from phasediag.plot.lines import FEW, broken_at_jumps, mark_missing
from phasediag.plot.raster import set_up_axis
from phasediag.plot.regions import (
    swatch,
)
from phasediag.plot.style import BLUE, GREEN, VERMILION, add_legend, styled_figure
from phasediag.plot.view import Axis, View

_REGIONS = {
    "impossible": ("#d4d4d4", "impossible: R = 0"),
    "hard": ("#f7d58f", "hard: AMP trails Bayes"),
    "easy": ("#e9f4fb", "easy: AMP is optimal"),
}
_THRESHOLDS = {
    "alpha_c": ("black", "-", "onset α_c"),
    "alpha_1": (GREEN, ":", "metastable branch α_1"),
    "alpha_g": (BLUE, "-", "Bayesian jump α_G"),
    "alpha_2": (VERMILION, "--", "jump of AMP α_2"),
}

Band = tuple[Floats, Floats, Floats]
"""Places along the axis, and α at the bottom and the top there."""


def draw_hardness(view: View, x: Axis, bands: Sequence[Band] = ()) -> Figure:
    """The regions and first thresholds along one axis. `bands` are the hard ranges, if given."""
    order = np.argsort(x.values)
    across = x.values[order]
    alpha = {name: view.mean(name)[0][order] for name in _THRESHOLDS}
    learnable = np.fmin(alpha["alpha_c"], alpha["alpha_g"])
    # The scale follows where learning starts, since α_c and α_2 may diverge.
    anchors = np.concatenate([learnable, alpha["alpha_g"], alpha["alpha_1"]])
    anchors = anchors[np.isfinite(anchors) & (anchors > 0)]
    low, high = (anchors.min() / 2, 8 * np.quantile(anchors, 0.97)) if anchors.size else (0.1, 10)
    alpha = {name: np.clip(value, low / 10, high * 10) for name, value in alpha.items()}
    fills: list[tuple[str, Band]] = [
        ("easy", (across, alpha["alpha_c"].clip(max=low), np.full(across.size, high))),
        ("impossible", (across, np.full(across.size, low), np.clip(learnable, low, high))),
        *(("hard", band) for band in bands or [(across, alpha["alpha_g"], alpha["alpha_2"])]),
    ]
    with styled_figure(5.6, 3.9) as figure:
        axes = figure.add_subplot()
        for name, (places, bottom, top) in fills:
            axes.fill_between(places, bottom, top.clip(max=high), color=_REGIONS[name][0], lw=0)
        handles: list[Artist] = [swatch(*region) for region in _REGIONS.values()]
        for name, (colour, dashes, label) in _THRESHOLDS.items():
            if ((alpha[name] > low) & (alpha[name] < high)).any():
                marker = "o" if across.size <= FEW else None
                line = broken_at_jumps(across, np.log(alpha[name]))
                style: Any = {"color": colour, "linestyle": dashes, "marker": marker}
                handles += axes.plot(line[0], np.exp(line[1]), label=typeset(label), **style)
        set_up_axis(axes, "x", x)
        axes.set(
            yscale="log",
            ylim=(low, high),
            xlim=across[[0, -1]],
            ylabel=typeset("patterns per dimension α"),
        )
        add_legend(figure, handles + mark_missing(axes, view, x), view.title())
    return figure
