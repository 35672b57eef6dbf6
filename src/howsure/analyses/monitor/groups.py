"""The figures of groups that are watched against a control."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from howsure.analyses.inputs import provenance
from howsure.analyses.monitor.doubts import BEYOND_CHANCE, UNEVEN_LOOKS, OtherReading, doubt_of
from howsure.analyses.monitor.looks import Looks, looks_of
from howsure.analyses.options import control_position
from howsure.counts import Counts
from howsure.data.timeline import Timeline
from howsure.decision.pair_rule import PairRule
from howsure.decision.pair_sequential import PairEProcess
from howsure.decision.split import Split, check_split
from howsure.decision.verdict import REFUTED, SUPPORTED, UNDECIDED, VERDICTS
from howsure.display.formats import chance, counted
from howsure.errors import InputError, quoted
from howsure.lazy import lazy
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Ints, floats
from howsure.parsing import MAX_TRIALS
from howsure.results import wording
from howsure.results.result import NotInJson, TabularResult, figure

if TYPE_CHECKING:
    import polars as pl

MAX_GROUPS = 200
_MAX_LOOKS_LISTED = 10_000
_ENOUGH_TO_OVERLAP = 100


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
class MonitoredGroups(TabularResult):
    control: str
    level: float
    groups: tuple[WatchedGroup, ...]
    split: Split | None
    rule: NotInJson[PairRule]
    batches: NotInJson[Looks]
    unit: NotInJson[str]
    _totals: Counts
    _split_notes: Sequence[Note]
    _independent: bool
    _control_by_name: bool

    @classmethod
    def of(
        cls,
        names: list[str],
        timeline: Timeline,
        control: str | None,
        rule: PairRule,
        level: float,
        shares: Sequence[float] | None,
        are_typed: bool,
        independent: bool,
    ) -> Self:
        chosen = _find_control(names, control)
        batches = looks_of(timeline, len(names), are_typed)
        events, trials = batches.totals
        split, split_notes = check_split(shares, names, trials, chosen)
        counts = zip(names, events.tolist(), trials.tolist(), strict=True)
        return cls(
            control=names[chosen],
            level=level,
            groups=tuple(
                WatchedGroup(name, y if timeline.unit else int(y), int(n), y / n if n else None)
                for name, y, n in counts
            ),
            split=split,
            rule=rule,
            batches=batches,
            unit=timeline.unit,
            _totals=timeline.totals,
            _split_notes=split_notes,
            _independent=independent,
            _control_by_name=control is None and not are_typed,
            **provenance(timeline.totals),
        )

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
        return tuple(map(self._contrast, self.processes))

    @figure
    def looks(self) -> tuple[GroupLook, ...]:
        """For each contrast. Of very many, an even sample."""
        some = self.some_looks(_MAX_LOOKS_LISTED // len(self.contrasts))
        return tuple(look for each in self.contrasts for look in self.looks_of(each.name, some))

    @lazy
    def table(self) -> "pl.DataFrame":
        """A row per contrast and look."""
        import polars as pl

        table = pl.DataFrame(self.looks, GroupLook._fields, orient="row", infer_schema_length=None)
        return table.cast({"difference": pl.Float64})

    @lazy
    def running_trials(self) -> Ints:
        return np.cumsum(self.batches.trials.sum(axis=0)).astype(np.int64)

    @lazy
    def processes(self) -> dict[str, PairEProcess]:
        """For each group but the control."""
        names, (events, trials, _) = [each.name for each in self.groups], self.batches
        counts = dict(zip(names, zip(events, trials, strict=True), strict=True))
        control = counts.pop(self.control)
        return {
            name: PairEProcess(self.rule, control, own, len(counts)) for name, own in counts.items()
        }

    def some_looks(self, most: int) -> Ints:
        """Spread evenly, with the last among them, and for two groups those that gave a verdict."""
        even = np.linspace(0, len(self.running_trials) - 1, most).round()
        only, *others = self.processes.values()
        settling = [] if others else [look for look, _ in only.settling_looks]
        return np.unique([*even, *settling]).astype(np.int64)

    def looks_of(self, name: str, looks: Ints) -> list[GroupLook]:
        process = self.processes[name]
        means = [None if np.isnan(each) else each for each in process.differences[looks].tolist()]
        ends = (each.tolist() for each in process.interval(self.level, looks))
        evidence = (process.log_e(each, looks).tolist() for each in (SUPPORTED, REFUTED))
        columns = (looks + 1).tolist(), self.running_trials[looks].tolist(), means
        return [GroupLook(name, *row) for row in zip(*columns, *ends, *evidence, strict=True)]

    def _contrast(self, name: str) -> WatchedContrast:
        process = self.processes[name]
        (last,) = self.looks_of(name, np.array([len(self.running_trials) - 1]))
        settled = [int(self.running_trials[i]) for i, _ in process.settling_looks]
        more = heading = None
        if not settled and (growth := process.growth_needed()):
            more, heading = max(int(last.trials * (growth[0] - 1)), 1), VERDICTS[growth[1]]
        if more and more + self.trials > MAX_TRIALS:
            more = heading = None
        return WatchedContrast(
            name,
            self.control,
            VERDICTS[UNDECIDED if name in self._doubts else process.verdict],
            settled[0] if settled else None,
            settled[1] if settled[1:] else None,
            float(process.now.probability[0]),
            AnytimeDifference(last.difference, last.lower, last.upper),
            last.log_bf_claim,
            last.log_bf_against,
            more,
            heading,
        )

    @lazy
    def _doubts(self) -> dict[str, OtherReading]:
        """For each group that another reading of the rows takes its verdict from, the first."""
        found = ((name, next(self._doubts_of(name), None)) for name in self.processes)
        return {name: doubt for name, doubt in found if doubt}

    def _doubts_of(self, name: str) -> Iterator[OtherReading]:
        process, names = self.processes[name], [each.name for each in self.groups]
        if process.verdict == UNDECIDED:
            return
        pair = [names.index(self.control), names.index(name)]
        for design in self._totals.checks:
            control, group = (floats(design.events[i], design.trials[i]) for i in pair)
            effect = (1 / design.trials[pair]).sum() / (1 / self._totals.trial_counts[pair]).sum()
            discounted = replace(process, dispersion=max(float(effect), 1))
            if {discounted.verdict, self.rule.judge(control, group).verdict[0]} != {
                process.verdict
            }:
                yield doubt_of(design)
        spread = 1 if self._independent else process.spread_between_looks(BEYOND_CHANCE)
        if spread > 1 and replace(process, dispersion=spread).verdict != process.verdict:
            yield UNEVEN_LOOKS

    def _own_notes(self) -> list[Note]:
        notes = list(self._split_notes)
        for code, text, names in self._later_findings():
            if names:
                notes.append(Note(code, text.format(wording.some(names)), Severity.HOLDS_GATE))
        for doubt in dict.fromkeys(self._doubts.values()):
            names = [name for name, each in self._doubts.items() if each == doubt]
            notes.append(doubt.note(f" for {wording.some(names)}" * (len(self.groups) > 2)))
        if waiting := self.batches.waiting:
            text = f"Not counted until they fill a look: the last {counted(waiting, 'trial')}."
            notes.append(Note("waiting", text))
        return notes

    def _later_findings(self) -> Iterator[tuple[str, str, list[str]]]:
        processes = self.processes.items()
        withdrawn = [name for name, p in processes if p.settling_looks and p.verdict == UNDECIDED]
        text = "Later data no longer bear out the verdict reached for {}."
        if len(processes) == 1 and withdrawn:
            only, verdict = self.contrasts[0], self.processes[withdrawn[0]].settling_looks[0][1]
            text = (
                f"It was {VERDICTS[verdict]} after {only.stopped_at:,} trials, but later data no "
                "longer bear that out: the chance is now "
                f"{chance(only.probability, self.tau, 1 - self.tau)}."
            )
        yield "withdrawn", text, withdrawn
        text = "The opposite verdict came at a later look for {}, so the difference has changed."
        yield "reversed", text, [name for name, p in processes if len(p.settling_looks) > 1]
        text = (
            "The difference has faded for {}: the later trials alone do not bear out the verdict."
        )
        yield "faded", text, [name for name, p in processes if p.has_faded()]
        text = (
            "Hardly any look holds both {} and the control, and only trials from the same time can "
            "be compared. If the rows are sorted by group, name the column of times with --order."
        )
        yield "no_overlap", text, [name for name, p in processes if _hardly_overlap(p)]

    def _verdicts_to_gate(self) -> list[str]:
        if self._control_by_name:
            raise InputError(
                "--gate with --by needs --control NAME. Otherwise the control is "
                f"{quoted(self.control)} only because it sorts first, and a regression could pass.",
                option="control",
            )
        return [each.verdict for each in self.contrasts]


def _hardly_overlap(process: PairEProcess) -> bool:
    ours, theirs = process.group[1], process.control[1]
    possible, matched = min(ours.sum(), theirs.sum()), np.minimum(ours, theirs).sum()
    is_plain = possible >= _ENOUGH_TO_OVERLAP or not matched
    return bool(is_plain and matched < possible / 4 and not process.settling_looks)


def _find_control(names: list[str], control: object) -> int:
    if not 2 <= len(names) <= MAX_GROUPS:
        advice = 'To judge each against a fixed rate, give a claim such as --claim "p < 2%".'
        raise InputError(
            f"Watching groups takes from 2 to {MAX_GROUPS} of them, not {len(names):,}. {advice}",
            option="data",
        )
    if control is None:
        return 0
    return control_position(names, control)
