"""A first row of numbers that is no point: a count of the rows, or years that name the columns."""

from collections.abc import Sequence

import numpy as np

from phasediag.arrays import Array, Bools, Ints
from phasediag.errors import InputError
from phasediag.tables.cells import Cells
from phasediag.tables.numbers import Kind, kind, kinds, parse
from phasediag.tables.totals import is_far

_SAMPLE = 200  # rows that the first is compared with
_YEARS, _MOST_YEARS_APART = (1800, 2200), 25


def counts_the_rest(row: Array, count: int, width: int) -> bool:
    """Whether the row gives the number of rows, alone or with that of the columns or features."""
    if row[0] != str(count) or width == 1:
        return False
    is_shape = row[1] in (str(width), str(width - 1)) and Kind.NUMBER not in kinds(row[2:])
    return is_shape or not any(row[1:])


def names_the_columns(cells: Cells, rows: Ints, numeric: Bools, named: Sequence[str]) -> bool:
    """Whether the first of the rows is a header. One that may be, or may not, is refused."""
    row = cells.grid[rows[0]]
    if {name.casefold() for name in named if kind(name) == Kind.WORD} & set(map(str.casefold, row)):
        return True
    places = np.flatnonzero(numeric & (kinds(row) == Kind.NUMBER))
    if len(rows) < 2 or not len(places):
        return False
    sample = cells.grid[np.ix_(rows[:_SAMPLE], places)]
    values = np.column_stack([parse(column, ".") for column in sample.T])
    steps, count = np.diff(values, axis=1), len(places)

    # Each of these has a flag for every row. A header is the one row with the trait.
    whole: Bools = np.vectorize(str.isdigit)(sample).all(axis=1)
    ordered = np.abs(np.sign(steps).sum(axis=1)) == count - 1
    even = ordered & np.isclose(steps, steps[:, :1]).all(axis=1)
    years = whole & ordered & ((_YEARS[0] <= values) & (values <= _YEARS[1])).all(axis=1)
    close_years = years & (np.abs(steps) <= _MOST_YEARS_APART).all(axis=1)
    is_numbering = whole[0] and list(values[0]) == list(range(count))  # pandas' 0, 1, 2

    if is_numbering and (_only_first(whole) or (numeric[0] and not row[0])):
        return True
    if (count > 1 and _only_first(close_years)) or (count > 3 and _only_first(even)):
        return True
    if (
        (years[0] and years.mean() < 0.5 and (close_years[0] or _only_first(years)))
        or (is_numbering and count > 2)
        or (ordered[0] and _only_first(whole) and count > 1 and len(rows) > 5)
        or (_only_first(even) and count > 2 and is_far(values, 0))
        or (whole[0] and (ordered[0] or _only_first(whole)) and is_far(values, 0))
    ):
        raise InputError(
            f"row {cells.lines[rows[0]]} may name the columns, or be a point unlike the others. "
            "Say which, with --header or --no-header."
        )
    return False


def _only_first(flags: Bools) -> bool:
    return bool(flags[0] and not flags[1:].any())
