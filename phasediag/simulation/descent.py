"""Minimising the cost of Eq. 6 on the sphere."""

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats
from phasediag.simulation.estimate import Estimate, as_start, fields, unit, weighted_sum
from phasediag.simulation.sampling import as_patterns
from phasediag.simulation.start import uninformed_start
from phasediag.theory.laws.law import Law, to_odds, to_overlap
from phasediag.theory.potentials.potential import Formula, OptimalPotential, Potential, as_potential

MAX_STEPS = 2000
_TOLERANCE = 1e-3  # of the gradient along the sphere, relative to that at a random direction
_SHARPEN = 2.5  # the odds z of each stage's design, over those of the one before


def minimize_potential(
    patterns: ArrayLike, potential: Potential | Formula, start: ArrayLike
) -> Estimate:
    """The local minimum of Σ V(J·ξ) that L-BFGS reaches from the direction `start`."""
    matrix = as_patterns(patterns)
    return _descend(matrix, as_potential(potential), as_start(start, matrix))


def minimize_optimal(
    patterns: ArrayLike, law: Law, design_r: float, start: ArrayLike | None = None
) -> Estimate:
    """A minimum of the cost with V_opt at `design_r`, from a trusted `start` or from none.

    With none it begins at PCA or Hebb's rule and sharpens the potential in stages. Going straight
    to the last one often ends in a poor local minimum.
    """
    matrix, law = as_patterns(patterns), law.single()
    last = OptimalPotential(law, design_r)
    if start is not None:
        return _descend(matrix, last, as_start(start, matrix))
    direction, _, q = uninformed_start(matrix, law)
    odds, iterations = q / (1 - q), 0
    while (odds := odds * _SHARPEN) < to_odds(np.array(design_r)):
        stage = _descend(matrix, OptimalPotential(law, to_overlap(np.array(odds))), direction, 1e-2)
        direction, iterations = stage.direction, iterations + stage.iterations
    found = _descend(matrix, last, direction).after(iterations)
    if law.is_symmetric:
        return found
    gamma = fields(matrix, found.direction)
    if last(-gamma).sum() < last(gamma).sum():
        return _descend(matrix, last, -found.direction).after(found.iterations)
    return found


def _descend(matrix: Floats, potential: Potential, start: Floats, aim: float = 1e-4) -> Estimate:
    from scipy.optimize import minimize

    steepness = 1.0

    def cost(w: Floats) -> tuple[float, Floats]:
        nonlocal steepness
        length = np.linalg.norm(w)
        j = w / length
        value, slope, _ = potential.derivatives(fields(matrix, j))
        gradient = weighted_sum(matrix, slope)
        gradient -= (gradient @ j) * j
        steepness = np.linalg.norm(gradient) / (np.linalg.norm(slope) * np.sqrt(j.size) + 1e-300)
        return value.sum(), gradient / length

    def stop_when_level(_: Floats) -> None:
        if steepness < aim:
            raise StopIteration

    options = {"maxiter": MAX_STEPS, "ftol": 0, "gtol": 0, "maxls": 10}
    found = minimize(
        cost, start, jac=True, method="L-BFGS-B", callback=stop_when_level, options=options
    )
    cost(found.x)
    return Estimate(unit(found.x), bool(steepness < _TOLERANCE), int(found.nit))
