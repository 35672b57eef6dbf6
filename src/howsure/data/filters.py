"""Which rows pass --where. Numbers, dates and booleans are compared by value, names as written."""

import operator
import re
import sys
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import reduce
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from howsure.data.conditions import Condition
from howsure.data.dates import date_readings
from howsure.data.labels import SUMMARY_LABEL
from howsure.data.numbers import look_like_versions, number_readings
from howsure.data.readers.table import BLANKS, cell_text, folded
from howsure.data.source import Source
from howsure.data.words import some_of
from howsure.display.formats import counted
from howsure.errors import InputError, nearest_hint, quoted
from howsure.notes import Note
from howsure.parsing import NUMBER

# != is applied as the opposite of =, so that it keeps blanks.
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MAX_WORD_LENGTH = 60
_CODE = r"^[-+]?0\d"
"""With a leading zero, digits are a name: lot 001 is not lot 1."""
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[-+]\d\d:?(?:\d\d)?)$"
_SAMPLE = 1_000


class Match:
    """One condition, and the cells of its column that match it."""

    def __init__(self, source: Source, condition: Condition) -> None:
        self.condition, self._source = condition, source
        self.column = source.column(condition.column, "where")
        self.value = _parse_value(condition.value)
        self._compare = _OPERATORS[condition.operator]
        self._irregular: list[str] | None = None
        if condition.is_comparison and self.value is None:
            raise self.error(
                f"{condition.operator} needs a number or a date, such as 12.5 or 2024-01-31."
            )

    def error(self, text: str) -> InputError:
        return InputError(f"--where {quoted(str(self.condition))}: {text}", option="where")

    def test(self, dtype: pl.DataType) -> pl.Expr:
        # Polars does not always find the nearest float to a decimal, but does to its text.
        typed = None if dtype.is_decimal() else self.test_typed(pl, dtype)
        return (self._test_text(dtype) if typed is None else typed).fill_null(False)

    def test_typed(self, library: Any, dtype: Any) -> Any:
        """For Polars or Narwhals, where column and value are both numbers or both dates."""
        cells, value = library.col(self.column.key), self.value
        if dtype.is_numeric() and isinstance(value, int | float):
            value = float(np.float32(value)) if dtype == library.Float32 else value
            if not dtype.is_float():
                return self._compare(cells, value)
            # Most engines put NaN above every number, and not all can test for it.
            is_number = cells.is_not_nan() if library is pl else cells <= sys.float_info.max
            return self._compare(cells, value) & is_number
        if dtype not in (library.Date, library.Datetime) or not isinstance(value, date):
            return None
        zone = getattr(dtype, "time_zone", None)
        if not isinstance(value, datetime):
            if dtype == library.Date:
                return self._compare(cells, value)
            return self._test_whole_day(cells, value, ZoneInfo(zone) if zone else None)
        if value.tzinfo and not zone:
            raise self.error(f"{quoted(self.column.name)} has no time zone. Leave it off.")
        if zone:
            local = ZoneInfo(zone)
            value = value.astimezone(local) if value.tzinfo else value.replace(tzinfo=local)
        return self._compare(
            cells.cast(library.Datetime) if dtype == library.Date else cells, value
        )

    def _test_whole_day(self, moments: Any, day: date, zone: ZoneInfo | None) -> Any:
        start = datetime.combine(day, time.min, zone)
        end = datetime.combine(day, time.max, zone)
        if self.condition.is_comparison:
            return self._compare(moments, start if self.condition.operator in ("<", ">=") else end)
        return (moments >= start) & (moments <= end)

    def _test_text(self, dtype: pl.DataType) -> pl.Expr:
        text = cell_text(self.column.key, dtype)
        if self.condition.is_comparison:
            regular: pl.Expr = self._compare(self._regular_values(text), self._text_bound())
            others = self._irregular_matches()
            return regular.fill_null(text.is_in(others)) if others else regular
        written = text.is_in(_spellings(self.condition.value))
        is_huge = isinstance(self.value, int) and abs(self.value) >= 2**53
        if self.value is None or is_huge or re.match(_CODE, self.condition.value):
            return written
        if isinstance(self.value, date):
            return written | self._regular_values(text).eq(self._text_bound())
        cells = self.column.values if dtype == pl.String else text
        return cells.map_batches(self._same_number, pl.Boolean, is_elementwise=True)

    def _same_number(self, cells: pl.Series) -> pl.Series:
        """The few different spellings of the value in a batch are looked at, not all its cells."""
        whole = cells.cast(pl.Int64, strict=False)
        if not whole.has_nulls() and not (is_equal := whole == self.value).any():
            return is_equal
        text = cells.str.strip_chars().fill_null("")
        is_same = self._regular_values(pl.col(text.name)) == self.value
        same = text.to_frame().filter(is_same).to_series().unique()
        spellings = same.filter(~same.str.contains(_CODE)).to_list()
        return text.is_in([*spellings, *_spellings(self.condition.value)])

    def _text_bound(self) -> Any:
        value = self.value
        return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value

    def _regular_values(self, text: pl.Expr) -> pl.Expr:
        """Plain numbers or ISO dates, whichever the value is. Other cells are null."""
        value = self.value
        if not isinstance(value, date):
            if self._source.table.decimal_comma:
                has_no_thousands = ~text.str.contains(r"\.\d{3}$")
                text = pl.when(has_no_thousands).then(text.str.replace(",", ".", literal=True))
            return text.cast(pl.Float64, strict=False).fill_nan(None)
        text = pl.when(text.str.contains(r"^\d{4}-")).then(text)
        if not isinstance(value, datetime):
            return text.str.head(10).str.to_date("%Y-%m-%d", strict=False)
        text = text.str.replace(" UTC", "Z", literal=True).str.replace("T", " ", literal=True)
        forms = ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"]
        if value.tzinfo:
            forms = [f"{form}%#z" for form in forms]
        else:
            text, forms = text.str.replace(_ZONE, "${1}"), [*forms, "%Y-%m-%d"]
        return pl.coalesce(text.str.to_datetime(f, time_unit="us", strict=False) for f in forms)

    def _irregular_matches(self) -> list[str]:
        """The matches among cells such as 1,200 or 31/01/2024, on which all readings must agree."""
        if self._irregular is None:
            source, cells = self._source, self.column.values
            if look_like_versions(source.distinct(self.column, _SAMPLE)):
                raise self.error("1.10 may be above or below 1.9. Name each value to keep with =.")
            texts = source.distinct(self.column, None, self._regular_values(cells).is_null())
            # A blank, a repeated header, a total and what != leaves out need not be readable.
            texts = texts.filter(
                ~texts.str.to_lowercase().is_in([*BLANKS, self.column.name.lower()])
            )
            texts = texts.filter(~texts.str.contains(SUMMARY_LABEL) & ~texts.is_in(self._refused()))
            self._irregular = self._agreed(texts) if len(texts) else []
        return self._irregular

    def _refused(self) -> list[str]:
        return [each.value for each in self._source.reading.where if each.operator == "!="]

    def _agreed(self, texts: pl.Series) -> list[str]:
        value, name = self._text_bound(), quoted(self.column.name)
        if isinstance(value, date):
            kind, has_zone = "a date", bool(getattr(value, "tzinfo", None))
            readings = [
                each if isinstance(value, datetime) else each.dt.date()
                for each in date_readings(texts)
                if bool(getattr(each.dtype, "time_zone", None)) == has_zone
            ]
            kind += " with a time zone" * has_zone
        else:
            kind = "a number"
            readings = number_readings(texts, decimal_comma=self._source.table.decimal_comma)
        matches = [self._compare(each, value) for each in readings if not each.has_nulls()]
        if not matches:
            unread = (
                texts.filter(min(readings, key=pl.Series.null_count).is_null())
                if readings
                else texts
            )
            raise self.error(
                f"{quoted(unread[0])} in {name} is not {kind}. Correct it, or leave its rows out "
                "with !=."
            )
        for other in matches[1:]:
            if len(differing := texts.filter(other != matches[0])):
                raise self.error(
                    f"{quoted(differing[0])} in {name} can be read in two ways, which keep "
                    "different rows. Write dates as 2024-01-31, and numbers without a thousands "
                    "separator."
                )
        return texts.filter(matches[0]).to_list()


