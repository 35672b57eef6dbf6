"""The shared rule, for the claim that one group is better than the control."""

from dataclasses import dataclass

import numpy as np

from howsure.decision.rule import (
    UNDECIDED,
    Judgement,
    confirmed,
    plain_verdict,
    raise_could_matter,
    without_raise,
)
from howsure.distributions.betas import Betas
from howsure.distributions.contrast import chance_of_gap
from howsure.distributions.dirichlet import Shares
from howsure.distributions.mixture import BetaMixture
from howsure.numerics.arrays import Floats

Observed = tuple[Floats, Floats]
"""Events and trials."""


@dataclass(frozen=True)
class PairRule:
    control_prior: BetaMixture
    prior: BetaMixture
    margin: float
    higher_is_better: bool
    tau: float

    @property
    def component_pairs(self) -> int:
        """The integrals in one probability."""
        return len(self.prior.components) * len(self.control_prior.components)

    def posteriors(self, control: Observed, group: Observed) -> tuple[Betas, Betas]:
        return self.control_prior.betas.updated(*control), self.prior.betas.updated(*group)

    def firm(self, control: Observed, group: Observed) -> tuple[Betas, Betas]:
        """The posteriors without what was only added to make the priors usable."""
        first, second = self.posteriors(control, group)
        return without_raise(self.control_prior, first, *control), without_raise(
            self.prior, second, *group
        )

    def probability(self, control: Betas, group: Betas) -> Floats:
        """That the group is better by more than the margin."""
        worse, better = (control, group) if self.higher_is_better else (group, control)
        return chance_of_gap(worse, better, -self.margin)

    def judge(
        self, control: Observed, group: Observed, probability: Floats | None = None
    ) -> Judgement:
        """For as many controls as groups. Pass the `probability` if it is already known."""
        if probability is None:
            probability = self.probability(*self.posteriors(control, group))
        verdict = plain_verdict(probability, self.tau)
        if (self.control_prior.unraised or self.prior.unraised) and (verdict != UNDECIDED).any():
            firm = self.firm(control, group)
            smallest = np.concatenate([*firm[0][1:], *firm[1][1:]]).min(axis=0)
            if (check := raise_could_matter(probability, self.tau, smallest)).any():
                second = self.probability(firm[0].take(check), firm[1].take(check))
                verdict[check] = confirmed(verdict[check], second, self.tau)
        return Judgement(probability, verdict)

    def judge_paired(self, counts: Shares) -> Judgement:
        """The Dirichlet prior is a default too, so a verdict must also hold on the counts alone."""
        counts = counts if self.higher_is_better else counts.swapped
        probability = counts.with_prior.chance_above(self.margin)
        verdict = plain_verdict(probability, self.tau)
        return Judgement(
            probability, confirmed(verdict, counts.chance_above(self.margin), self.tau)
        )
