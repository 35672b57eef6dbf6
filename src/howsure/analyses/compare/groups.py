"""The groups of a comparison, as the user gave them: counts for each, or a source for each."""

import glob
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath

import numpy as np

from howsure.analyses.inputs import Data, typed_counts
from howsure.analyses.options import control_position
from howsure.counts import looks_like_counts, parse_counts
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats
from howsure.options import InMemory, Typed, as_typed

MAX_GROUPS = 2000
BEST = "best"
EXAMPLE = "as in A=100/1000 B=120/1000"

Named = dict[str, object]


def named_groups(data: Data) -> Named | None:
    """Each group's counts or source. None where `data` is one source of them all."""
    if isinstance(data, Mapping):
        groups = [(str(name), each) for name, each in data.items()]
    elif isinstance(data, str) and _is_named_counts(data):
        groups = _from_words(data.split() if data.count("=") > 1 else [data])
    elif isinstance(data, str) and not _exists(data) and _exists(data.partition("=")[2]):
        groups = _from_words([data])
    elif isinstance(data, list | tuple):
        groups = _from_words(data)
    else:
        return None
    check_names([name for name, _ in groups])
    return dict(groups)


def are_sources(groups: Named) -> bool:
    """Beside counts, whatever is no file is taken for mistyped counts."""
    counts = [name for name, each in groups.items() if not _may_be_source(each)]
    for name, each in groups.items():
        if counts and name not in counts and (not isinstance(each, str) or _exists(each)):
            raise InputError(
                f"{quoted(counts[0])} is given as counts, and {quoted(name)} as rows to read. Give "
                "counts for every group, or a file for every group.",
                option="data",
            )
    return not counts


def as_typed_groups(data: Data) -> Typed:
    groups = named_groups(data)
    if groups is None:
        return typed_counts(data)
    if not are_sources(groups):
        typed = {name: typed_counts(parse_counts(each)) for name, each in groups.items()}
        # The command line trims a name.
        reads_back = all(
            name == name.strip() and isinstance(each, str) for name, each in typed.items()
        )
    elif isinstance(data, Mapping):
        typed = {name: as_typed(each) for name, each in groups.items()}
        reads_back = all(
            isinstance(each, str) and _from_words([f"{name}={each}"]) == [(name, each)]
            for name, each in typed.items()
        )
    else:
        return as_typed(data)
    words: list[Typed] = [f"{name}={each}" for name, each in typed.items()]
    return words if reads_back else InMemory(repr(typed))


def is_leaderboard(names: Sequence[str], control: object) -> bool:
    return str(control).lower() == BEST and str(control) not in names


def find_control(
    control: object, higher_is_better: bool, names: Sequence[str], rates: Floats
) -> int:
    """`rates` are for picking a leader, and are NaN for a group with no trials."""
    if control is None:
        return 0
    if is_leaderboard(names, control):
        return int(np.nan_to_num(rates if higher_is_better else -rates, nan=-2).argmax())
    return control_position(names, control, BEST)


def check_names(names: Sequence[str]) -> None:
    if not 2 <= len(names) <= MAX_GROUPS:
        advice = (
            f"Give more, {EXAMPLE}."
            if len(names) < 2
            else "To judge each against a fixed rate, use decide."
        )
        raise InputError(
            f"A comparison takes from 2 to {MAX_GROUPS:,} groups, not {len(names):,}. {advice}",
            option="data",
        )
    if len(set(names)) < len(names):
        ((name, _),) = Counter(names).most_common(1)
        raise InputError(
            f"The name {quoted(name)} is used for two groups. Give each its own, as in "
            "old=100/1000 new=120/1000, or old=FILE new=FILE.",
            option="data",
        )


def _from_words(words: Sequence[object]) -> list[tuple[str, object]]:
    """Each is NAME=COUNTS, NAME=FILE or FILE."""
    split = [_split(word) for word in words]
    unnamed = iter(_names_of_files([os.fsdecode(each) for name, each in split if name is None]))
    return [(next(unnamed) if name is None else name.strip(), each) for name, each in split]


def _split(word: object) -> tuple[str | None, str | os.PathLike[str]]:
    if isinstance(word, os.PathLike):
        return None, word
    if not isinstance(word, str) or not _may_be_source(word):
        raise InputError(
            f"Cannot read {quoted(word)} as a group. Give each a name and counts, {EXAMPLE}; or a "
            "file for each; or one file with --by.",
            option="data",
        )
    name, _, rest = word.rpartition("=") if _is_named_counts(word) else word.partition("=")
    # A folder may be named like year=2026.
    return (None, word) if "=" not in word or _exists(word) else (name, rest)


def _names_of_files(paths: list[str]) -> list[str]:
    """Their stems. Where those are alike, as for main/*.xml and pr/*.xml, what tells them apart."""
    parts = [PurePath(path).parts or (path,) for path in paths]
    stems = [PurePath(each[-1].removesuffix(".gz")).stem for each in parts]
    if len(set(stems)) == len(stems) or len(set(parts)) < len(parts):
        return stems
    shortest = min(map(len, parts))
    for end in (0, -1):
        while shortest > 1 and len({each[end] for each in parts}) == 1:
            parts, shortest = [each[:-1] if end else each[1:] for each in parts], shortest - 1
    return ["/".join(each) for each in parts]


def _may_be_source(value: object) -> bool:
    if isinstance(value, str):
        return not looks_like_counts(value) or _exists(value)
    # On the type, since a lazy frame may work out its columns when asked for them.
    return isinstance(value, os.PathLike) or any(
        hasattr(type(value), each) for each in ("columns", "schema")
    )


def _is_named_counts(text: str) -> bool:
    return "=" in text and looks_like_counts(text.rpartition("=")[2]) and not _exists(text)


def _exists(name: str) -> bool:
    if os.path.exists(name):  # noqa: PTH110 (unlike Path.exists, it never raises)
        return True
    is_pattern = not set(name).isdisjoint("*?[") and "\0" not in name
    return is_pattern and any(glob.iglob(name, recursive=True))  # noqa: PTH207 (may be absolute)
