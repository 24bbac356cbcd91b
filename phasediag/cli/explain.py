"""A law's thresholds, in words."""

from collections.abc import Mapping, Sequence
from math import inf, isnan
from textwrap import fill
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phasediag.theory.whole_curve import Jump

_PHASES = {
    "variance": "Learning sets in smoothly, and the best cost is a single well or hill, as in PCA.",
    "continuous": "Learning improves smoothly with more data, with no jump.",
    "first_order_above": "Learning sets in smoothly, and later jumps to a high overlap.",
    "first_order_below": "A high overlap appears with a jump, before any smooth onset.",
    "unlearnable": "The data is standard normal along the axis too, so no amount of it helps.",
}
_THRESHOLDS = {
    "alpha_1": "a state of overlap r_1 = {r_1:.6g} appears, metastable until alpha_g",
    "alpha_g": "the best estimator (Bayes) jumps to overlap r_g = {r_g:.6g}",
    "alpha_2": "message passing, with no hint of the axis, jumps too",
}


def explain(title: str, values: Mapping[str, Any], jumps: Sequence["Jump"]) -> str:
    """The phase, then the thresholds in the order in which more data meets them."""
    meanings = {name: text.format(**values) for name, text in _THRESHOLDS.items()}
    meanings["alpha_c"] = {
        0: "the mean is not 0, so any amount of data gives some overlap",
        inf: "the variance is that of the noise, so PCA never finds the axis",
    }.get(values["alpha_c"], "overlap 0 turns unstable, and PCA starts to find the axis")
    if values["alpha_2"] == inf:
        meanings["alpha_2"] = "message passing, with no hint of the axis, never finds it"
    names = [name for name in ("alpha_c", *_THRESHOLDS) if not isnan(values[name])]
    lines = [title, f"phase: {values['phase']}", fill(_PHASES[values["phase"]], 100), ""]
    lines.append("With alpha = P/N patterns per dimension:")
    lines += [
        f"  {name} = {values[name]:<10.6g} {meanings[name]}"
        for name in sorted(names, key=values.__getitem__)
    ]
    if len(jumps) > len(_THRESHOLDS):
        lines += ["", "Those are the first jumps. All of them:"]
        lines += [
            f"  {j.curve:<7} at alpha = {j.alpha:<10.6g} from {j.r_from:.6g} to {j.r_to:.6g}"
            for j in jumps
        ]
    return "\n".join(lines)
