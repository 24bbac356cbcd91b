"""A solver's result as a study's outputs."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from phasediag.arrays import Array, Bools
from phasediag.sweep.study import Output


def as_outputs(found: Any, outputs: Iterable[Output], converged: Bools) -> dict[str, Array]:
    """The attributes of `found` that the outputs name, failing the points that did not converge."""
    values = {output.name: getattr(found, output.name) for output in outputs}
    if not converged.all():
        values["failure"] = np.where(converged, "", "the solver did not converge")
    return values
