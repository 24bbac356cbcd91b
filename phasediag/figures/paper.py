"""Figs. 1–8 of Buhot & Gordon (1998), computed afresh."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from phasediag.figures.fig6 import draw_phase_diagram
from phasediag.figures.learning_curve import plot_curve
from phasediag.figures.wells import draw_wells
from phasediag.plot.labels import typeset
from phasediag.plot.learning_curve import draw_tangents
from phasediag.plot.view import Axis
from phasediag.theory.boundaries import boundaries
from phasediag.theory.curves import alpha_at
from phasediag.theory.laws.law import to_odds
from phasediag.theory.laws.two_cluster import TwoCluster
from phasediag.theory.potentials.potential import OptimalPotential
from phasediag.theory.potentials.saddle import stable_branch
from phasediag.theory.thresholds import thresholds

_SIGMA = 0.5


def _title(rho: float) -> str:
    return f"ρ = {rho}, σ = {_SIGMA}"


def _curve(rho: float, alpha_max: float) -> Figure:
    return plot_curve(TwoCluster(rho, _SIGMA), alpha_max, _title(rho))


def _tangents(rho: float, designs: Sequence[float]) -> Figure:
    law = TwoCluster(rho, _SIGMA)
    c = 1 + np.sinh(np.linspace(-3, 2.6, 43)) / 25  # closest at the point of contact, c = 1
    lines = [
        (
            f"V_opt for R = {r:.2f}",
            *stable_branch(law, OptimalPotential(law, r), c),
        )
        for r in designs
    ]
    overlap = np.linspace(0.5, 0.99, 1000)
    touching = list(zip(alpha_at(law, designs), designs, strict=True))
    return draw_tangents((alpha_at(law, overlap), overlap), lines, touching, typeset(_title(rho)))


def _phase_diagram() -> Figure:
    sigma = Axis("sigma", np.linspace(0, 1.2, 701), typeset("cluster width σ"))
    rho = Axis("rho", np.linspace(0, 2, 701), typeset("cluster separation ρ"))
    # The lines stand upright at both ends, so the widths crowd there.
    widths = np.sin(np.linspace(0, np.pi / 2, 150)) ** 2
    widths = np.union1d(widths, np.geomspace(1e-12, 1e-4, 4))
    lines = {"sigma": widths} | vars(boundaries(widths))
    phase = thresholds(TwoCluster(rho.values[:, None], sigma.values)).phase
    return draw_phase_diagram(sigma, rho, phase, lines)


def _wells(rho: float, designs: Sequence[float], reach: float) -> Figure:
    law, gamma = TwoCluster(rho, _SIGMA), np.linspace(-reach, reach, 801)
    wells = {}
    for r in designs:
        potential = OptimalPotential(law, r)
        name = f"R = {r:.2f}, α = {float(alpha_at(law, r)):.3g}"
        wells[name] = (potential(gamma) - potential(0)) * to_odds(np.array(r))
    return draw_wells(gamma, wells, typeset(_title(rho)))


FIGURES: dict[int, Callable[[], Figure]] = {
    1: partial(_curve, 1.1, 8),
    2: partial(_curve, 1.2, 4),
    3: partial(_curve, 1.4, 3),
    4: partial(_tangents, 1.1, (0.84, 0.87, 0.90)),
    5: partial(_tangents, 1.2, (0.76, 0.79, 0.81)),
    6: _phase_diagram,
    # The paper does not give the parameters of these two. These show what its captions describe.
    7: partial(_wells, 1.1, (0.84, 0.90, 0.95, 0.99), 3.2),
    8: partial(_wells, 0.6, (0.70, 0.85, 0.93, 0.99), 1.3),
}
