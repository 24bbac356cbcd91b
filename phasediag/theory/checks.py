"""Refusing values that the theory has no meaning for."""

from typing import SupportsInt

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Array, Bools, Floats
from phasediag.errors import InputError

SMALLEST, LARGEST = 1e-30, 1e30  # of a parameter whose powers must stay within double precision


class BadValue(InputError):
    """A value out of range. `index` is its flat place in the batch."""

    def __init__(self, message: str, index: SupportsInt = 0) -> None:
        super().__init__(message)
        self.index = int(index)


def as_floats(name: str, values: ArrayLike) -> Floats:
    """The values as an array of floats."""
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number or an array of them, not {values!r}.") from None


def require(name: str, values: Floats, valid: Bools, rule: str) -> None:
    """Raise BadValue at the first value that is not valid."""
    if not valid.all():
        index = int(np.argmin(valid))
        raise BadValue(f"{name} is {values.flat[index]:g}, but must be {rule}.", index)


def as_alpha(alpha: ArrayLike) -> Floats:
    """Patterns a dimension, checked."""
    values = as_floats("alpha", alpha)
    require("alpha", values, np.isfinite(values) & (values >= 0), "finite and at least 0")
    return values


def as_overlap(name: str, overlap: ArrayLike) -> Floats:
    """An overlap strictly between 0 and 1, checked."""
    values = as_floats(name, overlap)
    require(name, values, (values > 0) & (values < 1), "above 0 and below 1")
    return values


def as_size(name: str, values: ArrayLike, largest: float = LARGEST) -> Floats:
    """A width or a strength of noise, checked."""
    size = as_floats(name, values)
    valid = (size == 0) | ((size >= SMALLEST) & (size <= largest))
    require(name, size, valid, f"0, or from {SMALLEST:g} to {largest:g}")
    return size


def broadcast(**parameters: Array) -> list[Array]:
    """The parameters in one shape."""
    try:
        return list(np.broadcast_arrays(*parameters.values()))
    except ValueError:
        shapes = " and ".join(f"{name} {array.shape}" for name, array in parameters.items())
        raise InputError(f"the shapes of {shapes} do not broadcast. Add axes to one.") from None
