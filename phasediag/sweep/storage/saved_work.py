"""What is done of a sweep: its checkpoints, laid over the earlier work that it grows from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Bools, Ints
from phasediag.sweep.failures import Failures
from phasediag.sweep.layout import DONE, FAILED, NOT_RUN, STATUS, Layout
from phasediag.sweep.records import FAILURE, Record
from phasediag.sweep.storage.checkpoint_folder import Folder
from phasediag.sweep.storage.growth import old_places
from phasediag.sweep.storage.result_reader import ResultFile
from phasediag.sweep.storage.sources import (
    Source,
    checkpoints,
    earlier_sweeps,
    in_memory,
    in_result,
    is_disowned,
    moved,
)
from phasediag.sweep.study import Output, flag_dtype

Shape = frozenset[tuple[str, bool]]
"""The name of each output, and whether it is a flag."""


class Page(NamedTuple):
    points: Ints
    columns: dict[str, Array]
    reasons: Array | None
    """Why each point failed, if any did."""


class SavedWork:
    """A point is done if any source has it with the sweep's outputs."""

    def __init__(
        self, layout: Layout, sources: Sequence[Source] = (), result: ResultFile | None = None
    ) -> None:
        self._sources, self._result = sources, result
        self._outlines = [pair for source in sources for pair in source.outlines]
        self.layout = layout if layout.outputs else self._with_found_outputs(layout)
        self._shape = frozenset((n, bool(o.flags)) for n, o in self.layout.outputs.items())
        self._last: tuple[int, Page] | None = None
        self.is_finished = False
        """Whether the result file itself has all that the config asks for."""

    def _with_found_outputs(self, layout: Layout) -> Layout:
        """The outputs that most points gave. Nothing here depends on the order of the work."""
        counts: Counter[Shape] = Counter()
        for outline, points in self._outlines:
            counts[_shape_of(outline)] += 0 if outline.has_failed else points
        if not any(counts.values()):
            return layout
        shape = max(counts, key=lambda shape: (counts[shape], sorted(shape)))
        alike = [outline for outline, _ in self._outlines if _shape_of(outline) == shape]
        words = {
            name: {word for outline in alike for word in outline.words.get(name, ())}
            for name in min(list(outline.columns) for outline in alike)
        }
        return with_outputs(layout, words)

    def add_words(self, name: str, words: Sequence[str]) -> None:
        """Give an undeclared flag more values than the grid has."""
        known = {other: {*output.flags} for other, output in self.layout.outputs.items()}
        self.layout = with_outputs(self.layout, known | {name: known[name] | {*words}})
        self._last = None

    @property
    def numpy_versions(self) -> set[str]:
        done = (outline for outline, _ in self._outlines if not outline.has_failed)
        return {version for outline in done for version in outline.numpy.split(", ")}

    def records(self, page: int) -> Iterator[Record]:
        return (record for source in self._sources for record in source.records(page))

    def page(self, number: int) -> Page:
        if self._last is None or self._last[0] != number:
            self._last = number, self._overlay(self.layout.page(number), [*self.records(number)])
        return self._last[1]

    def _overlay(self, index: Ints, records: list[Record]) -> Page:
        outputs = self.layout.outputs
        done = [record for record in records if _shape_of(record) == self._shape]
        if len(done) == 1 and len(done[0].index) == len(index):
            whole = {
                n: done[0].recoded(n, o.flags).astype(o.dtype, copy=False)
                for n, o in outputs.items()
            }
            return Page(index, whole | {STATUS.name: np.full(len(index), DONE, np.int8)}, None)
        columns = {name: self.layout.blank(name, len(index)) for name in self.layout.columns}
        reasons = np.full(len(index), "", object) if len(done) < len(records) else None
        for record in records:
            if reasons is not None and _shape_of(record) != self._shape:
                reasons[record.index - index[0]] = self._reasons(record)
                columns[STATUS.name][record.index - index[0]] = FAILED
        for record in done:
            rows = record.index - index[0]
            columns[STATUS.name][rows] = DONE
            for name, output in outputs.items():
                columns[name][rows] = record.recoded(name, output.flags)
        return Page(index, columns, reasons)

    def _reasons(self, record: Record) -> Array | str:
        if record.has_failed:
            return np.array(record.words[FAILURE], object)[record.columns[FAILURE]]
        return (
            f"the outputs are {_in_words(_shape_of(record))}, and at most points they are "
            f"{_in_words(self._shape)} ({record.origin}). Return the same outputs everywhere."
        )

    def read(self, name: str, start: int, stop: int) -> Array:
        """A column at a run of points, blank where they are not done."""
        size = self.layout.page_points
        pieces = [
            self.page(number).columns[name][max(start - number * size, 0) : stop - number * size]
            for number in range(start // size, (stop - 1) // size + 1)
        ]
        return np.concatenate(pieces)

    def _owned(self, blocks: Bools) -> Iterator[tuple[int, Bools]]:
        """The pages that hold blocks marked true, and which of their points those are."""
        layout = self.layout
        each = layout.page_points // layout.block_points
        for number in np.flatnonzero(np.bincount(np.flatnonzero(blocks) // each)).tolist():
            mine = blocks[number * each : (number + 1) * each].repeat(layout.block_points)
            yield number, mine[: layout.points - number * layout.page_points]

    def pending(self, blocks: Bools, status: Sequence[int] = (FAILED, NOT_RUN)) -> Iterator[Ints]:
        """The points of the blocks marked true that are not done, a page at a time."""
        for number, mine in self._owned(blocks):
            if self._outlines:
                mine &= np.isin(self.page(number).columns[STATUS.name], status)
            if mine.any():
                yield np.flatnonzero(mine) + number * self.layout.page_points

    def points_left(self, blocks: Bools, status: Sequence[int] = (FAILED, NOT_RUN)) -> Ints:
        """How many points are not done in each block, counting only the blocks marked true."""
        size = self.layout.block_points
        left = np.zeros(self.layout.blocks, np.int64)
        if not self._outlines:
            left[blocks] = size
            left[-1] -= blocks[-1] * (-self.layout.points % size)
            return left
        for index in self.pending(blocks, status):
            counts = np.bincount(index // size - index[0] // size)
            left[index[0] // size :][: len(counts)] = counts
        return left

    @property
    def every_block(self) -> Bools:
        return np.ones(self.layout.blocks, bool)

    @cached_property
    def failures(self) -> Failures:
        return self.failures_in(self.every_block)

    def failures_in(self, blocks: Bools) -> Failures:
        failures = Failures()
        if any(_shape_of(outline) != self._shape for outline, _ in self._outlines):
            for number, mine in self._owned(blocks):
                index, columns, reasons = self.page(number)
                if reasons is not None:
                    mine &= columns[STATUS.name] == FAILED
                    failures.add(index[mine], reasons[mine])
        return failures

    def close(self) -> None:
        if self._result:
            self._result.close()


def with_outputs(layout: Layout, words: Mapping[str, set[str]]) -> Layout:
    """The layout with these outputs: flags where they have words, and else numbers."""
    outputs = {
        name: Output(name, name, flag_dtype(flags), tuple(sorted(flags)))
        if flags
        else Output(name, name)
        for name, flags in words.items()
    }
    return replace(layout, outputs=outputs, long_names=layout.long_names | {n: n for n in outputs})


def _shape_of(record: Record) -> Shape:
    return frozenset((name, name in record.words) for name in record.columns)


def _in_words(shape: Shape) -> str:
    return ", ".join(name + " (a flag)" * is_flag for name, is_flag in sorted(shape))


def find_saved(output: Path, layout: Layout, unsaved: Sequence[Record] = ()) -> SavedWork:
    """All that counts for a sweep, on the disk and in memory."""
    sources, result = [], None
    if output.exists() and not is_disowned(output, layout):
        result = ResultFile(output)
        old = result.layout
        if old.version == layout.version and (places := old_places(old, layout)):
            sources.append(moved(in_result(result), old, layout, places))
    for folder, old, places in earlier_sweeps(output, layout):
        sources.append(moved(checkpoints(folder, old), old, layout, places))
    sources += checkpoints(Folder(output, layout.fingerprint), layout), in_memory(unsaved, layout)
    return SavedWork(layout, sources, result)
