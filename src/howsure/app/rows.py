"""A result's rows, as the page sorts and heads them and as its downloads hold them."""

import math
from typing import Any, NamedTuple

import polars as pl

from howsure.data.counting.over_time.order import natural_order
from howsure.display.formats import chance

ROWS_PER_PAGE = 100
_MOST_PERIODS = 30

# A heading that ends in % is over a share of 1, which is shown in percent.
_HEADINGS = {
    "name": "Name",
    "verdict": "Verdict",
    "probability": "Chance %",
    "events": "Events",
    "trials": "Trials",
    "cases": "Cases",
    "observed": "Raw %",
    "mean": "Estimate %",
    "lower": "From %",
    "upper": "To %",
    "best": "Best %",
    "clean_trials": "Clean trials needed",
    "before": "Before %",
    "none": "Chance of none %",
    "next": "Trials to come",
    "verdict_chance": "Chance of a verdict with more %",
    "lot_mean": "Events in the lot",
    "lot_lower": "At least",
    "lot_upper": "At most",
    "positives": "Flagged",
    "expected_error": "Expected error %",
    "minimum_error": "Least error %",
    "labelled_expected_error": "Expected error where known %",
    "observed_error": "Observed error %",
}
_CHANCES = "Chance %", "Best %", "Chance of none %", "Chance of a verdict with more %"


class Shown(NamedTuple):
    columns: dict[str, list[str]]
    """Each column's cells, by its heading."""
    words: list[str]
    """The headings of the columns that hold no figures."""
    start: int
    size: int


def segments_of(result: Any, sort: str) -> pl.DataFrame | None:
    """Every segment under its headings: worst first, or by the heading `sort`, falling after -."""
    if (table := getattr(result, "segment_table", None)) is not None:
        table = table.sort("expected_error", descending=True, maintain_order=True)
    elif hasattr(result, "latest_first"):
        table = result.table
    elif hasattr(result, "worst_first"):
        # Many numbered segments are likelier accounts than periods.
        periods = (
            getattr(result, "period_order", None) if len(result.table) <= _MOST_PERIODS else None
        )
        table = result.table[result.worst_first if periods is None else periods]
    elif hasattr(result, "figures") and "next" in result.table:
        table = result.table.sort("mean", descending=True, maintain_order=True)
    else:
        return None
    # The name already holds what a segment was split by.
    whole = [*getattr(result, "figures", table).columns, "last_change", "before", "drifting"]
    table = table.select(name for name in table.columns if name in whole and "log_" not in name)
    known = [name for name in _HEADINGS if name in table]
    others = [
        name for name, kind in table.schema.items() if name not in known and not kind.is_nested()
    ]
    # A prediction's mean and interval are counts.
    in_counts = ("mean", "lower", "upper") if "next" in table else ()

    def headed(name: str) -> pl.Expr:
        heading = _HEADINGS.get(name, name.replace("_", " ").capitalize())
        heading = heading.removesuffix(" %") if name in in_counts else heading
        return (pl.col(name) * 100 if heading.endswith("%") else pl.col(name)).alias(heading)

    filled = [name for name in known + others if table[name].null_count() < table.height]
    rows: pl.DataFrame = table.select(map(headed, filled))
    if (heading := sort.removeprefix("-")) not in rows:
        return rows
    if heading == "Name" and (order := natural_order(rows[heading])) is not None:
        return rows[order if sort == heading else order.reverse()]
    return rows.sort(heading, descending=sort != heading, nulls_last=True, maintain_order=True)


def shown(rows: pl.DataFrame, start: int, tau: float | None) -> Shown:
    start = start if 0 <= start < rows.height else 0
    some = rows.slice(start, ROWS_PER_PAGE)
    words = [name for name, kind in rows.schema.items() if not kind.is_numeric()]
    # The rates share their decimals, so that they line up: enough for a typical one.
    typical = rows["Estimate %"].median() if "Estimate %" in rows else None
    nearest_end = min(typical, 100 - typical) if isinstance(typical, float) else 1
    decimals = min(max(2 - math.floor(math.log10(nearest_end or 1)), 1), 10)

    def cell(heading: str, value: Any) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        if isinstance(value, bool):
            return "yes" * value
        if not heading.endswith("%"):
            return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
        if heading in _CHANCES:
            if tau and min(abs(value / 100 - each) for each in (tau, 1 - tau)) < 0.001:
                return chance(value / 100, tau, 1 - tau).removesuffix("%")
            return _within_ends(value, 1)
        return f"{value:.{decimals}f}" if value in (0, 100) else _within_ends(value, decimals)

    cells = {column.name: [cell(column.name, value) for value in column] for column in some}
    return Shown(cells, words, start, rows.height)


def _within_ends(percent: float, decimals: int) -> str:
    """Nothing is rounded to 0 or 100."""
    step = 10.0**-decimals
    if step <= percent <= 100 - step:
        return f"{percent:.{decimals}f}"
    return f"<{step:.{decimals}f}" if percent < step else f">{100 - step:.{decimals}f}"
