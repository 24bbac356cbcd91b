"""Cutting points into tasks of a sensible length, and keeping the workers busy with them.

A point may take a microsecond or an hour, and that is known only once some have run. So the
work starts in this process. Worker processes start only when they would save time, and take over
once they are up.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np

from phasediag.arrays import Ints
from phasediag.errors import PhasediagError
from phasediag.sweep.run.signals import Signals
from phasediag.sweep.run.tasks import Outcome, Task
from phasediag.sweep.run.workers import Pool
from phasediag.sweep.study import Block, Solver

_TASK_SECONDS = 0.25  # long beside the trip to a worker, and short beside the patience of a user
_GROWTH = 16
_WORTH_A_POOL = 1.0  # seconds of work: about twice what worker processes take to start
_TELLING = 0.05  # of that: less work is mostly the fixed cost of tasks, and predicts too much


@dataclass(frozen=True)
class Work:
    """Points to compute, and what to do with them."""

    pages: Iterator[Ints]
    count: int
    points: Callable[[Ints], Block]
    solver: Solver
    block_points: int
    """Tasks are cut only between blocks of this size."""
    deliver: Callable[[Outcome], None]


class Scheduler:
    """`start_pool` is called at most once. With none, all is computed here."""

    def __init__(
        self, start_pool: Callable[[], Pool] | None, signals: Signals, at_once: bool = False
    ) -> None:
        self._start_pool, self._signals = start_pool, signals
        self._pool = start_pool() if start_pool and at_once else None
        self._pool_is_up = self._pool is not None
        self._size, self._size_time = 1, -np.inf
        self._seconds_a_point = self._seconds_here = 0.0
        self._last_points = 0

    def run(self, work: Work) -> None:
        self._work, self._left = work, work.count
        self._queue: deque[Ints] = deque()
        self._running: dict[Future[Outcome], Ints] = {}
        if self._seconds_here > _WORTH_A_POOL:  # many short calls add up
            self._widen()
        try:
            while not self._pool_is_up and (task := self._next_task(1)):
                self._run_here(task)
                ahead = self._seconds_a_point * self._left
                if min(ahead, self._seconds_here / _TELLING) > _WORTH_A_POOL:
                    self._widen()
            while self._pool and self._step(2 * max(1, self._slots()), self._signals.interruptible):
                pass
        except BaseException:
            for future in self._running:
                if future.done() and not future.cancelled() and not future.exception():
                    work.deliver(future.result())
            raise

    def _widen(self) -> None:
        if self._start_pool and not self._pool and self._left > self._work.block_points:
            self._pool = self._start_pool()

    def _slots(self) -> int:
        if self._pool and time.monotonic() - self._size_time > 1:
            self._size, self._size_time = self._pool.size(), time.monotonic()
        return self._size

    def _next_task(self, in_flight: int) -> Task | None:
        work = self._work
        index = self._queue.popleft() if self._queue else next(work.pages, None)
        if index is None:
            return None
        wanted = min(_TASK_SECONDS / max(self._seconds_a_point, 1e-9), _GROWTH * self._last_points)
        # Toward the end, tasks shrink, so that the workers finish together.
        count = int(np.clip(min(wanted, self._left / in_flight), 1, len(index)))
        block_end = (index[count - 1] // work.block_points + 1) * work.block_points
        count = int(np.searchsorted(index, block_end))
        if count < len(index):
            self._queue.appendleft(index[count:])
        self._left -= count
        return Task(work.solver, index[:count], work.points(index[:count]))

    def _finish(self, index: Ints, outcome: Outcome) -> None:
        self._last_points = done = outcome.points
        self._seconds_a_point = outcome.seconds / done
        if done < len(index):
            self._queue.appendleft(index[done:])
            self._left += len(index) - done
        self._work.deliver(outcome)

    def _run_here(self, task: Task) -> None:
        # The first task pays for imports, so its time says nothing unless it is long.
        is_first = not self._last_points
        share = 1 if is_first else len(task.index) / max(self._left, len(task.index))
        patience = max(_TELLING, share) * _WORTH_A_POOL
        try:
            with self._others_may_start(patience), self._signals.interruptible():
                outcome = task()
        except BaseException:
            self._work.deliver(Outcome(task.records, 0))
            raise
        self._seconds_here += 0 if is_first else outcome.seconds
        self._finish(task.index, outcome)

    @contextmanager
    def _others_may_start(self, patience: float) -> Iterator[None]:
        """Meanwhile a thread hands out other tasks, if there is a pool or this one is too slow."""
        if not (self._start_pool and (self._left or self._running)):
            yield
            return
        over = threading.Event()

        def stand_in() -> None:
            if not self._pool and self._start_pool and not over.wait(patience):
                self._pool, self._last_points = self._start_pool(), 0
            while self._pool and not over.is_set():
                if not self._step(self._slots() - 1, nullcontext, 0.005):
                    return

        with ThreadPoolExecutor(1) as thread:
            standing_in = thread.submit(stand_in)
            try:
                yield
            finally:
                over.set()
        standing_in.result()

    def _step(
        self,
        in_flight: int,
        waiting: Callable[[], AbstractContextManager[None]],
        patience: float = 1,
    ) -> bool:
        """Fill the pool, and take what it has finished. Says whether any work was left."""
        assert self._pool
        while len(self._running) < in_flight and (task := self._next_task(in_flight)):
            with self._reporting_deaths(task.index):
                self._running[self._pool.submit(task)] = task.index
        if not self._running:
            return False
        with waiting():
            done, _ = wait(self._running, patience, FIRST_COMPLETED)
        for future in done:
            index = self._running.pop(future)
            with self._reporting_deaths(index):
                outcome = future.result()
            self._pool_is_up = True
            self._finish(index, outcome)
        return True

    @contextmanager
    def _reporting_deaths(self, index: Ints) -> Iterator[None]:
        try:
            yield
        except PhasediagError:
            raise
        except Exception as error:
            first = min([index, *self._running.values()], key=lambda points: points[0])[:1]
            place = ", ".join(f"{n} = {x[0]}" for n, x in self._work.points(first).items())
            raise PhasediagError(
                f"a worker died ({type(error).__name__}) at or soon after {place}. Finished work "
                "is saved. If memory ran out, run again with fewer workers (-j)."
            ) from error
