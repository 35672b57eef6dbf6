"""The result of a comparison."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from howsure.analyses.compare.rows import ComparisonRequest, Contrast, ContrastCheck, Figures, Group
from howsure.data.paired import Paired, WorseItem
from howsure.decision.pair_rule import PairRule
from howsure.decision.sensitivity import rival_prior
from howsure.decision.split import Split, check_split
from howsure.decision.verdict import Objection
from howsure.display.formats import chance
from howsure.effective import Effective
from howsure.errors import InputError, quoted
from howsure.lazy import lazy
from howsure.models import paired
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
    leaderboard: bool
    """Whether the control is the group that did best."""
    split: Split | None
    split_notes: NotInJson[list[Note]]
    unchecked_sizes: NotInJson[Ints | None]
    """With no --split: the groups' sizes, which get a remark if they are oddly uneven."""
    rule: NotInJson[PairRule]
    figures: NotInJson[Figures]
    design: NotInJson[Effective | None]
    pairs: NotInJson[Paired | None]
    control_sorts_first: NotInJson[bool]
    """Whether the alphabet picked the control, since nobody did."""

    @figure
    def control(self) -> str:
        return self.contrasts[0].control

    @figure
    def better(self) -> str:
        return self.rule.better

    @figure
    def margin(self) -> float:
        return self.rule.margin

    @figure
    def tau(self) -> float:
        return self.rule.tau

    @figure
    def paired(self) -> bool:
        return self.pairs is not None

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

    @figure
    def ranking(self) -> tuple[str, ...]:
        """The groups' names, the best first."""
        return tuple(each.name for each in self.ranked)

    @figure
    def contenders(self) -> tuple[str, ...] | None:
        """In a leaderboard: the leader, and the groups that are not shown to be behind it."""
        if not self.leaderboard:
            return None
        behind = {each.name for each in self.contrasts if each.verdict == "refuted"}
        return tuple(name for name in self.ranking if name not in behind)

    @figure
    def worse(self) -> tuple[WorseItem, ...] | None:
        """The paired items on which a group did worse than the control, the worst first."""
        return self.pairs.worse if self.pairs and not self.leaderboard else None

    @figure
    def units(self) -> int | None:
        """The items, clusters or strata of all groups together."""
        if self.pairs:
            return int(self.pairs.differences.items[0])
        if self.design is None or self.design.units is None:
            return None
        are_shared = self.design.shared or self.design.option not in ("item", "cluster")
        return int(self.design.units.max() if are_shared else self.design.units.sum())

    @figure
    def checks(self) -> tuple[ContrastCheck, ...]:
        """Each contrast under each design that the rows suggest, but that nobody named."""
        found = []
        for option, column, check in self.figures.row_checks:
            posterior = check.fit(np.arange(len(self.contrasts))).posterior
            figures = (
                *posterior.central_interval(self.level),
                self.rule.claim.probability(posterior),
            )
            found += [
                ContrastCheck(check.code, column, option, lower, upper, probability, each.name)
                for each, (lower, upper, probability) in zip(
                    self.contrasts, np.transpose(figures).tolist(), strict=True
                )
            ]
        return tuple(found)

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per group, with its contrast's figures beside it. The control has none."""
        import polars as pl

        contrasts = {each.name: each.flat() for each in self.contrasts}
        blank = dict.fromkeys(self.contrasts[0].flat())
        groups = self.ranked if self.leaderboard else self.groups
        rows = [blank | contrasts.get(each.name, {}) | each.flat() for each in groups]
        table = pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Float64})
        table = table.with_columns(rank=pl.col("name").replace_strict(self.ranks))
        own = list(self.groups[0].flat())
        return table.select(*own, pl.exclude(own))

    @lazy
    def ranked(self) -> list[Group]:
        return sorted(self.groups, key=self._standing)

    @lazy
    def ranks(self) -> dict[str, int]:
        """From 1, by name. Groups that are level share the better rank."""
        first: dict[object, int] = {}
        return {
            each.name: first.setdefault(self._standing(each), rank)
            for rank, each in enumerate(self.ranked, 1)
        }

    @property
    def leaders(self) -> list[Group]:
        """The first of `ranked`, and any that are level with it."""
        return [each for each in self.ranked if self.ranks[each.name] == 1]

    @property
    def paired_worth(self) -> tuple[float, float] | None:
        """The first contrast's items, in items tried once: now, and with endless repeats."""
        if self.pairs is None:
            return None
        now, most = (
            paired.worth(self.pairs.differences, endless_repeats=each) for each in (False, True)
        )
        return float(now[0]), float(most[0])

    @property
    def has_advice(self) -> bool:
        """Whether a check on the rows holds back a verdict, and says what to do about it."""
        return any(each.advice for each in self.figures.judgement.objections)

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
        counts = {each.name: each.effective or (each.events, each.trials) for each in self.groups}
        events, trials = np.array([counts[each.name] for each in self.contrasts], np.float64).T
        y, n = counts[self.control]
        rule = replace(self.rule, control_prior=self.rival_prior, prior=self.rival_prior)
        observed = floats(y + 0 * events, n), (events, trials)
        own, other = (
            ComparisonRequest(each, self.level, None, self.leaderboard).judge(each.fit(*observed))
            for each in (self.rule, rule)
        )
        return int((other.verdict != own.verdict).sum())

    @lazy
    def _control_group(self) -> Group:
        return next(each for each in self.groups if each.name == self.control)

    def _standing(self, group: Group) -> tuple[float, float]:
        """Lower is better. Paired systems met the same items, so their own scores compare."""
        sign = -self.rule.sign
        if self.paired:
            return 0, round(sign * (group.observed or 0), 12)
        if self.leaderboard:
            leader = self._control_group
            return (group.mean, group.lower) != (leader.mean, leader.lower), sign * group.mean
        return -round(group.best or 0, 9), sign * group.mean

    def _own_notes(self) -> list[Note]:
        notes, judgement = [*self.split_notes], self.figures.judgement
        if self.unchecked_sizes is not None:
            notes += check_split(
                None, [each.name for each in self.groups], self.unchecked_sizes, 0
            )[1]
        conflicts = (
            (each.conflict, each.name) for each in self.groups if each.conflict is not None
        )
        if surprised := sorted(each for each in conflicts if each[0] < SURPRISING):
            whose = f"the prior of {wording.some([name for _, name in surprised])}"
            notes += reasons.conflict_notes(surprised[0][0], whose)
        if self.ratio_rests_on_the_prior and not any(each.events for each in self.groups):
            so = "" if self.paired else ", so any difference shown comes from their sizes alone"
            notes.append(Note("no_events", f"No group has an event{so}.", Severity.WARNING))
        after = []
        if self.control_sorts_first:
            text = (
                f"{quoted(self.control)} is the control only because it sorts first; name yours "
                "with --control."
            )
            after.append(Note("control_by_name", text, Severity.WARNING))
        if len(self.contrasts) == 1 and not self.leaderboard:
            return notes + reasons.verdict_notes(judgement) + after

        def named(rows: Ints) -> str:
            return wording.some([self.contrasts[row].name for row in rows])

        notes += [self._row_check_note(each) for each in judgement.objections if each.advice]
        others = [each for each in judgement.objections if not each.advice]
        notes += reasons.objection_notes(others, named)
        notes += reasons.reservation_notes(
            judgement.reservations, lambda rows: f"the claim for {named(rows)}"
        )
        return notes + after

    def _row_check_note(self, objection: Objection) -> Note:
        edges = self.tau, 1 - self.tau
        changes = [
            f"for {wording.name(self.contrasts[row].name)} from "
            f"{chance(self.contrasts[row].probability, *edges)} to {chance(other, *edges)}"
            for row, other in zip(objection.rows[:3], objection.probability, strict=False)
        ]
        more = [f"likewise for {len(objection.rows) - 3:,} more"] * (len(objection.rows) > 3)
        text = f"But {objection.reading}, the chance goes {wording.joined(changes + more)}."
        return Note(objection.code, f"{text} {objection.advice}", Severity.WARNING)

    def _verdicts_to_gate(self) -> list[str]:
        if self.control_sorts_first or self.leaderboard:
            cause = "did best" if self.leaderboard else "sorts first"
            raise InputError(
                "--gate needs the group to beat, as --control NAME. Otherwise the control is "
                f"{quoted(self.control)} only because it {cause}, and a regression could pass.",
                option="control",
            )
        return [each.verdict for each in self.contrasts]
