"""Pools of workers on this machine: threads, or processes."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from threadpoolctl import ThreadpoolController

from phasediag.sweep.run.blas import limit_blas
from phasediag.sweep.run.signals import STOP_SIGNALS

Value = TypeVar("Value")


class Pool(Protocol):
    def submit(self, call: Callable[[], Value]) -> Future[Value]: ...

    def size(self) -> int:
        """How many calls it runs at once, just now."""


@dataclass(frozen=True)
class _LocalPool:
    executor: Any
    workers: int

    def submit(self, call: Callable[[], Value]) -> Future[Value]:
        # Workers start here and inherit the mask, so a signal cannot kill one as it starts up.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            return self.executor.submit(call)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def size(self) -> int:
        return self.workers


@contextmanager
def thread_pool(workers: int) -> Iterator[Pool]:
    # A BLAS that is built on OpenMP has a limit for each thread.
    openmp = ThreadpoolController().select(user_api="openmp")
    executor = ThreadPoolExecutor(workers, initializer=partial(openmp.limit, limits=1))
    try:
        yield _LocalPool(executor, workers)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def process_pool(workers: int) -> Iterator[Pool]:
    from multiprocessing import resource_tracker

    from loky import ProcessPoolExecutor

    resource_tracker.ensure_running()  # started with a worker, it would lift the signal mask
    executor = ProcessPoolExecutor(workers, initializer=_serve_parent, initargs=(os.getpid(),))
    try:
        yield _LocalPool(executor, workers)
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise
    executor.shutdown()


def _serve_parent(parent: int) -> None:
    """Leave signals to the parent, which has work to save, and never outlive it."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    limit_blas()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
