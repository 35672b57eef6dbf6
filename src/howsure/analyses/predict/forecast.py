"""From a model of the rate to the events in trials to come."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from howsure.analyses.modelling import MAX_LOTS, Problem, check_size
from howsure.counts import Counts
from howsure.distributions.base import Distribution
from howsure.distributions.beta_binomial import BetaBinomials
from howsure.distributions.betas import Betas
from howsure.distributions.interval import IntervalChoice
from howsure.effective import Effective
from howsure.lazy import lazy
from howsure.models.effective import worth
from howsure.models.fit import Check, Fit, Model
from howsure.numerics.arrays import Floats, Ints
from howsure.priors.prior import Pooled, Prior


class PredictionRequest(NamedTuple):
    """What is asked of a count."""

    choice: IntervalChoice
    at_most: int | None
    at_least: int | None
    cost_each: float | None

    def ends(self, count: Distribution, trials: Floats | float) -> tuple[Floats, Floats]:
        lower, upper, _ = self.choice.of(count)
        return lower, upper * trials if self.choice.kind == "lower" else upper

    def probability(self, count: Distribution) -> Floats | None:
        if self.at_most is not None:
            return count.below(self.at_most, inclusive=True)
        return None if self.at_least is None else count.above(self.at_least, inclusive=True)


@dataclass(frozen=True, eq=False)
class Forecast:
    """Segments that are alike in their counts and their trials to come are worked out once."""

    counts: Counts
    model: Model
    sizes: Ints
    pooled: Pooled | None
    first: Ints
    """A segment of each distinct kind."""
    index: Ints
    """Each segment's kind."""

    @classmethod
    def of(cls, problem: Problem, prior: Prior | Pooled, sizes: Ints) -> Self:
        model = problem.model(prior)
        first, index = model.distinct_with(sizes)
        check_size(len(first), MAX_LOTS // model.cost, "different segments to predict")
        pooled = prior if isinstance(prior, Pooled) else None
        return cls(problem.counts, model, sizes, pooled, first, index)

    @lazy
    def fit(self) -> Fit:
        return self.model.fit(self.model.index[self.first])

    @lazy
    def events(self) -> BetaBinomials:
        return self._under(self.fit, self.counts.effective)

    @property
    def mean(self) -> float:
        """Of the events in all segments together."""
        return float(self.events.mean[self.index].sum())

    @lazy
    def row_checks(self) -> list[tuple[Effective, Check, BetaBinomials]]:
        """The events under each design that the rows suggest."""
        designs, rows = self.counts.checks, np.arange(len(self.first))
        checks = self.fit.checks[len(self.fit.checks) - len(designs) :]
        pairs = zip(designs, checks, strict=True)
        return [(design, check, self._under(check.fit(rows), design)) for design, check in pairs]

    def jointly(self, kinds: slice) -> BetaBinomials:
        """Pooled segments' events, with a component for each value of what the segments share.

        `events` may have fewer components, which are right for each segment but not for a sum.
        """
        counts = (column[self.model.index[self.first[kinds]]] for column in self.model.data[:2])
        rate, alone = self._shared.shifted(*counts), self.fit.columns["outlier"][kinds]
        for shape, own in ((rate.a, self.events.rate.a), (rate.b, self.events.rate.b)):
            shape[:, alone] = own[0, kinds][alone]
        return BetaBinomials(rate, self.events.trials[kinds])

    @lazy
    def _shared(self) -> Betas:
        from howsure.priors.hierarchy import fit_hierarchy

        assert self.pooled
        return fit_hierarchy(*worth(self.counts), self.pooled.spread).core.betas

    def _under(self, fit: Fit, design: Effective | None) -> BetaBinomials:
        assert isinstance(fit.posterior, Betas)
        sizes = self.sizes[self.first].astype(np.float64)
        if not is_clustered(design):
            return BetaBinomials(fit.posterior, sizes)
        assert design
        effect = self.counts.trial_counts / (design.trials + (design.trials == 0))
        return BetaBinomials.clustered(fit.posterior, sizes, effect[self.first])


def is_clustered(design: Effective | None) -> bool:
    """Whether the trials to come are clustered too. Other designs are only ways of sampling."""
    return design is not None and design.option == "cluster"
