"""Traced boundaries beside a plain grid: the points that each takes, and its error."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import phasediag as pd
from benchmarks.harness import Row, side_by_side, span
from tests.sweep.tracing.measuring import (
    LINE_TARGET,
    VERTEX_TARGET,
    distance,
    mixture_phase,
    trace,
    two_cluster_phase,
    two_cluster_truth,
)

TITLE = "Tracing"
RHO, SIGMA = 2, 1.2
COARSE, FINE = 41, 1000
MOST_POINTS = 50_000
PLAIN = f"a {FINE} × {FINE} grid"


def rows():
    traced = trace(mixture_phase, np.linspace(0, RHO, COARSE), np.linspace(0, SIGMA, COARSE))
    truth = two_cluster_truth(traced)
    vertex, line = traced.errors(truth)
    staircase = grid_error([curve for curves in truth.values() for curve in curves])
    what = f"Fig. 6 as a general mixture, from {COARSE} × {COARSE}"
    points = COARSE**2 + traced.points
    yield Row(what, points, PLAIN, FINE**2, MOST_POINTS / FINE**2, unit="points")
    for part, error, target in (("vertex", vertex, VERTEX_TARGET), ("line", line, LINE_TARGET)):
        yield Row(f"its worst {part}", error, PLAIN, staircase, target / staircase, unit="spans")

    with TemporaryDirectory() as folder:
        config = {
            "study": "phases",
            "grid": {"rho": span(0, RHO, 1001), "sigma": span(0, SIGMA, 1201)},
        }
        jobs = (
            lambda config=config: pd.run_sweep(
                config, Path(folder) / "out.h5", force=True, quiet=True
            )
            for config in (config | {"trace": "phase"}, config)
        )
        ours, untraced = side_by_side(*jobs, repeats=3)
    yield Row("Fig. 6, traced from 1001 × 1201", ours, "the grid alone", untraced)


def grid_error(curves):
    """How far the worst step of a plain grid's staircase is from any true line."""
    unit = np.linspace(0, 1, FINE)
    nodes = unit[:, None] + 1j * unit
    flags = two_cluster_phase(RHO * nodes.real, SIGMA * nodes.imag)
    steps = [
        ((at[1:] + at[:-1]) / 2)[of[1:] != of[:-1]]
        for at, of in ((nodes, flags), (nodes.T, flags.T))
    ]
    return distance(np.concatenate(steps), curves).max()
