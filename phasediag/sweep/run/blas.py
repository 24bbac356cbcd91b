"""One BLAS thread: more would add in another order, and results would depend on the cores."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController, threadpool_limits

from phasediag.sweep.run.machine import pinned_cores

_VARIABLES = {
    "openmp": "OMP_NUM_THREADS",
    "openblas": "OPENBLAS_NUM_THREADS",
    "mkl": "MKL_NUM_THREADS",
    "blis": "BLIS_NUM_THREADS",
    "accelerate": "VECLIB_MAXIMUM_THREADS",
}
"""What each kind of library reads as it loads."""
_ONE_THREAD = dict.fromkeys(_VARIABLES.values(), "1")

# Sweeps in several threads share one limit, which the last to end lifts.
_lock = threading.Lock()
_limit = ExitStack()
_holders: list[int] = []


def limit_blas() -> threadpool_limits:
    """For good, bound the libraries that are loaded and those still to come."""
    os.environ.update(_ONE_THREAD)
    return threadpool_limits(1)


@contextmanager
def loading_with_one_thread() -> Iterator[None]:
    """Libraries that are first loaded here start with one thread, and keep it."""
    before = {name: os.environ[name] for name in _ONE_THREAD if name in os.environ}
    os.environ.update(_ONE_THREAD)
    try:
        yield
    finally:
        for name in _ONE_THREAD:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Bound every library, and then leave each as it would have been."""
    with _lock:
        if not _holders:
            loaded = ThreadpoolController()
            _limit.callback(_free_all_but, {library["filepath"] for library in loaded.info()})
            _limit.enter_context(loading_with_one_thread())
            _limit.enter_context(loaded.limit(limits=1))
        _holders.append(threading.get_ident())
    try:
        yield
    finally:
        with _lock:
            _holders.remove(threading.get_ident())
            if not _holders:
                _limit.close()


def _free_all_but(paths: set[str]) -> None:
    """Give libraries that loaded under the limit the threads that they would have taken."""
    for library in ThreadpoolController().lib_controllers:
        if library.filepath not in paths:
            library.set_num_threads(_default_threads(library.internal_api))


def _default_threads(kind: str) -> int:
    for name in (_VARIABLES.get(kind, ""), _VARIABLES["openmp"]):
        outermost = os.environ.get(name, "").partition(",")[0].strip()
        if outermost.isdecimal() and (asked := int(outermost)):
            return asked if kind == "openmp" else min(asked, pinned_cores())
    return pinned_cores()
