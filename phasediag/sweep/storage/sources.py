"""The places where a sweep's finished points may lie, each read a page at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Ints
from phasediag.errors import InputError
from phasediag.sweep.layout import DONE, STATUS, Layout
from phasediag.sweep.records import FAILURE, Record, failed
from phasediag.sweep.storage.checkpoint_folder import Folder
from phasediag.sweep.storage.checkpoint_format import scan
from phasediag.sweep.storage.growth import is_same_grid, old_places, regridded
from phasediag.sweep.storage.result_reader import ResultFile


class Source(NamedTuple):
    records: Callable[[int], Iterable[Record]]
    """Those of a page, oldest first. The page after the last holds the points of tracing."""
    outlines: list[tuple[Record, int]]
    """What the grid's records hold, and how many points each has."""


def in_memory(records: Iterable[Record], layout: Layout) -> Source:
    return _paged([(r.index[0], len(r.index), r, partial(copy, r)) for r in records], layout)


def checkpoints(folder: Folder, layout: Layout) -> Source:
    entries = (entry for path in folder.files("part") for entry in scan(path))
    return _paged(((e.first, e.points, e.outline, e.load) for e in entries), layout)


def _paged(
    entries: Iterable[tuple[int, int, Record, Callable[[], Record | None]]], layout: Layout
) -> Source:
    pages, outlines = defaultdict(list), []
    for first, points, outline, load in entries:
        pages[first // layout.page_points].append(load)
        if first < layout.points:
            outlines.append((outline, points))
    return Source(lambda page: filter(None, (load() for load in pages.get(page, ()))), outlines)


def in_result(result: ResultFile) -> Source:
    layout = result.layout
    words = {name: output.flags for name, output in layout.outputs.items() if output.flags}

    def records(page: int) -> Iterator[Record]:
        if not (index := layout.page(page)).size:
            return
        span = int(index[0]), int(index[-1]) + 1
        columns = {name: result.read(name, *span) for name in layout.outputs}
        record = Record(index, columns, words, numpy=result.numpy)
        done = result.read(STATUS.name, *span) == DONE
        if done.all():
            yield record
            return
        if done.any():
            yield record.take(done, index[done])
        yield failed(index[~done], result.failures.reasons(*span)[~done].tolist())

    empty = {name: layout.blank(name, 0) for name in layout.outputs}
    outline = Record(np.empty(0, int), empty, words, numpy=result.numpy)
    lacking = result.failures.points
    outlines = [
        (outline, layout.points - lacking),
        (Record(outline.index, {FAILURE: outline.index}), lacking),
    ]
    return Source(records, [pair for pair in outlines if pair[1]])


def moved(source: Source, old: Layout, new: Layout, places: list[Ints]) -> Source:
    """The source of an earlier sweep, with its points numbered as in the new one."""

    def records(page: int) -> Iterable[Record]:
        if page >= new.pages:
            return ()
        if is_same:
            return source.records(page)
        return regridded(source.records, old, places, new.page(page))

    is_same = is_same_grid(old, new, places) and old.page_points == new.page_points
    return Source(records, source.outlines)


def read_headers(paths: Iterable[Path]) -> Iterator[Layout]:
    """A damaged header is passed over: its own sweep writes it again."""
    for path in paths:
        with suppress(InputError), closing(ResultFile(path)) as header:
            yield header.layout


def earlier_sweeps(output: Path, layout: Layout) -> Iterator[tuple[Folder, Layout, list[Ints]]]:
    """The unfinished sweeps to the same output whose points are all among this one's."""
    for old in read_headers(Folder(output, layout.fingerprint).foreign_files("header")):
        if old.version == layout.version and (places := old_places(old, layout)):
            yield Folder(output, old.fingerprint), old, places


def is_disowned(output: Path, layout: Layout) -> bool:
    """Whether this sweep, or one that it grows from, was started again over the result file."""
    folders = [Folder(output, layout.fingerprint), *(f for f, *_ in earlier_sweeps(output, layout))]
    return any(folder.restart.exists() for folder in folders)
