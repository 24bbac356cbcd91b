"""Measured overlaps as points, over the curves of the theory."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from phasediag.arrays import Floats
from phasediag.plot.labels import setting, settings
from phasediag.plot.lines import broken_at_jumps, mark_missing, series
from phasediag.plot.raster import set_up_axis
from phasediag.plot.style import COLOURS, DASHES, MARKERS, add_legend, styled_figure
from phasediag.plot.view import Axis, View

Theory = Callable[[dict[str, Any]], tuple[Floats, Floats]]
"""The smooth curve, as x and R, for a line of points with these values on the other axes."""


def draw_overlaps(view: View, x: Axis, theory: Theory) -> Figure:
    """One marker for each N, and one colour for each value of the other axes."""
    mean, error = view.mean("overlap")
    unconverged = view.unconverged() > 0
    names: list[str] = []
    markers: dict[Any, str] = {}
    with styled_figure() as figure:
        axes = figure.add_subplot()
        handles: list[Artist] = []
        for at, across, values in series(view, x):
            marker = markers.setdefault(values.pop("n", None), MARKERS[len(markers) % len(MARKERS)])
            name = settings(values) or view.held["estimator"]
            i = names.index(name) if name in names else len(names)
            # Later markers are smaller, so that estimators which agree do not hide each other.
            style: Any = {"color": COLOURS[i % len(COLOURS)], "markersize": max(6.5 - 1.3 * i, 3)}
            if name not in names:
                names.append(name)
                curve = broken_at_jumps(*theory(values))
                dashes = DASHES[i % len(DASHES)] if np.isfinite(curve[1]).any() else ""
                axes.plot(*curve, linestyle=dashes, linewidth=1.1, **style)
                handles += axes.plot([], [], marker="o", linestyle=dashes, label=name, **style)
            y, hollow = mean[at], unconverged[at]
            axes.vlines(across, y - error[at], y + error[at], color=style["color"], linewidth=0.9)
            axes.plot(across[~hollow], y[~hollow], marker, **style)
            axes.plot(across[hollow], y[hollow], marker, markerfacecolor="white", **style)

        keys = {setting("n", n): (marker, "0.3") for n, marker in markers.items() if n is not None}
        keys |= {"some did not converge": ("o", "white")} if unconverged.any() else {}
        for label, (marker, face) in keys.items():
            handles += axes.plot([], [], marker, color="0.3", markerfacecolor=face, label=label)
        set_up_axis(axes, "x", x)
        axes.set(ylabel="overlap $R$ (lines: theory)", ylim=(min(-0.03, axes.get_ylim()[0]), 1.03))
        add_legend(figure, handles + mark_missing(axes, view, x), view.title())
    return figure
