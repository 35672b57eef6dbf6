"""How many trials do I need, and how does that test behave?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from howsure.analyses.inputs import (
    Data,
    Prior,
    origins_of,
    read_counts,
    read_prior,
    read_rates,
    read_rule,
    refuse_reading_options,
)
from howsure.analyses.plan import designs
from howsure.analyses.plan.view import plan_view
from howsure.counts import Counts
from howsure.data.options import OutcomeOptions
from howsure.decision.claim import one_sided
from howsure.decision.designs import sizing
from howsure.decision.designs.design import AtRates, Believed, Design, Progress, Truth
from howsure.decision.rule import Rule
from howsure.display.blocks import View
from howsure.display.formats import setting
from howsure.distributions.mixture import BetaMixture
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import Floats, floats
from howsure.parsing import Number, flag, parse_probability, parse_whole, percent_text
from howsure.results.call import recorded
from howsure.results.result import TabularResult, figure

if TYPE_CHECKING:
    import polars as pl


@recorded
def plan(
    claim: str,
    data: Data = None,
    *,
    allow: Number | None = None,
    power: Number | None = None,
    trials: Number | None = None,
    looks: str | Sequence[Number] | None = None,
    futility: Number | None = None,
    at: Number | Sequence[Number] | None = None,
    prior: Prior = None,
    belief: Prior = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    max_false_support: Number | None = None,
    trials_column: str | None = None,
    **reading: Unpack[OutcomeOptions],
) -> "Plan":
    """A test of a one-sided claim, fixed by one of `allow`, `power`, `trials` and `looks`.

    Args:
        claim: "p < 2%" or "p > 0.9".
        data: The counts so far, if any. Sizes and counts are then totals.
        allow: Find the fewest trials that support the claim with this many outcomes against it.
        power: Find the fewest trials with this chance of support: at the first rate in `at`, or
            else averaged over the belief.
        trials: A given size.
        looks: The sizes at which to stop if the claim is supported or refuted.
        futility: With `looks`: also stop once the chance of support at the last look is under this.
        at: True rates at which to give the chance of support.
        prior: The prior that `decide` will use.
        belief: What the rate is really believed to be, for `assurance`. By default the prior.
        tau: How sure is sure enough, as in `decide`; or give the two costs.
        max_false_support: Raise tau until the chance of support at the threshold is this or less.
        trials_column: For a file of counts so far: its column of trials.
    """
    rule = read_rule(claim, prior, tau, cost_wrong_support, cost_missed_support)
    one_sided(rule.claim, "plan")
    counts = _counts_so_far(data, {**reading, "trials": trials_column})
    progress = Progress(
        int(rule.events_of(*floats(counts.events, counts.trials))[0]), int(counts.trials)
    )
    rates = read_rates(at)
    believed = rule.prior if belief is None else read_prior(belief, "belief")
    has_belief = not believed.is_default or progress.trials > 0
    average = Believed(rule.claim, believed.betas, progress) if has_belief else None
    ways = {"allow": allow, "power": power, "trials": trials, "looks": looks}
    if len(given := [flag(way) for way, value in ways.items() if value is not None]) != 1:
        raise InputError(
            "Give one of --allow, --power, --trials and "
            f"--looks{f', not {given}' if given else ''}. "
            "For example, --allow 0 finds the fewest trials when none may go against the claim.",
            option=next((way for way, value in ways.items() if value is not None), "allow"),
        )
    if futility is not None and looks is None:
        raise InputError(
            "--futility stops a test early, so it needs --looks, such as 10,20,30.",
            option="futility",
        )
    allowed = wanted = truth = None
    if allow is not None:
        allowed = parse_whole(allow, "allow")
        if allowed < progress.against:
            raise InputError(
                f"--allow is {allowed:,}, but it is a total, and the data so far have "
                f"{progress.against:,} against the claim. For no more than that, give --allow "
                f"{progress.against}.",
                option="allow",
            )
        design_for = designs.allowing(allowed, progress)
    elif power is not None:
        wanted = parse_probability(power, "power")
        truth = designs.truth_for_power(
            rule, wanted, rates, believed.update(int(counts.events), progress.trials), average
        )
        design_for = designs.with_power(wanted, truth, progress)
    else:
        sizes = (
            [designs.parse_total(trials, "trials", progress)]
            if looks is None
            else designs.parse_looks(looks, progress)
        )
        stop_under = None if futility is None else parse_probability(futility, "futility")
        design_for = designs.at_looks(sizes, stop_under, progress, len(believed.components))
    design = (
        design_for(rule)
        if max_false_support is None
        else designs.capped(design_for, rule, max_false_support)
    )
    return Plan(
        power=wanted,
        _design=design,
        _asked=rule,
        _counts=counts,
        _rates=rates,
        _belief=believed if has_belief else None,
        _allowed=allowed,
        _power_truth=truth,
        _origins=origins_of(counts),
    )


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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Plan(TabularResult):
    power: float | None
    _design: Design
    _asked: Rule
    _counts: Counts
    _rates: Floats
    _belief: BetaMixture | None
    _allowed: int | None
    _power_truth: Truth | None

    @figure
    def claim(self) -> str:
        return str(self._asked.claim)

    @figure
    def tau(self) -> float:
        """The one to judge by, which `max_false_support` may have raised."""
        return self._design.rule.tau

    @figure
    def prior(self) -> BetaMixture:
        return self._asked.prior

    @figure
    def belief(self) -> BetaMixture | None:
        return self._belief

    @figure
    def so_far(self) -> dict[str, int]:
        return {"events": int(self._counts.events), "trials": int(self._counts.trials)}

    @figure
    def trials(self) -> int:
        return int(self._design.trials[-1])

    @figure
    def boundary(self) -> int | None:
        """The most events that support p < p0, or the fewest that support p > p0."""
        return self.looks[-1].support_at

    @figure
    def false_support(self) -> float:
        """The chance of support when the true rate is the claim's threshold."""
        return self._design.false_support

    @figure
    def assurance(self) -> float | None:
        """The chance of support, averaged over the belief."""
        if self._belief is None:
            return None
        truth = Believed(self._asked.claim, self._belief.betas, self._design.progress)
        return float(self._design.operate(truth)[0][0])

    @figure
    def operating(self) -> tuple[Operating, ...]:
        support, expected = self._design.operate(AtRates(self._asked.claim, self._rates))
        return tuple(map(Operating._make, np.array([self._rates, support, expected]).T.tolist()))

    @figure
    def looks(self) -> tuple[Look, ...]:
        design, below = self._design, self._asked.claim.is_below
        futile = np.where(design.futile < design.refute, design.futile, -1)
        rows = np.array([design.trials, design.support, design.refute, futile]).T.tolist()
        return tuple(
            Look(n, *((k if below else n - k) if 0 <= k <= n else None for k in rest))
            for n, *rest in rows
        )

    @figure
    def classical_trials(self) -> int | None:
        """With `allow`: the size by the exact binomial test, with tau as its confidence."""
        return (
            None if self._allowed is None else sizing.classical_trials(self._asked, self._allowed)
        )

    @figure
    def stable_trials(self) -> int | None:
        """With `power`: the size from which the chance of support never falls below it again."""
        if self.power is None or self._power_truth is None:
            return None
        design = self._design
        lasting = sizing.Sawtooth(
            design.rule, design.progress, self._power_truth, self.power
        ).lasting_size()
        return lasting and max(lasting, self.trials)

    @figure
    def notes(self) -> tuple[Note, ...]:
        notes = self._counts.notes
        if self.tau != self._asked.tau:
            text = (
                f"tau is raised from {setting(self._asked.tau)} to {percent_text(self.tau)} to "
                "hold false support down."
            )
            notes += (Note("tau_raised", text),)
        return notes

    @lazy
    def table(self) -> "pl.DataFrame":
        """The stopping counts, a row per look."""
        import polars as pl

        return pl.DataFrame(self.looks, schema=dict.fromkeys(Look._fields, pl.Int64), orient="row")

    def view(self) -> View:
        return plan_view(self)


def _counts_so_far(data: Data, reading: dict[str, Any]) -> Counts:
    if data is None:
        refuse_reading_options(None, reading)
        return Counts(0, 0)
    counts = read_counts(data, reading)
    if counts.segmented:
        raise InputError(
            "plan takes one pair of counts so far, such as 16/23, not segments.", option="data"
        )
    return counts
