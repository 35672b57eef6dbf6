"""Putting values in order when they are numbers, dates, periods or versions, however written.

Text may have several readings, such as day-first and month-first. Each is a series that sorts as
the values would, with null where a value does not fit it.
"""

import re

import polars as pl

from howsure.call import shell_word
from howsure.data.counting.query import Selection
from howsure.data.dates import date_readings, month_or_time_readings, parsed
from howsure.data.numbers import look_like_versions, number_readings
from howsure.data.readers.table import BLANKS, Column, cell_text
from howsure.errors import InputError, quoted

_PERIODS = (
    r"^(?<y>\d{4})[- ]?[WQH](?<m>\d{1,2})$",
    r"^[WQH](?<m>\d{1,2})[- /](?<y>\d{4})$",
)
_NUMBERED_PERIOD = r"(?i)(d|day|w|wk|week|month|q|quarter|fy|year|hour|period|sprint)[\W_]?\d+"
_VERSION = r"^[vV]?(\d{1,9})(?:\.(0|[1-9]\d{0,2}))?(?:\.(0|[1-9]\d{0,2}))?(?:\.(0|[1-9]\d{0,2}))?$"
_DAY, _MONTH, _YEAR = r"(?<d>0[1-9]|[12]\d|3[01])", r"(?<m>0[1-9]|1[0-2])", r"(?<y>(?:19|20)\d\d)"
_SHORT_DAY, _SHORT_MONTH = (part.replace("0[1-9]", "0?[1-9]") for part in (_DAY, _MONTH))
_DATES_LIKE_NUMBERS = (
    rf"^{_SHORT_MONTH}\.{_YEAR}$",
    rf"^{_YEAR}\.{_SHORT_MONTH}$",
    rf"^{_DAY}\.{_MONTH}$",
    *(
        rf"^{day_and_month}{year}$"
        for day_and_month in (_SHORT_DAY + _MONTH, _SHORT_MONTH + _DAY)
        for year in (_YEAR, r"(?<y>\d\d)")
    ),
)
_WORTH = {"y": 10_000, "m": 100, "d": 1}


def order_keys(selection: Selection, column: Column, values: pl.Series) -> list[pl.Series]:
    """Each reading that fits all the values, to sort by. If they disagree, it is refused."""
    source = selection.source
    may_be_date = _fitting(as_labels(values.head(1)).item(), _DATES_LIKE_NUMBERS)
    is_typed = values.dtype.is_numeric() or values.dtype.is_temporal() or values.dtype == pl.Enum
    if is_typed:
        key = values.fill_nan(None) if values.dtype.is_float() else values
        if not key.has_nulls() and not (may_be_date and values.dtype.is_numeric()):
            return [key.to_physical() if values.dtype == pl.Enum else key]
    text = as_labels(values)
    readings = text_readings(text, source.table.decimal_comma) or _numbered(text)
    complete = [reading for reading in readings if not reading.has_nulls()]

    def cell(index: int | None) -> str:
        value = text[index or 0]
        return f"{quoted(value)} in {quoted(column.name)}{selection.place_of({column: [value]})}"

    if not complete:
        index = min(readings, key=pl.Series.null_count).is_null().arg_max() if readings else 0
        blank, others = text[index or 0].lower() in BLANKS, f"{column.name}!={text[index or 0]}"
        raise InputError(
            f"{cell(index)} {'is blank, so it ' * blank}cannot be put in order. --order needs "
            "numbers, versions, or dates that are all written one way, such as 2024-01-31."
            + f" Leave such rows out with --where {shell_word(others)}."
            * blank,
            option="order",
        )
    for other in complete[1:]:
        differs = complete[0].rank("dense") != other.rank("dense")
        if differs.any():
            raise InputError(
                f"{cell(differs.arg_max())} is ambiguous: it can be read in two ways, which put "
                "the rows in different orders. Write dates as 2024-01-31, versions as v1.10, and "
                "decimals all to the same length, without a thousands separator.",
                option="order",
            )
    return complete


def as_labels(values: pl.Series) -> pl.Series:
    return values.to_frame("cell").select(cell_text("cell", values.dtype)).to_series()


