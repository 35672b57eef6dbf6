"""Trials in the order they came, for watching a test as it runs."""

from typing import Any, Unpack

import polars as pl

from howsure.counts import Counts
from howsure.data.counting.count import counts_from
from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.order import order_key
from howsure.data.counting.trials import open_trials, trials_by_group, trials_by_row
from howsure.data.options import OutcomeOptions, given_options
from howsure.errors import InputError, quoted
from howsure.notes import Note


def count_in_order(
    source: Any,
    *,
    order: str | None = None,
    trials: str | None = None,
    **options: Unpack[OutcomeOptions],
) -> Counts:
    """The events and trials that each look adds: a row, or all the rows tied on `order`."""
    given = given_options(**options, trials=trials, order=order)
    with open_trials(source, given, [] if order is None else [("order", order)]) as selection:
        opened = selection.source
        if order is None:
            if not opened.table.ordered:
                raise InputError(
                    f"The rows of a {opened.origin.name} have no order of their own. Name a column "
                    "of times or sequence numbers with --order.",
                    option="order",
                )
            looks = trials_by_row(selection).filter(pl.col(TRIALS) > 0)
        else:
            column = opened.column(order, "order")
            read = trials_by_row if opened.table.ordered else trials_by_group
            rows = read(selection, [column]).filter(pl.col(TRIALS) > 0)
            looks = rows
            if rows.height:
                timed = rows.select(EVENTS, TRIALS, when=order_key(opened, column, rows))
                looks = timed.sort("when")
                if looks["when"].n_unique() < looks.height:
                    looks = looks.group_by("when", maintain_order=True).sum()
            if looks.height < rows.height:
                text = f"Rows with the same {quoted(column.name)} make one look."
                opened.notes.append(Note("tied_rows", text))
        if looks.is_empty():
            raise InputError(f"There are no trials in {opened.label}: every count is 0.")
        return counts_from(opened, looks)
