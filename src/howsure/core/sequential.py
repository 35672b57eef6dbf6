"""Looking at a test as often as one likes. Counts are running totals, one pair per look."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from howsure.core.arrays import Bools, Floats, Ints, in_chunks
from howsure.core.beta import log_beta
from howsure.core.evidence import log_bf_claim
from howsure.core.rule import REFUTED, SUPPORTED, Rule

DRIFT_ODDS = 100.0

_BLOCK = 64
_BLOCKS_AT_ONCE = 128
_DRIFT_LOOKS = 96
_CHANGES_PER_DOUBLING = 32


@dataclass(frozen=True)
class Watch:
    """`decide`'s verdict, once the Bayes factor for that side has reached 1 / (1 - tau)."""

    rule: Rule

    @property
    def log_needed(self) -> float:
        return -math.log1p(-self.rule.tau)

    def fires(self, verdict: int, events: Floats, trials: Floats) -> Bools:
        side = self.rule.claim if verdict == SUPPORTED else self.rule.claim.opposite
        fired: Bools = self.rule.judge(events, trials).verdict == verdict
        fired[fired] = (
            log_bf_claim(self.rule.prior.betas, side, events[fired], trials[fired])
            >= self.log_needed
        )
        return fired

    def first(self, verdict: int, events: Floats, trials: Floats) -> int | None:
        """The first look that gives this verdict."""
        wants_events = self.rule.claim.is_below == (verdict == REFUTED)
        starts = np.arange(0, len(events), _BLOCK)
        ends = np.minimum(starts + _BLOCK, len(events)) - 1
        # No look in a block can fire unless its most helpful mix of counts does.
        best_events = events[ends if wants_events else starts]
        best_others = (trials - events)[starts if wants_events else ends]
        possible = starts[self.fires(verdict, best_events, best_events + best_others)]
        for first in range(0, len(possible), _BLOCKS_AT_ONCE):
            looks = (possible[first : first + _BLOCKS_AT_ONCE, None] + np.arange(_BLOCK)).ravel()
            looks = looks[looks < len(events)]
            if (fired := self.fires(verdict, events[looks], trials[looks])).any():
                return int(looks[fired.argmax()])
        return None


class Drift(NamedTuple):
    log_bf: float
    """For one change in the rate, against the best constant rate."""
    change: int
    """The last look before the likeliest change."""
    seen: int
    """The look at which the evidence was strongest."""


def strongest_drift(events: Floats, trials: Floats) -> Drift | None:
    """The evidence that the rate changed, if it ever reached 100 to 1.

    It sets a model with one change, at a look drawn from a fixed prior, against the constant rate
    that fits best. That is at most the ratio against the true rate, so by Ville's inequality it
    reaches 100 in at most 1% of constant streams, however often it is checked.
    """
    count = len(events)
    if count < 2:
        return None
    # Half of the prior is on a thinned set of looks, which is all that earlier checks need to sum.
    every = np.arange(1, count)
    doublings = _CHANGES_PER_DOUBLING * math.log2(count) + 2
    thinned = np.unique(
        np.floor(2 ** (np.arange(doublings) / _CHANGES_PER_DOUBLING)).astype(np.int64)
    )
    following = np.append(thinned[1:], 2 * thinned[-1])[thinned < count]
    thinned = thinned[thinned < count]
    weight = (_prior_from(every) - _prior_from(every + 1)) / 2
    weight[thinned - 1] += (_prior_from(thinned) - _prior_from(following)) / 2

    def evidence(changes: Ints, seen: int) -> Drift:
        y, n = events[seen], trials[seen]
        (each,) = in_chunks(
            lambda look: (
                np.log(weight[look])
                + _log_sequence(events[look], trials[look])
                + _log_sequence(y - events[look], n - trials[look]),
            ),
            changes - 1,
        )
        constant = xlogy(y, y / max(n, 1)) + xlogy(n - y, (n - y) / max(n, 1))
        top = each.max()
        return Drift(
            float(top + np.log(np.exp(each - top).sum()) - constant),
            int(changes[each.argmax()] - 1),
            seen,
        )

    checks = np.unique(
        [np.linspace(1, count - 1, _DRIFT_LOOKS), np.geomspace(1, count - 1, _DRIFT_LOOKS)]
    ).astype(np.int64)
    drift = max(
        [
            evidence(every, count - 1),
            *(evidence(thinned[thinned <= seen], seen) for seen in set(checks.tolist())),
        ]
    )
    return drift if drift.log_bf >= math.log(DRIFT_ODDS) else None


def _prior_from(look: Ints) -> Floats:
    """The prior chance that the change comes after this many looks or more."""
    return np.asarray(1 / np.log2(look + 1))


def _log_sequence(events: Floats, trials: Floats) -> Floats:
    """The log chance of one ordering of these outcomes, under Jeffreys' prior."""
    return log_beta(events + 0.5, trials - events + 0.5) - math.log(math.pi)
