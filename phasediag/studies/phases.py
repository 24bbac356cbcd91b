"""`study: phases`: the phase and thresholds at each point."""

from phasediag.arrays import Array
from phasediag.studies.shared.laws import law_family
from phasediag.studies.shared.outputs import as_outputs
from phasediag.sweep.study import Block, Options, Output, Study
from phasediag.theory.thresholds import Phase, thresholds

TEMPLATE = """\
# The phase diagram of two clusters at ±rho of width sigma: Fig. 6 of Buhot & Gordon (1998).
# Run `phasediag sweep` on this file, then `phasediag plot`.
study: phases

# two-cluster, perceptron, or a Gaussian mixture with parameters of your own:
#   law: {weights: [w, 1 - w], means: [-rho, rho], sigmas: [sigma, sigma]}
law: two-cluster

# An axis is a list, {start, stop, num} (add `scale: log` if you like) or {start, stop, step}.
grid:
  rho: {start: 0, stop: 2, num: 1001}
  sigma: {start: 0, stop: 1.2, step: 0.002}

# To hold a parameter constant, move it from `grid` to here:
#   fixed: {sigma: 0.5}
"""

OUTPUTS = (
    Output("phase", "learning phase", "int8", tuple(phase.name for phase in Phase)),
    Output("alpha_c", "onset of learning α_c"),
    Output("alpha_1", "jump of the optimal curve α_1"),
    Output("r_1", "overlap after the jump at α_1"),
    Output("alpha_g", "Bayesian transition α_G"),
    Output("r_g", "overlap after the jump at α_G"),
    Output("alpha_2", "jump of uninformed learning α_2"),
)


def build(options: Options) -> Study:
    law = options.get("law")
    family = law_family(law)

    def compute(block: Block) -> dict[str, Array]:
        found = thresholds(family.at(block))
        return as_outputs(found, OUTPUTS, found.converged)

    return family.study((), OUTPUTS, compute)
