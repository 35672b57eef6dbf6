"""Events out of trials: one pair, or one pair per segment."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from howsure.effective import Effective, side_by_side
from howsure.errors import InputError, quoted
from howsure.notes import Note
from howsure.numerics.arrays import Floats, Ints
from howsure.parsing import MAX_NUMBER_LENGTH, MAX_TRIALS, parse_whole

if TYPE_CHECKING:
    import polars as pl

_COUNTS = re.compile(r"([^/]+)(?:/|\sof\s|\sin\s)([^/]+)")


@dataclass(frozen=True)
class Origin:
    """Where rows came from: what a report needs in order to repeat the reading."""

    name: str
    """The path or pattern as given, '-' for standard input, or a frame's kind."""
    is_frame: bool = False
    paths: tuple[Path, ...] = ()
    """The files read, which no output may replace."""
    stamps: tuple[tuple[int, int], ...] = ()
    """Each file's size and time of change when read: a later hash is of these contents only."""
    sha256: str | None = None
    """Known at once only for input that cannot be read twice."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The data options that were given, by keyword."""


class Counts:
    """Events out of trials. Two numbers make one rate; two arrays make one per segment.

    Segments are named by `names`, or by `groups` (a column of values per grouping), or else by
    their number from 1.

    >>> hs.Counts([7, 2], [400, 90], names=["web", "shop"])
    <Counts: 9/490 in 2 segments>
    """

    def __init__(
        self,
        events: ArrayLike,
        trials: ArrayLike,
        *,
        names: Sequence[object] | None = None,
        groups: Mapping[str, Sequence[object]] | pl.DataFrame | None = None,
        notes: Sequence[Note] = (),
        origin: Origin | None = None,
        effective: Effective | None = None,
        checks: Sequence[Effective] = (),
        credit: Floats | None = None,
    ) -> None:
        hits, tries = _whole_numbers(events, "events"), _whole_numbers(trials, "trials")
        if tries.ndim and hits.shape != tries.shape:
            raise InputError(
                f"There are {hits.size:,} counts of events but {tries.size:,} of trials. "
                "Give one of each per segment."
            )
        self.segmented = hits.ndim == 1
        self.event_counts: Ints = hits.reshape(-1)
        self.trial_counts: Ints = tries if tries.ndim else np.full(hits.size, tries)
        (over,) = (self.event_counts > self.trial_counts).nonzero()
        if over.size:
            y, n = self.event_counts[over[0]], self.trial_counts[over[0]]
            raise InputError(
                f"{y} events in {n} trials{_place(hits, over[0])} is impossible: events cannot "
                f"exceed trials. Events come first, as in {n}/{y}."
            )
        self.groups = self._text_columns(groups if names is None else {"name": names})
        self.notes = tuple(notes)
        self.origin = origin
        self.effective = effective
        """What the trials are worth, where they are known not to be independent."""
        self.checks = tuple(checks)
        """The same under each design that the rows suggest, but that nobody named."""
        self.credit = credit
        """With partial credit, each segment's sum of it. The events are these sums, rounded."""

    @property
    def events(self) -> int | Ints:
        return self.event_counts if self.segmented else int(self.event_counts[0])

    @property
    def trials(self) -> int | Ints:
        return self.trial_counts if self.segmented else int(self.trial_counts[0])

    @property
    def event_sums(self) -> Ints | Floats:
        """Each segment's events or, with partial credit, its sum of that."""
        return self.event_counts if self.credit is None else self.credit

    def __len__(self) -> int:
        return len(self.event_counts)

    @property
    def names(self) -> pl.Series:
        """Each segment's name: its group's values joined by ' / ', or its number from 1."""
        import polars as pl

        return pl.select(self.name_column).to_series()

    @property
    def name_column(self) -> pl.Expr:
        """`names`, for a query that has other columns to work out beside it."""
        import polars as pl

        if self.groups is None:
            return pl.int_range(1, len(self) + 1, dtype=pl.UInt32).cast(pl.String).alias("name")
        return pl.concat_str(map(pl.lit, self.groups), separator=" / ").alias("name")

    def __eq__(self, other: object) -> bool:
        """Equal counts under equal names, wherever they were read from."""
        return (
            isinstance(other, Counts)
            and np.array_equal(self.events, other.events)
            and np.array_equal(self.trials, other.trials)
            and (not self.segmented or self.names.equals(other.names))
        )

    def __repr__(self) -> str:
        if self.segmented:
            total = f"{self.event_counts.sum()}/{self.trial_counts.sum()}"
            return f"<Counts: {total} in {len(self):,} segments>"
        return f"Counts(events={self.events}, trials={self.trials})"

    def _text_columns(
        self, groups: Mapping[str, Sequence[object]] | pl.DataFrame | None
    ) -> pl.DataFrame | None:
        if groups is None:
            return None
        import polars as pl

        if isinstance(groups, Mapping):
            columns = [pl.Series(key, [*map(str, each)], pl.String) for key, each in groups.items()]
        else:
            columns = groups.select(pl.all().cast(pl.String).fill_null("")).get_columns()
        for column in columns:
            if len(column) != len(self) or not self.segmented:
                raise InputError(
                    f"There are {len(column):,} names for {len(self):,} counts. Give events and "
                    "trials as sequences, with one name for each pair."
                )
        return pl.DataFrame(columns) if columns else None


