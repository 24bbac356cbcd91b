"""When finished points go to the disk: often enough to risk little, in few enough files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from phasediag.sweep.records import Record
from phasediag.sweep.storage.checkpoint_folder import Folder, LostWork, sync_folder, unless_gone
from phasediag.sweep.storage.checkpoint_format import write_record

BUFFER_BYTES = 64_000_000
_FULL_PART_BYTES = 8_000_000
_SECONDS_A_WORKER = 2
_MOST_SECONDS = 60


class CheckpointWriter:
    """Appends records to a file of its own, once computing them again would take too long."""

    def __init__(self, folder: Folder, workers: int) -> None:
        self._folder = folder
        self._patience = min(_SECONDS_A_WORKER * workers, _MOST_SECONDS)
        self._path = folder.new_file("part")
        self.unsaved: list[Record] = []
        self._bytes, self._seconds_at_risk = 0, 0.0

    def add(self, records: Iterable[Record], seconds: float) -> None:
        for record in records:
            self.unsaved.append(record)
            self._bytes += sum(column.nbytes for column in (record.index, *record.columns.values()))
        # Counting computing time, not the clock, needs no timer while the next point runs.
        self._seconds_at_risk += seconds
        if self._seconds_at_risk >= self._patience or self._bytes >= BUFFER_BYTES:
            self.save()

    def save(self) -> None:
        if not self.unsaved:
            return
        # A write that fails may leave half a record, after which nothing could be read.
        path, self._path = self._path, self._folder.new_file("part")
        with unless_gone(LostWork), path.open("ab") as file:
            is_new = file.tell() == 0
            for record in self.unsaved:
                write_record(file, record)
            file.flush()
            os.fsync(file.fileno())
            if file.tell() < _FULL_PART_BYTES:
                self._path = path
        if is_new:
            sync_folder(path.parent)
        self.unsaved, self._bytes, self._seconds_at_risk = [], 0, 0.0

    @contextmanager
    def saving_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(LostWork):
                self.save()
            raise
