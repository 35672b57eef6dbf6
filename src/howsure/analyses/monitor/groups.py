"""The figures of groups that are watched against a control."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from howsure.analyses.monitor.pairs import Pairs
from howsure.analyses.monitor.result import Watched
from howsure.decision.split import Split
from howsure.decision.verdict import REFUTED, SUPPORTED, UNDECIDED, VERDICTS
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import Ints
from howsure.parsing import MAX_TRIALS
from howsure.results import wording
from howsure.results.result import NotInJson, figure

if TYPE_CHECKING:
    import polars as pl

_MAX_LOOKS_LISTED = 10_000


class WatchedGroup(NamedTuple):
    name: str
    events: float
    trials: int
    observed: float | None


class AnytimeDifference(NamedTuple):
    """The group's rate less the control's. The interval holds at every look."""

    mean: float | None
    lower: float
    upper: float


class WatchedContrast(NamedTuple):
    name: str
    control: str
    verdict: str
    stopped_at: int | None
    """The trials of all groups at the first look that settled it."""
    reversed_at: int | None
    probability: float
    """The chance of the claim, as `compare` gives it."""
    difference: AnytimeDifference
    log_bf_claim: float
    log_bf_against: float
    more_trials: int | None
    """If no look has settled it: about how many more, in all groups, at the rates seen so far."""
    heading_for: str | None
    """The verdict that those would give."""


class GroupLook(NamedTuple):
    name: str
    look: int
    trials: int
    """Of all groups, so far."""
    difference: float | None
    lower: float
    upper: float
    log_bf_claim: float
    log_bf_against: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MonitoredGroups(Watched):
    watch: NotInJson[Pairs]
    control: str
    level: float
    groups: tuple[WatchedGroup, ...]
    split: Split | None
    _split_notes: Sequence[Note]
    _control_by_name: bool

    @figure
    def better(self) -> str:
        return self.watch.rule.better

    @figure
    def margin(self) -> float:
        return self.watch.rule.margin

    @figure
    def events(self) -> float:
        return sum(each.events for each in self.groups)

    @figure
    def trials(self) -> int:
        return sum(each.trials for each in self.groups)

    @figure
    def verdict(self) -> str | None:
        """For two groups. With more, each contrast has its own."""
        return self.contrasts[0].verdict if len(self.groups) == 2 else None

    @figure
    def stopped_at(self) -> int | None:
        return self.contrasts[0].stopped_at if len(self.groups) == 2 else None

    @figure
    def contrasts(self) -> tuple[WatchedContrast, ...]:
        return tuple(map(self._contrast, range(len(self.names))))

    @figure
    def looks(self) -> tuple[GroupLook, ...]:
        """For each contrast. Of very many, an even sample."""
        some = self.watch.some_looks(_MAX_LOOKS_LISTED // len(self.names))
        return tuple(look for name in self.names for look in self.looks_of(name, some))

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per contrast and look."""
        import polars as pl

        table = pl.DataFrame(self.looks, GroupLook._fields, orient="row", infer_schema_length=None)
        return table.cast({"difference": pl.Float64})

    @lazy
    def names(self) -> list[str]:
        """Those of the groups, other than the control."""
        return [each.name for i, each in enumerate(self.groups) if i != self.watch.control]

    def looks_of(self, name: str, looks: Ints) -> list[GroupLook]:
        process = self.watch.processes[self.names.index(name)]
        means = [None if np.isnan(each) else each for each in process.differences[looks].tolist()]
        ends = (each.tolist() for each in process.interval(self.level, looks))
        evidence = (process.log_e(each, looks).tolist() for each in (SUPPORTED, REFUTED))
        columns = (looks + 1).tolist(), self.watch.trials[looks].astype(np.int64).tolist(), means
        return [GroupLook(name, *row) for row in zip(*columns, *ends, *evidence, strict=True)]

    def whose(self, claims: Ints) -> str:
        return f" for {wording.some([self.names[i] for i in claims])}" * (len(self.names) > 1)

    def _contrast(self, claim: int) -> WatchedContrast:
        (last,) = self.looks_of(self.names[claim], np.array([len(self.watch.trials) - 1]))
        stopped_at, reversed_at = self.watch.settled_at(claim)
        more = heading = None
        if not stopped_at and (growth := self.watch.processes[claim].growth_needed()):
            more, heading = max(int(last.trials * (growth[0] - 1)), 1), VERDICTS[growth[1]]
        if more and more + self.trials > MAX_TRIALS:
            more = heading = None
        return WatchedContrast(
            last.name,
            self.control,
            VERDICTS[self.watch.verdict[claim]],
            stopped_at,
            reversed_at,
            float(self.watch.now.probability[claim]),
            AnytimeDifference(last.difference, last.lower, last.upper),
            last.log_bf_claim,
            last.log_bf_against,
            more,
            heading,
        )

    def _own_notes(self) -> list[Note]:
        notes = [*self._split_notes, *super()._own_notes()]
        if waiting := self.trials - int(self.watch.trials[-1]):
            text = f"Not counted until they fill a look: the last {counted(waiting, 'trial')}."
            notes.append(Note("waiting", text))
        return notes

    def _findings(self) -> list[Note]:
        watch, faded, apart = self.watch, [], []
        for claim, process in enumerate(watch.processes):
            if watch.reached[claim] == UNDECIDED:
                apart += [claim] * process.hardly_overlap()
            elif not watch.withdrawn[claim]:
                faded += [claim] * process.has_faded(watch.reached[claim])
        fading = "The difference has faded{}: the later trials alone do not bear out the verdict."
        no_overlap = (
            "Hardly any look has both sides of the comparison{}, and only trials from the same "
            "time can be compared. If the rows are sorted by group, name the column of times with "
            "--order."
        )
        notes = self._holding("faded", fading, faded)
        return notes + self._holding("no_overlap", no_overlap, apart)

    def _verdicts_to_gate(self) -> list[str]:
        if self._control_by_name:
            raise InputError(
                "--gate with --by needs --control NAME. Otherwise the control is "
                f"{quoted(self.control)} only because it sorts first, and a regression could pass.",
                option="control",
            )
        return super()._verdicts_to_gate()
