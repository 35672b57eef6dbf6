"""A source's trials, read and checked once, and then ready for any query by segment."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from howsure.counts import Counts
from howsure.data.counting.count_rows import EVENTS, TRIALS, CountRows
from howsure.data.counting.outcomes import Coding
from howsure.data.counting.query import Selection, names_in
from howsure.data.counting.sampling.credit import Credit, read_coders, share_of
from howsure.data.counting.sampling.library import Expr, Filter, Frame, runner_for
from howsure.data.counting.trials import (
    added_up,
    coded_tally,
    count_rows,
    outcome_column,
    sorted_by_name,
)
from howsure.data.readers.table import Column
from howsure.effective import Effective
from howsure.errors import InputError, quoted
from howsure.notes import Note
from howsure.numerics.arrays import Floats

CALL = "call"
POSITION = "position"
"""A segment's place in `TrialRows.sums`."""


class TrialRows:
    """With `credit`, the outcomes may be shares from 0 to 1."""

    def __init__(
        self,
        selection: Selection,
        by: Sequence[Column] = (),
        *,
        outcome: Column | None = None,
        credit: bool = False,
    ) -> None:
        self.selection, self.source, self.by = selection, selection.source, list(by)
        self.keys = [column.key for column in by]
        self.runner = runner_for(selection)
        self.library = self.runner.library
        self.outcome = outcome or outcome_column(self.source)
        """None for rows of counts."""
        self._coder: Coding | Credit | CountRows
        self._truth: Coding | Credit | None = None
        self.checked = pl.DataFrame()
        """With --truth: a tally of the judge's CALL, with the true EVENTS and TRIALS."""
        if self.outcome is None:
            self._coder = count_rows(selection, by)
            parts = self._coder.sums
        else:
            parts = self._read_log(self.outcome, credit)
        sums = added_up(parts, by)
        self.sums = sorted_by_name(sums, self.keys) if by else sums
        """EVENTS, TRIALS and the number of rows, WEIGHT, for each segment."""

    @property
    def has_credit(self) -> bool:
        return isinstance(self._coder, Credit)

    @property
    def columns(self) -> list[Column]:
        """The columns that the events and trials are read from."""
        if isinstance(self._coder, CountRows):
            return list(self._coder.readers)
        return [each.column for each in (self._coder, self._truth) if each]

    def counts(
        self, notes: Sequence[Note], checks: Sequence[Effective], effective: Effective | None = None
    ) -> Counts:
        """The sums as counts. Partial credit is rounded, and kept beside them."""
        sums, by = self.sums, self.by
        segments = slice(None) if by else 0
        return Counts(
            sums[EVENTS].round().to_numpy()[segments],
            sums[TRIALS].to_numpy()[segments],
            groups=pl.DataFrame({each.name: sums[each.key] for each in by}) if by else None,
            notes=notes,
            origin=self.source.origin,
            effective=effective,
            checks=checks,
            credit=sums[EVENTS].to_numpy() if self.has_credit else None,
        )

    def frame(
        self,
        names: Sequence[Column] = (),
        numbers: Sequence[Column] = (),
        *,
        true: bool = False,
        first: int | None = None,
        only: Filter = lambda rows: rows,
        **computed: Callable[[Frame], Expr],
    ) -> Frame:
        """The kept rows with float EVENTS and TRIALS, the segments' columns and `names`.

        Each of `computed` makes a column from the rows as stored, which also have `numbers`. With
        `true`, the outcome is that of --truth. Use it inside `source.attempt`.
        """
        named = {column.key: column for column in (*self.by, *names)}
        rows = stored = only(self.runner.kept([*named.values(), *numbers, *self.columns], first))
        for name, compute in computed.items():
            rows = rows.with_columns(compute(stored).alias(name))
        rows = self._counted(rows, self._coder)
        if true and self._truth:
            rows = self._counted(rows.filter(self.library.col(TRIALS) > 0), self._truth)
        spelled = (self.runner.name(stored, column) for column in named.values())
        return rows.select(*spelled, EVENTS, TRIALS, *computed)

    def collect(
        self, query: Callable[[Any, Frame], Frame], names: Sequence[Column] = ()
    ) -> pl.DataFrame:
        """Run a query, given the library and `frame(names)`. The names come back as text."""

        def run() -> pl.DataFrame:
            return self.fetch(query(self.library, self.frame(names)), names)

        return self.source.attempt(run)

    def fetch(self, rows: Frame, names: Sequence[Column] = ()) -> pl.DataFrame:
        """A query's result, with the segments' columns and `names` as text."""
        return self.with_text_names(self.runner.fetch(rows), names)

    def with_text_names(self, fetched: pl.DataFrame, names: Sequence[Column] = ()) -> pl.DataFrame:
        keys = dict.fromkeys(column.key for column in (*self.by, *names))
        return fetched.with_columns(names_in(fetched.schema, [k for k in keys if k in fetched]))

    def placed(self, fetched: pl.DataFrame) -> pl.DataFrame:
        """Rows that have the segments' columns, with each one's POSITION."""
        if not self.keys:
            return fetched.with_columns(pl.lit(0, pl.UInt32).alias(POSITION))
        return fetched.join(self.sums.select(self.keys).with_row_index(POSITION), on=self.keys)

    def with_positions(self, stored: pl.DataFrame) -> pl.DataFrame:
        """As `placed`, but the segments' columns are, and stay, as the source stores them."""
        named = self.placed(self.with_text_names(stored).with_row_index("stored"))
        return stored.with_columns(named.sort("stored")[POSITION])

    def by_segment(self, fetched: pl.DataFrame, largest: Sequence[str] = ()) -> dict[str, Floats]:
        """Each column of numbers as an array over the segments: summed, or else its `largest`."""
        placed, arrays = self.placed(fetched), {}
        for name in fetched.drop(self.keys).columns:
            arrays[name] = np.zeros(self.sums.height)
            values = placed[name].cast(pl.Float64).fill_null(0).to_numpy()
            combine = np.maximum if name in largest else np.add
            combine.at(arrays[name], placed[POSITION].to_numpy(), values)
        return arrays

    def summed(self, rows: Frame, **sums: Expr) -> Frame:
        """A row for each segment."""
        return rows.group_by(self.keys).agg(**sums) if self.keys else rows.select(**sums)

    def segment_name(self, position: int) -> str:
        return " / ".join(self.sums[position, key] for key in self.keys)

    def in_segment(self, position: int) -> str:
        """For a message: " in 'north'", or nothing where there are no segments."""
        return f" in {quoted(self.segment_name(position))}" if self.keys else ""

    def _read_log(self, outcome: Column, credit: bool) -> pl.DataFrame:
        source, reading = self.source, self.source.reading
        outcomes, partly_checked = [outcome], None
        if reading.truth is not None:
            partly_checked = source.column(reading.truth, "truth")
            outcomes.append(partly_checked)
            if partly_checked.key == outcome.key:
                raise InputError(
                    "--truth and --outcome name the same column. Give the judge's calls as "
                    "--outcome, and the checked outcomes as --truth.",
                    option="truth",
                )
        elif reading.strata is not None and reading.size is None and reading.missing is None:
            partly_checked = outcome
        tally, coders = read_coders(
            self.runner, outcomes, self.by, credit=credit, partly_checked=partly_checked
        )
        self._coder, self._truth = coders[0], next(iter(coders[1:]), None)
        if isinstance(self._coder, Credit):
            return self._coder.sums
        assert tally is not None
        coded = coded_tally(tally, self._coder)
        if isinstance(self._truth, Coding):
            called = coded.filter(pl.col(TRIALS) > 0).with_columns(call=pl.col(EVENTS) > 0)
            self.checked = coded_tally(called, self._truth)
        return coded

    def _counted(self, rows: Frame, coder: Coding | Credit | CountRows) -> Frame:
        runner, library = self.runner, self.library
        if isinstance(coder, CountRows):
            part, whole = (runner.number(rows, *each) for each in coder.readers.items())
            return coder.counted(library, rows, part, whole)
        outcome = share_of(runner, rows, coder)
        events = library.col(EVENTS)
        is_trial = library.when(events.is_null()).then(0.0).otherwise(1.0)
        return rows.with_columns(events=outcome).with_columns(
            events=events.fill_null(0.0), trials=is_trial
        )
