"""The workers of a Dask cluster, as a pool that may grow and shrink while it works."""

import logging
import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import cloudpickle

from phasediag import __version__
from phasediag.errors import InputError, PhasediagError
from phasediag.sweep.run.blas import one_blas_thread

try:
    from distributed import Client
except ImportError:
    raise InputError(
        '--dask needs Dask. Install it with `pip install "dask[distributed]"`.'
    ) from None

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
"""How long a sweep waits with no worker, or with no answer from the scheduler."""

Value = TypeVar("Value")


def _with_one_thread(call: Callable[[], Value]) -> Value:
    with one_blas_thread():
        return call()


class DaskPool:
    """Runs calls on the workers, and never here."""

    def __init__(self, client: Any, address: str, say: Callable[[str], None]) -> None:
        self._client, self._address, self._say = client, address, say
        self._executor = client.get_executor(pure=False)
        self._idle_since: float | None = None

    def submit(self, call: Callable[[], Value]) -> Future[Value]:
        # Nested, it is sent as code, so a worker can run it with no phasediag, or another.
        def phasediag_task(version: str, pickled: bytes) -> tuple[str | None, Any]:
            try:
                import phasediag
            except ImportError:
                return None, None
            found = getattr(phasediag, "__version__", None)
            return found, pickle.loads(pickled)() if found == version else None

        pickled = cloudpickle.dumps(partial(_with_one_thread, call))
        if self._client.status != "running":
            raise self._lost()
        outcome: Future[Value] = Future()
        outcome.set_running_or_notify_cancel()  # closing the client is what cancels calls
        sent = self._executor.submit(phasediag_task, __version__, pickled)
        sent.add_done_callback(partial(self._pass_on, outcome))
        return outcome

    def _pass_on(self, outcome: Future[Any], sent: Future[tuple[str | None, Any]]) -> None:
        try:
            version, value = sent.result()
            if version != __version__:
                raise self._other_version(version)
        except CancelledError:
            outcome.set_exception(self._lost())
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(value)

    def size(self) -> int:
        """The workers' threads now. Raises once there have been none for too long."""
        if self._client.status != "running":
            raise self._lost()
        try:
            threads = sum(self._client.nthreads(callback_timeout=_WORKER_SECONDS).values())
        except (OSError, RuntimeError, CancelledError):
            raise self._lost() from None
        if threads:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = time.monotonic()
            self._say(f"Dask has no worker. Waiting up to {_WORKER_SECONDS} s for one.")
        elif time.monotonic() - self._idle_since > _WORKER_SECONDS:
            raise PhasediagError(
                f"Dask has had no worker for {_WORKER_SECONDS} s. Finished work is saved. "
                f"Start some with `dask worker {self._address}`, and run again."
            )
        return threads

    def _lost(self) -> PhasediagError:
        return PhasediagError(
            f"the Dask scheduler at {self._address} was lost. Finished work is saved. "
            "Run again once it is back."
        )

    def _other_version(self, found: str | None) -> InputError:
        has = f"phasediag {found}" if found else "no phasediag"
        return InputError(
            f"--dask {self._address}: a worker has {has}, and this is {__version__}. "
            "Start every worker in this environment, and run again."
        )


@contextmanager
def dask_pool(address: str, say: Callable[[str], None]) -> Iterator[DaskPool]:
    """The pool, once a worker has answered."""
    with ExitStack() as stack:
        # Dask logs a traceback for each lost connection. The pool says it in one line.
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        client = _connect(address)
        stack.callback(_close, client)
        pool = DaskPool(client, address, say)
        first = pool.submit(int)  # an adaptive cluster starts workers only once it has a task
        while not wait([first], timeout=1).done:
            pool.size()
        first.result()
        yield pool


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"--dask {address}: {error}. Give the address that `dask scheduler` prints."
        ) from None


def _close(client: Any) -> None:
    with suppress(OSError):  # a lost scheduler does not answer
        client.close(timeout=_CONNECT_SECONDS)
