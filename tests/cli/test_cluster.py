import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

IRIS = load_iris()


@pytest.fixture(autouse=True)
def iris(command):
    rows = zip(IRIS.data, IRIS.target_names[IRIS.target], strict=True)
    lines = [",".join([*map(str, row), name]) for row, name in rows]
    Path("iris.csv").write_text("\n".join(["$a^$,b,c,d,species", *lines]))


def test_json_and_labels(command):
    run = command("cluster", "iris.csv", "-k", 3, "--labels", "species", "--json", "-o", "l.csv")
    result = json.loads(run.stdout)
    assert (result["points"], result["features"]) == (150, 4)
    assert result["sse"] == pytest.approx(78.851441426146)
    assert 2 * result["sse_lower_bound"] == result["trace_dx_lower"] <= result["trace_dx_upper"]
    assert (result["tight"], result["converged"]) == (False, True)
    assert result["misclassified"] == pytest.approx(16 / 150)
    assert sorted(np.bincount(np.loadtxt("l.csv", int, skiprows=1))) == [38, 50, 62]


@pytest.mark.parametrize("columns", ["1", "1,2", "1,2,3,4"])
def test_the_summary_and_the_figure(command, columns):
    options = "--columns", columns, "--plot", "f.svg", "--tol", 0.01
    summary = command("cluster", "iris.csv", "-k", 3, *options).stdout
    assert "$a^$" in summary and "% of optimal" in summary
    assert "Denoised by the SDP" in Path("f.svg").read_text()


def test_an_unfinished_solve_reports_its_bounds_and_fails(command):
    run = command("cluster", "iris.csv", "-k", 3, "--labels", 5, "--json", "--max-iter", 2, code=1)
    assert json.loads(run.stdout)["converged"] is False
    assert "--max-iter" in run.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-k", 3, "--columns", "b,species"], "row 2, column species"),
        (["-k", 3, "--labels", "specie"], "Did you mean 'species'"),
        (["-k", 150, "--labels", 5], "distinct points is 149"),
        (["-k", 3, "--labels", 5, "-o", "./iris.csv"], "that is the data"),
        (["-k", 3, "--labels", 5, "-o", "nowhere/l.csv"], "no folder"),
        (["-k", 3, "--labels", 5, "--plot", "f.doc"], ".png"),
    ],
)
def test_bad_input_is_refused_before_any_result(command, options, message):
    run = command("cluster", "iris.csv", *options, code=2)
    assert message in run.stderr and not run.stdout


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [("--help", ["numpy"]), ("iris.csv -k 3 --labels 5", ["matplotlib", "sklearn"])],
)
def test_nothing_heavy_is_imported_without_need(arguments, unwanted):
    start = [sys.executable, "-X", "importtime", "-m", "phasediag", "cluster"]
    imports = subprocess.run(start + arguments.split(), capture_output=True, check=True).stderr
    assert not [name for name in unwanted if f" {name}\n".encode() in imports]
