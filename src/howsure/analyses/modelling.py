"""Which model the data and options ask for. Estimates, decisions and segments take any of them."""

from dataclasses import dataclass, replace
from functools import partial

from howsure.counts import Counts
from howsure.errors import InputError
from howsure.models import binomial, lot
from howsure.models.effective import with_row_checks
from howsure.models.fit import Model
from howsure.models.imperfect_test import SAME_ACCURACY, ImperfectTest
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.priors.conflict import surprises
from howsure.priors.prior import Pooled, Prior
from howsure.results.designs import assumptions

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

    def surprises(self, prior: Prior, events: Floats, trials: Floats) -> Bools:
        return (self.test.surprises if self.test else surprises)(prior, events, trials)


def check_size(size: int, most: int, what: str) -> None:
    if size > most:
        raise InputError(
            f"There are {size:,} {what}, and the limit is {most:,}. Group by fewer columns, or "
            "take a part with --where."
        )
