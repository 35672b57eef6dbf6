"""Looking at a test as often as one likes. Counts are running totals, one pair per look."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from howsure.decision.evidence import log_bf_claim
from howsure.decision.rule import Rule
from howsure.decision.verdict import REFUTED, SUPPORTED
from howsure.numerics.arrays import Bools, Floats, Ints, in_chunks
from howsure.numerics.beta import log_beta

DRIFT_ODDS = 100.0

_BLOCK = 64
_BLOCKS_AT_ONCE = 128


@dataclass(frozen=True)
class EProcess:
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

    The prior picks a size of block, 1, 2, 4... looks, and then a block's end. Each such change is
    checked a few blocks later. No check depends on how many looks follow, so more data never take
    a finding back.
    """
    found = []
    for level in range(len(events).bit_length()):
        size = 2**level
        y, n = events[size - 1 :: size], trials[size - 1 :: size]
        # Shorter stretches are checked more finely at the level below.
        for later in range(4 if level else 1, min(8, len(y))):
            ends, log_bf = in_chunks(
                partial(_plain_changes, y, n, level, later), np.arange(len(y) - later)
            )
            if len(ends):
                end = int(ends[log_bf.argmax()]) + 1
                found.append(Drift(float(log_bf.max()), end * size - 1, (end + later) * size - 1))
    return max(found, default=None)


@np.errstate(divide="ignore", invalid="ignore")
def _plain_changes(
    events: Floats, trials: Floats, level: int, later: int, ends: Ints
) -> tuple[Ints, Floats]:
    """Those of a run of block ends where the evidence for a change is enough, and its log."""
    before, whole = slice(ends[0], ends[-1] + 1), slice(ends[0] + later, ends[-1] + 1 + later)
    y0, n0, y, n = events[before], trials[before], events[whole], trials[whole]
    # Pearson's statistic bounds the log likelihood ratio, and rules nearly all of them out.
    pearson = (y0 * n - y * n0) ** 2 * n / (n0 * (n - n0) * y * (n - y))
    kept = np.flatnonzero(pearson > math.log(DRIFT_ODDS) + math.log(ends[0] + 1))
    y0, n0, y, n, ends = y0[kept], n0[kept], y[kept], n[kept], ends[kept]
    weight = (_prior_from(level + 1) - _prior_from(level + 2)) * (
        _prior_from(ends + 1) - _prior_from(ends + 2)
    )
    constant = xlogy(y, y / n) + xlogy(n - y, (n - y) / n)
    log_bf = np.log(weight) + _log_sequence(y0, n0) + _log_sequence(y - y0, n - n0) - constant
    enough = log_bf >= math.log(DRIFT_ODDS)
    return ends[enough], log_bf[enough]


def _prior_from(number: Ints | int) -> Floats:
    """The chance of this number or a larger one, under a very wide prior on 1, 2, 3..."""
    return np.asarray(1 / np.log2(number + 1))


def _log_sequence(events: Floats, trials: Floats) -> Floats:
    """The log chance of one ordering of these outcomes, under Jeffreys' prior."""
    return log_beta(events + 0.5, trials - events + 0.5) - math.log(math.pi)