def looks_like_counts(text: str) -> bool:
    """Whether typed text means counts, right or wrong, rather than a file."""
    part = r"\s*(?:[-+\d.,_ eE%]*\d[-+\d.,_ eE%]*|-?nan|-?inf)\s*"
    if len(text) > MAX_NUMBER_LENGTH:
        return False
    found = _COUNTS.fullmatch(text)
    return all(re.fullmatch(part, each, re.I) for each in (found.groups() if found else [text]))


def parse_counts(value: object) -> Counts:
    """One pair of counts, from `Counts`, "7/400" or (7, 400). Never from a file."""
    return value if isinstance(value, Counts) and not value.segmented else Counts(*_pair(value))


def parse_many_counts(values: Iterable[object]) -> Counts:
    """A segment for each pair of counts. `Counts` keep their designs and checks."""
    given = list(values)
    events, trials = zip(*map(_pair, given), strict=True)
    read = {at: each for at, each in enumerate(given) if isinstance(each, Counts)}
    designs = {at: each.effective for at, each in read.items() if each.effective}
    checks: dict[tuple[str, str], dict[int, Effective]] = {}
    credit = None
    for at, each in read.items():
        for check in each.checks:
            checks.setdefault((check.option, check.column), {})[at] = check
        if each.credit is not None:
            credit = np.array(events, np.float64) if credit is None else credit
            credit[at] = each.credit[0]
    return Counts(
        events,
        trials,
        effective=side_by_side(events, trials, designs) if designs else None,
        checks=[side_by_side(events, trials, own, designs) for own in checks.values()],
        credit=credit,
    )


def _pair(value: object) -> tuple[int, int]:
    pair: Sequence[object] = ()
    if isinstance(value, Counts) and not value.segmented:
        return int(value.events), int(value.trials)
    if isinstance(value, str) and len(value) <= MAX_NUMBER_LENGTH:
        found = _COUNTS.fullmatch(value)
        pair = [part.strip() for part in found.groups()] if found else ()
    elif isinstance(value, tuple | list):
        pair = value
    elif isinstance(value, Mapping) and set(value) == {"events", "trials"}:
        pair = value["events"], value["trials"]
    elif isinstance(value, numbers.Real):
        raise InputError(
            f"{quoted(value)} is one number, but counts are two. Without quotes, Python divides "
            '7/400 before howsure sees it. Write "7/400" or (7, 400).'
        )
    if len(pair) != 2:
        raise InputError(
            f"Cannot read {quoted(value)} as counts. Write events/trials, such as 7/400."
        )
    where = f"in {quoted(value)}"
    return parse_whole(pair[0], f"the events {where}"), parse_whole(pair[1], f"the trials {where}")


def distinct_pairs(events: Ints, trials: Ints) -> tuple[Floats, Floats, Ints]:
    """The different pairs of counts, and where among them each pair is. Small counts repeat."""
    if len(events) == 1:
        return events.astype(np.float64), trials.astype(np.float64), np.zeros(1, np.int64)
    width = int(events.max()) + 1
    keys = width * (int(trials.max()) + 1)
    if keys <= 4 * len(events):
        key = trials * width
        key += events
        seen = np.zeros(keys, dtype=bool)
        seen[key] = True
        distinct, index = np.flatnonzero(seen), (np.cumsum(seen) - 1)[key]
    elif keys < 2**63:
        distinct, index = np.unique(trials * width + events, return_inverse=True)
    else:
        return events.astype(np.float64), trials.astype(np.float64), np.arange(len(events))
    return (distinct % width).astype(np.float64), (distinct // width).astype(np.float64), index


def _place(values: np.ndarray[Any, Any], index: Any) -> str:
    return f" (segment {index + 1})" if values.ndim else ""


def _whole_numbers(given: ArrayLike, what: str) -> Ints:
    if type(given) is int and 0 <= given <= MAX_TRIALS:
        return np.array(given, np.int64)
    try:
        if np.ma.is_masked(given) if hasattr(given, "mask") else False:
            raise ValueError
        values = np.asarray(given)
        if values.dtype.kind == "O":
            values = values.astype(np.float64)
        if values.dtype.kind not in "iufb" or values.ndim > 1 or not values.size:
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"Cannot read {quoted(given)} as {what}. Give a whole number from 0 to 1e12, or a "
            "flat sequence of them with one per segment."
        ) from None
    is_whole = values.dtype.kind != "f" or np.array_equal(values, np.floor(values))
    if not (is_whole and values.min() >= 0 and values.max() <= MAX_TRIALS):
        index = np.argmin((values >= 0) & (values <= MAX_TRIALS) & (values == np.floor(values)))
        raise InputError(
            f"{values.flat[index]} {what}{_place(values, index)} is not a count that can be used. "
            "Counts are whole numbers from 0 to 1e12."
        )
    return values.astype(np.int64)
