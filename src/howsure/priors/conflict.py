"""Whether the data surprise a prior."""

import numpy as np

from howsure.distributions.betas import Betas
from howsure.distributions.fitted import FittedBetas
from howsure.numerics.arrays import CHUNK, Bools, Floats, in_chunks
from howsure.numerics.beta import Point
from howsure.numerics.predictive import binomial_at_most
from howsure.priors.prior import Prior

SURPRISING = 0.01
"""A `conflict` under this is a surprise to the prior."""

_LEVELS = np.array([1, 3, 6, 8, 9, 9.6, 10.4, 11, 13, 17, 25, 40, 70, 120, 200, 350, 600]) / 1000


def conflict(prior: Prior, events: Floats, trials: Floats) -> Floats:
    """The smaller tail of the prior predictive at the observed count, that count included."""
    found = _smaller_tail(betas := prior.betas, events, trials)
    if isinstance(betas, FittedBetas):
        return betas.corrected(found, found < betas.least_trusted, _smaller_tail, events, trials)
    return found


def _smaller_tail(prior: Betas, events: Floats, trials: Floats) -> Floats:
    # Effective counts are fractional, and a predictive distribution is of whole ones.
    events, trials = np.round(events), np.round(trials)
    is_low, tail = events < prior.mean * trials, np.ones(len(events))
    sides = (prior, events, is_low), (prior.mirrored, trials - events, ~is_low)
    # The two tails add up to over 1, so the second is needed only if the first is over a half.
    for is_first in (True, False):
        for side, counts, is_smaller in sides:
            if (rows := (is_smaller == is_first) & (tail > 0.5)).any():
                found = side.predictive_at_most(counts[rows], trials[rows])
                tail[rows] = np.minimum(tail[rows], found)
    return tail


def reported_conflicts(prior: Prior, events: Floats, trials: Floats) -> list[float | None]:
    """`conflict` as results give it: None for a prior that claims nothing."""
    if not prior.is_informative:
        return [None] * len(events)
    return list(conflict(prior, events, trials).tolist())


def surprises(prior: Prior, events: Floats, trials: Floats) -> Bools:
    """Where `conflict` is under 1%, sparing the exact figure where bounds settle it."""
    if not prior.is_informative:
        return np.zeros(len(events), dtype=bool)
    events, trials = np.round(events), np.round(trials)
    too_few = _are_too_few(prior.betas, events, trials)
    return too_few | _are_too_few(prior.betas.mirrored, trials - events, trials)


def _are_too_few(prior: Betas, events: Floats, trials: Floats) -> Bools:
    """So few events get less likely as the rate rises, so the prior's quantiles give bounds."""
    at = Point.at_logit(prior.take(np.zeros(len(_LEVELS), int)).logit_quantile(_LEVELS))
    screen = int(np.searchsorted(_LEVELS, 0.025))
    least = _LEVELS[screen] * binomial_at_most(events, trials, Point(*(x[screen] for x in at)))
    found: Bools = least < SURPRISING

    def settled(events: Floats, trials: Floats) -> tuple[Bools]:
        chances = binomial_at_most(events[:, None], trials[:, None], at)
        steps = np.diff(_LEVELS, prepend=0, append=1)
        surely: Bools = steps[0] + chances @ steps[1:] < SURPRISING
        unsure = ~surely & (chances @ steps[:-1] < SURPRISING)
        surely[unsure] = prior.predictive_at_most(events[unsure], trials[unsure]) < SURPRISING
        return (surely,)

    size = max(CHUNK // max(len(prior.a), len(_LEVELS)), 1)
    (found[found],) = in_chunks(settled, events[found], trials[found], size=size)
    return found
