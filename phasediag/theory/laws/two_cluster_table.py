"""The two special functions of the two-cluster law, from a table of polynomial pieces.

A sign is seen through Gaussian noise at signal-to-noise ratio γ, with error mmse(γ). Then
H = 1 − (1 + γ)·mmse rises from ⅔γ³ to 1, and κ is the integral of H/(2(1 + γ)).
`tests/theory/laws/make_table.py` makes the table.
"""

from functools import cache
from pathlib import Path

import numpy as np

from phasediag.arrays import Floats, Ints

TABLE_PATH = Path(__file__).with_name("two_cluster_table.npy")
LOWEST, HIGHEST = -16, 8  # octaves of γ; one more piece reaches down to 0, and one holds H at 1
_PIECE_BITS = 7
PIECES = 2**_PIECE_BITS  # in an octave
DEGREE = 5

_TOP = 2.0**HIGHEST
_SHIFT = 52 - _PIECE_BITS
_OFFSET = (int(np.float64(2.0**LOWEST).view(np.int64)) >> _SHIFT) - 1


@cache
def _table() -> tuple[Floats, Floats, Floats]:
    """The pieces' centres, and their coefficients for H and for κ/γ."""
    table = np.load(TABLE_PATH)
    return table[0], table[1 : DEGREE + 2], table[DEGREE + 2 :]


def _locate(gamma: Floats) -> tuple[Ints, Floats]:
    """The piece that holds γ, and the distance from its centre."""
    x = np.minimum(gamma, _TOP)
    # A float's leading bits are its octave and its place in it: no logarithm is needed.
    piece = (x.view(np.int64) >> _SHIFT) - _OFFSET
    x -= _table()[0].take(piece, mode="clip")
    return piece, x


def h_and_slope(gamma: Floats) -> tuple[Floats, Floats]:
    """H(γ) and H′(γ), each accurate relative to its own size."""
    piece, x = _locate(gamma)
    top, second, *rest = _table()[1][::-1]
    slope = top.take(piece, mode="clip")
    h = slope * x
    h += second.take(piece, mode="clip")
    for coefficients in rest:
        slope *= x
        slope += h
        h *= x
        h += coefficients.take(piece, mode="clip")
    return h, slope


def kappa(gamma: Floats) -> Floats:
    """κ(γ): how far two clusters are from the Gaussian of their variance, in nats."""
    piece, x = _locate(gamma)
    top, *rest = _table()[2][::-1]
    value = top.take(piece, mode="clip")
    for coefficients in rest:
        value *= x
        value += coefficients.take(piece, mode="clip")
    value *= gamma
    beyond = gamma >= _TOP
    value[beyond] = np.log1p(gamma[beyond]) / 2 - np.log(2)
    return value
