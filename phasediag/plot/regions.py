"""Flags as coloured regions, with the two colours that mark missing points."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from phasediag.arrays import Array
from phasediag.plot.labels import typeset
from phasediag.plot.raster import resample, show_image
from phasediag.plot.style import COLOURS, PURPLE, VERMILION
from phasediag.plot.view import Axis, View
from phasediag.sweep.layout import DONE, FAILED

Legend = Sequence[tuple[str, str]]
"""The colour and the name of each flag."""

MISSING = ((VERMILION, "failed"), (PURPLE, "not run"))  # they index as -2 and -1
PHASES = {
    "variance": ("#eef4fb", "S: variance learning, from α_c"),
    "continuous": ("#ffffff", "continuous learning, from α_c"),
    "first_order_above": ("#6e6e6e", "onset at α_c, then a jump at α_1 > α_c"),
    "first_order_below": ("#c9c9c9", "a jump first, at α_1 < α_c"),
    "unlearnable": ("#000000", "nothing to learn"),
}


def flag_legend(flags: Sequence[str]) -> Legend:
    safe = [colour for colour in COLOURS if colour not in (VERMILION, PURPLE)]
    return [
        PHASES.get(flag, (safe[i % len(safe)], flag.replace("_", " ")))
        for i, flag in enumerate(flags)
    ]


def swatch(colour: str, name: str) -> Patch:
    return Patch(facecolor=colour, edgecolor="black", linewidth=0.5, label=typeset(name))


def as_bytes(colours: Sequence[str]) -> Array:
    return np.rint(255 * to_rgba_array(list(colours))).astype(np.uint8)


def with_missing(view: View, flags: Array) -> Array:
    """The flags, with -2 where the point failed and -1 where it was not run."""
    lacking = np.where((view.status == FAILED).any(axis=-1), -2, -1).astype(np.int8)
    return np.where((view.status == DONE).any(axis=-1), flags, lacking)


def draw_regions(
    axes: Axes, across: Axis, up: Axis, flags: Array, legend: Legend, outline: bool = True
) -> tuple[Array, dict[int, Artist]]:
    """Paint flags shaped (up, across). Returns them by pixel, and swatches of those in sight."""
    legend = [*legend, ("black", ""), *MISSING]
    pixels = flags[resample(axes, across, up)]
    shown = pixels.copy()
    if outline:
        edge = (pixels[2:, 1:-1] != pixels[:-2, 1:-1]) | (pixels[1:-1, 2:] != pixels[1:-1, :-2])
        shown[1:-1, 1:-1][edge] = -3
    palette = as_bytes([colour for colour, _ in legend]).view(np.uint32)[:, 0]
    show_image(axes, palette[shown][..., None].view(np.uint8))
    seen = np.unique(pixels[::5, ::5]).tolist()
    return pixels, {flag % len(legend): swatch(*legend[flag]) for flag in seen}
