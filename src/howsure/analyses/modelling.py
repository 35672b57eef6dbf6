"""Which model the data and options ask for. Estimates, decisions and segments take any of them."""

from dataclasses import dataclass, replace

from howsure.counts import Counts
from howsure.errors import InputError
from howsure.models import binomial
from howsure.models.effective import with_row_checks
from howsure.models.fit import Model
from howsure.priors.prior import Pooled, Prior
from howsure.results.designs import assumptions

MAX_SEGMENTS = 50_000_000


@dataclass(frozen=True)
class Problem:
    """The data, and all that is known of how they came about. It lacks only a prior."""

    counts: Counts

    def __post_init__(self) -> None:
        if len(self.counts) > MAX_SEGMENTS:
            raise InputError(
                f"There are {len(self.counts):,} segments, and the limit is {MAX_SEGMENTS:,}. "
                "Group by fewer columns, or take a part with --where."
            )

    @property
    def is_plain(self) -> bool:
        """Whether the counts are independent trials, as far as anyone has said."""
        return self.counts.effective is None

    def model(self, prior: Prior | Pooled) -> Model:
        if isinstance(prior, Pooled):
            from howsure.models import pooled

            model = pooled.model(self.counts, prior)
        else:
            model = binomial.model(self.counts, prior)
        model = replace(model, assumptions=assumptions(self.counts.effective, model.assumptions))
        return with_row_checks(model, self.counts.checks, model.fit_to)
