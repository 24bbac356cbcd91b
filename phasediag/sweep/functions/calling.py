"""Calling a function at one point after another, and sorting what it returns into columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from functools import cache
from itertools import repeat
from numbers import Number
from operator import itemgetter
from pathlib import Path
from threading import Timer
from time import perf_counter
from traceback import walk_tb
from typing import Any

import numpy as np

from phasediag.arrays import Array, Ints
from phasediag.sweep.functions.source_files import is_own
from phasediag.sweep.layout import BOOLEAN, RESERVED
from phasediag.sweep.records import Record, coded, failed
from phasediag.sweep.seeds import generator
from phasediag.sweep.study import Block, Solver

_FAILED = object()  # the one key of a point that raised; its value is the reason
_SINGLE = frozenset({float, int, bool, str, np.float64})

Columns = dict[Any, list[Any]]


@dataclass(frozen=True)
class FunctionSolver(Solver):
    """A user's function as the engine's solver. The function decides what the outputs are."""

    load: Callable[[], Callable[..., Any]]
    name: str
    origin: str
    """Its file and line."""
    arguments: tuple[str, ...]
    positional: int
    """How many of the arguments may be passed by position, which is quicker."""

    def solve(self, index: Ints, points: Block, deadline: float, records: list[Record]) -> None:
        function, rows = self._caller(), self._rows(points, len(index))
        results: list[Any] = []
        # Reading a clock at each point would take as long as a one-line function does.
        late: list[bool] = []
        alarm = Timer(deadline - perf_counter(), late.append, [True])
        try:
            alarm.start()
            for arguments in rows:
                try:
                    found = function(*arguments)
                    if type(found) not in _SINGLE:  # copied, since the function may use it again
                        found = found.copy() if type(found) is dict else self._named(found)
                except (Exception, SystemExit) as error:
                    found = {_FAILED: explain(error, self.origin)}
                results.append(found)
                if late:
                    break
        finally:
            alarm.cancel()
            for places, columns in self._tables(results):
                records += self._records(index[places], columns)

    def _tables(self, results: list[Any]) -> Iterator[tuple[slice | list[int], Columns]]:
        """The results that have the same keys, as columns."""
        types = set(map(type, results))
        if dict not in types:
            yield from [(slice(len(results)), {self.name: results})] if results else []
            return
        if len(types) > 1:
            results = [found if type(found) is dict else {self.name: found} for found in results]
        for keys, places, rows in _grouped(results, tuple):
            yield places, {key: list(map(itemgetter(key), rows)) for key in keys}

    def _caller(self) -> Callable[..., Any]:
        function, count = self.load(), self.positional
        if not (keywords := self.arguments[count:]):
            return function
        return lambda *row: function(*row[:count], **dict(zip(keywords, row[count:], strict=True)))

    def _rows(self, points: Block, count: int) -> Iterable[tuple[Any, ...]]:
        columns: dict[str, Any] = {name: _python_values(values) for name, values in points.items()}
        if "rng" in self.arguments:
            columns["rng"] = _streams(dict(columns))
        if not self.arguments:
            return repeat((), count)
        return zip(*(columns[name] for name in self.arguments), strict=False)

    def _named(self, found: Any) -> dict[Any, Any]:
        if found is None:
            raise TypeError("the function returned nothing. Return a number, or a dict of outputs")
        if is_dataclass(found):
            return {field.name: getattr(found, field.name) for field in fields(found)}
        if hasattr(found, "_asdict"):
            return dict(found._asdict())
        return dict(found) if isinstance(found, Mapping) else {self.name: found}

    def _records(self, index: Ints, columns: Columns) -> Iterator[Record]:
        """One record for each combination of kinds of value."""
        if _FAILED in columns or not columns:
            yield failed(index, columns.get(_FAILED, f"no outputs were returned ({self.origin})"))
            return
        kinds = {key: _kinds(values) for key, values in columns.items()}
        for key in [key for key in columns if "other" in kinds[key]]:
            columns[key] = list(map(_scalar, columns[key]))
            kinds[key] = _kinds(columns[key])
        if all(len(kind) == 1 for kind in kinds.values()):
            yield self._record(index, columns, [kind.pop() for kind in kinds.values()])
            return
        table = list(zip(*columns.values(), strict=True))
        for row_kinds, places, rows in _grouped(table, lambda row: (*map(_kind, map(type, row)),)):
            some = dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))
            yield self._record(index[places], some, row_kinds)

    def _record(self, index: Ints, columns: Columns, kinds: Iterable[str]) -> Record:
        arrays: dict[str, Array] = {}
        words: dict[str, tuple[str, ...]] = {}
        for (key, values), kind in zip(columns.items(), kinds, strict=True):
            name = _storable(key, {*arrays, *self.arguments, *RESERVED})
            if kind == "number":
                arrays[name] = np.array(values, float)
            elif kind == "boolean":
                arrays[name], words[name] = np.array(values, np.int8), BOOLEAN
            elif kind == "word":
                arrays[name], words[name] = coded(values)
            else:
                return failed(index, [self._unfit(key, value) for value in values])
        return Record(index, arrays, words, self.origin)

    def _unfit(self, key: object, value: object) -> str:
        what = f"has shape {value.shape}" if isinstance(value, np.ndarray) else None
        return (
            f"the output '{key}' {what or f'is of type {type(value).__name__}'} ({self.origin}). "
            "Return a dict of single real numbers, booleans and words."
        )


def explain(error: BaseException, otherwise: str) -> str:
    """An exception, with the last line of the user's own code that it passed through."""
    lines = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    places = [f"{Path(file).name}, line {line}" for file, line in lines if is_own(file)]
    return f"{type(error).__name__}: {str(error)[:200]} ({[otherwise, *places][-1]})"


