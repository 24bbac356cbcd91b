"""Where to look for the loops of α(r): in small steps of both ln r and ln z.

The prior's features are smooth in ln r and the law's in ln z. For a discrete prior z grows as
exp(cr), so neither scale will do alone.
"""

import numpy as np

from phasediag.arrays import Floats, Ints
from phasediag.theory.batch import distinct
from phasediag.theory.laws.law import SCAN_STEP, SCAN_TAIL, Law
from phasediag.theory.priors.prior import Channel, Prior
from phasediag.theory.priors.table import Table

_PAST = 2.5  # in ln z: a prior's growth keeps a law's features alive for longer
_LEAST_STOP = 12  # in ln z: a discrete prior's growth is then large enough to show any hard edge
_APART = 4096  # more than the range of any logarithm, so that the priors' nodes sort as one array
_TAIL = np.rint(SCAN_TAIL / SCAN_STEP).astype(int)


def scan_nodes(law: Law, prior: Prior, table: Table | None) -> tuple[Floats, Channel, Ints]:
    """r and the channel at the nodes, which models with one prior share, and each model's nodes.

    Those are indices shaped (models, nodes), and a short row repeats its last.
    """
    priors, which = _distinct(prior, law.size)
    law_start, law_stop = law.features()
    prior_start, prior_stop = priors.features()
    discrete = priors.continuous_weight == 0
    law_stop = np.maximum(law_stop + _PAST, _LEAST_STOP * (discrete[which] & _may_be_sharp(law)))
    start = np.floor(np.minimum(law_start, prior_start[which]) / SCAN_STEP).astype(int)
    tail = start[:, None] + _TAIL
    # A small mean moves the first maximum of α(r) down to about its size.
    hint = law.mean_square + np.square(priors.mean)[which]
    hinted = np.flatnonzero(hint)
    peak = (np.log(hint[hinted]) / 2 + 1.5 * law_start[hinted]) / SCAN_STEP + start[hinted]
    tail[hinted, 0] = np.minimum(tail[hinted, 0], peak)

    # z is at least r, and a discrete prior's ln z grows in proportion to r.
    longest = law_stop.max()
    top = np.where(discrete, prior_stop + np.log1p(longest / 5), np.maximum(prior_stop, longest))
    lowest = np.full(priors.size, start.max())
    np.minimum.at(lowest, which, start)
    owner, step = _ranges(lowest, np.ceil(top / SCAN_STEP).astype(int) + 1)

    def channel(owner: Ints, snr: Floats) -> Floats:
        return np.array((table or priors.take(owner)).channel(snr)[:2])

    coarse = np.exp(step * SCAN_STEP)
    owner, snr, values = _refined(owner, coarse, channel, longest)
    by_snr, by_odds = owner * _APART + np.log([snr, values[0]])
    by_odds = np.maximum.accumulate(by_odds)

    offset = which * _APART
    first = by_snr.searchsorted(offset + (start - 1e-6) * SCAN_STEP)
    last = np.maximum(
        by_snr.searchsorted(np.arange(priors.size) * _APART + prior_stop)[which],
        by_odds.searchsorted(offset + law_stop),
    )
    limit = by_odds.searchsorted(np.arange(priors.size) * _APART + np.log(law.max_odds)) - 1
    last = np.maximum(np.minimum(last, limit[which]), first)
    body = np.minimum(first[:, None] + np.arange((last - first).max() + 1), last[:, None])

    # The tail's few nodes lie on the same lattice, far apart.
    span = 1 - tail.min()
    keys = which[:, None] * span - tail
    used = np.zeros(priors.size * span, dtype=bool)
    used[keys] = True
    tail_owner, depth = np.divmod(np.flatnonzero(used), span)
    tail_snr = np.exp(-depth * SCAN_STEP)
    index = np.hstack([snr.size - 1 + np.cumsum(used)[keys], body])
    odds, growth = np.hstack([values, channel(tail_owner, tail_snr)])
    return np.append(snr, tail_snr), Channel(odds, growth, np.empty(0)), index


def _may_be_sharp(law: Law) -> bool:
    return law.max_odds < 1e100


def _distinct(prior: Prior, count: int) -> tuple[Prior, Ints]:
    """The different priors of `count` models, and which of them each has."""
    if not prior.shape:
        return prior.flat(), np.zeros(count, dtype=int)
    first, which = distinct(*prior.components.reshape(-1, count))
    return prior.take(first), which


def _ranges(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """The row and the value of every number in each row's range."""
    counts = stop - start
    row = np.arange(counts.size).repeat(counts)
    return row, np.arange(row.size) - (np.cumsum(counts) - stop)[row]


def _refined(owner, snr, channel, stop):
    """The nodes with more between them where ln z takes long steps below `stop`."""
    values = channel(owner, snr)
    log_odds = np.log(values[0])
    parts = np.ceil(np.diff(log_odds, append=0) / (1.2 * SCAN_STEP))
    parts = np.where((log_odds < stop) & (np.diff(owner, append=-1) == 0), parts, 1)
    before, part = _ranges(np.ones(snr.size, dtype=int), np.maximum(parts, 1).astype(int))
    between = snr[before] * (1 + np.expm1(SCAN_STEP) * part / parts[before])
    return (
        np.insert(owner, before + 1, owner[before]),
        np.insert(snr, before + 1, between),
        np.insert(values, before + 1, channel(owner[before], between), axis=1),
    )
