"""Each segment's posterior under the hierarchical model."""

import math
from functools import partial

import numpy as np
from scipy.special import ndtr

from howsure.counts import Counts
from howsure.distributions.betas import Betas
from howsure.models import binomial, effective
from howsure.models.fit import Check, Demand, Fit, Model, by_rows
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.numerics.beta import Point, lower_tail
from howsure.numerics.least_squares import nonnegative_least_squares
from howsure.priors.hierarchy import Hierarchy, fit_hierarchy, shapes_at
from howsure.priors.new_group import new_group_prior
from howsure.priors.prior import DEFAULT_PRIOR, Pooled, Prior

_ALIKE = "The segments are alike enough that one says something about another."
_OUTLIER_ODDS = 100.0
# Up to this many components across all segments, every node is used.
_AFFORDABLE = 30_000
_TOLERANCE = 3e-4
_PROBED_Z = 0, 0.5, 1, 1.6, 2.2, 2.8, 3.5, 4.3, 5.2, 6.5


def model(counts: Counts, request: Pooled) -> Model:
    events, trials, index = effective.problems(counts)
    hierarchy = fit_hierarchy(*effective.worth(counts), request.spread)
    prior = Prior(new_group_prior(hierarchy).components)
    shared = shared_components(hierarchy.core, events, trials)
    assumptions = (*binomial.assumptions(), _ALIKE)
    fit = partial(_fit, prior, shared)
    return Model(prior, fit, (events, trials), index, assumptions, cost=len(shared.a))


def _fit(prior: Prior, shared: Betas, events: Floats, trials: Floats) -> Fit:
    """An outlier is too unlike the rest to borrow from them, so it is fitted with no prior."""
    posterior, outlier = shared.shifted(events, trials), is_outlier(prior.betas, events, trials)
    posterior.a[:, outlier] = 1 + events[outlier]
    posterior.b[:, outlier] = 1 + (trials - events)[outlier]
    alone = by_rows(partial(binomial.fit, DEFAULT_PRIOR), events, trials)
    reading = "from the segment's own data alone"
    surprised = partial(binomial.is_surprised, prior, events, trials)
    checks = [
        Check("verdict_withheld", reading, alone, Demand.NOT_THE_OPPOSITE),
        Check("verdict_withheld", reading, alone, could_fail=partial(_only_where, outlier)),
        binomial.surprise_check(alone, surprised),
    ]
    return Fit(posterior, checks, columns={"outlier": outlier})


def _only_where(chosen: Bools, rows: Ints, _probability: Floats, _tau: float) -> Bools:
    return chosen[rows]


def is_outlier(prior: Betas, events: Floats, trials: Floats) -> Bools:
    """Where a count is over 100 times likelier under the uniform prior than under `prior`."""
    # A component this light cannot lift a chance anywhere near that bar.
    prior = Betas(*(part[prior.log_weight[:, 0] > np.log(1e-19)] for part in prior))
    return -np.log1p(trials) - prior.log_predictive(events, trials) > math.log(_OUTLIER_ODDS)


def shared_components(fit: Hierarchy, events: Floats, trials: Floats) -> Betas:
    """Components that, `shifted` by a segment's counts, are its posterior.

    The weights stay as they are, since the fit has already seen that segment. For many segments,
    a few nodes are chosen that give the same tails as all of them for the most varied segments.
    """
    full = fit.betas
    if len(fit.weight) * len(events) <= _AFFORDABLE:
        return full
    y, n = _varied_segments(fit, events, trials)
    # With very many segments the parameters are all but known, and their mean alone will do.
    a, b = shapes_at(
        np.append(fit.weight @ fit.centre, fit.centre)[:, None],
        np.append(np.sqrt(fit.weight @ fit.t**2), fit.t)[:, None],
    )
    candidates = Betas(np.zeros(a.shape), a, b).shifted(y, n)
    posterior = full.shifted(y, n)
    rows = [np.ones((len(a), 1)), candidates.a / (candidates.a + candidates.b)]
    for side, exact in ((candidates, posterior), (candidates.mirrored, posterior.mirrored)):
        for z in _PROBED_Z:
            # Staggered, so that similar segments probe different points.
            tail = ndtr(-z - 0.2 * (np.arange(len(y)) % 3))
            rows.append(lower_tail(side.a, side.b, Point.at_logit(exact.logit_guess(tail))))
    columns = np.hstack(rows)
    target = fit.weight @ columns[1:]
    allowed = _TOLERANCE * target + np.where(np.arange(len(target)) > len(y), 3e-7, 0)
    chosen, weights, miss = nonnegative_least_squares((columns / allowed).T, target / allowed, 150)
    if not miss <= 1:
        return full
    return Betas(np.log(weights / weights.sum())[:, None], a[chosen], b[chosen])


def _varied_segments(fit: Hierarchy, events: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """In each band of sizes, the segments with the lowest, middle and highest rates."""
    a, b = shapes_at(fit.weight @ fit.centre, fit.weight @ fit.t)
    size = np.log1p(trials)
    band = ((size - size.min()) / (np.ptp(size) or 1) * 4.999).astype(np.int8)
    rate = (a + events) / (a + b + trials)
    picked = [trials.argmin(), trials.argmax()]
    for members in (np.flatnonzero(band == each) for each in range(5)):
        if members.size:
            rates = rate[members]
            middle = np.abs(rates - a / (a + b)).argmin()
            picked.extend(members[[rates.argmin(), middle, rates.argmax()]])
    index = np.unique(picked)
    return events[index], trials[index]
