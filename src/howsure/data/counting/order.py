"""Putting rows in the order of a column of numbers, dates or times, however they are written."""

import re
from collections.abc import Sequence

import polars as pl

from howsure.data.numbers import in_doubt, plain_numbers, written_counts
from howsure.data.readers.table import BLANKS, ROW, Column, cell_text
from howsure.data.source import Source
from howsure.errors import InputError, quoted

_DATES = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(
        f"{first}{mark}{second}{mark}{year}"
        for year in ("%y", "%Y")
        for mark in "/-."
        for first, second in (("%d", "%m"), ("%m", "%d"))
        if (first, mark) != ("%m", ".")
    ),
    *(
        form.replace("%Y", year)
        for year in ("%y", "%Y")
        for form in ("%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y")
    ),
    "%y-%m-%d",
)
# Whole seconds come first, because Polars reads them much faster.
_CLOCKS = ("%H:%M:%S", "%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_TIMES = ("", *(f" {clock}" for clock in _CLOCKS))
_ZONED = ("%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M%#z", "%a, %d %b %Y %H:%M:%S %z")
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%B %Y", "%B-%Y")
_COMPACT = ("%Y%m%d %H%M%S", "%Y%m%d %H%M%S%#z")
_PERIODS = (r"^(?<y>\d{4})[- ]?[WQ](?<m>\d{1,2})$", r"^[WQ](?<m>\d{1,2})[- /](?<y>\d{4})$")
_DAY, _MONTH, _YEAR = r"(?<d>0[1-9]|[12]\d|3[01])", r"(?<m>0[1-9]|1[0-2])", r"(?<y>(?:19|20)\d\d)"
_SHORT_DAY, _SHORT_MONTH = (part.replace("0[1-9]", "0?[1-9]") for part in (_DAY, _MONTH))
_DATES_LIKE_NUMBERS = (
    rf"^{_SHORT_MONTH}\.{_YEAR}$",
    rf"^{_YEAR}\.{_SHORT_MONTH}$",
    rf"^{_DAY}\.{_MONTH}$",
    rf"^{_SHORT_DAY}{_MONTH}{_YEAR}$",
    rf"^{_SHORT_MONTH}{_DAY}{_YEAR}$",
)


def order_key(source: Source, column: Column, rows: pl.DataFrame) -> pl.Series:
    """Values that sort as the column's do. `rows` holds the column, and ROW if known."""
    values = rows[column.key]
    written = cell_text(column.key, values.dtype)
    rivals = _fitting(rows.head(1).select(written).to_series(), _DATES_LIKE_NUMBERS)
    if values.dtype.is_numeric() or values.dtype.is_temporal() or values.dtype == pl.Enum:
        key = values.fill_nan(None) if values.dtype.is_float() else values
        if not key.has_nulls() and not (rivals and values.dtype.is_numeric()):
            return key.to_physical() if values.dtype == pl.Enum else key
    text = rows.select(written).to_series()
    readings = [text.cast(pl.Int64, strict=False)]
    if readings[0].has_nulls():
        readings = _numbers(text, source.table.decimal_comma) or _moments(text) or _numbered(text)
    readings += [_by_parts(text, pattern) for pattern in rivals]
    complete = [reading for reading in readings if not reading.has_nulls()]

    def start(index: int) -> str:
        row = rows[ROW][index] if ROW in rows.columns else None
        return f"{quoted(text[index])} in {quoted(column.name)}{source.at(row)}"

    if not complete:
        index = min(readings, key=pl.Series.null_count).is_null().arg_max() if readings else 0
        blank = text[index or 0].lower() in BLANKS
        raise InputError(
            f"{start(index or 0)} {'is blank, so it ' * blank}cannot be put in order. --order "
            "needs numbers, or dates that are all written one way, such as 2024-01-31.",
            option="order",
        )
    for other in complete[1:]:
        differs = complete[0].rank("dense") != other.rank("dense")
        if differs.any():
            raise InputError(
                f"{start(differs.arg_max() or 0)} is ambiguous: it can be read in two ways, which "
                "put the rows in different orders. Write dates as year-month-day, such as "
                "2024-01-31, and numbers without a thousands separator.",
                option="order",
            )
    return complete[0]


def _numbers(text: pl.Series, decimal_comma: bool) -> list[pl.Series]:
    """With the separators as decimal marks, and as thousands marks. None if it is no number."""
    decimal = plain_numbers(text.name, pl.String())
    grouped = written_counts(text.name, pl.String(), decimal_comma=decimal_comma)
    doubt = in_doubt(pl.col(text.name), decimal_comma=decimal_comma)
    bare = pl.col(text.name).str.replace_all("[.,]", "").cast(pl.Float64, strict=False)
    if text.head(1).to_frame().select(pl.coalesce(decimal, grouped)).item() is None:
        return []
    frame = text.to_frame()
    readings = [frame.select(decimal).to_series()]
    # One value such as 0.5 shows that the separator is a decimal mark.
    thousands = frame.select(pl.when(doubt).then(bare).otherwise(grouped)).to_series()
    if readings[0].has_nulls() or (thousands == thousands.floor()).all():
        readings.append(thousands)
    return readings


def _moments(text: pl.Series) -> list[pl.Series]:
    """One reading for each way of writing a date or time that fits the first value."""
    if not text.head(1).str.contains(r"\d.*\d").item():
        return []
    if text.head(1).str.contains(r"\dT\d|UTC$").item():
        text = text.str.replace("T", " ", literal=True) if "UTC" not in text[0] else text
        text = text.str.replace(" UTC", "Z", literal=True)
    if text.head(1).str.contains(r":\d\d,\d").item():
        text = text.str.replace(r"(:\d\d),", "${1}.")
    first = text.head(1)
    families = [
        *([date + time for time in _TIMES] for date in _DATES),
        list(_ZONED),
        list(_COMPACT),
    ]
    readings = [
        _parsed(text, [*fitting, *forms])
        for forms in families
        if (fitting := [form for form in forms if _fits(first, form)])
    ]
    for form in _MONTHS:
        if not readings and not _parsed("1 " + first, [f"%d {form}"]).has_nulls():
            readings.append(_parsed("1 " + text, [f"%d {form}"]))
    if not readings and first.str.contains(r"^\p{L}+-\d\d$").item():
        readings = _months_and_years(text)
    clocks = [f"%Y-%m-%d {clock}" for clock in _CLOCKS]
    if not readings and not _parsed("2000-01-01 " + first, clocks).has_nulls():
        readings.append(_parsed("2000-01-01 " + text, clocks))
    return readings


def _months_and_years(text: pl.Series) -> list[pl.Series]:
    """Jan-24 is how Excel writes a month. With more years than months, the 24 may be a day."""
    months = _parsed("1 " + text, ["%d %B-%y"])
    if months[0] is None:
        return []
    if months.dt.year().n_unique() <= months.dt.month().n_unique():
        return [months]
    return [months, _parsed("2000 " + text, ["%Y %B-%d"])]


def _fitting(first: pl.Series, patterns: Sequence[str]) -> list[str]:
    return [pattern for pattern in patterns if first.str.contains(pattern).item()]


def _by_parts(text: pl.Series, pattern: str) -> pl.Series:
    """The pattern's groups y, m and d as one number, which sorts as the date does."""
    parts = text.str.extract_groups(pattern).struct.unnest().cast(pl.Int64)
    worth = {"y": 10_000, "m": 100, "d": 1}
    terms = (pl.col(name) * worth[name] for name in parts.columns)
    return parts.select(pl.sum_horizontal(terms, ignore_nulls=False)).to_series()


def _fits(first: pl.Series, form: str) -> bool:
    # Comparing the punctuation first spares Polars a hundred forms that cannot fit.
    marks, wanted = (re.sub(r"%\W?\w|\w|\s", "", each) for each in (first[0], form))
    return marks.startswith(wanted) and not _parsed(first, [form]).has_nulls()


def _parsed(text: pl.Series, forms: list[str]) -> pl.Series:
    """Each value by the first form that fits it: a time of midnight is often left off."""
    moments = None
    for form in forms:
        more = text.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        # %Y would take the 24 of 31/01/24 for the year 24.
        more = more.set(more.dt.year() < 1000, None)
        moments = more if moments is None else moments.fill_null(more)
        if not moments.has_nulls():
            break
    assert moments is not None
    return moments


def _numbered(text: pl.Series) -> list[pl.Series]:
    """Names such as 'lot 9' and 'lot 10', or weeks and quarters such as 2024-W05."""
    if periods := _fitting(text.head(1), _PERIODS):
        return [_by_parts(text, periods[0])]
    stem = text[0].rstrip("0123456789")
    if stem == text[0] or any(map(str.isdigit, stem)):
        return []
    number = text.str.strip_prefix(stem).cast(pl.UInt64, strict=False)
    return [number.set(~text.str.starts_with(stem), None)]
