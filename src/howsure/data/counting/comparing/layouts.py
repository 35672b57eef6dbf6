"""Paired outcomes in either layout: a column for each system, or a row for each system and item.

Both give lazy frames in the source's own engine. A cell is one system's tries of one item.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Self

import polars as pl

from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.query import names_in
from howsure.data.counting.sampling.amounts import (
    AMOUNT,
    amount_reader,
    no_weight_error,
    refuse_bad_amounts,
)
from howsure.data.counting.sampling.items import SQUARES
from howsure.data.counting.sampling.library import Expr, Frame, InPolars
from howsure.data.readers.table import Column
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note

MAX_SYSTEMS = 1_000

ITEM = "item"
CELL = EVENTS, TRIALS, SQUARES
"""A cell's sums over its tries. With partial credit, the squares differ from the events."""
THEIRS = "control_"
"""Comes before the names of the control's sums."""


class PairedLayout(ABC):
    names: list[str]
    has_credit: bool
    system_keys: list[str]
    """The columns that tell the systems apart."""
    used: list[Column]
    """The columns of systems and outcomes."""
    weight: Column | None = None
    _rows: Frame

    def __init__(self, runner: InPolars, items: Sequence[Column]) -> None:
        self.selection, self.source, self.items = runner.selection, runner.source, list(items)
        self.runner, self.library = runner, runner.library
        self.notes: list[Note] = []

    @abstractmethod
    def cells(self) -> Frame:
        """The system, ITEM, CELL, AMOUNT and WEIGHT, for the items that every system tried."""

    @abstractmethod
    def against(self, control: int) -> Frame:
        """The other systems' cells, each with the control's sums for the same item."""

    @abstractmethod
    def fetch(self, rows: Frame) -> pl.DataFrame:
        """A query's result, with each system's POSITION among `names`."""

    @abstractmethod
    def _weigh(self, weight: Column, *, is_check: bool) -> None:
        """Give each of `_rows` its item's AMOUNT, which is the mean over the item's rows."""

    def weighted(self, weight: Column, *, is_check: bool = False) -> Self:
        """The same items, each with its weight as a share of the heaviest."""
        other = copy(self)
        other.weight, other.notes = weight, list(self.notes)
        other._weigh(weight, is_check=is_check)
        amount = other.library.col(AMOUNT)
        heaviest = other.runner.fetch(other._rows.select(amount.max())).item()
        if not heaviest:
            raise no_weight_error(weight)
        other._rows = other._rows.with_columns(amount / float(heaviest))
        return other

    def _amounts(self, weight: Column, rows: Frame, *, is_check: bool) -> Frame:
        """The stored `rows` with their AMOUNT."""
        read = amount_reader(self.runner, weight, is_check=is_check)
        rows = rows.with_columns(amount=read(rows), written=self.library.col(weight.key))
        if not is_check:
            refuse_bad_amounts(self.runner, weight, rows)
        return rows

    def _item(self) -> Expr:
        """One name from the columns of items, which is null where all are blank."""
        library = self.library
        cells = [library.col(column.key) for column in self.items]
        if len(cells) == 1:
            return cells[0]
        texts = (each.cast(library.String).fill_null("") for each in cells)
        name = library.concat_str(*texts, separator=" / ")
        return library.when(name != " / " * (len(cells) - 1)).then(name)

    def _first_item(self, rows: Frame) -> tuple[str, str] | None:
        """The name of the first of these items, and its place."""
        found = self.runner.fetch(rows.select(ITEM).sort(ITEM).head(1))
        for name in found.select(names_in(found.schema, [ITEM]))[ITEM]:
            parts = name.split(" / ", len(self.items) - 1) if name else [""] * len(self.items)
            values = {column: [part] for column, part in zip(self.items, parts, strict=True)}
            return name, self.selection.place_of(values)
        return None

    def _refuse_blank_items(self, rows: Frame) -> None:
        if found := self._first_item(rows.filter(self.library.col(ITEM).is_null())):
            raise InputError(
                f"{quoted(self.items[0].name)} is blank{found[1]}. Every row must name its item.",
                option=self.items[0].option,
            )

    def _note_blanks(self, dropped: int, left: int) -> None:
        if not left:
            raise InputError("Every item has a blank outcome, so none is left.", option="missing")
        if dropped:
            text = f"Left out {counted(dropped, 'item')} with a blank outcome for some system."
            self.notes.append(Note("missing", text))


def check_systems(systems: int, option: str) -> None:
    if not 2 <= systems <= MAX_SYSTEMS:
        raise InputError(
            f"There {'is' if systems == 1 else 'are'} {counted(systems, 'system')} here. A paired "
            f"comparison takes from 2 to {MAX_SYSTEMS:,}.",
            option=option,
        )
