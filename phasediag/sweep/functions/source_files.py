"""A function in a user's file: a snapshot of its sources, which is what runs, here or anywhere."""

import ast
import builtins
import json
import os
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_PACKAGE = Path(__file__).parents[2]


@cache
def is_own(file: str | None) -> bool:
    """Whether code is the user's, and not Python's, phasediag's or an installed library's."""
    path = Path(file or "")
    if not file or file.startswith("<frozen") or {"site-packages", "dist-packages"} & {*path.parts}:
        return False
    return not (path.is_relative_to(sysconfig.get_path("stdlib")) or path.is_relative_to(_PACKAGE))


@dataclass(frozen=True)
class Snapshot:
    """A module, with the user's other modules that it imports."""

    root: str
    module: str
    sources: dict[str, tuple[str, str]]
    """The file and the text of each module under `root`."""
    elsewhere: dict[str, str]
    """The file of each other one. These are imported as usual, and only watched for edits."""
    prefix: str = field(default_factory=lambda: f"_phasediag_{os.urandom(8).hex()}")
    """The package that it is imported into, apart from any other version of the same modules."""

    @property
    def digest(self) -> str:
        """Changes with the code, but not with comments, spacing or the folder."""
        texts = {name: text for name, (_, text) in self.sources.items()}
        texts |= {name: _read(Path(file)) for name, file in self.elsewhere.items()}
        code = [(name, ast.unparse(ast.parse(texts[name]))) for name in sorted(texts)]
        return sha256(repr(code).encode()).hexdigest()[:16]

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def from_bytes(cls, saved: bytes) -> "Snapshot":
        return cls(**json.loads(saved))

    def load(self) -> ModuleType:
        """The module, which is run once in each process."""
        with _IMPORTING:
            if self.prefix not in sys.modules:
                sys.meta_path.insert(0, _Importer(self))
                if self.root not in sys.path:
                    sys.path.append(self.root)  # for compiled modules beside the sources
            return import_module(f"{self.prefix}.{self.module}")


_IMPORTING = threading.Lock()


def take_snapshot(root: Path, module: str, file: Path) -> Snapshot:
    """Follow the `import` statements from a module, without running any."""
    sources: dict[str, tuple[str, str]] = {}
    elsewhere: dict[str, str] = {}
    waiting, seen = [(module, file)], {module}
    while waiting:
        name, file = waiting.pop()
        text = _read(file)
        if file == locate(name, root) or name == module:
            sources[name] = str(file), text
        else:
            elsewhere[name] = str(file)
        for other in set(_imports(name, file, text)) - seen:
            seen.add(other)
            found = locate(other, root) or locate(other, own_root(other))
            if found and is_own(str(found)):
                waiting.append((other, found))
    return Snapshot(str(root), module, sources, elsewhere)


def locate(module: str, root: Path | None) -> Path | None:
    """The source file of a module under a folder."""
    if root is None:
        return None
    path = root.joinpath(*module.split("."))
    files = (path / "__init__.py", path.with_name(f"{path.name}.py"))
    return next((file for file in files if file.is_file()), None)


def own_root(module: str) -> Path | None:
    """The folder from which Python would import a module, if the module is the user's."""
    try:
        spec = find_spec(module.partition(".")[0])
    except (ImportError, ValueError):
        return None
    places = [*(spec.submodule_search_locations or [spec.origin or ""])] if spec else []
    is_file = bool(places) and Path(places[0]).is_absolute()
    return Path(places[0]).parent if is_file and is_own(places[0]) else None


def _read(file: Path) -> str:
    return decode_source(file.read_bytes())


def _imports(module: str, file: Path, text: str) -> Iterator[str]:
    """Every module that this one may cause to be imported, its own packages included."""
    package = module.split(".")[: None if file.name == "__init__.py" else -1]
    named = [package]
    for node in ast.walk(ast.parse(text, str(file))):
        if isinstance(node, ast.Import):
            named += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            base += node.module.split(".") if node.module else []
            named += [[*base, alias.name] for alias in node.names]
    for parts in named:
        yield from (".".join(parts[:length]) for length in range(1, len(parts) + 1))


class _Importer(MetaPathFinder, Loader):
    """Serves a snapshot's modules under its prefix, and sends their imports of each other there."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._prefix, self._root, self._sources = snapshot.prefix, snapshot.root, snapshot.sources
        dotted = [name.split(".") for name in self._sources]
        self._packages = {".".join(parts[:n]) for parts in dotted for n in range(len(parts))}
        self._tops = {parts[0] for parts in dotted}

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        prefix, _, name = fullname.partition(".")
        if prefix != self._prefix or not (name in self._sources or name in self._packages):
            return None
        file, _ = self._sources.get(name, ("", ""))
        spec = ModuleSpec(fullname, self, origin=file)
        spec.has_location = bool(file)
        if name in self._packages or file.endswith("__init__.py"):
            spec.submodule_search_locations = [str(Path(self._root, *name.split(".")))]
        return spec

    def exec_module(self, module: ModuleType) -> None:
        file, text = self._sources.get(module.__name__.partition(".")[2], ("", ""))
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        exec(compile(text, file, "exec"), vars(module))

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in self._tops:
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self._prefix}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[f"{self._prefix}.{top}"]


@dataclass(frozen=True)
class FileFunction:
    """Gives a function of a snapshot, in whichever process it is called."""

    snapshot: Snapshot
    name: str

    def __call__(self) -> Callable[..., Any]:
        return getattr(self.snapshot.load(), self.name)
