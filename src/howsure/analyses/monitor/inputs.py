"""From what was given to `monitor` as data to a timeline, and back to what could be typed."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from howsure.analyses.inputs import (
    Data,
    is_typed_counts,
    is_typed_list,
    refuse_reading_options,
    typed_counts,
    typed_pairs,
)
from howsure.counts import Counts, looks_like_counts, parse_many_counts
from howsure.data.timeline import Timeline, check_running_totals
from howsure.errors import InputError, quoted
from howsure.options import MAX_TYPED_VALUES, InMemory, Typed
from howsure.parsing import blame

MAX_LOOKS = 50_000_000

_EXAMPLE = "A=10/100 B=12/100 A=9/100 B=15/100"


def typed_groups(data: Data) -> dict[str, list[Any]] | None:
    """Each group's batches, if they were typed out rather than left to be read from a source."""
    if isinstance(data, Mapping):
        groups = {str(name): _batches_in(batches) for name, batches in data.items()}
        return groups if groups and all(map(is_typed_list, groups.values())) else None
    if isinstance(data, str):
        is_typed = _is_named(data) and not os.path.exists(data)  # noqa: PTH110 (never raises)
        return typed_groups(data.split() if data.count("=") > 1 else [data]) if is_typed else None
    if not isinstance(data, list | tuple) or not any(map(_is_named, data[:3])):
        return None
    groups = {}
    for item in data:
        if not isinstance(item, str) or "=" not in item:
            raise InputError(
                f"{quoted(item)} has no group's name. Name every batch, as in {_EXAMPLE}.",
                option="data",
            )
        name, _, batches = item.rpartition("=")
        groups.setdefault(name.strip(), []).extend(_batches_in(batches))
    return groups


def as_typed_batches(data: Data) -> Typed:
    groups = typed_groups(data)
    if groups is None:
        return typed_pairs(data) if isinstance(data, Counts) else typed_counts(data)
    if sum(map(len, groups.values())) > MAX_TYPED_VALUES:
        return InMemory()
    pairs: dict[str, Any] = {name: typed_counts(batches) for name, batches in groups.items()}
    # The command line trims a name.
    if any(name != name.strip() for name in pairs):
        return InMemory(repr(pairs))
    looks = zip(*pairs.values(), strict=True)
    return [f"{name}={pair}" for look in looks for name, pair in zip(pairs, look, strict=True)]


def read_batches(data: Data, reading: dict[str, Any], independent: bool) -> Timeline:
    """One rate, or segments."""
    if isinstance(data, Counts):
        refuse_reading_options(data, reading)
        if data.origin and data.groups is not None:
            raise InputError(
                "Counts by segment are sorted by name, which need not be the order they came in. "
                "Give monitor the source itself, with --order on that column."
            )
        return _checked(Timeline.of_batches(data, independent), independent)
    typed = list(data) if is_typed_list(data) else [data] * is_typed_counts(data)
    if not typed:
        from howsure.data.counting.over_time.stream import count_in_order

        return _checked(count_in_order(data, **reading, independent=independent), independent)
    refuse_reading_options(data, reading)
    with blame("data"):
        return _checked(Timeline.of_batches(parse_many_counts(typed), independent), independent)


def read_groups(
    data: Data, reading: dict[str, Any], control: str | None, independent: bool
) -> tuple[list[str], Timeline]:
    groups = typed_groups(data)
    if groups is None:
        from howsure.data.counting.over_time.stream import count_in_order
        from howsure.data.counting.sampling.design import Control

        if isinstance(data, Counts) or is_typed_list(data) or is_typed_counts(data):
            refuse_reading_options(data, reading)
        against = Control(control, None)
        timeline = count_in_order(data, **reading, control=against, independent=independent)
        return timeline.totals.names.to_list(), _checked(timeline, independent)
    refuse_reading_options(data, reading)
    if len(sizes := {len(each) for each in groups.values()}) > 1:
        raise InputError(
            f"The groups have from {min(sizes):,} to {max(sizes):,} batches. Give each one batch "
            f"for every look, as in {_EXAMPLE}, with 0/0 where it had no trials.",
            option="data",
        )
    with blame("data"):
        batches = parse_many_counts(x for look in zip(*groups.values(), strict=True) for x in look)
    flat = Timeline.of_batches(batches, independent)
    moment, segment = np.divmod(flat.moment, len(groups))
    totals = Counts(np.bincount(segment, flat.events), np.bincount(segment, flat.trials))
    return list(groups), _checked(
        Timeline(flat.events, flat.trials, moment, segment, totals), independent
    )


def _is_named(item: object) -> bool:
    return isinstance(item, str) and "=" in item and looks_like_counts(_last_pair(item))


def _last_pair(item: str) -> str:
    return str(_batches_in(item.rpartition("=")[2])[-1])


def _batches_in(batches: Any) -> list[Any]:
    """A group's batches: one pair of counts, several in a sequence, or several in one text."""
    if isinstance(batches, str):
        return batches.replace(",", " ").split() if batches.count("/") > 1 else [batches]
    is_one = isinstance(batches, tuple) and not is_typed_list(batches) and len(batches) == 2
    return list(batches) if isinstance(batches, list | tuple) and not is_one else [batches]


def _checked(timeline: Timeline, independent: bool) -> Timeline:
    if len(timeline) > MAX_LOOKS:
        raise InputError(
            f"There are {len(timeline):,} looks, and the limit is {MAX_LOOKS:,}. Make each day or "
            "batch one look, with --order on its column."
        )
    check_running_totals(timeline, independent)
    return timeline
