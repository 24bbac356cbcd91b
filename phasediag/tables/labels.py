"""Labels as a file whose rows line up with those of the data."""

import csv
from collections.abc import Mapping
from io import StringIO
from pathlib import Path

import numpy as np

from phasediag.arrays import Ints
from phasediag.errors import write_file
from phasediag.tables.cells import KEEP_BYTES
from phasediag.tables.numbers import Kind, kind
from phasediag.tables.points import Table


def write_labels(path: Path, table: Table, labels: Mapping[str, Ints], with_rows: bool) -> None:
    """One column for each set of labels. A row of the data that is no point gets an empty cell."""
    sheet = table.sheet
    header = list(labels)
    cells = np.full((len(sheet.cells), len(labels)), "", dtype=object)
    cells[table.rows] = np.column_stack(list(labels.values()))
    if with_rows:
        own = sheet.header or sheet.names
        header = [*own, *(f"{name}_sdp" if name in own else name for name in header)]
        cells = np.hstack([sheet.cells, cells])
    separator = "\t" if path.suffix.lower() == ".tsv" else ";" if sheet.separator == ";" else ","
    text = StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_inert, header))
    for row, is_blank in zip(cells, sheet.is_blank, strict=True):
        writer.writerow([] if is_blank else map(_inert, row))
    write_file(path, text.getvalue().encode(errors=KEEP_BYTES))


def _inert(cell: object) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = str(cell)
    is_formula = text.startswith(("=", "+", "-", "@")) and kind(text) == Kind.WORD
    return f"'{text}" if is_formula else text
