"""Where two branches have equal free entropy: the first-order transition of Gibbs learning."""

from typing import NamedTuple

import numpy as np

from phasediag.arrays import Bools, Floats, Ints
from phasediag.theory.branches import STEP_TOLERANCE, Branches, first_guess, invert, newton_step
from phasediag.theory.laws.law import Curve, Law
from phasediag.theory.numerics.roots import Brackets, solve

_THIN = 0.05  # in ln z: across a narrower loop, the change in Φ is mostly rounding error
_CUBIC = 1e-3  # and across this, that in α is
_QUICK_STEPS = 12
_BEYOND = (np.sqrt(3) - 1) / 2  # loop widths from a cubic's turning points to its equal areas


class Crossing(NamedTuple):
    """α of equal Φ and z on both branches. α is infinite if there is none, and NaN if lost."""

    alpha: Floats
    z_from: Floats
    z_to: Floats


def prior_entropy(odds: Floats) -> Floats:
    """(q + ln(1 − q))/2, the part of Φ that does not depend on the data."""
    return (odds / (1 + odds) - np.log1p(odds)) / 2


def bayes_jumps(law: Law, branches: Branches) -> tuple[Crossing, Ints]:
    """Each jump of the Bayesian overlap and the branch it lands on, as (jumps, laws)."""
    count = len(branches.z_low)
    jumps = np.full((3, count - 1, law.size), np.inf)
    landing = np.zeros((count - 1, law.size), dtype=int)
    loops = branches.loops
    jumps[:, 0], landing[0] = _single_loop(law, branches.pick(0), branches.pick(1)), 1

    # The rest climb from branch to branch, each time to the one that first overtakes.
    left = np.flatnonzero((loops > 1) | np.isnan(jumps[0, 0]))
    jumps[:, 0, left] = np.inf
    here = np.zeros(left.size, dtype=int)
    for step in range(count - 1):
        for other in range(step + 1, count):
            able = (here < other) & (other <= loops[left])
            at = left[able]
            found = _crossing(law.take(at), branches.pick(here[able], at), branches.pick(other, at))
            first = (found.alpha <= jumps[0, step, at]) | np.isnan(found.alpha)
            first &= ~np.isinf(found.alpha)
            jumps[:, step, at[first]] = np.array(found)[:, first]
            landing[step, at[first]] = other
        left = left[np.isfinite(jumps[0, step, left])]
        here = landing[step, left]
    return Crossing(*jumps), landing


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _single_loop(law: Law, lower: Branches, upper: Branches) -> Floats:
    """Newton's method on α and both z at once: quick, but NaN where it strays or cannot serve."""
    found = np.full((3, law.size), np.nan)
    left = np.flatnonzero(
        ~_is_thin(lower, upper) & np.isfinite(upper.z_low) & np.isinf(upper.z_high)
    )
    law, lower, upper = law.take(left), lower.pick(left), upper.pick(left)
    z_from, z_to = _guess_ends(lower, upper)
    for _ in range(_QUICK_STEPS):
        if not left.size:
            break
        # On q = 0 there is nothing to compute, and many laws jump from there.
        moving = np.flatnonzero(z_from)
        start = law.take(moving).curve(z_from[moving], information=True)
        end = law.curve(z_to, information=True)
        cost, gain = -prior_entropy(z_to), end.information
        cost[moving] += prior_entropy(z_from[moving])
        gain[moving] -= start.information
        alpha = np.minimum(cost / gain, upper.alpha_high)

        new_from = _step_lower(law, lower, z_from, moving, start, alpha)
        new_to = _step_upper(law, upper, z_to, end, alpha)
        change = np.abs(new_to - z_to) / z_to + np.abs(new_from - z_from) / (1e-3 * z_to + z_from)
        going = ~(change <= STEP_TOLERANCE)
        z_from, z_to = new_from, new_to
        if not going.all():
            done, keep = np.flatnonzero(~going), np.flatnonzero(going)
            for result, value in zip(found, (alpha, z_from, z_to), strict=True):
                result[left[done]] = value[done]
            law, lower, upper = law.take(keep), lower.pick(keep), upper.pick(keep)
            left, z_from, z_to = left[keep], z_from[keep], z_to[keep]
    found[2, found[2] == law.max_odds] = np.inf
    return found


def _is_thin(lower: Branches, upper: Branches) -> Bools:
    return upper.z_low < np.exp(_THIN) * lower.z_high


