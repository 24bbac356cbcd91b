"""A function that is already in memory, as in a notebook: its identity, and its way to workers."""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from hashlib import sha256
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from phasediag.errors import PhasediagError
from phasediag.sweep.functions.source_files import is_own

_BOOKKEEPING = {"_abc_impl"}
_SAME_AS: dict[str, str] = {}


class _Walk:
    """Hashes a function's code and every value that it can reach, stopping at libraries."""

    def __init__(self, function: object) -> None:
        self._package = str(getattr(function, "__module__", "")).partition(".")[0]
        self._hash = sha256()
        self._inside: set[int] = set()
        self._code_seen: dict[int, object] = {}
        self.modules: set[str] = set()
        """The user's own, among those that it met."""
        self._add(function)
        self.digest = self._hash.hexdigest()[:16]

    def _add(self, value: Any) -> None:
        if value is None or isinstance(value, str | bytes | int | float | complex):
            self._hash.update(value if isinstance(value, bytes) else ascii(value).encode())
        elif id(value) not in self._inside and id(value) not in self._code_seen:
            if isinstance(value, FunctionType | ModuleType | type):
                self._code_seen[id(value)] = value
            self._inside.add(id(value))
            for part in self._parts(value):
                self._add(part)
            self._inside.remove(id(value))
        self._hash.update(b";")

    def _parts(self, value: Any) -> Any:
        match value:
            case list() | tuple():
                return value
            case dict():
                return [*value.items(), getattr(value, "default_factory", None)]
            case set() | frozenset():
                return sorted(_Walk(item).digest for item in value)
            case np.ndarray() if type(value) is np.ndarray and not value.dtype.hasobject:
                return [str(value.dtype), value.shape, value.tobytes()]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
            case FunctionType():
                return self._function_parts(value)
            case ModuleType():
                return _members(value) if self._is_own(value.__name__) else [value.__name__]
            case type() if self._is_own(value.__module__):
                return [value.__bases__, *_members(value)]
            case type():
                return [value.__module__, value.__qualname__]
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
        with suppress(Exception):  # an empty cell, or what cannot be pickled: a lock, a file
            if isinstance(value, CellType):
                return [value.cell_contents]
            if hasattr(value, "__wrapped__"):  # a cache's or a compiler's state is not the code
                return [value.__wrapped__]
            reduced = value.__reduce_ex__(4)
            return [list(part) if isinstance(part, Iterator) else part for part in reduced]
        return [type(value)]

    def _function_parts(self, function: FunctionType) -> list[Any]:
        if not self._is_own(function.__globals__.get("__name__", "")):
            closure = [cell.cell_contents for cell in function.__closure__ or () if _is_set(cell)]
            return [function.__module__, function.__qualname__, *filter(callable, closure)]
        names = sorted(set(_names(function.__code__)) & function.__globals__.keys())
        used = [function.__globals__[name] for name in names if not name.startswith("__")]
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, defaults, function.__closure__, used, vars(function)]

    def _is_own(self, name: str) -> bool:
        if name == "__main__" or name not in sys.modules:
            return True
        if is_own(getattr(sys.modules[name], "__file__", None)):
            self.modules.add(name)
            return True
        return name.partition(".")[0] == self._package != "builtins"


def _is_set(cell: CellType) -> bool:
    return cell != CellType()


def _members(owner: object) -> list[tuple[str, Any]]:
    """The code and data of a module or class, without what Python keeps about it."""
    return [
        (name, value)
        for name, value in vars(owner).items()
        if isinstance(value, FunctionType) or not (name.startswith("__") or name in _BOOKKEEPING)
    ]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def digest(function: object) -> str:
    """Changes when the function, anything of the user's that it calls, or their data changes."""
    found = _Walk(function).digest
    return _SAME_AS.get(found, found)


@contextmanager
def ignoring_own_changes(function: object) -> Iterator[None]:
    """What a function does to its own data while it runs, such as filling a cache, is no edit."""
    before = digest(function)
    try:
        yield
    finally:
        _SAME_AS.setdefault(_Walk(function).digest, before)


class LiveFunction:
    """Gives the function. It goes to workers by value, since its files may have changed since."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self) -> Callable[..., Any]:
        return self._function

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.pickled,)

    @cached_property
    def pickled(self) -> bytes:
        import cloudpickle

        names = _Walk(self._function).modules - cloudpickle.list_registry_pickle_by_value()
        modules = [sys.modules[name] for name in names]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(self._function)
        except Exception as error:
            raise PhasediagError(
                f"the function cannot be sent to workers: {error}. Create that object inside "
                "the function, or run with workers=1."
            ) from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


@lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> LiveFunction:
    return LiveFunction(pickle.loads(pickled))
