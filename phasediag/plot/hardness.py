"""Where learning is impossible, hard and easy, against α along one parameter."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from phasediag.plot.labels import typeset
from phasediag.plot.lines import FEW, mark_missing
from phasediag.plot.maps import swatch
from phasediag.plot.raster import set_up_axis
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


def draw_hardness(view: View, x: Axis) -> Figure:
    """The regions and thresholds of a sweep of the phases with one axis."""
    order = np.argsort(x.values)
    across = x.values[order]
    alpha = {name: view.mean(name)[0][order] for name in _THRESHOLDS}
    learnable = np.fmin(alpha["alpha_c"], alpha["alpha_g"])
    # The scale follows where learning starts, since α_c and α_2 may diverge.
    anchors = np.concatenate([learnable, alpha["alpha_g"], alpha["alpha_1"]])
    anchors = anchors[np.isfinite(anchors) & (anchors > 0)]
    low, high = (anchors.min() / 2, 8 * np.quantile(anchors, 0.97)) if anchors.size else (0.1, 10)
    alpha = {name: np.clip(value, low / 10, high * 10) for name, value in alpha.items()}
    bounds = {
        "easy": (alpha["alpha_c"].clip(max=low), high),
        "impossible": (low, np.clip(learnable, low, high)),
        "hard": (alpha["alpha_g"], alpha["alpha_2"]),
    }
    with styled_figure(5.6, 3.9) as figure:
        axes = figure.add_subplot()
        for name, (bottom, top) in bounds.items():
            axes.fill_between(across, bottom, top, color=_REGIONS[name][0], linewidth=0)
        handles: list[Artist] = [swatch(*region) for region in _REGIONS.values()]
        for name, (colour, dashes, label) in _THRESHOLDS.items():
            if ((alpha[name] > low) & (alpha[name] < high)).any():
                marker = "o" if across.size <= FEW else None
                handles += axes.plot(
                    across,
                    alpha[name],
                    color=colour,
                    linestyle=dashes,
                    marker=marker,
                    label=typeset(label),
                )
        set_up_axis(axes, "x", x)
        axes.set(
            yscale="log",
            ylim=(low, high),
            xlim=across[[0, -1]],
            ylabel=typeset("patterns per dimension α"),
        )
        add_legend(figure, handles + mark_missing(axes, view, x), view.title())
    return figure
