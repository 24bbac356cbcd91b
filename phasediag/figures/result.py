"""The figure that suits a result, by its study and by the axes that are left."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from math import prod
from pathlib import Path

from matplotlib.figure import Figure

from phasediag.errors import InputError, unknown
from phasediag.figures.fig6 import Lines, draw_phase_diagram, overlay_lines
from phasediag.figures.hardness import plot_hardness
from phasediag.plot.lines import draw_lines
from phasediag.plot.maps import draw_map, upright
from phasediag.plot.regions import (
    with_missing,
)
from phasediag.plot.scatter import draw_scatter
from phasediag.plot.view import Axis, View, select
from phasediag.studies.shared.laws import LAWS, law_family
from phasediag.sweep.config.names import canonical
from phasediag.sweep.results import Result, open_result

_SHORT = 6  # an axis this short is drawn as so many lines or panels
_MAX_LINES = 24
_ALL_OUTPUTS = ("curves", "boundaries")  # studies whose outputs belong on one plot of lines


def plot_result(
    *results: Result | str | Path,
    show: str | Sequence[str] = (),
    at: Mapping[str, object] | None = None,
) -> Figure:
    """Draw a result, as `phasediag plot` does. A second, of `study: boundaries`, is laid over it.

    `show` names the outputs to draw, and `at` holds axes at one value.
    """
    if not results:
        raise InputError("there is nothing to draw. Give a result, or its path.")
    with ExitStack() as stack:
        opened = [
            r if isinstance(r, Result) else stack.enter_context(open_result(r)) for r in results
        ]
        main, *others = sorted(opened, key=lambda result: result.config["study"] == "boundaries")
        names = [canonical(name) for name in ([show] if isinstance(show, str) else show)]
        for name in names:
            if name not in main.outputs:
                raise unknown("output", name, main.outputs)
        return _draw(select(main, at or {}), names, _lines(others))


def _lines(results: list[Result]) -> Lines:
    """The lines of the results that are to lie over the first."""
    match results:
        case []:
            return {}
        case [result] if result.config["study"] == "boundaries" and "sigma" in result.long_names:
            return {name: result[name] for name in ("sigma", *result.outputs)}
    raise InputError(
        "only one sweep of `study: boundaries` over sigma can lie over another result. "
        "Plot the others apart."
    )


def _draw(view: View, names: list[str], lines: Lines) -> Figure:
    if not view.axes:
        raise InputError("one point makes no figure. `phasediag show --csv` prints it.")
    name = names[0] if names else next(iter(view.result.outputs))
    plane = _plane(view, name)
    if lines and not (plane and _is_paper_plane(view, *plane)):
        raise InputError(
            "the lines lie in the (rho, sigma) plane of the two-cluster law. "
            "Give a result with those two axes."
        )
    if len(names) > 1 and any(view.result.outputs[name].flags for name in names):
        raise InputError("an output of named values needs a figure to itself. Give one --show.")
    if plane is None:
        return _along_one_axis(view, names, name)
    if len(names) > 1:
        raise InputError("a map shows one output. Give one --show, or hold an axis with --at.")
    return _over_plane(view, name, *plane, lines)


def _plane(view: View, name: str) -> tuple[Axis, Axis] | None:
    """The axes across and up, if this is best drawn as a map."""
    numeric = [axis for axis in view.axes if axis.is_numeric]
    if view.rows is not None:
        pair = [*numeric, *(axis for axis in view.axes if not axis.is_numeric)][:2]
    elif view.result.outputs[name].flags:
        pair = sorted(view.axes, key=lambda axis: (not axis.is_numeric, -axis.values.size))[:2]
    else:
        pair = sorted(numeric, key=lambda axis: -axis.values.size)[:2]
        if {axis.name for axis in pair} != {"rho", "sigma"}:
            pair = [axis for axis in pair if axis.values.size > _SHORT]
    if len(pair) < 2:
        return None
    order = [axis.name for axis in view.axes]
    # Rows go up, except that the paper has σ across, and α is what one climbs.
    up, across = sorted(
        pair, key=lambda a: (a.name != "alpha", a.name == "sigma", order.index(a.name))
    )
    return across, up


def _is_paper_plane(view: View, across: Axis, up: Axis) -> bool:
    two_cluster = law_family(view.result.config.get("law")) is LAWS["two-cluster"]
    return two_cluster and (across.name, up.name) == ("sigma", "rho")


def _over_plane(view: View, name: str, across: Axis, up: Axis, lines: Lines) -> Figure:
    rest = [axis for axis in view.axes if axis.name not in (across.name, up.name)]
    if len(rest) > (view.rows is None) or (rest and rest[0].values.size > _SHORT):
        raise _too_many(rest)
    if view.rows is not None:
        figure = draw_scatter(view, name, across, up)
    elif name == "phase" and _is_paper_plane(view, across, up):
        phase = upright(view, up, with_missing(view, view.commonest(name)))
        return draw_phase_diagram(across, up, phase, lines, view.title())
    else:
        figure = draw_map(view, name, across, up, *rest)
    for axes in figure.axes:
        if lines and axes.get_label() != "<colorbar>":
            axes.set_autoscale_on(False)
            overlay_lines(axes, lines)
    return figure


def _along_one_axis(view: View, names: list[str], name: str) -> Figure:
    study = view.result.config["study"]
    x = max(
        view.axes,
        key=lambda a: (a.is_numeric, a.values.size > _SHORT, a.name == "alpha", a.values.size),
    )
    rest = [axis for axis in view.axes if axis.name != x.name]
    if prod(axis.values.size for axis in rest) > _MAX_LINES:
        raise _too_many(rest)
    if study == "phases" and not names:
        return plot_hardness(view, x)
    if study == "simulation" and (names or [name]) == ["overlap"] and x.is_numeric:
        from phasediag.figures.simulation import plot_simulation

        return plot_simulation(view, x)
    return draw_lines(
        view, names or (list(view.result.outputs) if study in _ALL_OUTPUTS else [name]), x
    )


def _too_many(rest: list[Axis]) -> InputError:
    remedy = " ".join(f"--at {axis.name}={axis.values[axis.values.size // 2]}" for axis in rest)
    return InputError(f"too many axes vary for one figure. Hold some, as in: {remedy}")
