"""From what was given as data to counts, and back to what could be typed."""

import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from howsure.counts import Counts, looks_like_counts, parse_counts, parse_many_counts
from howsure.data.options import given_options
from howsure.errors import InputError, quoted
from howsure.options import MAX_TYPED_VALUES, InMemory, Typed, as_typed
from howsure.parsing import blame, flag

Data = Any
"""`Counts`, "7/400", (7, 400), or anything that `howsure.count` reads."""


def is_typed_counts(data: Data) -> bool:
    """Whether `data` is one pair of counts, right or wrong, rather than a source of rows."""
    if isinstance(data, str):
        # Unlike Path.exists, this never raises, whatever the text.
        return looks_like_counts(data) and not os.path.exists(data)  # noqa: PTH110
    is_pair = isinstance(data, tuple) and len(data) == 2
    return is_pair or data is None or isinstance(data, numbers.Real)


def is_typed_list(data: Data) -> bool:
    """Whether `data` is a list of pairs of counts, rather than of outcomes."""
    return isinstance(data, list | tuple) and any(
        isinstance(each, tuple | list | Counts)
        or (isinstance(each, str) and "/" in each and looks_like_counts(each))
        for each in data[:3]
    )


def read_counts(data: Data, reading: Mapping[str, Any]) -> Counts:
    if is_typed_list(data):
        refuse_reading_options(data, reading)
        with blame("data"):
            return parse_many_counts(data)
    match data.tolist() if isinstance(data, np.ndarray) and data.shape == (2,) else data:
        # [0, 1] is two outcomes, so [7, 400] must not be taken for counts.
        case list((events, int() as trials)) if trials > 1 and not reading:
            raise InputError(
                f"A list holds outcomes, 0 or 1. For counts, write ({events}, {trials})."
            )
    if not isinstance(data, Counts) and not is_typed_counts(data):
        from howsure.data.counting.count import count

        return count(data, **reading)
    refuse_reading_options(data, reading)
    with blame("data"):
        return data if isinstance(data, Counts) else parse_counts(data)


def refuse_reading_options(data: Data, reading: Mapping[str, Any]) -> None:
    if option := next(iter(given_options(**reading)), None):
        given = "no file was given" if data is None else f"{quoted(data)} is already counted"
        raise InputError(
            f"{flag(option)} is for reading a file or frame, but {given}. Leave it out, or give "
            "the file.",
            option=option,
        )


def provenance(counts: Counts) -> dict[str, Any]:
    """The fields of a result that say where its counts came from."""
    return {"origins": (counts.origin,) if counts.origin else (), "reading_notes": counts.notes}


def typed_counts(data: Data) -> Typed:
    """Data as they would be typed. Only Python takes a list of outcomes or of segments."""
    if isinstance(data, Counts) and not data.segmented:
        return f"{data.events}/{data.trials}" if _is_only_counts(data) else InMemory("counts")
    if is_typed_list(data):
        return typed_pairs(parse_many_counts(data))
    if is_typed_counts(data) and not isinstance(data, str):
        return typed_counts(parse_counts(data))
    if isinstance(data, list | tuple) and len(data) <= MAX_TYPED_VALUES:
        return InMemory(repr(data))
    return as_typed(data) if isinstance(data, str | os.PathLike) else InMemory()


def typed_pairs(counts: Counts) -> Typed:
    if len(counts) > MAX_TYPED_VALUES or not _is_only_counts(counts):
        return InMemory()
    return [f"{y}/{n}" for y, n in zip(counts.event_counts, counts.trial_counts, strict=True)]


def _is_only_counts(counts: Counts) -> bool:
    """Typed counts would lose what is known of how the trials were collected."""
    return counts.effective is None and not counts.checks
