"""The same question, asked of every merchant, lot or model at once."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howsure.analyses.inputs import Prior, origins_of
from howsure.analyses.segments import figures as segment_figures
from howsure.analyses.segments.figures import Columns
from howsure.analyses.segments.view import segments_view
from howsure.counts import Counts, distinct_pairs
from howsure.decision.claim import Claim
from howsure.decision.rule import (
    REFUTED,
    SUPPORTED,
    UNDECIDED,
    VERDICTS,
    Judgement,
    Rule,
    is_withheld,
)
from howsure.decision.sensitivity import carried_by_prior, surprises
from howsure.display.blocks import View
from howsure.display.formats import counted
from howsure.distributions.interval import IntervalChoice, split_note
from howsure.distributions.mixture import BetaMixture
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import Bools, Floats, Ints, in_chunks
from howsure.parsing import MAX_TRIALS, blame
from howsure.priors.hierarchical import Pooled
from howsure.priors.text import parse_segment_prior
from howsure.results import wording
from howsure.results.result import Judged, TabularResult, figure, gate_status

MAX_SEGMENTS = 50_000_000
# Each takes a search, which would outweigh everything else in a larger table.
MAX_WITH_CLEAN_TRIALS = 5000
_MAX_SAMPLED = 20_000


class Segment(NamedTuple):
    name: str
    group: dict[str, str]
    events: int
    trials: int
    observed: float | None
    mean: float
    lower: float
    upper: float
    probability: float | None = None
    verdict: str | None = None
    clean_trials: int | None = None
    outlier: bool | None = None


def analyse_segments(
    counts: Counts,
    prior: Prior,
    choice: IntervalChoice,
    claim: Claim | None = None,
    tau: float = 0.95,
) -> "Segments":
    if len(counts) > MAX_SEGMENTS:
        raise InputError(
            f"There are {len(counts):,} segments, and the limit is {MAX_SEGMENTS:,}. Group by "
            "fewer columns, or take a part with --where."
        )
    with blame("prior"):
        belief = parse_segment_prior(prior)
    events, trials, index = distinct_pairs(counts.event_counts, counts.trial_counts)
    pooling = belief if isinstance(belief, Pooled) else None
    if isinstance(belief, Pooled):
        belief, columns = segment_figures.pooled(counts, belief, events, trials, choice, claim, tau)
    else:
        columns = segment_figures.separately(belief, events, trials, choice, claim, tau)
    rule = Rule(claim, tau, belief) if claim else None
    kind: type[Segments] = DecidedSegments if rule else Segments
    return kind(
        prior=belief,
        pooled=pooling.spec if pooling else None,
        level=choice.level,
        interval=choice.kind,
        _rule=rule,
        _counts=counts,
        _columns={name: column[index] for name, column in columns.items()},
        _origins=origins_of(counts),
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Segments(TabularResult):
    prior: BetaMixture
    """When pooled, that of a new segment."""
    pooled: str | None
    level: float
    interval: str
    _rule: Rule | None
    _counts: Counts
    _columns: Columns

    @figure
    def events(self) -> int:
        return _total(self._counts.event_counts)

    @figure
    def trials(self) -> int:
        return _total(self._counts.trial_counts)

    @figure
    def segments(self) -> tuple[Segment, ...]:
        return tuple(Segment(**row) for row in self._json_value("segments"))

    @figure
    def notes(self) -> tuple[Note, ...]:
        return (*self._counts.notes, *self._own_notes())

    @lazy
    def table(self) -> pl.DataFrame:
        """A row per segment. A grouping column named like a figure gets 'group_' in front."""
        figures, groups = self._figures, self._counts.groups
        if groups is None or groups.columns == ["name"]:
            return figures
        # Spreadsheets and SQL take names that differ only in case for the same.
        taken, renamed = {name.lower() for name in figures.columns + groups.columns}, []
        for column in groups:
            name = column.name
            if name.lower() in figures.columns:
                while name.lower() in taken:
                    name = f"group_{name}"
                taken.add(name.lower())
            renamed.append(column.alias(name))
        return figures.select("name", *renamed, pl.exclude("name"))

    def to_pandas(self) -> Any:
        """`table` as a pandas frame, with no need for PyArrow."""
        import pandas as pd

        return pd.DataFrame({column.name: column.to_numpy() for column in self.table})

    def view(self) -> View:
        return segments_view(self)

    @lazy
    def _figures(self) -> pl.DataFrame:
        counts = self._counts
        columns = {name: each for name, each in self._columns.items() if name in Segment._fields}
        table = pl.DataFrame(
            {"name": counts.names, "events": counts.event_counts, "trials": counts.trial_counts}
        ).with_columns(
            pl.when(pl.col("trials") > 0)
            .then(pl.col("events") / pl.col("trials"))
            .alias("observed"),
            *(pl.Series(name, column) for name, column in columns.items()),
        )
        if self._rule is None:
            return table
        needs = pl.lit(None, pl.Int64)
        if len(counts) <= MAX_WITH_CLEAN_TRIALS:
            needs = pl.lit(self._clean_trials(np.arange(len(counts))))
        verdict = pl.Series("verdict", VERDICTS).gather(columns["verdict"])
        return table.with_columns(verdict, clean_trials=needs)

    def _clean_trials(self, rows: Ints) -> pl.Series:
        """For each of these that is undecided, the clean run that would support the claim."""
        needs = pl.Series([None] * len(rows), dtype=pl.Int64)
        if self._rule is None or self._rule.claim.is_range or self.pooled:
            return needs
        if not (open_ := np.flatnonzero(self._columns["verdict"][rows] == UNDECIDED)).size:
            return needs
        events, trials, index = distinct_pairs(
            self._counts.event_counts[rows[open_]], self._counts.trial_counts[rows[open_]]
        )
        more = self._rule.clean_trials(events, trials)
        possible = (more + trials <= MAX_TRIALS)[index]
        return needs.scatter(open_[possible], more[index][possible])

    @property
    def _sampled(self) -> slice:
        """All the segments or, if there are very many, an even sample that stands for them."""
        return slice(None, None, -(-len(self._counts) // _MAX_SAMPLED))

    def _sample(self) -> tuple[Floats, Floats, Ints]:
        return distinct_pairs(
            self._counts.event_counts[self._sampled], self._counts.trial_counts[self._sampled]
        )

    def _surprise_notes(self) -> list[Note]:
        if self.pooled or not self.prior.is_informative:
            return []
        events, trials, index = self._sample()
        share, size = surprises(self.prior, events, trials)[index].mean(), len(self._counts)
        if not share:
            return []
        about = "about " * (len(index) < size)
        chance_alone = f"; chance alone would give up to about {size // 50:,}" * (size >= 50)
        text = (
            "The data surprise the prior in "
            f"{about}{counted(round(share * size), 'segment')}{chance_alone}."
        )
        return [Note("conflict", text + " Consider robust(...) or pooled." * bool(share > 0.04))]

    def _json_value(self, key: str) -> Any:
        if key != "segments":
            return super()._json_value(key)
        groups = self._counts.groups
        group_of = [{}] * len(self._counts) if groups is None else groups.to_dicts()
        rows = zip(self._figures.to_dicts(), group_of, strict=True)
        return [{"name": row["name"], "group": dict(group), **row} for row, group in rows]

    def _own_notes(self) -> list[Note]:
        split = int(self._columns["split"].sum())
        notes = [split_note(f" in {counted(split, 'segment')}")] if split else []
        if self.pooled and (outliers := int(self._columns["outlier"].sum())):
            text = (
                "Too unlike the rest to borrow from them, and so not pooled: "
                f"{counted(outliers, 'outlier')}."
            )
            notes.append(Note("outliers", text))
        return notes + self._surprise_notes()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecidedSegments(Judged, Segments):
    _rule: Rule

    @figure
    def verdicts(self) -> dict[str, int]:
        """How many segments have each verdict."""
        return dict(
            zip(VERDICTS, np.bincount(self._columns["verdict"], minlength=3).tolist(), strict=True)
        )

    @figure
    def expected_wrong(self) -> float:
        """How many of the supported and refuted verdicts are expected to be wrong."""
        probability, verdict = self._columns["probability"], self._columns["verdict"]
        return float(
            (1 - probability[verdict == SUPPORTED]).sum() + probability[verdict == REFUTED].sum()
        )

    @property
    def gate(self) -> int:
        """The exit status of --gate: 0 if all are supported, 4 if any is refuted, otherwise 3."""
        given = [verdict for verdict, count in self.verdicts.items() if count]
        return gate_status(given, held_back=self._carried_by_prior > 0)

    @lazy
    def _withheld(self) -> Bools:
        return is_withheld(
            Judgement(self._columns["probability"], self._columns["verdict"]), self.tau
        )

    @lazy
    def _verdicts_that_change(self) -> float:
        """Unpooled or with no prior; or, if there is none already, under Jeffreys'."""
        events, trials, index = self._sample()
        other = replace(self._rule, prior=wording.rival_prior(self.prior)[0])
        changed = (
            other.judge(events, trials).verdict[index] != self._columns["verdict"][self._sampled]
        )
        return float(changed.mean() * len(self._counts))

    @lazy
    def _carried_by_prior(self) -> int:
        """How many are supported only by a prior that their data surprise."""
        supported, counts = self._columns["verdict"] == SUPPORTED, self._counts
        if self.pooled:
            supported &= ~self._columns["outlier"]
        if not supported.any() or not self.prior.is_informative:
            return 0
        *pairs, index = distinct_pairs(
            counts.event_counts[supported], counts.trial_counts[supported]
        )
        (carried,) = in_chunks(lambda y, n: (carried_by_prior(self._rule, y, n),), *pairs)
        return int(carried[index].sum())

    def _own_notes(self) -> list[Note]:
        notes = super()._own_notes()
        if withheld := int(self._withheld.sum()):
            cause = (
                "the segment's own data do not bear it out"
                if self.pooled
                else wording.withheld_reason(self.prior)
            )
            text = (
                f"The chance would settle {counted(withheld, 'undecided segment')} (marked *), "
                f"but {cause}."
            )
            notes.append(Note("verdicts_withheld", text))
        if self._carried_by_prior:
            carried = counted(self._carried_by_prior, "segment")
            text = (
                f"Only a surprised prior supports the claim in {carried}, so --gate does not pass."
            )
            notes.append(Note("carried_by_prior", text))
        return notes


def _total(counts: Ints) -> int:
    """In parts, since the most segments at the most trials would overflow 64 bits."""
    return sum(int(part.sum()) for part in np.array_split(counts, 8))
