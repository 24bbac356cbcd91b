"""A function that is already in memory, as in a notebook: its identity, and its way to workers."""

import copyreg
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property, lru_cache, partial
from hashlib import sha256
from inspect import getattr_static
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from phasediag.errors import PhasediagError
from phasediag.sweep.functions.randomness import SHARED, Generator, reseed
from phasediag.sweep.functions.source_files import is_own

_BOOKKEEPING = {"_abc_impl"}
_PLAIN = {type(None), bool, int, float, complex, str}
_SAME_AS: dict[str, str] = {}


class Walk:
    """Hashes a function's code and every value that it can reach, stopping at libraries."""

    def __init__(self, function: object, reads_arrays: bool = True) -> None:
        self._reads_arrays = reads_arrays
        self._package = str(getattr(function, "__module__", "")).partition(".")[0]
        self._seen: dict[int, tuple[int, object]] = {}  # held, so that no id is used again
        self.modules: set[str] = set()
        """The user's own, among those that it met."""
        found, waiting = sha256(), [function]
        while waiting:
            found.update(self._visit(waiting.pop(), waiting) + b";")
        self.digest = found.hexdigest()[:16]

    @property
    def generators(self) -> list[Generator]:
        """The random generators that it met, but for the shared ones."""
        met = (value for _, value in self._seen.values())
        return [value for value in met if isinstance(value, Generator)]

    def _visit(self, value: Any, waiting: list[Any]) -> bytes:
        """What stands for the value in the hash. Its parts wait for their turn."""
        if isinstance(value, bytes):
            return value
        if value is None or isinstance(value, str | int | float | complex):
            return ascii(value).encode()
        if any(value is shared for shared in SHARED):  # their state is anyone's doing
            return b"shared"
        if id(value) in self._seen:
            return b"@%d" % self._seen[id(value)][0]
        if type(value) is not tuple:  # whether equal tuples are one object is up to Python
            self._seen[id(value)] = len(self._seen), value
        parts = self._parts(value)
        waiting += parts
        return f"{type(value).__name__} of {len(parts)}".encode()

    def _parts(self, value: Any) -> Any:
        match value:
            case list() | tuple():
                return [ascii([*value])] if {*map(type, value)} <= _PLAIN else value
            case dict():
                return [*value.items(), getattr(value, "default_factory", None)]
            case set() | frozenset():
                return sorted(value, key=ascii)
            case np.ndarray() if not (self._reads_arrays or value.dtype.hasobject):
                return []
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
            # A cache's or a compiler's state is not the code.
            if getattr_static(value, "__wrapped__", None) is not None:
                return [value.__wrapped__]
            reduce = copyreg.dispatch_table.get(type(value))  # as for ufuncs and patterns
            reduced = reduce(value) if reduce else value.__reduce_ex__(4)
            return [list(part) if isinstance(part, Iterator) else part for part in reduced]
        return [type(value), getattr(value, "__name__", None)]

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
    found = Walk(function).digest
    return _SAME_AS.get(found, found)


@contextmanager
def ignoring_own_changes(function: object) -> Iterator[None]:
    """What a function does to its own data while it runs, such as filling a cache, is no edit."""
    before = digest(function)
    try:
        yield
    finally:
        _SAME_AS.setdefault(Walk(function).digest, before)


class LiveFunction:
    """Gives the function. It goes to workers by value, since its files may have changed since."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self) -> AbstractContextManager[Callable[..., Any]]:
        return nullcontext(self._function)

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return _unpickled, (self.pickled,)
        except PhasediagError as error:  # a pool would hide it, so the worker is to raise it
            return partial, (_refuse, error)

    @cached_property
    def pickled(self) -> bytes:
        import cloudpickle

        names = (
            Walk(self._function, reads_arrays=False).modules
            - cloudpickle.list_registry_pickle_by_value()
        )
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
    function = pickle.loads(pickled)
    reseed(Walk(function, reads_arrays=False).generators)
    return LiveFunction(function)


def _refuse(error: PhasediagError) -> None:
    raise error
