"""How much each feature counts."""

import numpy as np

from phasediag.arrays import Floats

NEARLY_ALL = 0.95  # of the variance


def standardized(points: Floats) -> Floats:
    """Every column with mean 0 and variance 1, but a constant one, which becomes 0."""
    offsets = points - points[0]  # exactly 0 in a constant column
    offsets -= offsets.mean(axis=0)
    spreads = offsets.std(axis=0)
    return offsets / np.where(spreads > 0, spreads, 1)


def scale_notes(points: Floats, names: list[str]) -> list[str]:
    """A note if one column leaves the others next to no say."""
    variances = (points - points[0]).var(axis=0)
    j = int(variances.argmax())
    if np.count_nonzero(variances) < 2 or variances[j] < NEARLY_ALL * variances.sum():
        return []
    return [
        f"Column {names[j]} holds {variances[j] / variances.sum():.1%} of the variance, and all "
        "but decides the clusters. To let every column count alike: --standardize"
    ]
