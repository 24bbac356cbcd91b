"""When finished blocks go to the disk: often enough to risk little, in few enough files."""

from collections.abc import Iterator
from contextlib import contextmanager

from phasediag.sweep.storage.checkpoint_folder import Folder
from phasediag.sweep.storage.checkpoint_format import Record, write_record

BUFFER_BYTES = 64_000_000
_FULL_PART_BYTES = 8_000_000
_FULL_PART_BLOCKS = 2_000
_SECONDS_A_WORKER = 2
_MOST_SECONDS = 60


class Journal:
    """Saves blocks to a part, which it replaces with a longer one each time until it is full."""

    def __init__(self, folder: Folder, workers: int) -> None:
        self._folder = folder
        self._patience = min(_SECONDS_A_WORKER * workers, _MOST_SECONDS)
        self._begin_part()

    def _begin_part(self) -> None:
        self._path = self._folder.new_file("part")
        self.records: dict[int, Record] = {}
        """The blocks of the part that is still growing, saved or not."""
        self._bytes = self._saved = 0
        self._seconds_at_risk = 0.0

    def add(self, record: Record) -> None:
        self.records[record.block] = record
        self._bytes += sum(column.nbytes for column in record.columns.values())
        # Counting computing time, not the clock, needs no timer while the next point runs.
        self._seconds_at_risk += record.seconds
        if self._seconds_at_risk >= self._patience or self._bytes >= BUFFER_BYTES:
            self.save()

    def save(self) -> None:
        if self._saved == len(self.records):
            return
        try:
            self._write()
        except FileNotFoundError:  # another run finished, and removed the folder
            self._write()
        self._saved, self._seconds_at_risk = len(self.records), 0.0
        if self._bytes >= _FULL_PART_BYTES or self._saved >= _FULL_PART_BLOCKS:
            self._begin_part()

    def save_if_cheap(self) -> None:
        """A large part of quick blocks takes about as long to save as to compute again."""
        if self._bytes < _FULL_PART_BYTES:
            self.save()

    @contextmanager
    def saving_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.save()
            raise

    def _write(self) -> None:
        with self._folder.writing(self._path) as file:
            for record in self.records.values():
                write_record(file, record)
