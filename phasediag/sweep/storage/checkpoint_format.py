"""Checkpoint files: records, one after another.

A record is a head, a description in JSON, then its points and columns. Each has its own
checksums, so a file that is cut short or damaged gives nothing wrong.
"""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple
from zlib import crc32

import numpy as np

from phasediag.arrays import Ints
from phasediag.sweep.records import Record
from phasediag.sweep.storage.checkpoint_folder import unless_gone

_FIELDS = struct.Struct("<QQI")  # bytes of the description and of the data, checksum of the data
_CHECKSUM = struct.Struct("<I")  # of the fields and the description
_RUN = np.dtype("<i8")


class Entry(NamedTuple):
    """A record in a file, whose data has not been read."""

    first: int
    points: int
    outline: Record
    """The record with no rows."""
    path: Path
    offset: int
    runs: int
    checksum: int

    def load(self) -> Record | None:
        """The record, unless it is damaged or gone."""
        runs = np.empty((2, self.runs), _RUN)
        columns = {n: np.empty(self.points, c.dtype) for n, c in self.outline.columns.items()}
        with unless_gone(), self.path.open("rb") as file:
            file.seek(self.offset)
            checksum, filled = 0, True
            for array in (runs, *columns.values()):
                filled &= file.readinto(array.data) == array.nbytes
                checksum = crc32(array.data, checksum)
            if filled and checksum == self.checksum:
                outline = self.outline
                return Record(_index(runs), columns, outline.words, outline.origin, outline.numpy)
        return None


def write_record(file: IO[bytes], record: Record) -> None:
    runs = _runs(record.index)
    arrays = [runs, *map(np.ascontiguousarray, record.columns.values())]
    dtypes = {name: column.dtype.str for name, column in record.columns.items()}
    place = int(record.index[0]), len(record.index), runs.shape[1]
    description = json.dumps([*place, dtypes, record.words, record.origin, record.numpy]).encode()
    checksum = 0
    for array in arrays:
        checksum = crc32(array.data, checksum)
    fields = _FIELDS.pack(len(description), sum(array.nbytes for array in arrays), checksum)
    file.write(fields + _CHECKSUM.pack(crc32(fields + description)) + description)
    for array in arrays:
        file.write(array.data)


def scan(path: Path) -> Iterator[Entry]:
    """The records of a file, up to the first whose head is damaged."""
    head_bytes = _FIELDS.size + _CHECKSUM.size
    with unless_gone(), path.open("rb") as file:
        size = path.stat().st_size
        while len(head := file.read(head_bytes)) == head_bytes:
            description_bytes, data_bytes, checksum = _FIELDS.unpack_from(head)
            description = file.read(min(description_bytes, size))
            if head[_FIELDS.size :] != _CHECKSUM.pack(crc32(head[: _FIELDS.size] + description)):
                return
            first, points, runs, dtypes, words, origin, numpy = json.loads(description)
            columns = {name: np.empty(0, dtype) for name, dtype in dtypes.items()}
            words = {name: tuple(listed) for name, listed in words.items()}
            outline = Record(np.empty(0, int), columns, words, origin, numpy)
            offset = file.tell()
            if file.seek(offset + data_bytes) <= size:
                yield Entry(first, points, outline, path, offset, runs, checksum)


def _runs(index: Ints) -> Ints:
    """The first point and the length of each run of neighbours."""
    firsts = np.flatnonzero(np.diff(index, prepend=-2) != 1)
    return np.array([index[firsts], np.diff(firsts, append=len(index))], _RUN)


def _index(runs: Ints) -> Ints:
    firsts, lengths = runs
    return np.arange(lengths.sum()) + np.repeat(firsts - np.cumsum(lengths) + lengths, lengths)
