"""Running modules from saved text, under their own names, apart from any other version of them.

Pickles, compilers' caches and child processes all need the real names. So the modules take their
place in `sys.modules` while their function runs, and a notebook then gets its own back.
"""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from phasediag.sweep.functions.source_files import Sources

_turn = threading.Condition()
_inside: list[tuple[int, "Importer"]] = []
"""Each thread that is running some importer's modules."""


class Importer(MetaPathFinder, Loader):
    def __init__(self, sources: Sources, roots: Sequence[str]) -> None:
        self._sources, self._roots = sources, roots
        self._aside: dict[str, ModuleType] = {}
        """Its own modules or, while those are in place, the ones that they displace."""
        self._own_folder = self._other_folder = Path.cwd()

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        file, _ = self._sources.get(fullname, ("", ""))
        spec = ModuleSpec(fullname, self, origin=file)
        spec.has_location = bool(file)
        spec.submodule_search_locations = [*self._folders(fullname)][:1] or None
        return spec if file or spec.submodule_search_locations else None

    def _folders(self, package: str) -> Iterator[str]:
        """Where a package is, as each of its modules tells. It need have no `__init__.py`."""
        for name, (file, _) in self._sources.items():
            name += ".__init__" * file.endswith("__init__.py")
            if name.startswith(f"{package}."):
                yield str(Path(file).parents[name.count(".") - package.count(".") - 1])

    def exec_module(self, module: ModuleType) -> None:
        file, text = self._sources.get(module.__name__, ("", ""))
        exec(compile(text, file, "exec"), vars(module))

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Threads may share one importer. Another's must wait, since names could clash."""
        thread = threading.get_ident()
        with _turn:
            _turn.wait_for(lambda: all(t == thread or other is self for t, other in _inside))
            if not self._is_in_use():
                self._enter()
            _inside.append((thread, self))
        try:
            yield
        finally:
            with _turn:
                _inside.remove((thread, self))
                _turn.notify_all()
                if not self._is_in_use():
                    self._leave()

    def _is_in_use(self) -> bool:
        return any(other is self for _, other in _inside)

    def _enter(self) -> None:
        self._other_folder = Path.cwd()
        os.chdir(self._own_folder)  # the code may have moved to another, and count on that
        self._swap_modules()
        sys.meta_path.insert(0, self)
        sys.path.extend(self._roots)  # for compiled modules, and for child processes

    def _leave(self) -> None:
        for root in self._roots:
            if root in sys.path:
                del sys.path[-1 - sys.path[::-1].index(root)]
        sys.meta_path.remove(self)
        self._swap_modules()
        self._own_folder = Path.cwd()
        os.chdir(self._other_folder)

    def _swap_modules(self) -> None:
        tops = {name.partition(".")[0] for name in self._sources}
        names = [name for name in list(sys.modules) if name.partition(".")[0] in tops]
        taken = {name: sys.modules.pop(name) for name in names}
        sys.modules.update(self._aside)
        self._aside = taken
