"""The rule for the claim that one group is better than the control."""

from dataclasses import dataclass

from howsure.decision.claim import Superiority
from howsure.decision.verdict import Judgement, judge
from howsure.models import two_groups
from howsure.models.fit import Fit
from howsure.models.two_groups import Observed
from howsure.numerics.arrays import Floats
from howsure.priors.prior import Prior


@dataclass(frozen=True)
class PairRule:
    control_prior: Prior
    prior: Prior
    margin: float
    higher_is_better: bool
    tau: float

    @property
    def claim(self) -> Superiority:
        return Superiority(self.margin, self.higher_is_better)

    @property
    def better(self) -> str:
        return "higher" if self.higher_is_better else "lower"

    @property
    def sign(self) -> int:
        """A difference in rates, times this, is a gain."""
        return 1 if self.higher_is_better else -1

    @property
    def component_pairs(self) -> int:
        """The integrals in one probability."""
        return len(self.prior.components) * len(self.control_prior.components)

    def fit(self, control: Observed, group: Observed) -> Fit:
        return two_groups.fit(self.control_prior, self.prior, control, group)

    def judge(
        self, control: Observed, group: Observed, probability: Floats | None = None
    ) -> Judgement:
        """For as many controls as groups. Pass the `probability` if it is already known."""
        return judge(self.fit(control, group), self.claim, self.tau, probability)
