"""The learning curve of one law."""

import numpy as np
from matplotlib.figure import Figure

from phasediag.plot.labels import typeset
from phasediag.plot.learning_curve import Line, draw_learning_curve
from phasediag.theory.curves import pca_overlap
from phasediag.theory.laws.law import Law
from phasediag.theory.thresholds import thresholds
from phasediag.theory.whole_curve import stretches, telling_alpha

_MARKED = {"alpha_c": "α_c", "alpha_1": "α_1", "alpha_g": "α_G", "alpha_2": "α_2"}


def plot_curve(law: Law, alpha_max: float | None = None, title: str = "") -> Figure:
    """The stable, metastable and unstable branches of Eq. 17, with PCA and the thresholds."""
    law = law.single()
    found = thresholds(law)
    alpha_max = alpha_max or telling_alpha(law)
    lines: list[Line] = list(stretches(law, alpha_max))
    if law.excess and (onset := float(law.excess**-2)) < alpha_max:
        alpha = onset + (alpha_max - onset) * np.linspace(0, 1, 200) ** 2
        lines.append(("pca", alpha, pca_overlap(law.excess, alpha)))
    marks = {symbol: float(getattr(found, name)) for name, symbol in _MARKED.items()}
    return draw_learning_curve(lines, marks, alpha_max, typeset(title))
