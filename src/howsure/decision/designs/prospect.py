"""What further trials may show, and how likely the claim would then be."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.decision.claim import Claim
from howsure.distributions.betas import Betas
from howsure.numerics.arrays import Floats, Ints, log_sum
from howsure.numerics.beta import Point, log_kernel, lower_tail
from howsure.numerics.predictive import log_beta_binomial, predictive_at_most
from howsure.parsing import MAX_TRIALS


class Sampled(NamedTuple):
    """A finite lot, and the counts seen in it so far."""

    size: int
    events: int
    trials: int


@dataclass(frozen=True)
class _RateEdge:
    """An end of the claim. The shapes `a` and `b` include the `count` in further `trials`."""

    at: Point
    """The rate of further trials that lies on it."""

    def below(self, a: Floats, b: Floats, count: Floats, trials: Floats) -> Floats:
        return lower_tail(a, b, self.at)

    def above(self, a: Floats, b: Floats, count: Floats, trials: Floats) -> Floats:
        return lower_tail(b, a, self.at.mirrored)

    def pull(self, a: Floats, b: Floats, count: Floats, trials: Floats) -> Floats:
        """The next trial lowers `below` by this over `a`, or else raises it by this over `b`."""
        return np.exp(log_kernel(a, b, self.at))


@dataclass(frozen=True)
class _LotEdge:
    """A lot is below it while its `rest`, which is not yet seen, holds no more than `most`."""

    most: int
    rest: int

    @property
    def at(self) -> Point:
        return Point.at((min(max(self.most, -1), self.rest) + 1.5) / (self.rest + 2))

    def below(self, a: Floats, b: Floats, count: Floats, trials: Floats) -> Floats:
        return predictive_at_most(a, b, self.most - count, self.rest - trials)

    def above(self, a: Floats, b: Floats, count: Floats, trials: Floats) -> Floats:
        left = self.rest - trials
        return predictive_at_most(b, a, left - (self.most - count) - 1, left)

    def pull(self, a: Floats, b: Floats, count: Floats, trials: Floats) -> Floats:
        most, left = self.most - count, self.rest - trials
        is_open = (most >= 0) & (most < left)
        most, left = most * is_open, np.maximum(left, 1)
        on_the_edge = is_open * np.exp(log_beta_binomial(a, b, most, left))
        return on_the_edge * (a + most) * (1 - most / left)


Edge = _RateEdge | _LotEdge


class Outcomes(NamedTuple):
    """A row for each size and a column for each count. Impossible counts have no chance."""

    log_chance: Floats
    true: Floats
    """The chance that the claim is true, after that count."""
    false: Floats


@dataclass(frozen=True)
class Prospect:
    """It counts the outcomes against a one-sided claim, or the events for a range."""

    betas: Betas
    high: Edge
    low: Edge | None
    most_trials: int
    """How many more trials there can be."""

    @classmethod
    def of(cls, posterior: Betas, claim: Claim, lot: Sampled | None = None) -> "Prospect":
        """`posterior` is one mixture. For a lot, it is the rate's as if there were no lot."""
        if claim.is_range:
            above, below = claim.sides
            low, high = (cls.of(posterior, side, lot) for side in (above.opposite, below))
            return cls(posterior, high.high, low.high, high.most_trials)
        betas, at = claim.facing(posterior)
        if lot is None:
            return cls(betas, _RateEdge(at), None, MAX_TRIALS)
        against = lot.events if claim.is_below else lot.trials - lot.events
        rest = lot.size - lot.trials
        return cls(betas, _LotEdge(claim.fewest_to_break(lot.size) - 1 - against, rest), None, rest)

    @property
    def edges(self) -> list[Edge]:
        return [self.high] if self.low is None else [self.low, self.high]

    @property
    def is_lot(self) -> bool:
        return isinstance(self.high, _LotEdge)

    @property
    def cost_of_a_row(self) -> int:
        """The time that `after` takes for the tails of one size, in that of one count."""
        return (400 if self.is_lot else 30) * len(self.betas.a)

    def now(self) -> tuple[float, float]:
        """The chances that the claim is true, and that it is false."""
        _, true, false = self.after(np.zeros(1, np.int64), np.zeros(1, np.int64), 1)
        return float(true[0, 0]), float(false[0, 0])

    def after(self, sizes: Ints, first: Ints, width: int) -> Outcomes:
        """After each number of further trials, for `width` counts from its `first`.

        Only the ends of a row need tails. Neighbours differ by a term that has a closed form.
        """
        trials = sizes[:, None].astype(np.float64)
        asked = first[:, None] + np.arange(width, dtype=np.float64)
        count = np.minimum(np.maximum(asked, 0), trials)
        log_weight, a0, b0 = (each[:, :, None] for each in self.betas)
        a, b = a0 + count, b0 + (trials - count)
        # Between neighbours lies the state one trial earlier, from which either can follow.
        moves = count[:, 1:] > count[:, :-1]
        earlier = a[..., :-1], b[..., 1:], count[:, :-1], trials - 1
        ratio = (trials - count[:, :-1]) * earlier[0] / (np.maximum(count[:, 1:], 1) * earlier[1])
        start = log_weight + log_beta_binomial(a0, b0, count[:, :1], trials)
        joint = running_sum(start, np.log(np.where(moves, ratio, 1)))
        log_chance = joint[0] if len(joint) == 1 else log_sum(joint)

        def tails(edge: Edge) -> tuple[Floats, Floats]:
            falls = moves * edge.pull(*earlier) * (1 / earlier[0] + 1 / earlier[1])
            least = edge.below(a[..., -1:], b[..., -1:], count[:, -1:], trials)
            above = running_sum(edge.above(a[..., :1], b[..., :1], count[:, :1], trials), falls)
            return running_sum(least, falls[..., ::-1])[..., ::-1], above

        true, false = tails(self.high)
        if self.low is not None:
            under, over = tails(self.low)
            true, false = np.where(true < over, true - under, over - false).clip(0), false + under
        if len(joint) > 1:
            weight = np.exp(joint - log_chance)
            true, false = ((weight * each).sum(axis=0, keepdims=True) for each in (true, false))
        return Outcomes(np.where(asked == count, log_chance, -np.inf), true[0], false[0])


def binomial_span(trials: Ints, at: Point, depth: float) -> tuple[Ints, Ints]:
    """Counts with a chance under exp(-depth) beyond each, by Bernstein's inequality."""
    reach = depth / 3 + np.sqrt(depth * depth / 9 + 2 * depth * trials * at.x * at.y)
    low, high = np.floor(trials * at.x - reach), np.ceil(trials * at.x + reach)
    return np.maximum(low, 0).astype(np.int64), np.minimum(high, trials).astype(np.int64)


def running_sum(start: Floats, steps: Floats) -> Floats:
    return np.concatenate([start, steps], axis=-1).cumsum(axis=-1)
