"""Looking at two groups as often as one likes: an e-process for the difference of their rates.

Within a look, each trial of the smaller group is matched with its share of the larger group's, and
z is the difference of their mean outcomes. If the rates differ by d or less, a bet of size b
multiplies one's wealth by 1 + b (z - d) / (1 + d), which is at most 1 on average whatever the base
rate is. The e-value is that wealth, averaged over bets. docs/monitor.md has the proof.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtr

from howsure.decision.pair_rule import PairRule
from howsure.decision.verdict import REFUTED, SUPPORTED
from howsure.lazy import lazy
from howsure.models.two_groups import Observed
from howsure.numerics.arrays import Floats, in_chunks

_LOG_ODDS_RATIOS = np.geomspace(1e-6, 8, 40)
_BETS = np.tanh(_LOG_ODDS_RATIOS / 2)
"""Each is the best bet if the groups are of one size and have that log odds ratio."""
# Most of the weight goes on effects of the usual size, and some on each, however small or large.
_USUAL = np.exp(-0.5 * (np.log(_LOG_ODDS_RATIOS / 0.24) / 0.7) ** 2)
_LARGE = _LOG_ODDS_RATIOS > 1
_WEIGHTS = 0.84 * _USUAL / _USUAL.sum() + 0.08 * _LARGE / _LARGE.sum() + 0.08 / len(_BETS)

_VALUES = np.sign(np.arange(-12, 13)) * (np.arange(-12, 13) / 12) ** 2
"""The values that z is tallied on. They crowd near 0, where rare events put it."""
_BISECTIONS = 56
_MAX_GROWTH = 1e12
_FEWEST = 5
_PLAIN_Z = 4.0
_ENOUGH_TO_OVERLAP = 100


@dataclass(frozen=True, eq=False)
class Lead:
    """The evidence, look by look, that one group's rate is above another's by more than a gap."""

    tallies: Floats
    """A row per look: how many matches so far had each of `_VALUES`."""

    @classmethod
    def of(cls, ahead: Observed, behind: Observed, dispersion: float) -> "Lead":
        """From each look's own counts."""
        (tallies,) = in_chunks(_tallies, *ahead, *behind)
        tallies /= dispersion
        return cls(np.cumsum(tallies, axis=0, out=tallies))

    def log_e(self, gap: float, looks: Any = slice(None)) -> Floats:
        gains = _log_gains(np.array(gap))
        return in_chunks(lambda some: (_mixed(some @ gains),), self.tallies[looks])[0]

    def lower_limit(self, log_needed: float, looks: Any) -> Floats:
        """The largest gap that is ruled out. The e-value falls as the gap grows."""
        tallies = self.tallies[looks][:, None, :]
        low, high = np.full(len(tallies), -1.0), np.ones(len(tallies))
        for _ in range(_BISECTIONS):
            middle = np.maximum((low + high) / 2, np.nextafter(-1, 0))
            ruled_out = _mixed((tallies @ _log_gains(middle))[:, 0]) >= log_needed
            low, high = np.where(ruled_out, middle, low), np.where(ruled_out, high, middle)
        return low

    def growth_needed(self, gap: float, log_needed: float) -> float | None:
        """How many times the data so far would reach `log_needed`, if more are just like them."""
        growth = np.geomspace(1, _MAX_GROWTH, 2000)
        wealth = growth[:, None] * (self.tallies[-1] @ _log_gains(np.array(gap)))
        return next(iter(growth[_mixed(wealth) >= log_needed].tolist()), None)


