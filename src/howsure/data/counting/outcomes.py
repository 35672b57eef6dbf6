"""What counts as an event. The few distinct values of a column are judged, never its rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from howsure.data.counting.blanks import blanks_note
from howsure.data.counting.events import check_events
from howsure.data.counting.footers import refuse_footers
from howsure.data.counting.mixed_runs import refuse_mixed_runs
from howsure.data.counting.query import KEPT, Selection
from howsure.data.counting.repeated_headers import leave_out_repeated_headers, repeated_headers
from howsure.data.counting.totals.leave_out import ALWAYS_SEARCHED_ROWS, leave_out_totals
from howsure.data.counting.totals.summary import SumColumns
from howsure.data.labels import SUMMARY_LABEL
from howsure.data.numbers import probabilities, written_counts
from howsure.data.readers.header import Header
from howsure.data.readers.meanings import meaning
from howsure.data.readers.table import BLANKS, WEIGHT, Column, cell_text, folded
from howsure.data.source import Source
from howsure.data.words import some_of
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note, Severity

MAX_OUTCOMES = 1_000

_BINARY = frozenset("01")
_FRACTION = re.compile(r"-?\d*[.,]\d+(e-?\d+)?%?|\d+(e-\d+|%)")


class NotPassOrFailError(InputError):
    """The column holds fractions, or too many different values. It may be partial credit."""


@dataclass(frozen=True)
class Coding:
    """What each value in an outcome column stands for."""

    column: Column
    events: list[str]
    non_events: list[str]

    def is_event(self, schema: pl.Schema) -> pl.Expr:
        """True for an event, false for a non-event, and null for a blank that is dropped."""
        dtype = schema[self.column.key]
        event, non_event = (self._is_among(each, dtype) for each in (self.events, self.non_events))
        return pl.when(event).then(True).when(non_event).then(False)

    def _is_among(self, texts: list[str], dtype: pl.DataType) -> pl.Expr:
        """This runs on every row, so it spares them whatever work it can."""
        cells, values = self.column.values, list[Any](texts)
        if "" not in texts and dtype == pl.Boolean:
            values = [text == "true" for text in texts]
        elif "" not in texts and dtype.is_integer():
            values = [int(text) for text in texts]
        else:
            cells = cell_text(self.column.key, dtype)
            cells = cells if all(map(str.isascii, texts)) else cells.str.normalize("NFC")
        return cells == values[0] if len(values) == 1 else cells.is_in(values)


@dataclass(frozen=True)
class _Outcome:
    text: str
    meaning: str
    kept_rows: int
    is_blank: bool


def read_outcomes(
    selection: Selection,
    outcomes: Sequence[Column],
    beside: Sequence[Column] = (),
    *,
    partly_checked: Column | None = None,
) -> tuple[pl.DataFrame, list[Coding]]:
    """The kept rows, tallied by `outcomes` and `beside`, and the coding of each outcome column.

    A blank in the column `partly_checked` is a row that nobody checked, whatever --missing says.
    """
    source, columns = selection.source, [*beside, *outcomes]
    _refuse_free_text(selection, outcomes)
    tally = selection.tally(columns)
    if _may_repeat_header(selection, outcomes[0], tally) and leave_out_repeated_headers(selection):
        tally = selection.tally(columns)
    _check_header_is_no_outcome(source, outcomes, tally)
    is_suspect = _may_hold_total(source, outcomes[0], tally)
    is_short = int(tally[WEIGHT].sum()) <= ALWAYS_SEARCHED_ROWS
    first = None if is_suspect or is_short else ALWAYS_SEARCHED_ROWS
    if (is_suspect or _may_hold_label(source, tally)) and leave_out_totals(
        selection, SumColumns(outcomes, _as_number), first
    ):
        tally = selection.tally(columns)
    kept = tally.filter(KEPT)
    selection.check_kept(int(kept[WEIGHT].sum()), int(tally[WEIGHT].sum()))
    refuse_mixed_runs(selection, beside)
    values = [_values(source, column, tally) for column in outcomes]
    filled = [[value for value in own if not value.is_blank] for own in values]
    spelled = [{value.meaning: value.text for value in own} for own in filled]
    names = some_of((column.name for column in outcomes), 3)
    for text in check_events(source.reading, outcomes, spelled):
        source.notes.append(Note("event_absent", f"{quoted(text)} never occurs in {names}."))
    codings = [
        _code(selection, column, checked if column == partly_checked else own)
        for column, own, checked in zip(outcomes, values, filled, strict=True)
    ]
    source.notes.insert(0, _event_note(source, codings, [each for own in filled for each in own]))
    return kept, codings


def _as_number(column: str, dtype: pl.DataType) -> pl.Expr:
    """An outcome, or what a total or a mean of outcomes would hold."""
    count = written_counts(column, dtype, decimal_comma=False)
    return pl.coalesce(count, probabilities(column, dtype))


def _check_header_is_no_outcome(
    source: Source, columns: Sequence[Column], tally: pl.DataFrame
) -> None:
    """The reader saw only the first rows, and a column's name may come again further down."""
    table = source.table
    if not table.header_row or source.reading.header is not None:
        return
    values = [
        value for each in columns for value in tally[each.key].unique().head(MAX_OUTCOMES + 1)
    ]
    if all(folded(each.name) in map(folded, values) for each in columns):
        header = Header(table.names, table.header_row, (), list(table.first_rows))
        header.check_no_data_is_lost(
            [(each.option, each.name) for each in columns], source.label, values
        )


