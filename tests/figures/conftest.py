import pytest

from phasediag import plot_result, run_sweep
from tests.figures.sweeps import SWEEPS


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """The path of one of the sweeps, which is run when it is first asked for."""
    folder = tmp_path_factory.mktemp("results")

    def path(name):
        if not (found := folder / f"{name}.h5").exists():
            run_sweep(SWEEPS[name], found, workers=1, quiet=True).close()
        return found

    return path


@pytest.fixture
def plot(saved):
    return lambda *names, **options: plot_result(*map(saved, names), **options)
