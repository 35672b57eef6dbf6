"""A finite lot: the sample is known, and only the rest is in doubt."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from howsure.counts import Counts
from howsure.distributions.beta_binomial import BetaBinomials
from howsure.distributions.betas import Betas
from howsure.distributions.lot import LotShares
from howsure.models import binomial
from howsure.models.fit import Fit, Model
from howsure.numerics.arrays import Floats, Ints, Numbers, floats
from howsure.priors.prior import Prior

_THIS_LOT = "The answer is about this lot alone, not about the process that made it."
_AT_RANDOM = "The sample was drawn at random from the whole lot, and no unit was drawn twice."


def assumptions(of_rate: Sequence[str], *, is_clustered: bool = False) -> list[str]:
    of_a_process = binomial.INDEPENDENT, binomial.CONSTANT, binomial.LARGE_POPULATION
    own = _THIS_LOT if is_clustered else f"{_AT_RANDOM} {_THIS_LOT}"
    return [own, *(each for each in of_rate if each not in of_a_process)]


def model(of_rate: Model, counts: Counts, sizes: Ints) -> Model:
    """Any model of the rate, turned into one of each segment's lot."""
    first, index = of_rate.distinct_with(sizes)
    worth = (column[of_rate.index[first]] for column in of_rate.data)
    lots = floats(counts.event_counts[first], counts.trial_counts[first], sizes[first])
    assumed = assumptions(of_rate.assumptions, is_clustered=counts.effective is not None)
    fit_to = partial(fit_from, of_rate.fit_to)
    return Model(of_rate.prior, fit_to, (*worth, *lots), index, assumed, of_rate.cost)


def fit(prior: Prior, events: Floats, trials: Floats, size: Numbers | Ints) -> Fit:
    events, trials, sizes = floats(events, trials, size)
    return fit_from(partial(binomial.fit, prior), events, trials, events, trials, sizes)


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
    checks = [replace(each, fit=partial(_check_in_lot, each.fit, lot)) for each in of_rate.checks]
    return replace(of_rate, posterior=LotShares(seen, unseen, size), checks=checks)


def _check_in_lot(fit_rows: Callable[[Ints], Fit], lot: tuple[Floats, ...], rows: Ints) -> Fit:
    return _in_lot(fit_rows(rows), *(column[rows] for column in lot))
