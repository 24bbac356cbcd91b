import signal
from pathlib import Path

import pytest

from tests.sweep.driving import (
    CODES,
    assert_as_if_undisturbed,
    done_codes,
    logged,
    phasediag,
    started,
    steer,
    wait_for,
)

distributed = pytest.importorskip("distributed")


@pytest.fixture
def address():
    """A scheduler and two worker processes, which start in the test's folder."""
    import dask

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            local_directory=str(Path.cwd()),
        ) as cluster,
    ):
        yield cluster.scheduler_address


def test_a_dask_sweep_stops_survives_a_lost_worker_and_resumes(address):
    line = f"sweep toy.yaml --dask {address}"
    steer("log")
    steer("hang", *CODES[4:].flat)
    with started(line, TOY_SAVE_EACH="1") as process:
        wait_for(lambda: max(logged(), default=0) >= 5000 and done_codes())
        process.send_signal(signal.SIGTERM)
        _, stderr = process.communicate(timeout=60)
    assert process.returncode == 75
    assert "on 2 workers" in stderr
    assert "Traceback" not in stderr
    assert len(set(logged(0)) - {process.pid}) == 2

    steer("hang")
    steer("crash", 7012)
    assert "a worker died" in phasediag(line, code=1).stderr
    steer("crash")
    phasediag(line)
    assert_as_if_undisturbed()


def test_a_bad_address_is_refused():
    assert "--dask" in phasediag("sweep toy.yaml --dask nonsense://127.0.0.1:1", code=2).stderr
