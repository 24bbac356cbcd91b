"""Writing the result file: HDF5 that is also netCDF-4.

The HDF5 library never touches the disk. It crashes after a failed write, and takes locks that
cluster file systems lack. It only lays out the file; plain writes do the rest.
"""

import io
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import IO, Any

import h5py
import numpy as np

from phasediag import __version__
from phasediag.sweep.layout import Failure, Layout

FORMAT_VERSION = 1


def write_header(file: IO[bytes], layout: Layout) -> None:
    """Write a file that describes a sweep and has no room for its values."""
    _write(file, layout, (), h5py.h5d.ALLOC_TIME_LATE)


def write_frame(file: IO[bytes], layout: Layout, failures: Sequence[Failure]) -> dict[str, int]:
    """Write all of a result but its columns. Returns the offset at which each belongs."""
    return _write(file, layout, failures, h5py.h5d.ALLOC_TIME_EARLY)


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


def _write(
    file: IO[bytes], layout: Layout, failures: Sequence[Failure], allocation: int
) -> dict[str, int]:
    recording = _Recording()
    with h5py.File(recording, "w", track_order=True) as root:
        root.attrs["config"] = layout.config_text
        root.attrs["format_version"] = FORMAT_VERSION
        root.attrs["phasediag_version"] = __version__
        root.attrs["numpy_version"] = np.__version__
        root.attrs["block_points"] = layout.block_points
        if layout.presentation:
            root.attrs["presentation"] = json.dumps(asdict(layout.presentation))
        _add_axes(root, layout)
        offsets = {name: _add_column(root, layout, name, allocation) for name in layout.columns}
        if failures:
            _add_failures(root.create_group("failures", track_order=True), failures)
    for offset, data in recording.writes:
        file.seek(offset)
        file.write(data)
    file.truncate(recording.size)
    return offsets


def _add_axes(root: h5py.File, layout: Layout) -> None:
    for name, values in (layout.axes | layout.coordinates).items():
        stored = values.astype(h5py.string_dtype()) if values.dtype.kind == "U" else values
        dataset = root.create_dataset(name, data=stored)
        dataset.attrs["long_name"] = layout.long_names[name]
        if name in layout.axes:
            dataset.make_scale(name)
        else:
            dataset.dims[0].attach_scale(root["point"])


def _add_column(root: h5py.File, layout: Layout, name: str, allocation: int) -> int:
    column = layout.columns[name]
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_alloc_time(allocation)
    dataset = root.create_dataset(
        name, layout.shape, layout.dtypes[name], dcpl=creation, fill_time="never"
    )
    dataset.attrs["long_name"] = column.long_name
    if column.flags:
        dataset.attrs["flag_values"] = np.arange(len(column.flags), dtype="int8")
        dataset.attrs["flag_meanings"] = " ".join(column.flags)
    if layout.coordinates:
        dataset.attrs["coordinates"] = " ".join(layout.coordinates)
    for dimension, axis in zip(dataset.dims, layout.axes, strict=True):
        dimension.attach_scale(root[axis])
    return dataset.id.get_offset()


def _add_failures(group: h5py.Group, failures: Sequence[Failure]) -> None:
    starts, stops, reasons = zip(*failures, strict=True)
    group["start"], group["stop"] = starts, stops
    group["reason"] = np.array(reasons, h5py.string_dtype())
    group["start"].make_scale("start")
    for name in ("stop", "reason"):
        group[name].dims[0].attach_scale(group["start"])