def passes(tests: Mapping[Match, Any]) -> Any:
    """Whether a row is kept, from each condition's test in Polars or Narwhals.

    Several values to keep in one column are alternatives.
    """
    required, alternatives = [], dict[str, list[Any]]()
    for match, test in tests.items():
        if match.condition.operator == "=":
            alternatives.setdefault(match.column.key, []).append(test)
        else:
            required.append(test if match.condition.is_comparison else ~test)
    required += (reduce(operator.or_, each) for each in alternatives.values())
    return reduce(operator.and_, required)


def check_kept(source: Source, matches: list[Match], kept: int, total: int) -> None:
    """Refuse to go on with no rows or a misspelt filter, and note what the filter left out."""
    if not total:
        raise InputError(f"There are no rows to read in {source.label}.")
    if not matches:
        return
    for match in (each for each in matches if not each.condition.is_comparison):
        if len(matches) > 1 or kept in (0, total) or isinstance(match.value, float):
            _check_occurs(source, match, fatal=match.condition.operator == "=" and not kept)
    filters = some_of((str(match.condition) for match in matches), 3)
    if not kept:
        raise InputError(
            f"--where {filters} leaves none of the {counted(total, 'row')}. Loosen the filter.",
            option="where",
        )
    source.notes.append(Note("filtered", f"Kept {kept:,} of {counted(total, 'row')}: {filters}."))


