"""Which sampling design the options, or a file of eval results, ask for."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from howsure.data.counting.count_rows import TRIALS
from howsure.data.counting.sampling.rows import TrialRows
from howsure.data.counting.trials import DESIGN_COLUMNS
from howsure.data.readers.table import Column, folded
from howsure.data.source import Source
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats
from howsure.parsing import flag

_BY_STRATUM = ("truth", "strata", "within")


@dataclass(frozen=True)
class SamplingDesign:
    """The column that each option names."""

    item: Column | None = None
    cluster: Column | None = None
    weight: Column | None = None
    strata: Column | None = None
    size: Column | None = None
    truth: Column | None = None
    within: Column | None = None
    rows_are_clusters: bool = False
    """For rows of counts that no column names."""
    is_check: bool = False
    """Whether the rows suggested it. What does not fit is then passed over, not refused."""

    @property
    def options(self) -> tuple[tuple[str, str], ...]:
        """Each option with its column's name, the one that matters most first."""
        named = (
            (option, getattr(self, option))
            for option in (*_BY_STRATUM, "item", "cluster", "weight", "size")
        )
        return tuple((option, column.name) for option, column in named if column)

    @property
    def columns(self) -> list[Column]:
        return [column for option in DESIGN_COLUMNS if (column := getattr(self, option))]

    @property
    def has_strata(self) -> bool:
        return any(getattr(self, option) for option in _BY_STRATUM)

    @property
    def has_clusters(self) -> bool:
        return bool(self.cluster or self.rows_are_clusters)


@dataclass(frozen=True)
class Control:
    """The group that the others will be held against."""

    name: str | None
    better: str | None

    def position(self, rows: TrialRows, rates: Floats) -> int:
        if self.name is None or not rows.keys:
            return 0
        names = rows.sums.select(pl.concat_str(rows.keys, separator=" / ")).to_series().to_list()
        for spelled in (str, folded):
            if spelled(self.name) in (known := list(map(spelled, names))):
                return known.index(spelled(self.name))
        merit = -rates if folded(self.better) == "lower" else rates
        return int(np.nan_to_num(merit, nan=-2).argmax())


def named_design(source: Source) -> SamplingDesign:
    """The design that the options name, if they go together."""
    reading = source.reading
    given = [
        each for each in (*DESIGN_COLUMNS, "any_of", "all_of") if getattr(reading, each) is not None
    ]
    for pair in combinations(given, 2):
        if reason := _conflict(*pair):
            raise InputError(
                f"{flag(pair[0])} and {flag(pair[1])} do not go together. {reason}", option=pair[1]
            )
    if reading.independent and (named := {"item", "cluster", "any_of", "all_of"} & {*given}):
        raise InputError(
            f"--independent and {flag(min(named))} say opposite things. Give one.",
            option="independent",
        )
    if "size" in given and "strata" not in given:
        raise InputError("--size is the size of a stratum. Also give --strata.", option="strata")
    names = {option: getattr(reading, option) for option in given if option in DESIGN_COLUMNS}
    for option in {"any_of", "all_of"} & {*given}:
        if "item" not in given and not source.table.implied:
            raise InputError(
                f"{flag(option)} is about the tries of one item. Name the items with --item.",
                option="item",
            )
        if source.table.implied:
            names.setdefault("item", source.table.implied.item)
    columns: dict[str, Any] = {
        option: source.column(name, option) for option, name in names.items()
    }
    for one, other in combinations(columns.values(), 2):
        if one.key == other.key:
            raise InputError(
                f"{flag(one.option)} and {flag(other.option)} both name {quoted(one.name)}. "
                "Give each its own column, or leave one out.",
                option=other.option,
            )
    return SamplingDesign(**columns)


def with_implied_item(design: SamplingDesign, rows: TrialRows) -> SamplingDesign:
    """The items of a file of eval results, unless another design already covers their repeats."""
    if design.item or design.cluster or not (item := implied_item(rows)):
        return design
    # Strata cannot average an item's tries, but they can allow for them.
    return replace(design, cluster=item) if design.has_strata else replace(design, item=item)


def implied_item(rows: TrialRows) -> Column | None:
    """The items in a file of eval results, if a segment has several, with repeats or credit."""
    source, implied = rows.source, rows.source.table.implied
    if implied is None or source.reading.independent:
        return None
    if not source.table.may_repeat_items and not rows.has_credit:
        return None
    item = source.column(implied.item, "item")
    keys = list(dict.fromkeys([*rows.keys, item.key]))
    items = rows.collect(
        lambda _, each: each.filter(pl.col(TRIALS) > 0).group_by(keys).len(), [item]
    )
    has_repeats = (items["len"] > 1).any()
    if has_repeats and implied.fingerprint:
        _refuse_different_items(rows, item, source.column(implied.fingerprint, "item"), keys)
    has_several = items.height > (rows.sums[TRIALS] > 0).sum()
    return item if has_several and (has_repeats or rows.has_credit) else None


def _refuse_different_items(
    rows: TrialRows, item: Column, fingerprint: Column, keys: list[str]
) -> None:
    differs = fingerprint.values.drop_nulls().n_unique().over(keys) > 1
    found = rows.collect(lambda _, each: each.filter(differs).head(1), [item, fingerprint])
    for name in found[item.key]:
        raise InputError(
            f"The rows for item {quoted(name)} in {rows.source.label} are about different "
            f"questions: their {quoted(fingerprint.name)} differs. Read one task's files at a "
            "time, or give --independent if every row is a question of its own.",
            option="independent",
        )


def _conflict(one: str, other: str) -> str | None:
    pair = {one, other}
    if pair == {"any_of", "all_of"}:
        return "They ask for different rates, so give one."
    if pair <= {*_BY_STRATUM}:
        return "Each splits the rows into strata of its own, so give one."
    if pair & {*_BY_STRATUM} and pair & {"item", "any_of", "all_of"}:
        return "To allow for an item's repeats here, name the items with --cluster."
    if pair & {*_BY_STRATUM} and "weight" in pair:
        money = (
            " For a share of money, multiply each amount by its stratum's size over its trials, "
            "and give that as --weight."
        )
        return "The strata already set each row's weight, so give one." + money * ("strata" in pair)
    return None
