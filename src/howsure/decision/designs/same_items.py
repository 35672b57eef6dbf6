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
from howsure.decision.verdict import SUPPORTED, Judgement, judge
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
_ANCHORS, _DEGREE = 17, 6
_MIN_INTERPOLATED, _MIN_COUNT = 200, 30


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
        n, share = self.trials, self.disagree
        reach = math.sqrt(2 * _DEPTH * n * share * (1 - share)) + _DEPTH / 2
        differing = np.arange(max(int(n * share - reach), 0), min(int(n * share + reach), n) + 1)
        weight = np.exp(log_binomial(*floats(differing, n), Point.at(np.array(share))))
        differing, weight = differing[weight > self.negligible], weight[weight > self.negligible]
        needed, unsure = self._from_a_curve(differing)
        asked = differing[unsure]

        def supports(won: Ints, index: Ints) -> Bools:
            (verdict,) = in_chunks(
                lambda wins, size: (self._judge(wins, size).verdict,), won, asked[index], size=512
            )
            return np.asarray(verdict == SUPPORTED)

        if asked.size:
            needed[unsure] = first_true(supports, 0, asked, guess=needed[unsure], batch=1)
        return weight, differing, needed

    def _judge(self, won: Ints | Floats, differing: Ints | Floats) -> Judgement:
        table = PairedDifference(*floats(won, differing - won, self.trials - differing))
        return judge(
            fit(table), Superiority(self.rule.margin, higher_is_better=True), self.rule.tau
        )

    def _normal_guess(self, differing: Ints | Floats) -> Floats:
        size = self.trials + 4
        lead = np.full(len(differing), size * self.rule.margin)
        for _ in range(3):
            variance = np.maximum(differing + 2 - lead**2 / size, 0)
            lead = size * self.rule.margin + ndtri(self.rule.tau) * np.sqrt(variance)
        return np.asarray((differing + lead) / 2)

    @np.errstate(all="ignore")
    def _from_a_curve(self, differing: Ints) -> tuple[Ints, Bools]:
        """The wins needed, and where that is only a guess which the rule itself must settle.

        If wins could be fractions, what is needed would be a smooth curve. In a large test it is
        found at a few points, and is then in doubt only where it passes near a whole number.
        """
        smooth, error = self._normal_guess(differing), 1.0
        if len(differing) >= _MIN_INTERPOLATED and self.rule.margin:
            anchors = np.linspace(differing[0], differing[-1], _ANCHORS)
            wins = self._normal_guess(anchors)
            if np.min([wins, anchors - wins, self.trials - anchors]) > _MIN_COUNT:
                for _ in range(4):
                    here, beyond = (self._score(each, anchors) for each in (wins, wins + 0.5))
                    wins = wins - (step := 0.5 * here / (beyond - here))
                if np.isfinite(wins).all():
                    curve = np.polynomial.Chebyshev.fit(anchors, wins, _DEGREE)
                    misfit = np.abs(curve(anchors) - wins).max() + np.abs(step).max()
                    smooth, error = curve(differing), 20 * misfit + 1e-4
        return np.ceil(smooth).astype(np.int64), np.abs(smooth - np.round(smooth)) <= error

    def _score(self, won: Floats, differing: Floats) -> Floats:
        """Above zero where the claim is supported, both with the flat prior and without it."""
        judged = self._judge(won, differing)
        alone = judged.fit.checks[0].fit(np.arange(len(won))).posterior
        least = np.minimum(judged.probability, judged.claim.probability(alone))
        return np.asarray(ndtri(least) - ndtri(self.rule.tau))


def possible_rates(baseline: float, disagree: float | None) -> tuple[float, float]:
    """The other system's lowest and highest rate, given how often the two disagree, if known."""
    if disagree is None:
        return 0.0, 1.0
    # Rounded, so that 30% less 10 points is 20%.
    return round(abs(baseline - disagree), 15), round(1 - abs(1 - baseline - disagree), 15)
