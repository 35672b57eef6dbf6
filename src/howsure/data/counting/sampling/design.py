"""Which sampling design the options, or a file of eval results, ask for; and what it assumes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from howsure.data.counting.count_rows import TRIALS
from howsure.data.counting.sampling.rows import TrialRows
from howsure.data.counting.trials import DESIGN_COLUMNS
from howsure.data.options import Reading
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


def design_options(reading: Reading) -> list[str]:
    """Those that were given, if they go together."""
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
    return given


def named_design(source: Source) -> SamplingDesign:
    reading, given = source.reading, design_options(source.reading)
    names = {option: getattr(reading, option) for option in given if option in DESIGN_COLUMNS}
    if (reading.any_of or reading.all_of) and "item" not in given:
        if not source.table.implied:
            raise no_items_error(reading, "item")
        names["item"] = source.table.implied.item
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


def no_items_error(reading: Reading, option: str) -> InputError:
    return InputError(
        f"{'--any-of' if reading.any_of else '--all-of'} is about the tries of one item. Name the "
        f"items with {flag(option)}.",
        option=option,
    )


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
    if has_repeats:
        advice = (
            "Read one task's files at a time, or give --independent if every row is a question of "
            "its own."
        )
        refuse_different_questions(rows, [item], rows.keys, advice, "independent")
    has_several = items.height > (rows.sums[TRIALS] > 0).sum()
    return item if has_several and (has_repeats or rows.has_credit) else None


def refuse_different_questions(
    rows: TrialRows, items: Sequence[Column], within: Sequence[str], advice: str, option: str
) -> None:
    """Rows that name the same item, `within` these columns, must have the same fingerprint."""
    source, implied = rows.source, rows.source.table.implied
    if not (implied and implied.fingerprint and source.has(implied.fingerprint)):
        return
    mark, keys = source.column(implied.fingerprint, "item"), [each.key for each in items]
    differs = mark.values.drop_nulls().n_unique().over(list({*within, *keys})) > 1
    found = rows.collect(lambda _, each: each.filter(differs).sort(keys).head(1), [*items, mark])
    for name in found.select(keys).rows():
        raise InputError(
            f"The item {quoted(' / '.join(name))} is not the same question throughout "
            f"{source.label}: its {quoted(mark.name)} differs. {advice}",
            option=option,
        )


def assumptions(design: SamplingDesign, *, shared: bool = False) -> tuple[str, ...]:
    """In place of the assumption that the trials are independent."""
    name = {option: quoted(column) for option, column in design.options}
    said = []
    if design.truth:
        said.append(
            f"{name['truth']} is right, and among the rows with the same call by the judge, those "
            "that were checked were picked at random."
        )
    if design.strata:
        said.append(f"The trials are a random sample from each stratum of {name['strata']}.")
    if design.within:
        said.append(f"Within each {name['within']}, the groups' trials are comparable.")
    if design.has_clusters:
        clusters = f"clusters in {name['cluster']}" if design.cluster else "rows"
        said.append(
            f"The {clusters} are independent of each other, and a fair sample of all such. Trials "
            "within one may be alike."
        )
    elif design.item:
        said.append(
            f"The items in {name['item']} are independent of each other, and a fair sample of all "
            "such. Tries of one item may be alike."
        )
    elif not design.has_strata:
        said.append("The trials are independent.")
    if shared:
        said.append(
            "What a cluster does to every group cancels from the differences, so each group's own "
            "interval is for these clusters only."
        )
    if design.weight:
        said.append(f"Each trial counts in proportion to {name['weight']}.")
    if design != SamplingDesign():
        said.append("What the trials are worth in independent ones is an approximation.")
    return tuple(said)


def rate_of(design: SamplingDesign, reading: Reading) -> str:
    """Empty where the rate is that of a trial."""
    if design.truth:
        return f"the true outcome in {quoted(design.truth.name)}"
    if design.strata:
        return "the whole population"
    if design.within:
        return f"the same mix of {quoted(design.within.name)}"
    weighted = f" weighted by {quoted(design.weight.name)}" if design.weight else ""
    if not design.item:
        return weighted and f"the trials{weighted}"
    how, k = ("any", reading.any_of) if reading.any_of else ("all", reading.all_of)
    return f"the average item{weighted}" + (f" (in {how} of {k:,} tries)" if k and k > 1 else "")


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
