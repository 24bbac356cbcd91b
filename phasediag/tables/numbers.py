"""What a cell holds, however its number is spelled."""

import re
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum

import numpy as np
import pandas as pd

from phasediag.arrays import Array, Floats

_SPACERS = " '’\u00a0\u202f"  # between thousands
_SYMBOLS = "%$€£¥"
_DISTINCT = 500  # values of a column that show what it holds


def _spelling(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_SPACERS}]\d{{3}})+)"
    return rf"[-+−]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+−]?\d+|[dD][-+]\d+)?"


_WITH = {".": re.compile(_spelling(".", ",")), ",": re.compile(_spelling(",", "."))}
_ANY = f"({_WITH['.'].pattern}|{_WITH[','].pattern})"
_NUMBER = re.compile(rf"(-?[{_SYMBOLS}]\s?)?{_ANY}(\s?[{_SYMBOLS}])?|[-+]?(?i:inf(inity)?)")
_MEASURE = re.compile(rf"[^\w#]*{_ANY}\s?([^\d\s-]{{0,5}}|-)")  # 5 kg, <0.1, (2.0), 2.0-
_MISSING = re.compile(  # the last are spreadsheets' errors
    r"-?nan?|#?n[/.]a\.?|<na>|\\n|null|none|missing|[-–—?.]+|#[a-z/0]+[!?]", re.I
)
TWO_WAYS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234


class Kind(IntEnum):
    EMPTY = 0
    MISSING = 1
    NUMBER = 2
    WORD = 3


def kind(cell: str) -> Kind:
    if not cell:
        return Kind.EMPTY
    if _NUMBER.fullmatch(cell):
        return Kind.NUMBER
    return Kind.MISSING if _MISSING.fullmatch(cell) else Kind.WORD


kinds = np.vectorize(kind, otypes=[np.int8])


def holds_numbers(column: Array) -> bool:
    """Whether at least half of a column's distinct values are numbers, with a unit or without."""
    values = [cell for cell in pd.unique(column)[:_DISTINCT] if kind(cell) >= Kind.NUMBER]
    numbers = sum(bool(_NUMBER.fullmatch(cell) or _MEASURE.fullmatch(cell)) for cell in values)
    return 2 * numbers >= len(values) > 0


def decimal_mark(columns: Iterable[Array]) -> str | None:
    """The mark that most numbers can only be read with, or None if none tells."""
    cells = [cell.strip(_SYMBOLS + " ") for column in columns for cell in _marked(column)]
    points, commas = (sum(bool(_WITH[mark].fullmatch(cell)) for cell in cells) for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def _marked(column: Array) -> list[str]:
    return [cell for cell in column if "," in cell or "." in cell][:_DISTINCT]


def parse(column: Array, mark: str, is_sure: bool = False) -> Floats:
    """The numbers of a column, with NaN for every cell that is not surely one."""
    other = "," if mark == "." else "."
    text = "".join(column)
    if other not in text and "_" not in text:
        with suppress(ValueError):
            return np.array([float(cell.replace(mark, ".")) for cell in column])
    numbers = [cell for cell in pd.unique(column) if kind(cell) == Kind.NUMBER]
    shared = "".join(symbol for symbol in _SYMBOLS if all(symbol in cell for cell in numbers))
    bare = {cell: cell.translate(str.maketrans("", "", shared)).strip() for cell in numbers}
    # A lone 1,234 among 1.5 and 2.25 is as likely a slip as a thousand.
    shows_groups = any(other in cell and not TWO_WAYS.fullmatch(cell) for cell in bare.values())
    groups = is_sure or shows_groups or mark not in text
    plain = str.maketrans(f"{mark}−dD", ".-ee", other + _SPACERS)
    values = {
        cell: float(number.translate(plain))
        for cell, number in bare.items()
        if _WITH[mark].fullmatch(number) and (groups or other not in number)
    }
    return np.array([values.get(cell, np.nan) for cell in column])
