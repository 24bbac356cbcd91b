"""Sorting what a function returned at many points into columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from functools import cache
from numbers import Complex, Number, Real
from operator import itemgetter
from typing import Any

import numpy as np

from phasediag.arrays import Array, Ints
from phasediag.sweep.functions.source_files import explain
from phasediag.sweep.layout import BOOLEAN, RESERVED
from phasediag.sweep.records import Record, coded, failed

RAISED = object()  # the one key of a point that raised; its value is the reason

Columns = dict[Any, list[Any]]


@dataclass(frozen=True)
class Outputs:
    name: str
    """That of a value that is returned alone."""
    origin: str
    arguments: tuple[str, ...]

    def records(self, index: Ints, results: list[Any]) -> Iterator[Record]:
        for places, columns in self._tables(results):
            yield from self._records(index[places], columns)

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

    def named(self, found: Any) -> dict[Any, Any]:
        if found is None:
            raise TypeError("the function returned nothing. Return a number, or a dict of outputs")
        if is_dataclass(found):
            return {field.name: getattr(found, field.name) for field in fields(found)}
        if hasattr(found, "_asdict"):
            return dict(found._asdict())
        return dict(found) if hasattr(found, "keys") else {self.name: found}

    def _records(self, index: Ints, columns: Columns) -> Iterator[Record]:
        """One record for each combination of kinds of value."""
        if RAISED in columns or not columns:
            yield failed(index, columns.get(RAISED, f"no outputs were returned ({self.origin})"))
            return
        kinds = {key: _kinds(values) for key, values in columns.items()}
        for key in [key for key in columns if "other" in kinds[key]]:
            columns[key] = list(map(_scalar, columns[key]))
            kinds[key] = _kinds(columns[key])
        if all(len(kind) == 1 for kind in kinds.values()):
            yield from self._stored(index, columns, [kind.pop() for kind in kinds.values()])
            return
        table = list(zip(*columns.values(), strict=True))
        for row_kinds, places, rows in _grouped(table, lambda row: (*map(_kind, map(type, row)),)):
            some = dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))
            yield from self._stored(index[places], some, row_kinds)

    def _stored(self, index: Ints, columns: Columns, kinds: Sequence[str]) -> Iterator[Record]:
        """If a number fits no float, halve the points until those at fault stand alone."""
        try:
            yield self._record(index, columns, kinds)
        except (OverflowError, TypeError, ValueError) as error:
            if len(index) == 1:
                yield failed(index, explain(error, self.origin))
                return
            for half in (slice(len(index) // 2), slice(len(index) // 2, None)):
                some = {key: values[half] for key, values in columns.items()}
                yield from self._stored(index[half], some, kinds)

    def _record(self, index: Ints, columns: Columns, kinds: Iterable[str]) -> Record:
        arrays: dict[str, Array] = {}
        words: dict[str, tuple[str, ...]] = {}
        for (key, values), kind in zip(columns.items(), kinds, strict=True):
            name = _storable(key, {*arrays, *self.arguments, *RESERVED})
            if kind == "number":
                arrays[name] = np.fromiter(values, float, len(values))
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
    if issubclass(of, Enum) or (issubclass(of, Complex) and not issubclass(of, Real)):
        return "other"
    if issubclass(of, bool | np.bool_):
        return "boolean"
    if issubclass(of, str):
        return "word"
    return "number" if of is type(None) or issubclass(of, Number) else "other"


def _scalar(value: Any) -> Any:
    """The name of an enum's member, or the content of an array of one value."""
    if isinstance(value, Enum):
        return value.name
    return value.item() if getattr(value, "shape", None) in ((), (1,)) else value


def _storable(key: object, taken: set[str]) -> str:
    """The key as a name that a result file can hold."""
    name = "".join(c if c.isprintable() and c != "/" else "_" for c in str(key).strip()) or "value"
    while name in taken or name == ".":
        name += "_"
    return name
