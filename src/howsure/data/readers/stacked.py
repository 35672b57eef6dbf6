"""Several files as one table."""

from collections.abc import Sequence

import polars as pl

from howsure.data.readers.table import ROW, ROWS_PER_FILE, InputTable, folded
from howsure.data.words import some_of
from howsure.errors import InputError


class StackedTable(InputTable):
    """Files with the same columns, in any order, one below the other."""

    def __init__(self, label: str, parts: Sequence[InputTable]) -> None:
        first = parts[0]
        notes = dict.fromkeys(note for part in parts for note in part.notes)
        super().__init__(label, first.names, self._stacked, list(notes))
        self.decimal_comma = any(part.decimal_comma for part in parts)
        self.gaps_are_blanks = first.gaps_are_blanks
        self._parts, self.files = parts, len(parts)
        self.sheet, self.header_row = first.sheet, first.header_row
        self.first_rows, self.nested_names = first.first_rows, first.nested_names

    def find_every_column(self) -> None:
        for part in self._parts:
            part.find_every_column()
        self.names = self._parts[0].names
        self._rows = self._stacked()

    def last_cells(self) -> list[str]:
        return [cell for part in self._parts for cell in part.last_cells()]

    def place(self, row: int) -> str:
        part = self._parts[row // ROWS_PER_FILE]
        return f"{part.place(row % ROWS_PER_FILE)} of {part.label}"

    def recover(self, error: BaseException) -> None:
        if not recover_parts(self._parts):
            super().recover(error)
        self._rows = self._stacked()

    def _stacked(self) -> pl.LazyFrame:
        ours = keys_by_name(self)
        frames = []
        for number, part in enumerate(self._parts):
            theirs = keys_by_name(part)
            if theirs.keys() != ours.keys():
                odd = sorted(name for name, _ in theirs.keys() ^ ours.keys())
                raise InputError(
                    f"{part.label} and {self._parts[0].label} differ in the columns "
                    f"{some_of(odd)}. Files that are read together need the same columns."
                )
            columns = [pl.col(theirs[name]).alias(key) for name, key in ours.items()]
            frames.append(
                part.rows(part.keys).select(pl.col(ROW) + number * ROWS_PER_FILE, *columns)
            )
        return pl.concat(frames, how="vertical_relaxed")


def recover_parts(parts: Sequence[InputTable]) -> bool:
    """After a query on them all failed: whether any was at fault, and is now readable."""
    mended = False
    for part in parts:
        try:
            part.rows(part.keys).null_count().collect(engine="streaming")
        except (pl.exceptions.PolarsError, OSError) as fault:
            part.recover(fault)
            mended = True
    return mended


def keys_by_name(table: InputTable) -> dict[tuple[str, int], str]:
    """A repeated name is told apart by how many came before it."""
    keys: dict[tuple[str, int], str] = {}
    for name, key in zip(map(folded, table.names), table.keys, strict=True):
        repeat = 0
        while (name, repeat) in keys:
            repeat += 1
        keys[name, repeat] = key
    return keys
