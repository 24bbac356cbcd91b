"""The wells of V*, from a density on a fine grid."""

import numpy as np

from phasediag.arrays import Floats, each_at
from phasediag.theory.laws.survey.profiles import ROUNDING

_FADED, _SOLID = 1e-12, 1e-9  # of the peak: a step from one to the other is a wall
_STRIDE = 8  # nodes between those that measure a curvature
_STRAIGHT = 1e-6


def stationary_points(x: Floats, pdf: Floats) -> int:
    """How often −V* = ln P* + λ²/2 turns."""
    seen, solid = pdf > _FADED * pdf.max(), pdf > _SOLID * pdf.max()
    wall = ~seen & (np.append(solid[1:], False) | np.append(False, solid[:-1]))
    x, pdf, wall = each_at(seen | wall, x, pdf, wall)
    height = np.log(pdf + 1e-300) + x * x / 2
    # Where the density fades from sight, the curvature there tells how V* goes on.
    for end in (0, -1):
        last = end + (1 if end == 0 else -1) * _STRIDE * np.arange(3)
        inner, outer = (np.diff(height[last]) / np.diff(x[last]))[::-1]
        bend = (outer - inner) / (x[last[0]] - x[last[2]])
        if not wall[end] and abs(bend) > _STRAIGHT:
            height[end] = np.copysign(1e100, bend)
    rise = np.diff(height)
    signs = np.sign(rise[np.abs(rise) > ROUNDING * (1 + x[1:] ** 2 / 1000)])
    return int(np.count_nonzero(np.diff(signs)))
