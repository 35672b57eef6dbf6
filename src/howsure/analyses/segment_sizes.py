"""A size for each segment, such as its lot's: one number for all, or a column of the file."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from howsure.analyses.inputs import Data, is_typed_counts, is_typed_list, read_counts
from howsure.counts import Counts, looks_like_counts
from howsure.data.options import as_list
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Ints
from howsure.options import Kind, Option
from howsure.parsing import MAX_TRIALS, parse_whole

Size = int | str | list[int]
"""A number, a column's name or, in Python, a number for each segment."""


def size_or_column(unit: str) -> Kind[Any]:
    return Kind("N|COLUMN", _parse_size, unit)


def _parse_size(value: object, name: str) -> Size:
    if isinstance(value, str) and not looks_like_counts(value):
        return value
    if np.ndim(value):  # type: ignore[arg-type]
        return [parse_whole(each, name, least=1) for each in as_list(value)]
    return parse_whole(value, name, least=1)


def read_sized_counts(
    data: Data, reading: Mapping[str, Any], option: Option[Any], given: object
) -> tuple[Counts, Ints]:
    size: Size = option.read(given)
    if isinstance(size, str):
        if isinstance(data, Counts) or is_typed_counts(data) or is_typed_list(data):
            raise InputError(
                f"Cannot read {quoted(size)} for {option.flag}. Give a whole number. A column's "
                "name needs a file or frame.",
                option=option.name,
            )
        return _with_column(data, reading, option, size)
    counts = read_counts(data, reading)
    if isinstance(size, list) and len(size) != len(counts):
        raise InputError(
            f"{option.flag} has {len(size):,} sizes for {len(counts):,} counts. Give one for each.",
            option=option.name,
        )
    return counts, np.full(len(counts), size, np.int64)


def _with_column(
    data: Data, reading: Mapping[str, Any], option: Option[Any], column: str
) -> tuple[Counts, Ints]:
    """Read as one more grouping, which any source can do in its one pass, and then taken off."""
    by = as_list(reading.get("by"))
    if reading.get("each_row"):
        raise InputError(
            f"With a column for {option.flag}, name the segments with --by, not --each-row.",
            option="each_row",
        )
    try:
        counts = copy.copy(read_counts(data, {**reading, "by": [*dict.fromkeys([*by, column])]}))
    except InputError as error:
        if error.option != "by" or quoted(column) not in error.message:
            raise
        raise InputError(error.message.replace("--by", option.flag), option=option.name) from None
    assert counts.groups is not None
    texts = counts.groups.to_series(by.index(column) if column in by else -1)
    counts.groups, counts.segmented = counts.groups[:, : len(by)] if by else None, bool(by)
    if counts.groups is None and len(counts) > 1:
        raise InputError(
            f"{quoted(column)} holds {len(counts):,} different sizes. Name the segments that they "
            "belong to with --by, or pick one with --where.",
            option="by",
        )
    if counts.groups is not None and (repeated := counts.groups.is_duplicated()).any():
        first = int(repeated.arg_true()[0])
        raise InputError(
            f"{quoted(column)} holds more than one size for {quoted(counts.names[first])}, such as "
            f"{quoted(texts[first])}. Every row of a segment needs the same one.",
            option=option.name,
        )
    from howsure.data.numbers import written_counts

    number = written_counts(texts.name, texts.dtype, decimal_comma=False)
    sizes = texts.to_frame().select(number).to_series().to_numpy()
    for row in np.flatnonzero(~((sizes >= 1) & (sizes <= MAX_TRIALS) & (sizes == sizes.round()))):
        where = f" for {quoted(counts.names[int(row)])}" * counts.segmented
        raise InputError(
            f"{quoted(column)} has {quoted(texts[int(row)])}{where}, which is not a size. Write a "
            "whole number from 1 to 1e12, with no point in it.",
            option=option.name,
        )
    return counts, sizes.astype(np.int64)
