import numpy as np
from hypothesis import strategies as st

from phasediag import Mixture


@st.composite
def mixtures(draw):
    """Two to four components whose widths differ up to a hundredfold. Most have zero mean."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    count = rng.integers(2, 5)
    weights, means = rng.dirichlet(np.full(count, 2)), rng.normal(size=count)
    if rng.random() < 0.7:
        means -= weights @ means
    return Mixture(weights, means, 10 ** rng.uniform(-1.7, 0.3, count))