def _check_occurs(source: Source, match: Match, *, fatal: bool) -> None:
    column, value = match.column, match.condition.value
    is_decimal = isinstance(match.value, float)
    found = source.distinct(column, 10 if is_decimal else 1, match.test(pl.String())).to_list()
    named = {each.value for each in source.reading.where if each.column == match.condition.column}
    for text in found:
        if re.fullmatch(r"\d+\.[1-9]", text) and f"{text}0" in found and {text, f"{text}0"} - named:
            raise match.error(
                f"{quoted(column.name)} holds both {text} and {text}0, which are one number but "
                f'two versions. Name both, or one in double quotes: {column.name}="{value}".'
            )
    if found:
        return
    values = source.distinct(column, 10_000).to_list()
    text = f"No row has {quoted(value)} in {quoted(column.name)}."
    if fatal or folded(value) in map(folded, values):
        raise match.error(text + (nearest_hint(value, values) or f" It holds {some_of(values)}."))
    if meant := _misspelt(value, values):
        raise match.error(
            f"{text} Did you mean {quoted(meant)}? If not, put the value in double quotes."
        )
    source.notes.append(Note("filter_unmatched", text))


def _misspelt(word: str, values: list[str]) -> str | None:
    """A value one slip of the finger away. Numbers and codes are that close without any slip."""
    from difflib import get_close_matches

    if re.search(r'[\d"]', word) or len(word) > _MAX_WORD_LENGTH:
        return None
    near = [each for each in values if each and abs(len(each) - len(word)) <= 1]
    return next(iter(get_close_matches(word, near, 1, 0.8)), None)


def _parse_value(text: str) -> int | float | date | None:
    if re.fullmatch(NUMBER, text):
        return int(text) if re.fullmatch(r"[-+]?\d{1,19}", text) else float(text)
    if re.match(r"\d{4}-\d\d-\d\d", text) and not re.search(r"\.\d{6}0*[1-9]", text):
        with suppress(ValueError):
            return (date if len(text) == 10 else datetime).fromisoformat(text)
    return None


def _spellings(value: str) -> list[str]:
    """A value matches as written, but each program has its own way to write true."""
    for word, digit in (("true", "1"), ("false", "0")):
        if value.lower() in (word, digit):
            return [word, word.upper(), word.title(), digit]
    # In double quotes, a value is text even if it looks like a number.
    texts = {value, value[1:-1] if re.fullmatch(r'".+"', value) else value}
    return [unicodedata.normalize(form, text) for form in ("NFC", "NFD") for text in texts]
