"""A text file as a grid of cells."""

import csv
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass
from fileinput import hook_compressed
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd

from phasediag.arrays import Array, Ints
from phasediag.errors import InputError
from phasediag.tables.numbers import Kind, kind

MAX_ROWS = 5_000_000
MAX_CHARACTERS = 1_000_000_000
SEPARATORS = "\t;,| "  # a comma may be a decimal mark, so those that outrank it come first
KEEP_BYTES = "surrogateescape"  # names in another encoding pass through unharmed
_SAMPLE = 100_000  # characters that show the separator
_UNCUT, _MISCUT = 0.75, 0.5  # the worth of a line of one number, and of one with another separator
_UNSPLIT = re.compile(r"\d[,;|\t]|[,;|\t][-.]?\d|^[-+.\d]+( +[-+.\d]+)+$")


@dataclass(frozen=True)
class Cells:
    """Stripped strings, padded with empty ones. Row i starts on line `lines[i]` of `texts`."""

    grid: Array
    lines: Ints
    texts: list[str]
    separator: str

    def text(self, row: int) -> str:
        return self.texts[self.lines[row] - 1].strip(" ")


def read_cells(path: Path) -> Cells:
    """Every row of the file, blank ones too."""
    try:
        with hook_compressed(path, "r", encoding="utf-8-sig", errors=KEEP_BYTES) as file:
            text = file.read(MAX_CHARACTERS + 1).rstrip("\x1a")
    except (EOFError, zlib.error):
        raise InputError("it is cut short or damaged. Compress it again.") from None
    if "\0" in text:
        raise InputError("it is a workbook, UTF-16 or not text. Save it as 'CSV UTF-8'.")
    if len(text) > MAX_CHARACTERS:
        raise InputError("it has more than 1 GB of text, the limit. Save it as .npy.")
    check_rows(text.count("\n") - 1)
    if not text.strip():
        raise InputError("it is empty. Give a table with one row for each point.")
    texts = text.split("\n")
    sample = texts[: max(50, text.count("\n", 0, _SAMPLE) + 1)]
    try:
        separator = _separator(sample)
        # One column more than the table has shows the rows that overflow.
        places = range(max(map(len, _split(sample, separator))) + 1)
        frame = pd.read_csv(
            StringIO(f"{separator.join(map(str, places))}\n{text}"),
            sep=r"\s+" if separator == " " else separator,
            usecols=places,
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            encoding_errors=KEEP_BYTES,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"it is not a table ({error}). Look for an unclosed quote.") from None
    grid = frame.to_numpy()
    heights = np.ones(len(grid), dtype=np.intp)
    if '"' in text:
        heights += ["".join(row).count("\n") for row in grid]
    return Cells(
        np.frompyfunc(str.strip, 1, 1)(grid), heights.cumsum() - heights + 1, texts, separator
    )


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"it has more than {MAX_ROWS:,} rows, the limit. Cluster a sample.")


def _split(texts: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        texts = [text.expandtabs().strip() for text in texts]
    return list(csv.reader(texts, delimiter=separator, skipinitialspace=True))


def _separator(texts: list[str]) -> str:
    def mask(quoted: re.Match[str]) -> str:
        return quoted[0] if kind(quoted[1].strip()) == Kind.NUMBER else "text"

    masked = re.sub(r'"([^"]{0,1000})"', mask, "\n".join(texts)).split("\n")
    return max(SEPARATORS, key=lambda separator: _fit(masked, separator))


def _fit(texts: list[str], separator: str) -> float:
    """How many lines the separator cuts into rows of one length, with numbers in them.

    Later lines count for more, as titles come first.
    """
    votes: dict[int, float] = defaultdict(float)
    for place, row in enumerate(_split(texts, separator), 1):
        cells = [cell.strip() for cell in row]
        if any(kind(cell) == Kind.NUMBER for cell in cells):
            is_clean = all(kind(cell) == Kind.NUMBER or not _UNSPLIT.search(cell) for cell in cells)
            votes[len(row)] += place * (_UNCUT if len(row) == 1 else 1 if is_clean else _MISCUT)
    return max(votes.values(), default=0)
