"""A result as CSV, with a row for each point.

msgspec's JSON encoder does the writing: it prints the shortest exact form of a float, ten times
as fast as Python does.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
from msgspec import Raw
from msgspec.json import Encoder

from phasediag.arrays import Array
from phasediag.errors import PhasediagError
from phasediag.sweep.layout import Failure
from phasediag.sweep.results import Result

_ROWS = 8192


def write_csv(result: Result, file: BinaryIO) -> None:
    try:
        file.writelines(_chunks(result))
        file.flush()
    except BrokenPipeError:
        raise  # as under `head`, which is no fault
    except OSError as error:
        raise PhasediagError(f"cannot write the table: {error.strerror}.") from None


def _chunks(result: Result) -> Iterator[bytes]:
    layout = result.layout
    names = [*layout.axes, *layout.coordinates, *layout.columns]
    yield _lines([[_text(name)] for name in names + ["failure"] * bool(result.failures)])
    for start in range(0, layout.points, _ROWS):
        stop = min(start + _ROWS, layout.points)
        columns = [_cells(values) for values in layout.values(start, stop).values()]
        for name, output in layout.columns.items():
            values = result.read_flat(name, start, stop)
            # A point that is not done holds -1, which picks the empty name.
            columns.append(_named((*output.flags, ""), values) if output.flags else _cells(values))
        if result.failures:
            columns.append(_reasons(result.failures, start, stop))
        yield _lines(columns)


def _lines(columns: list[list[Any]]) -> bytes:
    arrays = Encoder().encode_lines(zip(*columns, strict=True))
    return arrays[1:-2].replace(b"]\n[", b"\n") + b"\n"


def _cells(values: Array) -> list[Any]:
    if values.dtype.kind == "U":
        words, indices = np.unique(values, return_inverse=True)
        return _named(words.tolist(), indices)
    if np.isfinite(values).all():
        return values.tolist()
    cells = values.astype(object)
    for word, where in (("nan", np.isnan), ("inf", np.isposinf), ("-inf", np.isneginf)):
        cells[where(values)] = _objects([Raw(word.encode())])
    return cells.tolist()


def _named(words: Sequence[str], indices: Array) -> list[Any]:
    return _objects([_text(word) for word in words])[indices].tolist()


def _objects(cells: list[Raw]) -> Array:
    return np.fromiter(cells, object)  # np.array would take each for a run of bytes


def _reasons(failures: list[Failure], start: int, stop: int) -> list[Any]:
    cells = [_text("")] * (stop - start)
    first = bisect_right(failures, start, key=lambda failure: failure.stop)
    for failure in failures[first : first + stop - start]:
        low, high = max(failure.start, start), min(failure.stop, stop)
        if low < high:
            cells[low - start : high - start] = [_text(failure.reason)] * (high - low)
    return cells


def _text(text: str) -> Raw:
    """A cell that stays on its line, and that no spreadsheet takes for a formula."""
    text = " ".join(text.split())
    if text.startswith(("=", "+", "-", "@")):
        text = f"'{text}"
    if any(mark in text for mark in ',;"'):
        text = '"' + text.replace('"', '""') + '"'
    return Raw(text.encode())
