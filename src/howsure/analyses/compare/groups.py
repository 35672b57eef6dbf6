"""The groups of a comparison, read from what the user gave."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from howsure.analyses.inputs import Data, read_counts, refuse_reading_options, typed_counts
from howsure.counts import Counts, looks_like_counts, parse_counts, parse_many_counts
from howsure.errors import InputError, nearest_hint, quoted
from howsure.options import InMemory, Typed
from howsure.parsing import blame

MAX_GROUPS = 2000
_EXAMPLE = "as in A=100/1000 B=120/1000"


def typed_groups(data: Data) -> list[tuple[str, object]] | None:
    """The names and counts, if they were typed out rather than left to be read from a source."""
    if isinstance(data, Mapping):
        return [(str(name), counts) for name, counts in data.items()]
    if isinstance(data, str):
        is_typed = _is_named_counts(data) and not os.path.exists(data)  # noqa: PTH110
        return typed_groups(data.split() if data.count("=") > 1 else [data]) if is_typed else None
    if not isinstance(data, list | tuple):
        return None
    for item in data:
        if not isinstance(item, str) or "=" not in item:
            raise InputError(
                f"Cannot read {quoted(item)} as a group. Give each a name and counts, {_EXAMPLE}, "
                "or give one file with --by.",
                option="data",
            )
    return [(item.rpartition("=")[0].strip(), item.rpartition("=")[2]) for item in data]


def as_typed_groups(data: Data) -> Typed:
    typed = typed_groups(data)
    if typed is None:
        return typed_counts(data)
    pairs = {name: typed_counts(parse_counts(counts)) for name, counts in typed}
    # The command line trims a name.
    if any(name != name.strip() for name in pairs):
        return InMemory(repr(pairs))
    return [f"{name}={counts}" for name, counts in pairs.items()]


def read_groups(data: Data, reading: Mapping[str, Any]) -> tuple[list[str], Counts]:
    typed = typed_groups(data)
    if typed is None:
        counts = read_counts(data, reading)
        if not counts.segmented:
            raise InputError(
                f"A comparison needs two or more groups, {_EXAMPLE}. For a file, name the column "
                "of groups with --by.",
                option="data",
            )
        _check_size(len(counts))
        return _distinct(counts.names.to_list()), counts
    refuse_reading_options(data, reading)
    _check_size(len(typed))
    with blame("data"):
        joined = parse_many_counts(counts for _, counts in typed)
    return _distinct([name for name, _ in typed]), joined


def find_control(names: Sequence[str], control: object) -> int:
    if control is None:
        return 0
    if str(control) in names:
        return names.index(str(control))
    raise InputError(
        f"--control is {quoted(control)}, which is not one of the groups."
        f"{nearest_hint(str(control), names)} They are {quoted(list(names))}.",
        option="control",
    )


def _is_named_counts(text: str) -> bool:
    return "=" in text and looks_like_counts(text.rpartition("=")[2])


def _check_size(groups: int) -> None:
    if not 2 <= groups <= MAX_GROUPS:
        advice = (
            f"Give more, {_EXAMPLE}."
            if groups < 2
            else "To judge each against a fixed rate, use decide."
        )
        raise InputError(
            f"A comparison takes from 2 to {MAX_GROUPS:,} groups, not {groups:,}. {advice}",
            option="data",
        )


def _distinct(names: list[str]) -> list[str]:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise InputError(
                f"The name {quoted(name)} is used for two groups. Give each its own, {_EXAMPLE}.",
                option="data",
            )
        seen.add(name)
    return names
