"""Rows and columns of numbers that are not data: totals and IDs."""

import re
import warnings

import numpy as np

from phasediag.arrays import Array, Bools, Floats
from phasediag.errors import InputError

_SUMMARY = re.compile(
    r"\b((sub)?total[es]?|sum(me|a|ma)?|gesamt|mean|average|avg|median|std|sd|min|max)\b", re.I
)
_STATISTICS = (np.nansum, np.nanmean, np.nanmedian, np.nanstd, np.nanmin, np.nanmax)
_MOST_SUMMARIES = 200  # a word that names more rows than this names a class
_INDEX = re.compile(r"(?i:index|idx|row|#|(.*[\W_])?id|id[\W_].*)|.*[a-z]I[Dd]")
_PERHAPS_ID = re.compile(r".*(id|code|key|number|serial)|(.*[\W_])?(no|nr|num)\.?|date", re.I)
_CLASSES = re.compile(r"labels?|class|target|cluster", re.I)


def is_far(values: Floats, row: int) -> bool:
    """Whether a row lies three times as far out as any other, and so would get its own cluster."""
    known = np.nan_to_num(values)
    distances = np.abs(known - np.median(known, axis=0)).max(axis=1)
    return len(values) > 5 and bool(distances[row] > 3 * np.delete(distances, row).max())


def summary_rows(values: Floats, captions: Array, lines: Array) -> Bools:
    """The rows that sum up others. `captions` holds the text of each row."""
    found = np.zeros(len(values), dtype=bool)
    named = [i for i, caption in enumerate(captions) if _SUMMARY.search(caption)]
    with warnings.catch_warnings(action="ignore"):  # NumPy's, on columns without a value
        for i in named if len(named) <= _MOST_SUMMARIES else []:
            others = np.setdiff1d(np.arange(len(values)), named)
            since = max((j for j in named if j < i), default=-1)
            group = others[(since < others) & (others < i)]
            # A class called "average" may well hold a point near the mean.
            is_class = "total" not in captions[i].lower() and len(others) and i < others[-1]
            found[i] = not is_class and any(
                _agrees(values[i], statistic(values[rows], axis=0), 0.02)
                for rows in (others, group)
                for statistic in _STATISTICS
                if len(rows) > 1
            )
            if not found[i] and "total" in captions[i].lower() and is_far(values[[i, *others]], 0):
                raise InputError(
                    f"row {lines[i]} is called a total, but is not the sum of the others. "
                    "Delete it, or rename it if it is a point."
                )
        rest = np.flatnonzero(~found)
        if len(rest) > 5:
            largest = rest[np.nansum(np.abs(values[rest]), axis=1).argmax()]
            others = values[rest[rest != largest]]
            is_large = np.nansum(np.abs(values[largest])) > 2 * np.nansum(np.abs(others), 1).max()
            found[largest] = is_large and _agrees(values[largest], np.nansum(others, axis=0), 1e-3)
    return found


def _agrees(row: Floats, statistic: Floats, rounding: float) -> bool:
    """Whether most of the row's numbers are this statistic, as rounded for print."""
    given = ~np.isnan(row) & (row != 0)
    return bool(2 * np.isclose(row, statistic, rounding, 0)[given].sum() > given.sum())


def is_index(header: list[str], j: int, values: Floats) -> bool:
    """Whether a column's name and numbers both say that it identifies the rows."""
    name = header[j]
    if not name or re.fullmatch(r"Unnamed: \d+|level_\d+", name):
        return bool(name) or not any(header[:j])  # pandas and R write theirs at the left edge
    if _INDEX.fullmatch(name):
        return not np.nan_to_num(values % 1).any()
    return bool(_PERHAPS_ID.fullmatch(name)) and (_is_run(values) or _is_dates(values))


def check_features(points: Floats, names: list[str], is_bare: bool, is_scaled: bool) -> list[str]:
    """Refuse a likely ID that would decide the result, and return notes on lesser doubts.

    `is_bare`: the first feature leads a file with no header. `is_scaled`: all will count alike.
    """
    notes = []
    variances = points.var(axis=0)
    is_whole = (points % 1 == 0).all(axis=0)
    for j, name in enumerate(names):
        if _CLASSES.fullmatch(name):
            notes.append(f"Column {name} is used as a feature. To set it aside: --labels {name}")
        if len(names) == 1 or len(points) < 6 or not is_whole[j] or points[:, j].min() < 0:
            continue
        distinct = len(np.unique(points[:, j])) / len(points)
        share = variances[j] / variances.sum() if variances[j] else 0
        is_likely = _is_run(points[:, j]) or _is_dates(points[:, j])
        is_likely |= distinct > 0.9 and bool(_PERHAPS_ID.fullmatch(name))
        is_possible = is_likely or (distinct == 1 and is_whole.sum() == 1)
        leads = j == 0 and is_bare and (is_possible or (distinct > 0.9 and share > 0.999))
        if leads or (is_likely and (share > 0.5 or is_scaled)):
            raise InputError(
                f"column {name} may be an index or an ID, which would sway the result. Set it "
                f"aside with --exclude '{name}', or name the features with --columns."
            )
        if is_possible:
            notes.append(f"Column {name} looks like an index, but is used. See --exclude.")
    return notes


def _is_run(values: Floats) -> bool:
    """Whether these are consecutive whole numbers, even if shuffled, or with a few dropped."""
    known = values[~np.isnan(values)]
    is_distinct = len(known) > 2 and not (known % 1).any() and len(np.unique(known)) == len(known)
    return is_distinct and bool(np.ptp(known) < 1.2 * len(known))


def _is_dates(values: Floats) -> bool:
    """Whether these read as YYYYMMDD."""
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    return bool(((abs(year - 2000) < 200) & (abs(month - 6.5) < 6) & (abs(day - 16) < 16)).all())
