"""Points from a text or .npy file: which columns count, and the numbers in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from phasediag.arrays import Array, Bools, Floats, Ints
from phasediag.errors import InputError, unknown
from phasediag.kmeans.points import MAX_MAGNITUDE
from phasediag.tables.cells import KEEP_BYTES, check_rows, read_cells
from phasediag.tables.header import find_table, listed
from phasediag.tables.numbers import TWO_WAYS, Kind, decimal_mark, holds_numbers, kinds, parse
from phasediag.tables.suspects import check_features, is_index, summary_rows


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
class Sheet:
    """The file from below its header to its last row of data: strings, or a .npy's numbers."""

    cells: Array
    header: list[str] | None
    lines: Ints
    is_blank: Bools
    separator: str = ","

    @property
    def names(self) -> list[str]:
        """Each column's name as it can be printed, or else its place."""
        header = self.header or [""] * self.cells.shape[1]
        names = (name.encode(errors=KEEP_BYTES).decode(errors="replace") for name in header)
        return [name or str(j + 1) for j, name in enumerate(names)]

    @property
    def is_text(self) -> bool:
        return self.cells.dtype == object

    def fault(self, row: int, j: int, fault: str) -> InputError:
        return InputError(f"row {self.lines[row]}, column {self.names[j]} {fault}.")


@dataclass(frozen=True)
class Table:
    """The points, which are these `rows` of the sheet, and what the reader should be told."""

    points: Floats
    columns: list[str]
    truth: Array | None
    start: Array | None
    sheet: Sheet
    rows: Ints
    notes: list[str] = field(default_factory=list)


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
    if not len(extent.rows):
        raise InputError("it has no row below the header. Give one row for each point.")
    span = slice(extent.top, extent.rows[-1] + 1)
    is_blank = np.array([not cells.texts[line - 1].strip(" ") for line in cells.lines[span]])
    grid = cells.grid[span, : extent.width]
    sheet = Sheet(grid, extent.names, cells.lines[span], is_blank, cells.separator)
    empty = sheet.lines[(grid == "").all(axis=1) & ~is_blank]
    notes = [f"No point on {listed('row', empty)}: all cells are empty."] if len(empty) else []
    return sheet, extent.rows - extent.top, extent.notes + notes


def _table(sheet: Sheet, rows: Ints, notes: list[str], choices: Choices) -> Table:
    names = sheet.names
    truth, start = (
        _find(names, name) if name else None for name in (choices.labels, choices.start)
    )
    aside = {truth, start, *(_find(names, name) for name in choices.exclude)}
    wanted = dict.fromkeys(_find(names, name) for name in choices.columns) or range(len(names))
    used = _require([j for j in wanted if j not in aside])
    if sheet.is_text and not choices.columns:
        used = _set_aside(
            sheet,
            used,
            [not holds_numbers(sheet.cells[rows, j]) for j in used],
            notes,
            "it holds no numbers",
        )
    values = _values(sheet, rows, used, choices.decimal)
    if sheet.header and not choices.columns:
        indices = [
            is_index(sheet.header, j, column) for j, column in zip(used, values.T, strict=True)
        ]
        used = _set_aside(sheet, used, indices, notes, "it is an index")
        values = values[:, np.logical_not(indices)]
    if sheet.is_text:
        captions = [j for j in range(len(names)) if j == 0 or j not in used][:3]
        texts = np.array([" ".join(row) for row in sheet.cells[np.ix_(rows, captions)]], object)
        sums = summary_rows(values, texts, sheet.lines[rows])
        if sums.any():
            notes.append(f"No point on {listed('row', sheet.lines[rows[sums]])}: a total or mean.")
        rows, values = rows[~sums], values[~sums]
    gaps = _gaps(sheet, rows, used, values, choices.drop_missing)
    if gaps.any():
        notes.append(f"Dropped {listed('row', sheet.lines[rows[gaps]])}, for missing values.")
    rows, points, columns = rows[~gaps], values[~gaps], [names[j] for j in used]
    if not choices.columns:
        is_bare = sheet.is_text and not sheet.header and used[0] == 0
        notes += check_features(points, columns, is_bare, choices.standardize)
    true = None if truth is None else _classes(sheet, rows, truth, Kind.EMPTY, notes)
    given = None if start is None else _classes(sheet, rows, start, Kind.MISSING, notes)
    return Table(points, columns, true, given, sheet, rows, notes)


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
    return _require([j for j in used if j not in aside])


