"""From a model of the rate to the events in trials to come."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from howsure.analyses.modelling import MAX_LOTS, Problem, check_size
from howsure.distributions.beta_binomial import BetaBinomials
from howsure.distributions.betas import Betas
from howsure.effective import Effective
from howsure.lazy import lazy
from howsure.models.effective import worth
from howsure.models.fit import Check, Fit, Model
from howsure.numerics.arrays import Ints
from howsure.priors.prior import Pooled, Prior


@dataclass(frozen=True, eq=False)
class Forecast:
    """Segments that are alike in their counts and their trials to come are worked out once."""

    problem: Problem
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
        return cls(problem, model, sizes, pooled, first, index)

    @lazy
    def fit(self) -> Fit:
        return self.model.fit(self.model.index[self.first])

    @lazy
    def events(self) -> BetaBinomials:
        return self._under(self.fit, self.problem.counts.effective)

    @property
    def mean(self) -> float:
        """Of the events in all segments together."""
        return float(self.events.mean[self.index].sum())

    def events_under(self, check: Check, design: Effective) -> BetaBinomials:
        return self._under(check.fit(np.arange(len(self.first))), design)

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
        return fit_hierarchy(*worth(self.problem.counts), self.pooled.spread).core.betas

    def _under(self, fit: Fit, design: Effective | None) -> BetaBinomials:
        assert isinstance(fit.posterior, Betas)
        sizes = self.sizes[self.first].astype(np.float64)
        # Other designs are only ways of sampling, which say nothing of the trials to come.
        if not design or design.option != "cluster":
            return BetaBinomials(fit.posterior, sizes)
        effect = self.problem.counts.trial_counts / (design.trials + (design.trials == 0))
        return BetaBinomials.clustered(fit.posterior, sizes, effect[self.first])
