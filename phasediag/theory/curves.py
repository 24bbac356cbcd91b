"""Learning curves: the overlap against α, and the quantities along them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Bools, Floats, Ints
from phasediag.errors import PhasediagError
from phasediag.theory.branches import Branches, all_branches, find_loops, invert
from phasediag.theory.checks import as_alpha, as_floats, as_overlap, require
from phasediag.theory.laws.law import Curve, Law, to_odds, to_overlap
from phasediag.theory.maxwell import bayes_jumps, prior_entropy


@dataclass(frozen=True)
class LearningCurves:
    """Overlaps R, shaped as the laws and α broadcast together."""

    r_opt: Floats
    """The largest solution of Eq. 17. Below α_G it is metastable."""
    r_bayes: Floats
    """The solution with the largest free entropy, which no estimator beats."""
    r_amp: Floats
    """The solution reached from R = 0, with no hint of the axis."""
    r_pca: Floats
    """Variance learning."""
    converged: Bools


@dataclass(frozen=True)
class Jump:
    """A discontinuity of one learning curve."""

    curve: Literal["r_opt", "r_bayes", "r_amp"]
    alpha: float
    r_from: float
    r_to: float


def learning_curves(law: Law, alpha: ArrayLike) -> LearningCurves:
    """The four learning curves at α = P/N."""
    which, alphas = np.broadcast_arrays(np.arange(law.size).reshape(law.shape), as_alpha(alpha))
    found = curves_of(law.flat(), which.ravel(), alphas.ravel())
    return LearningCurves(*(array.reshape(which.shape)[()] for array in vars(found).values()))


def curves_of(laws: Law, which: Ints, alpha: Floats) -> LearningCurves:
    """The curves of `laws[which]` at each α, finding the branches of each law only once."""
    branches, bayes_from, amp_after, lost = _switches(laws)
    opt, bayes, amp = np.zeros((3, alpha.size), dtype=int)
    for branch in range(1, len(bayes_from)):
        opt[alpha >= branches.alpha_low[branch, which]] = branch
        bayes[alpha >= bayes_from[branch, which]] = branch
        exists = ~np.isnan(branches.z_low[branch, which])
        amp[exists & (alpha > amp_after[branch - 1, which])] = branch

    def overlap(branch: Ints, at: Ints) -> Floats:
        on = branches.pick(branch[at], which[at])
        return to_overlap(invert(laws.take(which[at]), on, alpha[at]))

    r_opt = overlap(opt, np.arange(alpha.size))
    r_amp, apart = r_opt.copy(), np.flatnonzero(amp != opt)
    r_amp[apart] = overlap(amp, apart)
    r_bayes = np.where(bayes == opt, r_opt, r_amp)
    apart = np.flatnonzero((amp < bayes) & (bayes < opt))
    r_bayes[apart] = overlap(bayes, apart)
    converged = ~(lost[which] | np.isnan(r_opt + r_bayes + r_amp))
    return LearningCurves(r_opt, r_bayes, r_amp, pca_overlap(laws.excess[which], alpha), converged)


def _switches(laws: Law) -> tuple[Branches, Floats, Floats, Bools]:
    """The branches; α at which Bayes takes each, and AMP leaves each; and which laws are lost."""
    loops = find_loops(laws)
    branches = all_branches(laws, loops)
    jump, landing = bayes_jumps(laws.take(loops.where), loops.branches)
    lost = np.zeros(laws.size, dtype=bool)
    lost[loops.where] = np.isinf(jump.alpha[0]) | np.isnan(jump.alpha).any(axis=0)
    lost[loops.failed] = True
    bayes_from = np.full(branches.z_low.shape, np.inf)  # α from which each branch is the Bayesian
    for alphas, branch in zip(jump.alpha, landing, strict=True):
        bayes_from[branch, loops.where] = alphas
    # With no hint, a branch is reached once α has passed the tops of all before it.
    amp_after = np.maximum.accumulate(branches.alpha_high)
    return branches, bayes_from, amp_after, lost


def hard_ranges(laws: Law) -> tuple[Floats, Floats]:
    """Where each range of α with `r_amp` below `r_bayes` starts and stops, as (ranges, laws)."""
    _, bayes_from, amp_after, _ = _switches(laws)
    exists = bayes_from[1:] < amp_after[:-1]
    return np.where(exists, bayes_from[1:], np.nan), np.where(exists, amp_after[:-1], np.nan)


def pca_overlap(excess: Floats, alpha: Floats) -> Floats:
    """R of the eigenvector of extreme variance: q = (αΔ² − 1)/(αΔ² + Δ) above α = 1/Δ²."""
    signal = alpha * excess * excess
    return np.sqrt(
        np.divide(signal - 1, signal + excess, out=np.zeros_like(signal), where=signal > 1)
    )


def hebb_overlap(mean: Floats, alpha: Floats) -> Floats:
    """R of the patterns' sum: q = α⟨λ⟩²/(1 + α⟨λ⟩²)."""
    return to_overlap(alpha * mean * mean)


