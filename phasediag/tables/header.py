"""Where the table lies among the cells: below titles and a header, above footnotes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasediag.arrays import Array, Bools, Ints
from phasediag.errors import InputError
from phasediag.tables.cells import Cells
from phasediag.tables.first_row import counts_the_rest, names_the_columns
from phasediag.tables.numbers import Kind, holds_numbers, kind, kinds

_SAMPLE = 20_000  # cells that show which columns hold numbers


@dataclass(frozen=True)
class Extent:
    """The header's names, if any. Of the rows from `top` on, those in `rows` hold the data."""

    names: list[str] | None
    top: int
    rows: Ints
    width: int
    notes: list[str]


def find_table(cells: Cells, header: bool | None, named: Sequence[str]) -> Extent:
    """`header` is what the user says of a first row in doubt, and `named` their columns."""
    grid = cells.grid
    filled = grid != ""
    rows = np.flatnonzero(filled.any(axis=1))
    numeric, usual, width = _shape(grid[rows])
    rows = np.setdiff1d(rows, [i for i in rows if _is_comment(grid[i], numeric)])
    _require(rows)
    notes = []
    if header is not False and counts_the_rest(grid[rows[0]], len(rows) - 1, width):
        notes.append(f"Line {cells.lines[rows[0]]} is passed over: it counts the rows.")
        filled[rows[0]], rows = False, rows[1:]
    rows = rows[_preamble(grid, rows, numeric, usual) : len(rows) - _footer(cells, rows, numeric)]
    _require(rows)
    above = [int(i) for i in np.flatnonzero(filled[: rows[0]].any(axis=1))]
    top, names = _header_among(cells, above, rows, numeric, width, named, header)
    if names is None and (
        header or (header is None and names_the_columns(cells, rows, numeric, named))
    ):
        top, names, rows = rows[0], list(grid[rows[0]]), rows[1:]
        rows = rows[_preamble(grid, rows, numeric, usual, is_below_names=True) :]
        notes += [] if header else [f"Line {cells.lines[top]} is taken for a header."]
    if names is not None:
        width = max(width, _reach(names))
        names = [*names, ""][:width]
        rows = rows[(grid[rows, :width] != grid[top, :width]).any(axis=1)]  # files joined by cat
    _require(rows)
    passed = np.setdiff1d(np.flatnonzero(filled.any(axis=1)), [*rows, top])
    if len(passed):
        notes.append(f"Passed over the text on {listed('line', cells.lines[passed])}.")
    _check_overflow(cells, rows, numeric, width)
    return Extent(names, top + (names is not None), rows, width, notes)


def listed(noun: str, items: Ints) -> str:
    """'line 4', or 'lines 4, 7, 9 and 12 more'."""
    more = f" and {len(items) - 5:,} more" if len(items) > 5 else ""
    return f"{noun}{'s' * (len(items) > 1)} {', '.join(map(str, items[:5]))}{more}"


def _require(rows: Ints) -> None:
    if not len(rows):
        raise InputError("it has no row of numbers. Give a table with one row for each point.")


def _reach(row: Array | list[str]) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell), default=0)


