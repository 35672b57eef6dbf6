"""The figures of many segments."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from howsure.analyses.inputs import provenance
from howsure.analyses.modelling import ModelResult, Problem
from howsure.analyses.segments.columns import Arrays, Columns, columns_of
from howsure.display.formats import counted, span
from howsure.distributions.frequentist import exact_limits
from howsure.distributions.interval import IntervalChoice, split_note
from howsure.lazy import lazy
from howsure.models.imperfect_test import VarianceShares
from howsure.notes import Note, Severity
from howsure.numerics.arrays import Floats, Ints, floats
from howsure.priors.cost import check_seconds, seconds_for_posteriors
from howsure.priors.prior import Pooled, Prior
from howsure.results import wording
from howsure.results.designs import RowCheck, differ_much
from howsure.results.imperfect_test import TestSummary, accuracy_notes
from howsure.results.result import NotInJson, TabularResult, figure

_MAX_SAMPLED = 20_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_ENDS = "lower", "upper"
# Columns of the table that make one object in the JSON, by its name and their keys there.
_NESTED = {
    "effective": {"events": "effective_events", "trials": "effective_trials"},
    "lot": {"size": "lot_size", "mean": "lot_mean", "lower": "lot_lower", "upper": "lot_upper"},
    "value": {"cost_now": "cost_now", "more_trials": "more_trials", "gain": "gain"},
}


class Segment(NamedTuple):
    name: str
    group: dict[str, str]
    events: float
    trials: int
    observed: float | None
    mean: float | None
    lower: float | None
    upper: float | None
    probability: float | None = None
    verdict: str | None = None
    clean_trials: int | None = None
    outlier: bool | None = None
    verdict_chance: float | None = None
    units: int | None = None
    effective: dict[str, float] | None = None
    classical_limit: float | None = None
    lot: dict[str, float] | None = None
    value: dict[str, float | None] | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Segments(ModelResult, TabularResult):
    pooled: str | None
    columns: NotInJson[Columns]
    """The figures as arrays, with NaN for none and verdicts by number."""

    @classmethod
    def of(
        cls, problem: Problem, prior: Prior | Pooled, choice: IntervalChoice, **claim: Any
    ) -> Self:
        """`claim` is the fields that `DecidedSegments` adds."""
        model = problem.model(prior)
        if not isinstance(prior, Pooled):
            events, trials, *_ = model.data
            seconds = seconds_for_posteriors(prior, events, trials, hdi=choice.kind == "hdi")
            what = f"{len(problem.counts):,} segments"
            check_seconds(seconds, what, "take fewer at a time with --where")
        return cls(
            pooled=prior.spec if isinstance(prior, Pooled) else None,
            choice=choice,
            problem=problem,
            model=model,
            columns=columns_of(model, choice, claim.get("tested"), claim.get("tau", 0)),
            **provenance(problem.counts),
            **claim,
        )

    @figure
    def test(self) -> TestSummary | None:
        """Its `doubt` is that of the average segment."""
        if (test := self.problem.test) is None:
            return None
        means = np.nan_to_num(self.columns["mean"], nan=self.prior.mean)
        trials = self.model.data[1][self.model.index]
        doubts = [test.doubt(*each, 0) for each in set(zip(trials, means, strict=True))]
        return TestSummary.of(test, None, VarianceShares(*np.mean(doubts, axis=0).tolist()))

    @figure
    def checks(self) -> tuple[RowCheck, ...]:
        """The designs that the rows suggest. Their figures differ from segment to segment."""
        return tuple(
            RowCheck(check.code, design.column, design.option, None, None, None)
            for design, check in self.problem.row_checks(self.model.fit(self.model.index[:1]))
        )

    @figure
    def segments(self) -> tuple[Segment, ...]:
        return tuple(Segment(**row) for row in self._json_value("segments"))

    @lazy
    def table(self) -> pl.DataFrame:
        """A row per segment."""
        return with_groups(self.figures, self.problem.counts.groups)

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
        counts, index = self.problem.counts, self.model.index
        events = counts.event_sums
        own: Arrays = {"events": events, "trials": counts.trial_counts}
        with np.errstate(invalid="ignore"):
            own["observed"] = self.design.observed if self.design else events / counts.trial_counts
        further: Arrays = {}
        if design := self.design:
            further |= {"effective_events": design.events, "effective_trials": design.trials}
            further |= {} if design.units is None else {"units": design.units}
        if (size := self.problem.lot) is not None:
            further |= {"lot_size": size, "lot_mean": size * self.columns["mean"]}
            further |= {f"lot_{end}": np.round(size * self.columns[end]) for end in _ENDS}
        if self.interval in _ENDS and self.problem.is_plain:
            further["classical_limit"] = self._classical_limits()
        fitted = {k: v for k, v in self.columns.by_problem.items() if k in Segment._fields}
        by_problem = _frame(fitted).with_columns(**self._problem_columns())
        rows = pl.Series(index.astype(np.uint32))
        # In one query, Polars makes the names and spreads out the figures on all cores at once.
        spread = (
            pl.lit(each).gather(rows) if each.count() else pl.lit(None, each.dtype).alias(each.name)
            for each in by_problem
        )
        table = _frame(own | further).with_columns(counts.name_column, *spread)
        first = ["name", *own, *fitted, *further]
        whole = pl.col("^lot_(lower|upper)$").cast(pl.Int64)
        return table.select(*first, pl.exclude(first)).with_columns(whole)

    @lazy
    def worst_first(self) -> Ints:
        """With no claim, the most surely high first. A mean would put the tiniest on top."""
        return np.lexsort([-self.columns["upper"], -self.columns["lower"]])

    @lazy
    def period_order(self) -> Ints | None:
        """The segments' own order, where they are numbers, dates or periods."""
        from howsure.data.counting.over_time.order import natural_order

        order = None if self.problem.counts.groups is None else natural_order(self.figures["name"])
        return None if order is None else order.to_numpy().astype(np.int64)

    def names_of(self, rows: Ints) -> str:
        """A few of these segments' names, and how many more there are."""
        prefix = "segment " * (self.problem.counts.groups is None)
        first = [prefix + name for name in self.figures["name"].gather(rows[:3])]
        return wording.some(first, len(rows))

    @lazy
    def _sampled(self) -> Ints:
        """All the segments or, if there are very many, an even sample that stands for them."""
        if self.size <= _MAX_SAMPLED:
            return np.arange(self.size)
        # Steps of the golden ratio cannot fall in with a pattern, such as two kinds in turn.
        return np.sort(np.arange(_MAX_SAMPLED) * _GOLDEN_RATIO % 1 * self.size).astype(np.int64)

    @lazy
    def _segment_of(self) -> Ints:
        """One of the segments that have each problem."""
        segments = np.empty(len(self.model.data[0]), np.int64)
        segments[self.model.index] = np.arange(self.size)
        return segments

    def _classical_limits(self) -> Floats:
        first, index = self._segment_of, self.model.index
        counts, lot, is_upper = self.problem.counts, self.problem.lot, self.interval == "upper"
        events, trials = floats(counts.event_counts[first], counts.trial_counts[first])
        sizes = None if lot is None else lot[first]
        limits = exact_limits(events if is_upper else trials - events, trials, sizes, self.level)
        return np.asarray(limits if is_upper else 1 - limits)[index]

    def _problem_columns(self) -> dict[str, pl.Series]:
        """What a subclass adds to the table, with an element for each of the model's problems."""
        return {}

    def _json_value(self, key: str) -> Any:
        if key != "segments":
            return super()._json_value(key)
        groups = self.problem.counts.groups
        group_of = [{}] * self.size if groups is None else groups.to_dicts()
        figures = self.figures
        for name, parts in _NESTED.items():
            if set(parts.values()) <= set(figures.columns):
                nested = pl.struct(pl.col(column).alias(key) for key, column in parts.items())
                figures = figures.with_columns(nested.alias(name)).drop(parts.values())
        rows = zip(figures.to_dicts(), group_of, strict=True)
        return [{"name": row["name"], "group": dict(group), **row} for row, group in rows]

    def _own_notes(self) -> list[Note]:
        split = int(self.columns["split"].sum())
        notes = [split_note(f" in {counted(split, 'segment')}")] if split else []
        if self.pooled and (outliers := np.flatnonzero(self.columns["outlier"])).size:
            text = f"Not pooled, being too unlike the rest: {self.names_of(outliers)}."
            notes.append(Note("outliers", text))
        if test := self.problem.test:
            events, trials = (column[self.model.index] for column in self.model.data[:2])
            notes += accuracy_notes(test, events, trials, lambda rows: f" in {self.names_of(rows)}")
        return notes + self._check_notes() + self._conflict_notes()

    def _check_notes(self) -> list[Note]:
        if not self.problem.counts.checks:
            return []
        notes, rows = [], self._sampled
        own = self.columns["lower"][rows], self.columns["upper"][rows]
        for _, check in self.problem.row_checks(self.model.fit(self.model.index[rows])):
            lower, upper, _ = self.choice.of(check.fit(np.arange(len(rows))).posterior)
            if (differing := np.flatnonzero(differ_much(own, (lower, upper)))).size:
                first = differing[0]
                text = (
                    f"But {check.reading}, the interval differs much for "
                    f"{self.names_of(rows[differing])}: "
                    f"{'the first is' if len(differing) > 1 else 'it is'} from "
                    f"{span(lower[first], upper[first])}. {check.advice}"
                )
                notes.append(Note(check.code, text, Severity.WARNING))
        return notes

    def _conflict_notes(self) -> list[Note]:
        if self.pooled or not self.prior.is_informative:
            return []
        problems, index = np.unique(self.model.index[self._sampled], return_inverse=True)
        events, trials = (column[problems] for column in self.model.data[:2])
        if not (share := self.problem.surprises(self.prior, events, trials)[index].mean()):
            return []
        many = "about " * (len(index) < self.size) + counted(round(share * self.size), "segment")
        by_chance = f"; chance alone would give up to about {self.size // 50:,}" * (self.size >= 50)
        advice = " Consider robust(...) or pooled." * bool(share > 0.04)
        text = f"The data surprise the prior in {many}{by_chance}.{advice}"
        return [Note("conflict", text, Severity.WARNING)]


def with_groups(figures: pl.DataFrame, groups: pl.DataFrame | None) -> pl.DataFrame:
    """A grouping column named like a figure gets 'group_' in front."""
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


def _frame(columns: Arrays) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(name, each, nan_to_null=True) for name, each in columns.items()])
