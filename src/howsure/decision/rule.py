"""A claim, tau and a prior, fixed in advance: the verdict for any counts, and its boundaries."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from howsure.decision.claim import Claim
from howsure.decision.verdict import REFUTED, SUPPORTED, Judgement, judge
from howsure.distributions.betas import Betas
from howsure.models import binomial, lot
from howsure.numerics.arrays import Bools, Floats, Ints, Numbers, floats
from howsure.numerics.search import first_true
from howsure.parsing import MAX_TRIALS
from howsure.priors.prior import Prior


def rough_events(rate: Betas, trials: Ints | Floats, threshold: Numbers, chance: Numbers) -> Ints:
    """About how many events in further trials give the rate this chance of being over a threshold.

    It is Cornish and Fisher's series for a binomial count, as a start for a search.
    """
    (a, b), z = rate.matched, ndtri(chance).clip(-9, 9)
    mean = threshold * np.maximum(a + b + trials - 1, 0)
    count = mean + z * np.sqrt(mean * (1 - threshold)) + (z * z - 1) * (1 - 2 * threshold) / 6
    return np.asarray(count - a + 2, np.int64)


@dataclass(frozen=True)
class Rule:
    claim: Claim
    tau: float
    prior: Prior
    lot: int | None = None
    """The size of the finite lot that the claim is about, if it is about one."""

    @property
    def most_trials(self) -> int:
        return self.lot or MAX_TRIALS

    @property
    def edge_rate(self) -> float:
        """The best rate that breaks the claim: its threshold, or the nearest in the lot."""
        if self.lot is None:
            return self.claim.threshold
        against = self.claim.fewest_to_break(self.lot)
        return (against if self.claim.is_below else self.lot - against) / self.lot

    def judge(self, events: Floats, trials: Floats, lots: Ints | None = None) -> Judgement:
        """Give `lots` where each sample is from a lot of its own."""
        if (size := self.lot if lots is None else lots) is None:
            return judge(binomial.fit(self.prior, events, trials), self.claim, self.tau)
        return judge(lot.fit(self.prior, events, trials, size), self.claim, self.tau)

    def events_of(self, against: Floats, trials: Floats) -> Floats:
        """Outcomes against a one-sided claim as events, or events as outcomes against it."""
        return against if self.claim.is_below else trials - against

    def verdict_with(self, against: Ints | Floats, trials: Ints | Floats) -> Ints:
        against, trials = floats(against, trials)
        return self.judge(self.events_of(against, trials), trials).verdict

    def fewest_trials(self, against: Ints, least: Ints) -> Ints:
        """The fewest trials, from `least`, that support the claim with so many against it.

        Over `most_trials` where none do.
        """
        return first_true(
            lambda trials, index: self.verdict_with(against[index], trials) == SUPPORTED,
            np.maximum(against, least),
            self.most_trials,
            # For a few, testing many sizes at once takes fewer rounds than starting close.
            guess=self._rough_trials(against) if len(against) > 8 and not self.lot else None,
        )

    def most_against(self, trials: Ints) -> Ints:
        """The most outcomes against the claim that still support it, or -1."""
        return self._first_against(trials, 1 - self.tau, lambda verdict: verdict != SUPPORTED) - 1

    def fewest_to_refute(self, trials: Ints) -> Ints:
        """The fewest outcomes against the claim that refute it, or trials + 1."""
        return self._first_against(trials, self.tau, lambda verdict: verdict == REFUTED)

    def _first_against(self, trials: Ints, doubt: float, holds: Callable[[Ints], Bools]) -> Ints:
        """`doubt` is the chance against the claim from which the verdict `holds`."""
        prior, at = self.claim.facing(self.prior.betas)
        return first_true(
            lambda against, index: holds(self.verdict_with(against, trials[index])),
            0,
            trials,
            guess=None if self.lot else rough_events(prior, trials, at.x, doubt),
        )

    def _rough_trials(self, against: Ints) -> Ints:
        """`fewest_trials` by Cornish and Fisher's series for a negative binomial count."""
        prior, at = self.claim.facing(self.prior.betas)
        (a, b), z = prior.matched, ndtri(self.tau)
        shape = a + against
        needed = shape + z * np.sqrt(shape * at.y) + (z * z - 1) * (1 + at.y) / 6
        rough: Floats = np.clip(needed, 0, 4 * MAX_TRIALS * at.x) / at.x - a - b
        return rough.clip(0, MAX_TRIALS).astype(np.int64)
