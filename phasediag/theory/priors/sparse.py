"""Priors that are 0 but for a share `density` of the entries."""

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Floats, Ints
from phasediag.theory.checks import SMALLEST, as_floats, require
from phasediag.theory.laws.law import LOG_ROOT_TWO_PI
from phasediag.theory.numerics.fixed_rules import REACH, midpoint_rule, safe_step
from phasediag.theory.priors.prior import Errors, Prior, mixing_entropy

_BOTH_SIDES = 2 * np.exp(-LOG_ROOT_TWO_PI)


class Sparse(Prior):
    """Normal with probability `density`, and otherwise 0."""

    def __init__(self, density: ArrayLike) -> None:
        share = _as_density(density)
        self.mean = zero = np.zeros(share.shape)
        self.components = np.array([[1 - share, share], [zero, zero], [zero, share**-0.5]])

    def errors(self, snr: Floats, information: bool) -> Errors:
        """Averages over x ~ N(0, g), g = r/density. The entry is not 0 with odds exp(x²/2 − L)."""
        empty, density = self.components[0]
        g = snr / density
        bar = np.log(np.maximum(empty, 1e-100) / density) + np.log1p(g) / 2  # L
        tie = 2 * np.maximum(bar, 0)  # x² of even odds
        # While q is small it needs its own integral. Later, all but the tie is in closed form.
        faint = 14 * g < tie + 1
        decay, known = -0.5 / g, 1.0 * ~faint

        def integrands(row: Ints, x: Floats) -> list[Floats]:
            x2 = x * x
            weight, against = np.exp(x2 * decay[row]), np.exp(bar[row] - x2 / 2)
            present = 1 / (1 + against)
            seen = present * x2
            missed = seen * against
            variance2 = present * np.square(1 + missed) - known[row]
            values = [weight * seen, weight * missed, weight * variance2]
            if information:
                values.append(weight * (np.log1p(against) + against * np.log1p(1 / against)))
            return values

        # In x², the integrand of q ends with N(0, g) past the tie, or with N(0, g)·exp(x²/2).
        # The others end as the odds leave even, or with N(0, g).
        end_of_q = np.minimum(tie + REACH**2 * g, REACH**2 * g / np.maximum(1 - g, 1e-9))
        end_of_doubt = np.minimum(tie + REACH**2, REACH**2 * g)
        high = np.sqrt(np.where(faint, end_of_q, end_of_doubt))
        pole = np.sqrt(np.hypot(bar, np.pi) - bar)  # Im x where the odds are −1
        step = safe_step(pole, np.sqrt(g / (1 + g)))
        sums = midpoint_rule(integrands, 3 + information, np.zeros_like(g), high, step)
        seen, missed, variance2, *doubt = sums * _BOTH_SIDES / np.sqrt(g)
        q, v = np.where(faint, seen, g - missed) / (1 + g), (1 + missed) / (1 + g)
        rate = (variance2 + known) / (1 + g) / (density + snr)
        if not information:
            return Errors(q, v, rate, np.empty(0))
        gained = density * (np.log1p(g) / 2 - doubt[0]) + mixing_entropy(self.components[0])
        return Errors(q, v, rate, gained)


class SparseBinary(Prior):
    """±1/√`density` with probability `density`, and otherwise 0."""

    def __init__(self, density: ArrayLike) -> None:
        share = _as_density(density)
        self.mean = zero = np.zeros(share.shape)
        size = share**-0.5
        self.components = np.array(
            [[1 - share, share / 2, share / 2], [zero, size, -size], [zero] * 3]
        )

    @np.errstate(divide="ignore")  # the density may be 1
    def errors(self, snr: Floats, information: bool) -> Errors:
        """Integrals over y ≥ 0. The atoms lie at 0 and ±D, and are weighed against that at +D."""
        empty, half, _ = self.components[0]
        distance = np.sqrt(snr / (2 * half))  # D
        bar = np.log(empty / half) + distance * distance / 2  # ln of the odds of 0, at y = 0

        def integrands(row: Ints, y: Floats) -> list[Floats]:
            lead = distance[row] * y
            zero, minus = np.exp(np.clip(bar[row] - lead, -600, 300)), np.exp(-2 * lead)
            total = 1 + minus + zero
            weight = np.exp(np.square(y - distance[row]) / -2)
            spread = (zero * (1 + minus) + 4 * minus) / total
            error = weight * spread
            values = [
                weight * np.square(np.expm1(-2 * lead)) / total,
                error,
                error * spread / total,
            ]
            if information:
                rest = np.log1p(minus + zero) * (1 + minus) + 2 * lead * minus
                values.append(weight * (zero * np.log1p((1 + minus) / zero) + rest))
            return values

        tie = np.maximum(bar, 0) / distance  # the y at which 0 and +D are as likely
        faint = (tie > distance + 1.5) | (distance < 0.5)  # q is small, and needs its own integral
        low, end_of_doubt, end_of_q = _window(distance, bar, tie)
        high = np.where(faint, end_of_q, end_of_doubt)
        pole = np.arccos(-np.exp(np.minimum(bar - np.log(2), 0))) / distance  # Im y where p is 0
        sums = midpoint_rule(integrands, 3 + information, low, high, safe_step(pole, 1))
        q, v, variance2, *doubt = sums * _BOTH_SIDES / 2
        gained = mixing_entropy(self.components[0]) - 2 * half * doubt[0] if doubt else np.empty(0)
        return Errors(np.where(faint, q, 1 - v), v, variance2 / (2 * half), gained)


def _window(distance: Floats, bar: Floats, tie: Floats) -> tuple[Floats, Floats, Floats]:
    """The y at which the integrands start, those of the doubt end, and that of q ends."""
    low = np.maximum(distance - np.hypot(np.maximum(distance - tie, 0), REACH), 0)
    past_zero = np.sqrt(np.maximum(tie * tie + REACH**2 + 2 * np.minimum(bar, 0), 0))
    past_minus = np.hypot(distance, REACH) - distance
    past_plus = distance + np.minimum(distance + REACH, np.hypot(tie - distance, REACH))
    return low, np.maximum(past_zero, past_minus), past_plus


def _as_density(density: ArrayLike) -> Floats:
    share = as_floats("density", density)
    require("density", share, (share > 0) & (share <= 1), "above 0 and at most 1")
    require("density", share, share >= SMALLEST, f"at least {SMALLEST:g}")
    return share