def _may_hold_total(source: Source, column: Column, tally: pl.DataFrame) -> bool:
    """In a log, a total is a rare value, or the 0 of no events. That spares most a search."""
    values = tally.group_by(column.key).agg(pl.col(WEIGHT).sum())
    # One event, its subtotal and the grand total are three rows with a 1.
    is_rare = values[WEIGHT] <= 3 * source.table.files
    all_zero = values.height == 1 and values[column.key][0] in ("0", "0.0")
    return is_rare.any() or all_zero


def _may_hold_label(source: Source, tally: pl.DataFrame) -> bool:
    """Whether some text could mark a total. Of the tally's columns, every value is known."""
    return any(
        key not in tally or tally[key].unique().str.contains(f"^$|{SUMMARY_LABEL}").any()
        for key in source.table.label_keys()
    )


def _may_repeat_header(selection: Selection, column: Column, tally: pl.DataFrame) -> bool:
    source = selection.source
    if source.table.implied:
        return False
    chosen = source.reading.event
    name = meaning(column.name)
    values = tally[column.key].unique().head(MAX_OUTCOMES + 1)
    if name not in map(meaning, values):
        return False
    if len(source.table.names) > 1:
        return True
    # A lone column 'fraud' may hold 'fraud' and 'ok'.
    if name in (*_BINARY, *map(meaning, chosen + source.reading.non_event)):
        return False
    if chosen and (rows := repeated_headers(selection)):
        raise InputError(
            f"{quoted(column.name)}{source.at(rows[0])} could be an outcome or a repeat of the "
            "header. Delete the repeats, or rename the column.",
            option=column.option,
        )
    return True


def _refuse_free_text(selection: Selection, outcomes: Sequence[Column]) -> None:
    """Tallying a column of identifiers would take memory without bound, so look at its top."""
    source, keys = selection.source, [column.key for column in outcomes]
    if source.origin.is_frame or not any(map(source.table.may_be_varied, keys)):
        return
    top = selection.collect(lambda rows: rows.select(keys), outcomes, first=5 * MAX_OUTCOMES)
    for column in outcomes:
        _check_variety(column, top[column.key])


def _check_variety(column: Column, values: pl.Series) -> None:
    if values.n_unique() > MAX_OUTCOMES:
        raise NotPassOrFailError(
            f"The column {quoted(column.name)} has over {MAX_OUTCOMES:,} different values, such "
            f"as {some_of(values.drop_nulls().head(3))}. Name a column of outcomes.",
            option=column.option,
        )


