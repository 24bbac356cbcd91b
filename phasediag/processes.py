"""Worker processes that leave signals to their parent, and never outlive it."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any


def process_backend(signals: Sequence[signal.Signals]) -> Any:
    """A joblib backend whose workers ignore these signals, and have one BLAS thread each."""
    from multiprocessing import resource_tracker

    from joblib.parallel import LokyBackend

    resource_tracker.ensure_running()  # started with a worker, it would lift the signal mask
    start = partial(_serve_parent, os.getpid(), signals)
    return LokyBackend(nesting_level=0, inner_max_num_threads=1, initializer=start)


def _serve_parent(parent: int, signals: Sequence[signal.Signals]) -> None:
    for number in signals:
        signal.signal(number, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def sheltering_children(signals: Sequence[signal.Signals]) -> Iterator[None]:
    """Processes started here inherit the mask, so a signal cannot kill one as it starts up."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
