"""Counts that were typed in the order they came, and how they would be typed again."""

import os
from collections.abc import Mapping
from dataclasses import replace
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
from howsure.data.timeline import Timeline
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import floats
from howsure.options import MAX_TYPED_VALUES, InMemory, Typed
from howsure.parsing import MAX_TRIALS, blame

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


def typed_timeline(data: Data, reading: dict[str, Any], independent: bool) -> Timeline | None:
    """A moment for each batch, or for each round of the groups' batches. None for a source."""
    groups = typed_groups(data)
    if not (groups or isinstance(data, Counts) or is_typed_list(data) or is_typed_counts(data)):
        return None
    refuse_reading_options(data, reading)
    with blame("data"):
        if not groups:
            typed = data if is_typed_list(data) else [data]
            return _in_turn(
                data if isinstance(data, Counts) else parse_many_counts(typed), independent
            )
        if len(sizes := {len(each) for each in groups.values()}) > 1:
            raise InputError(
                f"The groups have from {min(sizes):,} to {max(sizes):,} batches. Give each one "
                f"batch for every look, as in {_EXAMPLE}, with 0/0 where it had no trials."
            )
        batches = parse_many_counts(x for look in zip(*groups.values(), strict=True) for x in look)
        flat = _in_turn(batches, independent)
    moment, segment = np.divmod(flat.moment, len(groups))
    totals = Counts(np.bincount(segment, flat.events), np.bincount(segment, flat.trials))
    return replace(flat, moment=moment, segment=segment, totals=totals)


def _in_turn(batches: Counts, independent: bool) -> Timeline:
    if batches.effective or (batches.checks and not independent):
        raise InputError(
            "These counts are of trials that may not be independent. Give the source itself, so "
            "that its rows can be allowed for."
        )
    events, trials = floats(batches.event_counts, batches.trial_counts)
    if (total := trials.sum()) > MAX_TRIALS:
        raise InputError(f"The batches add up to {total:.0f} trials, and the limit is 1e12.")
    totals = Counts(events.sum(), total, notes=batches.notes, origin=batches.origin)
    return Timeline(events, trials, np.arange(len(events)), np.zeros(len(events), np.int64), totals)


def _is_named(item: object) -> bool:
    if not isinstance(item, str) or "=" not in item:
        return False
    return looks_like_counts(_batches_in(item.rpartition("=")[2])[-1])


def _batches_in(batches: Any) -> list[Any]:
    """A group's batches: one pair of counts, several in a sequence, or several in one text."""
    if isinstance(batches, str):
        return batches.replace(",", " ").split() if batches.count("/") > 1 else [batches]
    is_one = isinstance(batches, tuple) and not is_typed_list(batches) and len(batches) == 2
    return list(batches) if isinstance(batches, list | tuple) and not is_one else [batches]
