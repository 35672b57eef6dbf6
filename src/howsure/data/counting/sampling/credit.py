"""Partial credit: outcomes that are shares from 0 to 1, which may stand beside true and false."""

from collections.abc import Sequence

import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.mixed_runs import refuse_mixed_runs
from howsure.data.counting.outcomes import blanks_error, blanks_note
from howsure.data.counting.query import KEPT, Selection, names_in
from howsure.data.counting.repeated_headers import leave_out_repeated_headers
from howsure.data.counting.sampling.library import Expr, Frame, InPolars
from howsure.data.counting.totals.leave_out import leave_out_totals
from howsure.data.counting.totals.summary import SumColumns
from howsure.data.numbers import probabilities
from howsure.data.readers.meanings import WORDS
from howsure.data.readers.table import BLANKS, WEIGHT, Column, cell_text
from howsure.errors import InputError, quoted
from howsure.notes import Note

_UNREADABLE = -1.0


class Credit:
    """A column of shares, checked, without its totals.

    With `is_tidy`, the rows were already sorted out when another column was read.
    """

    def __init__(
        self,
        selection: Selection,
        runner: InPolars,
        column: Column,
        by: Sequence[Column],
        *,
        is_tidy: bool = False,
    ) -> None:
        self._selection, self._runner, self.column = selection, runner, column
        source = selection.source
        if not is_tidy:
            self._sort_out_rows(by)
        self.sums = source.attempt(lambda: self._sums(by))
        """EVENTS, TRIALS and WEIGHT by the columns `by`, as text."""
        if self.sums["faults"].sum():
            raise source.attempt(self._fault)
        if blanks := int(self.sums["blanks"].sum()):
            self._settle_blanks(blanks)
        text = f"{quoted(column.name)} is partial credit, so 0.5 counts as half an event."
        source.notes.insert(0, Note("partial_credit", text))

    def share(self, rows: Frame) -> Expr:
        """Each row's credit. A blank goes by --missing, and is null if it is dropped."""
        share = self._runner.number(rows, self.column, _shares)
        blank = {"event": 1.0, "non-event": 0.0}.get(self._selection.source.reading.missing or "")
        return share if blank is None else share.fill_null(blank)

    def _sort_out_rows(self, by: Sequence[Column]) -> None:
        selection = self._selection
        if not selection.source.table.implied:
            leave_out_repeated_headers(selection)
        summed = SumColumns([self.column], _shares, are_scores=True)
        leave_out_totals(selection, summed, search_all=False)
        if selection.matches:
            tally = selection.tally([selection.matches[0].column])
            selection.check_kept(int(tally.filter(KEPT)[WEIGHT].sum()), int(tally[WEIGHT].sum()))
        refuse_mixed_runs(selection, by)

    def _read(self, by: Sequence[Column]) -> Frame:
        rows, library = self._runner.kept([*by, self.column]), self._runner.library
        written = self._runner.number(rows, self.column, _shares)
        rows = rows.with_columns(written=written, events=self.share(rows))
        is_faulty = ~library.col("written").is_between(0, 1).fill_null(True)
        return rows.with_columns(faults=is_faulty)

    def _sums(self, by: Sequence[Column]) -> pl.DataFrame:
        library, keys = self._runner.library, [column.key for column in by]
        col, rows = library.col, self._read(by)
        sums = {
            EVENTS: col(EVENTS).sum(),
            TRIALS: col(EVENTS).count(),
            WEIGHT: library.len(),
            "blanks": col("written").null_count(),
            "faults": col("faults").cast(library.Int64).sum(),
        }
        found = self._runner.fetch(rows.group_by(keys).agg(**sums) if by else rows.select(**sums))
        numbers = pl.col(EVENTS).fill_null(0), pl.col(list(sums)[1:]).cast(pl.Int64)
        return found.with_columns(*names_in(found.schema, keys), *numbers)

    def _texts(self, test: Expr, most: int) -> list[str]:
        key = self.column.key
        found = self._runner.fetch(self._read(()).filter(test).select(key).head(most))
        return found.select(names_in(found.schema, [key])).to_series().to_list()

    def _fault(self) -> InputError:
        texts = self._texts(self._runner.library.col("faults"), 1)
        return InputError(
            f"{quoted(texts[0])} in {quoted(self.column.name)}"
            f"{self._selection.place_of({self.column: texts})} is not a share from 0 to 1. Divide "
            "the scores by the highest that can be had, or name a column of outcomes.",
            option=self.column.option,
        )

    def _settle_blanks(self, blanks: int) -> None:
        source, what = self._selection.source, quoted(self.column.name)
        if source.reading.missing is None:
            is_blank = self._runner.library.col("written").is_null()
            texts = source.attempt(lambda: self._texts(is_blank, 1))
            raise blanks_error(what, blanks, self._selection.place_of({self.column: texts}))
        if not self.sums[TRIALS].sum():
            raise InputError(f"Every row has a blank {what}, so none is left.", option="missing")
        source.notes.append(blanks_note(what, blanks, source.reading.missing))


def _shares(key: str, dtype: pl.DataType) -> pl.Expr:
    """Null for a blank, and a number that is no share for what cannot be read."""
    number = probabilities(key, dtype).cast(pl.Float64).fill_nan(None)
    if dtype.is_numeric():
        return number
    text = cell_text(key, dtype).str.to_lowercase()
    words = {word: float(digit) for word, digit in WORDS.items()} | dict.fromkeys(BLANKS)
    return number.fill_null(
        text.replace_strict(words, default=_UNREADABLE, return_dtype=pl.Float64)
    )
