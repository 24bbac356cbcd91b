"""A function in a user's file: a snapshot of its sources, which is what runs, here or anywhere."""

import ast
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from phasediag.errors import InputError
from phasediag.sweep.functions.importing import Importer
from phasediag.sweep.functions.live_objects import Walk
from phasediag.sweep.functions.randomness import reseed, reseeding_shared
from phasediag.sweep.functions.source_files import Sources, is_own, locate, read_sources

_MOST_BYTES = 2**26

_importers: dict[str, Importer] = {}
_modules: dict[str, ModuleType] = {}
_loading = threading.RLock()
_watchers: list[set[str]] = []


@dataclass
class Snapshot:
    """A module, with the user's other modules that it imports. Its first load completes it."""

    module: str
    roots: list[str]
    sources: Sources
    data: list[str] | None = None
    """The digests of the files that it reads as it loads."""
    token: str = field(default_factory=lambda: os.urandom(8).hex())
    """Its copies in one process share their modules."""

    @property
    def digest(self) -> str:
        """Changes with the code and its data, but not with comments, spacing or the folder."""
        code = [(name, ast.unparse(ast.parse(text))) for name, (_, text) in self.sources.items()]
        return sha256(repr([sorted(code), self.data]).encode()).hexdigest()[:16]

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def from_bytes(cls, saved: bytes) -> "Snapshot":
        return cls(**json.loads(saved))

    @contextmanager
    def loaded(self) -> Iterator[ModuleType]:
        """The module, which is run once in each process."""
        with _importers.setdefault(self.token, Importer(self.sources, self.roots)).in_place():
            with _loading:
                if self.token not in _modules:
                    _modules[self.token] = self._load()
            yield _modules[self.token]

    def _load(self) -> ModuleType:
        before = {*sys.modules}
        with _watching_files() as opened, reseeding_shared():
            module = import_module(self.module)
        if self.data is None:
            self._add_sources(sys.modules.keys() - before)
            self.data = self._digests(opened)
        elif self.data != self._digests(opened):
            del sys.modules[self.module]
            raise InputError(
                f"a file that {self.module} reads as it loads has changed, or differs between "
                "machines. Restore it, or start again with --force."
            )
        reseed(Walk(module, reads_arrays=False).generators)
        return module

    def _add_sources(self, imported: set[str]) -> None:
        """Loading may extend Python's path, and import modules that no statement names."""
        roots = [*map(Path, self.roots)]
        own = (name for name in imported if is_own(getattr(sys.modules[name], "__file__", None)))
        files = {name: file for name in own if (file := locate(name, roots))}
        files |= {name: Path(file) for name, (file, _) in self.sources.items()}
        self.sources.update(read_sources(files, roots) | self.sources)

    def _digests(self, opened: set[str]) -> list[str]:
        """Of the files that the code names. Libraries open many of their own."""
        code = "".join(text for _, text in self.sources.values())
        paths = (Path(file) for file in opened if is_own(file) and Path(file).name in code)
        data = (path for path in paths if path.suffix not in ("", ".py") and path.is_file())
        return sorted(map(_digest_of, data))


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return f"{path.stat().st_size} {sha256(file.read(_MOST_BYTES)).hexdigest()}"


@contextmanager
def _watching_files() -> Iterator[set[str]]:
    _start_watching()
    _watchers.append(set())
    try:
        yield _watchers[-1]
    finally:
        _watchers.pop()


@cache
def _start_watching() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if _watchers and event == "open" and not isinstance(arguments[0], int):
            path, mode, _ = arguments
            # A table that is computed on the first run, and read on later ones, counts on both.
            if mode == "r" or os.fsdecode(path).endswith((".npy", ".npz", ".pkl", ".pickle")):
                _watchers[-1].add(os.path.realpath(os.fsdecode(path)))

    sys.addaudithook(note)


def take_snapshot(module: str, file: Path, roots: list[Path]) -> Snapshot:
    roots = [*dict.fromkeys(roots)]
    return Snapshot(module, [*map(str, roots)], read_sources({module: file}, roots))


@dataclass(frozen=True)
class FileFunction:
    """Gives a function of a snapshot, in whichever process it is called."""

    snapshot: Snapshot
    name: str

    @contextmanager
    def __call__(self) -> Iterator[Callable[..., Any]]:
        with self.snapshot.loaded() as module:
            yield getattr(module, self.name)
