"""Between slices of a grid and runs of its flattened points."""

from collections.abc import Callable, Iterator
from math import prod

import numpy as np
from numpy.lib.stride_tricks import as_strided

from phasediag.arrays import Array

Reader = Callable[[int, int], Array]
_LONGEST_RUN = 1 << 20
_FREE_POINTS = 8192  # reading this many costs about as much as asking for them


def take(read: Reader, shape: tuple[int, ...], index: tuple[int | slice, ...]) -> Array:
    """`grid[index]`, where `read(start, stop)` gives a run of the flattened grid."""
    if len(index) > len(shape):
        raise IndexError(f"{len(index)} indices for {len(shape)} axes")
    index += (slice(None),) * (len(shape) - len(index))
    picks = [range(size)[item] for size, item in zip(shape, index, strict=True)]
    strides = [prod(shape[axis + 1 :]) for axis in range(len(shape))]
    start, sizes, steps, order = 0, [], [], []
    for pick, stride in zip(picks, strides, strict=True):
        if isinstance(pick, range):
            sizes.append(len(pick))
            steps.append(abs(pick.step) * stride)
            order.append(slice(None, None, 1 if pick.step > 0 else -1))
            pick = min(pick[0], pick[-1]) if pick else 0
        start += pick * stride
    if prod(sizes) and _extent(sizes, steps) == prod(sizes):
        values = read(start, start + prod(sizes)).reshape(sizes)
    else:
        values = np.empty(sizes, read(0, 1).dtype)
        if values.size:
            _fill(values, read, start, steps)
    return np.asarray(values[tuple(order)])


def _extent(sizes: list[int], steps: list[int]) -> int:
    return 1 + sum((size - 1) * step for size, step in zip(sizes, steps, strict=True))


def _fill(values: Array, read: Reader, start: int, steps: list[int]) -> None:
    extent = _extent(list(values.shape), steps)
    if extent <= min(_LONGEST_RUN, _FREE_POINTS + 16 * values.size):
        run = read(start, start + extent)
        values[...] = as_strided(run, values.shape, [step * run.itemsize for step in steps])
    elif len(values) == 1:
        _fill(values[0], read, start, steps[1:])
    else:
        half = len(values) // 2
        _fill(values[:half], read, start, steps)
        _fill(values[half:], read, start + half * steps[0], steps)


def boxes(shape: tuple[int, ...], start: int, stop: int) -> Iterator[tuple[slice, ...]]:
    """The few boxes of a grid that, in order, make up a run of its flattened points."""
    strides = [prod(shape[axis + 1 :]) for axis in range(len(shape))]
    while start < stop:
        corner = [start // stride % size for size, stride in zip(shape, strides, strict=True)]
        axis = next(
            a for a, step in enumerate(strides) if start % step == 0 and step <= stop - start
        )
        count = min(shape[axis] - corner[axis], (stop - start) // strides[axis])
        sizes = (*[1] * axis, count, *shape[axis + 1 :])
        yield tuple(slice(low, low + size) for low, size in zip(corner, sizes, strict=True))
        start += count * strides[axis]
