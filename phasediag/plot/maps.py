"""One output over two axes: named regions for flags, and a colour scale for numbers."""

from collections.abc import Mapping

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from phasediag.arrays import Array, Floats
from phasediag.plot.labels import is_overlap, setting
from phasediag.plot.raster import resample, show_image
from phasediag.plot.regions import (
    MISSING,
    as_bytes,
    draw_regions,
    flag_legend,
    swatch,
    with_missing,
)
from phasediag.plot.style import add_legend, styled_figure
from phasediag.plot.view import Axis, View

_NO_VALUE = "#e6e6e6"


def colour_scale(values: Floats, linear: bool) -> ScalarMappable:
    """Linear, or logarithmic for positive values that span decades, as thresholds do."""
    finite = values[np.isfinite(values)]
    finite = finite if finite.size else np.array([0.0, 1.0])
    low, high = np.quantile(finite[:: 1 + finite.size // 50_000], [0.02, 0.98])
    if low > 0 and high > 30 * low and not linear:
        norm: Normalize = LogNorm(max(finite.min(), low / 3), min(finite.max(), high * 3))
    else:
        norm = Normalize(finite.min(), finite.max())
    return ScalarMappable(norm, mpl.colormaps["viridis"].with_extremes(bad=_NO_VALUE))


def add_colour_bar(figure: Figure, scale: ScalarMappable, values: Floats, label: str) -> None:
    low, high = scale.get_clim()
    under, over = (values < low).any(), (values > high).any()
    extend = ("neither", "min", "max", "both")[under + 2 * over]
    figure.colorbar(scale, ax=figure.axes, label=label, extend=extend)


def colours_of(
    view: View, scale: ScalarMappable, values: Floats
) -> tuple[Array, dict[int, Artist]]:
    """RGBA bytes of each point, and swatches for the points that have no value."""
    # Infinity is off the scale, not missing from it.
    colours = scale.to_rgba(np.clip(values, *scale.get_clim()).ravel(), bytes=True)
    colours = colours.reshape(*values.shape, 4)
    state = with_missing(view, np.isnan(values).astype(np.int8))
    swatches: dict[int, Artist] = {}
    for code, (colour, name) in zip(
        (1, -2, -1), ((_NO_VALUE, "does not exist"), *MISSING), strict=True
    ):
        if (state == code).any():
            colours[state == code], swatches[code % 4] = as_bytes([colour]), swatch(colour, name)
    return colours, swatches


def draw_map(view: View, name: str, across: Axis, up: Axis, panels: Axis | None = None) -> Figure:
    """A map of one output, or a row of them with one for each value of `panels`."""
    views = [view.at(panels, i) for i in range(panels.values.size)] if panels else [view]
    columns = len(views) if len(views) <= 3 else -(-len(views) // 2)
    rows = -(-len(views) // columns)
    flags = view.result.outputs[name].flags
    with styled_figure(2 + 3.4 * columns, 1.2 + 3.3 * rows) as figure:
        swatches: dict[int, Artist] = {}
        if not flags:
            values = view.mean(name)[0]
            scale = colour_scale(values, is_overlap(name))
        for i, part in enumerate(views):
            axes = figure.add_subplot(rows, columns, i + 1)
            if flags:
                codes = upright(part, up, with_missing(part, part.commonest(name)))
                swatches |= draw_regions(axes, across, up, codes, flag_legend(flags))[1]
            else:
                colours, found = colours_of(part, scale, part.mean(name)[0] if panels else values)
                packed = upright(part, up, colours.view(np.uint32))  # a quarter of the lookups
                show_image(axes, packed[resample(axes, across, up)].view(np.uint8))
                swatches |= found
            if panels:
                axes.set_title(setting(panels.name, part.held[panels.name]))
        if not flags:
            add_colour_bar(figure, scale, values, view.label(name))
        finish(figure, view.title(), swatches)
    return figure


def upright(view: View, up: Axis, values: Array) -> Array:
    """Values over a view's two axes, with `up` first."""
    return values if view.axes[0].name == up.name else values.swapaxes(0, 1)


def finish(figure: Figure, title: str, swatches: Mapping[int, Artist]) -> None:
    add_legend(figure, [swatches[key] for key in sorted(swatches)], title)
