"""Reading a result file, with no lock, also after xarray has sliced it or saved it another way."""

import json
import traceback
import weakref
from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property
from math import prod
from pathlib import Path
from typing import IO, Any

import h5py
import msgspec
import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.sweep.failures import Failure, Failures
from phasediag.sweep.layout import DONE, FAILED, STATUS, Layout
from phasediag.sweep.presentation import Presentation
from phasediag.sweep.storage.result_writer import FORMAT_VERSION, as_stored
from phasediag.sweep.storage.slicing import boxes
from phasediag.sweep.study import Output, flag_dtype
from phasediag.sweep.tracing.lines import Lines

_CACHE_BYTES = 128_000_000  # of compressed chunks
_DAMAGE = (OSError, KeyError, ValueError, TypeError, RuntimeError, msgspec.DecodeError)
_REASON_LOST = "the reason was not saved with this copy"
_NO_VALUES = "This is a netCDF dimension but not a netCDF variable"


class ResultFile:
    """A result file or a header, open for reading."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise InputError(f"{path} is not a file. Name a result of `phasediag sweep`.")
        try:
            file = path.open("rb")  # given a path, HDF5 would lock it
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}.") from None
        opened: list[h5py.File | IO[bytes]] = [file]
        self.close = weakref.finalize(self, lambda: [each.close() for each in reversed(opened)])
        try:
            opened.append(root := h5py.File(file, "r", rdcc_nbytes=_CACHE_BYTES))
            self._describe(root)
        except _DAMAGE as error:
            self.close()
            traceback.clear_frames(error.__traceback__)  # HDF5 crashes at exit on what they hold
            raise error if isinstance(error, InputError) else self._damaged() from None

    def _damaged(self) -> InputError:
        return InputError(
            f"{self.path} is not a phasediag result, or is damaged. Name a file that "
            "`phasediag sweep` wrote, or that xarray saved from one with its attributes."
        )

    def _describe(self, root: h5py.File) -> None:
        self._root, attributes = root, _attributes(root)
        if attributes["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.path} has a newer format. Upgrade phasediag.")
        self.numpy: str = attributes["numpy_version"]
        variables = {n: _Variable(d) for n, d in root.items() if isinstance(d, h5py.Dataset)}
        self.is_altered = attributes.get("variables") != json.dumps(list(root)) or (
            "_NCProperties" in attributes
        )
        """Whether the file may hold what phasediag did not put there."""
        grid = variables.get(STATUS.name) or max(variables.values(), key=lambda v: len(v.axes))
        order = sorted(grid.axes, key=lambda name: (name == "trial") - (name == "point"))
        axes = {name: variables[name].labels() for name in order}
        listed = {*attributes.get("coordinates", "").split()}.union(
            *(variable.attributes.get("coordinates", "").split() for variable in variables.values())
        )
        config = json.loads(attributes["config"])
        fixed = config.get("fixed", {})
        coordinates, self._columns = {}, {}
        for name, variable in variables.items():
            if name in listed and not variable.shape and name not in ("point", "trial"):
                value = variable.labels().item()
                fixed[name] = fixed[name] if as_stored(fixed.get(name)) == value else value
            elif name in listed or name in axes:
                fixed.pop(name, None)
                if variable.axes == ("point",) and name != "point":
                    coordinates[name] = variable.labels()
            elif variable.is_output(axes):
                self._columns[name] = variable
        stored = attributes.get("presentation")
        self.layout = Layout(
            attributes["config"],
            axes or {"point": np.arange(1)},
            coordinates,
            fixed,
            {name: variable.long_name for name, variable in variables.items()}
            | ({} if axes else {"point": "index of the point"}),
            {name: v.output for name, v in self._columns.items() if name != STATUS.name},
            int(attributes["block_points"]),
            msgspec.json.decode(stored, type=Presentation) if stored else None,
            attributes["phasediag_version"],
        )

    def read(self, name: str, start: int, stop: int) -> Array:
        """A column at a run of points."""
        if name not in self._columns:
            return np.full(stop - start, DONE, np.int8)  # the status, if it was dropped
        variable, axes = self._columns[name], list(self.layout.axes)
        try:
            pieces = [variable.read(axes, box) for box in boxes(self.layout.shape, start, stop)]
        except _DAMAGE:
            if not self._root:
                raise InputError(f"{self.path} has been closed. Open it again.") from None
            raise self._damaged() from None
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    @cached_property
    def failures(self) -> Failures:
        stored = Failures()
        if (group := self._root.get("failures")) is not None:
            columns = [_Variable(group[name]).labels().tolist() for name in Failure._fields]
            stored = Failures(map(Failure, *columns))
        if "_NCProperties" not in self._root.attrs:
            return stored
        # A copy may lack the group, or keep it although its points are now numbered otherwise.
        found, agrees = Failures(), True
        for index in self.layout.each_page():
            span = int(index[0]), int(index[-1]) + 1
            has_failed = self.read(STATUS.name, *span) == FAILED
            agrees = agrees and np.array_equal(has_failed, stored.reasons(*span) != "")
            found.add(index[has_failed], np.full(has_failed.sum(), _REASON_LOST))
        return stored if agrees and stored.points == found.points else found

    @cached_property
    def lines(self) -> Lines | None:
        group = self._root.get("lines")
        # A copy of the whole tree keeps the group, but xarray drops its vertices.
        if group is None or not self.layout.axes.keys() <= group.keys():
            return None
        stored = _attributes(group) | {name: dataset[:] for name, dataset in group.items()}
        stored["vertices"] = {name: group[name][:] for name in self.layout.axes}
        return Lines(**{field.name: stored[field.name] for field in fields(Lines)})


class _Variable:
    """A dataset as netCDF means it: with named dimensions, and perhaps packed or masked."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        self._dataset, self.shape = dataset, dataset.shape
        self._name: str = dataset.name.rpartition("/")[2]
        self.attributes = _attributes(dataset)
        self.long_name = str(self.attributes.get("long_name", self._name))
        scales = dataset.attrs.get("DIMENSION_LIST", ())
        self.axes = tuple(dataset.file[s[0]].name.lstrip("/") for s in scales if len(s))
        if self.attributes.get("CLASS") == "DIMENSION_SCALE":
            self.axes = (self._name,)

    def labels(self) -> Array:
        if self.attributes.get("NAME", "").startswith(_NO_VALUES):
            return np.arange(self.shape[0])
        is_text = self._dataset.dtype.kind in "OS"
        return np.array(self._dataset.asstr("utf-8")[()], str) if is_text else self._dataset[...]

    def is_output(self, axes: dict[str, Array]) -> bool:
        is_on_grid = len({*self.axes} & axes.keys()) == len(self.shape)
        return self._dataset.dtype.kind in "fiub" and is_on_grid and bool(self.axes or not axes)

    @cached_property
    def output(self) -> Output:
        names = self.attributes.get("flag_names")
        flags = json.loads(names) if names else self.attributes.get("flag_meanings", "").split()
        dtype = self._dataset.dtype.name
        if flags:
            return Output(self._name, self.long_name, flag_dtype(flags), (*flags,))
        is_whole = dtype in ("int8", "int32") and not self._packing
        return Output(self._name, self.long_name, dtype if is_whole else "float64")

    @cached_property
    def _packing(self) -> dict[str, Any]:
        keys = ("_FillValue", "scale_factor", "add_offset")
        return {k: v for k in keys if (v := self.attributes.get(k)) is not None and v == v}

    def read(self, axes: list[str], box: tuple[slice, ...]) -> Array:
        """A box of the grid, flattened. Along axes that it lacks, the variable repeats."""
        own = [axes.index(name) for name in self.axes]
        values = np.asarray(self._dataset[tuple(box[axis] for axis in own)])
        if packing := self._packing:
            values = np.where(values == packing.get("_FillValue"), np.nan, values)
            values = values * packing.get("scale_factor", 1) + packing.get("add_offset", 0)
        if values.dtype != self.output.dtype:
            values = values if self.output.dtype == "float64" else np.nan_to_num(values, nan=-1)
            values = values.astype(self.output.dtype)
        shape = [part.stop - part.start for part in box]
        if own != [*range(len(axes))]:
            lacking = [axis for axis in range(len(axes)) if axis not in own]
            values = np.expand_dims(values.transpose(np.argsort(own)), lacking)
            values = np.broadcast_to(values, shape).copy()
        return values.reshape(prod(shape))


def _attributes(owner: Any) -> dict[str, Any]:
    return dict(_plain_attributes(owner))


def _plain_attributes(owner: Any) -> Iterator[tuple[str, Any]]:
    """netCDF writes text as bytes, and a number as an array of one."""
    for name in owner.attrs.keys() - {"DIMENSION_LIST", "REFERENCE_LIST", "flag_values"}:
        value = owner.attrs[name]
        if isinstance(value, np.ndarray | np.generic) and value.size == 1:
            value = value.item()
        if not isinstance(value, h5py.Empty):
            yield name, value.decode(errors="replace") if isinstance(value, bytes) else value
