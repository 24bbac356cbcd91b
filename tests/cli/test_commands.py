"""`curve`, `paper` and the theory's studies, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import phasediag
from phasediag.cli import COMMANDS
from phasediag.studies import STUDIES
from phasediag.studies.run import open_sweep
from tests.reference import MIXTURES, table

CONFIGS = sorted(Path(__file__).parents[2].glob("configs/*.yaml"))


def sweep(command, text, code=0):
    Path("c.yaml").write_text(text)
    result = command("sweep", "c.yaml", "-j", 1, code=code)
    return xr.load_dataset("c.h5") if code == 0 else result.output


def test_curve_gives_strict_json(command):
    assert json.loads(command("curve", "--rho", 1.4, "--sigma", 0.5, "--json").stdout) == {
        "phase": "continuous",
        "alpha_c": pytest.approx(1.21**-2),
    } | dict.fromkeys(["alpha_1", "r_1", "alpha_g", "r_g", "alpha_2"])
    on_circle = json.loads(command("curve", "--rho", 0.6, "--sigma", 0.8, "--json").stdout)
    assert on_circle["alpha_c"] == on_circle["alpha_2"] == "inf"


def test_curve_explains_in_the_order_of_alpha(command):
    text = command("curve", "--rho", 1.1, "--sigma", 0.5).stdout
    places = [text.index(f"{x} = ") for x in ("alpha_1", "alpha_g", "alpha_c", "alpha_2")]
    assert places == sorted(places) and "first_order_below" in text and "4.06829" in text


def test_curve_takes_a_mixture_and_normalises_its_weights(command):
    lists = ["--weights", "1,9", "--means=-2.7,0.3", "--sigmas", "0.6, 3/5"]
    found = json.loads(command("curve", *lists, "--json").stdout)
    assert found["alpha_g"] == pytest.approx(MIXTURES[2]["alpha_g"], rel=1e-9)


def test_curve_writes_a_table(command):
    command("curve", "--law", "Perceptron", "-o", "p.csv", "--alpha-max", 5)
    rows = pd.read_csv("p.csv").set_index("alpha")
    assert list(rows)[:4] == ["r_opt", "r_bayes", "r_amp", "r_pca"]
    assert_allclose(rows.r_bayes[[1.0, 2.0]] ** 2, table("perceptron").q, atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--rho 1", "--sigma is missing"),
        ("--rho 1 --sigma -1", "sigma is -1"),
        ("--rho nan --sigma 1", "is nan"),
        ("--law perceptron --rho 1", "has no --rho"),
        ("--law percepton", "Did you mean 'perceptron'"),
        ("--weights 1,2 --means 0 --sigmas 1,1", "2, 1 and 2 entries"),
        ("--weights 1 --means 0", "'sigmas' is missing"),
        ("--weights=-1 --means 0 --sigmas 1", "weight 1 is -1"),
        ("--weights x --means 0 --sigmas 1", "'x' has no value"),
        ("--rho 1 --sigma 1 -o c.txt", ".svg or .csv"),
        ("--rho 1 --sigma 1 -o missing/c.png", "no folder"),
    ],
)
def test_curve_refuses(command, arguments, message):
    assert message in command("curve", *arguments.split(), code=2).stderr


def test_a_sweep_of_the_reference_points(command):
    rows = table("two_cluster")
    found = sweep(command, json.dumps({"points": rows[["rho", "sigma"]].to_dict("records")}))
    assert np.array(found.phase.flag_meanings.split())[found.phase].tolist() == list(rows.phase)
    assert_allclose(found.alpha_g, rows.alpha_g, rtol=1e-8)


def test_a_mixture_with_arithmetic_entries(command):
    found = sweep(
        command,
        """
        law: {Weights: [W, 1 - w], means: [-(1 - w) * 2 * ρ, 2 * w * rho], sigmas: [σ, σ^2 / σ]}
        grid: {w: [0.1, 0.5], rho: [1.1, 1.5], sigma: [0.5, 0.6]}
        """,
    )
    assert_allclose(found.alpha_g.sel(w=0.5, rho=1.1, sigma=0.5), MIXTURES[0]["alpha_g"], rtol=1e-9)
    assert_allclose(found.alpha_g.sel(w=0.1, rho=1.5, sigma=0.6), MIXTURES[2]["alpha_g"], rtol=1e-9)


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ("{weights: [w, 1 - w], means: [0, 0], sigmas: [1, 2]}", "at w = 1.5, weight 2 is -0.5"),
        ("{weights: [1], means: [0], sigmas: [1 - w]}", "at w = 1.5, width 1 is -0.5"),
        ("{weights: [1], means: [1 / (w - 1)], sigmas: [1]}", "at w = 1, mean 1 is inf"),
        ("{weights: [w, w], means: [0], sigmas: [1]}", "2, 1 and 1 entries"),
        ("{weights: [w], means: [mu], sigmas: [1]}", "mu"),
        ("{weights: [w], means: [alpha_c], sigmas: [1]}", "alpha_c"),
        ("{weights: [w], means: [seed], sigmas: [1]}", "seed"),
        ("{weights: [w], means: [-lambda], sigmas: [1]}", "reserved word 'lambda'"),
        ("{weights: [w], mean: [0], sigmas: [1]}", "Did you mean 'means'"),
        ("{weights: [w], means: [\"open('f', 'w')\"], sigmas: [1]}", "is not arithmetic"),
        ("{weights: [w], means: [w.real], sigmas: [1]}", "is not arithmetic"),
    ],
)
def test_a_bad_law_is_refused_before_anything_is_written(command, law, message):
    assert message in sweep(command, f"law: {law}\ngrid: {{w: [0.5, 1, 1.5, 2]}}", code=2)
    assert [path.name for path in Path().iterdir()] == ["c.yaml"]


def test_the_curves_study_in_any_order_of_axes(command):
    found = sweep(
        command, "study: curves\nfixed: {sigma: 0.5}\ngrid: {alpha: [4, 5], rho: [1.1, 0]}"
    )
    expected = phasediag.learning_curves(phasediag.TwoCluster([1.1, 0], 0.5), [[4], [5]])
    for name in ("r_opt", "r_bayes", "r_amp", "r_pca"):
        assert_allclose(found[name], getattr(expected, name), rtol=1e-12)


def test_the_boundaries_study(command):
    rows = table("boundaries")
    found = sweep(command, f"study: boundaries\ngrid: {{sigma: {[*rows.sigma, 1.1]}}}")
    assert_allclose(found.to_dataframe()[rows.columns[1:]].iloc[:-1], rows.iloc[:, 1:], atol=1e-9)
    assert np.isnan(found.variance[-1]) and (found.status == 0).all()


def test_the_potential_study(command):
    rows = table("potential_curves").fillna(0.5)
    points = rows[["potential", "design_r", "rho", "sigma", "alpha"]].to_dict("records")
    found = sweep(command, json.dumps({"study": "potential", "points": points}))
    assert_allclose([found.overlap, found.energy], [rows.r, rows.energy], rtol=0, atol=1e-6)


def test_the_optimal_potential_needs_its_design(command):
    text = "study: potential\nlaw: perceptron\ngrid: {alpha: [1]}"
    assert "needs `design_r`" in sweep(command, text, code=2)


@pytest.mark.parametrize("config", [*STUDIES, *CONFIGS], ids=lambda config: Path(config).name)
def test_templates_and_examples_are_valid(command, config):
    text = config.read_text() if isinstance(config, Path) else command("init", config).stdout
    Path("c.yaml").write_text(text)
    assert open_sweep("c.yaml", None)[0].layout.points > 1


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_has_an_example_and_imports_no_numpy(name):
    arguments = [sys.executable, "-X", "importtime", "-m", "phasediag", *name.split(), "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "Example" in done.stdout and "numpy" not in done.stderr


def test_every_public_name_exists_and_is_documented():
    assert all(getattr(phasediag, name).__doc__ for name in phasediag.__all__)
