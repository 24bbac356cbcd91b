"""Optimal potentials against the local field, as in Figs. 7 and 8."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from phasediag.arrays import Floats
from phasediag.plot.labels import typeset
from phasediag.plot.style import DASHES, add_legend, styled_figure


def draw_wells(gamma: Floats, potentials: Mapping[str, Floats], title: str) -> Figure:
    """Each potential, shifted to V(0) = 0 and scaled as the axis says, with its minima marked."""
    with styled_figure(5.2, 3.8) as figure:
        axes = figure.add_subplot()
        handles = []
        for (name, value), dashes in zip(potentials.items(), DASHES, strict=False):
            handles += axes.plot(gamma, value, linestyle=dashes, label=typeset(name))
            lowest = value <= value.min() + 1e-9
            axes.plot(gamma[lowest], value[lowest], "o", color=handles[-1].get_color())
        depth = min(value.min() for value in potentials.values())
        axes.set(
            xlim=gamma[[0, -1]],
            ylim=(1.2 * depth, -1.2 * depth),
            xlabel=typeset("local field γ"),
            ylabel=r"$[V_\mathrm{opt}(\gamma) - V_\mathrm{opt}(0)]\;R^2/(1 - R^2)$",
        )
        add_legend(figure, handles, title)
    return figure
