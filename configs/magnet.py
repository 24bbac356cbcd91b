"""The Blume–Capel magnet in mean field: spins of 0 or ±1, where ±1 costs an energy D."""

import numpy as np

M = np.linspace(0, 1, 2001)[1:]


def blume_capel(T, D):
    odds = 2 * np.exp(-D / T)
    free_energy = M**2 / 2 - T * np.log1p(2 * odds * np.sinh(M / T / 2) ** 2 / (1 + odds))
    best = free_energy.argmin()
    if free_energy[best] >= 0:  # that of m = 0
        return {"phase": "disordered", "m": 0}
    is_trapped = free_energy[0] > 0  # m = 0 is still a local minimum
    return {"phase": "ordered past a barrier" if is_trapped else "ordered", "m": M[best]}
