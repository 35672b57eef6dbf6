"""What a planned test's outcomes may be drawn from. Counts are of outcomes against the claim."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from howsure.decision.claim import Claim
from howsure.decision.rule import Rule
from howsure.distributions.betas import Betas
from howsure.distributions.lot import hypergeometric_at_most
from howsure.numerics.arrays import Floats, floats
from howsure.numerics.beta import Point
from howsure.numerics.predictive import binomial_at_most, log_binomial

MAX_TERMS = 48
"""Up to here, a hypergeometric tail is quicker to sum than to integrate."""

Seen = tuple[Floats, Floats] | None
"""The outcomes against the claim, and the trials, on the way to a look."""


class SoFar(NamedTuple):
    against: int = 0
    trials: int = 0


class Truth(Protocol):
    """The outcomes still to come. Answers have a row per scenario."""

    def log_chance(self, against: Floats, trials: Floats) -> Floats: ...

    def at_most(self, against: Floats, trials: Floats, seen: Seen = None) -> Floats:
        """The chance of so few in so many further trials, after those `seen` on the way."""


class AtRates:
    """Each of some true rates."""

    def __init__(self, claim: Claim, rates: Floats) -> None:
        at = Point.at(rates[:, None])
        self._at = at if claim.is_below else at.mirrored

    def log_chance(self, against: Floats, trials: Floats) -> Floats:
        return log_binomial(against, trials, self._at)

    def at_most(self, against: Floats, trials: Floats, seen: Seen = None) -> Floats:
        return binomial_at_most(against, trials, self._at)


class InLots:
    """Each of some lots of one size, by how many of its units are against the claim."""

    def __init__(self, against: Floats, size: int, progress: SoFar) -> None:
        self._size = size - progress.trials
        self._against = np.clip(against[:, None] - progress.against, 0, self._size)

    def log_chance(self, against: Floats, trials: Floats) -> Floats:
        return _log_hypergeometric(*floats(against, trials, self._against, self._size))

    def at_most(self, against: Floats, trials: Floats, seen: Seen = None) -> Floats:
        gone, drawn = seen or (0, 0)
        size = self._size - drawn
        most, trials, in_lot, size = floats(
            against, trials, np.clip(self._against - gone, 0, size), size
        )
        chance = (most >= np.minimum(trials, in_lot)).astype(np.float64)
        is_open = (chance == 0) & (most >= np.maximum(trials - (size - in_lot), 0))
        if (many := is_open & (most >= MAX_TERMS)).any():
            chance[many] = hypergeometric_at_most(*(x[many] for x in (most, trials, in_lot, size)))
        if (few := is_open & ~many).any():
            counts = np.arange(most[few].max() + 1)[:, None]
            terms = _log_hypergeometric(*floats(counts, trials[few], in_lot[few], size[few]))
            chance[few] = (np.exp(terms) * (counts <= most[few])).sum(axis=0)
        return np.minimum(chance, 1)


class Believed:
    """A rate that is itself uncertain, and was believed so before the progress so far.

    Draws from a lot follow the same predictive distribution.
    """

    def __init__(self, claim: Claim, belief: Betas, progress: SoFar) -> None:
        self._betas = claim.facing(belief)[0].updated(*floats(*progress))

    def log_chance(self, against: Floats, trials: Floats) -> Floats:
        return self._betas.log_predictive(against, trials)[None]

    def at_most(self, against: Floats, trials: Floats, seen: Seen = None) -> Floats:
        betas = self._betas if seen is None else self._betas.updated(*seen)
        return betas.predictive_at_most(against, trials)[None]


def at_rates(rule: Rule, rates: ArrayLike, progress: SoFar) -> Truth:
    """In a lot, each rate stands for the nearest whole number of events."""
    if rule.lot is None:
        return AtRates(rule.claim, *floats(rates))
    events = np.round(floats(rates)[0] * rule.lot)
    return InLots(events if rule.claim.is_below else rule.lot - events, rule.lot, progress)


def _log_hypergeometric(count: Floats, trials: Floats, in_lot: Floats, size: Floats) -> Floats:
    """As a ratio of binomials at the share that is drawn, none of which is then tiny or huge."""
    possible = (count <= np.minimum(trials, in_lot)) & (trials - count <= size - in_lot)
    count, trials = count * possible, trials * possible
    at = Point.at_mean(trials + 1, size - trials + 1)
    both = log_binomial(count, in_lot, at) + log_binomial(trials - count, size - in_lot, at)
    return np.where(possible, both - log_binomial(trials, size, at), -np.inf)
