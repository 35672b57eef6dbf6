"""What counts as an event. The few distinct values of a column are judged, never its rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from howsure.data.counting.stray_rows import (
    leave_out_outcome_totals,
    leave_out_repeated_headers,
    repeated_headers,
)
from howsure.data.options import as_list, missing_rule
from howsure.data.readers.table import BLANKS, WEIGHT, Column, cell_text, folded
from howsure.data.source import KEPT, Source
from howsure.data.words import some_of
from howsure.display.formats import counted
from howsure.errors import InputError, nearest_hint, quoted
from howsure.notes import Note

MAX_OUTCOMES = 1_000

_BINARY = frozenset("01")
_WORDS = dict.fromkeys(("true", "yes", "y"), "1") | dict.fromkeys(("false", "no", "n"), "0")
_FRACTION = re.compile(r"-?\d*[.,]\d+(e-?\d+)?%?")


@dataclass(frozen=True)
class Coding:
    """What each value in an outcome column stands for."""

    column: Column
    events: list[str]
    non_events: list[str]

    def is_event(self, schema: pl.Schema) -> pl.Expr:
        """True for an event, false for a non-event, and null for a blank that is dropped."""
        text = cell_text(self.column.key, schema[self.column.key])
        if not all(map(str.isascii, self.events + self.non_events)):
            text = text.str.normalize("NFC")
        return (
            pl.when(text.is_in(self.events))
            .then(True)
            .when(text.is_in(self.non_events))
            .then(False)
        )


@dataclass(frozen=True)
class _Value:
    text: str
    meaning: str
    kept_rows: int


def read_outcomes(
    source: Source,
    outcomes: Sequence[Column],
    beside: Sequence[Column] = (),
    *,
    event: object,
    missing: object,
) -> tuple[pl.DataFrame, list[Coding]]:
    """The kept rows, tallied by `outcomes` and `beside`, and the coding of each outcome column."""
    rule, chosen = missing_rule(missing), [str(value) for value in as_list(event)]
    _refuse_free_text(source, outcomes)
    tally = source.tally([*beside, *outcomes])
    if _may_repeat_header(source, outcomes[0], tally, chosen) and leave_out_repeated_headers(
        source
    ):
        tally = source.tally([*beside, *outcomes])
    if leave_out_outcome_totals(source, outcomes[0], tally):
        tally = source.tally([*beside, *outcomes])
    kept = tally.filter(KEPT)
    source.check_kept(int(kept[WEIGHT].sum()), int(tally[WEIGHT].sum()))
    values = [_values(column, tally) for column in outcomes]
    _check_chosen(source, outcomes, [value for each in values for value in each], chosen)
    _check_coded_alike(outcomes, values, chosen)
    codings = [_code(source, *pair, chosen, rule) for pair in zip(outcomes, values, strict=True)]
    source.notes.insert(
        0, _event_note(source, codings, [v for each in values for v in each], chosen)
    )
    return kept, codings


def blanks_error(source: Source, what: str, blanks: int, first_row: int | None) -> InputError:
    first = source.at(first_row).replace("(", "(the first is on " if blanks > 1 else "(", 1)
    return InputError(
        f"{counted(blanks, 'row')} {'has' if blanks == 1 else 'have'} a blank {what}{first}. Say "
        "what a blank is with --missing drop, --missing event or --missing non-event.",
        option="missing",
    )


def blanks_note(what: str, blanks: int, rule: str) -> Note:
    rows = f"{counted(blanks, 'row')} with a blank {what}"
    return Note("missing", f"Left out {rows}." if rule == "drop" else f"Took {rows} as {rule}s.")


def _meaning(text: str) -> str:
    """One spelling for each outcome: Yes, TRUE and 1.0 are all '1'."""
    # A trailing separator, or quotation marks after a space, are no part of the value.
    word = folded(text).rstrip(";| ").strip('"')
    if whole := re.fullmatch(r"\+?(-?\d+)([.,]0*(e[-+]?0+)?)?", word):
        return whole[1]
    return _WORDS.get(word, word)


def _is_blank(value: _Value, chosen: list[str]) -> bool:
    # Beside named events, "none" is an outcome, as in a column of defect types. Python's is not.
    is_outcome = bool(chosen) and value.meaning == "none" and value.text != "None"
    return value.meaning in BLANKS and not is_outcome and value.meaning not in map(_meaning, chosen)


def _may_repeat_header(
    source: Source, column: Column, tally: pl.DataFrame, chosen: list[str]
) -> bool:
    name = _meaning(column.name)
    values = tally[column.key].unique().head(MAX_OUTCOMES + 1)
    if name not in map(_meaning, values):
        return False
    if len(source.table.names) > 1:
        return True
    # A lone column 'fraud' may hold 'fraud' and 'ok'.
    if name in (*_BINARY, *map(_meaning, chosen)):
        return False
    if chosen and (rows := repeated_headers(source)):
        raise InputError(
            f"{quoted(column.name)}{source.at(rows[0])} could be an outcome or a repeat of the "
            "header. Delete the repeats, or rename the column.",
            option=column.option,
        )
    return True


def _refuse_free_text(source: Source, outcomes: Sequence[Column]) -> None:
    """Tallying a column of identifiers would take memory without bound, so look at its top."""
    keys = [column.key for column in outcomes]
    if source.origin.is_frame or not any(map(source.table.may_be_varied, keys)):
        return
    top = source.collect(lambda rows: rows.head(5 * MAX_OUTCOMES).select(keys), outcomes)
    for column in outcomes:
        _check_variety(column, top[column.key])


def _check_variety(column: Column, values: pl.Series) -> None:
    if values.n_unique() > MAX_OUTCOMES:
        raise InputError(
            f"The column {quoted(column.name)} has over {MAX_OUTCOMES:,} different values, such "
            f"as {some_of(values.drop_nulls().head(3))}. Name a column of outcomes.",
            option=column.option,
        )


def _values(column: Column, tally: pl.DataFrame) -> list[_Value]:
    """The column's distinct values, the commonest first."""
    values = tally.group_by(column.key).agg((pl.col(WEIGHT) * pl.col(KEPT)).sum())
    _check_variety(column, values[column.key])
    ordered = values.sort(WEIGHT, column.key, descending=[True, False])
    return [_Value(text, _meaning(text), rows) for text, rows in ordered.iter_rows()]


