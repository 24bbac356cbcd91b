"""The folder beside a result in which its sweep keeps unfinished work.

Every file's name starts with the fingerprint of its sweep, so two sweeps never mix, and nothing
else in the folder is ever touched. Every file appears whole or not at all, so no lock is needed.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

SUFFIX = ".parts"
_OURS = re.compile(r"[0-9a-f]{16}(-[0-9a-f]+)?\.(header|part|restart|shards|tmp)")
_ABANDONED_SECONDS = 120


def folder_of(output: Path) -> Path:
    return output.with_name(output.name + SUFFIX)


def our_files(folder: Path, pattern: str = "*") -> list[Path]:
    """The files that sweeps wrote there, oldest first."""
    times = {}
    with suppress(FileNotFoundError):  # another run may remove the folder at any moment
        for path in folder.glob(pattern):
            if _OURS.fullmatch(path.name):
                with suppress(FileNotFoundError):
                    times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__)


class Folder:
    """The files of one sweep."""

    def __init__(self, output: Path, fingerprint: str) -> None:
        self.path = folder_of(output)
        self._fingerprint = fingerprint
        self.header = self.path / f"{fingerprint}.header"
        self.restart = self.path / f"{fingerprint}.restart"
        """Exists while the result file is an old one, which is to be replaced."""

    def new_file(self, kind: str) -> Path:
        """A name that no other run, on any host, will choose."""
        return self.path / f"{self._fingerprint}-{os.urandom(8).hex()}.{kind}"

    def files(self, kind: str = "*") -> list[Path]:
        return our_files(self.path, f"{self._fingerprint}*.{kind}")

    def foreign_files(self) -> list[Path]:
        """The files of other sweeps to the same output."""
        return [p for p in our_files(self.path) if not p.name.startswith(self._fingerprint)]

    def note_shards(self, count: int) -> None:
        (self.path / f"{self._fingerprint}-{count}.shards").touch()

    def shards(self) -> int | None:
        """Into how many shards the sweep was last cut."""
        notes = self.files("shards")
        return int(notes[-1].stem.partition("-")[2]) if notes else None

    @contextmanager
    def writing(self, target: Path) -> Iterator[IO[bytes]]:
        """A file that takes the place of `target` once it is whole and on the disk."""
        self.path.mkdir(exist_ok=True)
        temporary = self.new_file("tmp")
        try:
            with temporary.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
        _sync_folder(target.parent)

    def remove_abandoned(self) -> None:
        """Free the room taken by files that a killed run was writing."""
        for path in self.files("tmp"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()

    def remove(self) -> None:
        """Delete this sweep's files, and the folder if that empties it."""
        # The mark goes first: while it stands, the parts are the only copy that counts.
        for path in [*self.files("restart"), *self.files()]:
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.path.rmdir()


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # some network file systems cannot
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
