"""Part files: finished blocks, one record after another.

A record is a head, the block's failures as JSON, then its columns. Each has its own checksums,
so a part that is cut short or damaged still gives the records before the fault.
"""

import json
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zlib import crc32

import numpy as np

from phasediag.arrays import Array
from phasediag.sweep.layout import Failure, Layout

_FIELDS = struct.Struct("<QII")  # block, bytes of failures, checksum of the columns
_CHECKSUM = struct.Struct("<I")  # of the fields and the failures


@dataclass(frozen=True)
class Record:
    """A finished block, and the time that it took."""

    block: int
    columns: dict[str, Array]
    failures: list[Failure]
    seconds: float = 0.0


class LostWork(Exception):
    """A saved block is damaged or gone. Looking again shows what is left."""


def write_record(file: IO[bytes], record: Record) -> None:
    failures = json.dumps(record.failures).encode()
    fields = _FIELDS.pack(record.block, len(failures), _checksum(record.columns))
    file.write(fields + _CHECKSUM.pack(crc32(fields + failures)) + failures)
    for column in record.columns.values():
        file.write(column.data)


def _checksum(columns: dict[str, Array]) -> int:
    checksum = 0
    for column in columns.values():
        checksum = crc32(column.data, checksum)
    return checksum


def scan(path: Path, layout: Layout) -> Iterator[tuple[int, int, int, list[Failure]]]:
    """The block, the offset and checksum of the columns, and the failures, of each record."""
    head_bytes = _FIELDS.size + _CHECKSUM.size
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        while len(head := file.read(head_bytes)) == head_bytes:
            block, failure_bytes, checksum = _FIELDS.unpack_from(head)
            failures = file.read(min(failure_bytes, size))
            if head[_FIELDS.size :] != _CHECKSUM.pack(crc32(head[: _FIELDS.size] + failures)):
                return
            start, stop = layout.span(block)
            offset = file.tell()
            if file.seek((stop - start) * layout.point_bytes, os.SEEK_CUR) > size:
                return
            yield block, offset, checksum, [Failure(*row) for row in json.loads(failures)]


def read_columns(
    path: Path, layout: Layout, offset: int, checksum: int, count: int
) -> dict[str, Array]:
    """The columns of a record of `count` points, verified."""
    columns = {name: np.empty(count, dtype) for name, dtype in layout.dtypes.items()}
    with suppress(FileNotFoundError):
        with path.open("rb") as file:
            file.seek(offset)
            for column in columns.values():
                file.readinto(column.data)
        if _checksum(columns) == checksum:
            return columns
        os.truncate(path, offset)  # so that every later run sees the block as missing
    raise LostWork


def read_piece(
    path: Path, layout: Layout, offset: int, count: int, name: str, skip: int, into: Array
) -> None:
    """Read one column of a record of `count` points, from point `skip`, to fill `into`."""
    for other, dtype in layout.dtypes.items():
        if other == name:
            break
        offset += count * dtype.itemsize
    with path.open("rb") as file:
        file.seek(offset + skip * into.itemsize)
        file.readinto(into.data)