def _require(used: list[int]) -> list[int]:
    if not used:
        raise InputError("no column is left for the features. Name them with --columns.")
    return used


def _values(sheet: Sheet, rows: Ints, used: list[int], decimal: str | None) -> Floats:
    cells = sheet.cells[np.ix_(rows, used)]
    if not sheet.is_text:
        return cells
    mark = decimal or decimal_mark(cells.T)
    if mark is None:
        mark = "," if sheet.separator == ";" and any("," in cell for cell in cells.flat) else "."
        for j, column in zip(used, cells.T, strict=True):
            _check_marks(sheet, rows, j, column)
    return np.column_stack([parse(column, mark, is_sure=bool(decimal)) for column in cells.T])


def _check_marks(sheet: Sheet, rows: Ints, j: int, column: Array) -> None:
    """Refuse 1,234 where nothing else tells what it means, and 1.234 where thousands are likely."""
    text = "".join(column)
    beside_whole = sheet.separator == ";" and "." in text and any(map(str.isdigit, column))
    if beside_whole or ("," in text and sheet.separator != ";"):
        for row, cell in zip(rows, column, strict=True):
            if TWO_WAYS.search(cell):
                fault = f"holds '{cell}', which may have decimals or thousands"
                raise sheet.fault(row, j, f"{fault}. Give the decimal mark with --decimal")


def _gaps(sheet: Sheet, rows: Ints, used: list[int], values: Floats, may_drop: bool) -> Bools:
    """The rows with missing values. Any other unusable cell is refused."""
    i, j = np.nonzero(~(np.abs(values) <= MAX_MAGNITUDE))
    row, column = rows[i], np.array(used)[j]
    cells = sheet.cells[row, column]
    is_missing = kinds(cells) <= Kind.MISSING if sheet.is_text else np.isnan(cells)
    if not is_missing.all():
        n = is_missing.argmin()
        remedy = "Correct it, or set the column aside with --exclude"
        if row[n] == 0 and not sheet.header and sheet.is_text:
            remedy += ". If the row names the columns: --header"
        fault = f"holds {str(cells[n])[:40]!r}, which is not a usable number. {remedy}"
        raise sheet.fault(row[n], column[n], fault)
    gaps = np.isnan(values).any(axis=1)
    if gaps.all() or (gaps.any() and not may_drop):
        remedy = "Leave them out with --drop-missing, or" if not gaps.all() else "Fill them in, or"
        raise sheet.fault(
            row[0],
            column[0],
            f"has no value. Values are missing in {gaps.sum():,} of {len(gaps):,} rows. "
            f"{remedy} set columns aside with --exclude",
        )
    return gaps


def _classes(sheet: Sheet, rows: Ints, j: int, gap: Kind, notes: list[str]) -> Array:
    """A column of labels. A cell of kind `gap` or emptier is refused."""
    classes = sheet.cells[rows, j]
    missing = kinds(classes) <= gap if sheet.is_text else np.isnan(classes)
    if missing.any():
        fault = f"has no label. Labels are missing in {missing.sum():,} rows: fill them in"
        raise sheet.fault(rows[missing.argmax()], j, fault)
    spellings: dict[str, str] = {}
    for name in map(str, dict.fromkeys(classes)):
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            notes.append(f"{first!r} and {name!r} differ only in case, and count as two classes.")
    return classes