def _python_values(values: Array) -> list[Any]:
    is_boolean = values.dtype.kind == "U" and np.isin(values, BOOLEAN).all()
    return (values == "true" if is_boolean else values).tolist()


def _streams(columns: dict[str, list[Any]]) -> Iterator[np.random.Generator]:
    """Each depends on its point's values alone, so that a grown sweep equals a fresh one."""
    seeds, trials = columns.pop("seed"), columns.pop("trial")
    for row, (seed, trial) in enumerate(zip(seeds, trials, strict=True)):
        values = (columns[name][row] for name in sorted(columns))
        yield generator(seed, trial, *(v if isinstance(v, int | float) else str(v) for v in values))


def _grouped(
    items: list[Any], key: Callable[[Any], tuple[Any, ...]]
) -> Iterator[tuple[tuple[Any, ...], slice | list[int], list[Any]]]:
    """Each key, with the places of the items that have it, and those items."""
    if len(keys := set(map(key, items))) == 1:
        yield keys.pop(), slice(len(items)), items
        return
    groups = defaultdict(list)
    for place, item in enumerate(items):
        groups[key(item)].append(place)
    for found, places in groups.items():
        yield found, places, [items[place] for place in places]


def _kinds(values: list[Any]) -> set[str]:
    return set(map(_kind, set(map(type, values))))


@cache
def _kind(of: type) -> str:
    if issubclass(of, Enum | complex | np.complexfloating):
        return "other"
    if issubclass(of, bool | np.bool_):
        return "boolean"
    if issubclass(of, str):
        return "word"
    return "number" if of is type(None) or issubclass(of, Number) else "other"


def _scalar(value: Any) -> Any:
    """The name of an enum's member, or the content of an array with no axes."""
    if isinstance(value, Enum):
        return value.name
    return value.item() if getattr(value, "shape", None) == () else value


def _storable(key: object, taken: set[str]) -> str:
    """The key as a name that a result file can hold."""
    name = "".join(c if c.isprintable() and c != "/" else "_" for c in str(key).strip()) or "value"
    while name in taken or name == ".":
        name += "_"
    return name
