"""Running tasks through joblib: in threads, in processes, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from phasediag.errors import PhasediagError
from phasediag.sweep.run.blas import limit_blas, one_blas_thread
from phasediag.sweep.run.signals import STOP_SIGNALS
from phasediag.sweep.run.tasks import Task
from phasediag.sweep.storage.checkpoint_format import LostWork, Record

_thread = threading.local()


def _run_here(task: Task) -> Record:
    """Run a task, on memory that is quick to touch: page faults would take a quarter of the time.

    Once glibc has freed one large block, it keeps smaller ones instead of returning them to the
    system. NumPy asks for huge pages under the next two, and its temporaries then reuse those.
    """
    if not hasattr(_thread, "is_warm"):
        np.empty(32_000_000, np.uint8)
        _thread.is_warm = bool([np.empty(30_000_000, np.uint8) for _ in range(2)])
    return task.run()


def _run_in_thread(openmp: ThreadpoolController, task: Task) -> Record:
    openmp.limit(limits=1)  # a BLAS that is built on OpenMP has a limit for each thread
    return _run_here(task)


_limit_blas_once = cache(limit_blas)


def _run_remotely(task: Task) -> Record:
    _limit_blas_once()
    return _run_here(task)


def _serve_parent(parent: int) -> None:
    """Leave signals to the parent, which has work to save, and never outlive it."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def running(
    tasks: Iterable[Task], workers: int, backend: Any, wave: int
) -> Iterator[Iterator[Record]]:
    """The tasks' records, as they finish. `backend` is "threads", "processes" or joblib's own.

    joblib does not wait for a slow disk, so it is handed only `wave` tasks at a time.
    """
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        if workers == 1 and isinstance(backend, str):
            yield map(_run_here, tasks)
            return
        run: Callable[[Task], Record] = _run_remotely
        if backend == "threads":
            stack.enter_context(_awaiting_threads())
            run = partial(_run_in_thread, ThreadpoolController().select(user_api="openmp"))
        # One closed call: the Dask backend would scatter arguments, to be lost with a worker.
        calls: Iterator[Any] = ((partial(run, task), (), {}) for task in tasks)
        with _sheltering_children():
            parallel = stack.enter_context(_parallel(workers, backend))
        yield stack.enter_context(_closing_quietly(_in_waves(parallel, calls, wave)))


@contextmanager
def _closing_quietly(records: Generator[Record, None, None]) -> Iterator[Iterator[Record]]:
    try:
        yield records
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib's, that tasks are dropped
            records.close()


def _parallel(workers: int, backend: Any) -> Any:
    from joblib import Parallel
    from joblib.parallel import LokyBackend

    if backend == "processes":
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # started with a worker, it would lift the signal mask
        start = partial(_serve_parent, os.getpid())
        backend = LokyBackend(nesting_level=0, inner_max_num_threads=1, initializer=start)
    return Parallel(
        workers,
        "threading" if backend == "threads" else backend,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
    )


def _in_waves(parallel: Any, calls: Iterator[Any], wave: int) -> Generator[Record, None, None]:
    for first in calls:
        try:
            with ExitStack() as stack:
                with _sheltering_children():
                    started = parallel(chain([first], islice(calls, wave - 1)))
                    records = stack.enter_context(_closing_quietly(started))
                yield from records
        except LostWork:
            raise
        except Exception as error:
            raise PhasediagError(
                f"a worker died or its cluster was lost ({type(error).__name__}). "
                "Finished work is saved. If memory ran out, run again with fewer workers (-j)."
            ) from error


@contextmanager
def _sheltering_children() -> Iterator[None]:
    """Processes started here inherit the mask, so a signal cannot kill one as it starts up."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _awaiting_threads() -> Iterator[None]:
    """Threads cannot be killed. After a stop, let them finish before their libraries unload."""
    before = set(threading.enumerate())
    try:
        yield
    except BaseException:
        deadline = time.monotonic() + 2
        for thread in set(threading.enumerate()) - before:
            thread.join(max(0, deadline - time.monotonic()))
        raise