def _check_chosen(
    source: Source, outcomes: Sequence[Column], values: list[_Value], chosen: list[str]
) -> None:
    """A misspelt --event would count no events at all, which passes many a gate."""
    filled = [value for value in values if not _is_blank(value, chosen)]
    occurring = {value.meaning: value.text for value in reversed(filled)}
    others = list(reversed(occurring.values()))
    for text in chosen:
        if not text.strip():
            raise InputError("--event is blank. For blanks, give --missing event.", option="event")
        if _meaning(text) in occurring:
            continue
        names = some_of((column.name for column in outcomes), 3)
        if len(others) > 1:
            raise InputError(
                f"--event {quoted(text)} never occurs in {names}.{nearest_hint(text, others)} "
                f"The values are {some_of(others)}.",
                option="event",
            )
        source.notes.append(Note("event_absent", f"{quoted(text)} never occurs in {names}."))


def _check_coded_alike(
    outcomes: Sequence[Column], values: list[list[_Value]], chosen: list[str]
) -> None:
    """A column of 1/0 beside one of pass/fail would have no events."""
    events = set(map(_meaning, chosen))
    filled = [
        {value.meaning: value.text for value in each if not _is_blank(value, chosen)}
        for each in values
    ]
    known = {meaning for each in filled if events & each.keys() for meaning in each}
    for column, own in zip(outcomes, filled, strict=True):
        # One value alone may be a system that always fails, unless it is of another kind.
        differs = len(own) > 1 or (own.keys() <= _BINARY) != (known <= _BINARY)
        if known and own and known.isdisjoint(own) and differs:
            raise InputError(
                f"--event {some_of(chosen)} never occurs in {quoted(column.name)}, whose values "
                f"are {some_of(own.values())}. Give --event once for each column's coding.",
                option="event",
            )


def _code(
    source: Source, column: Column, values: list[_Value], chosen: list[str], rule: str | None
) -> Coding:
    event_meanings = set(map(_meaning, chosen)) or {"1"}
    values = [value for value in values if value.kept_rows]
    blanks = [value for value in values if _is_blank(value, chosen)]
    filled = [value for value in values if not _is_blank(value, chosen)]
    odd = [value for value in filled if value.meaning not in _BINARY]
    if chosen:
        # Where the event is a grade such as 5, a 4.5 is a grade too.
        graded = any(re.fullmatch(r"-?[\d.,]+%?", each) for each in event_meanings - _BINARY)
        odd = [value for value in odd if not graded and _FRACTION.fullmatch(value.meaning)]
    if odd:
        raise _not_an_outcome(source, column, odd[0], filled)
    events = [value.text for value in filled if value.meaning in event_meanings]
    non_events = [value.text for value in filled if value.meaning not in event_meanings]
    if blanks:
        what = "outcome" if source.is_bare else quoted(column.name)
        rows = sum(value.kept_rows for value in blanks)
        if rule is None:
            first = source.first_with({column: [value.text for value in blanks]})
            raise blanks_error(source, what, rows, first)
        # Scored cases are of use before any of their labels has arrived.
        if rule == "drop" and not filled and column.option != "label":
            raise InputError(f"Every row has a blank {what}, so none is left.", option="missing")
        if rule != "drop":
            (events if rule == "event" else non_events).extend(value.text for value in blanks)
        note = blanks_note(what, rows, rule)
        if rule == "drop" and column.option == "label":
            text = f"Left {counted(rows, 'case')} with a blank {what} out of the observed figures."
            note = Note("missing", text)
        source.notes.append(note)
    return Coding(column, events, non_events)


def _not_an_outcome(
    source: Source, column: Column, odd: _Value, values: list[_Value]
) -> InputError:
    if _FRACTION.fullmatch(odd.meaning):
        option, advice = (
            column.option,
            "An outcome happened or did not; probabilities are for score.",
        )
    else:
        option = "event"
        advice = f"Name the event with --event, from {some_of(value.text for value in values)}."
    place = source.at(source.first_with({column: [odd.text]}))
    return InputError(
        f"{quoted(odd.text)} in {quoted(column.name)}{place} is not 1/0, "
        f"true/false or yes/no. {advice}",
        option=option,
    )


def _event_note(
    source: Source, codings: Sequence[Coding], values: list[_Value], chosen: list[str]
) -> Note:
    def spelled(texts: set[str]) -> str:
        named = [each for each in values if each.text in texts and not _is_blank(each, chosen)]
        spellings: dict[str, str] = {}
        for value in named:
            spellings.setdefault(folded(value.text), value.text)
        return some_of(spellings.values(), 12)

    events = some_of(chosen, 4) or spelled({text for each in codings for text in each.events})
    others = spelled({text for each in codings for text in each.non_events})
    column = "" if source.is_bare or len(codings) > 1 else f" in {quoted(codings[0].column.name)}"
    rest = f", and not {others}" if chosen and others else ""
    return Note("event", f"An event is {events or '1, true or yes'}{column}{rest}.")
