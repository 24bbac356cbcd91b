import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from phasediag.sweep.batch import slurm
from tests.sweep import toy
from tests.sweep.driving import (
    CODES,
    assert_as_if_undisturbed,
    done_codes,
    logged,
    phasediag,
    steer,
    wait_for,
)

LOCAL_SLURM = Path(__file__).with_name("local-slurm")
AWKWARD = 'it\'s "100%j" $(touch oops) `x`'


@pytest.fixture
def cluster(monkeypatch):
    if not (Path("/usr/sbin/slurmctld").exists() or "LOCAL_SLURM_ROOT" in os.environ):
        pytest.skip("Slurm is not installed; .ci/run installs it")
    monkeypatch.setattr(slurm, "PROGRAM", toy.COMMAND)
    with tempfile.TemporaryDirectory(dir="/tmp") as state:  # sockets need a short path
        subprocess.run([LOCAL_SLURM, "start", state], check=True, stdout=subprocess.DEVNULL)
        monkeypatch.setenv("PATH", f"{state}/bin", prepend=os.pathsep)
        yield
        subprocess.run([LOCAL_SLURM, "stop", state], check=True)


def queue():
    return subprocess.check_output(["squeue", "-h"], text=True)


def test_a_cancelled_array_is_finished_by_submitting_again(cluster):
    Path(AWKWARD).mkdir()
    output = f"{AWKWARD}/toy.h5"
    line = f"submit toy.yaml -o {shlex.quote(output)} --set study=slow --shards 3 -- -c 1"
    assert "invalid partition" in phasediag(f"{line} -p absent", code=1).stderr
    steer("log")
    steer("hang", 6000)
    array = re.search(r"shards 0-2 \(of 3\) as job (\d+)", phasediag(line).stdout)[1]
    wait_for(lambda: 6000 in logged() and len(queue().splitlines()) == 2)
    assert f"scancel {array}" in phasediag(line, code=1).stderr
    subprocess.run(["scancel", array], check=True)
    wait_for(lambda: not queue())

    saved = done_codes(output)
    assert saved == set(logged()) - {6000}
    logs = "".join(path.read_text() for path in Path(f"{output}.slurm").glob("*.log"))
    assert logs.count("on 1 worker") == 3
    assert "stopped by SIGTERM" in logs
    missing = re.search(r"Missing shards: (\d) ", logs)[1]

    steer("hang")
    steer("log")
    assert f"shards {missing} (of 3)" in phasediag(line).stdout
    wait_for(lambda: not queue())
    assert sorted(logged()) == sorted(set(CODES.flat) - saved)
    assert "already finished" in phasediag(line).stdout
    assert_as_if_undisturbed(output, "--set study=slow")
    assert not Path("oops").exists()


def test_a_dry_run_prints_the_scripts_for_what_is_missing():
    phasediag("sweep toy.yaml --shard 1/4")
    stdout = phasediag("submit toy.yaml --shards 4 --dry-run -- --time=5").stdout
    assert "--time=5 --array=0,2-3" in stdout
    assert '--shard "$SLURM_ARRAY_TASK_ID/4"' in stdout
    assert "--dependency=afterany" in stdout
    assert stdout.count("\nexec ") == 2
    assert not Path("toy.h5.slurm").exists()


def test_what_cannot_be_submitted_is_refused(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    for options, message in (
        ("--shards 0", "use 1 to"),
        ("--shards 2 -- --array=1", "makes the array"),
        ("--shards 2", "sbatch is not on the PATH"),
    ):
        assert message in phasediag(f"submit toy.yaml {options}", code=2).stderr
    assert [path.name for path in Path().iterdir()] == ["toy.yaml"]
