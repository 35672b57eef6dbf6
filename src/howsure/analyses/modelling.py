"""Which model the data and options ask for, and the figures that every result of a model has."""

from dataclasses import dataclass, replace
from functools import partial

from howsure.counts import Counts
from howsure.distributions.interval import IntervalChoice
from howsure.effective import Effective
from howsure.errors import InputError
from howsure.models import binomial, lot
from howsure.models.effective import with_row_checks
from howsure.models.fit import Check, Fit, Model
from howsure.models.imperfect_test import SAME_ACCURACY, ImperfectTest
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.priors.conflict import surprises
from howsure.priors.prior import Pooled, Prior
from howsure.results.designs import EffectiveCounts, assumptions
from howsure.results.result import NotInJson, Result, figure

MAX_SEGMENTS = 50_000_000
MAX_LOTS = 100_000
MAX_TESTED = 2000
"""Of the segments that differ in their counts: each is a search, or an integral, of its own."""


@dataclass(frozen=True)
class Problem:
    """The data, and all that is known of how they came about. It lacks only a prior."""

    counts: Counts
    lot: Ints | None = None
    """The size of each segment's lot."""
    test: ImperfectTest | None = None

    def __post_init__(self) -> None:
        check_size(len(self.counts), MAX_SEGMENTS, "segments")

    @property
    def is_binomial(self) -> bool:
        """Whether the posterior is just the prior, updated by what the counts are worth."""
        return self.lot is None and self.test is None

    @property
    def is_plain(self) -> bool:
        """Whether each further trial would be one independent look at the outcome."""
        return self.counts.effective is None and self.test is None

    @property
    def has_outlook(self) -> bool:
        """Whether it can be worked out what further trials would bring."""
        return self.is_binomial or self.is_plain

    def model(self, prior: Prior | Pooled) -> Model:
        if isinstance(prior, Prior):
            model = binomial.model(self.counts, prior)
        elif self.test:
            raise InputError(
                "Segments cannot be pooled under --sensitivity and --specificity. Give --prior a "
                "belief of its own, such as robust(beta(3, 97)), or leave it out.",
                option="prior",
            )
        else:
            from howsure.models import pooled

            model = pooled.model(self.counts, prior)
        if design := self.counts.effective:
            model = replace(model, assumptions=assumptions(design, model.assumptions))
        if self.lot is not None:
            model = lot.model(model, self.counts, self.lot)
            work = len(model.data[0])
            check_size(work, MAX_LOTS // model.cost, "different lots under this prior")
        if self.test:
            most = MAX_TESTED * 20 // max(model.cost, 20)
            check_size(len(model.data[0]), most, "different counts to correct for the test")
            assumed = [
                SAME_ACCURACY if each == binomial.RECORDED_RIGHTLY else each
                for each in model.assumptions
            ]
            model = replace(model, fit_to=partial(self.test.fit, model.prior), assumptions=assumed)
        return with_row_checks(model, self.counts.checks)

    def row_checks(self, fit: Fit) -> list[tuple[Effective, Check]]:
        """Each design that the rows suggest, with its check. Those come last in a fit."""
        designs = self.counts.checks
        return list(zip(designs, fit.checks[len(fit.checks) - len(designs) :], strict=True))

    def surprises(self, prior: Prior, events: Floats, trials: Floats) -> Bools:
        return (self.test.surprises if self.test else surprises)(prior, events, trials)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelResult(Result):
    """With segments, the counts are their sums."""

    problem: NotInJson[Problem]
    model: NotInJson[Model]
    choice: NotInJson[IntervalChoice]

    @figure
    def level(self) -> float:
        return self.choice.level

    @figure
    def interval(self) -> str:
        return self.choice.kind

    @figure
    def prior(self) -> Prior:
        """When pooled, that of a new segment."""
        return self.model.prior

    @figure
    def events(self) -> float:
        """A whole number, but for partial credit."""
        counts = self.problem.counts
        return _total(counts.event_counts) if counts.credit is None else float(counts.credit.sum())

    @figure
    def trials(self) -> int:
        return _total(self.problem.counts.trial_counts)

    @figure
    def units(self) -> int | None:
        """The items, clusters or strata, counted in each segment."""
        return None if not self.design or self.design.units is None else _total(self.design.units)

    @figure
    def effective(self) -> EffectiveCounts | None:
        """What the trials are worth, in independent ones."""
        if not self.design:
            return None
        return EffectiveCounts(float(self.design.events.sum()), float(self.design.trials.sum()))

    @property
    def design(self) -> Effective | None:
        return self.problem.counts.effective


def _total(counts: Ints) -> int:
    """In parts, since the most segments at the most trials would overflow 64 bits."""
    return sum(int(counts[i : i + 10**6].sum()) for i in range(0, len(counts), 10**6))


def check_size(size: int, most: int, what: str) -> None:
    if size > most:
        raise InputError(
            f"There are {size:,} {what}, and the limit is {most:,}. Group by fewer columns, or "
            "take a part with --where."
        )
