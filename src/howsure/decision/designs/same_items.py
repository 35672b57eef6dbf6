"""A test that puts the same items through two systems, each item once.

The number of items on which they disagree is binomial, and so are the wins among those. The chance
of support is therefore one sum, with the fewest wins that the rule accepts at each number.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from howsure.decision.claim import Superiority
from howsure.decision.pair_rule import PairRule
from howsure.decision.verdict import SUPPORTED, judge
from howsure.distributions.dirichlet import PairedDifference
from howsure.lazy import lazy
from howsure.models.paired import fit
from howsure.numerics.arrays import Bools, Floats, Ints, floats, in_chunks
from howsure.numerics.beta import Point
from howsure.numerics.predictive import binomial_at_most, log_binomial
from howsure.numerics.search import first_true

MAX_ITEMS = 10**6

# Numbers of disagreements are followed out to chances of about exp(-34), or 1e-15.
_DEPTH = 34.0


@dataclass(frozen=True)
class SameItemsDesign:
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
        lead = (rates - self.baseline) * (1 if self.rule.higher_is_better else -1)
        losing = Point.at(np.clip((1 - lead[:, None] / self.disagree) / 2, 0, 1))
        enough = binomial_at_most(*floats(differing - needed, differing), losing)
        return np.minimum(enough @ weight, 1)

    @lazy
    def boundary(self) -> tuple[Floats, Ints, Ints]:
        """Each number of disagreements: its chance, itself, and the fewest wins that support."""
        n, share, rule = self.trials, self.disagree, self.rule
        reach = math.sqrt(2 * _DEPTH * n * share * (1 - share)) + _DEPTH / 2
        differing = np.arange(max(int(n * share - reach), 0), min(int(n * share + reach), n) + 1)
        weight = np.exp(log_binomial(*floats(differing, n), Point.at(np.array(share))))
        differing, weight = differing[weight > self.negligible], weight[weight > self.negligible]
        more_wins = Superiority(rule.margin, higher_is_better=True)

        def verdicts(won: Ints, size: Ints) -> tuple[Ints]:
            table = PairedDifference(*floats(won, size - won, n - size))
            return (judge(fit(table), more_wins, rule.tau).verdict,)

        def supports(won: Ints, index: Ints) -> Bools:
            return np.asarray(in_chunks(verdicts, won, differing[index], size=512)[0] == SUPPORTED)

        lead = np.full(len(differing), (n + 4) * rule.margin)
        for _ in range(3):
            variance = np.maximum(differing + 2 - lead**2 / (n + 4), 0)
            lead = (n + 4) * rule.margin + ndtri(rule.tau) * np.sqrt(variance)
        guess = np.ceil((differing + lead) / 2).astype(np.int64)
        return weight, differing, first_true(supports, 0, differing, guess=guess, batch=1)


def possible_rates(baseline: float, disagree: float | None) -> tuple[float, float]:
    """The other system's lowest and highest rate, given how often the two disagree, if known."""
    if disagree is None:
        return 0.0, 1.0
    # Rounded, so that 30% less 10 points is 20%.
    return round(abs(baseline - disagree), 15), round(1 - abs(1 - baseline - disagree), 15)