@dataclass(frozen=True, eq=False)
class PairEProcess:
    """One group against the control. Counts are each look's own."""

    rule: PairRule
    control: Observed
    group: Observed
    contrasts: int = 1
    """How many groups share the risk of 1 - tau."""
    dispersion: float = 1.0
    """How many trials it takes to be worth one independent trial."""

    @property
    def log_needed(self) -> float:
        return float(np.log(self.contrasts) - np.log1p(-self.rule.tau))

    def log_e(self, verdict: int, looks: Any = slice(None)) -> Floats:
        """The evidence for that verdict."""
        lead, gap = self._side(verdict)
        return lead.log_e(gap, looks)

    def first(self, verdict: int) -> int:
        """The first look that gives this verdict, or -1."""
        fired = self.log_e(verdict) >= self.log_needed
        return int(fired.argmax()) if fired.any() else -1

    def interval(self, level: float, looks: Any) -> tuple[Floats, Floats]:
        """For the group's rate less the control's. It holds at all looks, in all contrasts."""
        needed = float(np.log(2 * self.contrasts) - np.log1p(-level))
        return self._above.lower_limit(needed, looks), -self._below.lower_limit(needed, looks)

    def growth_needed(self) -> tuple[float, int] | None:
        """How many times the data so far would give a verdict, and which."""
        sides = ((*self._side(verdict), verdict) for verdict in (SUPPORTED, REFUTED))
        needs = ((lead.growth_needed(gap, self.log_needed), each) for lead, gap, each in sides)
        return min(((times, each) for times, each in needs if times), default=None)

    def spread_between_looks(self, beyond: float) -> float:
        """The variance of the looks' differences over that of chance, if plainly above 1."""
        n0, n1, pooled = self.control[1], self.group[1], self._pooled
        # Only a look with some events and some non-events in each group can tell.
        telling = np.minimum(n0, n1) * np.minimum(pooled, 1 - pooled) >= _FEWEST
        if (degrees := int(np.count_nonzero(telling)) - 1) < _FEWEST - 1:
            return 1.0
        differences, pooled = self._each_difference[telling], pooled[telling]
        precision = self._weights[telling] / (pooled * (1 - pooled))
        cochran = precision @ (differences - np.average(differences, weights=precision)) ** 2
        return float(cochran / degrees) if chdtrc(degrees, cochran) < beyond else 1.0

    def has_faded(self, verdict: int) -> bool:
        """Whether the later looks plainly fall short of the earlier ones, and alone would not give
        the verdict: as when users tire of a novelty."""
        weights, pooled, (lead, gap) = self._weights, self._pooled, self._side(verdict)
        excess = self._each_difference * (1 if lead is self._above else -1) - gap
        sums = np.cumsum([weights, weights * excess, weights * pooled * (1 - pooled)], axis=1)
        parts = np.array([sums, sums[:, -1:] - sums])
        weight, total, spread = parts[:, :, (parts[:, 2] >= _FEWEST).all(axis=0)].swapaxes(0, 1)
        (early, late), variances = total / weight, spread / weight**2
        fall = (early - late) / np.sqrt(variances.sum(axis=0))
        if not fall.size or fall.max() < _PLAIN_Z:
            return False
        return bool(ndtr(late / np.sqrt(variances[1]))[fall.argmax()] < self.rule.tau)

    def hardly_overlap(self) -> bool:
        """Whether few of the trials that could have been matched fell in the same looks."""
        ours, theirs = self.group[1], self.control[1]
        possible, matched = min(ours.sum(), theirs.sum()), np.minimum(ours, theirs).sum()
        return bool(matched < possible / 4 and (possible >= _ENOUGH_TO_OVERLAP or not matched))

    @lazy
    def differences(self) -> Floats:
        """The estimate at each look. NaN until a look has held both groups."""
        total = np.cumsum(self._weights)
        return np.cumsum(self._weights * self._each_difference) / np.where(total > 0, total, np.nan)

    def standardised(self) -> list[float]:
        """The control's events and trials in all, then the group's, with the looks as strata.

        Plain totals would mistake a change in the split and the base rate for a difference. With a
        steady split, these counts are the plain totals.
        """
        shares, counts = self._weights / (self._weights.sum() or 1), []
        for events, trials in (self.control, self.group):
            per_trial = shares / np.maximum(trials, 1)
            worth = 1 / float(shares @ per_trial) / self.dispersion if shares.any() else 0.0
            counts += [min(float(per_trial @ events), 1) * worth, worth]
        return counts

    @property
    def _pooled(self) -> Floats:
        (y0, n0), (y1, n1) = self.control, self.group
        return (y0 + y1) / np.maximum(n0 + n1, 1)

    @lazy
    def _each_difference(self) -> Floats:
        (y0, n0), (y1, n1) = self.control, self.group
        return y1 / np.maximum(n1, 1) - y0 / np.maximum(n0, 1)

    @lazy
    def _weights(self) -> Floats:
        """Cochran's weight for each look."""
        n0, n1 = self.control[1], self.group[1]
        return n0 * n1 / np.maximum(n0 + n1, 1)

    @lazy
    def _above(self) -> Lead:
        return Lead.of(self.group, self.control, self.dispersion)

    @lazy
    def _below(self) -> Lead:
        return Lead.of(self.control, self.group, self.dispersion)

    def _side(self, verdict: int) -> tuple[Lead, float]:
        boundary = self.rule.claim.boundary
        is_above = self.rule.higher_is_better == (verdict == SUPPORTED)
        return (self._above, boundary) if is_above else (self._below, -boundary)


def _tallies(y1: Floats, n1: Floats, y0: Floats, n0: Floats) -> tuple[Floats]:
    """Each look's matches, spread over `_VALUES` so as never to overstate their mean log gain."""
    matches = np.minimum(n1, n0)
    tallies, looks = np.zeros((len(matches), len(_VALUES))), np.arange(len(matches))
    # Non-events of the group that should be ahead lose the bet, as do events of the other.
    for ours, our_chance in _worst_case(n1 - y1, n1, matches):
        for theirs, their_chance in _worst_case(y0, n0, matches):
            z, mass = 1 - ours - theirs, matches * our_chance * their_chance
            left = np.clip(np.searchsorted(_VALUES, z) - 1, 0, len(_VALUES) - 2)
            share = (z - _VALUES[left]) / np.diff(_VALUES)[left]
            tallies[looks, left] += mass * (1 - share)
            tallies[looks, left + 1] += mass * share
    return (tallies,)


def _worst_case(losses: Floats, trials: Floats, matches: Floats) -> list[tuple[Floats, Floats]]:
    """Two values, with their chances, that stand for the share of losses in one match.

    They have its mean and at least its variance, and one is the worst that can happen. By Bennett's
    lemma, nothing else with those moments has a lower mean log gain. With one trial to a match,
    they are exact.
    """
    rate = losses / np.maximum(trials, 1)
    size, larger = np.divmod(np.maximum(trials, 1), np.maximum(matches, 1))
    mean_inverse_size = 1 / size - larger / np.maximum(matches, 1) / (size * (size + 1))
    usual = rate * (1 - mean_inverse_size)
    worst = rate * mean_inverse_size / (1 - usual)
    return [(np.ones_like(rate), worst), (usual, 1 - worst)]


def _log_gains(gaps: Floats) -> Floats:
    """For each gap, a row per value of z and a column per bet."""
    gaps = gaps[..., None, None]
    gains: Floats = np.log1p(_BETS * ((_VALUES[:, None] - gaps) / (1 + gaps)))
    return gains


def _mixed(log_wealth: Floats) -> Floats:
    """The log of the weighted mean over bets, for each row."""
    most = log_wealth.max(axis=1)
    mixed: Floats = most + np.log(np.exp(log_wealth - most[:, None]) @ _WEIGHTS)
    return mixed
