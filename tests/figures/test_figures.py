import shutil
from itertools import combinations
from pathlib import Path

import h5py
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.text import Annotation, Text
from numpy.testing import assert_allclose

from phasediag import (
    Mixture,
    Perceptron,
    TwoCluster,
    learning_curves,
    plot_curve,
    plot_result,
    run_sweep,
    save_figure,
    thresholds,
)
from phasediag.figures.paper import FIGURES
from phasediag.plot.regions import (
    MISSING,
    PHASES,
)
from phasediag.theory.whole_curve import stretches


def span(start, stop, num, **more):
    return {"start": start, "stop": stop, "num": num, **more}


PLANE = {"rho": span(0, 2, 201), "sigma": span(0, 1.2, 121)}
SIMULATION = {"study": "simulation", "trials": 3}
SWEEPS = {
    "plane": {"grid": PLANE},
    "uneven": {"grid": {"sigma": span(0.01, 2, 60, scale="log"), "rho": [2, 1.2, 1.1, 0.6, 0.1]}},
    "cut": {"fixed": {"sigma": 0.5}, "grid": {"rho": span(0.3, 1.5, 100)}},
    "list": {"points": [{"rho": r, "sigma": s} for r, s in [(1.1, 0.5), (1.4, 0.5), (0.2, 0.9)]]},
    "lines": {"study": "boundaries", "grid": {"sigma": span(0, 1, 11)}},
    "curves": {
        "study": "curves",
        "grid": {"rho": [1, 1.2], "sigma": [0.3, 0.5], "alpha": span(0, 6, 50)},
    },
    "potential": {
        "study": "potential",
        "fixed": {"rho": 1.1, "sigma": 0.5, "design_r": 0.87},
        "grid": {"potential": ["optimal", "quadratic"], "alpha": [3, 4, 5, 6]},
    },
    "points": SIMULATION
    | {
        "fixed": {"rho": 1.1, "sigma": 0.5},
        "grid": {"estimator": ["amp", "pca"], "n": [20, 40], "alpha": [2, 4, 8]},
    },
    "measured": SIMULATION
    | {
        "fixed": {"n": 20, "alpha": 3},
        "grid": {"estimator": ["hebb", "pca"], "rho": [0, 1, 2], "sigma": [0.2, 1]},
    },
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    for name, config in SWEEPS.items():
        run_sweep(config, folder / f"{name}.h5", workers=1, quiet=True).close()
    return folder


def colour_at(figure, x, y):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())
    column, row = figure.axes[0].transData.transform((x, y)).astype(int)
    return pixels[-1 - row, column, :3] / 255


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def assert_text_is_clear(figure):
    """No two texts overlap, and none leaves the figure."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    shown = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    for axes in figure.axes:
        shown += [*axes.texts, axes.title, axes.xaxis.label, axes.yaxis.label]
    boxes = [
        (
            Text.get_window_extent(text)
            if isinstance(text, Annotation)
            else text.get_window_extent(),
            text,
        )
        for text in shown
        if text.get_text()
    ]
    for (first, a), (second, b) in combinations(boxes, 2):
        assert not first.padded(-1).overlaps(second.padded(-1)), (a, b)
    for box, text in boxes:
        assert all(figure.bbox.padded(1).contains(*corner) for corner in box.get_points()), text


@pytest.mark.parametrize(
    ("names", "options"),
    [([name], {}) for name in SWEEPS]
    + [
        (["lines", "plane"], {}),
        (["plane", "lines"], {"show": "r_g"}),
        (["plane"], {"show": "Alpha_C"}),
        (["plane"], {"at": {"σ": "0.5"}, "show": ["alpha_1", "alpha_g"]}),
        (["cut"], {"show": "phase"}),
        (["list"], {"show": "alpha_g"}),
        (["list"], {"at": {"sigma": 0.5}}),
        (["curves"], {"at": {"alpha": 6}}),
        (["points"], {"at": {"alpha": 8}}),
        (["points"], {"at": {"alpha": 8, "n": 40}}),
        (["points"], {"show": "converged", "at": {"n": 40}}),
        (["points"], {"show": "iterations", "at": {"trial": 0}}),
    ],
)
def test_every_kind_of_figure_has_clear_text(results, names, options):
    assert_text_is_clear(plot_result(*(results / f"{name}.h5" for name in names), **options))


@pytest.mark.parametrize("number", FIGURES)
def test_the_papers_figures_have_clear_text(number):
    assert_text_is_clear(FIGURES[number]())


@pytest.mark.parametrize("law", [(0, 1), (0, 0), (1, 0), (0.6, 0.8), (1.2294, 0.5), (30, 3)])
def test_curves_at_the_edges_of_the_plane(law):
    assert_text_is_clear(plot_curve(TwoCluster(*law), title="a $ sign, and $ another"))


@pytest.mark.parametrize("name", ["plane", "uneven"])
def test_each_phase_is_painted_where_it_is(results, name):
    figure = plot_result(results / f"{name}.h5")
    for rho, sigma in [(1.1, 0.04), (1.9, 0.3), (1.9, 1.1), (0.1, 0.4)]:
        colour, _ = list(PHASES.values())[thresholds(TwoCluster(rho, sigma)).phase]
        assert_allclose(colour_at(figure, sigma, rho), to_rgb(colour), atol=0.01)
    assert figure.axes[0].get_xscale() == ("log" if name == "uneven" else "linear")


def test_fig_6_names_its_regions_and_landmarks(results):
    shown = texts(plot_result(results / "plane.h5"))
    assert shown.count("S") == shown.count("continuous") == 2
    assert any("PCA fails" in text for text in shown) and any("Figs. 1–3" in text for text in shown)


def test_the_modern_view_has_its_three_regions(results):
    figure = plot_result(results / "cut.h5")
    colours = [tuple(colour_at(figure, 0.95, alpha)) for alpha in (3, 20, 100)]
    assert_allclose(colours, [to_rgb(c) for c in ("#d4d4d4", "#f7d58f", "#e9f4fb")], atol=0.01)


def test_the_hard_range_of_a_second_loop_is_drawn():
    means = ["-a - 0.2", "-a + 0.2", "a - 0.2", "a + 0.2"]
    law = {"weights": [1] * 4, "means": means, "sigmas": [0.02] * 4}
    result = run_sweep({"law": law, "grid": {"a": span(1.5, 1.6, 11)}}, workers=1, quiet=True)
    curves = learning_curves(Mixture([1] * 4, [-1.73, -1.33, 1.33, 1.73], [0.02] * 4), 1.6)
    assert curves.r_amp < curves.r_bayes and result["alpha_2"][3] < 1.6
    assert_allclose(colour_at(plot_result(result), 1.53, 1.6), to_rgb("#f7d58f"), atol=0.01)


def test_lines_say_what_they_measure_and_what_is_infinite(results):
    figure = plot_result(results / "plane.h5", at={"sigma": 0.8}, show=["alpha_c", "alpha_g"])
    assert figure.axes[0].get_ylabel().startswith("patterns per dimension")
    assert "infinite" in texts(figure)


def test_simulation_points_are_means_with_standard_errors(results):
    figure = plot_result(results / "points.h5", at={"estimator": "pca", "n": 40})
    with h5py.File(results / "points.h5") as file:
        trials = file["overlap"][1, 1]
    bars = np.array(figure.axes[0].collections[0].get_segments())[:, :, 1]
    error = trials.std(axis=1, ddof=1) / np.sqrt(3)
    assert_allclose(bars, trials.mean(axis=1)[:, None] + np.outer(error, [-1, 1]))


def test_runs_that_did_not_converge_are_counted_on_the_figure(results):
    with h5py.File(results / "points.h5") as file:
        count = (file["converged"][:] == 0).sum()
    assert count and f"{count} of 36 did not converge" in " ".join(
        texts(plot_result(results / "points.h5"))
    )


@pytest.mark.parametrize("show", ["phase", "alpha_c"])
def test_missing_points_are_marked(results, tmp_path, show):
    path = shutil.copy(results / "plane.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        file["status"][150:], file["status"][:20] = 2, 1
    figure = plot_result(path, show=show)
    found = [colour_at(figure, 0.5, rho) for rho in (0.1, 1.8)]
    assert_allclose(found, [to_rgb(colour) for colour, _ in MISSING], atol=0.01)
    assert {"failed", "not run"} <= set(texts(figure))
    assert "not run" in texts(plot_result(path, at={"sigma": 0.5}))


def test_the_branches_of_fig_1_change_kind_at_the_thresholds():
    found = stretches(TwoCluster(1.1, 0.5), 8)
    assert [s.kind for s in found] == [
        "stable",
        "metastable",
        "metastable",
        "unstable",
        "metastable",
        "stable",
    ]
    assert_allclose(
        [s.alpha[0] for s in found],
        [0, 4.068285, 4.725898, 5.251641, 3.794709, 4.068285],
        atol=1e-6,
    )


@pytest.mark.parametrize("law", [Perceptron(), Mixture([0.1, 0.9], [-2.7, 0.3], [0.6, 0.6])])
def test_other_laws_have_a_figure(law, tmp_path):
    save_figure(plot_curve(law), tmp_path / "curve.SVG")
    assert "<svg" in (tmp_path / "curve.SVG").read_text()


def test_plot_takes_the_newest_result_and_stays_small(command):
    Path("big.yaml").write_text(
        str({"grid": {"rho": span(0, 2, 1000), "sigma": span(0, 1.2, 1000)}})
    )
    command("sweep", "big.yaml")
    assert "big.h5" in command("plot").stderr
    command("plot", "-o", "big.pdf")
    command("plot", "-o", "big.svg")
    assert all(Path(f"big.{kind}").stat().st_size < 300_000 for kind in ("png", "pdf", "svg"))


def test_paper_writes_eight_figures(command):
    command("paper", "-o", "new/folder")
    assert sorted(path.name for path in Path("new/folder").iterdir()) == [
        f"fig{i}.png" for i in range(1, 9)
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plane.h5 --show alpha_G2", "Did you mean 'alpha_g'"),
        ("plane.h5 --at sigma=0.503", "nearest value is 0.5"),
        ("plane.h5 --at sigma", "--at sigma=0.5"),
        ("plane.h5 --at width=1", "unknown axis"),
        ("plane.h5 --at sigma=0.5 --at rho=1", "one point"),
        ("plane.h5 --show r_1 --show r_g", "one output"),
        ("cut.h5 --show phase --show r_g", "a figure to itself"),
        ("plane.h5 --at rho=1 --at rho=2", "twice"),
        ("cut.h5 --at sigma=0.4", "nearest value is 0.5"),
        ("plane.h5 -o plane.jpg", ".png, .pdf or .svg"),
        ("plane.h5 cut.h5", "Plot the others apart"),
        ("cut.h5 lines.h5", "those two axes"),
        ("points.h5 --at estimator=hebb", "amp, pca"),
        ("absent.h5", "does not exist"),
    ],
)
def test_plot_refuses(command, results, monkeypatch, arguments, message):
    monkeypatch.chdir(results)
    assert message in command("plot", *arguments.split(), code=2).stderr
