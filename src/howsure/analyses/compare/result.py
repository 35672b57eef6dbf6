"""The result of a comparison."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from howsure.analyses.compare.figures import Contrast, Figures, Group
from howsure.decision.pair_rule import PairRule
from howsure.decision.sensitivity import rival_prior
from howsure.errors import InputError, quoted
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Ints, floats
from howsure.priors.conflict import SURPRISING
from howsure.priors.prior import Prior
from howsure.results import reasons, wording
from howsure.results.result import NotInJson, TabularResult, figure

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(TabularResult):
    level: float
    equivalent: float | None
    rule: NotInJson[PairRule]
    figures: NotInJson[Figures]
    _control_by_name: bool

    @figure
    def control(self) -> str:
        return self.contrasts[0].control

    @figure
    def better(self) -> str:
        return "higher" if self.rule.higher_is_better else "lower"

    @figure
    def margin(self) -> float:
        return self.rule.margin

    @figure
    def tau(self) -> float:
        return self.rule.tau

    @figure
    def paired(self) -> bool:
        return self.contrasts[0].tied is not None

    @figure
    def prior(self) -> Prior | None:
        return None if self.paired else self.rule.prior

    @figure
    def control_prior(self) -> Prior | None:
        return None if self.paired else self.rule.control_prior

    @figure
    def groups(self) -> tuple[Group, ...]:
        return self.figures.groups

    @figure
    def contrasts(self) -> tuple[Contrast, ...]:
        return self.figures.contrasts

    @figure
    def expected_wrong(self) -> float:
        """How many of the supported contrasts are expected to be wrong."""
        supported = (each for each in self.contrasts if each.verdict == "supported")
        return float(sum(1 - each.probability for each in supported))

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per group, with its contrast's figures beside it. The control has none."""
        import polars as pl

        contrasts = {each.name: each.flat() for each in self.contrasts}
        blank = dict.fromkeys(self.contrasts[0].flat())
        rows = [blank | contrasts.get(group.name, {}) | group._asdict() for group in self.groups]
        table = pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Float64})
        return table.select(*Group._fields, pl.exclude(Group._fields))

    @lazy
    def ranked(self) -> list[Group]:
        """The likeliest to be best first."""
        sign = -1 if self.rule.higher_is_better else 1
        return sorted(self.groups, key=lambda each: (-round(each.best or 0, 9), sign * each.mean))

    @property
    def leaders(self) -> list[Group]:
        """The first of `ranked`, and any that are level with it."""
        first = self.ranked[0]
        return [
            each for each in self.ranked if (each.mean, each.lower) == (first.mean, first.lower)
        ]

    @property
    def ratio_rests_on_the_prior(self) -> bool:
        """With no event in a group, a flat prior alone sets the ratio and the Bayes factor."""
        informed = self.rule.prior.is_informative or self.rule.control_prior.is_informative
        return not informed and any(not each.events for each in self.groups)

    @property
    def rival_prior(self) -> Prior:
        return rival_prior(self.rule.prior, self.rule.control_prior)

    @lazy
    def verdicts_that_change(self) -> int:
        """If every group had `rival_prior`."""
        counts = {group.name: (group.events, group.trials) for group in self.groups}
        events, trials = np.array([counts[each.name] for each in self.contrasts], np.float64).T
        y, n = counts[self.control]
        rule = replace(self.rule, control_prior=self.rival_prior, prior=self.rival_prior)
        other = rule.judge(floats(y + 0 * events, n), (events, trials))
        return int((other.verdict != self.figures.judgement.verdict).sum())

    def _own_notes(self) -> list[Note]:
        notes, judgement = [], self.figures.judgement
        conflicts = (
            (each.conflict, each.name) for each in self.groups if each.conflict is not None
        )
        if surprised := sorted(each for each in conflicts if each[0] < SURPRISING):
            whose = f"the prior of {wording.some([name for _, name in surprised])}"
            notes += reasons.conflict_notes(surprised[0][0], whose)
        if self.ratio_rests_on_the_prior and not any(each.events for each in self.groups):
            text = "No group has an event, so any difference shown comes from their sizes alone."
            notes.append(Note("no_events", text, Severity.WARNING))
        if len(self.contrasts) == 1:
            return notes + reasons.verdict_notes(judgement)

        def named(rows: Ints) -> str:
            return wording.some([self.contrasts[row].name for row in rows])

        notes += reasons.objection_notes(judgement.objections, named)
        return notes + reasons.reservation_notes(
            judgement.reservations, lambda rows: f"the claim for {named(rows)}"
        )

    def _verdicts_to_gate(self) -> list[str]:
        if self._control_by_name:
            raise InputError(
                "--gate with --by needs --control NAME. Otherwise the control is "
                f"{quoted(self.control)} only because it sorts first, and a regression could pass.",
                option="control",
            )
        return [each.verdict for each in self.contrasts]