def _thin_loop(law: Law, lower: Branches, upper: Branches) -> Floats:
    """By equal areas, which need no Φ: 1/α_G is the mean of 1/α over ln z, weighted by q²."""
    nodes = (1 + np.array([[-1], [-np.sqrt(3 / 7)], [0], [np.sqrt(3 / 7)], [1]])) / 2
    weights = np.array([9, 49, 64, 49, 9])  # Lobatto's rule, whose nodes include the ends
    turns = np.log([lower.z_high, upper.z_low])
    width = turns[1] - turns[0]
    ends = turns + np.array([[-1], [1]]) * width * _BEYOND
    tiled = law.take(np.tile(np.arange(law.size), nodes.size))
    for _ in range(3):
        z = np.exp(ends[0] + nodes * (ends[1] - ends[0]))
        along, margin = (array.reshape(z.shape) for array in tiled.curve(z.ravel())[:2])
        q2 = np.square(z / (1 + z))
        alpha = (weights @ q2) / (weights @ (q2 / along))
        ends += (alpha / along - 1)[[0, -1]] / np.where(width > _CUBIC, margin[[0, -1]], np.inf)
    return np.array([np.clip(alpha, upper.alpha_low, lower.alpha_high), *np.exp(ends)])


def _guess_ends(lower: Branches, upper: Branches) -> tuple[Floats, Floats]:
    """Those of a cubic, bent to suit wide loops."""
    z_2, z_1 = lower.z_high, upper.z_low
    width = 2 * (z_1 - z_2) / (z_1 + z_2)
    beyond = width * _BEYOND
    z_from = z_2 * np.maximum(1 - beyond * (1 + 0.4 * width), 0.05)
    from_zero = 4 * lower.alpha_low > 3 * upper.alpha_low + lower.alpha_high
    return np.where(from_zero, 0, z_from), z_1 * (1 + beyond * (1 + width * width / 4))


def _step_lower(
    law: Law, lower: Branches, z: Floats, moving: Ints, curve: Curve, alpha: Floats
) -> Floats:
    """The lower branch's next z: 0 below the onset, and short of the maximum."""
    better = np.zeros_like(z)
    branch = lower.pick(moving)
    step = newton_step(branch, z[moving], curve, np.maximum(alpha[moving], branch.alpha_low))
    better[moving] = np.fmin(step, (3 * branch.z_high + z[moving]) / 4)
    leaving = np.flatnonzero((z == 0) & (alpha > lower.alpha_low))
    if leaving.size:
        better[leaving] = first_guess(law.take(leaving), lower.pick(leaving), alpha[leaving])
    return better


def _step_upper(law: Law, upper: Branches, z: Floats, curve: Curve, alpha: Floats) -> Floats:
    """The last branch's next z, within a few times the present one."""
    better = newton_step(upper, z, curve, alpha)
    better = np.fmin(np.fmax(better, (3 * upper.z_low + z) / 4), 30 * z)
    # With point masses the branch ends upright, where Φ grows without bound.
    better[(alpha == upper.alpha_high) & (z > 100 * upper.z_low)] = np.inf
    return np.minimum(better, law.max_odds)


def _crossing(law: Law, lower: Branches, upper: Branches) -> Crossing:
    """The sure way, for any two branches: bracket α, and solve both branches at each trial."""
    found = np.full((3, law.size), np.inf)
    low, high = upper.alpha_low, np.minimum(lower.alpha_high, upper.alpha_high)
    is_thin = _is_thin(lower, upper)
    thin = np.flatnonzero(is_thin)
    if thin.size:
        found[:, thin] = _thin_loop(law.take(thin), lower.pick(thin), upper.pick(thin))
    row = np.flatnonzero((low <= high) & ~is_thin)
    if not row.size:
        return Crossing(*found)

    def both_ends(row: Ints, alpha: Floats) -> list[Floats]:
        return [invert(law.take(row), branch.pick(row), alpha) for branch in (lower, upper)]

    def advantage(row: Ints, alpha: Floats) -> Floats:
        """Φ of the upper branch less that of the lower, in units of α."""
        z_from, z_to = (np.clip(z, 1e-10, law.max_odds) for z in both_ends(row, alpha))
        start, end = (law.take(row).curve(z, information=True) for z in (z_from, z_to))
        gain = end.information - start.information
        return alpha - (prior_entropy(z_from) - prior_entropy(z_to)) / gain

    low = low[row]
    f_low = advantage(row, low)
    high = np.minimum(high[row], 2 * (low + np.abs(f_low)) * 1e3)
    f_high = advantage(row, high)
    upright = np.isinf(upper.z_high[row]) & (high == upper.alpha_high[row]) & (f_high <= 0)
    alpha = np.where(upright, high, np.where(np.isnan(f_low + f_high), np.nan, np.inf))
    inside = (f_low < 0) & (f_high > 0)
    brackets = Brackets.between(row, low, f_low, high, f_high).take(inside)
    alpha[inside] = solve(advantage, brackets, tolerance=1e-10)
    found[0, row] = alpha
    crossed = np.isfinite(alpha)
    found[1:, row[crossed]] = both_ends(row[crossed], alpha[crossed])
    return Crossing(*found)
