"""Results that xarray or h5py have changed."""

from io import StringIO

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from phasediag import open_result
from tests.sweep.driving import CODES, phasediag, steer

ENGINES = ["h5netcdf", "netcdf4"]
CHANGES = {
    "as it was": lambda data: data,
    "sliced": lambda data: data.isel(rho=slice(1, 6, 2), sigma=slice(None, None, -1)),
    "an axis held": lambda data: data.sel(sigma=3),
    "transposed": lambda data: data.transpose("sigma", "rho"),
    "one output": lambda data: data[["code"]],
    "masked": lambda data: data.where(data.rho < 5),
    "joined": lambda data: xr.concat([data, data.assign_coords(n=3)], "n", data_vars="all"),
}


@pytest.fixture
def data():
    steer("lose", 2003)
    phasediag("sweep toy.yaml", code=1)
    return xr.load_dataset("toy.h5")


def table(path):
    return pd.read_csv(StringIO(phasediag(f"show {path} --csv").stdout))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("change", CHANGES)
def test_a_result_that_xarray_saved_again_is_shown_and_drawn(data, change, engine):
    data = CHANGES[change](data)
    data.to_netcdf("copy.nc", engine=engine, encoding={name: {"zlib": True} for name in data})
    shown, held = table("copy.nc"), data.code.to_dataframe().reset_index()
    for name in ("code", *data.code.dims):
        np.testing.assert_array_equal(shown[name], held[name])
    with open_result("copy.nc") as result:
        assert result.fixed == {n: x.item() for n, x in data.coords.items() if not x.dims}
        assert result.failures.points == int((data.get("status", np.zeros(1)) == 1).sum())
    phasediag("show copy.nc")
    phasediag("plot copy.nc")


def test_packed_numbers_are_unpacked(data):
    packing = {"dtype": "int16", "scale_factor": 0.5, "add_offset": 4000, "_FillValue": -32768}
    data.to_netcdf("copy.nc", encoding={"code": packing})
    np.testing.assert_array_equal(table("copy.nc").code, data.code.values.ravel())


@pytest.mark.parametrize("engine", ENGINES)
def test_added_variables_are_read_by_their_own_dimensions_or_left_out(data, engine):
    added = {"turned": data.code.T, "row": 2 * data.rho, "apart": ("other", [1, 2]), "one": 1}
    data.assign(added).to_netcdf("copy.nc", engine=engine)
    shown = table("copy.nc")
    np.testing.assert_array_equal(shown.turned, shown.code)
    np.testing.assert_array_equal(shown.row, 2 * shown.rho)
    assert not {"apart", "one"} & {*shown}


def test_a_dataset_with_no_dimensions_is_left_out(data):
    with h5py.File("toy.h5", "a") as file:
        file["turned"] = CODES.T
    assert "turned" not in table("toy.h5")


def test_a_slice_is_not_taken_for_the_finished_sweep(data):
    data.isel(rho=slice(3, None)).to_netcdf("copy.nc")
    assert "another program" in phasediag("sweep toy.yaml -o copy.nc", code=2).stderr


@pytest.mark.parametrize("rows", [slice(None), slice(1, None), slice(3, None)])
def test_a_copy_of_the_whole_tree_blames_only_points_that_failed(data, rows):
    with xr.open_datatree("toy.h5") as tree:
        tree.isel(rho=rows).to_netcdf("copy.nc")
    shown = table("copy.nc").reindex(columns=["status", "failure"])
    np.testing.assert_array_equal(shown.failure.notna(), shown.status == "failed")
    if rows == slice(None):
        assert shown.failure.equals(table("toy.h5").failure)