def natural_order(names: pl.Series) -> pl.Series | None:
    """The indices that sort names which are all numbers, dates, periods or versions, else None.

    Blank names go last. This is for display, so of several readings the likeliest is taken.
    """
    rows = names.to_frame("name").with_row_index().select("index", cell_text("name", names.dtype))
    filled, blank = rows.filter(pl.col("name") != ""), rows.filter(name="")
    if filled.is_empty():
        return None
    text = filled["name"]
    readings = text_readings(text, decimal_comma=False)
    if look_like_versions(text):
        readings = _versions(text)
    elif re.fullmatch(_NUMBERED_PERIOD, text[0]):
        readings = _numbered(text)
    elif text[0].isalpha():
        readings = [parsed("2000 1 " + text, ["%Y %d %B"])]
    key = next((reading for reading in readings if not reading.has_nulls()), None)
    if key is None:
        return None
    return pl.concat([filled.sort(key, maintain_order=True)["index"], blank["index"]])


def text_readings(text: pl.Series, decimal_comma: bool) -> list[pl.Series]:
    """The likeliest comes first."""
    readings = [text.cast(pl.Int64, strict=False)]
    if readings[0].has_nulls():
        readings = (
            number_readings(text, decimal_comma=decimal_comma)
            or date_readings(text)
            or month_or_time_readings(text)
            or _month_and_number(text)
            or [_by_parts(text, pattern) for pattern in _fitting(text[0], _PERIODS)]
        ) + _versions(text)
    for pattern in _fitting(text[0], _DATES_LIKE_NUMBERS):
        dates = _by_parts(text, pattern)
        readings += [dates] if "<y>" in pattern else _across_new_year(dates)
    return readings


def _month_and_number(text: pl.Series) -> list[pl.Series]:
    """Excel writes both January 2024 and January 24 as Jan-24."""
    if not re.fullmatch(r"[^\W\d]+-\d\d", text[0]):
        return []
    months = parsed("1 " + text, ["%d %B-%y"])
    if months[0] is None:
        return []
    counted = (months.dt.year() * 12 + months.dt.month()).unique().sort()
    if (counted.diff() == 1).all():
        return [months]  # Days would hardly spell out an unbroken run of months.
    days = parsed("2000 " + text, ["%Y %B-%d"]).dt
    return [months, *_across_new_year(days.month().cast(pl.Int64) * _WORTH["m"] + days.day())]


def _across_new_year(days: pl.Series) -> list[pl.Series]:
    """Days without a year, as MMDD. With half a year between them, January may follow December."""
    ordered = days.drop_nulls().unique().sort()
    after_gap = ordered.filter(ordered.diff() > 6 * _WORTH["m"])
    if after_gap.is_empty():
        return [days]
    return [days, days + (days < after_gap[0]).cast(pl.Int64) * _WORTH["y"]]


def _versions(text: pl.Series) -> list[pl.Series]:
    if not re.fullmatch(_VERSION, text[0]):
        return []
    major, *minors = text.str.extract_groups(_VERSION).struct.unnest().cast(pl.Int64)
    for minor in minors:
        major = major * 1000 + minor.fill_null(0)
    return [major]


def _numbered(text: pl.Series) -> list[pl.Series]:
    """Names such as 'lot 9' and 'lot 10'."""
    stem = text[0].rstrip("0123456789")
    if stem == text[0] or any(map(str.isdigit, stem)):
        return []
    number = text.str.strip_prefix(stem).cast(pl.UInt64, strict=False)
    return [number.set(~text.str.starts_with(stem), None)]


def _fitting(first: str, patterns: tuple[str, ...]) -> list[str]:
    return [each for each in patterns if re.fullmatch(each.replace("(?<", "(?P<"), first)]


def _by_parts(text: pl.Series, pattern: str) -> pl.Series:
    """The pattern's groups y, m and d as one number, which sorts as the date does."""
    parts = text.str.extract_groups(pattern).struct.unnest().cast(pl.Int64)
    terms = (pl.col(name) * _WORTH[name] for name in parts.columns)
    return parts.select(pl.sum_horizontal(terms, ignore_nulls=False)).to_series()
