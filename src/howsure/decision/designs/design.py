"""A test laid down in advance, and how it behaves. Counts are of outcomes against the claim."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from howsure.decision.designs import paths, truths
from howsure.decision.designs.truths import Believed, SoFar, Truth
from howsure.decision.rule import Rule
from howsure.lazy import lazy
from howsure.numerics.arrays import Bools, Floats, Ints, floats, in_chunks
from howsure.numerics.search import first_true

_VALUES_AT_ONCE = 100_000

Status = Literal["go_on", "supported", "refuted", "futile", "not_supported", "undecided"]


class Standing(NamedTuple):
    """What the plan makes of the progress so far."""

    status: Status
    look: int
    """The index of the look that says so or, to go on, of the next one."""


@dataclass(frozen=True, eq=False)
class Design:
    """Stop at the first look that supports, refutes or is futile. One look is a fixed size."""

    rule: Rule
    """It gives the claim and the lot. The counts below need not be its own."""
    progress: SoFar
    trials: Ints
    support: Ints
    """At each look, the most against that support the claim, or -1."""
    refute: Ints
    """The fewest that refute it, or more than the trials."""
    futile: Ints
    """The fewest that make going on futile, or more than the trials."""
    undecided: tuple[Ints, Ints] | None = None
    """Where it also stops with no verdict: up to the first count, and from the second on."""

    @classmethod
    def at_looks(
        cls, rule: Rule, progress: SoFar, trials: Ints, futility: float | None = None
    ) -> "Design":
        support, futile = rule.most_against(trials), trials + 1
        if futility is not None:
            outlook = Believed(rule.claim, rule.prior.betas, SoFar())

            def hopeless(against: Ints, look: Ints) -> Bools:
                more = floats(support[-1] - against, trials[-1] - trials[look])
                passing = outlook.at_most(*more, floats(against, trials[look]))[0]
                return np.asarray(passing < futility)

            futile[:-1] = first_true(hopeless, support[:-1] + 1, trials[:-1], batch=32)
        return cls(rule, progress, trials, support, rule.fewest_to_refute(trials), futile)

    @property
    def stops(self) -> tuple[Ints, Ints]:
        """At each look, the test goes on only with a count strictly between these two."""
        return self.undecided or (self.support, np.minimum(self.refute, self.futile))

    @property
    def undecided_at(self) -> Ints:
        """At each look, the count at which a stop with no verdict begins, or -1."""
        low, high = self.undecided or (self.support, self.refute)
        return np.where(low > self.support, low, np.where(high < self.refute, high, -1))

    @lazy
    def standing(self) -> Standing:
        """Looks that are past are taken to have said go on, unless the counts rule that out."""
        (against, done), (low, high) = self.progress, self.stops
        # Then, there were at most as many against as now, and at least that less the trials since.
        fewest = against - np.maximum(done - self.trials, 0)
        stops = (against <= low) | (fewest >= high)
        stops[-1] = True
        look = int(stops.argmax())
        if self.trials[look] > done:
            # Here `look` is where the test would stop if no more went against the claim.
            if against > low[look]:
                return Standing("futile", look)
            return Standing("go_on", int(np.searchsorted(self.trials, done, "right")))
        if against <= self.support[look]:
            return Standing("supported", look)
        if fewest[look] >= self.refute[look]:
            return Standing("refuted", look)
        if self.undecided:
            return Standing("undecided", look)
        return Standing("futile" if look < len(self.trials) - 1 else "not_supported", look)

    @property
    def can_pass(self) -> bool:
        return self.standing.status in ("go_on", "supported")

    @property
    def has_stopped(self) -> bool:
        return bool(self.trials[self.standing.look] <= self.progress.trials)

    @lazy
    def stretches(self) -> paths.Stretches:
        """The runs of trials up to each look that is still to come and can be reached."""
        ahead = self.trials > self.progress.trials
        if self.has_stopped:
            ahead[:] = False
        against, done = self.progress
        counts = (each[ahead] - against for each in (self.support, *self.stops))
        return paths.stretches(self.trials[ahead] - done, *counts)

    def chance_of_support(self, truth: Truth) -> Floats:
        """For each scenario."""
        against, trials, stretch, share = self._near_support
        if not len(against):
            certain = self.standing.status == "supported"
            return np.full(len(truth.log_chance(*floats(0, 0))), float(certain))
        ahead = self.stretches
        more = floats(ahead.support[stretch] - against, ahead.end[stretch] - trials)
        running = share * np.exp(truth.log_chance(against, trials))
        chance: Floats = (running * truth.at_most(*more, (against, trials))).sum(axis=1)
        return np.minimum(chance, 1)

    def chance_of_reaching(self, truth: Truth) -> Floats:
        """For one scenario: the chance that the test goes on to the end of each stretch."""
        against, trials, stretch, share = self._states
        (chance,) = in_chunks(lambda k, n: (np.exp(truth.log_chance(k, n))[0],), against, trials)
        reaching = np.bincount(stretch, share * chance).astype(np.float64)
        # The first stretch is certain, whatever rounding says.
        reaching[:1] = 1
        return reaching

    def expected_trials(self, truth: Truth) -> float:
        """For one scenario, in all."""
        steps = np.diff(self.stretches.end, prepend=0)
        return self.progress.trials + float(self.chance_of_reaching(truth) @ steps)

    def at_rates(self, rates: ArrayLike) -> Truth:
        return truths.at_rates(self.rule, rates, self.progress)

    def support_at(self, rates: Floats) -> Floats:
        return in_chunks(
            lambda some: (self.chance_of_support(self.at_rates(some)),),
            rates,
            size=max(_VALUES_AT_ONCE // max(len(self._near_support[0]), 1), 1),
        )[0]

    @lazy
    def false_support(self) -> float:
        claim, lot, (against, done) = self.rule.claim, self.rule.lot, self.progress
        if lot is not None and against + lot - done < claim.fewest_to_break(lot):
            return 0.0  # Too few units are left to break the claim.
        return float(self.chance_of_support(self.at_rates(self.rule.edge_rate))[0])

    @lazy
    def _states(self) -> paths.States:
        return paths.states(self.stretches, self.rule.claim.facing(self.rule.prior.betas)[1])

    @lazy
    def _near_support(self) -> paths.States:
        """The states from which the very next look can support the claim."""
        against, trials, stretch, share = self._states
        near = against <= self.stretches.support[stretch]
        return paths.States(against[near], trials[near], stretch[near], share[near])
