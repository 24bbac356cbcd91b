"""Reading the result file, with no lock. HDF5 only says where the columns lie."""

from pathlib import Path

import h5py
import msgspec
import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.sweep.layout import STATUS, Failure, Layout
from phasediag.sweep.presentation import Presentation
from phasediag.sweep.storage.result_writer import FORMAT_VERSION
from phasediag.sweep.study import Output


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
    stored = root.attrs.get("presentation")
    shown = msgspec.json.decode(stored, type=Presentation) if stored else None
    return Layout(root.attrs["config"], axes, coordinates, long_names, outputs, block_points, shown)


def _read_axis(dataset: h5py.Dataset) -> Array:
    return dataset.asstr()[:].astype(str) if dataset.dtype.kind == "O" else dataset[:]


def _read_failures(root: h5py.File) -> list[Failure]:
    if "failures" not in root:
        return []
    columns = [_read_axis(root["failures"][name]).tolist() for name in Failure._fields]
    return [Failure(*row) for row in zip(*columns, strict=True)]
