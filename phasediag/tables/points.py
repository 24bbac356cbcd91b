"""Points from a CSV, TSV or .npy file: which columns count, and the numbers in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phasediag.arrays import Array, Floats
from phasediag.errors import InputError, unknown
from phasediag.kmeans.points import MAX_MAGNITUDE, as_points, check_count
from phasediag.tables.cells import Cells, is_number, read_cells

_INDEX_NAME = re.compile(r"|unnamed: \d+|level_\d+|index|idx|id|row|no\.?|#", re.I)
_LABEL_NAME = re.compile(r"labels?|class|target|cluster", re.I)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    """The points, the names of their columns, and what the reader should be told about them."""

    points: Floats
    columns: list[str]
    truth: Array | None
    notes: list[str]


def read_table(path: str | Path, labels: str | None = None, columns: Sequence[str] = ()) -> Table:
    """Read one point a row. A column is given by its name, or by its place counted from 1.

    `labels` is set aside as the truth. The features are `columns`, or else all the others but an
    index and plain text.
    """
    path = Path(path)
    try:
        if path.suffix.lower() == ".npy":
            return _from_array(path, labels, columns)
        named = [name for name in (labels, *columns) if name]
        return _from_text(read_cells(path, named), labels, columns)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_array(path: Path, labels: str | None, columns: Sequence[str]) -> Table:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError:
        raise InputError("it is not an array of numbers. Write it with numpy.save.") from None
    check_count(len(array) if array.ndim else 0)
    values = as_points(array[:, None] if array.ndim == 1 else array)
    names = [str(j + 1) for j in range(values.shape[1])]
    truth, used = _choose(names, labels, columns)
    points, names = values[:, used], [names[j] for j in used]
    notes = [] if columns else _doubts(points, names)
    return Table(points, names, None if truth is None else values[:, truth], notes)


def _from_text(cells: Cells, labels: str | None, columns: Sequence[str]) -> Table:
    by_column = list(zip(*cells.rows, strict=True))
    header = cells.header or [""] * len(by_column)
    names = [name or str(j + 1) for j, name in enumerate(header)]
    truth, used = _choose(names, labels, columns)
    notes = list(cells.notes)
    if not columns:
        used = [j for j in used if header[j] or "".join(by_column[j]).strip()]
        index = [j for j in used if cells.header and _is_index(header, j)]
        notes += [f"Column {names[j]} is set aside as an index." for j in index]
        words = [j for j in used if j not in index and _is_words(by_column[j])]
        notes += [f"Column {names[j]} is set aside: it holds no numbers." for j in words]
        used = [j for j in used if j not in index + words]
    if not used:
        raise InputError("no column is left for the features. Name them with --columns.")
    points = _numbers(cells, [by_column[j] for j in used], [names[j] for j in used])
    if not (columns or cells.header) and len(used) > 1 and _counts_rows(points, 0):
        raise InputError(
            f"column {names[used[0]]} may number the rows, and no header says "
            "whether it is an index. Name the features with --columns, or add a header."
        )
    classes = None if truth is None else _classes(cells, by_column[truth], names[truth])
    names = [names[j] for j in used]
    return Table(points, names, classes, notes + ([] if columns else _doubts(points, names)))


def _choose(
    names: list[str], labels: str | None, columns: Sequence[str]
) -> tuple[int | None, list[int]]:
    truth = None if labels is None else _find(names, labels)
    wanted = dict.fromkeys(_find(names, column) for column in columns) or range(len(names))
    return truth, [j for j in wanted if j != truth]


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


def _is_index(header: list[str], j: int) -> bool:
    """A blank name marks an index only at the left edge, where pandas and R write theirs."""
    return bool(_INDEX_NAME.fullmatch(header[j]) if header[j] else not any(header[:j]))


def _is_words(column: Sequence[str]) -> bool:
    """Whether the column is plain text, which cannot be numbers written in an unusual way."""
    return not any(re.search(r"\d", cell) for cell in column) and any(
        cell.strip() and not is_number(cell) for cell in column
    )


def _counts_rows(points: Floats, j: int) -> bool:
    """Whether a column could number the rows, even after they were shuffled or some dropped."""
    ordered = np.sort(points[:, j])
    if len(ordered) < 6 or ordered[0] < 0 or (ordered % 1).any() or not np.diff(ordered).all():
        return False
    is_only_whole = (points % 1 == 0).all(axis=0).sum() == 1
    return bool(is_only_whole or ordered[-1] <= len(ordered))


def _doubts(points: Floats, names: list[str]) -> list[str]:
    doubts = []
    for j, name in enumerate(names):
        if _LABEL_NAME.fullmatch(name):
            doubts.append(f"Column {name} is used as a feature. To set it aside: --labels {name}")
        elif len(names) > 1 and _counts_rows(points, j):
            doubts.append(f"Column {name} looks like an index, but is used. See --columns.")
    return doubts


def _classes(cells: Cells, column: Sequence[str], name: str) -> Array:
    classes = [cell.strip() for cell in column]
    if "" in classes:
        raise _bad_cell(cells, classes.index(""), name, "is empty. Fill it in, or delete the row")
    return np.array(classes, dtype=object)


def _numbers(cells: Cells, columns: list[tuple[str, ...]], names: list[str]) -> Floats:
    mark = _decimal_mark(cells, columns, names)
    points = np.empty((len(cells.rows), len(columns)))
    for j, column in enumerate(columns):
        points[:, j] = [_number(cell, mark) for cell in column]
    faults = np.argwhere(~(np.abs(points) <= MAX_MAGNITUDE))
    if not len(faults):
        return points
    i, j = faults[0]
    cell = columns[j][i].strip()
    fault = f"holds {cell[:40]!r}, which is not a usable number" if cell else "is empty"
    remedy = "Correct it, or delete the row"
    if np.isnan(points[:, j]).all():
        remedy = "Set the column aside with --labels, or name the features with --columns"
    raise _bad_cell(cells, i, names[j], f"{fault}. {remedy}")


def _number(cell: str, mark: str) -> float:
    try:
        if "_" in cell or (mark == "," and "." in cell):
            return np.nan
        return float(cell.replace(mark, ".").replace("−", "-"))
    except ValueError:
        return np.nan


def _decimal_mark(cells: Cells, columns: list[tuple[str, ...]], names: list[str]) -> str:
    texts = ["".join(column) for column in columns]
    with_comma = [j for j, text in enumerate(texts) if "," in text]
    if not with_comma or sum(text.count(",") - text.count(".") for text in texts) <= 0:
        return "."
    found = [(i, j) for j in with_comma for i, cell in enumerate(columns[j]) if "," in cell]
    if cells.separator != ";" and all(_THOUSANDS.fullmatch(columns[j][i]) for i, j in found):
        i, j = found[0]
        fault = f"holds '{columns[j][i]}', whose comma may mark decimals or thousands"
        raise _bad_cell(cells, i, names[j], f"{fault}. Save the numbers without commas")
    return ","


def _bad_cell(cells: Cells, row: int, column: str, fault: str) -> InputError:
    return InputError(f"row {cells.lines[row]}, column {column} {fault}.")
