"""Totals that no known word labels. Arithmetic finds them in any language, though not surely."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from howsure.data.counting.query import KEPT, Formula
from howsure.data.counting.totals.summary import (
    IS_NEAR_SUM,
    IS_SUM,
    STALE,
    Found,
    LabelGroups,
    Part,
    copies,
    is_near,
    row_name,
)
from howsure.data.readers.table import ROW
from howsure.numerics.arrays import Bools, Floats

MAX_REPORT_ROWS = 10_000
"""A longer table is fetched only if its largest row looks like a grand total."""
_CLOSE = 0.03
"""How far off a total may be, as a share, if nothing but its size and place speaks for it."""
_MIN_STALE_SIZE = 50
"""Smaller counts come that close by chance."""


def may_hold_totals(whole: Part) -> bool:
    return whole.rows > 2 and (
        whole.rows <= MAX_REPORT_ROWS or copies(whole.sums, whole.largest, _CLOSE) > 1
    )


def totals_among(rows: pl.DataFrame, summary: LabelGroups) -> Found | None:
    """The totals among rows of counts, as `LabelGroups.fetch` gives them."""
    numbers = rows["numbers"].to_numpy()
    top = int(numbers[:, -1].argmax())
    is_lone = (numbers[:, -1] == numbers[top, -1]).sum() == 1
    # Where the one largest row is 1/k of everything, the table holds its data k times. That takes
    # a total, and at least two rows at each level below it.
    times = copies(numbers.sum(axis=0), numbers[top])
    has_total = is_lone and times > 1 and len(numbers) >= 2 * times - 1
    exact = IS_SUM if times == 2 else f"the rows add up to exactly {times} times its counts"
    name = row_name(summary.label_of(rows[top]), numbers[top])

    for marked in _candidates(rows, numbers, top, summary):
        own, rest = numbers[marked], numbers[~marked]
        if has_total:
            doubt = exact if np.array_equal(rest.sum(axis=0), numbers[top]) else None
        elif 2 * len(own) <= len(rest) and copies(own.sum(axis=0), rest.sum(axis=0)) == 1:
            doubt = IS_SUM if len(own) > 1 else None  # Subtotals without a grand total.
        else:
            doubt = (
                IS_NEAR_SUM if is_lone and _is_stale(own, rest, top == len(numbers) - 1) else None
            )
        if doubt:
            formulas, kept = _formula_for(rows, marked, summary), rows[KEPT].filter(marked).sum()
            return Found(formulas, name, rows[ROW][top], len(own), doubt, int(kept))
    return Found([], name, rows[ROW][top], 1, exact, 1) if has_total else None


def _candidates(
    rows: pl.DataFrame, numbers: Floats, top: int, summary: LabelGroups
) -> Iterator[Bools]:
    """The ways in which programs lay out totals, each as the rows that would be totals."""
    places = np.arange(len(numbers))
    yield places == top
    # ROLLUP and its kin write the same word or blank in the subtotals as in the grand total.
    alike = [
        column.eq_missing(column[top : top + 1]).to_numpy()
        for column in rows.select(summary.keys)
        if not column.dtype.is_nested() and column.n_unique() > 1
    ]
    yield from [np.any(alike, axis=0), *alike] if alike else []
    # In a pivot table, each stands above or below the run of rows that it adds up.
    for order in (places[places != top], places):
        for direction in (order, order[::-1]):
            marked = np.ones(len(numbers), dtype=bool)
            marked[direction] = _starts_its_run(numbers[direction])
            yield marked


def _starts_its_run(numbers: Floats) -> Bools:
    """Which rows are the sum of the rows that follow them, up to the next such row."""
    running = numbers.cumsum(axis=0)
    ends = {tuple(sums): index for index, sums in enumerate(running.tolist())}
    doubled = (running + numbers).tolist()
    starts, index = np.zeros(len(numbers), dtype=bool), 0
    while index < len(numbers):
        end = ends.get(tuple(doubled[index]), index)
        starts[index], index = end > index, max(end, index) + 1
    return starts


def _is_stale(own: Floats, rest: Floats, is_last: bool) -> bool:
    """Whether the largest row was the sum of the rest, until a row was edited or added."""
    if not len(own) or len(rest) < 3 or own[:, -1].max() < _MIN_STALE_SIZE:
        return False
    total, parts = own.max(axis=0), rest.sum(axis=0)
    one_is_exact = ((total == parts) & (parts > 0)).any()
    is_close = is_near(total, parts, STALE if one_is_exact else _CLOSE, 1)
    if len(own) > 1:
        return is_close and copies(own.sum(axis=0), parts, _CLOSE) > 1
    # A spreadsheet's SUM often misses the newest row, but two round lots make a third by chance.
    is_telling = total.all() and (len(rest) > 3 or total[-1] % 10)
    return (is_close and is_last) or bool(is_telling and np.array_equal(total, parts - rest[-1]))


def _formula_for(rows: pl.DataFrame, marked: Bools, summary: LabelGroups) -> list[Formula]:
    """What picks out just the marked rows: their numbers, or cells that no other row has."""
    own, rest = rows.filter(marked), rows.filter(~marked)
    if not own[ROW].has_nulls():
        return [lambda *_: pl.col(ROW).is_in(own[ROW].implode())]
    keys = [
        key for key in rows.columns if key in summary.cell_keys and not rows[key].dtype.is_nested()
    ]
    formula = summary.has_any(
        (key, cell) for key in keys for cell in set(own[key]) - set(rest[key])
    )
    return [formula] if own.select(formula(pl, own.schema).all()).item() else []
