"""Values at some points, on their way from a worker to the result."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from phasediag.arrays import Array, Bools, Ints

FAILURE = "failure"
_LONGEST_WORD = 300


@dataclass(frozen=True)
class Record:
    """Points of one page that all gave the same outputs or, with the column `failure`, none."""

    index: Ints
    """The points, counted along the flattened grid, in ascending order."""
    columns: dict[str, Array]
    words: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a column of flags, the word for each of its values."""
    origin: str = ""
    """Where in the user's code the outputs were made."""
    numpy: str = np.__version__

    @property
    def has_failed(self) -> bool:
        return FAILURE in self.columns

    def take(self, rows: Ints | Bools, index: Ints) -> "Record":
        """Some of the rows, as the points `index`."""
        return replace(self, index=index, columns={n: c[rows] for n, c in self.columns.items()})

    def recoded(self, name: str, flags: Sequence[str]) -> Array:
        """A column, with any words numbered as in `flags`."""
        if self.words.get(name, flags) == flags:
            return self.columns[name]
        number = {word: i for i, word in enumerate(flags)}
        return np.array([number[word] for word in self.words[name]])[self.columns[name]]


def coded(values: Sequence[str]) -> tuple[Array, tuple[str, ...]]:
    """Words as numbers, and the word for each number, on one printable line."""
    number = {word: i for i, word in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(number.__getitem__, values), np.int32, len(values))
    return codes, tuple(map(_one_line, number))


def _one_line(text: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in text[:_LONGEST_WORD])
    return " ".join(printable.split())


def failed(index: Ints, reasons: str | Sequence[str]) -> Record:
    """Points that failed, for one reason or for one each."""
    codes, words = coded([reasons] * len(index) if isinstance(reasons, str) else reasons)
    return Record(index, {FAILURE: codes}, {FAILURE: words})
