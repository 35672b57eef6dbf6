"""What the unused columns say about rows that hold an outcome for each system."""

import polars as pl
from scipy.special import chdtrc

from howsure.data.counting.comparing.layouts import ColumnEach
from howsure.data.counting.sampling.names import names_a_counter, names_an_id
from howsure.data.counting.sampling.signs import MAX_COLUMNS, SAMPLE_ROWS
from howsure.data.readers.table import Column

_LEAST_ITEMS = 5
_MANY_ITEMS = 10
"""So many values do not all occur equally often by accident."""
_BEYOND_CHANCE = 0.005


def item_signs(layout: ColumnEach, control: int) -> tuple[Column | None, list[Column]]:
    """A column that gives every row a name, and the columns that look like a repeated item."""
    table, used = layout.source.table, {each.key for each in layout.outcomes}
    named = zip(table.names, table.keys, strict=True)
    unused = [Column(name, key, "") for name, key in named if name and key not in used]
    unused = sorted(unused, key=lambda each: not names_an_id(each.name))[:MAX_COLUMNS]
    if not unused:
        return None, []
    top, shares = layout.top(unused, SAMPLE_ROWS)
    gaps = [pl.col(each) - pl.col(shares[control]) for each in shares if each != shares[control]]
    sizes = {each: top[each.key].drop_nulls().unique_counts() for each in unused if each.key in top}
    names = (each for each, counts in sizes.items() if len(counts) == top.height)
    name = next(
        (each for each in names if names_an_id(each.name) or _is_words(top[each.key])), None
    )
    repeated = []
    for column, counts in sizes.items():
        if (counts > 1).sum() < _LEAST_ITEMS or 2 * counts.sum() < top.height:
            continue
        # The sample may end in the middle of an item's rows, or of a round through all items.
        slack = int(top.height == SAMPLE_ROWS)
        even = counts.head(len(counts) - slack).to_numpy()
        is_even, is_id = even.max() - even.min() <= slack, names_an_id(column.name)
        is_planned = is_even and len(counts) >= _MANY_ITEMS and not names_a_counter(column.name)
        # Beside a name for every row, a few large sets of rows are topics, and not items.
        is_topic = name and not (is_id and len(counts) ** 2 >= top.height)
        if ((is_id or is_planned) and not is_topic) or (
            (is_id or is_even) and _gaps_go_together(top, column, gaps)
        ):
            repeated.append(column)
    repeated.sort(key=lambda each: -len(sizes[each]))
    is_whole = top.height < SAMPLE_ROWS
    return name if is_whole else None, [] if layout.source.reading.independent else repeated[:2]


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
    return bool(len(gaps) * chdtrc(top[column.key].n_unique() - 1, largest) < _BEYOND_CHANCE)
