"""Whether scores mean what they say, and a map that mends them when they do not."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.distributions.betas import Betas
from howsure.models.scoring import Cells
from howsure.numerics.arrays import Bools, Floats
from howsure.numerics.beta import Point, lower_tail

FALSE_ALARM = 0.01
"""At most this share of calibrated models is called miscalibrated."""
NEGLIGIBLE = 0.05
"""With enough labels every model is a little off. A gap under this share of a count is let pass."""

# Tenths, and finer at the ends, where a model of rare events keeps most of its cases.
_EDGES = np.array([0, 0.001, 0.01, 0.05, *np.arange(1, 10) / 10, 0.95, 0.99, 0.999, 1])
_MIN_IN_BIN = 30


class Bin(NamedTuple):
    """Labelled cases with scores from `low` up to `high`."""

    low: float
    high: float
    cases: int
    events: int
    mean_score: float
    observed: float
    lower: float
    upper: float
    miscalibrated: bool


class Reliability:
    """Labelled cases by bin of score, which grow a batch at a time."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, len(_EDGES) - 1))

    def add(self, scores: Floats, events: Bools) -> None:
        bins = np.searchsorted(_EDGES[1:-1].astype(scores.dtype), scores, side="right")
        for sums, weights in zip(self._sums, (None, scores, events), strict=True):
            sums += np.bincount(bins, weights, len(sums))

    def bins(self, level: float, false_alarm: float) -> tuple[Bin, ...]:
        """Neighbours are joined until each has enough cases to say something."""
        occupied = np.flatnonzero(self._sums[0])
        sums, starts = self._sums[:, occupied], [0]
        for position in range(1, len(occupied)):
            so_far, to_come = sums[0, starts[-1] : position].sum(), sums[0, position:].sum()
            if min(so_far, to_come) >= _MIN_IN_BIN:
                starts.append(position)
        cases, expected, events = np.add.reduceat(sums, starts, axis=1)
        lower, upper = Betas.single(1 + events, 1 + cases - events).central_interval(level)
        columns = (
            _EDGES[occupied[starts]],
            _EDGES[np.maximum.reduceat(occupied, starts) + 1],
            cases.astype(np.int64),
            events.astype(np.int64),
            expected / cases,
            events / cases,
            # A central interval would rule out a tiny score just because no event was seen.
            np.where(events > 0, lower, 0),
            np.where(events < cases, upper, 1),
            is_off(cases, expected, events, false_alarm),
        )
        return tuple(map(Bin, *(column.tolist() for column in columns)))


def is_off(cases: Floats, expected: Floats, observed: Floats, false_alarm: float) -> Bools:
    """Which counts are too far from their expectation for chance, and far enough to matter.

    Cases with unequal chances vary less than a binomial with their mean (Hoeffding, 1956), so its
    tails err on the side of silence. `false_alarm` is shared among all the counts.
    """
    gap = observed - expected
    # Seen from the side where the count is too high, the tail is P(count >= seen).
    seen = np.where(gap > 0, observed, cases - observed)
    chance = np.clip(np.where(gap > 0, expected, cases - expected) / np.maximum(cases, 1), 0, 1)
    tail = lower_tail(np.maximum(seen, 1), cases - seen + 1, Point.at(chance))
    matters = np.abs(gap) > NEGLIGIBLE * np.minimum(expected, cases - expected)
    looks = 2 * max(int(np.count_nonzero(cases)), 1)
    off: Bools = matters & (tail < false_alarm / looks)
    return off


@dataclass(frozen=True)
class Calibration:
    """A rising map from scores to probabilities: straight between its knots."""

    cases: int
    events: int
    scores: Floats
    probabilities: Floats
    lowest: float
    highest: float
    """The range of the scores that it was fitted on."""

    @classmethod
    def fit(cls, labelled: Cells, lowest: float, highest: float) -> "Calibration":
        from scipy.optimize import isotonic_regression

        def pooled(sums: Floats, rates: Floats) -> Floats:
            fitted = isotonic_regression(rates, weights=sums[0]).x
            steps: Floats = np.add.reduceat(sums, np.flatnonzero(np.diff(fitted, prepend=-1)), 1)
            return steps

        cells = np.array([labelled.cases, labelled.events, labelled.observed])
        cases, expected, events = pooled(cells, labelled.observed / labelled.cases)
        # Half an event and half a non-event more in each step: three of three is not certainty.
        rates = (events + 0.5) / (cases + 1)
        cases, expected, smoothed = pooled(np.array([cases, expected, rates * cases]), rates)
        steps = smoothed / cases
        # Past the scores that were seen, a level map would pass a 0.99 as it does a 0.3. So it runs
        # on towards 0 and 1, as near as this many cases could ever show.
        doubt = 0.5 / (cases.sum() + 1)
        scores = np.r_[np.clip(expected / cases, lowest, highest), lowest, highest, 0, 1]
        ends = steps[0], steps[-1], min(steps[0], doubt), max(steps[-1], 1 - doubt)
        knots, first = np.unique(scores, return_index=True)
        mended = np.r_[steps, ends][first]
        return cls(int(cases.sum()), int(events.sum()), knots, mended, lowest, highest)

    def count_outside(self, scores: Floats) -> int:
        return int(np.count_nonzero((scores < self.lowest) | (scores > self.highest)))

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.probabilities)

    def score_reaching(self, probability: float) -> float | None:
        """The least score that is mapped to this probability or more."""
        if probability > self.probabilities[-1]:
            return None
        if probability <= self.probabilities[0]:
            return 0.0
        return float(np.interp(probability, self.probabilities, self.scores))
