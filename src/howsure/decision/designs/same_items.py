"""A test that puts the same items through two systems, each item once.

The number of items on which they disagree is binomial, and so are the wins among those. The chance
of support is therefore one sum, with the fewest wins that the rule accepts at each number.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from howsure.decision.claim import Superiority
from howsure.decision.designs.boundary import Boundary, likely_counts
from howsure.decision.pair_rule import PairRule
from howsure.distributions.dirichlet import PairedDifference
from howsure.lazy import lazy
from howsure.models.fit import Fit
from howsure.models.paired import fit
from howsure.numerics.arrays import Floats, Ints, floats
from howsure.numerics.beta import Point
from howsure.numerics.predictive import binomial_at_most

MAX_ITEMS = 10**6


@dataclass(frozen=True)
class SameItemsDesign(Boundary):
    rule: PairRule
    baseline: float
    disagree: float
    trials: int
    negligible: float = 1e-17
    """Numbers of disagreements that are less likely than this are left out."""

    @property
    def control_trials(self) -> int:
        return self.trials

    def support_at(self, rates: Floats) -> Floats:
        """The chance of support at each true rate of the other system."""
        weight, differing, needed = self.boundary
        lead = (rates - self.baseline) * self.rule.sign
        losing = Point.at(np.clip((1 - lead[:, None] / self.disagree) / 2, 0, 1))
        enough = binomial_at_most(*floats(differing - needed, differing), losing)
        return np.minimum(enough @ weight, 1)

    @lazy
    def boundary(self) -> tuple[Floats, Ints, Ints]:
        """Each number of disagreements: its chance, itself, and the fewest wins that support."""
        at = Point.at(np.array(self.disagree))
        differing, weight = likely_counts(self.trials, at, self.negligible)
        # With no margin the rule has a closed form, and is quicker than a curve.
        needed = self._from_a_curve(differing) if self.rule.margin else None
        if needed is None:
            needed = self._needed(differing, 0, differing, self._normal_guess(differing))
        return weight, differing, needed

    @property
    def _claim(self) -> Superiority:
        """A win is good, whichever rate is better."""
        return Superiority(self.rule.margin, higher_is_better=True)

    def _fit(self, counts: Ints, good: Ints) -> Fit:
        return fit(PairedDifference(*floats(good, counts - good, self.trials - counts)))

    def _most(self, counts: Ints) -> Ints:
        return counts

    def _normal_guess(self, counts: Ints) -> Ints:
        size = self.trials + 4
        lead = np.full(len(counts), size * self.rule.margin)
        for _ in range(3):
            variance = np.maximum(counts + 2 - lead**2 / size, 0)
            lead = size * self.rule.margin + ndtri(self.rule.tau) * np.sqrt(variance)
        return np.asarray(np.ceil((counts + lead) / 2), np.int64)


def possible_rates(baseline: float, disagree: float | None) -> tuple[float, float]:
    """The other system's lowest and highest rate, given how often the two disagree, if known."""
    if disagree is None:
        return 0.0, 1.0
    # Rounded, so that 30% less 10 points is 20%.
    return round(abs(baseline - disagree), 15), round(1 - abs(1 - baseline - disagree), 15)
