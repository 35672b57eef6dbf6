"""Dates and times as people write them. Ambiguous text gets every reading that fits."""

import re

import polars as pl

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
_COMPACT = ("%Y%m%d %H%M%S", "%Y%m%d %H%M%S%#z")
_ISO_TIME = r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z?)"
_DATE_START = r"^([12]\d{3}[-/.]\d\d?([-/.]\d|$)|\d\d?[-/.](\d\d?|\p{L}{3})[-/.]\d\d)"
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%B %Y", "%B-%Y")


def looks_dated(values: pl.Series) -> bool:
    """A quick guess, from the first value."""
    first = values.drop_nulls().head(1)
    return not first.dtype.is_numeric() and first.cast(pl.String).str.contains(_DATE_START).any()


def iso_form(value: object) -> str | None:
    """Its format, if this is a time as programs write one."""
    if not isinstance(value, str) or not (found := re.fullmatch(_ISO_TIME, value)):
        return None
    mark, fraction, zone = found.groups()
    return f"%Y-%m-%d{mark}%H:%M:%S{'%.f' if fraction else ''}{zone}"


def date_readings(text: pl.Series) -> list[pl.Series]:
    """One reading for each way of writing a date, perhaps with a time, that fits the first value.

    A value that a reading does not fit is null in it.
    """
    if not re.search(r"\d.*\d", text[0]):
        return []
    if re.search(r"\dT\d|UTC$", text[0]):
        text = text.str.replace(" UTC", "Z", literal=True).str.replace("T", " ", literal=True)
    if re.search(r":\d\d,\d", text[0]):
        text = text.str.replace(r"(:\d\d),", "${1}.")
    families = [*([date + time for time in _TIMES] for date in _DATES), _ZONED, _COMPACT]
    return [
        parsed(text, [*fitting, *forms])
        for forms in families
        if (fitting := [form for form in forms if _fits(text.head(1), form)])
    ]


def month_or_time_readings(text: pl.Series) -> list[pl.Series]:
    """As `date_readings`, for months of a year and for times of day, which are put on one day."""
    months = [("1 ", [f"%d {form}"]) for form in _MONTHS]
    for start, forms in (*months, ("2000-01-01 ", [f"%Y-%m-%d {clock}" for clock in _CLOCKS])):
        if not parsed(start + text.head(1), forms).has_nulls():
            return [parsed(start + text, forms)]
    return []


def parsed(text: pl.Series, forms: list[str]) -> pl.Series:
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


def _fits(first: pl.Series, form: str) -> bool:
    # Comparing the punctuation first spares Polars a hundred forms that cannot fit.
    marks, wanted = (re.sub(r"%\W?\w|\w|\s", "", each) for each in (first[0], form))
    # Polars takes a space as optional, and would read January 1965 as the 19th, in 2065.
    has_parts = len(re.findall(r"\d+|[^\W\d]+", first[0])) >= 3 or form in _COMPACT
    return has_parts and marks.startswith(wanted) and not parsed(first, [form]).has_nulls()
