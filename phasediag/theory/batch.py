"""Many laws, or many priors, held as one object whose arrays end in the same axes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import prod
from typing import ClassVar, Self

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.errors import InputError


class Batch(ABC):
    _batched: ClassVar[tuple[str, ...]]  # the attributes that end in the batch's axes
    _noun: ClassVar[str]

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @property
    def size(self) -> int:
        return prod(self.shape)

    def flat(self, shape: tuple[int, ...] | None = None) -> Self:
        """The batch along one axis, broadcast to `shape` first if that is given."""
        full = self.shape if shape is None else shape
        new_axes = (1,) * (len(full) - len(self.shape))

        def flatten(array: Floats) -> Floats:
            lead = array.shape[: array.ndim - len(self.shape)]
            array = np.broadcast_to(array.reshape(lead + new_axes + self.shape), lead + full)
            return array.reshape(*lead, prod(full))

        return self._map(flatten)

    def single(self) -> Self:
        """The only member, with no batch axes, for what takes one at a time."""
        if self.size != 1:
            raise InputError(
                f"this takes one {self._noun}, not a batch of {self.size}. Loop over them."
            )
        return self.flat()._map(lambda array: array[..., 0])

    def take(self, index: Ints) -> Self:
        """Some members of a flat batch."""
        return self._map(lambda array: array.take(index, axis=-1))

    def _map(self, change: Callable[[Floats], Floats]) -> Self:
        new = object.__new__(type(self))
        vars(new).update(vars(self), **{name: change(vars(self)[name]) for name in self._batched})
        return new


def distinct(*columns: Floats) -> tuple[Ints, Ints]:
    """The first place of each different row of these columns, and which of them each row is."""
    order = np.lexsort(columns)
    new = np.arange(order.size) == 0
    for column in columns:
        ordered = column[order]
        new[1:] |= (ordered[1:] != ordered[:-1]) & (ordered[1:] == ordered[1:])  # NaNs are alike
    which = np.empty(order.size, dtype=int)
    which[order] = np.cumsum(new) - 1
    return order[new], which
