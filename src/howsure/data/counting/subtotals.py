"""Finding the subtotals beneath a grand total, when no label tells them."""

import numpy as np
import polars as pl

from howsure.data.counting.query import Formula
from howsure.data.counting.summary import LabelGroups
from howsure.data.readers.table import ROW
from howsure.numerics.arrays import Bools, Floats


def with_subtotals(
    summary: LabelGroups, rows: pl.DataFrame, top: pl.DataFrame
) -> tuple[list[Formula], pl.DataFrame]:
    """The formula for a grand total and its subtotals, and those rows, if the rest add up to it."""
    total, numbers = top["numbers"][0].to_numpy(), np.array(rows["numbers"].to_list())
    # ROLLUP and its kin write the same word or blank in the subtotals as in the grand total.
    shared = [
        (key, top[key][0])
        for key in summary.keys
        if not top[key].dtype.is_nested() and rows[key].n_unique() > 1
    ]
    candidates = [summary.has_any(shared)] if shared else []
    if top[ROW][0] is not None:
        # In a pivot table, each stands above or below the run of rows that it adds up.
        below = np.flatnonzero(rows[ROW] != top[ROW][0])
        for order in (below, below[::-1]):
            marked = [top[ROW][0], *rows[ROW].gather(order[_starts_its_run(numbers[order])])]
            candidates.append(lambda *_, marked=marked: pl.col(ROW).is_in(marked))
    for formula in candidates:
        is_total = rows.select(formula(pl, rows.schema)).to_series()
        if np.array_equal(numbers[~is_total.to_numpy()].sum(axis=0), total):
            return [formula], rows.filter(is_total)
    return [], top


def _starts_its_run(numbers: Floats) -> Bools:
    """Which rows are the sum of the rows that follow them, up to the next such row."""
    running = numbers.cumsum(axis=0)
    ends = {tuple(sums): index for index, sums in enumerate(running)}
    starts, index = np.zeros(len(numbers), dtype=bool), 0
    while index < len(numbers):
        end = ends.get(tuple(running[index] + numbers[index]), index)
        starts[index], index = end > index, max(end, index) + 1
    return starts
