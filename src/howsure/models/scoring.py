"""Decisions on scored cases. A score is the probability that the case is an event.

Cases are summed into a fixed grid of narrow cells, so any number of them takes the same memory.
Expected counts from the grid are exact; only the spread within one cell is forgotten.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np

from howsure.numerics.arrays import Bools, Floats, Ints, in_chunks

_SORTED_AT_ONCE = 2**17
_Counts = TypeVar("_Counts", float, Floats)


def round_scores(digits: Iterable[int]) -> Floats:
    """The scores whose distance from 0, or from 1, has these three digits; and 0 and 1."""
    whole, powers = np.array([*digits]), 10 ** np.arange(3, 10)[:, None]
    near = whole <= powers / 2
    return np.unique(np.r_[0, 1, (whole / powers)[near], ((powers - whole) / powers)[near]])


# Cells are at most 1% wide, and start at round scores, so that a user can type one as a threshold.
_CELL_STARTS = round_scores([*range(100, 200), *range(200, 500, 2), *range(500, 1000, 5)])


def _as_typed(cost: float) -> Fraction:
    """In floats, 0.1 / (0.1 + 0.7) is just over 0.125, and a score of 0.125 would miss it."""
    return Fraction(str(cost))


@dataclass(frozen=True)
class Costs:
    false_positive: float
    false_negative: float
    review: float | None = None

    @property
    def threshold(self) -> float:
        """The score at which flagging a case and passing it cost the same."""
        alarm, miss = _as_typed(self.false_positive), _as_typed(self.false_negative)
        return float(alarm / (alarm + miss))

    def of(self, false_positives: _Counts, false_negatives: _Counts) -> _Counts:
        return self.false_positive * false_positives + self.false_negative * false_negatives


EQUAL_COSTS = Costs(1.0, 1.0)


@dataclass(frozen=True)
class Policy:
    """What is done with a case of each score."""

    threshold: float
    costs: Costs | None = None

    @property
    def review_band(self) -> tuple[float, float] | None:
        """Between these scores, the expected cost of the decision is above that of a review."""
        if self.costs is None or self.costs.review is None:
            return None
        review = _as_typed(self.costs.review)
        low = float(review / _as_typed(self.costs.false_negative))
        high = float(1 - review / _as_typed(self.costs.false_positive))
        return min(low, self.threshold), max(high, self.threshold)

    def flags(self, scores: Floats) -> Bools:
        # NumPy compares in the scores' own precision, so a 32-bit 0.7 reaches a threshold of 0.7.
        return scores >= self.threshold

    def reviews(self, scores: Floats) -> Bools:
        low, high = self.review_band or (self.threshold, self.threshold)
        return np.where(self.flags(scores), scores < high, scores > low)

    def local_errors(self, scores: Floats) -> Floats:
        """The probability that each decision is wrong."""
        exact = scores.astype(np.float64, copy=False)
        return np.where(self.flags(scores), 1 - exact, exact)


class Confusion(NamedTuple):
    """Flagged events, flagged non-events, passed non-events and passed events."""

    tp: float
    fp: float
    tn: float
    fn: float

    @property
    def errors(self) -> float:
        return self.fp + self.fn

    @property
    def precision(self) -> float | None:
        return self.tp / (self.tp + self.fp) if self.tp + self.fp else None

    @property
    def recall(self) -> float | None:
        return self.tp / (self.tp + self.fn) if self.tp + self.fn else None


@dataclass(frozen=True)
class ScoreCells:
    """The occupied cells, by rising score."""

    start: Floats
    """The lowest score that the cell could hold."""
    cases: Floats
    events: Floats
    non_events: Floats
    """By the scores, or by the labels."""

    @property
    def scores(self) -> Floats:
        """Each cell's share of events."""
        return self.events / self.cases

    def errors(self, threshold: float) -> Floats:
        return np.where(self.start >= threshold, self.non_events, self.events)

    def losses(self, threshold: float, costs: Costs) -> Floats:
        flagged = self.start >= threshold
        return costs.of(self.non_events * flagged, self.events * ~flagged)

    def confusion(self, threshold: float) -> Confusion:
        flagged, passed = self.start >= threshold, self.start < threshold
        events, others = self.events, self.non_events
        parts = events[flagged], others[flagged], others[passed], events[passed]
        return Confusion(*(part.sum().item() for part in parts))

    def loss_by_threshold(self, costs: Costs) -> Floats:
        """In all, when the first 0, 1, 2... cells are passed."""
        false_positives = np.append(np.cumsum(self.non_events[::-1])[::-1], 0.0)
        return costs.of(false_positives, np.append(0.0, np.cumsum(self.events)))


