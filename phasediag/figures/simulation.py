"""Measured overlaps as points, over the curves of the theory."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from phasediag.arrays import Floats
from phasediag.errors import InputError
from phasediag.figures.views import options_of
from phasediag.plot.axis import apply_limits
from phasediag.plot.captions import add_captions
from phasediag.plot.lines import broken_at_jumps, draw_series, finish_axes
from phasediag.plot.series import Series, Style, Styles, all_series
from phasediag.plot.style import DASHES, Page, styled_figure
from phasediag.plot.titles import title
from phasediag.plot.view import View

_POINTS = 600


def draw_simulation(views: Sequence[View], along: str, page: Page) -> Figure:
    """Points are joined where there are several sizes, so that each can be followed."""
    lines = all_series(views, along)
    with styled_figure(page=page) as figure:
        axes = figure.add_subplot()
        styles = Styles(lines)
        drawn: list[tuple[Series, Style]] = []
        curves: dict[str, Line2D] = {}
        for line in lines:
            group = styles.groups.index(line.group)
            # Later markers are smaller, so that estimators which agree do not hide each other.
            style = styles.of(line) | {"markersize": max(6.5 - 1.1 * group, 3.2), "linestyle": ""}
            if styles.sizes:
                style |= {"markersize": 4, "linestyle": "-", "linewidth": 0.8}
            drawn.append((line, draw_series(axes, line, along, style)))
            if line.group not in curves:
                alone = styles.sizes and len(styles.groups) == 1
                (curves[line.group],) = axes.plot(
                    *_theory(line, along),
                    color="black" if alone else styles.of(line, shaded=False)["color"],
                    linestyle=DASHES[(group + bool(styles.sizes)) % len(DASHES)],
                    linewidth=1.1,
                    zorder=2.5 if alone else 1.9,
                )
        known = {n: curve for n, curve in curves.items() if np.isfinite(curve.get_ydata()).any()}
        keys = styles.keys(drawn)
        for key in keys:
            if isinstance(key, Line2D) and (curve := known.get(str(key.get_label()))):
                key.set_linestyle(
                    DASHES[
                        (styles.groups.index(str(key.get_label())) + bool(styles.sizes))
                        % len(DASHES)
                    ]
                )
        if known and len(curves) == 1:
            (curve,) = known.values()
            curve.set_label("theory")
            keys.append(curve)
        keys += finish_axes(axes, lines, along)
        if known and len(curves) > 1 and not styles.sizes:
            axes.set_ylabel(f"{axes.get_ylabel()} (lines: theory)")
        axes.set_ylim(min(-0.03, axes.get_ylim()[0]), 1.03)
        apply_limits(axes, page)
        add_captions(figure, keys, title(views))
    return figure


def theory_overlap(options: Style, block: Style) -> Floats:
    from phasediag.studies.shared.estimators import ESTIMATORS, theory_curves
    from phasediag.studies.shared.laws import law_family

    curves = theory_curves(law_family(options.get("law")).at(block), block["alpha"])
    return curves.get(ESTIMATORS[block["estimator"][0]].follows, np.nan * block["alpha"])


def _theory(line: Series, along: str) -> list[Floats]:
    """A smooth curve or, if the law was a Python object, the theory that the result holds."""
    view, x = line.view, line.view.axis(along)
    across = (np.geomspace if x.log else np.linspace)(x.values.min(), x.values.max(), _POINTS)
    values = view.held | line.values
    block = {name: np.full(_POINTS, value) for name, value in values.items()} | {along: across}
    try:
        return broken_at_jumps(across, theory_overlap(options_of(view.result), block))
    except InputError:
        if "overlap_theory" not in view.result.outputs:
            return [np.empty(0), np.empty(0)]
        return [line.x, view.mean(view.parse("overlap_theory"))[0][line.at]]
