"""Rows that hold counts already: events or a percentage, and trials or non-events."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import polars as pl

from howsure.data.counting.blanks import blanks_note
from howsure.data.counting.query import KEPT, Query, Selection, names_in
from howsure.data.counting.repeated_headers import leave_out_repeated_headers
from howsure.data.counting.totals.leave_out import leave_out_totals
from howsure.data.counting.totals.summary import SumColumns
from howsure.data.numbers import in_doubt, percentages, written_counts
from howsure.data.readers.table import BLANKS, ROW, WEIGHT, Column, cell_text
from howsure.errors import InputError, quoted
from howsure.notes import Note, Severity
from howsure.parsing import MAX_TRIALS, flag

EVENTS, TRIALS = "events", "trials"

_EVENTS, _TRIALS = pl.col(EVENTS), pl.col(TRIALS)
_PART, _WHOLE = "part", "whole"
"""The numbers in the two columns: events or a percentage, and trials or non-events."""


class CountRows:
    """A source's rows of counts, checked, without its totals. `beside` are columns to keep."""

    def __init__(
        self, selection: Selection, part: Column, whole: Column, beside: Sequence[Column]
    ) -> None:
        self._selection, self._source, self._beside = selection, selection.source, beside
        self._columns = {_PART: part, _WHOLE: whole}
        self._is_percent, self._adds_up = part.option == "percent", whole.option == "non_events"
        self._count = partial(written_counts, decimal_comma=self._source.table.decimal_comma)
        if (part.name.lower(), whole.name.lower()) != (EVENTS, TRIALS):
            rounded = " (a percentage, rounded to whole events)" * self._is_percent
            text = (
                f"Events are from {quoted(part.name)}{rounded} and "
                f"{flag(whole.option)[2:]} from {quoted(whole.name)}."
            )
            self._source.notes.insert(
                0, Note("event", text, Severity.REMARK if self._is_percent else Severity.DETAIL)
            )
        sums = self._sums()
        has_repeats = sums["unread"].any() and leave_out_repeated_headers(selection)
        summed = SumColumns([whole] if self._is_percent else [part, whole], self._count, True)
        if leave_out_totals(selection, summed) or has_repeats:
            sums = self._sums()
        kept = sums.filter(KEPT)
        selection.check_kept(int(kept[WEIGHT].sum()), int(sums[WEIGHT].sum()))
        if kept["faulty"].any():
            self._check_faults(int(kept[WEIGHT].sum()))
        if self._is_percent:
            self._refuse_fractions()
        keys = [column.key for column in beside]
        self.sums = self._source.attempt(lambda: kept.with_columns(names_in(kept.schema, keys)))
        """EVENTS and TRIALS by the columns `beside`, as text."""

    def collect(self, query: Query) -> pl.DataFrame:
        """Run a query on all rows, with KEPT, EVENTS and TRIALS. A dropped row is 0 in 0."""
        return self._collect(lambda rows: query(rows.with_columns(self._filled())))

    @property
    def readers(self) -> dict[Column, Callable[[str, pl.DataType], pl.Expr]]:
        """The two columns, each with what turns its cells into numbers."""
        part, whole = self._columns.values()
        return {part: percentages if self._is_percent else self._count, whole: self._count}

    def counted(self, library: Any, rows: Any, part: Any, whole: Any) -> Any:
        """Polars or Narwhals rows with EVENTS and TRIALS, from the numbers in the two columns."""
        return rows.with_columns(**self._counts(part, whole)).with_columns(self._filled(library))

    def _counts(self, part: Any, whole: Any) -> dict[str, Any]:
        trials = whole + part if self._adds_up else whole
        events = (part * trials / 100 + 0.5).floor() if self._is_percent else part
        return {EVENTS: events, TRIALS: trials}

    def _collect(self, query: Query, beside: Sequence[Column] = ()) -> pl.DataFrame:
        part, whole = self._columns.values()

        def parsed(rows: pl.LazyFrame) -> pl.LazyFrame:
            schema = rows.collect_schema()
            rows = rows.with_columns(
                self.readers[column](column.key, schema[column.key]).alias(name)
                for name, column in self._columns.items()
            )
            return query(rows.with_columns(**self._counts(pl.col(_PART), pl.col(_WHOLE))))

        # An engine can add up counts, but not percentages.
        columns = [*beside, part, whole]
        can_add = not self._is_percent and {part.key, whole.key}.isdisjoint(c.key for c in beside)
        return self._selection.collect(parsed, columns, add=[part, whole] if can_add else [])

    def _filled(self, library: Any = pl) -> list[Any]:
        rule, col = self._source.reading.missing, library.col
        if rule in ("event", "non-event"):
            return [col(EVENTS).fill_null(col(TRIALS) if rule == "event" else 0)]
        blank = library.when(col(EVENTS).is_null() | col(TRIALS).is_null()).then(0.0)
        return [blank.otherwise(col(name)).alias(name) for name in (EVENTS, TRIALS)]

    def _fits(self, name: str) -> pl.Expr:
        number = pl.col(name)
        if name == _PART and self._is_percent:
            return number.is_between(0, 100).fill_null(False)
        return (number.is_between(0, MAX_TRIALS) & (number == number.floor())).fill_null(False)

    def _is_valid(self) -> pl.Expr:
        return self._fits(_PART) & self._fits(_WHOLE) & (_EVENTS <= _TRIALS).fill_null(False)

    def _sums(self) -> pl.DataFrame:
        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            checks = {"faulty": ~self._is_valid(), "unread": pl.col(_PART).is_null()}
            groups = rows.with_columns(*self._filled(), **checks).group_by(
                KEPT, *(column.key for column in self._beside)
            )
            return groups.agg(pl.col(EVENTS, TRIALS, WEIGHT).sum(), pl.col(checks).any())

        return self._collect(query, self._beside)

    def _check_faults(self, kept: int) -> None:
        """Refuse the first row that is wrong. Blanks go by --missing."""
        source, rule = self._source, self._source.reading.missing

        def faulty(rows: pl.LazyFrame) -> pl.LazyFrame:
            schema, added = rows.collect_schema(), {}
            for name, column in self._columns.items():
                text = added[f"{name}_text"] = cell_text(column.key, schema[column.key])
                added[f"{name}_wrong"] = ~(text.str.to_lowercase().is_in(BLANKS) | self._fits(name))
            return rows.filter(KEPT, ~self._is_valid()).with_columns(**added)

        is_wrong = pl.any_horizontal("^.*_wrong$", (_EVENTS > _TRIALS).fill_null(False))
        wrong = self._collect(lambda rows: faulty(rows).filter(is_wrong).head(1))
        if wrong.height:
            raise self._fault(wrong.row(0, named=True))
        blanks, first, no_trials, first_no_trials = self._collect(
            lambda rows: faulty(rows).select(
                pl.col(WEIGHT).sum(),
                pl.col(ROW).min(),
                _TRIALS.null_count(),
                pl.col(ROW).filter(_TRIALS.is_null()).min().alias("first"),
            )
        ).row(0)
        if no_trials and rule != "drop":
            blank = "A count" if self._adds_up else quoted(self._columns[_WHOLE].name)
            raise InputError(
                f"{blank} is blank{source.at(first_no_trials)}. Fill it in, or leave out the rows "
                "with a blank count with --missing drop.",
                option="missing",
            )
        what = "count" if no_trials else quoted(self._columns[_PART].name)
        place = partial(source.at, first)
        source.notes.append(blanks_note(rule, what, blanks, place, are_all=blanks == kept))

    def _fault(self, row: dict[str, Any]) -> InputError:
        place, (part, whole) = self._source.at(row[ROW]), self._columns.values()
        for name, column in self._columns.items():
            if row[f"{name}_wrong"]:
                text = row[f"{name}_text"]
                cause = self._cause(text, row[name], is_percent=column.option == "percent")
                return InputError(
                    f"{quoted(text)} in {quoted(column.name)}{place} {cause}", option=column.option
                )
        return InputError(
            f"{row[EVENTS]:.0f} events in {row[TRIALS]:.0f} trials{place} is impossible: "
            f"{quoted(part.name)} cannot exceed {quoted(whole.name)}. Check the row, and that "
            "--events and --trials are not swapped.",
            option="events",
        )

    def _cause(self, text: str, number: float | None, *, is_percent: bool) -> str:
        if is_percent:
            return "is not a percentage from 0 to 100."
        doubt = in_doubt(pl.lit(text), decimal_comma=self._source.table.decimal_comma)
        if number is None and pl.select(doubt).item():
            digits = text.replace(".", "").replace(",", "")
            return (
                f"could be {digits} or {float(text.replace(',', '.')):g}. Write counts without a "
                "thousands separator or decimals."
            )
        cause = "is negative" if (number or 0) < 0 else "is not a count"
        return f"{cause}. Counts are whole numbers from 0 to 1e12."

    def _refuse_fractions(self) -> None:
        """0.024 for 2.4% would give a hundredth of the events."""
        column, percent = self._columns[_PART], pl.col(_PART)

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            text = cell_text(column.key, rows.collect_schema()[column.key])
            decimals = text.str.extract(r"[.,](\d+)").str.len_chars().fill_null(0).cast(pl.Int64)
            misses = (100 * _EVENTS / _TRIALS - percent).abs().fill_nan(0) > 0.51 * 0.1**decimals
            is_plain = (percent > 1) | text.str.contains("%")
            return rows.select(
                is_plain.any(), misses.any().alias("misses"), percent.max().alias("max")
            )

        is_plain, misses, largest = self._collect(query).row(0)
        # A workbook stores the cell that it shows as 2.4% as 0.024.
        in_workbook = any(
            path.suffix.lower().startswith(".xls") for path in self._source.origin.paths
        )
        if largest and not is_plain and (misses or in_workbook):
            raise InputError(
                f"No value in {quoted(column.name)} is above 1, so {largest:g} could mean "
                f"{largest:g}% or {100 * largest:g}%. Write the values as text with a % sign, or "
                "give the counts with --events.",
                option="percent",
            )
