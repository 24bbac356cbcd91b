"""The rising stretches of α(q), which are the stable solutions of Eq. 17."""

from typing import NamedTuple

import numpy as np

from phasediag.arrays import Bools, Floats, Ints, each_at
from phasediag.theory.laws.law import Curve, Law
from phasediag.theory.numerics.roots import bracket_all, midpoint, solve

STEP_TOLERANCE = 1e-6  # of Newton's last step in ln z, which leaves an error of its square
_STEPS = 200


class Branches(NamedTuple):
    """Both ends of rising stretches, as z and α. For whole laws: (branches, laws), NaN-padded."""

    z_low: Floats
    alpha_low: Floats
    z_high: Floats
    alpha_high: Floats

    def pick(self, *index: int | slice | Ints) -> "Branches":
        return Branches(*(array[index] for array in self))

    @property
    def loops(self) -> Ints:
        return np.count_nonzero(~np.isnan(self.z_low[1:]), axis=0)


class Loops(NamedTuple):
    """The laws of a flat batch whose α(q) has a loop, and their branches."""

    where: Ints
    branches: Branches
    failed: Ints


def find_loops(law: Law) -> Loops:
    """Find every turning point of α(q). Maxima and minima alternate, and end the branches."""
    suspects = np.flatnonzero(law.may_loop)
    row, odds, alpha, failed = _turning_points(law.take(suspects))
    starts = np.flatnonzero(np.diff(row, prepend=-1))
    counts = np.diff(starts, append=row.size)
    where = suspects[row[starts]]

    # The ends of a law's branches are q = 0, its turning points and q = 1, in that order.
    columns = np.arange(where.size)
    z, a = np.full((2, counts.max(initial=2) + 2, where.size), np.nan)
    looped = law.take(where)
    z[0], a[0] = 0, looped.alpha_c
    for turn in range(len(z) - 2):
        has = counts > turn
        at = np.minimum(starts + turn, row.size - 1)
        np.copyto(z[turn + 1], odds[at], where=has)
        np.copyto(a[turn + 1], alpha[at], where=has)
    z[counts + 1, columns], a[counts + 1, columns] = np.inf, looped.alpha_perfect
    a[counts, columns] = np.minimum(a[counts, columns], looped.alpha_perfect)  # against rounding
    return Loops(where, Branches(z[::2], a[::2], z[1::2], a[1::2]), suspects[failed])


def _turning_points(law: Law) -> tuple[Ints, Floats, Floats, Ints]:
    """The law, z and α of each turning point in order, and the laws where the search failed."""
    if not law.size:
        return np.empty(0, int), np.empty(0), np.empty(0), np.empty(0, int)

    def slope(row: Ints, position: Floats) -> Floats:
        return law.take(row).slope(position)

    nodes, values = law.scan()
    brackets = bracket_all(slope, nodes, values)
    row, turning = brackets.row, law.take(brackets.row)
    odds = turning.odds_at(solve(slope, brackets, tolerance=1e-6))
    alpha = turning.curve(odds).alpha
    failed = row[np.isnan(alpha)]
    if np.isnan(values.sum()):
        failed = np.union1d(failed, np.flatnonzero(np.isnan(values).any(axis=1)))

    # α(q) may fall from its very start, or to its very end.
    for column, side, z in ((0, "left", 0), (-1, "right", np.inf)):
        falling = np.flatnonzero(values[:, column] < 0)
        if falling.size:
            at, ends = np.searchsorted(row, falling, side), law.take(falling)  # type: ignore[call-overload]
            row, odds = np.insert(row, at, falling), np.insert(odds, at, z)
            alpha = np.insert(alpha, at, ends.alpha_perfect if z else ends.alpha_c)
    return row, odds, alpha, failed


def all_branches(law: Law, loops: Loops) -> Branches:
    """The branches of every law in a flat batch. Those with no loop have one."""
    ends = np.full((4, len(loops.branches.z_low), law.size), np.nan)
    ends[:, 0] = np.broadcast_arrays(0, law.alpha_c, np.inf, law.alpha_perfect)
    ends[:, :, loops.where] = loops.branches
    return Branches(*ends)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def newton_step(branch: Branches, z: Floats, curve: Curve, target: Floats) -> Floats:
    """A better z for α = target, taking α − α_low to be a power of z − z_low.

    That holds at q = 0, at a minimum and toward q = 1 alike, and never steps off the low end.
    """
    rise, run = curve.alpha - branch.alpha_low, z - branch.z_low
    exponent = rise * z / (curve.margin * curve.alpha * run)
    return branch.z_low + run * np.exp(exponent * np.log((target - branch.alpha_low) / rise))


def invert(law: Law, branch: Branches, alpha: Floats) -> Floats:
    """z at which one branch of each law reaches α; its nearer end if it does not; NaN if lost."""
    odds = np.where(alpha <= branch.alpha_low, branch.z_low, branch.z_high)
    left = np.flatnonzero((alpha > branch.alpha_low) & (alpha < branch.alpha_high))
    law, branch, alpha = law.take(left), branch.pick(left), alpha[left]
    low, high = branch.z_low, np.minimum(branch.z_high, law.max_odds)
    z = first_guess(law, branch, alpha)
    for count in range(_STEPS):
        if not left.size:
            return odds
        curve = law.curve(z)
        below = curve.alpha < alpha
        low, high = np.where(below, z, low), np.where(below, high, z)
        better = newton_step(branch, z, curve, alpha)
        going: Bools = ~(np.abs(better - z) <= STEP_TOLERANCE * (z - branch.z_low))
        wild = np.flatnonzero(going & ~((better > low) & (better < high) & (count % 8 < 7)))
        better[wild] = np.clip(midpoint(low[wild], high[wild]), z[wild] / 1e3, z[wild] * 1e3)
        going[wild] = high[wild] - low[wild] > 1e-12 * high[wild] + 1e-20
        better[np.isnan(curve.alpha)] = np.nan
        going &= ~np.isnan(better)
        z = better
        if not going.all():
            odds[left] = z
            keep = np.flatnonzero(going)
            law, branch = law.take(keep), branch.pick(keep)
            left, alpha, low, high, z = each_at(keep, left, alpha, low, high, z)
    odds[left] = np.nan
    return odds


def first_guess(law: Law, branch: Branches, alpha: Floats) -> Floats:
    """z from the growth of α at the branch's low end, kept short of its high end."""
    with np.errstate(divide="ignore", invalid="ignore"):
        growth = alpha / branch.alpha_low - 1
        from_zero = np.where(law.mean == 0, growth / (1 + law.excess), alpha * law.mean**2)
        run = np.where(branch.z_low > 0, branch.z_low * (np.sqrt(2 * growth) + growth), from_zero)
    room = np.minimum(branch.z_high, law.max_odds) - branch.z_low
    return branch.z_low + np.clip(run, 1e-20, 0.7 * room)