def _shape(grid: Array) -> tuple[Bools, int, int]:
    """Which columns hold numbers, how many numbers a row usually has, and how many cells."""
    sample = grid[:: max(1, min(grid.size // _SAMPLE, len(grid) // 20))]
    is_number = kinds(sample) == Kind.NUMBER
    rows = np.flatnonzero(is_number.any(axis=1))
    _require(rows)
    rows = rows[len(rows) // 2 :] if len(rows) > 40 else rows  # past any list of settings
    sample, is_number = sample[rows], is_number[rows]
    width = sorted(map(_reach, sample))[len(sample) // 2]
    numeric = np.array([j < width and holds_numbers(column) for j, column in enumerate(sample.T)])
    return numeric, int(np.median(is_number[:, numeric].sum(axis=1))), width


def _tally(cells: Array) -> tuple[int, int]:
    """How many of the cells are numbers, and how many words."""
    found = [kind(cell) for cell in cells]
    return found.count(Kind.NUMBER), found.count(Kind.WORD)


def _is_comment(row: Array, numeric: Bools) -> bool:
    """A row that starts with #, unless that starts a name or a spreadsheet's error."""
    if not row[0].startswith("#") or kind(row[0]) == Kind.MISSING:
        return False
    return row[0].split()[0] == "#" or bool(numeric[0]) or not _tally(row[numeric])[0]


def _preamble(
    grid: Array, rows: Ints, numeric: Bools, usual: int, is_below_names: bool = False
) -> int:
    """How many rows are titles, names and units. A point with gaps or a typo is none of those."""
    count = 0
    for place, row in enumerate(rows):
        numbers, words = _tally(grid[row, numeric])
        if numbers >= usual:
            break
        cells = [cell for cell in grid[row] if cell]
        is_title = words > numbers or not any(grid[row, numeric])
        is_units = is_below_names and place == count and not "".join(cells).strip("-")
        if (words and not numbers) or is_units or (is_title and not is_below_names):
            count, is_below_names = place + 1, words == numeric.sum() or is_below_names
    return count


def _footer(cells: Cells, rows: Ints, numeric: Bools) -> int:
    """How many of the last rows are remarks."""
    for count, row in enumerate(rows[::-1]):
        numbers, words = _tally(cells.grid[row, numeric])
        is_prose = words > numbers if cells.separator == " " else words and not numbers
        is_sentence = is_prose or (not numbers and _reach(cells.grid[row]) == 1)
        if not (is_sentence and kind(cells.grid[row, 0]) == Kind.WORD):
            return count
    return len(rows)


def _header_among(
    cells: Cells,
    above: list[int],
    rows: Ints,
    numeric: Bools,
    width: int,
    named: Sequence[str],
    header: bool | None,
) -> tuple[int, list[str] | None]:
    """The row above the data that best names its columns, or else the first row and None."""
    wanted = {name.casefold() for name in named}
    found = {}
    for row in above[-3:]:  # groups, names and units at most
        names = _names(cells, row, rows, numeric, width)
        if _reach(names) > np.flatnonzero(numeric).max(initial=0) and (
            _reach(names) <= width or cells.separator != " "
        ):
            distinct = {name.casefold() for name in names if kind(name) >= Kind.NUMBER}
            is_remark = cells.text(row).startswith("#") or names[0].endswith(":")
            paragraph = row - above.index(row)  # the blank rows above it
            rank = len(distinct & wanted), not is_remark, len(distinct), paragraph
            # Names come before their units, and after remarks.
            found[(*rank, row if is_remark else -row)] = row, names
    if found:
        return found[max(found)]
    if above and header is None and cells.separator == ",":
        text = cells.text(above[-1])
        is_whole = "".join(cells.grid[rows[:50], :width].flat).replace("-", "").isdigit()
        if is_whole and width == 2 * (text.count(",") + 1):
            raise InputError(
                f"row {cells.lines[above[-1]]} has half as many cells as those below. If their "
                "commas are decimal, save with decimal points. If it is a title: --no-header."
            )
    return int(rows[0]), None


def _names(cells: Cells, row: int, rows: Ints, numeric: Bools, width: int) -> list[str]:
    """A row's cells, moved over the columns that they would name."""
    names = list(cells.grid[row])
    if names[0] == "#" and _reach(names) == width + 1:  # NumPy's savetxt
        return names[1:]
    names[0] = names[0].removeprefix("#").strip() or names[0]
    if _reach(names) == width - 1 and not cells.text(row).endswith(cells.separator):
        first = list(cells.grid[rows[:50], 0])
        counts = any(first == [str(i + start) for i in range(len(first))] for start in (0, 1))
        is_quoted = cells.text(rows[0]).startswith('"')
        if not numeric[0] or is_quoted or (counts and (cells.separator, width) != (",", 2)):
            return ["", *names]  # R gives its row names no heading
    return names


def _check_overflow(cells: Cells, rows: Ints, numeric: Bools, width: int) -> None:
    """Refuse a row that a stray separator has shifted. A remark beside the numbers shifts none."""
    if width < cells.grid.shape[1]:
        for row in rows[cells.grid[rows, width] != ""]:
            if kind(cells.grid[row, width]) == Kind.NUMBER or not numeric[width - 1]:
                raise InputError(
                    f"row {cells.lines[row]} has {_reach(cells.grid[row])} cells, but the others "
                    f"have {width}. Correct the row, or name every column in a header."
                )
