"""Computing one block, whatever goes wrong at some of its points."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from phasediag.arrays import Array
from phasediag.sweep.grid import Sweep
from phasediag.sweep.layout import DONE, FAILED, STATUS, Failure
from phasediag.sweep.storage.checkpoint_format import Record
from phasediag.sweep.study import Block

_LONGEST_REASON = 300
Solution = tuple[dict[str, Array], Array]
"""The outputs at some points, and the reason for each point's failure, or ""."""


@dataclass(frozen=True)
class Task:
    """A block to compute. It holds all that a worker needs, and nothing of the rest of the grid."""

    compute: Callable[[Block], Mapping[str, Array]]
    blanks: dict[str, Array]
    """For each output, an array of the one value that marks a point as not done."""
    block: int
    span: tuple[int, int]
    points: Block
    earlier: dict[str, Array] | None
    """The columns from an earlier run. Only the points that failed in it are computed."""

    def run(self) -> Record:
        began = time.perf_counter()
        start, stop = self.span
        chosen: Array | slice = slice(None)
        if self.earlier is None:
            columns, reasons = self._solve(self.points, stop - start)
            columns[STATUS.name] = np.full(stop - start, DONE, np.int8)
        else:
            columns = {name: column.copy() for name, column in self.earlier.items()}
            chosen = np.flatnonzero(columns[STATUS.name] != DONE)
            outputs, reasons = self._solve(_select(self.points, chosen), len(chosen))
            for name, values in outputs.items():
                columns[name][chosen] = values
            columns[STATUS.name][:] = DONE
        failures = []
        if (at_fault := reasons != "").any():
            failed = np.arange(stop - start)[chosen][at_fault]
            columns = {name: column.copy() for name, column in columns.items()}
            for name, blank in (self.blanks | {STATUS.name: np.array([FAILED])}).items():
                columns[name][failed] = blank
            failures = _runs(start + failed, reasons[at_fault])
        return Record(self.block, columns, failures, time.perf_counter() - began)

    def _solve(self, points: Block, count: int) -> Solution:
        """If the study raises, halve the points until those at fault stand alone."""
        try:
            return self._attempt(points, count)
        except Exception as error:
            if count == 1:
                return dict(self.blanks), np.array([f"{type(error).__name__}: {error}"], object)
        half = count // 2
        left, left_reasons = self._solve(_select(points, slice(half)), half)
        right, right_reasons = self._solve(_select(points, slice(half, None)), count - half)
        outputs = {name: np.concatenate([left[name], right[name]]) for name in left}
        return outputs, np.concatenate([left_reasons, right_reasons])

    def _attempt(self, points: Block, count: int) -> Solution:
        values = self.compute(points)
        outputs = {
            name: np.ascontiguousarray(np.broadcast_to(values[name], count), blank.dtype)
            for name, blank in self.blanks.items()
        }
        return outputs, np.broadcast_to(values.get("failure", ""), count)


def make_task(sweep: Sweep, block: int, earlier: dict[str, Array] | None = None) -> Task:
    layout = sweep.layout
    blanks = {name: layout.blank(name, 1) for name in layout.outputs}
    span = layout.span(block)
    return Task(sweep.study.compute, blanks, block, span, sweep.points(*span), earlier)


def _select(points: Block, chosen: Array | slice) -> Block:
    return {name: values[chosen] for name, values in points.items()}


def _runs(points: Array, reasons: Array) -> list[Failure]:
    """Neighbours that failed alike share one entry, with the reason on one short line."""
    firsts = np.flatnonzero(np.r_[True, (np.diff(points) > 1) | (reasons[1:] != reasons[:-1])])
    lasts = np.r_[firsts[1:], len(points)] - 1
    return [
        Failure(int(points[first]), int(points[last]) + 1, _one_line(str(reasons[first])))
        for first, last in zip(firsts, lasts, strict=True)
    ]


def _one_line(reason: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in reason[:_LONGEST_REASON])
    return " ".join(printable.split())
