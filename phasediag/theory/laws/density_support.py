"""Cutting a density into the few pieces on which it is smooth."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from phasediag.arrays import Floats
from phasediag.errors import InputError

FARTHEST = 1e4
_MAX_PIECES = 20_000
_TOLERANCE = 1e-14  # of a piece's share of the mass and variance
# The ends are nodes too, or a jump next to one would go unseen.
_NODES = -np.cos(np.linspace(0, np.pi, 25)) * (1 - 1e-14)
_FIT = np.linalg.inv(chebyshev.chebvander(_NODES, _NODES.size - 1))
_MEAN = chebyshev.chebval(1, chebyshev.chebint(_FIT, lbnd=-1)) / 2

Pdf = Callable[[Floats], Floats]


def smooth_pieces(pdf: Pdf, low: float, high: float) -> Floats:
    """Edges of pieces that hold all of the density, and on which a polynomial matches it."""
    side = np.append(np.arange(0, 8, 1 / 16), np.geomspace(8, FARTHEST, 96))
    edges = np.unique(np.clip(np.append(-side, side), low, high))
    while True:
        weight, error = _measure(pdf, edges[:-1], edges[1:])
        tolerance = _TOLERANCE * weight.sum()
        middle = (edges[:-1] + edges[1:]) / 2
        rough = (error > tolerance) & (np.diff(edges) > 1e-15 * (1 + np.abs(middle)))
        if not rough.any() or edges.size > _MAX_PIECES:
            break
        edges = np.sort(np.append(edges, middle[rough]))

    if not weight.sum() > 0:
        raise InputError("the density is 0 wherever it was tried. Give `low` and `high` around it.")
    if error.sum() > 1e5 * tolerance:
        raise InputError(
            f"the density is unbounded or noisy near λ = {middle[error.argmax()]:.6g}. Smooth it."
        )
    if max(-low, high) > FARTHEST and weight[np.abs(middle) > FARTHEST / 2].sum() > 1e6 * tolerance:
        raise InputError(f"the density reaches past ±{FARTHEST:g}. Cut it with `low` and `high`.")
    held = np.flatnonzero((weight.cumsum() > tolerance) & (weight[::-1].cumsum()[::-1] > tolerance))
    return _merge(pdf, edges[held[0] : held[-1] + 2], weight[held], tolerance)


def _measure(pdf: Pdf, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Each piece's integral of (1 + λ²)·pdf, and its error."""
    x = (low + high) / 2 + (high - low) / 2 * _NODES[:, None]
    values = pdf(x)
    bad = ~(np.isfinite(values) & (values >= 0))
    if bad.any():
        raise InputError(
            f"the density is {values[bad][0]:g} at λ = {x[bad][0]:.6g}. It must be finite and at "
            "least 0 between `low` and `high`."
        )
    values = values * (1 + x * x) * (high - low)
    return _MEAN @ values, np.abs(_FIT[-2:] @ values).sum(axis=0)


def _merge(pdf: Pdf, edges: Floats, weight: Floats, tolerance: float) -> Floats:
    """From each kept edge, go to the farthest one that still makes a smooth piece."""
    kept = [0]
    while (start := kept[-1]) < weight.size:
        ends = edges[start + 1 :]
        whole, error = _measure(pdf, np.full(ends.size, edges[start]), ends)
        smooth = np.maximum(error, np.abs(whole - weight[start:].cumsum())) < 30 * tolerance
        kept.append(start + 1 + int(np.flatnonzero(smooth).max(initial=0)))
    return edges[kept]
