"""A test of two groups at fixed sizes: which outcomes support the claim, and how likely they are.

Counts here are of good outcomes: events if a higher rate is better, otherwise the rest.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from howsure.decision.designs.boundary import ANCHORS, Boundary, likely_counts
from howsure.decision.pair_rule import PairRule
from howsure.distributions.contrast import seconds_for_gaps
from howsure.distributions.difference import RateDifference
from howsure.lazy import lazy
from howsure.models.fit import Fit
from howsure.models.two_groups import Observed
from howsure.numerics.arrays import CHUNK, Floats, Ints, floats, in_chunks
from howsure.numerics.beta import Point
from howsure.numerics.predictive import binomial_at_most
from howsure.priors.cost import check_seconds

_FEW_PAIRS = 3


@dataclass(frozen=True)
class PairDesign(Boundary):
    rule: PairRule
    baseline: float
    control_trials: int
    trials: int
    negligible: float = 1e-17
    """Counts of the control's that are less likely than this are left out."""
    siblings: int = 1
    """About how many such designs are being tried, for the estimate of their time."""

    def support_at(self, rates: Floats) -> Floats:
        """The chance of support at each true rate of the group."""
        weight, needed = self.boundary
        allowed = floats(self.trials - needed, self.trials)

        def support(some: Floats) -> tuple[Floats]:
            # Over a very long sum, tails that are right to 1e-12 will do, and are far quicker.
            enough = binomial_at_most(
                *allowed, self._good(some[:, None]).mirrored, relative=len(weight) < 5000
            )
            return (np.minimum(enough @ weight, 1),)

        return in_chunks(support, rates, size=max(CHUNK // len(weight), 1))[0]

    @lazy
    def boundary(self) -> tuple[Floats, Ints]:
        """The chance of each count of the control's, and the least that beats it."""
        at = self._good(np.array(self.baseline))
        counts, weight = likely_counts(self.control_trials, at, self.negligible)
        self._check_work(counts, min(3 * len(counts), 12 * ANCHORS))
        needed = self._from_a_curve(counts)
        return weight, self._by_halving(counts) if needed is None else needed

    def _check_work(self, counts: Ints, probabilities: int) -> None:
        if self.rule.component_pairs <= _FEW_PAIRS:
            return
        some = counts[np.array([1, 2, 3]) * len(counts) // 4]
        difference = self._fit(some, self._normal_guess(some)).posterior
        assert isinstance(difference, RateDifference)
        each = seconds_for_gaps(difference.first, difference.second) / len(some)
        # Near the boundary, the default prior's check takes a second probability.
        seconds = 2 * each * probabilities * self.siblings
        less = "give --trials" if self.siblings > 1 else "plan fewer trials"
        check_seconds(seconds, "this plan", less)

    def _by_halving(self, counts: Ints) -> Ints:
        """What is needed never falls as the control does better, so neighbours bracket it."""
        self._check_work(counts, 3 * len(counts))
        last, stride = len(counts) - 1, 2 ** max(len(counts).bit_length() - 3, 0)
        needed, first = np.empty(len(counts), np.int64), np.append(np.arange(0, last, stride), last)
        needed[first] = self._needed(
            counts[first], 0, self.trials, self._normal_guess(counts[first])
        )
        while stride := stride // 2:
            new = np.arange(stride, last, 2 * stride)
            low, high = needed[new - stride], needed[np.minimum(new + stride, last)]
            needed[new] = self._needed(counts[new], low, high - 1, (low + high + 1) // 2)
        return needed

    def _good(self, rate: Floats) -> Point:
        return Point.at(rate) if self.rule.higher_is_better else Point.at(rate).mirrored

    def _observed(self, good: Ints, trials: int) -> Observed:
        return floats(good if self.rule.higher_is_better else trials - good, trials)

    def _fit(self, counts: Ints, good: Ints) -> Fit:
        """From the good outcomes of the control, and of the group."""
        return self.rule.fit(
            self._observed(counts, self.control_trials), self._observed(good, self.trials)
        )

    def _most(self, counts: Ints) -> int:
        return self.trials

    def _normal_guess(self, counts: Ints) -> Ints:
        theirs = (counts + 0.5) / (self.control_trials + 1)
        ours = np.clip(theirs + self.rule.margin, 0, 1)
        for _ in range(3):
            variance = theirs * (1 - theirs) / self.control_trials + ours * (1 - ours) / self.trials
            ours = np.clip(
                theirs + self.rule.margin + ndtri(self.rule.tau) * np.sqrt(variance), 0, 1
            )
        return np.ceil(ours * self.trials).astype(np.int64)


def fewest_per_group(
    power_at: Callable[[int], float], power: float, start: int, most: int, *, thorough_below: int
) -> int | None:
    """The fewest trials with that power, found from `start`.

    The power is jagged, with teeth up to a few times the square root of the size wide. So once a
    crossing is found, that stretch below it is searched for an earlier one: at every size up to
    `thorough_below`, and otherwise at a spread of them.
    """
    known: dict[int, float] = {}

    def score(trials: int) -> float:
        if trials not in known:
            known[trials] = power_at(trials) if trials else 0.0
        return float(ndtri(min(max(known[trials], 1e-12), 1 - 1e-12)) - ndtri(power))

    def crossing(low: int, high: int) -> int:
        for turn in range(200):
            if high - low <= 1:
                break
            share = score(low) / (score(low) - score(high)) if turn % 3 < 2 else 0.5
            trial = min(max(round(low + share * (high - low)), low + 1), high - 1)
            low, high = (low, trial) if score(trial) >= 0 else (trial, high)
        return high

    low = high = min(max(start, 1), most)
    growth = 1.03
    while score(high) < 0:
        if high == most:
            return None
        low, high, growth = high, min(math.ceil(high * growth), most), growth**2
    while low and score(low) >= 0:
        high, low, growth = low, int(low / growth), growth**2
    while True:
        found = crossing(low, high)
        reach = int(4 * math.sqrt(found)) + 8
        distances = (
            np.arange(1, reach + 1)
            if found <= thorough_below
            else np.unique([*range(1, 4), *np.linspace(1, reach, 10).astype(int)])
        )
        earlier = [n for n in (found - distances).tolist() if n > 0 and score(n) >= 0]
        if not earlier:
            return found
        high = min(earlier)
        low = max((n for n in [0, *known] if n < high and score(n) < 0), default=0)
