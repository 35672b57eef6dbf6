"""The figures of many segments."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from howsure.analyses.inputs import provenance
from howsure.analyses.modelling import Problem
from howsure.analyses.segments.columns import Columns, columns_of, objections_among, verdicts_of
from howsure.counts import distinct_pairs
from howsure.decision.claim import Claim
from howsure.decision.rule import Rule
from howsure.decision.sensitivity import rival_prior
from howsure.decision.verdict import (
    REFUTED,
    SUPPORTED,
    UNDECIDED,
    VERDICTS,
    plain_verdict,
)
from howsure.display.formats import counted
from howsure.distributions.interval import IntervalChoice, split_note
from howsure.lazy import lazy
from howsure.models.fit import Model
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Bools, Ints
from howsure.parsing import MAX_TRIALS
from howsure.priors.conflict import surprises
from howsure.priors.prior import Pooled, Prior
from howsure.results import wording
from howsure.results.reasons import objection_notes, reservation_notes
from howsure.results.result import NotInJson, TabularResult, figure

# Each takes a search, which would outweigh everything else in a larger table.
MAX_WITH_CLEAN_TRIALS = 5000
_MAX_SAMPLED = 20_000


class Segment(NamedTuple):
    name: str
    group: dict[str, str]
    events: int
    trials: int
    observed: float | None
    mean: float | None
    lower: float | None
    upper: float | None
    probability: float | None = None
    verdict: str | None = None
    clean_trials: int | None = None
    outlier: bool | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Segments(TabularResult):
    prior: Prior
    """When pooled, that of a new segment."""
    pooled: str | None
    level: float
    interval: str
    problem: NotInJson[Problem]
    model: NotInJson[Model]
    columns: NotInJson[Columns]
    """The figures as arrays, with NaN for none and verdicts by number."""

    @classmethod
    def of(
        cls, problem: Problem, prior: Prior | Pooled, choice: IntervalChoice, **claim: Any
    ) -> Self:
        """`claim` is the fields that `DecidedSegments` adds."""
        model = problem.model(prior)
        return cls(
            prior=model.prior,
            pooled=prior.spec if isinstance(prior, Pooled) else None,
            level=choice.level,
            interval=choice.kind,
            problem=problem,
            model=model,
            columns=columns_of(model, choice, claim.get("tested"), claim.get("tau", 0)),
            **provenance(problem.counts),
            **claim,
        )

    @figure
    def events(self) -> int:
        return _total(self.problem.counts.event_counts)

    @figure
    def trials(self) -> int:
        return _total(self.problem.counts.trial_counts)

    @figure
    def segments(self) -> tuple[Segment, ...]:
        return tuple(Segment(**row) for row in self._json_value("segments"))

    @lazy
    def table(self) -> pl.DataFrame:
        """A row per segment. A grouping column named like a figure gets 'group_' in front."""
        figures, groups = self.figures, self.problem.counts.groups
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

    @property
    def size(self) -> int:
        return len(self.problem.counts)

    @lazy
    def figures(self) -> pl.DataFrame:
        """`table` without the grouping columns."""
        counts = self.problem.counts
        observed = pl.when(pl.col("trials") > 0).then(pl.col("events") / pl.col("trials"))
        return (
            pl.DataFrame(
                {"name": counts.names, "events": counts.event_counts, "trials": counts.trial_counts}
            )
            .with_columns(
                observed.alias("observed"),
                *(
                    pl.Series(name, column, nan_to_null=True)
                    for name, column in self.columns.items()
                    if name in Segment._fields
                ),
            )
            .with_columns(**self._own_columns())
        )

    @lazy
    def worst_first(self) -> Ints:
        """With no claim, the most surely high first. A mean would put the tiniest on top."""
        return np.argsort(-self.columns["lower"], kind="stable")

    @lazy
    def period_order(self) -> Ints | None:
        """The segments' own order, where they are numbers, dates or periods."""
        from howsure.data.counting.order import natural_order

        order = None if self.problem.counts.groups is None else natural_order(self.figures["name"])
        return None if order is None else order.to_numpy().astype(np.int64)

    def names_of(self, rows: Ints) -> str:
        """A few of these segments' names, and how many more there are."""
        prefix = "segment " * (self.problem.counts.groups is None)
        first = [prefix + name for name in self.figures["name"].gather(rows[:3])]
        return wording.some(first, len(rows))

    @property
    def _sampled(self) -> slice:
        """All the segments or, if there are very many, an even sample that stands for them."""
        return slice(None, None, -(-self.size // _MAX_SAMPLED))

    def _own_columns(self) -> dict[str, Any]:
        return {}

    def _json_value(self, key: str) -> Any:
        if key != "segments":
            return super()._json_value(key)
        groups = self.problem.counts.groups
        group_of = [{}] * self.size if groups is None else groups.to_dicts()
        rows = zip(self.figures.to_dicts(), group_of, strict=True)
        return [{"name": row["name"], "group": dict(group), **row} for row, group in rows]

    def _own_notes(self) -> list[Note]:
        split = int(self.columns["split"].sum())
        notes = [split_note(f" in {counted(split, 'segment')}")] if split else []
        if self.pooled and (outliers := np.flatnonzero(self.columns["outlier"])).size:
            text = f"Not pooled, being too unlike the rest: {self.names_of(outliers)}."
            notes.append(Note("outliers", text))
        return notes + self._conflict_notes()

    def _conflict_notes(self) -> list[Note]:
        if self.pooled or not self.prior.is_informative:
            return []
        problems, index = np.unique(self.model.index[self._sampled], return_inverse=True)
        events, trials = (column[problems] for column in self.model.data[:2])
        if not (share := surprises(self.prior, events, trials)[index].mean()):
            return []
        many = "about " * (len(index) < self.size) + counted(round(share * self.size), "segment")
        by_chance = f"; chance alone would give up to about {self.size // 50:,}" * (self.size >= 50)
        advice = " Consider robust(...) or pooled." * bool(share > 0.04)
        text = f"The data surprise the prior in {many}{by_chance}.{advice}"
        return [Note("conflict", text, Severity.WARNING)]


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

    def clean_trials_of(self, rows: Ints) -> pl.Series:
        """For each of these that is undecided, the clean run that would support the claim."""
        needs = pl.Series([None] * len(rows), dtype=pl.Int64)
        undecided = np.flatnonzero(self.columns["verdict"][rows] == UNDECIDED)
        if self.tested.is_range or self.pooled or not undecided.size:
            return needs
        counts, rows = self.problem.counts, rows[undecided]
        events, trials, index = distinct_pairs(counts.event_counts[rows], counts.trial_counts[rows])
        more = Rule(self.tested, self.tau, self.prior).clean_trials(events, trials)
        possible = (more + trials <= MAX_TRIALS)[index]
        return needs.scatter(undecided[possible], more[index][possible])

    def _own_columns(self) -> dict[str, Any]:
        few = self.size <= MAX_WITH_CLEAN_TRIALS
        return {
            "verdict": pl.Series(VERDICTS).gather(self.columns["verdict"]),
            "clean_trials": self.clean_trials_of(np.arange(self.size))
            if few
            else pl.lit(None, pl.Int64),
        }

    def _own_notes(self) -> list[Note]:
        question = self.model, self.tested, self.tau
        withheld = objections_among(*question, self.withheld, attrgetter("objections"))
        # Only an informative prior gives reservations, and asking would judge every segment again.
        supported = (self.columns["verdict"] == SUPPORTED) & self.prior.is_informative
        held = objections_among(*question, supported, attrgetter("reservations"))
        withheld = [
            each._replace(code=each.code.replace("verdict_", "verdicts_")) for each in withheld
        ]
        return [
            *super()._own_notes(),
            *objection_notes(withheld, self.names_of, Severity.REMARK),
            *reservation_notes(held, lambda rows: f"the claim for {self.names_of(rows)}"),
        ]

    def _verdicts_to_gate(self) -> list[str]:
        return [verdict for verdict, size in self.verdicts.items() if size]


def _total(counts: Ints) -> int:
    """In parts, since the most segments at the most trials would overflow 64 bits."""
    return sum(int(part.sum()) for part in np.array_split(counts, 8))
