"""Partial credit: outcomes that are shares from 0 to 1, which may stand beside true and false."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from howsure.data.counting.blanks import blanks_note
from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.mixed_runs import refuse_mixed_runs
from howsure.data.counting.outcomes import (
    Coding,
    NotPassOrFailError,
    read_outcomes,
)
from howsure.data.counting.query import KEPT, Selection, names_in
from howsure.data.counting.repeated_headers import leave_out_repeated_headers
from howsure.data.counting.sampling.library import Expr, Frame, InPolars
from howsure.data.counting.totals.leave_out import ALWAYS_SEARCHED_ROWS, leave_out_totals
from howsure.data.counting.totals.summary import SumColumns
from howsure.data.numbers import probabilities
from howsure.data.readers.meanings import WORDS
from howsure.data.readers.table import BLANKS, WEIGHT, Column, cell_text
from howsure.errors import InputError, quoted
from howsure.notes import Note

_UNREADABLE = -1.0


def read_coders(
    runner: InPolars,
    outcomes: Sequence[Column],
    by: Sequence[Column] = (),
    *,
    credit: bool = True,
    partly_checked: Column | None = None,
) -> tuple[pl.DataFrame | None, Sequence["Coding | Credit"]]:
    """As `read_outcomes`. With `credit`, the outcomes may be shares, and there is then no tally."""
    selection, source = runner.selection, runner.source
    try:
        return read_outcomes(selection, outcomes, by, partly_checked=partly_checked)
    except NotPassOrFailError:
        if not credit or partly_checked or source.reading.event or source.reading.non_event:
            raise
    # Each column is read afresh, and its blanks are noted again.
    source.notes[:] = [each for each in source.notes if each.code != "missing"]
    _sort_out_rows(selection, outcomes[0], by)
    coders = [Credit(runner, each, by) for each in outcomes]
    what = "The outcomes are" if outcomes[1:] else f"{quoted(outcomes[0].name)} is"
    text = f"{what} partial credit, so 0.5 counts as half an event."
    source.notes.insert(0, Note("partial_credit", text))
    return None, coders


def share_of(runner: InPolars, rows: Frame, coder: "Coding | Credit") -> Expr:
    """Each row's outcome from 0 to 1. A blank goes by --missing, and is null if it is dropped."""
    if isinstance(coder, Coding):
        return runner.meaning(
            rows, coder.column, lambda key, dtype: coder.is_event(pl.Schema({key: dtype}))
        )
    share = runner.number(rows, coder.column, _shares)
    blank = {"event": 1.0, "non-event": 0.0}.get(runner.source.reading.missing or "")
    return share if blank is None else share.fill_null(blank)


class Credit:
    """A column of shares, checked."""

    def __init__(self, runner: InPolars, column: Column, by: Sequence[Column]) -> None:
        self._runner, self.column, source = runner, column, runner.source
        self.sums = source.attempt(lambda: self._sums(by))
        """EVENTS, TRIALS and WEIGHT by the columns `by`, as text."""
        if self.sums["faults"].sum():
            raise source.attempt(self._fault)
        if blanks := int(self.sums["blanks"].sum()):
            self._settle_blanks(blanks)

    def _read(self, by: Sequence[Column]) -> Frame:
        rows, library = self._runner.kept([*by, self.column]), self._runner.library
        written = self._runner.number(rows, self.column, _shares)
        rows = rows.with_columns(written=written, events=share_of(self._runner, rows, self))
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

    def _first(self, test: Expr) -> tuple[str, str]:
        """The first such value, as it was written, and its place."""
        key = self.column.key
        found = self._runner.fetch(self._read(()).filter(test).select(key).head(1))
        text = found.select(names_in(found.schema, [key])).item()
        return text, self._runner.selection.place_of({self.column: [text]})

    def _fault(self) -> InputError:
        text, place = self._first(self._runner.library.col("faults"))
        return InputError(
            f"{quoted(text)} in {quoted(self.column.name)}{place} is not a share from 0 to 1. "
            "Divide the scores by the highest that can be had, or name a column of outcomes.",
            option=self.column.option,
        )

    def _settle_blanks(self, blanks: int) -> None:
        source, what = self._runner.source, quoted(self.column.name)
        is_blank = self._runner.library.col("written").is_null()
        place = partial(source.attempt, lambda: self._first(is_blank)[1])
        rule, are_all = source.reading.missing, not self.sums[TRIALS].sum()
        source.notes.append(blanks_note(rule, what, blanks, place, are_all=are_all))


def _sort_out_rows(selection: Selection, column: Column, by: Sequence[Column]) -> None:
    if not selection.source.table.implied:
        leave_out_repeated_headers(selection)
    leave_out_totals(
        selection, SumColumns([column], _shares, are_scores=True), ALWAYS_SEARCHED_ROWS
    )
    if selection.matches:
        tally = selection.tally([selection.matches[0].column])
        selection.check_kept(int(tally.filter(KEPT)[WEIGHT].sum()), int(tally[WEIGHT].sum()))
    refuse_mixed_runs(selection, by)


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
