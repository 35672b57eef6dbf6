"""Finding the size of a test, and the tau that holds its false support down."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from howsure.decision.designs.design import Design
from howsure.decision.designs.truths import SoFar, Truth
from howsure.decision.rule import Rule
from howsure.distributions.beta_binomial import TIE
from howsure.numerics.arrays import Bools, Ints, floats
from howsure.numerics.search import first_true

MAX_AGAINST = 10**8
"""The most outcomes against the claim that a test sized by its power may allow."""

_LARGEST_TAU = 1 - 1e-15


@dataclass(frozen=True)
class Sawtooth:
    """The chance of support against the size of the test.

    It jumps up at each size that allows one more outcome against the claim, and falls until the
    next. Peaks and troughs jitter, because sizes are whole, about curves that rise smoothly. So a
    bound that is one trial to the safe side is bisected, and only the jitter is scanned.
    """

    rule: Rule
    progress: SoFar
    truth: Truth
    power: float

    def first_size(self) -> int | None:
        """The fewest trials with that power."""
        allowed, stretch = self.progress.against, 64
        while (candidate := self._first(self._might_peak_above, allowed)) is not None:
            scanned = np.arange(candidate, candidate + stretch)
            sizes = self._sizes(scanned)
            reached = self._has_power(scanned, sizes)
            if (reached := reached & (sizes <= self.rule.most_trials)).any():
                return int(sizes[reached.argmax()])
            allowed, stretch = candidate + stretch, 2 * stretch
        return None

    def lasting_size(self) -> int | None:
        """The size from which the power never falls below that again."""
        coarse = self._coarse(self.progress.against + 1) - 1
        doubtful = np.flatnonzero(~self._trough_is_above(coarse))
        if not len(coarse) or len(coarse) - 1 in doubtful:
            return None
        end, stretch = self.progress.against, 64
        if len(doubtful):
            low, high = coarse[doubtful[-1]], coarse[doubtful[-1] + 1]
            end = int(first_true(lambda k, _: self._trough_is_above(k), low, high, batch=12)[0])
        while end > self.progress.against:
            scanned = np.arange(max(end - stretch, self.progress.against), end)
            sizes = self._sizes(np.append(scanned, end))
            dips = ~self._has_power(scanned, sizes[1:] - 1) & (np.diff(sizes) > 0)
            if dips.any():
                return int(sizes[1:][dips][-1])
            end, stretch = int(scanned[0]), 2 * stretch
        return int(self._sizes(np.array([end]))[0])

    def _sizes(self, allowed: Ints) -> Ints:
        return self.rule.fewest_trials(allowed, np.full(len(allowed), self.progress.trials))

    def _has_power(self, allowed: Ints, sizes: Ints) -> Bools:
        more = np.maximum(np.minimum(sizes, self.rule.most_trials) - self.progress.trials, 0)
        against, trials = floats(allowed - self.progress.against, more)
        return np.asarray(self.truth.at_most(against, trials)[0] >= self.power * (1 - TIE))

    def _might_peak_above(self, allowed: Ints) -> Bools:
        return self._has_power(allowed, self._sizes(allowed) - 1)

    def _trough_is_above(self, allowed: Ints) -> Bools:
        return self._has_power(allowed, self._sizes(allowed + 1))

    def _coarse(self, start: int) -> Ints:
        """Every count near `start`, then ever fewer, as far as a test within the limits allows."""
        most = min(
            int(self.rule.most_against(np.array([self.rule.most_trials]))[0]),
            self.progress.against + MAX_AGAINST,
        )
        offsets = np.append(np.arange(32), 32 * 1.5 ** np.arange(38)).astype(np.int64)
        return np.unique(np.minimum(start + offsets, most)) if most >= start else offsets[:0]

    def _first(self, holds: Callable[[Ints], Bools], start: int) -> int | None:
        coarse = self._coarse(start)
        if not (found := holds(coarse)).any():
            return None
        low, high = coarse[max(int(found.argmax()) - 1, 0)], coarse[found.argmax()]
        return int(first_true(lambda k, _: holds(k), low, high, batch=12)[0])


def strict_enough(design_at: Callable[[float], Design], tau: float, cap: float) -> Design | None:
    """The design at the least tau, from `tau` up, whose false support is within `cap`."""
    design, low, step = design_at(tau), float(logit(tau)), 0.25
    cap *= 1 + TIE
    if design.false_support <= cap:
        return design
    while (design := design_at(min(float(expit(low + step)), _LARGEST_TAU))).false_support > cap:
        if design.rule.tau == _LARGEST_TAU:
            return None
        low, step = low + step, 2 * step
    # One more trial can move the logit of the claim's probability by as little as 1 / trials.
    while step > 0.1 / max(design.trials[-1], 100):
        step /= 2
        trial = design_at(min(float(expit(low + step)), _LARGEST_TAU))
        design, low = (trial, low) if trial.false_support <= cap else (design, low + step)
    # People have to type this tau, so take the shortest that gives the same test.
    for digits in range(2, 16):
        short = math.ceil(design.rule.tau * 10**digits) / 10**digits
        if short - design.rule.tau < 0.2 * (1 - design.rule.tau):
            same = design_at(short)
            if same.false_support <= cap and _passes_alike(same, design):
                return same
    return design


def _passes_alike(one: Design, other: Design) -> bool:
    return np.array_equal([one.trials, one.support], [other.trials, other.support])
