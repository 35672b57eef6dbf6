"""Rows that hold counts already: a column of events and a column of trials."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from howsure.data.counting.labels import SUMMARY_LABEL, is_mean
from howsure.data.counting.outcomes import blanks_error, blanks_note
from howsure.data.counting.stray_rows import leave_out_repeated_headers
from howsure.data.counting.totals import (
    Labelled,
    Sums,
    possible_total_note,
    total_label,
    totals_among,
    totals_note,
)
from howsure.data.numbers import in_doubt, written_counts
from howsure.data.options import missing_rule
from howsure.data.readers.table import BLANKS, ROW, WEIGHT, Column, cell_text
from howsure.data.source import KEPT, Query, Source
from howsure.errors import InputError, quoted
from howsure.notes import Note
from howsure.parsing import MAX_TRIALS

EVENTS, TRIALS = "events", "trials"

_Y, _N, _LABEL = pl.col(EVENTS), pl.col(TRIALS), pl.col("label")


class CountRows:
    """A source's rows of counts, checked, without its totals. `beside` are columns to keep."""

    def __init__(
        self,
        source: Source,
        events: Column,
        trials: Column,
        beside: Sequence[Column],
        *,
        missing: object,
        keep_rows: bool,
    ) -> None:
        self._source, self._events, self._trials, self._beside = source, events, trials, beside
        self._rule, self._keep_rows = missing_rule(missing), keep_rows
        self._is_data = pl.lit(True)
        if (events.name.lower(), trials.name.lower()) != (EVENTS, TRIALS):
            text = f"Events are from {quoted(events.name)} and trials from {quoted(trials.name)}."
            source.notes.insert(0, Note("event", text))
        survey = self._survey()
        if survey["unread"] and leave_out_repeated_headers(source):
            survey = self._survey()
        if survey["labelled"]:
            survey = self._leave_out_totals(survey)
        for end in ("first", "last"):
            if survey[f"{end}_is_sum"] and survey["rows"] > 2 and source.table.ordered:
                text = f"The {end} row is the sum of the others. If it is a total, delete it."
                source.notes.append(Note("possible_total", text))
        source.check_kept(survey["kept"], survey["rows"])
        if survey["faults"]:
            self._judge_faults(survey["kept"])

    def collect(self, query: Query) -> pl.DataFrame:
        """Run a query on all rows, with KEPT, EVENTS and TRIALS. A dropped row is 0 in 0."""
        blank = _Y.is_null() | _N.is_null()
        events = {"event": _Y.fill_null(_N), "non-event": _Y.fill_null(0)}.get(self._rule or "")
        counts = (
            [pl.when(~blank).then(each).otherwise(0).name.keep() for each in (_Y, _N)]
            if events is None
            else [events]
        )
        return self._collect(lambda rows: query(rows.with_columns(counts)))

    def _collect(self, query: Query) -> pl.DataFrame:
        source, counts = self._source, [self._events.key, self._trials.key]

        def fetch(keys: Sequence[str]) -> pl.LazyFrame:
            if self._keep_rows:
                return source.table.rows(list(dict.fromkeys([*keys, *source.table.label_keys()])))
            named = {column.key for column in (*self._beside, *(c for c, _ in source.conditions))}
            return source.table.summed_rows([key for key in keys if key in named], *counts)

        def parsed(rows: pl.LazyFrame) -> pl.LazyFrame:
            schema, comma = rows.collect_schema(), source.table.decimal_comma
            events, trials = (written_counts(k, schema[k], decimal_comma=comma) for k in counts)
            rows = rows.with_columns(
                events=events, trials=trials, label=total_label(schema, counts)
            )
            return query(rows.filter(self._is_data))

        return source.collect(parsed, [*self._beside, self._events, self._trials], fetch)

    def _survey(self) -> dict[str, Any]:
        plain = _LABEL.is_null()
        return self._collect(
            lambda rows: rows.select(
                rows=pl.col(WEIGHT).sum(),
                kept=(pl.col(WEIGHT) * pl.col(KEPT)).sum(),
                faults=(pl.col(KEPT) & ~_is_valid()).sum(),
                unread=_Y.null_count(),
                labelled=_LABEL.count(),
                plain_events=_Y.filter(plain).sum(),
                plain_trials=_N.filter(plain).sum(),
                plain_rows=pl.col(WEIGHT).filter(plain).sum(),
                first_is_sum=(2 * _Y.first() == _Y.sum()) & (2 * _N.first() == _N.sum()),
                last_is_sum=(2 * _Y.last() == _Y.sum()) & (2 * _N.last() == _N.sum()),
            )
        ).row(0, named=True)

    def _labelled_rows(self) -> list[Labelled]:
        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            before = [
                pl.when(_LABEL.is_null()).then(each).fill_null(0).cum_sum().name.suffix("_before")
                for each in (_Y, _N, pl.col(WEIGHT))
            ]
            labelled = rows.select(ROW, _LABEL, _Y, _N, *before)
            return labelled.filter(_LABEL.is_not_null(), _Y.is_finite(), _N.is_finite())

        return [
            Labelled(row, label, Sums(y, n, 1), Sums() if row is None else Sums(*before))
            for row, label, y, n, *before in self._collect(query).iter_rows()
        ]

    def _leave_out_totals(self, survey: dict[str, Any]) -> dict[str, Any]:
        """Returns the survey of the rows that are left."""
        source, labelled = self._source, self._labelled_rows()
        plain = Sums(survey["plain_events"], survey["plain_trials"], survey["plain_rows"])
        totals = totals_among(labelled, plain)
        if totals:
            if totals[0].row is None:
                marks = [f"{each.label} {int(each.counts.trials)}" for each in totals]
                is_total = pl.format("{} {}", _LABEL, _N.cast(pl.Int64, strict=False)).is_in(marks)
            else:
                is_total = pl.col(ROW).is_in([each.row for each in totals])
            self._is_data = ~is_total.fill_null(False)
            left = self._survey()
            asked = (each.value for _, each in source.conditions if each.keep)
            if not left["kept"] and any(re.search(SUMMARY_LABEL, value) for value in asked):
                # --where asks for the totals themselves.
                self._is_data = pl.lit(True)
                return survey
            survey = left
            source.notes.append(
                totals_note(source, totals[0].label, totals[0].row, len(totals) - 1)
            )
        left_out = set(totals)
        for each in reversed(labelled):
            closing_mean = is_mean(each.label) and each.before == plain
            if ("total" in each.label.lower() or closing_mean) and each not in left_out:
                source.notes.append(possible_total_note(source, each.label, each.row))
                break
        return survey

    def _judge_faults(self, kept: int) -> None:
        """Refuse the first row that is wrong. Blanks go by --missing."""
        source, rule = self._source, self._rule
        columns = {EVENTS: self._events, TRIALS: self._trials}

        def faulty(rows: pl.LazyFrame) -> pl.LazyFrame:
            schema = rows.collect_schema()
            texts = {name: cell_text(each.key, schema[each.key]) for name, each in columns.items()}
            blank = {name: text.str.to_lowercase().is_in(BLANKS) for name, text in texts.items()}
            only_blank = pl.any_horizontal(blank.values()) & pl.all_horizontal(
                blank[name] | _is_count(pl.col(name)) for name in columns
            )
            return rows.filter(pl.col(KEPT) & ~_is_valid()).with_columns(
                *(text.alias(f"{name}_text") for name, text in texts.items()), blank=only_blank
            )

        wrong = self._collect(lambda rows: faulty(rows).filter(~pl.col("blank")).head(1))
        if wrong.height:
            raise self._fault(wrong.row(0, named=True))
        blanks, first, no_trials, first_no_trials = self._collect(
            lambda rows: faulty(rows).select(
                pl.col(WEIGHT).sum(),
                pl.col(ROW).min(),
                _N.null_count(),
                pl.col(ROW).filter(_N.is_null()).min().alias("first"),
            )
        ).row(0)
        if no_trials and rule != "drop":
            raise InputError(
                f"{quoted(self._trials.name)} is blank{source.at(first_no_trials)}. Fill it in, or "
                "leave out the rows with a blank count with --missing drop.",
                option="missing",
            )
        what = "count" if no_trials else quoted(self._events.name)
        if rule is None:
            raise blanks_error(source, what, blanks, first)
        if rule == "drop" and blanks == kept:
            raise InputError(f"Every row has a blank {what}, so none is left.", option="missing")
        source.notes.append(blanks_note(what, blanks, rule))

    def _fault(self, row: dict[str, Any]) -> InputError:
        place = self._source.at(row[ROW])
        for name, column in ((EVENTS, self._events), (TRIALS, self._trials)):
            text, number = row[f"{name}_text"], row[name]
            start = f"{quoted(text)} in {quoted(column.name)}{place}"
            doubt = in_doubt(pl.lit(text), decimal_comma=self._source.table.decimal_comma)
            if number is None and pl.select(doubt).item():
                digits = text.replace(".", "").replace(",", "")
                return InputError(
                    f"{start} could be {digits} or {float(text.replace(',', '.')):g}. Write counts "
                    "without a thousands separator or decimals.",
                    option=column.option,
                )
            if (
                text.lower() not in BLANKS
                and not pl.select(_is_count(pl.lit(number, pl.Float64))).item()
            ):
                cause = "is negative" if (number or 0) < 0 else "is not a count"
                return InputError(
                    f"{start} {cause}. Counts are whole numbers from 0 to 1e12.",
                    option=column.option,
                )
        return InputError(
            f"{row[EVENTS]:.0f} events in {row[TRIALS]:.0f} trials{place} is impossible: "
            f"{quoted(self._events.name)} cannot exceed {quoted(self._trials.name)}. Check the "
            "row, and that --events and --trials are not swapped.",
            option="events",
        )


def _is_count(number: pl.Expr) -> pl.Expr:
    return (number.is_between(0, MAX_TRIALS) & (number == number.floor())).fill_null(False)


def _is_valid() -> pl.Expr:
    return _is_count(_Y) & _is_count(_N) & (_Y <= _N).fill_null(False)
