"""The verdicts of many segments."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl

from howsure.analyses.segments.columns import objections_among, verdicts_of
from howsure.analyses.segments.result import Segments
from howsure.counts import distinct_pairs
from howsure.decision.claim import Claim
from howsure.decision.outlook import verdict_chances
from howsure.decision.rule import Rule
from howsure.decision.sensitivity import rival_prior
from howsure.decision.verdict import (
    REFUTED,
    SUPPORTED,
    UNDECIDED,
    VERDICTS,
    plain_verdict,
)
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.parsing import MAX_TRIALS
from howsure.priors.prior import Prior
from howsure.results.reasons import objection_notes, reservation_notes
from howsure.results.result import NotInJson, figure

# Each takes a search, which would outweigh everything else in a larger table.
MAX_SEARCHED = 5000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecidedSegments(Segments):
    tau: float
    tested: NotInJson[Claim]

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
        return max(int(float(f"{np.median(self.model.data[1][self.model.index]):.2g}")), 10)

    @lazy
    def verdict_chances(self) -> Floats:
        """For the undecided: the chance that `more_trials` would bring a verdict. Otherwise NaN."""
        chances = np.full(self.size, np.nan)
        rows = np.flatnonzero(self.columns["verdict"] == UNDECIDED)
        problems, index = np.unique(self.model.index[rows], return_inverse=True)
        if self.pooled or not 0 < len(problems) * self.model.cost <= MAX_SEARCHED:
            return chances
        events, trials = (column[problems] for column in self.model.data[:2])
        rule = Rule(self.tested, self.tau, self.prior)
        supported, refuted = verdict_chances(
            lambda some, y, n: rule.judge(events[some] + y, trials[some] + n).verdict,
            self.tested,
            self.prior.betas.updated(events, trials),
            (events, trials),
            np.full(len(problems), float(self.more_trials)),
        )
        chances[rows] = np.minimum(supported + refuted, 1)[index]
        return chances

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

    def _clean_trials(self) -> pl.Series:
        """For each undecided segment, the clean run that would support the claim."""
        needs = pl.repeat(None, self.size, dtype=pl.Int64, eager=True)
        undecided = np.flatnonzero(self.columns["verdict"] == UNDECIDED)
        lacks_one = self.tested.is_range or self.pooled or not self.problem.is_plain
        if lacks_one or self.size > MAX_SEARCHED or not undecided.size:
            return needs
        counts, rows = self.problem.counts, undecided
        events, trials, index = distinct_pairs(counts.event_counts[rows], counts.trial_counts[rows])
        more = Rule(self.tested, self.tau, self.prior).clean_trials(events, trials)
        possible = (more + trials <= MAX_TRIALS)[index]
        return needs.scatter(undecided[possible], more[index][possible])

    def _own_columns(self) -> dict[str, Any]:
        return {
            "verdict_chance": pl.Series(self.verdict_chances, nan_to_null=True),
            "verdict": pl.Series(VERDICTS).gather(self.columns["verdict"]),
            "clean_trials": self._clean_trials(),
        }

    def _own_notes(self) -> list[Note]:
        question = self.model, self.tested, self.tau
        withheld = objections_among(*question, self.withheld, attrgetter("objections"))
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
        ]

    def _check_notes(self) -> list[Note]:
        """Here a check speaks only through the verdicts."""
        return []

    def _verdicts_to_gate(self) -> list[str]:
        return [verdict for verdict, size in self.verdicts.items() if size]
