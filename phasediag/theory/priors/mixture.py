"""Any mixture of Gaussians and atoms as the prior."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats, Ints
from phasediag.theory.checks import require
from phasediag.theory.laws.law import LOG_ROOT_TWO_PI
from phasediag.theory.laws.mixture import Mixture
from phasediag.theory.numerics.quadrature import gaussian_edges, integrate, panels
from phasediag.theory.priors.prior import Errors, Prior, blend, mixing_entropy

_AROUND = np.array([-70, -35, -12, -4, 0, 4, 12, 35, 70])  # nats from where two components tie
_FAR = 3  # deviations from which such a tie is a narrow peak
_REMOTE = 100  # in y
_LINEAR = 1e-11  # of r times the largest x²: below it, the integral for q is mostly rounding
_NIL = 1e-200
_CHUNK = 20_000  # priors times pairs of components at a time, to bound the memory


class MixturePrior(Prior):
    """x ~ Σ w_j·N(m_j, σ_j²), rescaled so that ⟨x²⟩ = 1. The lists are those of a `Mixture`."""

    growth_noise = 2e-10

    def __init__(
        self, weights: Sequence[ArrayLike], means: Sequence[ArrayLike], sigmas: Sequence[ArrayLike]
    ) -> None:
        given = Mixture(weights, means, sigmas)
        w, m, s = self.components = given.components().copy()
        for j in range(len(w) - 1):
            alike = (m[j + 1 :] == m[j]) & (s[j + 1 :] == s[j])
            w[j] += (w[j + 1 :] * alike).sum(axis=0)
            w[j + 1 :] *= ~alike
        size = np.sqrt((w * (m * m + s * s)).sum(axis=0))
        require("⟨x²⟩", size, size > 0, "above 0: the entries cannot all be zero")
        values = np.count_nonzero(w, axis=0) + (w * s > 0).any(axis=0)
        require("the number of values of x", values, values > 1, "above 1, or B is already known")
        self.components[1:] /= size
        self.mean = np.asarray(given.mean / size)

    def errors(self, snr: Floats, information: bool) -> Errors:
        linear_below = _LINEAR / self._largest_square()
        r, w, s = np.maximum(snr, linear_below), *self.components[::2]
        parts = np.array_split(np.arange(self.size), 1 + self.size * len(w) ** 2 // _CHUNK)
        q, v, rate, doubt = np.hstack([self.take(i)._integrals(r[i]) for i in parts])
        gained = (w * np.log1p(r * s * s)).sum(axis=0) / 2 + mixing_entropy(w) - doubt
        q = np.where(snr < r, self.mean**2 + rate * snr, q)
        q, v = np.where(q < v, [q, 1 - q], [1 - v, v])
        return Errors(q, v, rate, gained * snr / r)

    def _integrals(self, snr: Floats) -> Floats:
        """q, v, q′ and the entropy that y leaves in the choice of component.

        The line is cut into a cell around each component, within which y is measured from that
        component's centre if it is remote. An atom is otherwise narrower than the rounding of y.
        """
        w, m, s = self._in_order()
        count = len(w)
        origin, r = np.where(snr * m * m > _REMOTE**2, m, 0).ravel(), np.tile(snr, count)
        shifted = np.array([np.tile(w, count), np.tile(m, count) - origin, np.tile(s, count)])

        def integrands(row: Ints, y: Floats) -> list[Floats]:
            log_p, shares, (mean, variance) = blend(shifted[..., row], y, r[row])
            p = np.exp(log_p - LOG_ROOT_TWO_PI)
            values = [p * np.square(mean + origin[row]), p * variance, p * variance * variance]
            return [*values, p * mixing_entropy(np.array(shares))]

        edges = _edges(np.sqrt(r) * shifted[1], np.sqrt(1 + r * shifted[2] ** 2))
        half_gaps = np.diff(m, axis=0, prepend=-np.inf, append=np.inf) / 2
        walls = np.array([-half_gaps[:-1], half_gaps[1:]]).reshape(2, -1) + (m.ravel() - origin)
        edges = edges.clip(*(np.sqrt(r) * walls)[..., None])
        # Each cell need only be accurate beside the whole, which is at least this. The entropy
        # is held tighter, since it lies where components tie and so draws the panels there.
        within = (w * s * s / (1 + snr * s * s)).sum(axis=0) + _NIL
        least = [snr / (1 + snr), within, within * within + _NIL, 1e-9 * mixing_entropy(w) + _NIL]
        floor = np.tile(least, count)
        cells = integrate(integrands, *panels(edges), origin.size, floor)
        return cells.reshape(len(floor), count, self.size).sum(axis=1)

    def _in_order(self) -> Floats:
        """The components by their means. Those of no weight are moved onto the heaviest."""
        w = self.components[0]
        heaviest = np.take_along_axis(self.components, w.argmax(axis=0)[None, None], axis=1)
        m, s = np.where(w > 0, self.components[1:], heaviest[1:])
        return np.take_along_axis(np.array([w, m, s]), m.argsort(axis=0)[None], axis=1)


def _edges(centre: Floats, width: Floats) -> Floats:
    """Around each Gaussian, and where far neighbours tie: all the error may be made there."""
    apart = np.diff(centre, axis=0) / (width[1:] + width[:-1])  # in deviations of both
    steepness = np.maximum(apart, _FAR) * (1 / width[1:] + 1 / width[:-1])
    ties = (centre[:-1] + apart * width[:-1])[..., None] + _AROUND / steepness[..., None]
    near = gaussian_edges(centre, width)
    ties = np.where(apart[..., None] > _FAR, ties, near[1:, :, :1])
    return np.hstack([*near, *gaussian_edges(centre, 2 * width), *ties])
