"""A test laid down in advance, and how it behaves. Counts are of outcomes against the claim."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from howsure.decision.claim import Claim
from howsure.decision.rule import Rule
from howsure.distributions.betas import Betas
from howsure.lazy import lazy
from howsure.numerics.arrays import Bools, Floats, Ints, floats
from howsure.numerics.beta import Point
from howsure.numerics.predictive import binomial_at_most, log_binomial
from howsure.numerics.search import first_true

_VALUES_AT_ONCE = 200_000


class Progress(NamedTuple):
    against: int = 0
    trials: int = 0


class Truth(Protocol):
    """What the outcomes still to come are drawn from. Answers have a row per scenario."""

    def log_chance(self, against: Floats, trials: Floats) -> Floats: ...

    def at_most(
        self, against: Floats, trials: Floats, seen: tuple[Floats, Floats] | None = None
    ) -> Floats:
        """The chance of so few in so many further trials, after those `seen` on the way."""


class AtRates:
    """Each of some true rates."""

    def __init__(self, claim: Claim, rates: Floats) -> None:
        at = Point.at(rates[:, None])
        self._at = at if claim.is_below else at.mirrored

    def log_chance(self, against: Floats, trials: Floats) -> Floats:
        return log_binomial(against, trials, self._at)

    def at_most(
        self, against: Floats, trials: Floats, seen: tuple[Floats, Floats] | None = None
    ) -> Floats:
        return binomial_at_most(against, trials, self._at)


class Believed:
    """A rate that is itself uncertain, and was believed so before the progress so far."""

    def __init__(self, claim: Claim, belief: Betas, progress: Progress) -> None:
        self._betas = claim.facing(belief)[0].updated(*floats(*progress))

    def log_chance(self, against: Floats, trials: Floats) -> Floats:
        return self._betas.log_predictive(against, trials)[None]

    def at_most(
        self, against: Floats, trials: Floats, seen: tuple[Floats, Floats] | None = None
    ) -> Floats:
        betas = self._betas if seen is None else self._betas.updated(*seen)
        return betas.predictive_at_most(against, trials)[None]


@dataclass(frozen=True, eq=False)
class Design:
    """Stop at the first look that supports, refutes or is futile. One look is a fixed size."""

    rule: Rule
    progress: Progress
    trials: Ints
    support: Ints
    """At each look, the most against that support the claim, or -1."""
    refute: Ints
    """The fewest that refute it, or more than the trials."""
    futile: Ints
    """The fewest that make going on futile, or more than the trials."""

    @classmethod
    def at_looks(
        cls, rule: Rule, progress: Progress, trials: Ints, futility: float | None = None
    ) -> "Design":
        support, futile = rule.most_against(trials), trials + 1
        if futility is not None:
            outlook = Believed(rule.claim, rule.prior.betas, Progress())

            def hopeless(against: Ints, look: Ints) -> Bools:
                more = floats(support[-1] - against, trials[-1] - trials[look])
                return np.asarray(
                    outlook.at_most(*more, floats(against, trials[look]))[0] < futility
                )

            futile[:-1] = first_true(hopeless, support[:-1] + 1, trials[:-1], batch=32)
        return cls(rule, progress, trials, support, rule.fewest_to_refute(trials), futile)

    @lazy
    def open_ranges(self) -> list[range]:
        """The counts that a test can still be running with, on the way to each look."""
        ranges = [range(self.progress.against, self.progress.against + 1)]
        steps = np.diff(self.trials, prepend=self.progress.trials)
        for support, stop, step in zip(
            self.support[:-1], np.minimum(self.refute, self.futile), steps, strict=False
        ):
            reached = range(max(ranges[-1].start, support + 1), min(ranges[-1].stop + step, stop))
            if not reached:
                break
            ranges.append(reached)
        return ranges

    def operate(self, truth: Truth) -> tuple[Floats, Floats]:
        """For each scenario, the chance of ending in support, and the expected total of trials."""
        against, trials, look, alive = self._states
        seen = against - self.progress.against, trials - self.progress.trials
        more = self.trials[look] - trials
        running = alive * np.exp(truth.log_chance(*seen))
        support = (running * truth.at_most(self.support[look] - against, more, seen)).sum(axis=1)
        # The first stretch is certain, whatever rounding says.
        return np.minimum(support, 1), self.trials[0] + running[:, 1:] @ more[1:]

    def support_at(self, rates: Floats) -> Floats:
        return self.operate(AtRates(self.rule.claim, rates))[0]

    @lazy
    def false_support(self) -> float:
        return float(self.support_at(np.array([self.rule.claim.threshold]))[0])

    @lazy
    def _states(self) -> tuple[Floats, Floats, Ints, Floats]:
        """Each open count, its trials, the next look, and the share of its orderings still running.

        Given a count, every ordering is equally likely at any rate. So that share is worked out
        once, and serves every rate and belief.
        """
        ranges, start = self.open_ranges, self.progress
        sizes = [len(each) for each in ranges]
        look = np.repeat(np.arange(len(ranges)), sizes)
        against = np.concatenate(
            [np.arange(each.start, each.stop, dtype=np.float64) for each in ranges]
        )
        totals = np.append(start.trials, self.trials).astype(np.float64)
        any_rate = self.rule.claim.facing(self.rule.prior.betas)[1]
        log_chances = log_binomial(against - start.against, totals[look] - start.trials, any_rate)
        alive = [np.ones(1)]
        by_look = np.split(log_chances, np.cumsum(sizes))
        for j in range(1, len(ranges)):
            before, after, step = ranges[j - 1], ranges[j], totals[j] - totals[j - 1]
            added = np.arange(after.start - before[-1], after[-1] - before.start + 1.0)
            possible = (added >= 0) & (added <= step)
            log_moves = np.where(
                possible, log_binomial(added * possible, np.array(step), any_rate), -np.inf
            )
            moves = np.lib.stride_tricks.sliding_window_view(log_moves, len(before))[:, ::-1]
            rows = max(_VALUES_AT_ONCE // len(before), 1)
            alive.append(
                np.concatenate(
                    [
                        np.exp(
                            moves[i : i + rows] + by_look[j - 1] - by_look[j][i : i + rows, None]
                        )
                        @ alive[-1]
                        for i in range(0, len(after), rows)
                    ]
                )
            )
        return against, totals[look], look, np.concatenate(alive)
