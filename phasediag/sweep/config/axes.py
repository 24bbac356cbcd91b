"""An axis of the grid: a list, or a range whose values are each the float nearest their decimal."""

from dataclasses import replace
from decimal import Context, Decimal
from fractions import Fraction
from itertools import accumulate, repeat
from math import lcm
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.sweep.config.values import keyed, one_value, within
from phasediag.sweep.study import Choice, Number, Parameter

MAX_AXIS = 10_000_000

_EXAMPLE = "{start: 0, stop: 1, num: 11}"
_NUM = Number("num", "number of values", 1, MAX_AXIS, integer=True)
_STEP = Number("step", "distance between values")
_SCALE = Choice("scale", "spacing", ("linear", "log"))


def resolve_axis(parameter: Parameter, given: Any) -> tuple[Any, Array]:
    """The axis as a config writes it, in one spelling, and its values."""
    resolved: Any
    if given is None or given in ([], {}):
        raise InputError(f"the axis is empty. Give a list of values, or {_EXAMPLE}.")
    if not isinstance(given, dict):
        listed = given if isinstance(given, list) else [given]
        resolved = [one_value(parameter, value) for value in listed]
        values, remedy = np.array(resolved), "List each once, and write decimals as 0.5, not 0,5."
    elif isinstance(parameter, Number):
        resolved = _resolve_range(parameter, given)
        values, remedy = _range_values(parameter, resolved), "Use fewer values or a wider range."
    else:
        raise InputError(f"expected a list of names, such as [{parameter.choices[0]}].")
    ordered = np.sort(values)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if repeated.size:
        raise InputError(f"the value {repeated[0]} is repeated. {remedy}")
    return resolved, values


def _resolve_range(parameter: Number, given: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Parameter] = {
        "start": parameter,
        "stop": parameter,
        "num": _NUM,
        "step": replace(_STEP, integer=parameter.integer),
        "scale": _SCALE,
    }
    keyed(given, "key", fields, _EXAMPLE)
    if not {"start", "stop"} <= given.keys() or ("num" in given) == ("step" in given):
        raise InputError(f"a range needs start, stop, and either num or step, as in {_EXAMPLE}.")
    resolved = {}
    for key, field in fields.items():
        if key in given:
            with within(key):
                resolved[key] = one_value(field, given[key])
    if resolved.get("scale") == "linear":
        del resolved["scale"]
    return resolved


def _range_values(parameter: Number, axis: dict[str, Any]) -> Array:
    start, stop = Fraction(str(axis["start"])), Fraction(str(axis["stop"]))
    if "scale" in axis and ("step" in axis or start * stop <= 0):
        raise InputError("a log scale needs num, and a start and a stop of one sign, neither 0.")
    count = axis.get("num") or _count_steps(start, stop, Fraction(str(axis["step"]))) + 1
    if count == 1:
        if start != stop:
            raise InputError("num: 1 cannot include both ends. Use 2 or more, or a list.")
        return np.array([axis["start"]])
    if "scale" in axis:
        values = _geometric(Decimal(str(axis["start"])), Decimal(str(axis["stop"])), count)
        return np.rint(values).astype(np.int64) if parameter.integer else values
    step = (stop - start) / (count - 1)
    if not parameter.integer:
        return _arithmetic(start, step, count)
    if step.denominator != 1:
        raise InputError(
            f"{parameter.name} is a whole number, but the step is {float(step):g}. "
            "Change num, or give step."
        )
    return int(start) + int(step) * np.arange(count)


def _count_steps(start: Fraction, stop: Fraction, step: Fraction) -> int:
    if step == 0 or (step < 0 and start < stop):
        raise InputError("the step does not lead from start to stop. Make it positive.")
    steps = abs((stop - start) / step)
    if steps >= MAX_AXIS:
        raise InputError(f"an axis may have at most {MAX_AXIS:,} values. Use a larger step.")
    # The slack admits a step such as 0.3333333333333333.
    if abs(steps - round(steps)) > steps / 10**14:
        reached = start + (stop - start) * (int(steps) or 1) / steps
        raise InputError(
            f"steps of {float(step)} do not land on {float(stop)}, and both ends are included. "
            f"Use stop: {float(reached)}, or give num."
        )
    return round(steps)


def _arithmetic(start: Fraction, step: Fraction, count: int) -> Array:
    """Each value is one division of whole numbers, and so is rounded only once."""
    scale = lcm(start.denominator, step.denominator)
    first, stride = int(start * scale), int(step * scale)
    if max(scale, abs(first) + abs(stride) * count) <= 2**53:
        return (first + stride * np.arange(count)) / scale
    return np.fromiter(((first + stride * i) / scale for i in range(count)), float, count)


def _geometric(start: Decimal, stop: Decimal, count: int) -> Array:
    """In 34 digits, so that 0.001 is hit exactly, and every machine gets the same floats."""
    wide = Context(prec=34)
    ratio = wide.power(wide.divide(stop, start), wide.divide(1, count - 1))
    values = accumulate(repeat(ratio, count - 1), wide.multiply, initial=start)
    return np.fromiter(map(float, values), float, count)
