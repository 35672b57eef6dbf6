"""A header that is repeated among the rows, as where files were joined."""

import polars as pl

from howsure.data.counting.query import Selection
from howsure.data.readers.table import ROW, Column, cell_text
from howsure.display.formats import counted
from howsure.notes import Note, Severity


def repeated_headers(selection: Selection) -> list[int]:
    """The rows in which every cell is its column's name."""
    table = selection.source.table
    if selection.source.origin.is_frame or len(table.text_keys()) < len(table.names):
        return []
    columns = [Column(name, key, "") for name, key in zip(table.names, table.keys, strict=True)]
    same = [
        cell_text(each.key, pl.String()).str.strip_prefix("\ufeff").str.to_lowercase()
        == each.name.lower()
        for each in columns
    ]
    return selection.collect(lambda rows: rows.filter(same).select(ROW), columns)[ROW].to_list()


def leave_out_repeated_headers(selection: Selection) -> bool:
    if found := repeated_headers(selection):
        source = selection.source
        text = f"Left out {counted(len(found), 'repeat')} of the header{source.at(found[0])}."
        source.notes.append(Note("repeated_header", text, Severity.DETAIL))
        selection.left_out.append(lambda *_: pl.col(ROW).is_in(found))
    return bool(found)
