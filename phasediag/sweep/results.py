"""Reading a result, finished or not. It needs only the files, never the study's code."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from phasediag import __version__
from phasediag.arrays import Array
from phasediag.errors import InputError, unknown
from phasediag.sweep.failures import Failures
from phasediag.sweep.presentation import Presentation
from phasediag.sweep.storage.checkpoint_folder import SUFFIX, folder_of, followed, our_files
from phasediag.sweep.storage.result_reader import ResultFile
from phasediag.sweep.storage.saved_work import SavedWork, find_saved
from phasediag.sweep.storage.slicing import take
from phasediag.sweep.storage.sources import read_headers
from phasediag.sweep.study import Output
from phasediag.sweep.tracing.lines import Lines


class Result:
    """A sweep's axes and outputs. Points not done hold NaN, or -1 in integers and flags."""

    def __init__(self, path: Path, source: ResultFile | SavedWork) -> None:
        self.path = path
        self._source = source
        self.layout = source.layout
        self.axes: dict[str, Array] = self.layout.axes
        """The values along each dimension, in order."""
        self.coordinates: dict[str, Array] = self.layout.coordinates
        """With `points:`, each listed parameter along the dimension `point`."""
        self.long_names: dict[str, str] = self.layout.long_names
        self.outputs: dict[str, Output] = self.layout.outputs
        self.failures: Failures = source.failures
        """The runs of points that failed, and why."""
        self.presentation: Presentation | None = self.layout.presentation
        """How the study asked to be shown. None in files of format 1."""
        self.is_whole = isinstance(source, ResultFile)
        """Whether this is a result file, and not the checkpoints of a sweep."""
        self.lines: Lines | None = source.lines if isinstance(source, ResultFile) else None
        """The boundaries, if the config has `trace`."""

    @property
    def config(self) -> dict[str, Any]:
        """The resolved config, which runs again as it is."""
        return self.layout.config

    @property
    def fixed(self) -> dict[str, Any]:
        """Every other parameter that has a value, defaults included."""
        return self.layout.fixed

    def read(self, name: str, index: tuple[int | slice, ...] = ()) -> Array:
        """Part of an output, or of `status`. Little more than that part is read from the disk."""
        if name not in self.layout.columns:
            raise unknown("output", name, self.layout.columns)
        return take(lambda start, stop: self.read_flat(name, start, stop), self.layout.shape, index)

    def read_flat(self, name: str, start: int, stop: int) -> Array:
        """An output, or `status`, at a run of points along the flattened grid."""
        return self._source.read(name, start, stop)

    def __getitem__(self, name: str) -> Array:
        """A whole output, axis or coordinate."""
        labels = self.axes | self.coordinates
        return labels[name] if name in labels else self.read(name)

    def __repr__(self) -> str:
        axes = ", ".join(f"{name}: {len(values)}" for name, values in self.axes.items())
        return f"<Result {self.path} ({axes}) of {', '.join(self.outputs)}>"

    def close(self) -> None:
        self._source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_result(path: str | Path) -> Result:
    """Open a result file or, if there is none yet, what its sweep has saved so far.

    Naming the folder of parts gives the unfinished sweep even where an older file exists.
    """
    path = Path(path)
    if path.suffix == SUFFIX and path.is_dir():
        return _open_unfinished(path.with_suffix(""))
    return Result(path, ResultFile(path)) if path.exists() else _open_unfinished(followed(path))


def _open_unfinished(output: Path) -> Result:
    headers = list(read_headers(our_files(folder_of(output), "*.header")))
    if not headers:
        raise InputError(f"{output} does not exist. Run `phasediag sweep CONFIG` to make a result.")
    layout = headers[-1]
    if layout.version != __version__:
        raise InputError(f"{output} was begun by phasediag {layout.version}. Finish it with that.")
    return Result(output, find_saved(output, layout))


def newest_result(folder: Path) -> Path:
    """The result in a folder that was written last, finished or not."""
    suffixes = (".h5", ".hdf5", ".nc", SUFFIX)
    candidates = [path for path in folder.iterdir() if path.suffix in suffixes]
    for path in sorted(
        candidates,
        key=lambda path: (path if path.exists() else folder).stat().st_mtime_ns,
        reverse=True,
    ):
        with suppress(InputError), open_result(path) as result:
            return path if result.path.exists() else result.path
    raise InputError(
        f"there is no result in {folder.resolve()}. Run `phasediag sweep CONFIG`, or name a file."
    )