def _values(source: Source, column: Column, tally: pl.DataFrame) -> list[_Outcome]:
    """The column's distinct values, the commonest first."""
    values = tally.group_by(column.key).agg((pl.col(WEIGHT) * pl.col(KEPT)).sum())
    _check_variety(column, values[column.key])
    ordered = values.sort(WEIGHT, column.key, descending=[True, False])
    named = set(map(meaning, source.reading.event + source.reading.non_event))

    def value(text: str, rows: int) -> _Outcome:
        word = meaning(text)
        # Beside named events, "none" is an outcome, as among defect types. Python's is not.
        is_outcome = word in named or (bool(named) and word == "none" and text != "None")
        return _Outcome(text, word, rows, word in BLANKS and not is_outcome)

    return [value(*row) for row in ordered.iter_rows()]


def _code(selection: Selection, column: Column, values: list[_Outcome]) -> Coding:
    source = selection.source
    chosen, rule = source.reading.event, source.reading.missing
    non_event_meanings = set(map(meaning, source.reading.non_event))
    event_meanings = set(map(meaning, chosen)) or {"1"} - non_event_meanings
    blanks = [value for value in values if value.kept_rows and value.is_blank]
    filled = [value for value in values if value.kept_rows and not value.is_blank]
    odd = [value for value in filled if value.meaning not in _BINARY]
    if non_event_meanings:
        odd = [each for each in filled if each.meaning not in event_meanings | non_event_meanings]
    elif chosen:
        # Where the event is a grade such as 5, a 4.5 is a grade too.
        graded = any(re.fullmatch(r"-?[\d.,]+%?", each) for each in event_meanings - _BINARY)
        odd = [value for value in odd if not graded and _FRACTION.fullmatch(value.meaning)]
    if odd:
        raise _not_an_outcome(selection, column, odd[0], filled)
    refuse_footers(selection, column, {value.text: value.kept_rows for value in filled})
    events = [value.text for value in filled if value.meaning in event_meanings]
    non_events = [value.text for value in filled if value.meaning not in event_meanings]
    if blanks:
        what = "outcome" if source.is_bare else quoted(column.name)
        rows = sum(value.kept_rows for value in blanks)
        texts, is_label = [value.text for value in blanks], column.option == "label"
        place = partial(selection.place_of, {column: texts})
        # Scored cases are of use before any of their labels has arrived.
        note = blanks_note(rule, what, rows, place, are_all=not (filled or is_label))
        if rule != "drop":
            (events if rule == "event" else non_events).extend(texts)
        elif is_label:
            text = f"Left {counted(rows, 'case')} with a blank {what} out of the observed figures."
            note = Note("missing", text)
        source.notes.append(note)
    return Coding(column, events, non_events)


def _not_an_outcome(
    selection: Selection, column: Column, odd: _Outcome, values: list[_Outcome]
) -> InputError:
    cell = f"{quoted(odd.text)} in {quoted(column.name)}{selection.place_of({column: [odd.text]})}"
    if selection.source.reading.non_event:
        return InputError(
            f"{cell} is neither an event nor a non-event. Add it with --event or --non-event, or "
            "leave its rows out with --where.",
            option="non_event",
        )
    start = f"{cell} is not 1/0, true/false or yes/no."
    if _FRACTION.fullmatch(odd.meaning):
        advice = (
            "An outcome happened or did not. For partial credit, name the column of items with "
            "--item; probabilities are for score."
        )
        return NotPassOrFailError(f"{start} {advice}", option=column.option)
    advice = f"Name the event with --event, from {some_of(value.text for value in values)}."
    return InputError(f"{start} {advice}", option="event")


def _event_note(source: Source, codings: Sequence[Coding], values: list[_Outcome]) -> Note:
    chosen = source.reading.event

    def spelled(texts: set[str]) -> str:
        named = [each for each in values if each.text in texts]
        spellings: dict[str, str] = {}
        for value in named:
            spellings.setdefault(folded(value.text), value.text)
        return some_of(spellings.values(), 12)

    events = some_of(chosen, 4) or spelled({text for each in codings for text in each.events})
    others = spelled({text for each in codings for text in each.non_events})
    column = "" if source.is_bare or len(codings) > 1 else f" in {quoted(codings[0].column.name)}"
    rest = f", and not {others}" if chosen and others else ""
    # Which values were taken for non-events is news only if the user did not name them.
    severity = Severity.REMARK if rest and not source.reading.non_event else Severity.DETAIL
    return Note("event", f"An event is {events or '1, true or yes'}{column}{rest}.", severity)
