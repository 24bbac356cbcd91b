"""Random generators that a function keeps for itself, in place of taking `rng`.

Each worker, shard and resumed run would get a copy in the same state, and repeat the others'
draws. So every copy is seeded afresh. What was drawn as the module loaded stays as it is.
"""

import pickle
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

Generator = np.random.BitGenerator | random.Random

SHARED = (np.random.random.__self__, random.random.__self__)  # type: ignore[attr-defined]
"""Those behind the functions of `numpy.random` and `random`."""


def reseed(generators: Iterable[Generator]) -> None:
    for generator in generators:
        if isinstance(generator, random.Random):
            generator.seed()
        else:
            generator.state = type(generator)().state


@contextmanager
def reseeding_shared() -> Iterator[None]:
    """Undo any seeding of the shared generators."""
    before = _shared_states()
    yield
    for generator, old, new in zip(SHARED, before, _shared_states(), strict=True):
        if new != old:
            generator.seed()


def _shared_states() -> tuple[object, object]:
    return pickle.dumps(SHARED[0].get_state(legacy=False)), SHARED[1].getstate()
