"""Files of format version 1, one a study, each beside a table of what it held when written."""

import shutil
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from phasediag import open_result, plot_result
from phasediag.studies import STUDIES

FOLDER = Path(__file__).with_name("results")


@pytest.mark.parametrize("study", STUDIES)
def test_a_released_result_opens_whole(command, study):
    path, held = FOLDER / f"{study}.h5", pd.read_csv(FOLDER / f"{study}.csv")
    shown = pd.read_csv(StringIO(command("show", path, "--csv").stdout))
    pd.testing.assert_frame_equal(shown, held, check_exact=True)
    with open_result(path) as result:
        assert result.config["study"] == study
        assert plot_result(result).axes
        for engine in ("h5netcdf", "netcdf4"):
            dataset = xr.load_dataset(path, engine=engine)
            assert dataset.format_version == 1
            for name in (*result.axes, *result.outputs):
                np.testing.assert_array_equal(dataset[name], result[name])


@pytest.mark.parametrize("study", STUDIES)
def test_a_released_result_is_finished_under_its_config_or_refused_as_it_is(command, study):
    path = Path(shutil.copy(FOLDER / f"{study}.h5", "."))
    with open_result(path) as result:
        Path("config.yaml").write_text(result.layout.config_text)
        failed = bool(result.failures)
    stderr = command("sweep", "config.yaml", "-o", path, code=2 * failed).stderr
    assert ("begun by phasediag 0.1.0" if failed else "already finished") in stderr
    assert path.read_bytes() == (FOLDER / path.name).read_bytes()
