"""A sweep's output: claiming it, and replacing it with a result that is whole."""

import random
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from phasediag.errors import InputError
from phasediag.sweep.grid import Sweep
from phasediag.sweep.layout import NOT_RUN, STATUS, Layout
from phasediag.sweep.records import Record
from phasediag.sweep.storage.checkpoint_folder import (
    Folder,
    LostWork,
    delete,
    followed,
    our_files,
    unless_gone,
)
from phasediag.sweep.storage.refusals import check_result, check_unfinished
from phasediag.sweep.storage.result_reader import ResultFile
from phasediag.sweep.storage.result_writer import write_header, writing_result
from phasediag.sweep.storage.saved_work import SavedWork, find_saved
from phasediag.sweep.storage.sources import checkpoints, earlier_sweeps, is_disowned, read_headers
from phasediag.sweep.tracing.lines import Lines
from phasediag.sweep.units import size

_CLAIMS = 8
_STEP_BACK_SECONDS = 0.3


class Store:
    def __init__(self, output: Path, sweep: Sweep) -> None:
        if output.name in ("", ".."):
            raise InputError(f"{output} is a folder. Name the result file, such as result.h5.")
        self.output = followed(output)
        self._path = self.output.absolute()  # a user's function may change the folder
        self.layout = sweep.layout
        self._sweep = sweep
        self.folder = Folder(self.output, self.layout.fingerprint)

    def check(self, force: bool = False) -> bool:
        """Refuse to go on if that would lose points or mix sweeps. Says whether all is finished."""
        if result := self._existing_result():
            with closing(result):
                counts = not (force or is_disowned(self._path, self.layout))
                if counts and check_result(self._sweep, self.output, result):
                    return True
        for header in [] if force else read_headers(self.folder.foreign_files("header")):
            if not self._has_only_failed(header):
                check_unfinished(self._sweep, self.output, header)
        return False

    def _has_only_failed(self, header: Layout) -> bool:
        """Then nothing is lost if it is replaced, as when a typo in a function has been mended."""
        outlines = checkpoints(Folder(self._path, header.fingerprint), header).outlines
        return bool(outlines) and all(outline.has_failed for outline, _ in outlines)

    def _existing_result(self) -> ResultFile | None:
        try:
            if not self._path.parent.is_dir():
                raise self._unwritable(f"there is no folder {self.output.parent}")
            self.folder.header.exists()  # raises if the name is too long, or the way is barred
            if not self._path.exists():
                return None
        except OSError as error:
            raise self._unwritable(error.strerror) from None
        try:
            return ResultFile(self._path)
        except InputError:
            raise InputError(
                f"{self.output} exists and is not a result that phasediag can read, so it is "
                "never replaced. Remove it, or choose another output file with -o."
            ) from None

    def _unwritable(self, cause: str | None) -> InputError:
        return InputError(f"cannot write {self.output}: {cause}. Choose another output with -o.")

    def saved(self, force: bool = False, unsaved: Sequence[Record] = ()) -> SavedWork:
        """What a run can build on. It refuses what `check` does."""
        is_finished = self.check(force)
        if force or is_finished:
            saved = SavedWork(self.layout)
            saved.is_finished = is_finished
            return saved
        return find_saved(self._path, self.layout, unsaved)

    def check_disk(self, points_to_save: int) -> None:
        """The checkpoints stay until the result is whole, so there must be room for both."""
        import resource

        result = result_bytes(self.layout)
        needed = points_to_save * self.layout.point_bytes + result
        free = shutil.disk_usage(self._path.parent).free
        for path in self._half_written():
            with unless_gone():
                free += path.stat().st_blocks * 512
        if needed > free:
            raise InputError(
                f"{self.output}: the sweep needs {size(needed)} of disk, and {size(free)} is free. "
                "Use fewer points, or another disk with -o."
            )
        limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
        if limit != resource.RLIM_INFINITY and result > limit:
            raise InputError(
                f"{self.output}: the result takes {size(result)}, and the limit on file "
                f"size is {size(limit)}. Use fewer points, or raise `ulimit -f`."
            )

    def _half_written(self) -> list[Path]:
        """Left by a killed run. If the run is alive after all, it writes its result again."""
        return our_files(self.folder.path, "*.result")

    def prepare(self, force: bool = False, shards: int | None = None) -> None:
        """Claim the output. `force` disowns earlier work, but leaves the result file.

        Each sweep shows its header, and then looks for others'. Of two that see each other, both
        step back for a random time, so that one comes first.
        """
        for attempt in range(_CLAIMS):
            is_new = not self.folder.header.exists()
            self._show_header(force, shards)
            try:
                self.check(force)
            except InputError:
                if is_new:
                    self.folder.remove()
                time.sleep(random.uniform(0, _STEP_BACK_SECONDS * (1 + attempt)))
                self.check(force)
            else:
                return
        raise self._unwritable("another sweep keeps claiming it")

    def _show_header(self, force: bool, shards: int | None) -> None:
        folder = self.folder
        try:
            with unless_gone():  # another run may finish just now, and remove the folder
                folder.create()
                delete(self._half_written())
                if force:
                    # A shard leaves this sweep's parts: other shards may have just made them.
                    delete(folder.foreign_files() + ([] if shards else folder.files("part")))
                    folder.restart.touch()
                if shards:
                    folder.note_shards(shards)
                with folder.writing(folder.header) as file:
                    write_header(file, self.layout)
        except OSError as error:
            raise self._unwritable(error.strerror) from None

    def write(self, saved: SavedWork, lines: Lines | None, between: Callable[[], None]) -> None:
        """Join all pages into the result file, calling `between` at each."""
        with unless_gone(LostWork), self.folder.writing(self._path, "result") as file:
            numpy = ", ".join(sorted(saved.numpy_versions))
            with writing_result(file, saved.layout, saved.failures, lines, numpy) as append:
                for number in range(self.layout.pages):
                    between()
                    columns = saved.page(number).columns
                    if columns[STATUS.name].max() == NOT_RUN:
                        raise LostWork
                    append(columns)
            try:
                self.check()  # something else may have taken the name meanwhile
            except InputError:
                time.sleep(_STEP_BACK_SECONDS)  # or only have shown its header, to withdraw it
                self.check()

    def clean_up(self) -> None:
        """Delete the work that the result file now holds."""
        folders = [folder for folder, *_ in earlier_sweeps(self._path, self.layout)]
        for header in read_headers(self.folder.foreign_files("header")):
            folders += [Folder(self._path, header.fingerprint)] * self._has_only_failed(header)
        delete(self.folder.orphans())
        for folder in (*folders, self.folder):
            folder.remove()


def result_bytes(layout: Layout) -> int:
    labels = sum(values.nbytes for values in (layout.axes | layout.coordinates).values())
    return layout.points * layout.point_bytes + labels + len(layout.config_text)
