"""The look that every figure shares, and saving."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from phasediag.errors import InputError, require_folder, write_file

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#000000"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, YELLOW)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DASHES: tuple[Any, ...] = ("-", (0, (4, 2)), (0, (6, 1.5, 1, 1.5)), (0, (1.2, 1.2)))
FORMATS = ("png", "pdf", "svg")

_STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "font.family": "STIXGeneral",  # ships with matplotlib, and has the Greek letters
    "mathtext.fontset": "stix",
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.formatter.min_exponent": 3,
    "legend.fontsize": 9.5,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "phasediag",
}


@contextmanager
def styled_figure(width: float = 5.2, height: float = 4.0) -> Iterator[Figure]:
    """A figure to draw on inside the block. It needs no display."""
    with mpl.rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


def check_figure_path(path: Path) -> None:
    """Refuse, before any work, a path that `save_figure` could not write."""
    if path.suffix.lower().lstrip(".") not in FORMATS:
        raise InputError(f"{path}: not a figure's name. End it in .png, .pdf or .svg.")
    require_folder(path)


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write PNG, PDF or SVG, by the path's suffix."""
    path = Path(path)
    check_figure_path(path)
    drawn = BytesIO()
    with mpl.rc_context(_STYLE):
        figure.savefig(drawn, format=path.suffix.lower().lstrip("."))
    write_file(path, drawn.getvalue())


def literal(text: str) -> str:
    """Users' text, escaped so that matplotlib does not read it as mathematics."""
    return text.replace("$", r"\$")


def add_legend(figure: Figure, handles: Sequence[Artist], title: str = "") -> None:
    """The title above the axes and the legend below them, where neither can cover anything."""
    width = figure.get_figwidth()
    if title:
        figure.suptitle(title, fontsize="medium", wrap=True)
    if handles:
        longest = max(len(re.sub(r"\\[a-z]+|[${}_]", "", str(h.get_label()))) for h in handles)
        columns = max(1, min(len(handles), int(width / (0.5 + 0.062 * longest))))
        rows = -(-len(handles) // columns)
        figure.set_figheight(figure.get_figheight() + 0.19 * rows)
        options: Any = {"columnspacing": 1.2, "handletextpad": 0.6, "labelspacing": 0.35}
        figure.legend(
            handles=handles, loc="outside lower center", ncols=-(-len(handles) // rows), **options
        )
