"""What the unused columns say about paired outcomes."""

import polars as pl
from scipy.special import chdtrc

from howsure.data.counting.comparing.column_each import ColumnEach
from howsure.data.counting.comparing.layouts import PairedLayout
from howsure.data.counting.sampling.first_rows import (
    MANY_UNITS,
    SAMPLE_ROWS,
    by_id,
    ids_to_follow,
    unused_columns,
    value_counts,
)
from howsure.data.counting.sampling.library import Filter, InPolars, runner_for
from howsure.data.counting.sampling.names import names_a_counter, names_a_weight, names_an_id
from howsure.data.counting.sampling.signs import (
    BEYOND_CHANCE,
    LEAST_UNITS,
    occur_evenly,
    weight_columns,
)
from howsure.data.readers.table import Column

_MAX_OF_A_KIND = 2


def suggested_layouts(
    layout: PairedLayout, control: int
) -> tuple[dict[tuple[str, str], PairedLayout], PairedLayout]:
    """The layout for each option and column to add; and one with the items' names, if any."""
    weight, runner = [layout.weight] if layout.weight else [], runner_for(layout.selection)
    unused = unused_columns(layout.source.table, [*layout.used, *layout.items, *weight])
    unused = [each for each in unused if names_a_weight(each.name) or not layout.items]
    unused = runner.plain(unused) if unused else []
    if not unused:
        return {}, layout
    stored = runner.kept([*unused, *layout.used], SAMPLE_ROWS)
    shares = layout.shares(runner, stored) if isinstance(layout, ColumnEach) else {}
    top = runner.fetch(stored.select(*(runner.name(stored, each) for each in unused), **shares))
    checks: dict[tuple[str, str], PairedLayout] = {}
    is_checked, is_cut = not layout.source.reading.independent, top.height == SAMPLE_ROWS
    if is_checked and not weight:
        for each in weight_columns(runner, top, unused)[:_MAX_OF_A_KIND]:
            checks["weight", each.name] = layout.weighted(each, is_check=True)
    if layout.items or not isinstance(layout, ColumnEach):
        return checks, layout
    sizes, theirs = value_counts(top, unused), list(shares)[control]
    if is_cut and is_checked:
        for column, only in ids_to_follow(runner, top, sizes).items():
            sizes[column] = _later_counts(runner, column, only, sizes[column])
    gaps = [pl.col(each) - pl.col(theirs) for each in shares if each != theirs]
    name, repeated = _item_columns(top, sizes, gaps)
    for each in repeated[: _MAX_OF_A_KIND * is_checked]:
        checks["paired", each.name] = layout.by_item(each)
    return checks, layout.by_item(name) if name and not is_cut else layout


def _later_counts(runner: InPolars, column: Column, only: Filter, at_top: pl.Series) -> pl.Series:
    """How often an id's values occur in all the rows, if that shows repeats."""
    stored = only(runner.kept([column]))
    names = stored.select(runner.name(stored, column))
    counts = runner.fetch(by_id(names, [column.key], size=runner.library.len()))["size"]
    return counts if (counts > 1).sum() >= LEAST_UNITS else at_top


def _item_columns(
    top: pl.DataFrame, sizes: dict[Column, pl.Series], gaps: list[pl.Expr]
) -> tuple[Column | None, list[Column]]:
    """A column that gives every row a name, and the columns that look like a repeated item."""
    names = (each for each, counts in sizes.items() if len(counts) == top.height)
    name = next(
        (each for each in names if names_an_id(each.name) or _is_words(top[each.key])), None
    )
    repeated = []
    for column, counts in sizes.items():
        if (counts > 1).sum() < LEAST_UNITS:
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
