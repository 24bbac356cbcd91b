"""Worker processes that leave signals to their parent, and never outlive it."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

THREAD_VARIABLES = {
    "openmp": "OMP_NUM_THREADS",
    "openblas": "OPENBLAS_NUM_THREADS",
    "mkl": "MKL_NUM_THREADS",
    "blis": "BLIS_NUM_THREADS",
    "accelerate": "VECLIB_MAXIMUM_THREADS",
}
"""What each kind of library reads as it loads."""
ONE_THREAD = dict.fromkeys(THREAD_VARIABLES.values(), "1")

Value = TypeVar("Value")

_taken: dict[signal.Signals, Any] = {}
_forking = threading.local()


@dataclass(frozen=True)
class LocalPool:
    """An executor whose workers never see these signals."""

    executor: Executor
    workers: int
    signals: Sequence[signal.Signals]

    def submit(self, call: Callable[[], Value]) -> Future[Value]:
        if not hasattr(signal, "pthread_sigmask"):  # Windows
            return self.executor.submit(call)
        # Workers start here and inherit the mask, so a signal cannot kill one as it starts up.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, self.signals)
        try:
            return self.executor.submit(call)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def size(self) -> int:
        return self.workers


@contextmanager
def process_pool(workers: int, signals: Sequence[signal.Signals]) -> Iterator[LocalPool]:
    """Each worker has one BLAS thread. An exception drops the work that is left."""
    from multiprocessing import resource_tracker

    from loky import ProcessPoolExecutor

    if os.name == "posix":
        resource_tracker.ensure_running()  # started with a worker, it would lift the signal mask
    quiet = {"PYTHONFAULTHANDLER": ""}  # the parent says in one line that a worker died
    executor = ProcessPoolExecutor(
        workers, initializer=_serve, initargs=(os.getpid(), signals), env=ONE_THREAD | quiet
    )
    try:
        yield LocalPool(executor, workers, signals)
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise
    executor.shutdown()


def take_signals(signals: Sequence[signal.Signals], handler: Any) -> dict[signal.Signals, Any]:
    """Set the handler, for this process but not for those that it forks. Returns the old ones."""
    _taken.update(dict.fromkeys(signals, handler))
    return {number: signal.signal(number, handler) for number in signals}


def _before_fork() -> None:
    # Until the child has dropped our handler, a signal to it would be lost.
    _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, _taken)


def _after_fork(in_child: bool = False) -> None:
    for number, handler in _taken.items():
        if in_child and signal.getsignal(number) == handler:
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)


if hasattr(signal, "pthread_sigmask"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=lambda: _after_fork(True)
    )


def _serve(parent: int, signals: Sequence[signal.Signals]) -> None:
    from multiprocessing import active_children, util

    take_signals(signals, lambda *_: None)  # a study's own processes would inherit SIG_IGN
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)

    def end_children() -> None:
        """A pool that the study left open, as joblib does, would keep this process from ending."""
        for child in active_children():
            child.terminate()

    util.Finalize(None, end_children, exitpriority=0)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
