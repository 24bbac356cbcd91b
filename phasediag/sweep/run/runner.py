"""Running a sweep, or one shard of it, from wherever it last stopped."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError, PhasediagError
from phasediag.sweep.batch.shards import Shard, owners
from phasediag.sweep.grid import Sweep
from phasediag.sweep.layout import Failure
from phasediag.sweep.run.progress import Progress
from phasediag.sweep.run.resources import check_disk, usable_cores, workers_that_fit
from phasediag.sweep.run.signals import Signals, stopping_cleanly
from phasediag.sweep.run.tasks import Task, make_task
from phasediag.sweep.run.workers import running
from phasediag.sweep.storage.checkpoint_format import LostWork, Record
from phasediag.sweep.storage.checkpoint_writer import BUFFER_BYTES, Journal
from phasediag.sweep.storage.output import Store
from phasediag.sweep.storage.saved_work import Saved
from phasediag.sweep.units import counted

_ATTEMPTS = 4
_MOST_REPORTS = 10


@dataclass
class Run:
    """One run of a sweep, with its options."""

    sweep: Sweep
    store: Store
    progress: Progress
    workers: int | None = None
    force: bool = False
    shard: Shard | None = None
    dask: str | None = None
    _reported: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"workers: {self.workers} is too few. Use 1 or more.")

    def execute(self) -> None:
        """Compute what is missing or failed and, unless this is a shard, write the result."""
        with stopping_cleanly(self.store.output) as signals:
            for _ in range(_ATTEMPTS):
                self.store.check(self.force)
                try:
                    return self._attempt(signals)
                except LostWork:
                    self.progress.say("Some saved work is damaged or gone. Looking again.")
        raise PhasediagError(
            f"work saved in {self.store.folder.path} keeps being lost. Check the disk, "
            "and that no other sweep writes there."
        )

    @cached_property
    def own_blocks(self) -> Array:
        """For each block, whether this run answers for it."""
        if self.shard:
            return owners(self.sweep, self.shard.total) == self.shard.number
        return np.ones(self.sweep.layout.blocks, bool)

    def failures(self) -> list[Failure]:
        """Those among this run's own points."""
        with closing(self.store.saved()) as saved:
            return saved.failures_in(self.own_blocks)

    def local_workers(self, blocks: int) -> int:
        wanted = min(self.workers or usable_cores(), blocks) if blocks > 1 else 1
        workers, why = workers_that_fit(self.sweep, wanted)
        if why:
            self.progress.say(why)
        return workers

    def _attempt(self, signals: Signals) -> None:
        store = self.store
        with closing(store.saved(self.force)) as saved:
            if saved.is_finished:
                self.progress.say(f"{store.output} is already finished. --force starts again.")
                store.folder.remove()
                return
            journal = self._compute(saved, signals)
        if self.shard:
            journal.save()
            return
        journal.save_if_cheap()
        with journal.saving_on_error():
            store.assemble(journal.records, signals.check)

    def _compute(self, saved: Saved, signals: Signals) -> Journal:
        layout, store = self.sweep.layout, self.store
        pending = self.own_blocks & saved.unfinished
        with ExitStack() as stack:
            with signals.interruptible():
                check_disk(store.output, layout, layout.points_in(pending))
                self.sweep.check()
                backend, workers = self._backend(int(pending.sum()), stack)
            store.prepare(self.force, self.shard)
            if self.force:
                self.force, signals.again = False, "the same command without --force"
            journal = Journal(store.folder, workers)
            total = layout.points_in(self.own_blocks)
            self._announce(saved.points_left(self.own_blocks), total, workers)
            wave = max(4 * workers, BUFFER_BYTES // (layout.block_points * layout.point_bytes))
            records = stack.enter_context(
                running(self._tasks(pending, saved), workers, backend, wave)
            )
            stack.enter_context(self.progress.counting(total - layout.points_in(pending), total))
            with journal.saving_on_error():
                for record in signals.watching(records):
                    self._report(record)
                    journal.add(record)
        return journal

    def _backend(self, blocks: int, stack: ExitStack) -> tuple[Any, int]:
        if self.dask and blocks:
            from phasediag.sweep.batch.dask_workers import dask_backend

            return stack.enter_context(dask_backend(self.dask))
        return self.sweep.study.prefer, self.local_workers(blocks) if blocks else 1

    def _tasks(self, pending: Array, saved: Saved) -> Iterator[Task]:
        for block in map(int, np.flatnonzero(pending)):
            earlier = saved.load(block) if block in saved.failures_by_block else None
            yield make_task(self.sweep, block, earlier)

    def _announce(self, left: int, total: int, workers: int) -> None:
        what = f"{self.store.output}, shard {self.shard}" if self.shard else self.store.output
        resumed = f"resuming with {total - left:,} of {total:,} done; " if left < total else ""
        work = f"computing {counted(left, 'point')} on {counted(workers, 'worker')}"
        self.progress.say(f"{what}: {resumed}{work if left else 'nothing to compute'}.")

    def _report(self, record: Record) -> None:
        layout = self.sweep.layout
        for failure in record.failures:
            if failure.reason not in self._reported and len(self._reported) < _MOST_REPORTS:
                self._reported.add(failure.reason)
                self.progress.say(f"Failed at {layout.locate(failure.start)}: {failure.reason}")
        start, stop = layout.span(record.block)
        self.progress.advance(stop - start)
