"""Rows of numbers that are not points: totals, means and the like."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from phasediag.arrays import Bools, Floats, Ints
from phasediag.errors import InputError

_TOTAL = "(?:sub)?total[es]?|sum(?:me|a|ma)?|gesamt"
_STATISTICS: dict[str, Callable[..., Any]] = {
    _TOTAL: np.nansum,
    "mean|average|avg": np.nanmean,
    "median|50%": np.nanmedian,
    "25%": partial(np.nanquantile, q=0.25),
    "75%": partial(np.nanquantile, q=0.75),
    "count": lambda rows, axis: np.isfinite(rows).sum(axis),
    "std|sd|stdev": partial(np.nanstd, ddof=1),
    "min|minimum": np.nanmin,
    "max|maximum": np.nanmax,
}
_CAPTION = re.compile(rf"\b(?:{'|'.join(f'({words})' for words in _STATISTICS)})(?!\w)", re.I)
_FEW = 5  # so few rows show nothing about what is usual


def is_far(values: Floats, row: int) -> bool:
    """Whether a row lies three times as far out as any other, and so would get its own cluster."""
    known = np.nan_to_num(values)
    distances = np.abs(known - np.median(known, axis=0)).max(axis=1)
    return len(values) > _FEW and bool(distances[row] > 3 * np.delete(distances, row).max())


def summary_rows(values: Floats, captions: list[str], lines: Ints, notes: list[str]) -> Bools:
    """The rows that sum up others. `captions` holds the text of each row."""
    named = {i: word for i, text in enumerate(captions) if (word := _CAPTION.search(text))}
    # A word on many rows, such as "average", names a class. Only totals come once for each group.
    uses = Counter(word.lastindex for word in named.values())
    named = {i: word for i, word in named.items() if word[1] or uses[word.lastindex] == 1}
    plain = np.delete(np.arange(len(values)), list(named))
    found = np.zeros(len(values), dtype=bool)
    if len(plain) < 2:
        return found
    with warnings.catch_warnings(action="ignore"):  # NumPy's, on columns without a value
        overall = [statistic(values[plain], axis=0) for statistic in _STATISTICS.values()]
        for previous, i in zip([-1, *named], named, strict=False):
            which = (named[i].lastindex or 1) - 1
            is_total, is_below = which == 0, i > plain[-1]
            found[i] = (is_total or is_below) and _agrees(values[i], overall[which], 0.02)
            if is_total and i > previous + 1:  # a subtotal
                found[i] |= _agrees(values[i], np.nansum(values[previous + 1 : i], axis=0), 1e-3)
            if is_below and not found[i]:
                doubt = f"{lines[i]} is called '{named[i][0]}', but is not that of the others"
                if is_far(values[[i, *plain[:1000]]], 0):
                    raise InputError(f"row {doubt}. Delete it, or rename it if it is a point.")
                notes.append(f"Row {doubt}. It is used as a point.")
    rest = np.flatnonzero(~found)
    found[rest] = _bare_total(np.nan_to_num(values[rest]))
    return found


def _bare_total(values: Floats) -> Bools:
    """The row, if any, that is the sum of all the others by more than chance."""
    found = np.zeros(len(values), dtype=bool)
    if len(values) <= _FEW:
        return found
    sizes = np.abs(values).sum(axis=1)
    largest, last = int(sizes.argmax()), len(values) - 1
    is_large = sizes[largest] > 2 * np.delete(sizes, largest).max()
    has_digits = np.count_nonzero((values[last] % 1 != 0) | (np.abs(values[last]) > 100)) > 1
    for row, stands_out, rounding in ((last, has_digits, 1e-6), (largest, is_large, 1e-3)):
        others = np.delete(values, row, axis=0).sum(axis=0)
        found[row] |= stands_out and _agrees(values[row], others, rounding)
    return found


def _agrees(row: Floats, statistic: Floats, rounding: float) -> bool:
    """Whether most of the row's numbers are this statistic, as rounded for print."""
    given = ~np.isnan(row) & (row != 0)
    return bool(2 * np.isclose(row, statistic, rounding, 0)[given].sum() > given.sum())
