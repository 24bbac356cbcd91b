"""`study: model.py:function`, or a function itself: a study made from its signature."""

import inspect
import sys
from collections.abc import Collection
from contextlib import nullcontext, suppress
from importlib import import_module
from math import isfinite, nan
from pathlib import Path
from typing import Any

from phasediag.errors import InputError, unknown
from phasediag.sweep.config.names import respelled
from phasediag.sweep.functions.calling import FunctionSolver, Load
from phasediag.sweep.functions.live_objects import LiveFunction, digest
from phasediag.sweep.functions.snapshot import FileFunction, Snapshot, take_snapshot
from phasediag.sweep.functions.source_files import explain, locate
from phasediag.sweep.layout import PAGE_POINTS
from phasediag.sweep.study import Free, Study

_KINDS = {"int": int, "float": float, "str": str}
_PLAIN_DEFAULTS: dict[type | None, tuple[type, ...]] = {
    int: (int,),
    float: (float, int),
    str: (str,),
    None: (bool, int, str),
}
_RANDOMNESS = ("rng", "trial", "seed")


def function_study(
    given: Any, code: object, folder: Path, mentioned: Collection[str]
) -> tuple[str, Study]:
    """The study's name in a result, and the study.

    `code` is the digest that the config insists on, if any, and `mentioned` are its parameters.
    """
    files = {}
    load: FileFunction | LiveFunction
    if callable(given):
        name, load = f"{getattr(given, '__module__', '')}:{_name_of(given)}", LiveFunction(given)
    else:
        name = given.strip()
        load = _find(name, folder / f"{code}.code" if code else None, folder)
    with load() as function:
        parameters, solver = _from_signature(function, load, name, mentioned)
    if isinstance(load, FileFunction):
        found = load.snapshot.digest
        files[f"{found}.code"] = load.snapshot.to_bytes()
    else:
        found = digest(function)
    if code and code != found:
        raise InputError(
            f"the code of {name} has changed since this config was stored. "
            "Restore it, or delete the key `code`."
        )
    return name, Study(
        parameters,
        (),
        solver,
        block_points=PAGE_POINTS,
        prefer="processes",
        random="rng" in solver.arguments,
        options={"code": found},
        files=files,
    )


def _find(name: str, saved: Path | None, folder: Path) -> FileFunction | LiveFunction:
    place, colon, function = (part.strip() for part in name.rpartition(":"))
    if not (colon and place and function):
        raise InputError(f"'{name}' names no function. Write it as in model.py:magnet.")
    try:
        if saved and saved.is_file():
            snapshot: Snapshot | None = Snapshot.from_bytes(saved.read_bytes())
        else:
            snapshot = _snapshot(place, folder.absolute())
        with snapshot.loaded() if snapshot else nullcontext(import_module(place)) as module:
            pass
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"cannot load {place}. {explain(error, place)}. Mend that.") from None
    if not callable(getattr(module, function, None)):
        own = [key for key, value in vars(module).items() if _is_defined_in(value, module.__name__)]
        raise InputError(f"{place}: {unknown('function', function, own)}")
    return FileFunction(snapshot, function) if snapshot else LiveFunction(getattr(module, function))


def _snapshot(place: str, folder: Path) -> Snapshot | None:
    """The user's own sources, or None for a module of an installed library."""
    if place.endswith(".py") or "/" in place:
        file = (folder / Path(place).expanduser()).resolve()
        if not file.is_file():
            raise InputError(f"there is no file {file}. Give its path from the config's folder.")
        names, root = [file.stem.replace(".", "_")], file.parent
        while (root / "__init__.py").is_file() and root.name.isidentifier():
            names, root = [root.name, *names], root.parent
        if names[0] in sys.stdlib_module_names or names[0] in ("__main__", "phasediag"):
            names[0] += "_"  # a study in signal.py must not displace Python's own
        return take_snapshot(".".join(names), file, [file.parent, root, folder])
    source = locate(place, [folder])
    return take_snapshot(place, source, [folder]) if source else None


def _is_defined_in(value: object, module: str) -> bool:
    return callable(value) and getattr(value, "__module__", None) == module


def _name_of(function: Any) -> str:
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return name if name.isidentifier() else "value"


def _from_signature(
    function: Any, load: Load, study: str, mentioned: Collection[str]
) -> tuple[tuple[Free, ...], FunctionSolver]:
    try:
        declared = inspect.signature(function).parameters
    except (ValueError, TypeError):
        raise InputError("the function has no signature. Wrap it in one of your own.") from None
    named = {n: p for n, p in declared.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    mentioned = [respelled(name, named) for name in mentioned]
    supplied = [name for name in _RANDOMNESS if name in named] if "rng" in named else []
    parameters = [_parameter(each) for name, each in named.items() if name not in supplied]
    if any(each.kind is each.VAR_KEYWORD for each in declared.values()):
        parameters += [Free(name, name) for name in dict.fromkeys(mentioned) if name not in named]
    passed = {p.name for p in parameters if p.name in mentioned or p.default is not nan}
    arguments = [name for name in named if name in passed or name in supplied]
    arguments += [p.name for p in parameters if p.name not in named]
    solver = FunctionSolver(
        load,
        study.rpartition(":")[2].strip(),
        _origin(function),
        tuple(arguments),
        _by_place(function, arguments),
    )
    return tuple(parameters), solver


def _parameter(declared: inspect.Parameter) -> Free:
    """A default that a config could state is recorded. Any other is left to the function."""
    default = declared.default
    annotation = getattr(declared.annotation, "__name__", str(declared.annotation))
    kind = _KINDS.get(annotation) or (float if type(default) is float else None)
    is_plain = type(default) in _PLAIN_DEFAULTS[kind]
    if default is declared.empty:
        default = None
    elif not is_plain or (kind is float and not isfinite(default)):
        default = nan
    return Free(declared.name, declared.name, kind, default)


def _by_place(function: Any, arguments: list[str]) -> int:
    """How many arguments lead the signature of what is really called, decorators and all."""
    count = 0
    with suppress(ValueError, TypeError):
        leading = inspect.signature(function, follow_wrapped=False).parameters.values()
        for name, each in zip(arguments, leading, strict=False):
            if name != each.name or each.kind > each.POSITIONAL_OR_KEYWORD:
                break
            count += 1
    return count


def _origin(function: Any) -> str:
    code = getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None)
    if code is None:
        return _name_of(function)
    return f"{Path(code.co_filename).name}, line {code.co_firstlineno}"