class Grid:
    """Sums of cases by score, which grow a batch at a time.

    Each score at which the policy changes starts a cell, so all the cases in a cell are treated
    alike. A case's doubt is its score's distance from the nearer of 0 and 1.
    """

    def __init__(self, policy: Policy) -> None:
        self._low, high = policy.review_band or (policy.threshold, policy.threshold)
        cheapest = (policy.costs or EQUAL_COSTS).threshold
        own = policy.threshold, cheapest, self._low, math.nextafter(self._low, 2), high
        self._starts = np.union1d(_CELL_STARTS, own)
        self._half = int(np.searchsorted(self._starts, 0.5))
        self._cases, self._doubt = np.zeros((2, 2, len(self._starts)))
        """A row for the cases without a label, and one for those with."""
        self._observed = np.zeros(len(self._starts), np.int64)

    def add(self, scores: Floats, events: Bools | None = None) -> None:
        cases, doubt = in_chunks(self._sums, scores, size=_SORTED_AT_ONCE)
        row = int(events is not None)
        self._cases[row] += cases.sum(axis=0)
        self._doubt[row] += doubt.sum(axis=0)
        if events is not None:
            self._observed += self._sums(scores[events])[0][0]

    def _sums(self, scores: Floats) -> tuple[Ints, Floats]:
        """A row with each cell's cases, and one with their doubt."""
        # Sorting the scores is quicker than looking up each one's cell.
        ordered = np.sort(scores)
        first = self._first_positions(ordered)
        cases, sums = np.diff(first, append=len(scores)), np.zeros(len(first))
        doubt = ordered.astype(np.float64, copy=False)
        likely = doubt[first[self._half] :]
        np.subtract(1, likely, out=likely)
        sums[cases > 0] = np.add.reduceat(doubt, first[cases > 0])
        return cases[None], sums[None]

    def expected(self, *, labelled_only: bool = False) -> ScoreCells:
        """With the events that the scores promise."""
        cases, doubt = (each[labelled_only:].sum(axis=0) for each in (self._cases, self._doubt))
        rest = cases - doubt
        events, others = np.where(self._starts >= 0.5, [rest, doubt], [doubt, rest])
        return ScoreCells(*(each[cases > 0] for each in (self._starts, cases, events, others)))

    def observed(self) -> ScoreCells:
        """The labelled cases, with the events that there were."""
        cases = self._cases[1].astype(np.int64)
        columns = self._starts, cases, self._observed, cases - self._observed
        return ScoreCells(*(each[cases > 0] for each in columns))

    def _first_positions(self, ordered: Floats) -> Ints:
        # Scores are compared in their own precision, as `Policy` does.
        first = np.searchsorted(ordered, self._starts.astype(ordered.dtype))
        past_low = np.searchsorted(ordered, ordered.dtype.type(self._low), side="right")
        return np.where(self._starts > self._low, np.maximum(first, past_low), first)


def count_interval(cases: Floats, expected: Floats, level: float) -> tuple[int, int]:
    """The central interval of a sum of binomials, each given by its cases and its mean."""
    chances = np.clip(expected / cases, 0, 1)
    variance = float(cases @ (chances * (1 - chances)))
    reach = math.ceil(9 * math.sqrt(variance) + 30)
    counts: Ints = np.arange(-reach, reach) + round(float(expected.sum()))
    # The characteristic function is under exp(-variance (1 - cos t)), so few terms matter.
    angles = np.pi * np.arange(reach + 1) / reach
    angles = angles[variance * (1 - np.cos(angles)) < 40, None]
    spread = 4 * chances * (1 - chances) * np.sin(angles / 2) ** 2
    log_size = np.log1p(-np.minimum(spread, 1 - 1e-16)) @ cases / 2
    phase = np.arctan2(chances * np.sin(angles), 1 - chances * (1 - np.cos(angles))) @ cases
    masses = np.fft.irfft(np.exp(log_size - 1j * (phase - angles[:, 0] * counts[0])), 2 * reach)
    tail = (1 - level) / 2
    low = counts[np.argmax(np.cumsum(masses) > tail)]
    high = counts[::-1][np.argmax(np.cumsum(masses[::-1]) > tail)]
    return max(int(low), 0), min(int(high), int(cases.sum()))
