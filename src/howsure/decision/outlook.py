"""What further trials are likely to bring, given all that is known now."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from howsure.decision.rule import Rule, rough_events
from howsure.decision.verdict import REFUTED, SUPPORTED
from howsure.distributions.betas import Betas
from howsure.lazy import lazy
from howsure.numerics.arrays import Bools, Floats, Ints, floats
from howsure.numerics.search import first_true
from howsure.parsing import MAX_TRIALS

LIKELY = 0.8
REACH = 1000
"""A test is out of reach once it is this many times as large as all that is known so far."""


class Outlook(NamedTuple):
    """The chance of each verdict after so many further trials."""

    more_trials: int
    supported: float
    refuted: float


@dataclass(frozen=True, eq=False)
class Continuation:
    """Samples that could go on. Each array has an element per sample."""

    rule: Rule
    events: Floats
    trials: Floats
    lot: Ints | None = None

    @lazy
    def rate(self) -> Betas:
        return self.rule.prior.betas.updated(self.events, self.trials)

    @property
    def most(self) -> Floats:
        """How many more trials there can be."""
        return np.floor((MAX_TRIALS if self.lot is None else self.lot) - self.trials)

    def take(self, rows: Any) -> "Continuation":
        size = None if self.lot is None else self.lot[rows]
        return replace(self, events=self.events[rows], trials=self.trials[rows], lot=size)

    def verdict_after(self, rows: Ints, more_events: Floats, more_trials: Floats) -> Ints:
        counts = self.events[rows] + more_events, self.trials[rows] + more_trials
        return self.rule.judge(*counts, None if self.lot is None else self.lot[rows]).verdict

    def clean_trials(self) -> Floats:
        """The fewest further trials, all in a one-sided claim's favour, that support it, or NaN."""

        def supports(count: Ints, rows: Ints) -> Bools:
            more = count.astype(np.float64)
            verdict = self.verdict_after(rows, self.rule.events_of(0 * more, more), more)
            return np.asarray(verdict == SUPPORTED)

        if self.lot is None:
            against, done = self.rule.events_of(self.events, self.trials), self.trials.astype(int)
            more = self.rule.fewest_trials(against.astype(int), done) - done
        else:
            more = first_true(supports, 0, self.most.astype(np.int64), batch=24)
        return np.where(more <= self.most, more, np.nan)

    def verdict_chances(self, more: Floats) -> tuple[Floats, Floats]:
        """The chances of support and of refutation, after so many further trials.

        Going away from the count that suits the claim best, either way, the verdict runs from
        supported through undecided to refuted. So four boundaries describe it.
        """
        claim, more = self.rule.claim, np.minimum(more, self.most)
        middle = (claim.low + claim.high) / 2 if claim.is_range else float(not claim.is_below)
        size, last = len(more), more.astype(np.int64)
        best = np.round(middle * (self.trials + more) - self.events).clip(0, more).astype(np.int64)

        def has_passed(count: Ints, index: Ints) -> Bools:
            boundary, row = np.divmod(index, size)
            verdict = self.verdict_after(row, count.astype(np.float64), more[row])
            is_supported, is_refuted = verdict == SUPPORTED, verdict == REFUTED
            return np.choose(boundary, [~is_refuted, is_supported, ~is_supported, is_refuted])

        low, high = np.r_[0 * best, 0 * best, best, best], np.r_[best, best, last, last]
        # A lot's chances cost more than the calls that ask for them.
        batch = 512 if self.lot is None else 64
        # For a few, testing many counts at once takes fewer rounds than starting close.
        guess = self._rough_boundaries(more) if size > 64 and self.lot is None else None
        boundaries = first_true(has_passed, low, high, guess=guess, batch=batch).reshape(4, size)
        under = [self.rate.predictive_at_most(*floats(each - 1, more)) for each in boundaries]
        return np.maximum(under[2] - under[1], 0), np.minimum(under[0] + 1 - under[3], 1)

    def _rough_boundaries(self, more: Floats) -> Ints:
        claim, tau = self.rule.claim, self.rule.tau
        ends = np.repeat([[claim.low], [claim.high]], 2, axis=0)
        return rough_events(self.rate, more, ends, np.array([[1 - tau], [tau]] * 2)).ravel()

    def likely_verdict(self) -> Outlook | None:
        """For one sample: the fewest further trials, to two digits, that make a verdict likely."""
        # A rare rate shows only over many trials, however few have been run.
        rarities = (1 / min(each, 1 - each) for each in self.rule.claim.thresholds)
        known, most = max(float(self.rate.strength[0]), *rarities), float(self.most[0])
        reach = min(REACH * known, most)
        if reach < 1:
            return None
        sizes = np.geomspace(max(min(known, reach) / REACH, 1), reach, 13)
        for _ in range(2):
            sizes = np.unique([min(float(f"{np.ceil(each):.2g}"), most) for each in sizes])
            if reach == most:
                # Rounding must not stop short of the full count, which settles any claim.
                sizes = np.union1d(sizes, most)
            supported, refuted = self.take(np.zeros(len(sizes), np.int64)).verdict_chances(sizes)
            if not (likely := supported + refuted >= LIKELY).any():
                return None
            first = int(likely.argmax())
            found = Outlook(int(sizes[first]), float(supported[first]), float(refuted[first]))
            sizes = np.append(
                np.geomspace(sizes[first - 1] if first else 1, sizes[first], 14), sizes[first]
            )
        return found
