"""Seeded diagrams on the unit square. Each gives its flag function and its true lines."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from matplotlib.path import Path
from scipy.spatial import Voronoi

from tests.sweep.tracing.measuring import as_pairs


def mosaic(rng):
    """The nearest of some sites: straight lines, and a junction wherever three regions meet."""
    sites = np.append(rng.random(14) + 1j * rng.random(14), [-9 - 9j, 9 - 9j, 9 + 9j, -9 + 9j])
    cells = Voronoi(as_pairs(sites))
    corners = cells.vertices @ [1, 1j]
    truth = {
        tuple(pair): [np.linspace(*corners[ends], 400)]
        for pair, ends in zip(cells.ridge_points, cells.ridge_vertices, strict=True)
        if min(ends) >= 0
    }
    return (lambda x, y: np.abs((x + 1j * y)[:, None] - sites).argmin(axis=1)), truth


def star(rng):
    """An island with straight sides and sharp corners."""
    angles = 2 * np.pi * (np.arange(10) + rng.uniform(-0.3, 0.3, 10)) / 10
    radii = np.tile([0.4, 0.1], 5) * rng.uniform(0.5, 1.2, 10)
    corners = np.resize(0.5 + 0.5j + radii * np.exp(1j * angles), 11)
    outline = Path(as_pairs(corners))
    truth = {(0, 1): [np.linspace(*side, 100) for side in pairwise(corners)]}
    return (lambda x, y: outline.contains_points(np.column_stack([x, y])).astype(int)), truth


def rings(rng):
    """Nested wavy loops, with one band far thinner than a cell."""
    centre, lobes = complex(*rng.uniform(0.4, 0.6, 2)), rng.integers(2, 6)
    radii = np.cumsum([rng.uniform(0.05, 0.2), 10 ** rng.uniform(-5, -3), rng.uniform(0.05, 0.3)])

    def wave(angle):
        return 1 + 0.15 * np.sin(lobes * angle)

    def flags(x, y):
        offset = x + 1j * y - centre
        return np.digitize(np.abs(offset) / wave(np.angle(offset)), radii)

    angle = np.linspace(0, 2 * np.pi, 6000)
    loop = wave(angle) * np.exp(1j * angle)
    return flags, {(k, k + 1): [centre + radius * loop] for k, radius in enumerate(radii)}


def _pinch(rng, bands, power):
    """Bands that taper to one tip along a parabola, with these flags from side to side."""
    tip, heading = complex(*rng.uniform(0.35, 0.65, 2)), np.exp(2j * np.pi * rng.random())
    bend = rng.uniform(-0.5, 0.5)
    edges = np.cumsum(rng.uniform(0.2, 1, len(bands) - 1))
    edges = (edges - edges.mean()) * rng.uniform(0.1, 0.3) * 2**power / len(bands)

    def flags(x, y):
        local = (x + 1j * y - tip) / heading
        ahead, aside = local.real, local.imag - bend * local.real**2
        passed = aside[:, None] > edges * np.maximum(ahead, 0)[:, None] ** power
        return np.array(bands)[passed.sum(axis=1)]

    ahead, truth = np.linspace(0, 1, 3000), defaultdict(list)
    for pair, edge in zip(pairwise(bands), edges, strict=True):
        curve = ahead + 1j * (bend * ahead**2 + edge * ahead**power)
        truth[tuple(sorted(pair))].append(tip + heading * curve)
    if bands[0] != bands[-1]:
        truth[tuple(sorted((bands[0], bands[-1])))].append(
            tip + heading * (-ahead + 1j * bend * ahead**2)
        )
    return flags, truth


def wedge(rng):
    return _pinch(rng, (0, 1, 2), power=1)


def cusp(rng):
    return _pinch(rng, (0, 1, 2), power=rng.uniform(1.5, 3))


def tongue(rng):
    """A cusp with the same phase on both sides, which bisection cannot find."""
    return _pinch(rng, (0, 1, 0), power=rng.uniform(1.5, 3))


def bundle(rng):
    return _pinch(rng, (0, 1, 2, 3, 2, 1, 4), power=rng.uniform(1.5, 3))


FAMILIES = (mosaic, star, rings, wedge, cusp, tongue, bundle)


def scatter(x, y):
    """A number from 0 to 1 that is fixed by a point, but changes wholly with its last bit."""
    bits = np.zeros(x.shape, dtype=np.uint64)
    for values in (x, y, x):
        bits = (bits ^ np.ascontiguousarray(values).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(29)
    return bits / 2.0**64
