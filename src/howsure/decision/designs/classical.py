"""Tests that are set by their error rates alone: the exact test, and Simon's two-stage designs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from howsure.decision.designs import truths
from howsure.decision.designs.design import Design
from howsure.decision.designs.truths import SoFar
from howsure.decision.rule import Rule
from howsure.decision.verdict import SUPPORTED, UNDECIDED
from howsure.numerics.arrays import Floats, Ints, floats

# So that a risk which equals its limit on paper, as 1 in 20 equals 5%, does so in floats too.
_TIE = 1 + 1e-9


@dataclass(frozen=True)
class ClassicalRule(Rule):
    """The exact binomial or hypergeometric test, with tau as its confidence. It never refutes."""

    @property
    def risk(self) -> float:
        """1 - tau, with room for the rounding of both."""
        return (1 - self.tau) * _TIE + 2e-16

    def verdict_with(self, against: Ints | Floats, trials: Ints | Floats) -> Ints:
        at_edge = truths.at_rates(self, self.edge_rate, SoFar())
        p_value = at_edge.at_most(*floats(against, trials))[0]
        return np.where(p_value <= self.risk, SUPPORTED, UNDECIDED)


class _TwoStages(NamedTuple):
    expected: float
    """The mean size at the claim's edge."""
    trials: int
    first: int
    first_allowed: int
    allowed: int


def two_stage(
    rule: ClassicalRule, rate: float, power: float, most: int, *, minimax: bool
) -> Design | None:
    """The design within `most` trials that has the least mean size at the claim's edge.

    With `minimax`, among those with the least total. The first stage stops only for futility.
    """
    best, least, search = None, np.inf, _Search(rule, rate, power / _TIE, most)
    for total in range(1, most + 1):
        search.grow_to(total)
        expected = search.prune(total, least / _TIE)
        if search.could_work(total) and (found := search.best(total, expected)):
            best, least = found, found.expected
            if minimax:
                break
        if total < least:
            search.add_first_stage(total)
        elif not len(search.firsts):
            break
    if best is None:
        return None
    trials, futile = np.array([best.first, best.trials]), [best.first_allowed + 1, best.trials + 1]
    support = np.array([-1, best.allowed])
    return Design(rule, SoFar(), trials, support, trials + 1, np.array(futile))


class _Search:
    """Every first stage that is still in the running, as the total size grows.

    `passing` holds the chances of support, at the claim's edge and at the good rate, for each size
    of first stage and each count that it may allow, when `allowed` may go against the claim in all.
    One more trial, or one more allowed, changes that only through the final count on the boundary.
    """

    def __init__(self, rule: ClassicalRule, rate: float, power: float, most: int) -> None:
        truth = truths.at_rates(rule, [rule.edge_rate, rate], SoFar())
        n, k = np.tril_indices(most + 1)
        self.chance = np.zeros((2, most + 1, most + 1))
        self.chance[:, n, k] = np.exp(truth.log_chance(*floats(k, n)))
        self.at_most = self.chance.cumsum(axis=2)
        log_factorial = gammaln(np.arange(most + 1) + 1)
        self.log_ways = np.full((most + 1, most + 1), -np.inf)
        self.log_ways[n, k] = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
        self.risk, self.power, self.allowed = rule.risk, power, 0
        # A first stage costs power, so the final count must allow at least what it would alone.
        self.needed = (self.at_most[1] < power).sum(axis=1)
        # A first stage that allows this many more than it must never stops a test.
        self.width = int(((self.at_most[0] < 1 - 1e-12).sum(axis=1) - self.needed).max()) + 2
        self.firsts, self.passing = np.zeros(0, np.int64), np.zeros((2, 0, self.width))

    def grow_to(self, total: int) -> None:
        lost = self.chance[:, total, self.allowed + 1] * (self.allowed + 1) / total
        self.passing -= lost[:, None, None] * self._getting_past(self.allowed, total - 1)
        while self.allowed < self.needed[total]:
            self.allowed += 1
            self.passing += self._ending_with(self.allowed, total)

    def add_first_stage(self, size: int) -> None:
        choices = np.minimum(self.needed[size] + np.arange(self.width), self.allowed)
        self.firsts = np.append(self.firsts, size)
        self.passing = np.append(self.passing, self.at_most[:, None, size, choices], axis=1)

    def prune(self, total: int, least: float) -> Floats:
        """Drop the first stages that cannot beat the `least` mean size, and give the others'."""
        sizes, choices = self.firsts[:, None], self._choices
        expected = sizes + self.at_most[0, sizes, np.minimum(choices, sizes)] * (total - sizes)
        expected[(expected >= least) | (choices >= sizes)] = np.inf
        kept = expected[:, 0] < np.inf
        self.firsts, self.passing = self.firsts[kept], self.passing[:, kept]
        return np.asarray(expected[kept])

    def could_work(self, total: int) -> bool:
        """No design has more power than one stage that is randomised to spend all of the risk."""
        at_edge, at_rate = (np.append(0, each) for each in self.at_most[:, total])
        return bool(np.interp(self.risk, at_edge, at_rate) >= self.power)

    def best(self, total: int, expected: Floats) -> _TwoStages | None:
        """Each first stage is tried with the strictest final count that has the power."""
        found, passing, is_open = None, self.passing, expected < np.inf
        for allowed in range(self.allowed, total):
            is_open &= passing[0] <= self.risk
            if (works := is_open & (passing[1] >= self.power)).any():
                row, choice = divmod(int(np.where(works, expected, np.inf).argmin()), self.width)
                first = int(self.firsts[row]), int(self._choices[row, choice])
                found = _TwoStages(expected[row, choice], total, *first, allowed)
                is_open &= expected < found.expected
            if not is_open.any():
                break
            passing = passing + self._ending_with(allowed + 1, total)
        return found

    @property
    def _choices(self) -> Ints:
        return np.asarray(self.needed[self.firsts, None] + np.arange(self.width))

    def _ending_with(self, against: int, total: int) -> Floats:
        chance: Floats = self.chance[:, total, against, None, None]
        return chance * self._getting_past(against, total)

    def _getting_past(self, against: int, total: int) -> Floats:
        """Of the orderings of so many against, the share that each first stage lets through."""
        first = self.log_ways[self.firsts, : against + 1]
        second = self.log_ways[total - self.firsts, against::-1]
        shares = np.exp(first + second - self.log_ways[total, against]).cumsum(axis=1)
        return np.take_along_axis(shares, np.minimum(self._choices, against), axis=1)
