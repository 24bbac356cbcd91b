"""A model's thresholds, in words."""

from collections.abc import Mapping, Sequence
from math import inf, isnan
from textwrap import fill
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phasediag.theory.whole_curve import Jump

_WITH_NO_JUMP = {
    "variance": "Learning sets in smoothly, and the data differs from noise mainly in variance.",
    "continuous": "Learning improves smoothly with more data, with no jump.",
    "unlearnable": "The data is no different from noise along the axis, so no amount of it helps.",
}
_THRESHOLDS = {
    "alpha_1": "a state of overlap r_1 = {r_1} appears, metastable until alpha_g",
    "alpha_g": "the best estimator (Bayes) jumps to overlap r_g = {r_g}",
    "alpha_2": "message passing, with no hint of the axis, jumps too",
}


def explain(
    title: str, values: Mapping[str, Any], jumps: Sequence["Jump"], exact_from: float
) -> str:
    """The phase, then the thresholds in the order in which more data meets them.

    `exact_from` is the α from which the Bayesian overlap is 1.
    """
    overlaps = {name: _overlap(values[name]) for name in ("r_1", "r_g")}
    meanings = {name: text.format(**overlaps) for name, text in _THRESHOLDS.items()}
    meanings["alpha_c"] = {
        0: "any amount of data adds some overlap",
        inf: "the variance is that of the noise, so PCA never finds the axis",
    }.get(values["alpha_c"], "overlap 0 turns unstable, and PCA starts to find the axis")
    if values["alpha_2"] == inf:
        meanings["alpha_2"] = "message passing, with no hint of the axis, never finds it"
    if values["alpha_1"] == values["alpha_g"]:
        meanings["alpha_1"] = f"a state of overlap r_1 = {overlaps['r_1']} appears"
    names = [name for name in ("alpha_c", *_THRESHOLDS) if not isnan(values[name])]
    story = f"{_story(values)} {_recovery(exact_from, jumps)}"
    lines = [title, f"phase: {values['phase']}", fill(story, 100), ""]
    lines.append("With alpha = P/N patterns per dimension:")
    lines += [
        f"  {name} = {values[name]:<10.6g} {meanings[name]}"
        for name in sorted(names, key=values.__getitem__)
    ]
    if len(jumps) > len(_THRESHOLDS):
        lines += ["", "Those are the first jumps. All of them:"]
        lines += [
            f"  {j.curve:<7} at alpha = {j.alpha:<10.6g} "
            f"from {_overlap(j.r_from)} to {_overlap(j.r_to)}"
            for j in jumps
        ]
    return "\n".join(lines)


def _overlap(value: float) -> str:
    """Six digits, and never 1 unless it is."""
    return "almost 1" if 0.9999995 <= value < 1 else f"{value:.6g}"


def _story(values: Mapping[str, Any]) -> str:
    """What the best estimator does. The phase alone only says when the metastable state comes."""
    if values["phase"] in _WITH_NO_JUMP:
        return _WITH_NO_JUMP[values["phase"]]
    if values["alpha_g"] <= values["alpha_c"]:
        return "A high overlap appears with a jump, before any smooth onset."
    smoothly = "Learning sets in smoothly at alpha_c, and jumps to a higher overlap at alpha_g."
    if values["phase"] == "first_order_below":
        return f"{smoothly} Only the metastable branch comes first."
    return smoothly


def _recovery(exact_from: float, jumps: Sequence["Jump"]) -> str:
    if exact_from == inf:
        return ""
    easy_from = max([exact_from, *(jump.alpha for jump in jumps if jump.curve == "r_amp")])
    if jumps and not any(jump.curve == "r_amp" for jump in jumps):
        easy_from = inf
    start = "possible at once" if exact_from == 0 else f"impossible below alpha = {exact_from:.6g}"
    if easy_from == inf:
        return f"Exact recovery is {start}, and never easy."
    hard = f" hard up to {easy_from:.6g}," * (easy_from > exact_from)
    return f"Exact recovery is {start},{hard} and easy above."
