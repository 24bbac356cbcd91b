"""What a cell holds, however its number is spelled."""

import re
from contextlib import suppress
from enum import IntEnum

import numpy as np
import pandas as pd

from phasediag.arrays import Array, Floats

SAMPLE = 200  # cells of a column that show what it holds
_SPACERS = " '’\u00a0\u202f"  # between thousands
_SYMBOLS = "%$€£¥"


def _spelling(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_SPACERS}]\d{{3}})+)"
    exponent = r"([eE][-+−]?\d+|[dD][-+]\d+)"  # Fortran writes D
    return rf"[-+−–]?({whole}([{decimal}]\d*)?|[{decimal}]\d+){exponent}?"


_WITH = {".": re.compile(_spelling(".", ",")), ",": re.compile(_spelling(",", "."))}
_EITHER = f"({_WITH['.'].pattern}|{_WITH[','].pattern})"
_NUMBER = re.compile(rf"(-?[{_SYMBOLS}]\s?)?{_EITHER}(\s?[{_SYMBOLS}])?|[-+]?(?i:inf(inity)?)")
_MEASURE = re.compile(rf"[^\w#]*{_EITHER}\s?([^\d\s-]{{0,5}}|-)")  # 5 kg, <0.1, (2.0), 2.0-
_MISSING = re.compile(r"(?i)|-?nan?|#?n[/.]a\.?|<na>|\\n|null|none|missing|[-–—?.]+|#[a-z/0]+[!?]")
TWO_WAYS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234


class Kind(IntEnum):
    MISSING = 0  # empty, NA, or a spreadsheet's error
    NUMBER = 1
    WORD = 2


def kind(cell: str) -> Kind:
    if _NUMBER.fullmatch(cell):
        return Kind.NUMBER
    return Kind.MISSING if _MISSING.fullmatch(cell) else Kind.WORD


kinds = np.vectorize(kind, otypes=[np.int8])


def spread(rows: Array, count: int = SAMPLE) -> Array:
    """All of a few rows, or an even sample of many."""
    return rows[:: max(1, len(rows) // count)]


def holds_numbers(column: Array) -> bool:
    """Whether at least half of a column's distinct values are numbers, with a unit or without."""
    values = [cell for cell in pd.unique(spread(column[column.astype(bool)])) if kind(cell)]
    numbers = sum(bool(_NUMBER.fullmatch(cell) or _MEASURE.fullmatch(cell)) for cell in values)
    return 2 * numbers >= len(values) > 0


def decimal_mark(cells: Array) -> str | None:
    """The mark that reads more of these cells than the other does, if either."""
    for sample in (spread(cells, 20), cells):  # a few rows nearly always tell
        marked = {cell.strip(_SYMBOLS + " ") for cell in sample.flat if "." in cell or "," in cell}
        points, commas = (sum(map(bool, map(_WITH[mark].fullmatch, marked))) for mark in ".,")
        if points != commas:
            return "." if points > commas else ","
    return None


def parse(column: Array, mark: str, is_sure: bool = False) -> Floats:
    """The numbers of a column, with NaN for every cell that is not surely one."""
    thousands, text = "," if mark == "." else ".", "".join(column)
    if thousands not in text and "_" not in text:
        with suppress(ValueError):
            dotted = column if mark == "." else [cell.replace(",", ".") for cell in column]
            return np.array(dotted, dtype=float)
    # A symbol means nothing if all numbers have it, but 5% among 0.1 and 0.2 is not 5.
    numbers = [cell for cell in pd.unique(column) if _NUMBER.fullmatch(cell)]
    shared = {ord(symbol): None for symbol in _SYMBOLS if all(symbol in cell for cell in numbers)}
    bare = {cell: cell.translate(shared).strip() for cell in numbers}
    # A lone 1,234 among 1.5 and 2.25 is as likely a slip as a thousand.
    is_grouped = any(thousands in cell and not TWO_WAYS.fullmatch(cell) for cell in bare.values())
    may_group = is_sure or is_grouped or mark not in text
    plain = str.maketrans(f"{mark}−–dD", ".--ee", thousands + _SPACERS)
    values = {
        cell: float(number.translate(plain))
        for cell, number in bare.items()
        if _WITH[mark].fullmatch(number) and (may_group or thousands not in number)
    }
    return np.array([values.get(cell, np.nan) for cell in column])
