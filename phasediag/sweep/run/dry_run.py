"""`--dry-run`: what a run would take. It times a few points and writes nothing."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress

import numpy as np

from phasediag.arrays import Array
from phasediag.sweep.grid import Sweep
from phasediag.sweep.run.blas import one_blas_thread
from phasediag.sweep.run.resources import PROCESS_BYTES, check_disk, result_bytes
from phasediag.sweep.run.runner import Run
from phasediag.sweep.storage.checkpoint_writer import BUFFER_BYTES
from phasediag.sweep.study import Block
from phasediag.sweep.summary import describe_grid
from phasediag.sweep.units import counted, duration, size

_ENOUGH_SECONDS = 0.2
_PIECES = 64


def estimates(run: Run) -> Iterator[str]:
    """Lines for the user. It refuses what the run would refuse."""
    sweep, store, layout = run.sweep, run.store, run.sweep.layout
    yield from describe_grid(store.output, layout)
    store.check(run.force)
    with closing(store.saved(run.force)) as saved:
        pending = run.own_blocks & saved.unfinished
        left = saved.points_left(run.own_blocks)
    yield f"to compute: {counted(left, 'point')}"
    if not left:
        return
    points = layout.points_in(pending)
    parts = points * layout.point_bytes
    yield f"disk: {size(result_bytes(layout))}, and up to {size(parts)} more while it runs"
    check_disk(store.output, layout, points)
    sweep.check()
    workers = run.local_workers(int(pending.sum()))
    yield f"memory: about {size(_memory(sweep, workers, parts))}"
    with one_blas_thread():
        seconds = _seconds(sweep, pending) * left / points
    yield f"time: about {duration(seconds / workers)} on {counted(workers, 'worker')}"


def _memory(sweep: Sweep, workers: int, parts: int) -> float:
    layout = sweep.layout
    processes = 1 + (workers if sweep.study.prefer == "processes" and workers > 1 else 0)
    # A study that does not say is taken to hold ten blocks' worth of temporaries.
    each = sweep.memory() or 10 * layout.block_points * layout.point_bytes
    return processes * PROCESS_BYTES + workers * each + min(parts, 2 * BUFFER_BYTES)


def _seconds(sweep: Sweep, pending: Array) -> float:
    """Time ever dearer samples until one is long enough to scale up."""
    cost = sweep.study.cost
    samples = _dearer_blocks(sweep) if cost else _larger_samples(sweep)
    rate = 0.0
    for number, sample in enumerate(samples):
        if number == 0:
            _time(sweep, sample)  # the first call pays for imports
        seconds = _time(sweep, sample)
        rate = seconds / (np.sum(cost(sample)) if cost else len(next(iter(sample.values()))))
        if seconds > _ENOUGH_SECONDS:
            break
    return rate * (sweep.block_costs()[pending].sum() if cost else sweep.layout.points_in(pending))


def _dearer_blocks(sweep: Sweep) -> Iterator[Block]:
    costs = sweep.block_costs()
    floor = 0.0
    while (dearer := np.flatnonzero(costs > floor)).size:
        block = int(dearer[costs[dearer].argmin()])
        yield sweep.points(*sweep.layout.span(block))
        floor = 2 * costs[block]


def _larger_samples(sweep: Sweep) -> Iterator[Block]:
    """Up to a block of points, in pieces from all over the grid."""
    layout = sweep.layout
    random = np.random.default_rng(0)
    for count in sorted({max(1, layout.block_points >> shift) for shift in range(0, 32, 2)}):
        pieces = min(count, _PIECES)
        length = count // pieces
        starts = random.integers(layout.points - length + 1, size=pieces).tolist()
        runs = [sweep.points(start, start + length) for start in starts]
        yield {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}


def _time(sweep: Sweep, points: Block) -> float:
    began = time.perf_counter()
    with suppress(Exception):  # the run itself reports points that fail
        sweep.study.compute(points)
    return time.perf_counter() - began