def branches_of(law: Law) -> Branches:
    """The rising stretches of a single law's α(q), in order."""
    law = law.single().flat()
    loops = find_loops(law)
    if loops.failed.size:
        raise PhasediagError("the integrals of this law did not converge.")
    return all_branches(law, loops).pick(slice(1 + loops.branches.loops.sum()))


def jumps(law: Law) -> list[Jump]:
    """Every jump of `r_opt`, `r_bayes` and `r_amp` of a single law, by curve and then by α."""
    branches, law = branches_of(law), law.flat()
    if len(branches.z_low) == 1:
        return []
    z_low, alpha_low, z_high, alpha_high = (array[:, 0] for array in branches)

    def jump(curve: Literal["r_opt", "r_bayes", "r_amp"], alpha: float, *ends: float) -> Jump:
        return Jump(curve, float(alpha), *to_overlap(np.array(ends)).tolist())

    def on(branch: int, alpha: float) -> float:
        return invert(law, branches.pick(branch), np.array([alpha]))[0]

    found, here = [], 0
    for branch in range(1, len(z_low)):
        if (alpha := alpha_low[branch]) < alpha_low[branch + 1 :].min(initial=np.inf):
            found.append(jump("r_opt", alpha, on(here, alpha), z_low[branch]))
            here = branch
    for alpha, z_from, z_to in np.array(bayes_jumps(law, branches)[0])[..., 0].T:
        if not np.isinf(alpha):
            found.append(jump("r_bayes", alpha, z_from, z_to))
    here = 0
    for branch in range(1, len(z_low)):
        if alpha_high[branch] > (alpha := alpha_high[here]) or branch == len(z_low) - 1:
            if np.isfinite(alpha):
                found.append(jump("r_amp", alpha, z_high[here], on(branch, alpha)))
            here = branch
    return found


def alpha_at(law: Law, overlap: ArrayLike) -> Floats:
    """α at which Eq. 17 has this overlap R, on any branch."""
    return _along(law, as_overlap("overlap", overlap)).alpha


def stability_margin(law: Law, overlap: ArrayLike) -> Floats:
    """Either side of Eq. 20 at this overlap R. The solution is stable where it is positive."""
    return _along(law, as_overlap("overlap", overlap)).margin


def free_entropy(law: Law, overlap: ArrayLike, alpha: ArrayLike) -> Floats:
    """Φ = α·E_p[ln X] + (q + ln(1 − q))/2 of Gibbs learning, at q = R²."""
    r = as_floats("overlap", overlap)
    require("overlap", r, (r >= 0) & (r < 1), "at least 0 and below 1")
    information = _along(law, np.where(r > 0, r, 0.5), information=True).information
    return as_alpha(alpha) * np.where(r > 0, information, 0) + prior_entropy(to_odds(r))


@np.errstate(divide="ignore", invalid="ignore")  # the standard normal has α = ∞ and no margin
def _along(law: Law, overlap: Floats, information: bool = False) -> Curve:
    shape = np.broadcast_shapes(law.shape, overlap.shape)
    found = law.flat(shape).curve(np.broadcast_to(to_odds(overlap), shape).ravel(), information)
    alpha, margin, log_x = found
    return Curve(
        alpha.reshape(shape), margin.reshape(shape), log_x.reshape(shape) if information else log_x
    )
