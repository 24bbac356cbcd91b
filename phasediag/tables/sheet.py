"""The numbers and labels in a table's cells, or the row and column where they fail."""

from dataclasses import dataclass

import numpy as np

from phasediag.arrays import Array, Bools, Floats, Ints
from phasediag.errors import InputError
from phasediag.kmeans.points import MAX_MAGNITUDE
from phasediag.tables.cells import KEEP_BYTES
from phasediag.tables.numbers import TWO_WAYS, Kind, decimal_mark, kinds, parse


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
        return [" ".join(name.split()) or str(j + 1) for j, name in enumerate(names)]

    @property
    def is_text(self) -> bool:
        return self.cells.dtype == object

    def fault(self, row: int, j: int, fault: str) -> InputError:
        return InputError(f"row {self.lines[row]}, column {self.names[j]} {fault}.")


def numbers_in(sheet: Sheet, rows: Ints, used: list[int], decimal: str | None) -> Floats:
    """These rows and columns as numbers, with NaN wherever there is none."""
    cells = sheet.cells[:, used][rows]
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


def gaps_in(sheet: Sheet, rows: Ints, used: list[int], values: Floats, may_drop: bool) -> Bools:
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
    gaps = np.isnan(values).sum(axis=1) > 0
    if gaps.all() or (gaps.any() and not may_drop):
        remedy = "Leave them out with --drop-missing, or" if not gaps.all() else "Fill them in, or"
        raise sheet.fault(
            row[0],
            column[0],
            f"has no value. Values are missing in {gaps.sum():,} of {len(gaps):,} rows. "
            f"{remedy} set columns aside with --exclude",
        )
    return gaps


def classes_in(sheet: Sheet, rows: Ints, j: int, gap: Kind, notes: list[str]) -> Array:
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
