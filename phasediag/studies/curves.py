"""`study: curves`: the four learning curves against α."""

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import PhasediagError
from phasediag.studies.shared.laws import law_family
from phasediag.studies.shared.outputs import as_outputs
from phasediag.sweep.study import Block, Number, Options, Output, Study
from phasediag.theory.curves import curves_of, learning_curves
from phasediag.theory.laws.law import Law
from phasediag.theory.whole_curve import telling_alpha

TEMPLATE = """\
# The overlap R with the hidden axis against alpha = P/N: optimal, Bayesian, uninformed and PCA.
study: curves
law: two-cluster
fixed: {rho: 1.1, sigma: 0.5}
grid:
  alpha: {start: 0, stop: 8, step: 0.01}   # quickest as the last axis
"""

ALPHA = Number("alpha", "patterns per dimension α", minimum=0, maximum=1e100)
OUTPUTS = (
    Output("r_opt", "optimal overlap"),
    Output("r_bayes", "Bayesian overlap"),
    Output("r_amp", "overlap with no hint of the axis"),
    Output("r_pca", "overlap of PCA"),
)


def build(options: Options) -> Study:
    law = options.get("law")
    family = law_family(law)

    def compute(block: Block) -> dict[str, Array]:
        first, which = family.distinct(block)
        found = curves_of(family.at(block).take(first), which, block["alpha"])
        return as_outputs(found, OUTPUTS, found.converged)

    return family.study((ALPHA,), OUTPUTS, compute, points_a_law=8)


def curve_table(law: Law, alpha_max: float | None = None) -> str:
    """The four curves of one law as CSV, at 501 round values of α."""
    steps = np.linspace(0, alpha_max or telling_alpha(law), 501)
    alpha = np.array([float(f"{value:.12g}") for value in steps])
    found = learning_curves(law, alpha)
    if not found.converged.all():
        raise PhasediagError("the solver did not converge for this law.")
    columns = {"alpha": alpha} | as_outputs(found, OUTPUTS, found.converged)
    rows = [columns, *np.column_stack(list(columns.values())).tolist()]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)
