"""Points from a text or .npy file: which columns count, and the numbers in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phasediag.arrays import Array, Floats, Ints
from phasediag.errors import InputError, unknown
from phasediag.tables.cells import check_rows, read_cells
from phasediag.tables.header import find_table, listed
from phasediag.tables.identifiers import check_features, is_index
from phasediag.tables.numbers import Kind, holds_numbers
from phasediag.tables.sheet import Sheet, classes_in, gaps_in, numbers_in
from phasediag.tables.totals import summary_rows


@dataclass(frozen=True)
class Choices:
    """What the user says of a file. A column is given by its name, or its place counted from 1."""

    labels: str | None = None
    start: str | None = None
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    header: bool | None = None
    drop_missing: bool = False
    decimal: str | None = None
    standardize: bool = False


@dataclass(frozen=True)
class Table:
    """The points, which are these `rows` of the sheet, and what the reader should be told."""

    points: Floats
    columns: list[str]
    truth: Array | None
    start: Array | None
    sheet: Sheet
    rows: Ints
    notes: list[str]


def read_table(path: str | Path, choices: Choices | None = None) -> Table:
    """Read one point a row. The features are `columns`, or else all numbers but an index."""
    path, choices = Path(path), choices or Choices()
    try:
        found = _array(path) if path.suffix.lower() == ".npy" else _text(path, choices)
        with np.errstate(invalid="ignore", over="ignore"):  # from values that are then refused
            return _table(*found, choices)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _array(path: Path) -> tuple[Sheet, Ints, list[str]]:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
        if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
            raise ValueError
    except ValueError:
        raise InputError(
            "it is not an array of numbers, one row a point. Write it with numpy.save."
        ) from None
    check_rows(len(array))
    rows = np.arange(len(array))
    values = np.asarray(array, dtype=np.float64).reshape(len(array), -1)
    return Sheet(values, None, rows + 1, np.zeros(len(rows), dtype=bool)), rows, []


def _text(path: Path, choices: Choices) -> tuple[Sheet, Ints, list[str]]:
    cells = read_cells(path)
    named = filter(None, (choices.labels, choices.start, *choices.columns, *choices.exclude))
    extent = find_table(cells, choices.header, list(named))
    span = slice(extent.top, extent.rows[-1] + 1)
    is_blank = np.array([not cells.texts[line - 1].strip(" ") for line in cells.lines[span]])
    grid = cells.grid[span, : extent.width]
    sheet = Sheet(grid, extent.names, cells.lines[span], is_blank, cells.separator)
    empty = sheet.lines[(grid == "").all(axis=1) & ~is_blank]
    notes = [f"No point on {listed('row', empty)}: all cells are empty."] if len(empty) else []
    return sheet, extent.rows - extent.top, extent.notes + notes


def _table(sheet: Sheet, rows: Ints, notes: list[str], choices: Choices) -> Table:
    names = sheet.names
    truth, start = (_find(names, c) if c else None for c in (choices.labels, choices.start))
    aside = {truth, start, *(_find(names, name) for name in choices.exclude)}
    wanted = dict.fromkeys(_find(names, name) for name in choices.columns) or range(len(names))
    used, values = _features(sheet, rows, [j for j in wanted if j not in aside], choices, notes)
    rows, points = _points(sheet, rows, used, values, choices, notes)
    columns = [names[j] for j in used]
    if not choices.columns:
        is_bare = sheet.is_text and not sheet.header and used[0] == 0
        notes += check_features(points, columns, is_bare, choices.standardize)
    true = None if truth is None else classes_in(sheet, rows, truth, Kind.EMPTY, notes)
    given = None if start is None else classes_in(sheet, rows, start, Kind.MISSING, notes)
    return Table(points, columns, true, given, sheet, rows, notes)


def _features(
    sheet: Sheet, rows: Ints, used: list[int], choices: Choices, notes: list[str]
) -> tuple[list[int], Floats]:
    """The columns that are features, and their numbers. Those that the user named all are."""
    if sheet.is_text and not choices.columns:
        is_text = [not holds_numbers(sheet.cells[rows, j]) for j in used]
        used = _set_aside(sheet, used, is_text, notes, "it holds no numbers")
    values = numbers_in(sheet, rows, _require(used), choices.decimal)
    if sheet.header and not choices.columns:
        flags = [is_index(sheet.header, j, values[:, n]) for n, j in enumerate(used)]
        used = _set_aside(sheet, used, flags, notes, "it is an index")
        values = values[:, np.logical_not(flags)]
    return _require(used), values


def _points(
    sheet: Sheet, rows: Ints, used: list[int], values: Floats, choices: Choices, notes: list[str]
) -> tuple[Ints, Floats]:
    """The rows that are points, and their numbers."""
    if sheet.is_text:
        beside = [j for j in range(sheet.cells.shape[1]) if j == 0 or j not in used]
        captions = [" ".join(row) for row in sheet.cells[:, beside][rows]]
        sums = summary_rows(values, captions, sheet.lines[rows], notes)
        if sums.any():
            notes.append(f"No point on {listed('row', sheet.lines[rows[sums]])}: a summary.")
        rows, values = rows[~sums], values[~sums]
    gaps = gaps_in(sheet, rows, used, values, choices.drop_missing)
    if gaps.any():
        notes.append(f"Dropped {listed('row', sheet.lines[rows[gaps]])}, for missing values.")
    return rows[~gaps], values[~gaps]


def _find(names: list[str], column: str) -> int:
    for key in (str, str.casefold):
        found = [j for j, name in enumerate(names) if key(name) == key(column.strip())]
        if len(found) > 1:
            raise InputError(f"several columns are named '{column}'. Give its place, from 1.")
        if found:
            return found[0]
    if column.isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise unknown("column", column, names if len(names) <= 30 else [*names[:20], *names[-10:]])


def _set_aside(
    sheet: Sheet, used: list[int], flags: list[bool], notes: list[str], reason: str
) -> list[int]:
    names = sheet.names
    aside = [j for j, flag in zip(used, flags, strict=True) if flag]
    notes += [f"Column {names[j]} is set aside: {reason}." for j in aside]
    return [j for j in used if j not in aside]


def _require(used: list[int]) -> list[int]:
    if not used:
        raise InputError("no column is left for the features. Name them with --columns.")
    return used
