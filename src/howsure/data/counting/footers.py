"""A row that is no trial, but would pass for a non-event: a footer, or a line that was cut."""

import re
from collections.abc import Mapping

import polars as pl

from howsure.data.counting.query import KEPT, Selection
from howsure.data.readers.header import is_word_among_codes
from howsure.data.readers.meanings import are_opposite, is_known_outcome, meaning
from howsure.data.readers.table import BLANKS, ROW, ROWS_PER_FILE, Column, cell_text, folded
from howsure.errors import InputError, quoted


def refuse_footers(selection: Selection, column: Column, rows_with: Mapping[str, int]) -> None:
    """Ask about an outcome that occurs once, if its row is unlike the others.

    `rows_with` says how many rows have each outcome.
    """
    source = selection.source
    table, events = source.table, set(map(meaning, source.reading.event))
    if not events or source.reading.non_event or not table.first_rows:
        return
    strange = [
        text
        for text, rows in rows_with.items()
        if rows <= table.files
        and not any(meaning(text) == each or are_opposite(meaning(text), each) for each in events)
    ]
    if not strange:
        return
    first = Column(table.names[0], table.keys[0], "")

    def query(rows: pl.LazyFrame) -> pl.LazyFrame:
        schema = rows.collect_schema()
        start, value = (cell_text(each.key, schema[each.key]) for each in (first, column))
        return rows.filter(KEPT, value.is_in(strange)).select(ROW, start=start, value=value)

    found = selection.collect(query, [first, column])
    starts = {folded(cells[0]) for cells in table.first_rows} - {"", *map(folded, found["start"])}
    for row, start, value in found.iter_rows():
        is_cut = any(event.startswith(meaning(value)) for event in events)
        has_odd_start = folded(start) not in BLANKS and is_word_among_codes(folded(start), starts)
        has_id = first.key != column.key and bool(re.fullmatch(r"\S*\d\S*", start))
        is_odd_last_row = is_cut or (not has_id and _stands_out(value, rows_with.keys() - {value}))
        if not (
            (has_odd_start and first.key != column.key)
            or (is_odd_last_row and _is_last(selection, row))
        ):
            continue
        doubt, advice = ("cut short", "Complete it") if is_cut else ("a footer", "Delete a footer")
        raise InputError(
            f"The row {quoted(start)}{source.at(row)} could be {doubt}, or a trial with the "
            f"outcome {quoted(value)}. {advice}, or name each value that is no event with "
            "--non-event.",
            option="non_event",
        )


def _is_last(selection: Selection, row: int) -> bool:
    """In its own file."""
    later = pl.col(ROW).is_between(row + 1, row | (ROWS_PER_FILE - 1))
    return selection.collect(lambda rows: rows.filter(later).select(ROW).head(1), []).is_empty()


def _stands_out(text: str, others: set[str]) -> bool:
    """Whether it has a digit or a space, or starts with a capital, where no other outcome does."""
    return not is_known_outcome(meaning(text)) and any(
        re.search(trait, text) and not any(re.search(trait, each) for each in others)
        for trait in (r"\d", r"\s", "^[A-Z]")
    )
