"""A footer as wide as the table, whose text would pass for a non-event."""

from collections.abc import Sequence

import polars as pl

from howsure.data.counting.query import KEPT, Selection
from howsure.data.readers.header import first_values, is_word_among_codes
from howsure.data.readers.meanings import are_opposite, meaning
from howsure.data.readers.table import BLANKS, ROW, Column, cell_text, folded
from howsure.errors import InputError, quoted


def refuse_footers(selection: Selection, column: Column, rare: Sequence[str]) -> None:
    """Ask about a `rare` value whose row starts with a word, where the others have ids or dates."""
    source = selection.source
    table, events = source.table, set(map(meaning, source.reading.event))
    if not events or source.reading.non_event or column.key == table.keys[0]:
        return
    strange = [
        text
        for text in rare
        if not any(meaning(text) == each or are_opposite(meaning(text), each) for each in events)
    ]
    if not strange or not table.first_rows:
        return
    first = Column(table.names[0], table.keys[0], "")

    def query(rows: pl.LazyFrame) -> pl.LazyFrame:
        schema = rows.collect_schema()
        start, value = (cell_text(each.key, schema[each.key]) for each in (first, column))
        return rows.filter(KEPT, value.is_in(strange)).select(ROW, start, value)

    found = selection.collect(query, [first, column])
    starts = set(map(folded, found[first.key]))
    usual = [value for value in first_values(table, 0) if value not in starts]
    for row, start, value in found.iter_rows():
        if folded(start) not in BLANKS and is_word_among_codes(folded(start), usual):
            raise InputError(
                f"The row {quoted(start)}{source.at(row)} could be a footer, or a trial with the "
                f"outcome {quoted(value)}. Delete a footer, or name each value that is no event "
                "with --non-event.",
                option="non_event",
            )
