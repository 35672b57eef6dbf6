"""Independent trials at one constant rate."""

from collections.abc import Callable
from functools import partial

import numpy as np

from howsure.counts import Counts
from howsure.models.effective import problems
from howsure.models.fit import Check, Demand, Fit, Model, by_rows
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.priors.conflict import surprises
from howsure.priors.prior import DEFAULT_PRIOR, Prior

INDEPENDENT = (
    "The trials are independent. Retries, duplicates, or many trials from one customer or unit "
    "make the answer look surer than it is."
)
CONSTANT = (
    "The rate did not change while the data were gathered, and will hold where the answer is used."
)
RECORDED_RIGHTLY = (
    "The outcomes are recorded correctly, and the trials were not picked by their outcome."
)
LARGE_POPULATION = (
    "The trials are a small part of all that could be tried. For a large share of a finite lot, "
    "the answer is more cautious than it need be."
)
_PRIOR_CAME_FIRST = "The prior was chosen before the data were seen, and applies to this rate."


def assumptions(*priors: Prior) -> tuple[str, ...]:
    about_priors = [_PRIOR_CAME_FIRST] * any(prior.is_informative for prior in priors)
    return INDEPENDENT, CONSTANT, RECORDED_RIGHTLY, LARGE_POPULATION, *about_priors


def model(counts: Counts, prior: Prior) -> Model:
    events, trials, index = problems(counts)
    cost = len(prior.components)
    return Model(prior, partial(fit, prior), (events, trials), index, assumptions(prior), cost)


def fit(prior: Prior, events: Floats, trials: Floats) -> Fit:
    posterior, checks = prior.betas.updated(events, trials), []
    if prior.unpadded is not None:
        unpadded = prior.without_padding(posterior, events, trials)
        checks.append(padding_check(prior, Fit(unpadded), unpadded.smallest_shape))
    if prior.is_informative:
        alone = by_rows(partial(fit, DEFAULT_PRIOR), events, trials)
        surprised = partial(is_surprised, prior, events, trials)
        checks.append(surprise_check(alone, surprised))
    return Fit(posterior, checks, has_prior=not prior.is_default)


def is_surprised(prior: Prior, events: Floats, trials: Floats, rows: Ints) -> Bools:
    return surprises(prior, events[rows], trials[rows])


def padding_check(prior: Prior, unpadded: Fit, smallest_shape: Floats | None = None) -> Check:
    """Pseudo-counts that nobody stated may not decide."""
    reading = (
        "from the data alone, without the default flat prior"
        if prior.is_default
        else "without the outcome that was added to make the history usable"
    )
    bound = None if smallest_shape is None else partial(_padding_could_matter, smallest_shape)
    return Check("verdict_withheld", reading, partial(_rows_of, unpadded), could_fail=bound)


def surprise_check(
    without_prior: Callable[[Ints], Fit], surprised: Callable[[Ints], Bools]
) -> Check:
    """A prior that the data surprise may not pass a gate that the data alone would not."""
    return Check(
        "carried_by_prior", "with no prior", without_prior, Demand.ALSO_SUPPORTED, applies=surprised
    )


def _rows_of(whole: Fit, rows: Ints) -> Fit:
    return Fit(whole.posterior.take(rows))


def _padding_could_matter(
    smallest_shape: Floats, rows: Ints, probability: Floats, tau: float
) -> Bools:
    """Lowering shapes by 1 or less, to no less than 2, takes a probability q to at most 2 sqrt(q).

    That follows from the Cauchy-Schwarz inequality. With two groups it is 4 sqrt(q).
    """
    near: Bools = 16 * np.minimum(probability, 1 - probability) + 1e-14 >= min(tau, 1 - tau) ** 2
    return near | (smallest_shape[rows] < 2)
