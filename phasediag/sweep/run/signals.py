"""Stopping on a signal, but only at moments when that is safe."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from phasediag.errors import PhasediagError, Stopped
from phasediag.processes import take_signals

if sys.platform == "win32" or not hasattr(signal, "SIGUSR1"):
    raise PhasediagError("sweeps need a POSIX system, such as Linux. On Windows, run them in WSL.")

STOP_SIGNALS = (
    signal.SIGINT,
    signal.SIGTERM,
    signal.SIGHUP,  # the terminal was closed
    signal.SIGUSR1,  # this and the next two are how schedulers warn of a limit
    signal.SIGUSR2,
    signal.SIGXCPU,
)


class _Interrupted(BaseException):
    """A signal asked the sweep to stop. No study's `except Exception` can swallow it."""


class Signals:
    """Remembers a signal until the sweep can act on it."""

    def __init__(self) -> None:
        self.again = "the same command again"
        """What the user should run to continue."""
        self._received: str | None = None
        self._at_once = False

    def receive(self, number: int, frame: object) -> None:
        self._received = signal.Signals(number).name
        if self._at_once:
            self.check()

    def check(self) -> None:
        if self._received:
            self._at_once = False
            raise _Interrupted(self._received)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """A stretch that writes nothing, and so may be cut off anywhere."""
        self._at_once = True
        try:
            self.check()
            yield
        except Exception:
            self.check()  # the error is the signal's doing, as when it killed a starting worker
            raise
        finally:
            self._at_once = False


def _heeded() -> list[signal.Signals]:
    if threading.current_thread() is not threading.main_thread():
        return []
    under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return [number for number in STOP_SIGNALS if not (under_nohup and number is signal.SIGHUP)]


@contextmanager
def stopping_cleanly(output: Path) -> Iterator[Signals]:
    """Turn a signal or a full disk into one line that says how to continue."""
    signals = Signals()
    before = take_signals(_heeded(), signals.receive)
    try:
        yield signals
    except _Interrupted as name:
        raise Stopped(
            f"stopped by {name}. Finished work is saved. To continue, run {signals.again}."
        ) from None
    except OSError as error:
        raise Stopped(
            f"cannot write {output}: {error.strerror or error}. What was saved is kept. "
            f"Once there is room to write, run {signals.again}."
        ) from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
