"""Rows of different lengths, laid end to end."""

import numpy as np

from phasediag.arrays import Array, Ints


def ranges(start: Array, counts: Ints) -> tuple[Ints, Array]:
    """The row and the value of each of the `counts` numbers that run up from each `start`."""
    row = np.arange(counts.size).repeat(counts)
    return row, np.arange(row.size) + (start - (counts.cumsum() - counts))[row]
