"""Which period each value of --order falls in, and what the periods are called."""

import re
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howsure.data.dates import parsed
from howsure.data.timeline import MAX_PERIODS, check_periods

_UNITS = {
    # Polars' name for it, the fewest days in one, and how one is written.
    "year": ("1y", 365, "%Y"),
    "quarter": ("1q", 89, "%Y-Q%q"),
    "month": ("1mo", 28, "%Y-%m"),
    "week": ("1w", 7, "%Y-%m-%d"),
    "day": ("1d", 1, "%Y-%m-%d"),
    "hour": ("1h", 0, "%Y-%m-%d %H:00"),
}
_ISO_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d"
_HOUR_LENGTH = len("2024-01-31 09")
_FEWEST_DAYS = timedelta(days=6)


class Periods(NamedTuple):
    place: pl.Series
    """For each value, the number of its period."""
    names: pl.Series


def to_the_hour(first: pl.Series, library: Any, key: str) -> Any:
    """An expression that cuts times short, if these `first` values are of a kind that it knows.

    A log then comes back as a few rows a day, however long it is.
    """
    cells = library.col(key)
    if isinstance(first.dtype, pl.Datetime):
        return cells.dt.truncate("1h")
    if first.dtype == pl.String and re.match(_ISO_TIME, first[0] or ""):
        return cells.str.strip_chars().str.slice(0, _HOUR_LENGTH)
    return None


def whole_hours(values: pl.Series) -> pl.Series:
    """What `to_the_hour` gave, as times that can be read."""
    return values.str.replace(r"([T ]\d\d)$", "${1}:00") if values.dtype == pl.String else values


def moments_of(text: pl.Series, key: pl.Series, numbers: bool) -> pl.Series | None:
    """The values as times on the local clock, if they are dates or periods of a year.

    With `numbers`, they are known to be times, so 2024 is a year and 1704067200 a Unix time.
    """
    if key.dtype == pl.Date:
        return key.cast(pl.Datetime("us"))
    if isinstance(key.dtype, pl.Datetime):
        return key.dt.replace_time_zone(None).cast(pl.Datetime("us"))
    first, moments = text[0], None
    if re.fullmatch(r"(1[89]|2[01])\d\d(\d\d){0,2}", first) and (numbers or len(first) > 4):
        same_length = text.set(text.str.len_chars() != len(first), None)
        moments = parsed(same_length + "0101"[: 8 - len(first)], ["%Y%m%d"])
    elif numbers and re.fullmatch(r"1\d{9}(\d{3})?(\.\d+)?", first):
        seconds = text.cast(pl.Float64, strict=False) / (1000 if float(first) > 1e12 else 1)
        seconds = seconds.set(~seconds.is_between(1e9, 1e10), None)
        moments = (seconds * 1e6).cast(pl.Int64).cast(pl.Datetime("us"))
    elif re.fullmatch(r"\d{4}[- ]?[QW]\d\d?|[QW]\d\d?[- /]\d{4}", first):
        year, number = (key // 10_000).cast(pl.String), key // 100 % 100
        if "Q" in first:
            moments = parsed(year + "-" + (3 * number - 2).cast(pl.String) + "-1", ["%Y-%m-%d"])
        else:
            moments = parsed(year + "-" + number.cast(pl.String) + "-1", ["%G-%V-%u"])
    return None if moments is None or moments.has_nulls() else moments


def spans_days(moments: pl.Series) -> bool:
    """Whether a log's times are better taken by the day than one by one."""
    has_times = (moments != moments.dt.truncate("1d")).any()
    return has_times and (moments - moments.min() >= _FEWEST_DAYS).any()


def calendar_periods(moments: pl.Series, per: str) -> Periods:
    """Every period from the first to the last. A week starts on Monday."""
    every, _, form = _UNITS[per]
    own = moments.dt.truncate(every)
    first, last = own.sort().gather([0, -1])
    starts = pl.datetime_range(first, last, every, time_unit="us", eager=True)
    check_periods(len(starts))
    return Periods(starts.search_sorted(own), starts.dt.to_string(form))


def own_periods(text: pl.Series, key: pl.Series, moments: pl.Series | None) -> Periods:
    """A period for each value, named as written. Gaps in dates or numbers keep their place."""
    place, names = _with_gaps(text, key, moments) or (key.rank("dense") - 1, None)
    check_periods(size := int(place.to_numpy().max()) + 1)
    names = pl.Series([""] * size) if names is None else names
    return Periods(place, names.scatter(place, text))


def _with_gaps(text: pl.Series, key: pl.Series, moments: pl.Series | None) -> Periods | None:
    if moments is not None:
        if (moments != moments.dt.truncate("1d")).any():
            return None
        gaps = moments.unique().sort().diff().drop_nulls().dt.total_days().to_numpy()
        least = gaps.min(initial=365)
        per = next(name for name, (_, days, _) in _UNITS.items() if least >= days)
        # Every fourth week is no month, and gaps of 8 and 10 days are not in weeks.
        is_weekly = len(gaps) > 1 and not (gaps % 7).any()
        per = "week" if is_weekly else "day" if per == "week" else per
        periods = calendar_periods(moments, per) if gaps.sum() < MAX_PERIODS else None
        keeps_apart = periods and periods.place.n_unique() == len(gaps) + 1
        return periods if keeps_apart else None
    if not key.dtype.is_integer() or text.cast(pl.Int64, strict=False).has_nulls():
        return None
    numbers = key.cast(pl.Int64).to_numpy()
    distinct = np.unique(numbers)
    step = int(np.gcd.reduce(np.diff(distinct))) if len(distinct) > 2 else 1
    size = (int(distinct[-1]) - int(distinct[0])) // step + 1
    # Numbers that are mostly gaps, such as those of builds, are no measure of time.
    if step < 0 or size > min(max(4 * len(distinct), 100), MAX_PERIODS):
        return None
    names = pl.Series(distinct[0] + step * np.arange(size)).cast(pl.String)
    return Periods(pl.Series((numbers - distinct[0]) // step), names)
