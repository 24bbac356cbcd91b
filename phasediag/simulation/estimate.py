"""What every estimator returns."""

from dataclasses import dataclass

import numpy as np

from phasediag.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    """A guess J at the hidden axis, as a unit vector. Its overlap is `direction @ axis`."""

    direction: Floats
    converged: bool
    iterations: int


def unit(vector: Floats) -> Floats:
    scaled = vector / np.abs(vector).max()  # or its square could overflow
    return scaled / np.linalg.norm(scaled)


def blind_guess(n: int) -> Floats:
    """A direction that owes nothing to the data, and is always the same."""
    # A user's own stream, such as that of seed 0, may well have drawn the axis.
    stream = np.random.SeedSequence(0, spawn_key=tuple(b"blind guess"))
    return unit(np.random.default_rng(stream).standard_normal(n))
