"""What the engine asks of a pool of workers, and the pool of threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Protocol

from threadpoolctl import ThreadpoolController

from phasediag.processes import LocalPool, Value, process_pool
from phasediag.sweep.run.signals import STOP_SIGNALS


class Pool(Protocol):
    def submit(self, call: Callable[[], Value]) -> Future[Value]: ...

    def size(self) -> int:
        """How many calls it runs at once, just now."""


@contextmanager
def local_pool(workers: int, in_threads: bool) -> Iterator[Pool]:
    if not in_threads:
        with process_pool(workers, STOP_SIGNALS) as pool:
            yield pool
        return
    # A BLAS that is built on OpenMP has a limit for each thread.
    openmp = ThreadpoolController().select(user_api="openmp")
    executor = ThreadPoolExecutor(workers, initializer=partial(openmp.limit, limits=1))
    try:
        yield LocalPool(executor, workers, STOP_SIGNALS)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
