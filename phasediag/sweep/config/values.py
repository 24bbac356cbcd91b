"""Checking one value of a config against what its parameter allows."""

from collections.abc import Collection
from math import inf, isfinite
from reprlib import repr as brief
from typing import Any

from phasediag.errors import InputError, unknown
from phasediag.sweep.config.names import canonical
from phasediag.sweep.study import Choice, Number, Parameter

_ENTRY = Number("entry", "entry of a table")
_LARGEST_WHOLE = 2**63 - 1


class within:  # a class, since a generator is slow for long lists of points
    """Say where the bad input is: in which file, or under which key."""

    def __init__(self, place: str) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, InputError):
            raise InputError(f"{self._place}: {error}") from None


def keyed(value: Any, kind: str, known: Collection[str], example: str) -> dict[str, Any]:
    """A mapping that has only known keys."""
    if not isinstance(value, dict):
        raise InputError(f"expected names and values, as in `{example}`, not {_show(value)}.")
    for key in value:
        if ":" in key or "=" in key:
            raise InputError(f"cannot read '{key}'. Write `name: value`, with a space.")
        if key not in known:
            other = " For others, change `study` or `law`." * (kind == "parameter")
            raise InputError(f"{unknown(kind, key, known)}{other}")
    return value


def fixed_value(parameter: Parameter, value: Any) -> Any:
    if not isinstance(value, list | dict):
        return one_value(parameter, value)
    if isinstance(parameter, Choice) and parameter.or_table:
        return _table(value)
    raise InputError("expected one value. Move it under `grid` to sweep over several.")


def one_value(parameter: Parameter, value: Any) -> Any:
    if isinstance(parameter, Number):
        return number(parameter, value)
    for choice in parameter.choices:
        if isinstance(value, str) and canonical(value) == canonical(choice):
            return choice
    raise unknown(parameter.name, value, parameter.choices)


def number(parameter: Number, value: Any) -> float:
    """The value as a float, or as an int if the parameter is whole."""
    result = _real(value)
    if parameter.integer:
        if not result.is_integer() or abs(result) > _LARGEST_WHOLE:
            raise InputError(f"expected a whole number below 2^63, not {_show(value)}.")
        result = value if isinstance(value, int) else int(result)
    low, high = parameter.minimum, parameter.maximum
    if not (low < result < high if parameter.exclusive else low <= result <= high):
        raise InputError(f"{_show(value)} is out of range. Use {_allowed(parameter)}.")
    return result


def _real(value: Any) -> float:
    try:
        result = float(value.replace("−", "-") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        result = inf
    if isinstance(value, bool) or not isfinite(result):
        hint = "Write it as 0.5 or 1e-3"
        if isinstance(value, str) and "," in value:
            hint = "Write a decimal as 0.5, and a list as [1, 2]"
        raise InputError(f"expected a finite number, not {_show(value)}. {hint}.")
    return result + 0.0  # one zero, with no sign


def _allowed(parameter: Number) -> str:
    above, below = (">", "<") if parameter.exclusive else ("≥", "≤")
    bounds = ((above, parameter.minimum), (below, parameter.maximum))
    return " and ".join(
        f"{parameter.name} {sign} {bound:.15g}" for sign, bound in bounds if isfinite(bound)
    )


def _table(rows: Any) -> list[list[float]]:
    if not rows or not all(isinstance(row, list) and row for row in rows):
        raise InputError("expected a name, or rows of numbers such as [[0, 1], [1, 0]].")
    if len({len(row) for row in rows}) > 1:
        raise InputError("the rows differ in length. Give each the same count of numbers.")
    return [[number(_ENTRY, entry) for entry in row] for row in rows]


def _show(value: Any) -> str:
    return "nothing" if value is None else brief(value)
