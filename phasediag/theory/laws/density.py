"""A law of the user's own, given by its density."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Bools, Floats
from phasediag.errors import InputError
from phasediag.theory.laws.density_support import smooth_pieces
from phasediag.theory.laws.law import LOG_ROOT_TWO_PI, Smoothed
from phasediag.theory.laws.near_normal import hermite_moments
from phasediag.theory.laws.unlabelled import UnlabelledLaw
from phasediag.theory.numerics.quadrature import gaussian_edges, nodes_and_weights

_ROUNDING = 1e-11  # of a moment found by quadrature
_CHUNK = 64  # values of t at a time, to stay in the cache


class Density(UnlabelledLaw):
    """P*(λ) proportional to `pdf(λ)` between `low` and `high`. `pdf` takes and returns arrays.

    It may have kinks and jumps, but must be bounded.
    """

    max_odds = 1e12
    _margin_noise = 1e-9

    def __init__(
        self, pdf: Callable[[Floats], ArrayLike], low: float = -np.inf, high: float = np.inf
    ) -> None:
        if not low < high:
            raise InputError(f"low is {low} and high is {high}. Give low below high.")
        try:
            np.broadcast_to(pdf(np.full(2, np.clip(0.5, low, high))), 2)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the density failed on an array ({error}). Give a function of NumPy arrays, such "
                "as a distribution's `.pdf`, or wrap yours in `numpy.vectorize`."
            ) from None
        self._given, self._bounds, self._mass = pdf, (low, high), 1.0
        self._edges = smooth_pieces(self._pdf, low, high)
        x, weights = nodes_and_weights(self._edges[:-1], np.diff(self._edges))
        self._mass = (weights * self._pdf(x)).sum()
        self._moments = (hermite_moments(x, -1) * weights * self._pdf(x)).sum(axis=(1, 2))
        self._moments[:4][np.abs(self._moments[:4]) < _ROUNDING] = 0
        self.mean, self.excess = np.array(self._moments[0]), np.array(2 * self._moments[1])

    def _pdf(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):  # it is probed far into its tails
            values = np.broadcast_to(np.asarray(self._given(x), dtype=float), x.shape)
        return values / self._mass

    def smoothed(self, t: Floats, odds: Floats) -> Smoothed:
        t, odds = np.broadcast_arrays(t, odds)
        flat = np.array([t.ravel(), odds.ravel()])
        parts = [
            self._posterior(*flat[:, i : i + _CHUNK]) for i in range(0, max(t.size, 1), _CHUNK)
        ]
        return Smoothed(*np.hstack(parts).reshape(3, *t.shape))

    def _posterior(self, t: Floats, odds: Floats) -> Floats:
        """ln p, u and u′ from the mass, mean and variance of λ given t."""
        noise = 1 / (1 + odds)
        r = np.sqrt(odds * noise)
        low, high = self._edges[[0, -1]]
        centre = np.clip(t / r, low, high)
        window = np.clip(gaussian_edges(centre, 1 / np.sqrt(odds)), low, high)
        edges = np.sort(np.hstack([window, np.tile(self._edges, (t.size, 1))])).T
        x, weights = nodes_and_weights(edges[:-1].ravel(), np.diff(edges, axis=0).ravel())
        x, weights = x.reshape(-1, t.size), (weights * self._pdf(x)).reshape(-1, t.size)
        exponent = np.where(weights > 0, (t - r * x) ** 2 / (-2 * noise), -np.inf)
        top = exponent.max(axis=0)
        weights *= np.exp(exponent - top)
        mass = weights.sum(axis=0)
        mean = (weights * x).sum(axis=0) / mass
        variance = (weights * (x - mean) ** 2).sum(axis=0) / mass
        log_p = top + np.log(mass / np.sqrt(noise)) - LOG_ROOT_TWO_PI
        return np.array([log_p, r * (mean - r * t) / noise, odds * (variance / noise - 1)])

    def edges(self, odds: Floats) -> Floats:
        centres = np.multiply.outer(self._edges, np.sqrt(odds / (1 + odds)))
        return np.hstack(list(gaussian_edges(centres, 1 / np.sqrt(1 + odds))))

    def finest(self) -> Floats:
        return np.full(self.shape, np.clip(np.diff(self._edges).min() / 10, 0.01, 0.3))

    def hermite_moments(self) -> Floats:
        return np.multiply.outer(self._moments, np.ones(self.shape))

    def departure(self) -> Floats:
        return np.full(self.shape, max(np.abs(self._edges).max(), 1))

    def _fine_grid(self) -> Floats:
        steps = np.linspace(self._edges[:-1], self._edges[1:], 1024, endpoint=False)
        return np.append(steps.T, self._edges[-1])

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        x = self._fine_grid()
        below = np.append(0, np.cumsum(np.diff(x) * self._pdf((x[1:] + x[:-1]) / 2)))
        return np.interp(rng.random(count) * below[-1], below, x)

    @property
    def is_normal(self) -> Bools:
        x = self._fine_grid()[1:-1]
        return np.full(
            self.shape,
            np.abs(self._pdf(x) - np.exp(-x * x / 2 - LOG_ROOT_TWO_PI)).max() < _ROUNDING,
        )

    def has_single_well(self) -> Bools:
        x = self._fine_grid()
        x[[0, -1]] += [-1e-9, 1e-9]  # where the density ends abruptly, V* has a wall
        with np.errstate(divide="ignore", invalid="ignore"):
            inside = (x >= self._bounds[0]) & (x <= self._bounds[1])
            rise = np.diff(np.log(np.where(inside, self._pdf(x), 0)) + x * x / 2)
        signs = np.sign(rise[np.abs(rise) > _ROUNDING])
        return np.full(self.shape, np.count_nonzero(np.diff(signs)) == 1)
