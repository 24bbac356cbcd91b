"""Random streams that depend on a point's data and on nothing else."""

from hashlib import sha256

import numpy as np


def generator(seed: int, trial: int, *data: float | str) -> np.random.Generator:
    """The stream for one trial on the data that these parameter values describe."""
    # Adding 0.0 makes -0.0 and 0.0 one point.
    words = [item if isinstance(item, str) else (float(item) + 0.0).hex() for item in data]
    digest = sha256(" ".join([str(int(seed)), str(int(trial)), *words]).encode()).digest()
    return np.random.Generator(np.random.SFC64(int.from_bytes(digest)))
