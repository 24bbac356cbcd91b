"""Delimited text as people save it, cut into a header and rows of cells."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from phasediag.errors import InputError
from phasediag.kmeans.points import MAX_POINTS, check_count

SEPARATORS = "\t;,| "  # a comma may be a decimal mark, so those that outrank it come first
MAX_TITLE_LINES = 1000
_MISSING = r"nan?|#?n/a|null|none|[-+]?inf|[-?]|#[a-z/0]+[!?]"  # the last are spreadsheets' errors
_NUMBER = re.compile(rf"[-+−]?[.,]?\d[\d.,]*(e[-+]?\d+)?|{_MISSING}", re.I)


@dataclass(frozen=True)
class Cells:
    """Rows of equal length, with the line of the file on which each ends."""

    header: list[str] | None
    rows: list[list[str]]
    lines: list[int]
    separator: str
    notes: list[str] = field(default_factory=list)


def read_cells(path: Path, named: list[str]) -> Cells:
    """Blank lines and titles are passed over. A row that holds a `named` column is a header."""
    lines, rows, separator = _read_rows(path)
    width = Counter(map(len, rows[-50:])).most_common(1)[0][0]
    first = next((i for i, row in enumerate(rows) if _starts_data(row, width)), len(rows))
    notes = []
    if first < len(rows) - 1 and is_numbered_header(rows[first], rows[first + 1 :], named):
        notes.append(f"Line {lines[first]} is taken for a header, not for a point.")
        first += 1
    if first == len(rows):
        raise InputError("it has no row of numbers. Give a table with one row for each point.")
    check_count(len(rows) - first)
    header = _header(rows[first - 1], lines[first - 1], width) if first else None
    if (titles := first - (header is not None)) > 0:
        notes.append(f"Passed over the text up to line {lines[titles - 1]}.")
    for line, row in zip(lines[first:], rows[first:], strict=True):
        if len(row) != width:
            raise InputError(
                f"row {line} has {len(row)} cells, but the others have {width}. "
                "Complete the row or delete it."
            )
    return Cells(header, rows[first:], lines[first:], separator, notes)


def _read_rows(path: Path) -> tuple[list[int], list[list[str]], str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            filled = (pair for pair in enumerate(file, 1) if pair[1].strip(SEPARATORS + '"\n\x1a'))
            numbered = list(islice(filled, MAX_POINTS + MAX_TITLE_LINES))
        if not numbered:
            raise InputError("it is empty. Give a table with one row for each point.")
        texts = [text for _, text in numbered]
        separator = _separator(texts[-50:])
        if separator == " ":
            texts = [text.strip() for text in texts]
        reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
        found = [(numbered[reader.line_num - 1][0], row) for row in reader]
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it as 'CSV UTF-8', or as .npy.") from None
    except csv.Error as error:
        raise InputError(f"it is not a table ({error}). Look for an unclosed quote.") from None
    return [line for line, _ in found], [row for _, row in found], separator


def _separator(texts: list[str]) -> str:
    """The first separator that splits most lines."""
    for separator in SEPARATORS:
        rows = csv.reader((text.strip(" \n") for text in texts), delimiter=separator)
        if 2 * sum(len(row) > 1 for row in rows) > len(texts):
            return separator
    return ";"  # a single column, perhaps with decimal commas


def is_number(cell: str) -> bool:
    """Whether the cell is a number, or stands in for a missing one."""
    return _NUMBER.fullmatch(cell.strip()) is not None


def _starts_data(row: list[str], width: int) -> bool:
    if row[0].split(" ")[0] == "#":  # a comment
        return False
    numbers = sum(map(is_number, row))
    return numbers > 0 if len(row) == width else 2 * numbers > len(row)


def is_numbered_header(row: list[str], below: list[list[str]], named: list[str]) -> bool:
    """Whether a row with numbers in it names columns, as pandas' default 0, 1, 2 does."""
    cells = [cell.strip().casefold() for cell in row]
    if any(name.casefold() in cells for name in named if not is_number(name)):
        return True
    numbers = [cell for cell in cells if is_number(cell)]
    if numbers != [str(i) for i in range(len(numbers))]:
        return False
    # It is a point if the rows below look the same: whole numbers, and text, in the same places.
    shapes = ([cell.strip().lstrip("-").isdigit() for cell in other] for other in below[:50])
    return [cell.isdigit() for cell in cells] not in shapes


def _header(row: list[str], line: int, width: int) -> list[str] | None:
    """The names in the row just above the numbers, or None if it is a title."""
    names = [cell.strip() for cell in row]
    if names[0] == "#" and len(names) == width + 1:  # NumPy's savetxt
        names = names[1:]
    names[0] = names[0].removeprefix("# ")
    if len(names) == width - 1:
        raise InputError(
            f"row {line} has one cell fewer than the rows below it. Name every column (the first "
            "may be an index), or separate cells with semicolons if the commas are decimal."
        )
    return names if len(names) == width and (width == 1 or any(names[1:])) else None
