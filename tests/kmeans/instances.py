"""Data for the tests. The synthetic reference instances are drawn again from their seeds."""

import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine

MNIST = Path(os.environ.get("PHASEDIAG_DATA", "../shared/data"), "mnist1000.csv")


def four_clusters(seed, count, separation):
    truth = np.arange(count) % 4
    noise = np.random.default_rng(seed).standard_normal((count, 10))
    return separation / np.sqrt(2) * np.eye(10)[truth] + noise, truth


def mnist():
    if not MNIST.exists():
        pytest.skip("the authors' MNIST features are not here; set PHASEDIAG_DATA")
    table = np.loadtxt(MNIST, delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]


INSTANCES = {
    "sep200": lambda: four_clusters(0, 200, 10)[0],
    "overlap200": lambda: four_clusters(1, 200, 3.5)[0],
    "overlap400": lambda: four_clusters(2, 400, 3.5)[0],
    "blob300_k30": lambda: np.random.default_rng(0).standard_normal((300, 2)),
    "mnist1000": lambda: mnist()[0],
    "iris": lambda: load_iris().data,
    "wine": lambda: load_wine().data,
}
