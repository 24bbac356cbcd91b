"""Columns, a result or its lines as CSV.

msgspec's JSON encoder does the writing: it prints the shortest exact form of a float, ten times
as fast as Python does.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Raw
from msgspec.json import Encoder

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.sweep.records import FAILURE
from phasediag.sweep.results import Result

_ROWS = 8192


def table_text(columns: Mapping[str, Array]) -> bytes:
    """A header, and a row for each item of these arrays of numbers or words."""
    arrays = [np.asarray(values) for values in columns.values()]
    chunks = (slice(start, start + _ROWS) for start in range(0, len(arrays[0]), _ROWS))
    return _header(columns) + b"".join(_lines([_cells(x[rows]) for x in arrays]) for rows in chunks)


def point_rows(result: Result, held: Mapping[str, object]) -> Iterator[bytes]:
    """A header, and a row for each point that has these values on its axes."""
    layout = result.layout
    yield _header(
        [*layout.axes, *layout.coordinates, *layout.columns, *[FAILURE][: len(result.failures)]]
    )
    names = {name: _words(output.flags) for name, output in layout.columns.items() if output.flags}
    for start in range(0, layout.points, _ROWS):
        stop = min(start + _ROWS, layout.points)
        labels = layout.values(np.arange(start, stop))
        keep = np.all([labels[n] == value for n, value in held.items()], axis=0) if held else None
        if keep is not None and not keep.any():
            continue
        rows = slice(None) if keep is None else keep
        columns = [_cells(values[rows]) for values in labels.values()]
        for name in layout.columns:
            values = result.read_flat(name, start, stop)[rows]
            columns.append(names[name][values].tolist() if name in names else _cells(values))
        if result.failures:
            columns.append(_cells(result.failures.reasons(start, stop)[rows]))
        yield _lines(columns)


def line_rows(result: Result) -> bytes:
    """A header, and a row for each vertex of the traced lines."""
    if (lines := result.lines) is None:
        raise InputError(
            f"{result.path} has no lines. Add `trace: OUTPUT` to its config, and sweep again."
        )
    flags = np.array([*result.outputs[lines.output].flags, "failed"])
    sides = {"left": flags[lines.left], "right": flags[lines.right]}
    return table_text({"line": lines.line, **lines.vertices, **sides})


def _header(names: Iterable[str]) -> bytes:
    return _lines([[_text(name)] for name in names])


def _lines(columns: list[list[Any]]) -> bytes:
    arrays = Encoder().encode_lines(zip(*columns, strict=True))
    return arrays[1:-2].replace(b"]\n[", b"\n") + b"\n"


def _cells(values: Array) -> list[Any]:
    if values.dtype.kind in "UO":
        words = values.tolist()
        cells = {word: _text(word) for word in set(words)}
        return list(map(cells.__getitem__, words))
    if np.isfinite(values).all():
        return values.tolist()
    objects = values.astype(object)
    for word, where in (("nan", np.isnan), ("inf", np.isposinf), ("-inf", np.isneginf)):
        objects[where(values)] = _objects([Raw(word.encode())])
    return objects.tolist()


def _words(flags: Sequence[str]) -> Array:
    """The cell for each flag. A point that is not done holds -1, which picks the empty one."""
    return _objects([_text(word) for word in (*flags, "")])


def _objects(cells: list[Raw]) -> Array:
    return np.fromiter(cells, object)  # np.array would take each for a run of bytes


def _text(text: str) -> Raw:
    """A cell that stays on its line, and that no spreadsheet takes for a formula."""
    text = " ".join(text.split())
    if text.startswith(("=", "+", "-", "@")):
        text = f"'{text}"
    if any(mark in text for mark in ',;"'):
        text = '"' + text.replace('"', '""') + '"'
    return Raw(text.encode())
