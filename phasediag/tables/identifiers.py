"""Columns of numbers that are not features: indices, IDs and dates."""

import re

import numpy as np

from phasediag.arrays import Floats
from phasediag.errors import InputError

_INDEX = re.compile(r"(?i:index|idx|row|#|(.*[\W_])?id|id[\W_].*)|.*[a-z]I[Dd]")
_PERHAPS_ID = re.compile(
    r".*(id|code|key|number|serial)|(.*[\W_])?(no|nr|num)\.?"
    r"|date|timestamp|zip|user|customer|patient|subject|sample",
    re.I,
)
_CLASSES = re.compile(r"labels?|class|target|cluster", re.I)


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
        is_likely |= is_whole.sum() == 1 and _rises(points[:, j])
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


def _rises(values: Floats) -> bool:
    """Whether the values rise from row to row, for longer than those of a small example do."""
    return len(values) > 12 and bool((np.diff(values) > 0).all())


def _is_dates(values: Floats) -> bool:
    """Whether these read as YYYYMMDD."""
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    return bool(((abs(year - 2000) < 200) & (abs(month - 6.5) < 6) & (abs(day - 16) < 16)).all())
