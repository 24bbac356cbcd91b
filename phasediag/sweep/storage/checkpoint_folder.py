"""The folder beside a result in which its sweep keeps unfinished work.

Every file's name starts with the fingerprint of its sweep, so two sweeps never mix, and nothing
else in the folder is ever touched. No file is changed in place, so no lock is needed.
"""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

SUFFIX = ".parts"
_OURS = re.compile(r"[0-9a-f]{16}(-[0-9a-f]+)?\.(header|part|restart|shards|tmp|result)")


class LostWork(Exception):
    """Saved work is damaged or gone. Looking again shows what is left."""


@contextmanager
def unless_gone(instead: type[Exception] | None = None) -> Iterator[None]:
    """Pass over a file that another run has removed, or raise `instead`. NFS calls it stale."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ESTALE):
            raise
        if instead:
            raise instead from None


def followed(output: Path) -> Path:
    """The file that a link names. It is written through, and its work is kept beside it."""
    return Path(os.path.realpath(output)) if os.path.islink(output) else output  # noqa: PTH114


def folder_of(output: Path) -> Path:
    return output.with_name(output.name + SUFFIX)


def our_files(folder: Path, pattern: str = "*") -> list[Path]:
    """The files that sweeps wrote there, oldest first."""
    times = {}
    with unless_gone():
        for path in folder.glob(pattern):
            if _OURS.fullmatch(path.name):
                with unless_gone():
                    times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__)


def delete(paths: list[Path]) -> None:
    for path in paths:
        with unless_gone():
            path.unlink()


class Folder:
    """The files of one sweep."""

    def __init__(self, output: Path, fingerprint: str) -> None:
        self._output, self._fingerprint = output.absolute(), fingerprint
        self.path = folder_of(self._output)
        self.header = self.path / f"{fingerprint}.header"
        self.restart = self.path / f"{fingerprint}.restart"
        """Exists while the result file is an old one, which is to be replaced."""

    def create(self) -> None:
        """Make the folder. It is private if the result that it will replace is."""
        is_private = self._output.exists() and not self._output.stat().st_mode & 0o044
        self.path.mkdir(0o700 if is_private else 0o777, exist_ok=True)

    def new_file(self, kind: str) -> Path:
        """A name that no other run, on any host, will choose."""
        return self.path / f"{self._fingerprint}-{os.urandom(8).hex()}.{kind}"

    def files(self, kind: str = "*") -> list[Path]:
        return our_files(self.path, f"{self._fingerprint}*.{kind}")

    def foreign_files(self, kind: str = "*") -> list[Path]:
        """The files of other sweeps to the same output."""
        files = our_files(self.path, f"*.{kind}")
        return [path for path in files if not path.name.startswith(self._fingerprint)]

    def orphans(self) -> list[Path]:
        """What sweeps saved after another had taken their place."""
        owners = {path.stem for path in our_files(self.path, "*.header")}
        return [path for path in self.foreign_files("part") if path.name[:16] not in owners]

    def note_shards(self, count: int) -> None:
        (self.path / f"{self._fingerprint}-{count}.shards").touch()

    def shards(self) -> int | None:
        """Into how many shards the sweep was last cut."""
        notes = self.files("shards")
        return int(notes[-1].stem.partition("-")[2]) if notes else None

    @contextmanager
    def writing(self, target: Path, kind: str = "tmp") -> Iterator[IO[bytes]]:
        """A file that takes the place, and the mode, of `target` once it is whole on the disk."""
        self.create()
        temporary = self.new_file(kind)
        try:
            with temporary.open("xb") as file:
                with suppress(OSError):  # there is no target yet, or the disk has no modes
                    temporary.chmod(stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            delete([temporary])
        sync_folder(target.parent)

    def remove(self) -> None:
        """Delete this sweep's files, and the folder if that empties it."""
        # While the mark stands, the parts are the only copy that counts. The header owns them.
        delete([*self.files("restart"), *self.files("part"), *self.files()])
        with suppress(OSError):
            self.path.rmdir()


def sync_folder(path: Path) -> None:
    with suppress(OSError):  # some network file systems cannot
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
