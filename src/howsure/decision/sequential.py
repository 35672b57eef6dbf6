"""Looking at a test as often as one likes. Counts are running totals, one pair per look."""

import math
from dataclasses import dataclass

import numpy as np

from howsure.decision.evidence import log_bf_claim
from howsure.decision.rule import Rule
from howsure.decision.verdict import REFUTED, SUPPORTED
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.numerics.series import positions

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

    def firsts(self, verdict: int, events: Floats, trials: Floats, bounds: Ints) -> Ints:
        """The first look that gives this verdict, or -1, in each of some streams laid end to end.

        Stream i runs from `bounds[i]` up to `bounds[i + 1]`, and has its own running totals.
        """
        stream, block = positions(-(-np.diff(bounds) // _BLOCK))
        starts = bounds[stream] + block * _BLOCK
        ends = np.minimum(starts + _BLOCK, bounds[stream + 1]) - 1
        # No look in a block can fire unless its most helpful mix of counts does.
        wants_events = self.rule.claim.is_below == (verdict == REFUTED)
        at_events, at_others = (ends, starts) if wants_events else (starts, ends)
        best_events = events[at_events]
        best_trials = best_events + trials[at_others] - events[at_others]

        found, waiting, reach = np.full(len(bounds) - 1, -1), np.arange(len(starts)), 1
        # Each round takes the next blocks of the streams that have not fired yet.
        while waiting.size:
            is_due = block[waiting] < reach
            due, waiting, reach = waiting[is_due], waiting[~is_due], reach * 4
            possible = due[self.fires(verdict, best_events[due], best_trials[due])]
            while possible.size:
                some, possible = possible[:_BLOCKS_AT_ONCE], possible[_BLOCKS_AT_ONCE:]
                which, step = positions(ends[some] - starts[some] + 1)
                looks = starts[some][which] + step
                fired = self.fires(verdict, events[looks], trials[looks])
                settled, first = np.unique(stream[some][which][fired], return_index=True)
                found[settled] = looks[fired][first]
                possible = possible[found[stream[possible]] < 0]
            waiting = waiting[found[stream[waiting]] < 0]
        return found
