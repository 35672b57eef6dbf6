"""The verdicts of many segments."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import polars as pl

from howsure.analyses.appraisal import Appraisal
from howsure.analyses.model_options import settles
from howsure.analyses.segments.columns import objections_among, verdicts_of
from howsure.analyses.segments.result import Segments
from howsure.decision.claim import Claim
from howsure.decision.designs.value import DecisionCosts
from howsure.decision.outlook import Continuation
from howsure.decision.rule import Rule
from howsure.decision.sensitivity import rival_prior
from howsure.decision.verdict import (
    REFUTED,
    SUPPORTED,
    UNDECIDED,
    VERDICTS,
    Objection,
    plain_verdict,
)
from howsure.display.formats import counted, number
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.priors.prior import Prior
from howsure.results.reasons import objection_notes, reservation_notes
from howsure.results.result import NotInJson, figure

# Each takes a search, which would outweigh everything else in a larger table.
MAX_SEARCHED = 5000
MAX_WEIGHED = 1000
# How many times as long a search takes for a lot.
_LOT_COST = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecidedSegments(Segments):
    tau: float
    tested: NotInJson[Claim]
    costs: NotInJson[DecisionCosts | None] = None

    @figure
    def claim(self) -> str:
        return str(self.tested)

    @figure
    def verdicts(self) -> dict[str, int]:
        """How many segments have each verdict."""
        sizes = np.bincount(self.columns["verdict"], minlength=3).tolist()
        return dict(zip(VERDICTS, sizes, strict=True))

    @figure
    def expected_wrong(self) -> float:
        """How many of the supported and refuted verdicts are expected to be wrong."""
        probability, verdict = self.columns["probability"], self.columns["verdict"]
        wrongly_supported = (1 - probability[verdict == SUPPORTED]).sum()
        return float(wrongly_supported + probability[verdict == REFUTED].sum())

    @figure
    def more_trials(self) -> int:
        """The further trials that each `verdict_chance` is for: those of a typical segment."""
        typical = np.median(self.model.data[1][self.model.index[self._sampled]])
        return max(int(float(f"{typical:.2g}")), 10)

    @lazy
    def verdict_chances(self) -> Floats:
        """For the undecided: the chance that `more_trials` would bring a verdict. Otherwise NaN."""
        return self._verdict_chances[self.model.index]

    @lazy
    def values(self) -> Floats | None:
        """With costs, a row for each figure of `ValueOfData`. NaN where it was not weighed."""
        return None if self._values is None else self._values[:, self.model.index]

    @lazy
    def _values(self) -> Floats | None:
        if not self.costs:
            return None
        probability = self.columns.by_problem["probability"]
        at_stake = self.costs.of_deciding(probability, 1 - probability)
        figures = np.array([at_stake, *[np.where(at_stake <= self.costs.trial, 0, np.nan)] * 2])
        # No gain exceeds what is at stake, so those with most at stake are weighed first.
        work = 0.0
        for row in np.argsort(-at_stake)[: np.count_nonzero(at_stake > self.costs.trial)]:
            one = Appraisal.of(
                self.problem, self.model, self._segment_of[row], self.tested, self.costs
            )
            figures[:, row] = one.figures
            work += self.model.cost * (1 + min(at_stake[row] / self.costs.trial, 1e7) / 20_000)
            if work * self._search_cost > MAX_WEIGHED:
                break
        return figures

    @property
    def best_to_test(self) -> Ints:
        """The segments where more trials pay, or else are likeliest to bring a verdict."""
        worth = self.verdict_chances if self.values is None else self.values[2]
        return np.argsort(-worth, kind="stable")[: np.count_nonzero(worth > 0)]

    @lazy
    def certain(self) -> Bools:
        """The lots of which the claim is true, or false, whatever the rest of them holds."""
        if self.problem.lot is None:
            return np.zeros(self.size, bool)
        return settles(self.tested, self.problem.counts, self.problem.lot)

    @lazy
    def worst_first(self) -> Ints:
        """Refuted, undecided, then supported; within each, the least likely first."""
        claim, lower, upper = self.tested, self.columns["lower"], self.columns["upper"]
        # Chances that have reached 0 or 1 are told apart by where the interval lies.
        ends = lower - claim.low if claim.low else 1, claim.high - upper if claim.high < 1 else 1
        severity = np.array([2, 0, 1])[self.columns["verdict"]]
        return np.lexsort([np.minimum(*ends), self.columns["probability"], severity])

    @lazy
    def withheld(self) -> Bools:
        """Where the probability alone would have given a verdict."""
        plain = plain_verdict(self.columns["probability"], self.tau)
        return np.asarray(plain != self.columns["verdict"])

    @property
    def rival_prior(self) -> Prior:
        return rival_prior(self.prior)

    @lazy
    def verdicts_that_change(self) -> int:
        """Under `rival_prior`. In a very long table, from a sample."""
        rival, own = self.problem.model(self.rival_prior), self.columns["verdict"][self._sampled]
        changed = verdicts_of(rival, self.tested, self.tau, self._sampled) != own
        return round(
            self.size * float(np.mean(changed & ~np.isnan(self.columns["mean"][self._sampled])))
        )

    @property
    def _search_cost(self) -> int:
        return 1 if self.problem.lot is None else _LOT_COST

    def _for_undecided(self, work: Callable[[Continuation], Floats], most: int) -> Floats:
        """For each problem that is undecided, if there are few enough of them. Otherwise NaN."""
        undecided = self.columns.by_problem["verdict"] == UNDECIDED
        if self.problem.counts.checks:
            # More rows of the same kind would not answer a check on the rows.
            for each in filter(attrgetter("advice"), self._objections):
                undecided[self.model.index[each.rows]] = False
        found = np.full(len(undecided), np.nan)
        if not self.pooled and 0 < undecided.sum() * self._search_cost <= most:
            events, trials = (column[undecided] for column in self.model.data[:2])
            sizes = self.problem.lot
            lot = None if sizes is None else sizes[self._segment_of[undecided]]
            rule = Rule(self.tested, self.tau, self.prior)
            found[undecided] = work(Continuation(rule, events, trials, lot))
        return found

    @lazy
    def _verdict_chances(self) -> Floats:
        def chances(samples: Continuation) -> Floats:
            more = np.full(len(samples.events), float(self.more_trials))
            return np.minimum(np.add(*samples.verdict_chances(more)), 1)

        return self._for_undecided(
            chances, MAX_SEARCHED // self.model.cost * self.problem.has_outlook
        )

    def _problem_columns(self) -> dict[str, pl.Series]:
        has_clean_run = (
            self.problem.is_plain and not self.tested.is_range and self.size <= MAX_SEARCHED
        )
        clean_trials = self._for_undecided(Continuation.clean_trials, MAX_SEARCHED * has_clean_run)
        columns = {
            "verdict_chance": pl.Series(self._verdict_chances, nan_to_null=True),
            "verdict": pl.Series(VERDICTS).gather(self.columns.by_problem["verdict"]),
            "clean_trials": pl.Series(clean_trials, nan_to_null=True).cast(pl.Int64),
        }
        if self._values is not None:
            cost_now, more, gain = (pl.Series(each, nan_to_null=True) for each in self._values)
            columns |= {"cost_now": cost_now, "more_trials": more.cast(pl.Int64), "gain": gain}
        return columns

    def _value_notes(self) -> list[Note]:
        """Advice to test more speaks against acting now, and so does not knowing."""
        if self.values is None:
            return []
        notes, unweighed = [], np.isnan(self.values[2]) & ~np.isnan(self.values[0])
        if len(rows := self.best_to_test):
            text = (
                f"More trials are worth their cost for {self.names_of(rows)}. They are expected to "
                f"save {number(self.values[2, rows].sum())} in all."
            )
            notes.append(Note("worth_testing", text, Severity.HOLDS_GATE))
        if unweighed.any():
            text = (
                f"More trials were not weighed for {counted(int(unweighed.sum()), 'segment')}, "
                f"where they could save at most {number(self.values[0, unweighed].max())} each. "
                "To weigh those, take a part with --where."
            )
            notes.append(Note("not_weighed", text, Severity.HOLDS_GATE))
        return notes

    @lazy
    def _objections(self) -> list[Objection]:
        question = self.model, self.tested, self.tau
        return objections_among(*question, self.withheld, attrgetter("objections"))

    def _own_notes(self) -> list[Note]:
        question, withheld = (self.model, self.tested, self.tau), self._objections
        # Only an informative prior gives reservations, and asking would judge every segment again.
        supported = (self.columns["verdict"] == SUPPORTED) & self.prior.is_informative
        held = objections_among(*question, supported, attrgetter("reservations"))
        # A check on the rows has advice, and belongs in the headline.
        of_rows = [each for each in withheld if each.advice]
        of_priors = [
            each._replace(code="verdicts_withheld") for each in withheld if not each.advice
        ]
        return [
            *super()._own_notes(),
            *objection_notes(of_rows, self.names_of),
            *objection_notes(of_priors, self.names_of, Severity.REMARK),
            *reservation_notes(held, lambda rows: f"the claim for {self.names_of(rows)}"),
            *self._value_notes(),
        ]

    def _check_notes(self) -> list[Note]:
        """Here a check speaks only through the verdicts."""
        return []

    def _verdicts_to_gate(self) -> list[str]:
        return [verdict for verdict, size in self.verdicts.items() if size]
