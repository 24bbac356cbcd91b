import os
import pty
import signal
import subprocess
from contextlib import contextmanager

from tests.sweep import toy
from tests.sweep.driving import (
    CODES,
    assert_as_if_undisturbed,
    done_codes,
    logged,
    steer,
    wait_for,
)


@contextmanager
def hung_up(*prefix, workers=1):
    """A sweep whose terminal is closed at its 53rd point, which waits."""
    steer("log")
    steer("hang", 5000)
    window, terminal = pty.openpty()
    command = [*prefix, *toy.COMMAND, "sweep", "toy.yaml", f"-j{workers}", "--set=study=slow"]
    with subprocess.Popen(command, preexec_fn=lambda: os.login_tty(terminal)) as process:
        try:
            os.close(terminal)
            wait_for(lambda: 5000 in logged())
            os.close(window)
            yield process
        finally:
            process.kill()


def test_closing_the_terminal_saves_and_stops():
    with hung_up() as process:
        assert process.wait(60) == 75
    assert done_codes() == set(CODES[:4].flat)


def test_under_nohup_the_sweep_and_its_workers_go_on():
    with hung_up("nohup", workers=2) as process:
        os.killpg(process.pid, signal.SIGHUP)
        steer("hang")
        assert process.wait(60) == 0
    assert_as_if_undisturbed(options="--set study=slow")


def test_a_sweep_that_outlives_its_terminal_writes_its_result():
    """As after `disown`: no signal stops it, and everything that it prints fails."""
    with hung_up("sh", "-c", 'trap "" HUP; exec "$@"', "sh") as process:
        steer("raise", 6000)
        steer("hang")
        assert process.wait(60) == 1
    assert done_codes() == set(CODES.flat) - {6000}
