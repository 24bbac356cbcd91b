"""Running tasks through joblib: in threads, in processes, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from phasediag.errors import PhasediagError
from phasediag.sweep.blocks import Task
from phasediag.sweep.parts import LostWork, Record
from phasediag.sweep.signals import STOP_SIGNALS

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A threaded BLAS adds in another order, so results would depend on the machine's cores."""
    before = {name: os.environ[name] for name in _ONE_THREAD if name in os.environ}
    os.environ.update(_ONE_THREAD)  # for libraries that a study loads later
    try:
        with threadpool_limits(1):
            yield
    finally:
        for name in _ONE_THREAD:
            os.environ.pop(name, None)
        os.environ.update(before)


def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it stops returning smaller ones to the system.

    NumPy's temporaries then reuse their pages, instead of faulting in new ones at every step.
    """
    np.empty(30_000_000, np.uint8)


@cache
def _prepare_process() -> None:
    os.environ.update(_ONE_THREAD)
    threadpool_limits(1)
    _keep_freed_memory()


def _run_remotely(task: Task) -> Record:
    _prepare_process()
    return task.run()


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
    _keep_freed_memory()
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        if workers == 1 and isinstance(backend, str):
            yield map(Task.run, tasks)
            return
        if backend == "threads":
            stack.enter_context(_awaiting_threads())
        run = Task.run if backend == "threads" else _run_remotely
        # One closed call: the Dask backend would scatter arguments, to be lost with a worker.
        calls: Iterator[Any] = ((partial(run, task), (), {}) for task in tasks)
        records = _in_waves(_parallel(workers, backend), calls, wave)
        try:
            yield records
        finally:
            with warnings.catch_warnings(action="ignore"):  # that unfinished tasks are dropped
                records.close()


def _parallel(workers: int, backend: Any) -> Any:
    from joblib import Parallel
    from joblib.parallel import LokyBackend

    if backend == "processes":
        start = partial(_serve_parent, os.getpid())
        backend = LokyBackend(nesting_level=0, inner_max_num_threads=1, initializer=start)
    return Parallel(
        workers,
        "threading" if backend == "threads" else backend,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
    )


def _in_waves(parallel: Any, calls: Iterator[Any], wave: int) -> Any:
    for first in calls:
        # A helper process of loky's would die of SIGUSR1. It inherits this mask.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        try:
            records = parallel(chain([first], islice(calls, wave - 1)))
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGUSR1])
        try:
            yield from records
        except LostWork:
            raise
        except Exception as error:
            raise PhasediagError(
                f"a worker died or was lost ({type(error).__name__}). Finished work is saved. "
                "If memory ran out, run again with fewer workers (-j) or more memory."
            ) from error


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
