"""Calling a function at one point after another."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from threading import Timer
from time import perf_counter
from typing import Any

import numpy as np

from phasediag.arrays import Ints
from phasediag.sweep.functions.outputs import RAISED, Outputs
from phasediag.sweep.functions.source_files import explain
from phasediag.sweep.records import Record
from phasediag.sweep.seeds import generator
from phasediag.sweep.study import Block, Solver

_SINGLE = frozenset({float, int, bool, str, np.float64})

Load = Callable[[], AbstractContextManager[Callable[..., Any]]]
"""Gives the function, for as long as it may be called."""


@dataclass(frozen=True)
class FunctionSolver(Solver):
    """A user's function as the engine's solver. The function decides what the outputs are."""

    load: Load
    name: str
    origin: str
    """Its file and line."""
    arguments: tuple[str, ...]
    positional: int
    """How many of the arguments may be passed by position, which is quicker."""

    def solve(self, index: Ints, points: Block, deadline: float, records: list[Record]) -> None:
        results: list[Any] = []
        with self.load() as function:
            try:
                self._call(
                    self._caller(function), self._rows(points, len(index)), deadline, results
                )
            finally:
                records += self._outputs.records(index, results)

    @cached_property
    def _outputs(self) -> Outputs:
        return Outputs(self.name, self.origin, self.arguments)

    def _call(
        self, function: Callable[..., Any], rows: Iterable[Any], deadline: float, results: list[Any]
    ) -> None:
        # Reading a clock at each point would take as long as a one-line function does.
        late: list[bool] = []
        alarm = Timer(deadline - perf_counter(), late.append, [True])
        try:
            alarm.start()
            for arguments in rows:
                try:
                    found = function(*arguments)
                    if type(found) not in _SINGLE:  # copied, since the function may use it again
                        found = found.copy() if type(found) is dict else self._outputs.named(found)
                except (Exception, SystemExit) as error:
                    found = {RAISED: explain(error, self.origin)}
                results.append(found)
                if late:
                    break
        finally:
            alarm.cancel()

    def _caller(self, function: Callable[..., Any]) -> Callable[..., Any]:
        count = self.positional
        if not (keywords := self.arguments[count:]):
            return function
        return lambda *row: function(*row[:count], **dict(zip(keywords, row[count:], strict=True)))

    def _rows(self, points: Block, count: int) -> Iterable[tuple[Any, ...]]:
        columns: dict[str, Any] = {name: values.tolist() for name, values in points.items()}
        if "rng" in self.arguments:
            columns["rng"] = _streams(dict(columns))
        for name, values in points.items():
            if isinstance(values[0], list | dict):  # fixed, and copied since a call may change it
                columns[name] = map(pickle.loads, repeat(pickle.dumps(values[0]), count))
        if not self.arguments:
            return repeat((), count)
        return zip(*(columns[name] for name in self.arguments), strict=False)


def _streams(columns: dict[str, list[Any]]) -> Iterator[np.random.Generator]:
    """Each depends on its point's values alone, so that a grown sweep equals a fresh one."""
    seeds, trials = columns.pop("seed"), columns.pop("trial")
    for row, (seed, trial) in enumerate(zip(seeds, trials, strict=True)):
        values = (columns[name][row] for name in sorted(columns))
        yield generator(seed, trial, *(v if isinstance(v, int | float) else str(v) for v in values))
