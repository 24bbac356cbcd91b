"""What a worker is handed, and how it computes a study's blocks whatever goes wrong in them."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array, Ints
from phasediag.sweep.records import FAILURE, Record, failed
from phasediag.sweep.study import Block, Compute, Output, Solver, Study

_MOST_SECONDS = 1.0


class Outcome(NamedTuple):
    """The records of the first few points of a task, or of all, and the time that they took."""

    records: list[Record]
    seconds: float

    @property
    def points(self) -> int:
        return sum(len(record.index) for record in self.records)


@dataclass
class Task:
    """All that a worker needs, and nothing of the rest of the grid.

    Points may turn out slower than was thought. It then stops early, so that little is at risk.
    """

    solver: Solver
    index: Ints
    points: Block
    records: list[Record] = field(default_factory=list)

    def __call__(self) -> Outcome:
        began = time.perf_counter()
        self.solver.solve(self.index, self.points, began + _MOST_SECONDS, self.records)
        return Outcome(self.records, time.perf_counter() - began)


def solver_of(study: Study, block_points: int) -> Solver:
    if isinstance(study.compute, Solver):
        return study.compute
    return BlockSolver(study.compute, study.outputs, block_points)


Solution = tuple[dict[str, Array], Array]
"""The outputs at some points, and the reason for each point's failure, or ""."""


@dataclass(frozen=True)
class BlockSolver(Solver):
    """Calls a study once for each block, however the blocks are shared among tasks."""

    compute: Compute
    outputs: tuple[Output, ...]
    block_points: int

    def solve(self, index: Ints, points: Block, deadline: float, records: list[Record]) -> None:
        blocks = np.arange(index[0] // self.block_points, index[-1] // self.block_points + 2)
        edges = dict.fromkeys(np.searchsorted(index, blocks * self.block_points).tolist())
        solutions = []
        try:
            for start, stop in pairwise(edges):
                solutions.append(self._solve(_select(points, slice(start, stop)), stop - start))
                if time.perf_counter() > deadline:
                    break
        finally:
            if solutions:
                records += self._records(index, *_joined(solutions))

    def _records(self, index: Ints, columns: dict[str, Array], reasons: Array) -> Iterator[Record]:
        index, at_fault = index[: len(reasons)], reasons != ""
        record = Record(index, columns, {o.name: o.flags for o in self.outputs if o.flags})
        if not at_fault.any():
            yield record
            return
        yield failed(index[at_fault], reasons[at_fault].tolist())
        if not at_fault.all():
            yield record.take(~at_fault, index[~at_fault])

    def _solve(self, points: Block, count: int) -> Solution:
        """If the study raises, halve the points until those at fault stand alone."""
        try:
            values = self.compute(points)
            return self._columns(values, count), np.broadcast_to(values.get(FAILURE, ""), count)
        except Exception as error:
            if count == 1:
                blank = self._columns({output.name: 0 for output in self.outputs}, 1)
                return blank, np.array([f"{type(error).__name__}: {error}"], object)
        half = count // 2
        left = self._solve(_select(points, slice(half)), half)
        return _joined([left, self._solve(_select(points, slice(half, None)), count - half)])

    def _columns(self, values: Mapping[str, Any], count: int) -> dict[str, Array]:
        columns = (np.broadcast_to(values[output.name], count) for output in self.outputs)
        return {o.name: np.asarray(x, o.dtype) for o, x in zip(self.outputs, columns, strict=True)}


def _select(points: Block, chosen: slice) -> Block:
    return {name: values[chosen] for name, values in points.items()}


def _joined(solutions: list[Solution]) -> Solution:
    if len(solutions) == 1:
        return solutions[0]
    columns, reasons = zip(*solutions, strict=True)
    joined = {name: np.concatenate([part[name] for part in columns]) for name in columns[0]}
    return joined, np.concatenate(reasons)
