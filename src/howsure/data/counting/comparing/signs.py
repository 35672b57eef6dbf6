"""What the unused columns say about paired outcomes."""

from contextlib import suppress
from typing import NamedTuple

import polars as pl
from scipy.special import chdtrc

from howsure.data.counting.comparing.column_each import ColumnEach
from howsure.data.counting.comparing.layouts import SHARE, PairedLayout
from howsure.data.counting.sampling.first_rows import SAMPLE_ROWS, unused_columns
from howsure.data.counting.sampling.names import names_a_counter, names_a_weight, names_an_id
from howsure.data.counting.sampling.signs import (
    BEYOND_CHANCE,
    LEAST_UNITS,
    MANY_UNITS,
    occur_evenly,
    weight_columns,
)
from howsure.data.readers.table import Column
from howsure.errors import InputError

_MAX_OF_A_KIND = 2


class Suggested(NamedTuple):
    checks: dict[tuple[str, str], PairedLayout]
    """By the option and the column to add."""
    named: PairedLayout
    """The layout that has the items' names, if any column gives them."""


def suggested_layouts(layout: PairedLayout, control: int) -> Suggested:
    table, weight = layout.source.table, [layout.weight] if layout.weight else []
    unused = unused_columns(table, [*layout.used, *layout.items, *weight])
    if layout.items:
        unused = [each for each in unused if names_a_weight(each.name)]
    if not unused:
        return Suggested({}, layout)
    top, checks, named = (
        layout.top(unused, SAMPLE_ROWS),
        dict[tuple[str, str], PairedLayout](),
        layout,
    )
    is_checked = not layout.source.reading.independent
    if is_checked and not weight:
        for each in weight_columns(table, top, unused)[:_MAX_OF_A_KIND]:
            with suppress(InputError):  # Such as a database's weights, stored as text.
                checks["weight", each.name] = layout.weighted(each, is_check=True)
    if isinstance(layout, ColumnEach) and not layout.items:
        shares = [pl.col(f"{SHARE}{i}") for i in range(len(layout.names))]
        gaps = [each - shares[control] for i, each in enumerate(shares) if i != control]
        name, repeated = _item_columns(top, unused, gaps)
        named = layout.by_item(name) if name and top.height < SAMPLE_ROWS else layout
        for each in repeated[: _MAX_OF_A_KIND * is_checked]:
            checks["paired", each.name] = layout.by_item(each)
    return Suggested(checks, named)


def _item_columns(
    top: pl.DataFrame, unused: list[Column], gaps: list[pl.Expr]
) -> tuple[Column | None, list[Column]]:
    """A column that gives every row a name, and the columns that look like a repeated item."""
    sizes = {each: top[each.key].drop_nulls().unique_counts() for each in unused if each.key in top}
    names = (each for each, counts in sizes.items() if len(counts) == top.height)
    name = next(
        (each for each in names if names_an_id(each.name) or _is_words(top[each.key])), None
    )
    repeated = []
    for column, counts in sizes.items():
        if (counts > 1).sum() < LEAST_UNITS or 2 * counts.sum() < top.height:
            continue
        is_even = occur_evenly(counts, is_cut=top.height == SAMPLE_ROWS)
        is_id = names_an_id(column.name)
        is_planned = is_even and len(counts) >= MANY_UNITS and not names_a_counter(column.name)
        # Beside a name for every row, a few large sets of rows are topics, and not items.
        is_topic = name and not (is_id and len(counts) ** 2 >= top.height)
        if ((is_id or is_planned) and not is_topic) or (
            (is_id or is_even) and _gaps_go_together(top, column, gaps)
        ):
            repeated.append(column)
    return name, sorted(repeated, key=lambda each: -len(sizes[each]))


def _is_words(values: pl.Series) -> bool:
    """A time or a score is new in every row too, but names nothing."""
    return values.dtype == pl.String and values.cast(pl.Float64, strict=False).has_nulls()


def _gaps_go_together(top: pl.DataFrame, column: Column, gaps: list[pl.Expr]) -> bool:
    """A chi-squared test of whether a system's lead varies with the column, for any system."""
    ratios = (
        (((gap.mean().over(column.key) - gap.mean()) ** 2).sum() / gap.var()).alias(str(i))
        for i, gap in enumerate(gaps)
    )
    largest = top.select(ratios).fill_nan(0).max_horizontal().item() or 0
    return bool(len(gaps) * chdtrc(top[column.key].n_unique() - 1, largest) < BEYOND_CHANCE)
