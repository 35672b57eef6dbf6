"""Whether the data surprise a prior."""

import numpy as np

from howsure.distributions.betas import Betas
from howsure.distributions.fitted import FittedBetas
from howsure.numerics.arrays import Bools, Floats
from howsure.numerics.beta import Point
from howsure.numerics.predictive import binomial_at_most
from howsure.priors.prior import Prior

SURPRISING = 0.01
"""A `conflict` under this is a surprise to the prior."""


def conflict(prior: Prior, events: Floats, trials: Floats) -> Floats:
    """The smaller tail of the prior predictive at the observed count, that count included."""
    found = _smaller_tail(betas := prior.betas, events, trials)
    if isinstance(betas, FittedBetas):
        return betas.corrected(found, found < betas.least_trusted, _smaller_tail, events, trials)
    return found


def _smaller_tail(prior: Betas, events: Floats, trials: Floats) -> Floats:
    # Effective counts are fractional, and a predictive distribution is of whole ones.
    events, trials = np.round(events), np.round(trials)
    fewer = prior.predictive_at_most(events, trials)
    return np.minimum(fewer, prior.mirrored.predictive_at_most(trials - events, trials))


def reported_conflicts(prior: Prior, events: Floats, trials: Floats) -> list[float | None]:
    """`conflict` as results give it: None for a prior that claims nothing."""
    if not prior.is_informative:
        return [None] * len(events)
    return list(conflict(prior, events, trials).tolist())


def surprises(prior: Prior, events: Floats, trials: Floats) -> Bools:
    """Where `conflict` is under 1%, sparing the exact figure where a bound rules that out."""
    surprising = np.zeros(len(events), dtype=bool)
    if not prior.is_informative:
        return surprising
    low, high = (Point.at(end) for end in prior.betas.central_interval(0.95))
    fewer = binomial_at_most(events, trials, low)
    more = binomial_at_most(trials - events, trials, high.mirrored)
    possible = 0.025 * np.minimum(fewer, more) < SURPRISING
    surprising[possible] = (
        _smaller_tail(prior.betas, events[possible], trials[possible]) < SURPRISING
    )
    return surprising
