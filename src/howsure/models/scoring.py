"""Decisions on scored cases. A score is the probability that the case is an event.

Cases are summed into a fixed grid of narrow cells, so any number of them takes the same memory.
Expected counts from the grid are exact; only the spread within one cell is forgotten.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

import numpy as np

from howsure.lazy import lazy
from howsure.numerics.arrays import Bools, Floats, Ints

# A cell is a run of floats that share their exponent and first 7 bits, so it is under 1% wide.
_DROPPED_BITS = 52 - 7
_FIRST, _LAST = (int(np.float64(end).view(np.int64)) >> _DROPPED_BITS for end in (2.0**-24, 0.5))
_CELLS = _LAST - _FIRST + 1

_Counts = TypeVar("_Counts", float, Floats)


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

    def least(self, scores: Floats) -> Floats:
        """The expected cost of each case's cheaper decision."""
        exact = scores.astype(np.float64, copy=False)
        return np.minimum(self.false_positive * (1 - exact), self.false_negative * exact)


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


@dataclass(frozen=True)
class Cells:
    """The occupied cells, by rising score."""

    cases: Floats
    events: Floats
    """The expected number: the sum of the scores."""
    non_events: Floats
    flagged: Bools
    reviewed: Bools
    observed: Floats
    """The number of events by the labels, where there are any."""

    @lazy
    def scores(self) -> Floats:
        return self.events / self.cases

    @property
    def errors(self) -> Floats:
        return np.where(self.flagged, self.non_events, self.events)

    @property
    def least_errors(self) -> float:
        return float(np.minimum(self.events, self.non_events).sum())

    def mistakes_by_threshold(self) -> tuple[Floats, Floats]:
        """Expected false positives and negatives when the first 0, 1, 2... cells are passed."""
        false_positives = np.append(np.cumsum(self.non_events[::-1])[::-1], 0)
        return false_positives, np.append(0, np.cumsum(self.events))


class Grid:
    """Sums of cases by score, which grow a batch at a time."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        # By review, flag, side of one half, and distance from the nearer end.
        self._shape = (2 if policy.review_band else 1, 2, 2, _CELLS)
        self._cases, self._doubt, self._observed = np.zeros((3, math.prod(self._shape)))

    def add(self, scores: Floats, events: Bools | None = None) -> None:
        zone = (scores >= 0.5).view(np.uint8) + 2 * self._policy.flags(scores).view(np.uint8)
        if self._policy.review_band:
            zone += 4 * self._policy.reviews(scores).view(np.uint8)
        exact = scores.astype(np.float64, copy=False)
        doubt = 1 - exact
        np.minimum(doubt, exact, out=doubt)
        cell = doubt.view(np.int64) >> _DROPPED_BITS
        np.maximum(cell, _FIRST, out=cell)
        cell += zone.astype(np.int32) * _CELLS - _FIRST
        self._cases += np.bincount(cell, minlength=self._cases.size)
        self._doubt += np.bincount(cell, doubt, self._cases.size)
        if events is not None:
            self._observed += np.bincount(cell[events], minlength=self._cases.size)

    def cells(self) -> Cells:
        occupied = np.flatnonzero(self._cases)
        reviewed, flagged, likely, _ = np.unravel_index(occupied, self._shape)
        cases, doubt = self._cases[occupied], self._doubt[occupied]
        events = np.where(likely, cases - doubt, doubt)
        non_events = np.where(likely, doubt, cases - doubt)
        order = np.lexsort((events / cases, flagged))
        columns = cases, events, non_events, flagged > 0, reviewed > 0, self._observed[occupied]
        return Cells(*(column[order] for column in columns))  # type: ignore[arg-type]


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
