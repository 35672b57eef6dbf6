"""Whether scores mean what they say, and a map that recalibrates them when they do not."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from howsure.distributions.betas import Betas
from howsure.models.scoring import Costs, ScoreCells, round_scores
from howsure.numerics.arrays import Bools, Floats, Ints, floats
from howsure.numerics.beta import Point, lower_tail
from howsure.numerics.search import solve

FALSE_ALARM = 0.01
"""At most this share of calibrated models is called miscalibrated."""
NEGLIGIBLE = 0.05
"""With enough labels every model is a little off. A gap under this share of a count is let pass."""

# Tenths, and finer at the ends, where a model of rare events keeps most of its cases.
_EDGES = np.array([0, 0.001, 0.01, 0.05, *np.arange(1, 10) / 10, 0.95, 0.99, 0.999, 1])
_MIN_IN_BIN = 30
# A third digit would only fit the noise in the labels.
_THRESHOLDS_TRIED = round_scores(range(100, 1000, 10))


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


def reliability(
    expected: ScoreCells, observed: ScoreCells, level: float, false_alarm: float
) -> tuple[Bin, ...]:
    """The labelled cases by bin. Neighbours are joined until each has enough to say something."""
    bins = np.searchsorted(_EDGES[1:-1], expected.start, side="right")
    occupied, first = np.unique(bins, return_index=True)
    sums = np.add.reduceat([expected.cases, expected.events, observed.events], first, axis=1)
    starts = [0]
    for position in range(1, len(occupied)):
        so_far, to_come = sums[0, starts[-1] : position].sum(), sums[0, position:].sum()
        if min(so_far, to_come) >= _MIN_IN_BIN:
            starts.append(position)
    cases, promised, events = np.add.reduceat(sums, starts, axis=1)
    lower, upper = Betas.single(1 + events, 1 + cases - events).central_interval(level)
    columns = (
        _EDGES[occupied[starts]],
        _EDGES[np.maximum.reduceat(occupied, starts) + 1],
        cases.astype(np.int64),
        events.astype(np.int64),
        promised / cases,
        events / cases,
        # A central interval would rule out a tiny score just because no event was seen.
        np.where(events > 0, lower, 0),
        np.where(events < cases, upper, 1),
        is_off(cases, promised, events, false_alarm),
    )
    return tuple(map(Bin, *(column.tolist() for column in columns)))


def cheapest_threshold(observed: ScoreCells, costs: Costs) -> float:
    """By the labels. Of equally cheap thresholds, the nearest to the one that the costs imply."""
    tried = np.append(_THRESHOLDS_TRIED, costs.threshold)
    losses = observed.loss_by_threshold(costs)[np.searchsorted(observed.start, tried)]
    tied = tried[losses <= losses.min() * (1 + 1e-12)]
    return float(tied[np.abs(tied - costs.threshold).argmin()])


def is_clearly_cheaper(observed: ScoreCells, costs: Costs, threshold: float, than: float) -> bool:
    """Whether the cases between two thresholds are too lopsided for chance, the first's way."""
    between = (observed.start >= threshold) != (observed.start >= than)
    cases, events = floats(observed.cases[between].sum(), observed.events[between].sum())
    break_even = cases * costs.threshold
    leans = (events > break_even) == (threshold < than)
    return bool(leans & is_off(cases, break_even, events, FALSE_ALARM))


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
    def fit(
        cls, promised: ScoreCells, observed: ScoreCells, lowest: float, highest: float
    ) -> "Calibration":
        from scipy.optimize import isotonic_regression

        def pooled(sums: Floats, rates: Floats) -> Floats:
            fitted = isotonic_regression(rates, weights=sums[0]).x
            steps: Floats = np.add.reduceat(sums, np.flatnonzero(np.diff(fitted, prepend=-1)), 1)
            return steps

        cells = np.array([promised.cases, promised.events, observed.events])
        cases, expected, events = pooled(cells, observed.scores)
        # The first step may hold no events and the last nothing else, but three of three is not
        # certainty. Such a step gets half an event and half a non-event more.
        rates = np.where(events % cases > 0, events / cases, (events + 0.5) / (cases + 1))
        sizes, expected, smoothed = pooled(np.array([cases, expected, rates * cases]), rates)
        middles = np.clip(expected / sizes, lowest, highest)
        total, seen = int(cases.sum()), int(events.sum())
        # No case is surer than this many could ever show.
        steps, doubt = smoothed / sizes, 0.5 / (total + 1)
        if 0 < seen < total:
            steps = _matched_to_total(steps, middles, promised, seen).clip(doubt, 1 - doubt)
        # Past the scores that were seen, a level map would pass a 0.99 as it does a 0.3. So it runs
        # on towards 0 and 1.
        ends = steps[0], steps[-1], doubt, 1 - doubt
        knots, first = np.unique(np.r_[middles, lowest, highest, 0, 1], return_index=True)
        return cls(total, seen, knots, np.r_[steps, ends][first], lowest, highest)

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


def _matched_to_total(steps: Floats, middles: Floats, cells: ScoreCells, events: int) -> Floats:
    """The steps with their odds scaled alike, so that the map promises the events that there were.

    Smoothing the steps and joining them with lines each add a little, which tells with few events.
    """

    def surplus(shift: Floats, _: Ints) -> tuple[Floats, Floats, float]:
        moved = expit(logit(steps) + shift)
        promised, slope = (
            np.interp(cells.scores, middles, each) @ cells.cases
            for each in (moved, moved * (1 - moved))
        )
        return np.array([promised - events]), np.array([slope]), 1e-8

    matched: Floats = expit(logit(steps) + solve(surplus, np.zeros(1), -30, 30))
    return matched
