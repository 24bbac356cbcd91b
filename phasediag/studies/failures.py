"""Telling the engine which points a solver lost."""

import numpy as np

from phasediag.arrays import Array, Bools


def unless_converged(converged: Bools) -> dict[str, Array]:
    """The `failure` output for the points that did not converge, if there are any."""
    if converged.all():
        return {}
    return {"failure": np.where(converged, "", "the solver did not converge").astype(object)}
