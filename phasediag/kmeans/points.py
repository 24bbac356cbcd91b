"""Point sets: what the solver accepts, and the distances within them."""

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.errors import InputError

MAX_POINTS = 10_000
MAX_MAGNITUDE = 1e100  # squares, and their sums, stay far inside the range of a float
DISTANCE_ERROR = 1e-10  # relative, in each entry of `squared_distances`


def as_points(data: ArrayLike) -> Floats:
    """The data as finite floats, one row a point, or an InputError that names the fault."""
    try:
        raw = np.asarray(data)
        if raw.dtype.kind in "cmMV":
            raise TypeError(f"they are of type {raw.dtype}")
        points = np.ascontiguousarray(raw, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the points must be a dense table of real numbers: {error}.") from None
    if points.ndim != 2 or not points.size:
        raise InputError(
            f"the points have shape {raw.shape}. Give a 2-D array with one row for each point "
            "and one column for each feature."
        )
    faults = np.argwhere(~(np.abs(points) <= MAX_MAGNITUDE))
    if len(faults):
        row, column = faults[0]
        raise InputError(
            f"row {row + 1}, column {column + 1} is {points[row, column]}. Every value must be "
            f"finite and at most {MAX_MAGNITUDE:g} in size: fill it in, or drop the row."
        )
    return points


def check_count(n_points: int) -> None:
    """Refuse more points than the N × N matrices of the SDP leave room for."""
    if n_points > MAX_POINTS:
        raise InputError(
            f"there are more than {MAX_POINTS:,} points, the limit of the SDP, whose memory grows "
            "as the square of their number. Cluster a random sample."
        )


def check_clusters(points: Floats, k: int) -> None:
    """Refuse a number of clusters that these points cannot be split into."""
    check_count(len(points))
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k is {k!r}. Ask for a whole number of clusters, 1 or more.")
    distinct = len({row.tobytes() for row in points + 0.0})  # adding 0.0 turns -0.0 into 0.0
    if k > distinct:
        raise InputError(
            f"k is {k}, but the number of distinct points is {distinct}. "
            f"Ask for {distinct} or fewer clusters."
        )
    if distinct > 1 and np.ptp(points, axis=0).max() < 1 / MAX_MAGNITUDE:
        raise InputError(f"the points differ by less than {1 / MAX_MAGNITUDE:g}. Scale them up.")


def squared_distances(a: Floats, b: Floats) -> Floats:
    """‖aᵢ − bⱼ‖², by one matrix product except for the close pairs, where that would cancel."""
    origin = a.mean(axis=0)
    a0, b0 = a - origin, b - origin
    a2, b2 = np.einsum("ij,ij->i", a0, a0), np.einsum("ij,ij->i", b0, b0)
    D = (-2 * a0) @ b0.T
    D += a2[:, None]
    D += b2
    close = np.flatnonzero(1e-3 * a2[:, None] >= D)
    batch = 1 + 2**18 // a.shape[1]
    for start in range(0, len(close), batch):
        i, j = np.divmod(close[start : start + batch], len(b))
        differences = a[i] - b[j]
        D[i, j] = np.einsum("ij,ij->i", differences, differences)
    return D


def distance_matrix(points: Floats) -> Floats:
    """The SDP's D. The lower bounds need it symmetric to the last bit."""
    D = squared_distances(points, points)
    return np.minimum(D, D.T)
