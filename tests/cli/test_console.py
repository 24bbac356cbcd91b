"""Every command on consoles and systems that are not ours."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from phasediag.cli import COMMANDS, main

CONFIG = "grid: {rho: [0.5, 1.2], sigma: [0.3, 0.5]}\n"
CURVE = ["curve", "--rho", "1.2", "--sigma", "0.5"]
AS_ON_WINDOWS = """
import signal, sys
for name in ("SIGUSR1", "SIGUSR2", "SIGHUP", "SIGXCPU", "pthread_sigmask"):
    delattr(signal, name)
sys.modules.update(resource=None, fcntl=None)
import phasediag.__main__
"""


@pytest.fixture(autouse=True)
def result(command, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    Path("c.yaml").write_text(CONFIG)
    command("sweep", "c.yaml")


def python(*arguments, stdout=subprocess.PIPE):
    return subprocess.run(
        [sys.executable, *arguments], stdout=stdout, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "line", ["--help", "init", " ".join(CURVE), "show c.h5", "show c.h5 --csv"]
)
def test_output_to_a_full_disk_gives_one_line(line):
    with Path("/dev/full").open("w") as full:
        done = python("-m", "phasediag", *line.split(), stdout=full)
    assert done.returncode == 1
    (message,) = done.stderr.splitlines()
    assert "cannot write" in message
    assert "No space left on device" in message


@pytest.mark.parametrize("charset", ["cp1252", "cp437", "latin-1", "ascii"])
def test_every_command_speaks_on_a_narrow_console(charset):
    for arguments in [CURVE, ["show", "c.h5"], *([name, "--help"] for name in COMMANDS)]:
        done = CliRunner(charset=charset).invoke(main, arguments, catch_exceptions=False)
        assert done.exit_code == 0
        assert done.stdout_bytes


def test_greek_is_spelled_out_where_it_cannot_be_shown(command):
    spelled = CliRunner(charset="cp1252").invoke(main, CURVE).stdout
    assert "ρ" in command(*CURVE).stdout
    assert "rho = 1.2" in spelled
    assert "\\" not in spelled


@pytest.mark.parametrize("line", ["sweep c.yaml", "merge c.yaml", "submit c.yaml --shards 2"])
def test_on_windows_a_sweep_is_refused_in_one_line(line):
    done = python("-c", AS_ON_WINDOWS, *line.split())
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1
    assert "WSL" in done.stderr


def test_on_windows_a_result_is_shown_and_a_table_is_clustered(command):
    Path("t.csv").write_text("0,0\n0,1\n5,5\n5,6\n")
    assert python("-c", AS_ON_WINDOWS, "cluster", "t.csv", "-k2").returncode == 0
    assert python("-c", AS_ON_WINDOWS, "show", "c.h5").stdout == command("show", "c.h5").stdout
