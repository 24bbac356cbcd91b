"""A YAML text or a Python mapping as plain data: dicts, lists and scalars."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import yaml

from phasediag.errors import InputError

MAX_BYTES = 32_000_000
MAX_VALUES = 3_000_000
MAX_DEPTH = 20

_TOO_DEEP = f"nested more than {MAX_DEPTH} deep. Check the brackets."
_USE_RANGE = "Give long axes as {start, stop, num}."
_TAG = "tag:yaml.org,2002:"
_SCALARS = {  # of YAML 1.2. PyYAML's own take 1e-3 for a word, 010 for 8 and `no` for false.
    "null": r"|~|null|Null|NULL",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]{1,30}",
    "float": r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|[-+]?\.inf",
    "merge": r"<<",
}


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Refuses what YAML would read wrongly in silence: repeated keys and decimal commas."""

    yaml_implicit_resolvers: ClassVar = {
        None: [(_TAG + kind, re.compile(f"({form})$")) for kind, form in _SCALARS.items()]
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _at(key, "a key must be a name. Check the brackets.")
            if key.value.isdigit():
                raise _at(key, f"a stray '{key.value}'. Write 1.5 and 1000, not 1,5 and 1,000.")
            if key.value in seen:
                raise _at(key, f"the key '{key.value}' is repeated. Keep one.")
            seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_sequence(self, node: Any, deep: bool = False) -> Any:
        if all(item.tag == _TAG + "int" for item in node.value) and _has_decimal_commas(node.value):
            raise _at(
                node,
                "some commas in this list look like decimal commas. Write 0.5, not 0,5, "
                "and put a space after every comma that separates values.",
            )
        return super().construct_sequence(node, deep)


_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


def _has_decimal_commas(items: list[Any]) -> bool:
    """Whether only some commas lack a space, and the list reads better with those as points."""
    tight = [b.start_mark.index - a.end_mark.index == 1 for a, b in pairwise(items)]
    if len(set(tight)) < 2 or any(a and b for a, b in pairwise(tight)):
        return False
    values = [int(item.value) for item in items]
    all_in_pairs = 2 * sum(tight) == len(items)
    return all_in_pairs or sorted(set(values)) not in (values, values[::-1])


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
        _check_size(text)
        documents = [item for item in yaml.load_all(text, _Loader) if item is not None]
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"byte {error.position}: {error.reason}. Save the file as UTF-8 text."
        ) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error.problem, error.problem_mark.line, text) from None
    except InputError:
        raise
    except (ValueError, KeyError, AttributeError, TypeError):
        raise InputError("a value does not fit its !!tag. Remove the tag.") from None
    if len(documents) > 1:
        raise InputError("a second document starts at `---`. Keep one config in a file.")
    return plain(documents[0]) if documents else None


def _check_size(text: bytes) -> None:
    """Refuse, before anything is built, a text that nests or expands its aliases without bound."""
    count = 0
    opened: list[tuple[str, int]] = []
    sizes: dict[str, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, count_before = opened.pop()
            sizes[anchor] = count - count_before
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 0
        count += isinstance(event, yaml.NodeEvent)
        if len(opened) > MAX_DEPTH:
            raise _at(event, _TOO_DEEP)
        if count > MAX_VALUES:
            raise _at(event, f"a config may hold at most {MAX_VALUES:,} values. {_USE_RANGE}")


def _syntax_error(problem: str, line: int, text: bytes) -> InputError:
    written = b"".join(text.splitlines()[line : line + 1]).decode(errors="replace")
    remedy = "Check the indentation, the brackets, and that a space follows each colon."
    if "\t" in written:
        remedy = "Indent with spaces, not tabs."
    elif written.startswith("```"):
        remedy = "Remove the Markdown fence."
    return InputError(f"line {line + 1}: {problem}. {remedy}")


def _at(where: Any, message: str) -> InputError:
    return InputError(f"line {where.start_mark.line + 1}: {message}")


def plain(value: Any, depth: int = 0) -> Any:
    """A copy of data that may hold tuples, ranges and NumPy arrays. Other objects pass through."""
    if type(value) in (float, int, str):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, str) or not isinstance(value, Mapping | Sequence):
        return value
    if depth >= MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    if isinstance(value, Sequence):
        return [plain(item, depth + 1) for item in value]
    return {str(key): plain(item, depth + 1) for key, item in value.items()}
