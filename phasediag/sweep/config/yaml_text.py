"""A YAML text or a Python mapping as plain data: dicts with canonical keys, lists and scalars.

libyaml only cuts the text into events. Building the data here gives numbers their YAML 1.2
meaning, catches repeated keys, and bounds what nesting and aliases can cost.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from phasediag.errors import InputError
from phasediag.sweep.config.names import canonical

MAX_BYTES = 32_000_000
MAX_VALUES = 3_000_000
MAX_DEPTH = 20

_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_REAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NULL = ("", "~", "null", "Null", "NULL")
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep. Check the brackets."
_USE_RANGE = "Give long axes as {start, stop, num}."


def read_document(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"{error.strerror}. Name a config file; `phasediag init > config.yaml` writes one."
        ) from None
    if text.startswith(b"\x89HDF"):
        raise InputError("this is a result, not a config. Name the YAML file.")
    if len(text) > MAX_BYTES:
        raise InputError(f"a config may have at most {MAX_BYTES // 10**6} MB. {_USE_RANGE}")
    return parse(text)


def parse(text: bytes) -> Any:
    text = text.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # as pasted from a web page
    try:
        return _Builder(yaml.parse(text, yaml.CBaseLoader)).document()
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"byte {error.position}: {error.reason}. Save the file as UTF-8 text."
        ) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error.problem, error.problem_mark.line, text) from None


def _syntax_error(problem: str, line: int, text: bytes) -> InputError:
    written = b"".join(text.splitlines()[line : line + 1]).decode(errors="replace")
    remedy = "Check the indentation, the brackets, and that a space follows each colon."
    if "\t" in written:
        remedy = "Indent with spaces, not tabs."
    elif written.startswith("```"):
        remedy = "Remove the Markdown fence."
    return InputError(f"line {line + 1}: {problem}. {remedy}")


def _at(event: Any, message: str) -> InputError:
    return InputError(f"line {event.start_mark.line + 1}: {message}")


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._count = self._deepest = 0

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._node(event, 0)) is not None:
                if found is not None:
                    raise _at(event, "a second document starts. Keep one config in a file.")
                found = value
        return found

    def _node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _at(event, f"nothing above is marked &{event.anchor}. Write the value out.")
            value, count, height = self._anchors[event.anchor]
            self._charge(event, count, depth + height)
            return value
        if event.anchor is None:
            return self._value(event, depth)
        count, deepest, self._deepest = self._count, self._deepest, depth
        value = self._value(event, depth)
        self._anchors[event.anchor] = value, self._count - count, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return value

    def _charge(self, event: Any, count: int, depth: int) -> None:
        """An alias is charged as if its value were written out."""
        self._count += count
        if self._count > MAX_VALUES:
            raise _at(event, f"a config may hold at most {MAX_VALUES:,} values. {_USE_RANGE}")
        if depth > MAX_DEPTH:
            raise _at(event, _TOO_DEEP)
        if depth > self._deepest:
            self._deepest = depth

    def _value(self, event: Any, depth: int) -> Any:
        self._charge(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            return event.value if event.style else _scalar(event.value)
        if isinstance(event, yaml.SequenceStartEvent):
            return self._sequence(depth + 1)
        return self._mapping(depth + 1)

    def _sequence(self, depth: int) -> list[Any]:
        values, whole = [], []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            values.append(self._node(event, depth))
            if isinstance(values[-1], int):
                whole.append((event.start_mark.index, event.end_mark.index))
        tight = {right[0] - left[1] == 1 for left, right in pairwise(whole)}
        if len(whole) == len(values) and len(tight) == 2:
            raise _at(
                event,
                "some commas in this list look like decimal commas. Write 0.5, not 0,5, "
                "and put a space after every comma that separates values.",
            )
        return values

    def _mapping(self, depth: int) -> dict[str, Any]:
        values: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise _at(event, "a key must be a name. Check the brackets.")
            if event.value.isdigit():
                raise _at(event, f"a stray '{event.value}'. Write 1.5 and 1000, not 1,5 and 1,000.")
            key = canonical(event.value)
            if key in values:
                raise _at(event, f"the key '{key}' is repeated. Keep one.")
            values[key] = self._node(next(self._events), depth)
        return values


def _scalar(text: str) -> Any:
    if _REAL.fullmatch(text):
        return int(text) if _INTEGER.fullmatch(text) else float(text)
    return None if text in _NULL else text


def plain(value: Any, depth: int = 0) -> Any:
    """A copy of Python data, which may hold tuples, ranges and NumPy arrays."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, str) or not isinstance(value, Mapping | Sequence):
        return value
    if depth >= MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    if isinstance(value, Sequence):
        return [plain(item, depth + 1) for item in value]
    copy = {canonical(str(key)): plain(item, depth + 1) for key, item in value.items()}
    if len(copy) < len(value):
        raise InputError(f"two of the keys {list(value)} are the same name. Keep one.")
    return copy
