"""Patterns that are drawn only where they are looked at.

Given Ξ on some directions, the rest of it is still independent and standard normal. So each product
draws just what is new, and all the answers have the distribution of one stored matrix (Y. M. Lu,
"Householder Dice", 2021). T products each way take O((N + P)·T²) time and 8(N + P)·T bytes.
"""

from typing import NoReturn

import numpy as np
from scipy.sparse.linalg import LinearOperator

from phasediag.arrays import Floats
from phasediag.errors import InputError
from phasediag.simulation.normal import standard_normal

_NEGLIGIBLE = 1e-6  # a new part this small, relative to its vector, is rounding error
_BLOCK_ROWS, _BLOCK_NUMBERS = 32, 1 << 19  # a block has room for both


class LazyPatterns(LinearOperator):  # type: ignore[misc]
    """A P × N matrix Ξ with Ξ·`axis` = `along`, and standard normal across the axis."""

    def __init__(self, axis: Floats, along: Floats, rng: np.random.Generator) -> None:
        super().__init__(float, (along.size, axis.size))
        self._rng = np.random.Generator(np.random.SFC64(rng.integers(2**63, size=4)))
        self._right, self._left = _Seen(axis.size, along.size), _Seen(along.size, axis.size)
        self._right.add(axis, along)

    def _matvec(self, vector: Floats) -> Floats:
        return self._product(vector.ravel(), self._right, self._left)

    def _rmatvec(self, vector: Floats) -> Floats:
        return self._product(vector.ravel(), self._left, self._right)

    def _product(self, vector: Floats, own: "_Seen", other: "_Seen") -> Floats:
        scale = np.abs(vector).max().astype(float)
        if not 0 < scale < np.inf:
            return np.full(own.images.width, scale * 0)
        weights, new, length = own.split((vector / scale).astype(np.float32))
        if length:
            # The image is fresh noise, but for what the products from the other side have fixed.
            image = standard_normal(self._rng, own.images.width)
            image += other.directions.sum(other.images.dot(new) - other.directions.dot(image))
            own.add(new, image)
            weights = np.concatenate([weights, [length]], dtype=np.float32)
        return own.images.sum(weights) * scale

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise InputError(
            "lazy patterns have no entries, only the products `patterns @ v` and `w @ patterns`. "
            "Use dense sampling for the whole matrix."
        )


class _Seen:
    """Orthonormal directions on one side of Ξ, and their images on the other."""

    def __init__(self, size: int, image_size: int) -> None:
        self.directions, self.images = _Rows(size), _Rows(image_size)

    def add(self, direction: Floats, image: Floats) -> None:
        self.directions.append(direction)
        self.images.append(image)

    def split(self, vector: Floats) -> tuple[Floats, Floats, float]:
        """A vector's weights on the directions, a new unit direction, and its weight or 0."""
        weights = np.zeros(self.directions.count, np.float32)
        whole = length = np.sqrt(vector @ vector)
        while length > _NEGLIGIBLE * whole:
            part = self.directions.dot(vector)
            vector -= self.directions.sum(part)
            weights += part
            before, length = length, np.sqrt(vector @ vector)
            # After much has cancelled, the rest is not yet orthogonal. Two passes may not do.
            if length > before / 2:
                return weights, vector / length, float(length)
        return weights, vector, 0


class _Rows:
    """A matrix that gains rows. They are kept in blocks, so that growing copies nothing."""

    def __init__(self, width: int) -> None:
        self.width, self.count = width, 0
        self._height = max(_BLOCK_ROWS, _BLOCK_NUMBERS // width)
        self._full: list[Floats] = []
        self._block = np.empty((self._height, width), np.float32)
        self._rows = self._block[:0]  # those of the last block that are filled

    def append(self, row: Floats) -> None:
        if (place := len(self._rows)) == self._height:
            self._full.append(self._block)
            self._block, place = np.empty_like(self._block), 0
        self._block[place] = row
        self._rows = self._block[: place + 1]
        self.count += 1

    def dot(self, vector: Floats) -> Floats:
        """Each row times the vector."""
        last = self._rows.dot(vector)
        return (
            np.concatenate([*(rows @ vector for rows in self._full), last]) if self._full else last
        )

    def sum(self, weights: Floats) -> Floats:
        """The weighted sum of the rows."""
        total = weights[len(self._full) * self._height :].dot(self._rows)
        for number, rows in enumerate(self._full):
            total += weights[number * self._height : (number + 1) * self._height] @ rows
        return total
