"""The result file: HDF5 that is also netCDF-4.

The HDF5 library never touches the disk. It crashes after a failed write, and takes locks that
cluster file systems lack. It only lays out the file; values go by plain reads and writes.
"""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from phasediag import __version__
from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.sweep.layout import STATUS, Failure, Layout
from phasediag.sweep.study import Output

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


class ResultFile:
    """A result file or a header, open for reading."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise InputError(f"{path} is not a file. Name a result of `phasediag sweep`.")
        try:
            self._file = path.open("rb")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}.") from None
        try:
            self._describe()
        except BaseException:
            self.close()
            raise

    def _describe(self) -> None:
        try:
            with h5py.File(self._file, "r") as root:
                if root.attrs["format_version"] > FORMAT_VERSION:
                    raise InputError(f"{self.path} has a newer format. Upgrade phasediag.")
                self.version: str = root.attrs["phasediag_version"]
                self.layout = _read_layout(root)
                self.failures = _read_failures(root)
                self._offsets = {name: root[name].id.get_offset() for name in self.layout.columns}
        except InputError:
            raise
        except (OSError, KeyError, ValueError, TypeError, RuntimeError):
            raise InputError(
                f"{self.path} is not a phasediag result, or is damaged. "
                "Name a file that `phasediag sweep` wrote."
            ) from None

    def read(self, name: str, start: int, stop: int) -> Array:
        """A column at a run of points."""
        if self._offsets[name] is None:
            raise InputError(
                f"{self.path} does not hold '{name}' as phasediag wrote it. "
                "If it was compressed, undo that with `h5repack -l CONTI`."
            )
        values = np.empty(stop - start, self.layout.dtypes[name])
        self._file.seek(self._offsets[name] + start * values.itemsize)
        if self._file.readinto(values.data) != values.nbytes:
            raise InputError(f"{self.path} was cut short while it was being read.")
        return values

    def close(self) -> None:
        self._file.close()


def _read_layout(root: h5py.File) -> Layout:
    dimensions = [dimension[0].name.lstrip("/") for dimension in root[STATUS.name].dims]
    listed = root[STATUS.name].attrs.get("coordinates", "").split()
    datasets = {name: root[name] for name in root if name not in (STATUS.name, "failures")}
    long_names = {name: dataset.attrs["long_name"] for name, dataset in datasets.items()}
    outputs = {
        name: Output(
            name,
            long_names[name],
            dataset.dtype.name,
            tuple(dataset.attrs.get("flag_meanings", "").split()),
        )
        for name, dataset in datasets.items()
        if name not in dimensions + listed
    }
    axes, coordinates = (
        {name: _read_axis(datasets[name]) for name in names} for names in (dimensions, listed)
    )
    block_points = int(root.attrs["block_points"])
    return Layout(root.attrs["config"], axes, coordinates, long_names, outputs, block_points)


def _read_axis(dataset: h5py.Dataset) -> Array:
    return dataset.asstr()[:].astype(str) if dataset.dtype.kind == "O" else dataset[:]


def _read_failures(root: h5py.File) -> list[Failure]:
    if "failures" not in root:
        return []
    columns = [_read_axis(root["failures"][name]).tolist() for name in Failure._fields]
    return [Failure(*row) for row in zip(*columns, strict=True)]
