"""`--dry-run`: what a run would take. It times a few points and writes nothing."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from phasediag.arrays import Ints
from phasediag.sweep.grid import Sweep
from phasediag.sweep.run.blas import one_blas_thread
from phasediag.sweep.run.resources import PROCESS_BYTES
from phasediag.sweep.run.runner import Run
from phasediag.sweep.run.tasks import Task, solver_of
from phasediag.sweep.storage.checkpoint_writer import BUFFER_BYTES
from phasediag.sweep.storage.output import result_bytes
from phasediag.sweep.study import Block
from phasediag.sweep.summary import describe_grid
from phasediag.sweep.units import counted, duration, size

_ENOUGH_SECONDS = 0.2
_MOST_SECONDS = 10
_PIECES = 64


def estimates(run: Run) -> Iterator[str]:
    """Lines for the user. It refuses what the run would refuse."""
    sweep, store, layout = run.sweep, run.store, run.sweep.layout
    yield from describe_grid(store.output, layout)
    with closing(store.saved(run.force)) as saved:
        left = saved.points_left(run.own_blocks & (not saved.is_finished))
    points = int(left.sum())
    tracing = ", and those that tracing asks for" * ("trace" in layout.config)
    yield f"to compute: {counted(points, 'point')}{tracing * (not saved.is_finished)}"
    if not points:
        return
    parts = points * layout.point_bytes
    yield f"disk: {size(result_bytes(layout))}, and up to {size(parts)} more while it runs"
    store.check_disk(points)
    sweep.check()
    workers = run.local_workers(int(np.count_nonzero(left)))
    yield f"memory: about {size(_memory(sweep, workers, parts))}"
    # A point may take an hour, so the timing is left behind if it takes too long.
    rates: list[float] = []
    timing = threading.Thread(target=lambda: rates.extend(_rates(sweep)), daemon=True)
    with one_blas_thread():
        timing.start()
        timing.join(_MOST_SECONDS)
    if not rates:
        yield f"time: unknown, since the first points take over {_MOST_SECONDS} s"
        return
    weights = sweep.block_costs() / layout.block_points if sweep.study.cost else 1
    seconds = rates[-1] * np.sum(left * weights)
    yield f"time: about {duration(seconds / workers)} on {counted(workers, 'worker')}"


def _memory(sweep: Sweep, workers: int, parts: int) -> float:
    layout = sweep.layout
    processes = 1 + (workers if sweep.study.prefer == "processes" and workers > 1 else 0)
    # A study that does not say is taken to hold ten blocks' worth of temporaries.
    each = sweep.memory() or 10 * layout.block_points * layout.point_bytes
    return processes * PROCESS_BYTES + workers * each + min(parts, 2 * BUFFER_BYTES)


def _rates(sweep: Sweep) -> Iterator[float]:
    """Seconds a point, or a unit of cost, from ever dearer samples until one is long enough."""
    cost = sweep.study.cost
    samples = _dearer_blocks(sweep) if cost else _larger_samples(sweep)
    for number, (count, sample) in enumerate(samples):
        for _ in range(1 + (number == 0)):  # the first call pays for imports
            began = time.perf_counter()
            done = Task(solver_of(sweep.study, count), np.arange(count), sample)().points
            seconds = time.perf_counter() - began
            yield seconds / (np.sum(cost(sample)) if cost else done)
        if seconds > _ENOUGH_SECONDS:
            return


def _dearer_blocks(sweep: Sweep) -> Iterator[tuple[int, Block]]:
    costs, layout = sweep.block_costs(), sweep.layout
    floor = 0.0
    while (dearer := np.flatnonzero(costs > floor)).size:
        block = int(dearer[costs[dearer].argmin()])
        index = _run_from(block * layout.block_points, layout.block_points, layout.points)
        yield len(index), sweep.points(index)
        floor = 2 * costs[block]


def _larger_samples(sweep: Sweep) -> Iterator[tuple[int, Block]]:
    """Up to a block of points, in pieces from all over the grid."""
    layout = sweep.layout
    most = layout.block_points if layout.outputs else min(layout.points, layout.page_points)
    random = np.random.default_rng(0)
    for count in sorted({max(1, most >> shift) for shift in range(0, 32, 2)}):
        pieces = min(count, _PIECES)
        length = count // pieces
        starts = random.integers(layout.points - length + 1, size=pieces).tolist()
        runs = [sweep.points(_run_from(start, length, layout.points)) for start in starts]
        yield pieces * length, {n: np.concatenate([run[n] for run in runs]) for n in runs[0]}


def _run_from(start: int, length: int, end: int) -> Ints:
    return np.arange(start, min(start + length, end))
