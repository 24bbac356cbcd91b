"""Anderson's extrapolation of a fixed-point iteration."""

import numpy as np

from phasediag.arrays import Floats

DEPTH = 5
RIDGE = 1e-2  # any less, and a steady drift makes the mix stand still
MEMORY = 6e8  # bytes of history, at most


class Anderson:
    """Replaces each iterate by the mix of the last few that has the least residual."""

    def __init__(self, state: Floats) -> None:
        depth = min(DEPTH, int(MEMORY / (2 * state.nbytes)))
        self.values = np.empty((depth if depth > 1 else 0, state.size), state.dtype)
        self.residuals = np.empty_like(self.values)
        self.gram = np.zeros((depth, depth))
        self.restart(state)

    def restart(self, state: Floats) -> None:
        """Forget the past, as when the iteration has changed."""
        self.count = 0
        self.residuals[:1] = state.ravel()

    def extrapolate(self, state: Floats) -> None:
        """Overwrite the state, which is the image of the one left by the last call."""
        depth = len(self.values)
        if not depth:
            return
        slot, known = self.count % depth, min(self.count + 1, depth)
        flat, residual = state.reshape(-1), self.residuals[slot]
        self.values[slot] = flat
        np.subtract(flat, residual, out=residual)  # the slot held the state that was iterated
        self.gram[slot, :known] = self.gram[:known, slot] = self.residuals[:known] @ residual
        gram = self.gram[:known, :known]
        if not 0 < gram[slot, slot] <= 4 * gram.diagonal().min():  # the last mix did harm
            self.restart(state)
            return
        if known > 1:
            np.matmul(_weights(gram, slot).astype(flat.dtype), self.values[:known], out=flat)
        self.count += 1
        self.residuals[self.count % depth] = flat


def _weights(gram: Floats, newest: int) -> Floats:
    """Weights of sum 1 with the least residual. The ridge pulls towards no mixing at all."""
    steps = np.eye(len(gram))
    steps[newest] -= 1  # each column leads from the newest iterate to another
    system = steps.T @ gram @ steps + RIDGE * gram[newest, newest] * np.eye(len(gram))
    weights = steps @ np.linalg.solve(system, -steps.T @ gram[newest])
    weights[newest] += 1
    return weights
