"""A finite lot: the sample is known, and only the rest is in doubt."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from howsure.distributions.beta_binomial import BetaBinomials
from howsure.distributions.betas import Betas
from howsure.distributions.lot import LotShares
from howsure.models import binomial
from howsure.models.fit import Fit
from howsure.numerics.arrays import Floats, Ints, Numbers, floats
from howsure.priors.prior import Prior

DRAWN_AT_RANDOM = (
    "The sample was drawn at random from the whole lot, and no unit was drawn twice. The answer "
    "is about this lot alone, not about the process that made it."
)


def fit(prior: Prior, events: Floats, trials: Floats, size: Numbers) -> Fit:
    events, trials, size = floats(events, trials, size)
    return fit_from(partial(binomial.fit, prior), events, trials, events, trials, size)


def fit_from(
    fit_rate: Callable[[Floats, Floats], Fit],
    events: Floats,
    trials: Floats,
    seen: Floats,
    sampled: Floats,
    size: Floats,
) -> Fit:
    """`events` and `trials` are what the sample is worth, and `seen` and `sampled` its counts."""
    design_effect = sampled / (trials + (trials == 0))
    return _in_lot(fit_rate(events, trials), seen, size - sampled, size, design_effect)


def _in_lot(of_rate: Fit, seen: Floats, rest: Floats, size: Floats, design_effect: Floats) -> Fit:
    """A fit of the rate, and each of its checks, turned into one of the lot."""
    assert isinstance(of_rate.posterior, Betas)
    unseen = BetaBinomials.clustered(of_rate.posterior, rest, design_effect)
    lot = seen, rest, size, design_effect
    checks = [
        replace(each, fit=partial(_check_in_lot, each.fit, lot), could_fail=None)
        for each in of_rate.checks
    ]
    return replace(of_rate, posterior=LotShares(seen, unseen, size), checks=checks)


def _check_in_lot(fit_rows: Callable[[Ints], Fit], lot: tuple[Floats, ...], rows: Ints) -> Fit:
    return _in_lot(fit_rows(rows), *(column[rows] for column in lot))
