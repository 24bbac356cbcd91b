"""A list of points over two of their parameters, coloured by one output."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from phasediag.plot.labels import is_overlap
from phasediag.plot.maps import add_colour_bar, colour_scale, colours_of, finish
from phasediag.plot.raster import set_up_axis
from phasediag.plot.regions import (
    MISSING,
    as_bytes,
    flag_legend,
    swatch,
    with_missing,
)
from phasediag.plot.style import styled_figure
from phasediag.plot.view import Axis, View


def draw_scatter(view: View, name: str, across: Axis, up: Axis) -> Figure:
    flags = view.result.outputs[name].flags
    with styled_figure(5.6, 4.2) as figure:
        axes = figure.add_subplot()
        if flags:
            legend, codes = (
                [*flag_legend(flags), *MISSING],
                with_missing(view, view.commonest(name)),
            )
            colours = as_bytes([colour for colour, _ in legend])[codes]
            swatches: dict[int, Artist] = {
                c % len(legend): swatch(*legend[c]) for c in np.unique(codes).tolist()
            }
        else:
            values = view.mean(name)[0]
            scale = colour_scale(values, is_overlap(name))
            colours, swatches = colours_of(view, scale, values)
            add_colour_bar(figure, scale, values, view.label(name))
        size = float(np.clip(4e4 / len(colours), 2, 45))
        axes.scatter(
            across.positions,
            up.positions,
            size,
            colours / 255,
            edgecolors="black",
            linewidths=size / 90,
            rasterized=size < 45,
        )
        set_up_axis(axes, "x", across)
        set_up_axis(axes, "y", up)
        finish(figure, view.title(), swatches)
    return figure
