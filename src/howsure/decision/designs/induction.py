"""The stopping rule of least expected cost, by backward induction over the undecided band.

Each cost is scaled by its count's chance over that count's chance at the claim's threshold. A step
back is then one convolution with the binomial at the threshold, whatever the prior or the lot, and
no scaled cost of deciding is large.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.decision.designs.prospect import binomial_span, running_sum
from howsure.decision.designs.value import Valuation
from howsure.numerics.arrays import Bools, Floats, Ints, floats
from howsure.numerics.beta import Point
from howsure.numerics.predictive import log_binomial
from howsure.numerics.search import first_true

MAX_WORK = 1e8
"""In the time that one count takes. It comes to a few seconds."""
ROUND_SIZES = [digit * 10**power for power in range(12) for digit in (1, 2, 5)]

_WORK_FOR_A_HINT = 1e6
_COUNTS_AT_ONCE = 16_000
_MAX_ROWS_AT_ONCE = 1000
_COST_OF_A_STEP = 40
# Costs that agree to this share are a tie, in which stopping wins, and then accepting.
_TIE = 1 - 1e-11


class TooMuchWorkError(Exception):
    """The undecided band is too long or too wide."""


class Boundaries(NamedTuple):
    """At each look, in further trials and in the further outcomes against the claim."""

    trials: Ints
    accept: Ints
    """The most at which to stop and accept, or -1."""
    reject: Ints
    """The fewest at which to stop and reject, or more than the trials."""
    cost: float
    """Expected, from now."""


class _Band(NamedTuple):
    accept: Ints
    reject: Ints
    shares: Floats
    """At its first look, for each undecided count: the cost of going on over that of deciding."""


def looks_up_to(horizon: int, batch: int) -> Ints:
    """From now, which is 0. The last batch may be short."""
    return np.append(np.arange(0, horizon, batch), horizon)


def expected_work(value: Valuation, horizon: int, batch: int) -> float:
    """Roughly what `induct` will take. The band is a few standard deviations of the count wide."""
    prospect, at = value.prospect, value.prospect.high.at
    low, high = binomial_span(np.array(min(batch, horizon)), at, value.depth)
    band, jumps = 3 * math.sqrt(horizon * at.x * at.y), int(high - low)
    counts = (band + jumps) * len(prospect.betas.a) + band * jumps / 300
    return math.ceil(horizon / batch) * (counts + prospect.cost_of_a_row + _COST_OF_A_STEP)


def induct(
    value: Valuation, looks: Ints, *, truth_for_sale: bool = False, max_work: float = MAX_WORK
) -> Boundaries:
    """The cheapest rule that decides by the last look.

    With `truth_for_sale`, the last look may instead learn the truth for the price of one trial. No
    longer test can do better than that, so it bounds them all.
    """
    return _Induction(value, looks, truth_for_sale, 3 * max_work).run()


def fewest_to_reject(value: Valuation, trials: int) -> int:
    """The fewest against the claim, in further trials, that make rejecting the cheaper action."""

    def rejects(counts: Ints, _: Ints) -> Bools:
        true, false = value.prospect.after(np.full(len(counts), trials), counts, 1)[1:]
        return (value.costs.missed * true < _TIE * value.costs.wrong * false)[:, 0]

    return int(first_true(rejects, 0, trials, batch=16)[0])


def gain_by_stopping_early(value: Valuation) -> float:
    """What a rule that may stop at any look is sure to be able to save, found quickly.

    It tries one horizon and batch, so the cheapest rule may save more. 0 for a range.
    """
    if value.prospect.low is not None or value.cost_now <= value.costs.trial:
        return 0.0
    horizon = math.ceil(min(2 * value.costs.worst / value.costs.trial, value.prospect.most_trials))
    while horizon:
        for batch in ROUND_SIZES:
            if expected_work(value, horizon, batch) <= _WORK_FOR_A_HINT:
                try:
                    rule = induct(value, looks_up_to(horizon, batch), max_work=_WORK_FOR_A_HINT)
                except TooMuchWorkError:
                    return 0.0
                return value.cost_now - rule.cost
        horizon //= 10
    return 0.0


@dataclass
class _Induction:
    value: Valuation
    looks: Ints
    truth_for_sale: bool
    work_left: float

    def run(self) -> Boundaries:
        end = len(self.looks) - 1
        accept, reject = np.empty((2, end + 1), np.int64)
        reject[end] = fewest_to_reject(self.value, self.looks[end])
        accept[end], shares = reject[end] - 1, None
        # Blocks hold steps of one size, and only the last step can differ from the rest.
        rows, margin = 1, 2
        while shares is None or end:
            start = max(end - rows, 0)
            looks = self.looks[start : end + 1]
            block = self._block(looks, (accept[end], reject[end]), shares, margin)
            if block is None:
                rows, margin = max(rows // 2, 1), 2 * margin
                continue
            accept[start : end + 1], reject[start : end + 1], shares = block
            width = (len(shares) + 2 * margin + self._jumps(looks)[1].size) * self._components
            rows = min(max(_COUNTS_AT_ONCE // width, 1), 4 * rows, _MAX_ROWS_AT_ONCE)
            end, margin = start, max(3 * margin // 4, 2)
        cost = self.value.cost_now * (float(shares[0]) if len(shares) else 1)
        return Boundaries(self.looks, accept, reject, cost)

    @property
    def _components(self) -> int:
        return len(self.value.prospect.betas.a)

    def _jumps(self, looks: Ints) -> tuple[int, Floats]:
        """The least that one step adds to the count, and the chances from there up."""
        at, step = self.value.prospect.high.at, looks[-1] - looks[max(len(looks) - 2, 0)]
        low, high = binomial_span(np.array(step), at, self.value.depth)
        return int(low), np.exp(log_binomial(*floats(np.arange(int(low), int(high) + 1), step), at))

    def _block(
        self, looks: Ints, last: tuple[int, int], shares: Floats | None, margin: int
    ) -> _Band | None:
        """Step back through these looks from the last, whose band and `shares` are known.

        The counts followed are that band with a margin, moved along at the threshold's rate.
        None if the band leaves them.
        """
        prospect, costs, at = self.value.prospect, self.value.costs, self.value.prospect.high.at
        least_jump, jumps = self._jumps(looks)
        drift = np.floor(looks * at.x).astype(np.int64)
        first = last[0] - margin + drift - drift[-1]
        width = int(last[1] - last[0]) + 2 * margin + 1
        # Each row is padded with the counts that a step from the row before can reach.
        shifts = least_jump - np.diff(drift)
        left = max(-int(shifts.min(initial=0)), 0)
        padded = left + width + max(int(shifts.max(initial=0)) + len(jumps) - 1, 0)
        self.work_left -= len(looks) * (padded * self._components + width * len(jumps) / 300)
        if self.work_left < 0:
            raise TooMuchWorkError
        log_chance, true, false = prospect.after(looks, first - left, padded)
        counts = (first - left)[:, None] + np.arange(padded)
        stop, price = _scaled(
            log_chance - _log_binomial_rows(counts, looks, at), costs.of_deciding(true, false)
        )
        band = slice(left, left + width)
        go_on = price[:, band] * (costs.trial * np.diff(looks, append=looks[-1] + 1))[:, None]
        if shares is not None:
            go_on[-1] = np.inf
            undecided = slice(margin + 1, margin + 1 + len(shares))
            go_on[-1, undecided] = stop[-1, band][undecided] * shares
        elif not self.truth_for_sale:
            go_on[-1] = np.inf
        best = stop.copy()
        inner, span = best[:, band], width + len(jumps) - 1
        np.minimum(inner[-1], go_on[-1], out=inner[-1])
        for row, start in reversed([*enumerate((left + shifts).tolist())]):
            onward, here = go_on[row], inner[row]
            onward += np.correlate(best[row + 1, start : start + span], jumps)
            np.minimum(here, onward, out=here)

        counts, stop = counts[:, band], stop[:, band]
        stops = ~(go_on < _TIE * stop)
        favours = (costs.missed * true >= _TIE * costs.wrong * false)[:, band]
        too_many = counts > looks[:, None]
        accepts = (counts < 0) | (stops & favours & ~too_many)
        rejects = too_many | (stops & ~favours & (counts >= 0))
        if not (accepts[:, 0].all() and rejects[:, -1].all()):
            return None
        low, high = accepts.argmin(axis=1), width - rejects[:, ::-1].argmin(axis=1)
        undecided = slice(low[0], high[0])
        return _Band(first + low - 1, first + high, inner[0, undecided] / stop[0, undecided])


def _log_binomial_rows(counts: Ints, trials: Ints, at: Point) -> Floats:
    """`log_binomial` along rows of consecutive counts, each term from the one before it."""
    n = trials[:, None].astype(np.float64)
    k = np.minimum(np.maximum(counts, 0), n)
    moves = k[:, 1:] > k[:, :-1]
    ratios = np.where(moves, (n - k[:, :-1]) / np.maximum(k[:, 1:], 1) * (at.x / at.y), 1)
    return running_sum(log_binomial(k[:, :1], n, at), np.log(ratios))


@np.errstate(divide="ignore")
def _scaled(log_scale: Floats, cost: Floats) -> tuple[Floats, Floats]:
    """The scaled costs and the scale itself, both in units of the largest scaled cost."""
    log_cost = log_scale + np.log(cost)
    unit = np.nan_to_num(log_cost.max(), neginf=0.0)
    return np.exp(log_cost - unit), np.exp(np.minimum(log_scale - unit, 500))
