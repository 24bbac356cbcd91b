"""A Dask cluster as a joblib backend."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from phasediag import __version__
from phasediag.errors import InputError

try:
    from distributed import Client
    from joblib._dask import DaskDistributedBackend
except ImportError:
    raise InputError(
        '--dask needs Dask. Install it with `pip install "dask[distributed]"`.'
    ) from None

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def submit(self, func: Any, callback: Callable[[object], None]) -> Any:
        """joblib is never told of a task that Dask gives up on, and would wait for ever."""

        def pass_on_error(done: Any) -> None:
            if error := done.exception():
                callback(error)

        future = super().submit(func, callback)
        future.add_done_callback(pass_on_error)
        return future


@contextmanager
def dask_backend(address: str) -> Iterator[tuple[Any, int]]:
    """The backend, and how many threads its workers have now."""
    client: Any
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"--dask {address}: {error}. Give the address that `dask scheduler` prints."
        ) from None
    with client:
        _check_workers(client, address)
        yield _Backend(client=client), sum(client.nthreads().values())


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"--dask {address}: no worker joined. Start some with `dask worker {address}`."
        ) from None
    versions = client.run(lambda: __import__("phasediag").__version__, on_error="return")
    for worker, version in versions.items():
        if version != __version__:
            raise InputError(
                f"--dask {address}: the worker {worker} does not have phasediag {__version__} "
                f"({version}). Start the workers in this environment."
            )
