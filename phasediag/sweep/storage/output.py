"""A sweep's files: claiming the output, saving blocks as they finish, and joining them."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import IO

from phasediag import __version__
from phasediag.errors import InputError
from phasediag.sweep.batch.shards import Shard
from phasediag.sweep.config.difference import difference
from phasediag.sweep.layout import Layout
from phasediag.sweep.storage.checkpoint_folder import Folder, our_files
from phasediag.sweep.storage.checkpoint_format import LostWork, Record
from phasediag.sweep.storage.result_reader import ResultFile
from phasediag.sweep.storage.result_writer import write_frame, write_header
from phasediag.sweep.storage.saved_work import Saved, find_saved


class Store:
    def __init__(self, output: Path, layout: Layout) -> None:
        if output.name in ("", ".."):
            raise InputError(f"{output} is a folder. Name the result file, such as result.h5.")
        # Write through a link, rather than replace it.
        self.output = Path(os.path.realpath(output)) if os.path.islink(output) else output  # noqa: PTH114
        self.layout = layout
        self.folder = Folder(self.output, layout.fingerprint)

    def check(self, force: bool = False) -> None:
        """Refuse to go on if that would replace, or build on, anything but this same sweep."""
        result = self._existing_result()
        if force:
            return
        is_other = result and result.fingerprint != self.layout.fingerprint
        if result and is_other and not self.folder.restart.exists():
            raise self._changed("a result", result)
        own = self.folder.header
        for path in [own] if own.exists() else our_files(self.folder.path, "*.header"):
            self._check_header(path)

    def _check_header(self, path: Path) -> None:
        try:
            header = ResultFile(path)
        except InputError:
            return  # it is written again, and the names of the parts say whose they are
        header.close()
        if header.layout.fingerprint != self.layout.fingerprint:
            raise self._changed("an unfinished sweep", header.layout)
        if header.version != __version__:
            raise InputError(
                f"{self.output} was begun by phasediag {header.version}, and this is "
                f"{__version__}. Finish it with that version, or start again with --force."
            )

    def _existing_result(self) -> Layout | None:
        try:
            if not self.output.parent.is_dir():
                raise self._unwritable(f"there is no folder {self.output.parent}")
            self.folder.header.exists()  # raises if the name is too long, or the way is barred
            if not self.output.exists():
                return None
        except OSError as error:
            raise self._unwritable(error.strerror) from None
        try:
            with closing(ResultFile(self.output)) as result:
                return result.layout
        except InputError:
            raise InputError(
                f"{self.output} exists and is not a result that phasediag can read, so it is "
                "never replaced. Remove it, or choose another output file with -o."
            ) from None

    def _changed(self, what: str, old: Layout) -> InputError:
        return InputError(
            f"{self.output} is {what} of another config:\n"
            f"{difference(old.config, self.layout.config)}\n"
            "Choose another output with -o, or start again with --force."
        )

    def _unwritable(self, cause: str | None) -> InputError:
        return InputError(f"cannot write {self.output}: {cause}. Choose another output with -o.")

    def prepare(self, force: bool = False, shard: Shard | None = None) -> None:
        """Make the folder of parts. `force` disowns earlier work, but leaves the result file."""
        folder = self.folder
        try:
            # Another run may finish just now, and remove the folder.
            with suppress(FileNotFoundError):
                folder.path.mkdir(exist_ok=True)
                if force:
                    # A shard leaves this sweep's parts: other shards may have just made them.
                    for path in folder.foreign_files() + ([] if shard else folder.files("part")):
                        path.unlink(missing_ok=True)
                    folder.restart.touch()
                if shard:
                    folder.note_shards(shard.total)
                folder.remove_abandoned()
                with folder.writing(folder.header) as file:
                    write_header(file, self.layout)
        except OSError as error:
            raise self._unwritable(error.strerror) from None

    def saved(self, force: bool = False) -> Saved:
        """What a run can build on."""
        return Saved(self.layout, [], None) if force else find_saved(self.output, self.layout)

    def assemble(self, unsaved: Mapping[int, Record], between: Callable[[], None]) -> None:
        """Join all blocks into the result file, calling `between` at each; then drop the parts."""
        with closing(self.saved()) as saved:
            if not saved.is_finished:  # by another run
                missing = saved.missing
                missing[list(unsaved)] = False
                if missing.any():
                    raise LostWork
                try:
                    with self.folder.writing(self.output) as file:
                        self._write_result(file, saved, unsaved, between)
                        self.check()  # something else may have taken the name meanwhile
                except FileNotFoundError:
                    raise LostWork from None
        self.folder.remove()

    def _write_result(
        self,
        file: IO[bytes],
        saved: Saved,
        unsaved: Mapping[int, Record],
        between: Callable[[], None],
    ) -> None:
        failures = saved.failures_by_block | {b: record.failures for b, record in unsaved.items()}
        offsets = write_frame(file, self.layout, sorted(chain(*failures.values())))
        with ExitStack() as stack:
            # A buffered handle for each column makes few writes, even of one-point blocks.
            handles = {name: stack.enter_context(Path(file.name).open("r+b")) for name in offsets}
            for name, offset in offsets.items():
                handles[name].seek(offset)
            for block in range(self.layout.blocks):
                between()
                columns = unsaved[block].columns if block in unsaved else saved.load(block)
                for name, handle in handles.items():
                    handle.write(columns[name].data)
