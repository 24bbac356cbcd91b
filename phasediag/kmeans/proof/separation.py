"""Finding the triangle cuts that X violates, in time quadratic in the points."""

import numpy as np

from phasediag.arrays import Floats, Ints

TRIES = 12  # for each apex
VIOLATION = 1e-3  # the least that counts, as a share of the apex's own entry
STRIP = 2**16  # entries worked on at a time, to stay in the cache


def violated(factor: Floats, u: Floats, rng: np.random.Generator) -> Ints:
    """Rows (i, j, h) for which Zᵢⱼ + Zᵢₕ − Zⱼₕ > Zᵢᵢ, where X = FFᵀ and Zᵢⱼ = Xᵢⱼ/uᵢuⱼ.

    Each apex i draws some neighbours j, and takes the worst h for each.
    """
    F = (factor / u[:, None]).astype(np.float32)
    Z, N = F @ F.T, len(F)
    found = []
    height = max(STRIP // N, 16)
    for top in range(0, N, height):
        near = Z[top : top + height]
        index = np.arange(len(near))
        own = near[index, top + index]
        for j in _neighbours(near, rng):
            gains = near - Z[j]
            h = gains.argmax(axis=1)
            excess = gains[index, h] + near[index, j] - own
            found.append(np.column_stack([top + index, j, h])[excess > VIOLATION * own])
    return np.vstack(found)


def _neighbours(near: Floats, rng: np.random.Generator) -> Ints:
    """For each try and each row, a column drawn in proportion to its entry."""
    totals = np.maximum(near, 0).cumsum(dtype=np.float64)
    rows, N = near.shape
    ends = totals[N - 1 :: N]
    levels = ends - rng.random((TRIES, rows)) * np.diff(ends, prepend=0)
    return np.searchsorted(totals, levels).clip(max=rows * N - 1) % N
