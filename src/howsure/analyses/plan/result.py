"""The figures of a planned test of one rate."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import expit

from howsure.analyses.plan.request import PlanRequest
from howsure.analyses.plan.stopping_rule import Runs, runs_of
from howsure.decision.designs import sizing
from howsure.decision.designs.classical import ClassicalRule
from howsure.decision.designs.design import Status
from howsure.decision.designs.truths import Believed
from howsure.display.formats import setting
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Floats, Ints, floats
from howsure.numerics.search import first_true
from howsure.parsing import percent_text
from howsure.priors.conflict import surprises
from howsure.priors.prior import Prior
from howsure.results.result import figure

if TYPE_CHECKING:
    import polars as pl

# The search for a rate runs over this many steps of its logit either side of zero.
_STEPS, _LOGITS_PER_STEP = 4 * 10**9, 1e-8
_QUOTED_CHANCES = 0.95, 0.5, 0.1


class Operating(NamedTuple):
    rate: float
    support: float
    expected_trials: float


class Look(NamedTuple):
    """Counts of events, as in `boundary`. None where no count does it."""

    trials: int
    support_at: int | None
    refute_at: int | None
    futile_at: int | None


class RateFor(NamedTuple):
    support: float
    rate: float | None


class Fixed(NamedTuple):
    trials: int
    expected_cost: float


class Plan(PlanRequest):
    @figure
    def claim(self) -> str:
        return str(self.rule.claim)

    @figure
    def tau(self) -> float | None:
        """The one to judge by, which `max_false_support` may have raised."""
        return self.design.rule.tau if self.method in ("bayesian", "cheapest") else None

    @figure
    def lot(self) -> int | None:
        return self.rule.lot

    @figure
    def prior(self) -> Prior:
        return self.rule.prior

    @figure
    def belief(self) -> Prior | None:
        return None if self.believed.is_default and not self.progress.trials else self.believed

    @figure
    def trials(self) -> int:
        return int(self.design.trials[-1])

    @figure
    def boundary(self) -> int | None:
        """The most events that support p < p0, or the fewest that support p > p0."""
        return self.look(-1).support_at

    @figure
    def status(self) -> Status | None:
        """With data so far: whether the plan goes on, or how it has ended."""
        return self.design.standing.status if self.progress.trials or not self.trials else None

    @figure
    def false_support(self) -> float:
        """The chance of support at the claim's threshold, or in the best lot that breaks it."""
        return self.design.false_support

    @figure
    def assurance(self) -> float | None:
        """The chance of support, averaged over the belief."""
        if self.belief is None:
            return None
        return float(self.design.chance_of_support(self._believing(self.belief))[0])

    @figure
    def operating(self) -> tuple[Operating, ...]:
        design, rates = self.design, self.rates
        sizes = [design.expected_trials(design.at_rates(each)) for each in rates]
        support = design.support_at(rates).tolist() if len(rates) else []
        return tuple(map(Operating, rates.tolist(), support, sizes))

    @figure
    def rates_for(self) -> tuple[RateFor, ...] | None:
        """With one look: the true rates at which it passes 95%, 50% and 10% of the time."""
        if len(self.design.trials) > 1:
            return None
        return tuple(RateFor(each, self.rate_with_support(each)) for each in _QUOTED_CHANCES)

    @figure
    def looks(self) -> tuple[Look, ...]:
        return self._looks(slice(None))

    @figure
    def undecided_at(self) -> tuple[int | None, ...] | None:
        """For each look: the events at which it stops, but only the prior could decide."""
        if not self.design.undecided:
            return None
        counts = self.design.undecided_at.tolist()
        return tuple(map(self._events, counts, self.design.trials.tolist()))

    @figure
    def classical_trials(self) -> int | None:
        """The size of the exact test: with `allow` at a confidence of tau, or in one stage."""
        if self.method == "two_stage":
            return int(self.by_the_rule.trials[0])
        if self.allowed is None or self.method != "bayesian":
            return None
        allowed = np.array([self.allowed])
        (size,) = ClassicalRule(**vars(self.rule)).fewest_trials(allowed, allowed)
        return int(size) if size <= self.rule.most_trials else None

    @figure
    def stable_trials(self) -> int | None:
        """With `power`: the size from which the chance of support never falls below it again."""
        truth = self.power_truth
        if self.power is None or truth is None or self.method == "two_stage":
            return None
        sawtooth = sizing.Sawtooth(self.design.rule, self.start, truth, self.power)
        lasting = sawtooth.lasting_size()
        return lasting and max(lasting, self.trials)

    @figure
    def cost_now(self) -> float | None:
        """With costs: the expected cost of deciding with no more trials."""
        return self.cheapest.value.cost_now if self.cheapest else None

    @figure
    def expected_cost(self) -> float | None:
        """With costs: of the further trials and of the errors together."""
        return self.cheapest.cost if self.cheapest else None

    @figure
    def expected_trials(self) -> float | None:
        """With costs: in all, averaged over the prior and the data so far."""
        return self.design.expected_trials(self._believing(self.prior)) if self.costs else None

    @figure
    def best_fixed(self) -> Fixed | None:
        """With costs: the cheapest total to fix in advance."""
        if not (found := self.cheapest):
            return None
        more, gain = found.fixed
        return Fixed(self.progress.trials + more, found.value.cost_now - gain)

    @lazy
    def table(self) -> "pl.DataFrame":
        """The stopping counts, a row per look."""
        import polars as pl

        rows = pl.DataFrame(self.looks, schema=dict.fromkeys(Look._fields, pl.Int64), orient="row")
        if self.undecided_at is None:
            return rows
        return rows.with_columns(undecided_at=pl.Series(self.undecided_at, dtype=pl.Int64))

    @lazy
    def runs(self) -> Runs:
        return runs_of(self.design)

    @property
    def judges_itself(self) -> bool:
        """Whether `decide` could say something else than the plan does."""
        return self.method != "bayesian" or len(self.design.trials) > 1

    @property
    def cannot_fail(self) -> bool:
        ahead = self.design.stretches
        return bool(ahead.support[0] >= ahead.end[0] if len(ahead.end) else self.design.can_pass)

    def stops_by(self, share: float) -> int:
        """The look by which this share of tests stop, going by the prior and the data so far."""
        reaching = self.design.chance_of_reaching(self._believing(self.prior))
        return self.progress.trials + int(self.design.stretches.end[reaching > 1 - share][-1])

    @lazy
    def at_the_edge(self) -> tuple[float, float]:
        """At the claim's edge: the chance of a second look, and the mean size."""
        truth = self.design.at_rates(self.rule.edge_rate)
        second = self.design.chance_of_reaching(truth)[1:2].sum()
        return float(second), self.design.expected_trials(truth)

    def look(self, index: int) -> Look:
        return self._looks([index])[0]

    def rate_with_support(self, support: float) -> float | None:
        """The worst true rate at which the chance of support is this much, if there is one."""
        is_below, lot = self.rule.claim.is_below, self.lot
        against, done = self.design.progress
        low, high = (-_STEPS, _STEPS) if lot is None else (against, against + lot - done)

        def rates(steps: Ints) -> Floats:
            if lot is None:
                return expit(steps * (_LOGITS_PER_STEP if is_below else -_LOGITS_PER_STEP))
            return (steps if is_below else lot - steps) / lot

        too_bad = first_true(
            lambda steps, _: self.design.support_at(rates(steps)) < support,
            low,
            high,
            batch=max(64 // len(self.design.trials), 1),
        )
        return float(rates(too_bad - 1)[0]) if low < too_bad[0] <= high else None

    def _believing(self, belief: Prior) -> Believed:
        return Believed(self.rule.claim, belief.betas, self.design.progress)

    def _looks(self, which: slice | list[int]) -> tuple[Look, ...]:
        design = self.design
        futile = np.where(design.futile < design.refute, design.futile, -1)
        rows = np.array([design.trials, design.support, design.refute, futile]).T[which].tolist()
        return tuple(Look(n, *(self._events(k, n) for k in rest)) for n, *rest in rows)

    def _events(self, against: int, trials: int) -> int | None:
        if not 0 <= against <= trials:
            return None
        return against if self.rule.claim.is_below else trials - against

    def _own_notes(self) -> list[Note]:
        asked, notes = self.rule.tau, []
        if self.tau not in (None, asked):
            text = (
                f"To hold false passes down, the chance needed is raised from "
                f"{setting(asked)} to {percent_text(self.design.rule.tau)}."
            )
            notes.append(Note("tau_raised", text))
        counts = floats(self.so_far["events"], self.progress.trials)
        if self.costs and self.prior.is_informative and surprises(self.prior, *counts)[0]:
            text = (
                "The data so far are very unlike what the prior expects, and this rule trusts the "
                "prior. Check it, or soften it with robust(...)."
            )
            notes.append(Note("conflict", text, Severity.WARNING))
        return notes
