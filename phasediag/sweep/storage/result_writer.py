"""Writing the result file: HDF5 that is also netCDF-4.

The HDF5 library never touches the disk. It crashes after a failed write, and takes locks that
cluster file systems lack. It only lays out the file; plain writes do the rest.
"""

import io
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import IO, Any

import h5py
import numpy as np

from phasediag.arrays import Array
from phasediag.sweep.failures import Failure, Failures
from phasediag.sweep.layout import Layout
from phasediag.sweep.study import Output
from phasediag.sweep.tracing.lines import Lines

FORMAT_VERSION = 2


def write_header(file: IO[bytes], layout: Layout) -> None:
    """Write a file that describes a sweep and has no room for its values."""
    with _laying_out(file) as root:
        _add_grid(root, layout, np.__version__, h5py.h5d.ALLOC_TIME_LATE)


@contextmanager
def writing_result(
    file: IO[bytes], layout: Layout, failures: Failures, lines: Lines | None, numpy: str
) -> Iterator[Callable[[Mapping[str, Array]], None]]:
    """Write all of a result but its columns. Gives a function that appends points to those."""
    with _laying_out(file) as root:
        offsets = _add_grid(root, layout, numpy or np.__version__, h5py.h5d.ALLOC_TIME_EARLY)
        if failures:
            _add_table(
                root,
                "failures",
                dict(zip(Failure._fields, zip(*failures, strict=True), strict=True)),
            )
        if lines:
            _add_lines(root, lines, layout.outputs[lines.output])
        root.attrs["variables"] = json.dumps(list(root))

    def append(columns: Mapping[str, Array]) -> None:
        for name, values in columns.items():
            file.seek(offsets[name])
            offsets[name] += file.write(np.ascontiguousarray(values).data)

    yield append


def as_stored(value: object) -> object:
    """A fixed parameter as a scalar coordinate holds it, or None if it is no scalar."""
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, int | float | str) else None


class _Recording(io.RawIOBase):
    """A file in memory that keeps what is written to it, and spends nothing on the gaps."""

    def __init__(self) -> None:
        self.writes: list[tuple[int, bytes]] = []
        self.position = self.size = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (self.size if whence == io.SEEK_END else 0)
        return self.position

    def tell(self) -> int:
        return self.position

    def write(self, data: Any) -> int:
        self.writes.append((self.position, bytes(data)))
        self.position += len(data)
        self.size = max(self.size, self.position)
        return len(data)

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        start, stop = self.position, self.position + len(view)
        for offset, data in self.writes:
            low, high = max(offset, start), min(offset + len(data), stop)
            if low < high:
                view[low - start : high - start] = data[low - offset : high - offset]
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        self.size = size or 0
        return self.size


@contextmanager
def _laying_out(file: IO[bytes]) -> Iterator[h5py.File]:
    recording = _Recording()
    with h5py.File(recording, "w", track_order=True) as root:
        yield root
    for offset, data in recording.writes:
        file.seek(offset)
        file.write(data)
    file.truncate(recording.size)


def _add_grid(root: h5py.File, layout: Layout, numpy: str, allocation: int) -> dict[str, int]:
    """Returns the offset at which each column belongs."""
    root.attrs["config"] = layout.config_text
    root.attrs["format_version"] = FORMAT_VERSION
    root.attrs["phasediag_version"] = layout.version
    root.attrs["numpy_version"] = numpy
    root.attrs["block_points"] = layout.block_points
    if layout.presentation:
        root.attrs["presentation"] = json.dumps(asdict(layout.presentation))
    scalars = {n: v for n, value in layout.fixed.items() if (v := as_stored(value)) is not None}
    labels = {}
    for name, values in (layout.axes | layout.coordinates | scalars).items():
        labels[name] = _add_dataset(root, name, values)
        labels[name].attrs["long_name"] = layout.long_names[name]
        if name in layout.axes:
            labels[name].make_scale(name)
        elif name in layout.coordinates:
            labels[name].dims[0].attach_scale(labels["point"])
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_alloc_time(allocation)
    offsets = {}
    for name, column in layout.columns.items():
        dataset = root.create_dataset(
            name, layout.shape, column.dtype, dcpl=creation, fill_time="never"
        )
        dataset.attrs["long_name"] = column.long_name
        _name_flags(dataset, column)
        if layout.coordinates or scalars:
            dataset.attrs["coordinates"] = " ".join([*layout.coordinates, *scalars])
        for dimension, axis in zip(dataset.dims, layout.axes, strict=True):
            dimension.attach_scale(labels[axis])
        offsets[name] = dataset.id.get_offset()
    return offsets


def _add_dataset(group: h5py.Group, name: str, values: Any) -> h5py.Dataset:
    values = np.asarray(values)
    stored = values.astype(h5py.string_dtype()) if values.dtype.kind == "U" else values
    return group.create_dataset(name, data=stored)


def _name_flags(dataset: h5py.Dataset, column: Output) -> None:
    if column.flags:
        meanings = [flag.replace(" ", "_") or "_" for flag in column.flags]
        if column.dtype == "int8":  # more would pass the size that HDF5 allows an attribute
            dataset.attrs["flag_values"] = np.arange(len(meanings), dtype=column.dtype)
        dataset.attrs["flag_meanings"] = " ".join(meanings)
        if meanings != [*column.flags]:
            dataset.attrs["flag_names"] = json.dumps(column.flags)


def _add_table(root: h5py.File, name: str, columns: Mapping[str, Any]) -> h5py.Group:
    """A group of columns. The first is their dimension."""
    group = root.create_group(name, track_order=True)
    scale, *others = (_add_dataset(group, key, values) for key, values in columns.items())
    scale.make_scale(next(iter(columns)))
    for dataset in others:
        dataset.dims[0].attach_scale(scale)
    return group


def _add_lines(root: h5py.File, lines: Lines, traced: Output) -> None:
    columns = {"vertex": np.arange(len(lines.line)), "line": lines.line, **lines.vertices}
    sides = {"left": lines.left.astype(traced.dtype), "right": lines.right.astype(traced.dtype)}
    group = _add_table(root, "lines", columns | sides)
    for side in sides:
        _name_flags(group[side], traced)
    for name, value in vars(lines).items():
        if not isinstance(value, np.ndarray | dict):
            group.attrs[name] = int(value) if isinstance(value, bool) else value
