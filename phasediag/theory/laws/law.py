"""What the theory needs from a distribution along the hidden axis."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import prod
from typing import ClassVar, NamedTuple, Self

import numpy as np

from phasediag.arrays import Bools, Floats, Ints
from phasediag.errors import InputError
from phasediag.theory.laws.near_normal import REACH, faint_integrals
from phasediag.theory.numerics.quadrature import gaussian_edges, integrate, panels
from phasediag.theory.numerics.roots import bracket_all

LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2
_SCAN_STEP = 0.5  # in ln z
_SCAN_TAIL = np.array([-15, -9, -5, -2.5, -1])  # toward q = 0, where α(q) is a short power series


class Smoothed(NamedTuple):
    """The density p = φX of t = Rλ + √(1 − q)·noise, with u = (ln X)′ and its derivative."""

    log_p: Floats
    u: Floats
    du: Floats


class Curve(NamedTuple):
    """α of Eq. 17, the margin d ln α/d ln z of Eq. 20 and, if asked for, E_p[ln X]."""

    alpha: Floats
    margin: Floats
    information: Floats


class Law(ABC):
    """A batch of distributions P*(λ), Eq. 2.

    A subclass gives the moments and the abstract methods. The others follow from those, and take
    a flat batch with one value of z a law.
    """

    mean: Floats
    """⟨λ⟩, exactly 0 where it is only rounding error."""
    excess: Floats
    """Δ = ⟨λ²⟩ − 1, likewise."""

    _batched: ClassVar[tuple[str, ...]] = ("mean", "excess")  # attributes that end in batch axes
    max_odds: ClassVar[float] = 1e15  # beyond this, R is 1
    batch_size: ClassVar[int] = 256  # laws whose thresholds are best found together
    _margin_noise: ClassVar[float] = 1e-11

    @abstractmethod
    def smoothed(self, t: Floats, odds: Floats) -> Smoothed:
        """ln p, u and u′ at t, for the overlap with these odds. Everything broadcasts."""

    @abstractmethod
    def edges(self, odds: Floats) -> Floats:
        """Edges of panels that cover p and show its features, on a new last axis."""

    @abstractmethod
    def finest(self) -> Floats:
        """The size of the law's smallest feature."""

    @abstractmethod
    def hermite_moments(self) -> Floats:
        """⟨He_n(λ)⟩/n! for the series of `faint`, on a new first axis."""

    @abstractmethod
    def departure(self) -> Floats:
        """A length whose powers bound the growth of those moments."""

    @abstractmethod
    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        """Draws of λ from a single law."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.excess.shape

    @property
    def size(self) -> int:
        return self.excess.size

    def flat(self, shape: tuple[int, ...] | None = None) -> Self:
        """The batch along one axis, broadcast to `shape` first if that is given."""
        full = self.shape if shape is None else shape
        new_axes = (1,) * (len(full) - len(self.shape))

        def flatten(array: Floats) -> Floats:
            lead = array.shape[: array.ndim - len(self.shape)]
            array = np.broadcast_to(array.reshape(lead + new_axes + self.shape), lead + full)
            return array.reshape(*lead, prod(full))

        return self._map(flatten)

    def single(self) -> Self:
        """This law with no batch axes, for what takes one law at a time."""
        if self.size != 1:
            raise InputError(f"this takes one law, not a batch of {self.size}. Loop over them.")
        return self.flat()._map(lambda array: array[..., 0])

    def take(self, index: Ints) -> Self:
        """Some laws of a flat batch."""
        return self._map(lambda array: array.take(index, axis=-1))

    def _map(self, change: Callable[[Floats], Floats]) -> Self:
        law = object.__new__(type(self))
        vars(law).update(vars(self), **{name: change(vars(self)[name]) for name in self._batched})
        return law

    @property
    def alpha_c(self) -> Floats:
        """Where the overlap leaves 0 along Eq. 17."""
        with np.errstate(divide="ignore", over="ignore"):
            return np.where(self.mean == 0, 1 / self.excess**2, 0)

    @property
    def alpha_perfect(self) -> Floats:
        """The limit of α(q) at q = 1. It is finite only if the law has point masses."""
        return np.full(self.shape, np.inf)

    @property
    def is_normal(self) -> Bools:
        """Whether this is the standard normal, which hides the axis completely."""
        return np.zeros(self.shape, dtype=bool)

    @property
    def is_symmetric(self) -> Bools:
        """Whether λ and −λ are alike, so that the axis has no sign."""
        moments = self.hermite_moments()
        return (np.abs(moments[::2]) <= 1e-12 * np.abs(moments[1::2]).max(axis=0)).all(axis=0)

    @property
    def may_loop(self) -> Bools:
        """False where α(q) is known to rise all the way."""
        return ~self.is_normal

    def curve(self, odds: Floats, information: bool = False) -> Curve:
        """Eqs. 17 and 20, and the data's part of the free entropy."""
        faint = odds / (1 + odds) * self.departure() ** 2 < REACH**2
        near, far = np.flatnonzero(faint), np.flatnonzero(~faint)
        integrals = np.zeros((3, self.size))
        if near.size:
            integrals[:, near] = faint_integrals(self.take(near).hermite_moments(), odds[near])
        if far.size:
            integrals[: 2 + information, far] = self.take(far)._integrals(odds[far], information)
        u2, du2, log_x = integrals
        return Curve(odds * odds / (1 + odds) / u2, 1 - du2 / u2 / (1 + odds), log_x)

    def _integrals(self, odds: Floats, information: bool) -> Floats:
        """E_p[u²], E_p[u′²] and, if asked for, E_p[ln X]."""

        def integrands(row: Ints, t: Floats) -> list[Floats]:
            log_p, u, du = self.take(row).smoothed(t, odds[row])
            p = np.exp(log_p)
            return [p * u * u, p * du * du] + ([_divergence(t, log_p)] if information else [])

        edges = self.edges(odds)
        if information:
            edges = np.hstack([edges, gaussian_edges(0, np.ones(self.size))])
        return integrate(integrands, *panels(edges), self.size)

    def slope(self, position: Floats) -> Floats:
        """A smooth function with the sign of dα/dq, at a position on the scan's own scale."""
        # Without the allowance, rounding error would put loops in a level stretch of α(q).
        allowance = self._margin_noise + 1e-15 * np.sqrt(position) * self.departure()
        return (self.curve(position).margin + allowance) * (1 + 1 / position)

    def odds_at(self, position: Floats) -> Floats:
        """z at a position on the scan's own scale."""
        return position

    def features(self) -> tuple[Floats, Floats]:
        """ln z from where the law's widest feature starts to show to where its finest is sharp."""
        stop = np.minimum(4 - 2 * np.log(np.minimum(self.finest(), 1)), np.log(self.max_odds))
        return -3 - 2 * np.log(np.maximum(self.departure(), 1)), stop

    def scan(self) -> tuple[Floats, Floats]:
        """Positions close enough to show every loop, and `slope` there, as (laws, nodes)."""
        start, stop = self.features()
        last = np.ceil((stop - start) / _SCAN_STEP)
        steps = np.minimum(np.arange(last.max() + 1), last[:, None])
        tail = np.exp(start[:, None] + _SCAN_TAIL)
        # A small mean moves the first maximum of α(q) down to q ≈ |⟨λ⟩|.
        peak = np.abs(self.mean) * np.exp(1.5 * start)
        tail[:, 0] = np.where(peak > 0, np.minimum(tail[:, 0], peak), tail[:, 0])
        nodes = np.hstack([tail, np.exp(start[:, None] + _SCAN_STEP * steps)])
        return nodes, self._slope_on(nodes)

    def _slope_on(self, nodes: Floats) -> Floats:
        """`slope` on rows of nodes, of which the short ones repeat their last."""
        new = np.diff(nodes, prepend=0) > 0
        values = self.take(np.nonzero(new)[0]).slope(nodes[new])
        return values[np.cumsum(new) - 1].reshape(nodes.shape)

    def has_single_well(self) -> Bools:
        """Whether V* has one stationary point, and so V_opt has at every R."""
        odds = np.full(self.size, self.max_odds)
        edges = np.sort(self.edges(odds))
        inside = np.linspace(edges[:, :-1], edges[:, 1:], 8, endpoint=False, axis=-1)
        # Stationary points are born at λ = 0 in a symmetric law, or come in from infinity.
        outward = np.geomspace(1e-4 * np.minimum(self.finest(), 1), 1e7, 32, axis=-1)
        nodes = np.hstack([inside.reshape(self.size, -1), outward, -outward])
        nodes = np.sort(np.where(nodes == 0, outward[:, :1], nodes))  # u(0) may be only rounding
        values = self.smoothed(nodes.T, odds).u.T
        found = bracket_all(lambda row, t: self.take(row).smoothed(t, odds[row]).u, nodes, values)
        return np.bincount(found.row, minlength=self.size) == 1


def _divergence(t: Floats, log_p: Floats) -> Floats:
    """p·ln X − p + φ. It integrates to E_p[ln X], and is never negative, so nothing cancels."""
    log_phi = -t * t / 2 - LOG_ROOT_TWO_PI
    log_x = log_p - log_phi
    less = np.expm1(-np.abs(log_x))
    larger = np.exp(np.maximum(log_p, log_phi))
    return larger * np.where(log_x > 0, log_x + less, log_x * (1 + less) - less)


def to_overlap(odds: Floats) -> Floats:
    """R from z = R²/(1 − R²), which may be 0 or infinite."""
    with np.errstate(divide="ignore"):
        return 1 / np.sqrt(1 + 1 / odds)


def to_odds(overlap: Floats) -> Floats:
    """z = R²/(1 − R²)."""
    return overlap * overlap / ((1 - overlap) * (1 + overlap))
