"""The rate now, as a model that estimates, decisions and segments can take."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from howsure.counts import Counts
from howsure.distributions.betas import Betas, ImproperBetas
from howsure.effective import Effective
from howsure.models import binomial
from howsure.models.effective import row_check
from howsure.models.fit import Check, Fit, Model
from howsure.models.trend.course import Course
from howsure.numerics.arrays import Floats, Ints
from howsure.priors.prior import DEFAULT_PRIOR

_STEPS = (
    "The rate holds steady between changes, or lately drifts in a line. It has no weekly or "
    "seasonal pattern, other than one that the periods are long enough to average."
)
_COMPLETE = "The latest periods are complete: their events have had as long to show as the rest."


def model(courses: Sequence[Course], totals: Counts) -> Model:
    """A problem for each course. Its events and trials are those since the last change."""
    prior = courses[0].given_prior
    since = [each.series.counts(each.last_start, len(each.events)) for each in courses]
    index = np.arange(len(courses))
    others = (each for each in binomial.assumptions(prior) if each != binomial.CONSTANT)
    assumptions = _STEPS, _COMPLETE, *(x for x in others if x != binomial.LARGE_POPULATION)
    data = *np.array(since, np.float64).T, index.astype(np.float64)
    cost = max(len(each.now.a) for each in courses)
    return Model(prior, partial(_fit, courses, totals), data, index, assumptions, cost)


def _fit(
    all_courses: Sequence[Course], totals: Counts, events: Floats, trials: Floats, index: Floats
) -> Fit:
    segments = index.astype(np.int64)
    courses = [all_courses[each] for each in segments]
    prior, checks = courses[0].given_prior, []

    def check(code: str, reading: str, now: Callable[[Course], Betas], advice: str = "") -> Check:
        return Check(code, reading, partial(_fit_by, now, courses), advice=advice)

    if prior.is_default:
        # The default prior is centred on these same data, so it may not decide either.
        reading = "from the data alone, without the default prior"
        checks.append(check("verdict_withheld", reading, Course.without_padding))
        checks.append(check("verdict_withheld", "with a flat prior", Course.under_flat_prior))
    elif prior.unpadded is not None:
        reading = "without the outcome that was added to make the history usable"
        checks.append(check("verdict_withheld", reading, Course.without_padding))
    if prior.is_informative:
        surprised = partial(binomial.is_surprised, prior, events, trials)
        checks.append(binomial.surprise_check(partial(_without_prior, courses), surprised))
    reading = "the data fit both a slow drift and sudden steps, and read the other way"
    checks.append(check("step_or_drift", reading, Course.by_other_shape, "More periods will tell."))
    reading = "allowing for how much the periods vary"
    advice = "Leave out --change, or add --independent."
    checks.append(check("overdispersed", reading, Course.allowing_for_spread, advice))
    for design in totals.checks:
        checks.append(row_check(design, partial(_fit_under, design, totals, courses, segments)))
    return Fit(Betas.joined(*(each.now for each in courses)), checks, not prior.is_default)


def _fit_by(now: Callable[[Course], Betas], courses: Sequence[Course], rows: Ints) -> Fit:
    parts = [now(courses[row]) for row in rows]
    kind = ImproperBetas if any(isinstance(each, ImproperBetas) for each in parts) else Betas
    return Fit(kind.joined(*parts))


def _without_prior(courses: Sequence[Course], rows: Ints) -> Fit:
    alone = [replace(courses[row], given_prior=DEFAULT_PRIOR) for row in rows]
    return model(alone, Counts(0, 0)).fit()


def _fit_under(
    design: Effective, totals: Counts, courses: Sequence[Course], segments: Ints, rows: Ints
) -> Fit:
    """The latest trials are taken to be worth as much, each, as the design finds all of them."""
    overall = design.trials / np.maximum(totals.trial_counts, 1)

    def worth_of(effective: Floats, counted: Ints) -> Floats:
        # Where none was seen, a line still has the half that keeps it finite.
        return np.where(effective > 0, effective / np.maximum(counted, 1), overall)

    events = worth_of(design.events, totals.event_counts)
    others = worth_of(design.trials - design.events, totals.trial_counts - totals.event_counts)
    worth = ((courses[row], segments[row]) for row in rows)
    return Fit(Betas.joined(*(each.discounted(events[i], others[i]) for each, i in worth)))
