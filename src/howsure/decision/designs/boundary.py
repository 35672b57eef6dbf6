"""Which outcomes of a planned comparison support its claim.

One count, such as the control's, is binomial. For each likely value of it there is a fewest number
of good outcomes that the rule accepts. The chance of support is then a single sum.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy.special import ndtri

from howsure.decision.claim import Superiority
from howsure.decision.pair_rule import PairRule
from howsure.decision.verdict import SUPPORTED, judge
from howsure.models.fit import Demand, Fit
from howsure.numerics.arrays import Bools, Floats, Ints, floats, in_chunks
from howsure.numerics.beta import Point
from howsure.numerics.predictive import log_binomial
from howsure.numerics.search import first_true

ANCHORS = 13
"""The counts at which a large boundary is found exactly, to draw a curve through."""

# Counts are followed out to tails of about exp(-34), or 1e-15.
_DEPTH = 34.0
_DEGREE = 9
_MIN_INTERPOLATED = 160


def likely_counts(trials: int, at: Point, negligible: float) -> tuple[Ints, Floats]:
    """The binomial counts whose chances are not negligible, and those chances."""
    mean, reach = trials * at.x, math.sqrt(2 * _DEPTH * trials * at.x * at.y) + _DEPTH / 2
    counts = np.arange(max(int(mean - reach), 0), min(int(mean + reach) + 1, trials) + 1)
    weight = np.exp(log_binomial(*floats(counts, trials), at))
    return counts[weight > negligible], weight[weight > negligible]


class Boundary(ABC):
    rule: PairRule

    @property
    def _claim(self) -> Superiority:
        return self.rule.claim

    @abstractmethod
    def _fit(self, counts: Ints, good: Ints) -> Fit: ...

    @abstractmethod
    def _most(self, counts: Ints) -> Ints | int:
        """How many good outcomes there can be."""

    @abstractmethod
    def _normal_guess(self, counts: Ints) -> Ints: ...

    def _needed(
        self, counts: Ints, low: Ints | int, high: Ints | int, guess: Ints | None = None
    ) -> Ints:
        """For each count, by asking the rule. It is `high` + 1 if no fewer will do."""

        def supports(good: Ints, index: Ints) -> Bools:
            (verdict,) = in_chunks(
                lambda *some: (judge(self._fit(*some), self._claim, self.rule.tau).verdict,),
                counts[index],
                good,
                size=max(512 // math.isqrt(self.rule.component_pairs), 4),
            )
            return np.asarray(verdict == SUPPORTED)

        return first_true(supports, low + 0 * counts, high, guess=guess, batch=1)

    def _from_a_curve(self, counts: Ints) -> Ints | None:
        """The same with less work, where the boundary is long and smooth."""
        if (curve := self._interpolated(counts)) is None:
            return None
        smooth, error = curve
        needed = np.ceil(smooth).astype(np.int64)
        # Only where the curve passes too near a whole number does the rule itself have to be asked.
        unsure = np.abs(smooth - np.round(smooth)) <= error
        nearest = np.round(smooth[unsure]).astype(np.int64)
        needed[unsure] = self._needed(counts[unsure], nearest, nearest)
        return needed

    @np.errstate(all="ignore")
    def _interpolated(self, counts: Ints) -> tuple[Floats, float] | None:
        """Where the probability crosses tau, as if counts were fractions; and an error bound."""
        if len(counts) < _MIN_INTERPOLATED:
            return None
        spread = (1 + np.cos(np.linspace(np.pi, 0, ANCHORS))) / 2
        anchors = np.unique(counts[np.round(spread * (len(counts) - 1)).astype(np.int64)])
        most = self._most(anchors)
        needed = self._needed(anchors, 0, most, self._normal_guess(anchors))
        if needed.min() < 2 or (needed >= most).any() or len(anchors) < ANCHORS:
            return None
        steps = np.arange(-2, 2)
        fit = self._fit(np.repeat(anchors, len(steps)), (needed[:, None] + steps).ravel())
        every = np.arange(len(anchors) * len(steps))
        others = [each.fit(every) for each in fit.checks if each.demand is Demand.SAME_VERDICT]
        least = np.min([self._claim.probability(each.posterior) for each in (fit, *others)], 0)
        scores = ndtri(least).reshape(len(anchors), -1) - ndtri(self.rule.tau)
        if not (np.isfinite(scores).all() and (np.diff(scores) > 0).all()):
            return None
        # Lagrange's formula for the step at which the score is zero, by four points and by three.
        gaps = scores[:, None, :] - scores[:, :, None]
        factors = np.where(gaps == 0, 1, scores[:, None, :] / gaps)
        crossing = factors.prod(axis=2) @ steps
        coarser = factors[:, 1:, 1:].prod(axis=2) @ steps[1:]
        curve = np.polynomial.Chebyshev.fit(anchors, needed + crossing, _DEGREE)
        misfit = np.abs(curve(anchors) - needed - crossing).max() + np.abs(crossing - coarser).max()
        return (np.asarray(curve(counts)), float(20 * misfit + 1e-4)) if misfit < 0.015 else None
