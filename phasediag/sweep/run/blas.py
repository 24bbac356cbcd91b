"""One BLAS thread: more would add in another order, and results would depend on the cores."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def limit_blas() -> threadpool_limits:
    """Bound the libraries that are loaded and, through the environment, those still to come."""
    os.environ.update(_ONE_THREAD)
    return threadpool_limits(1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    before = {name: os.environ[name] for name in _ONE_THREAD if name in os.environ}
    try:
        with limit_blas():
            yield
    finally:
        for name in _ONE_THREAD:
            os.environ.pop(name, None)
        os.environ.update(before)
