"""The conditions of --where, as they are written. `filters.py` applies them to rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from howsure.errors import InputError, quoted

# The first = is the operator's, so that a column may be called "age<30".
_WITH_EQUALS = re.compile(r"([^=]*?[^=<>!\s])\s*([!<>]=|==?)(.*)", re.DOTALL)
_WITHOUT_EQUALS = re.compile(r"([^=<>]*?[^=<>!\s])\s*([<>])([^=<>]*)", re.DOTALL)


@dataclass(frozen=True)
class Condition:
    column: str
    operator: str
    """One of = != < <= > >=."""
    value: str
    """As it would be typed, so that Python and the command line keep the same rows."""

    def __post_init__(self) -> None:
        if re.search("[\ud800-\udfff]", self.value):
            raise InputError(
                f"--where {quoted(str(self))} is not UTF-8 text. Set the terminal to UTF-8.",
                option="where",
            )

    def __str__(self) -> str:
        doubled = "=" if self.operator == "=" and self.value.startswith("=") else ""
        return f"{self.column}{self.operator}{doubled}{self.value}"

    @property
    def is_comparison(self) -> bool:
        return self.operator[0] in "<>"


def parse_conditions(given: object) -> list[Condition]:
    """From one condition as text, or from a mapping of columns to the values to keep."""
    if isinstance(given, Mapping):
        return [
            Condition(str(column), "=", _as_text(value))
            for column, values in given.items()
            for value in _values_to_keep(column, values)
        ]
    text = given.strip() if isinstance(given, str) else ""
    parts = _WITH_EQUALS.fullmatch(text) or _WITHOUT_EQUALS.fullmatch(text)
    if not parts:
        raise InputError(
            f"Cannot read {quoted(given)} as a filter. Write COLUMN=VALUE to keep those rows, "
            "COLUMN!=VALUE to leave them out, or compare with <, <=, > or >=.",
            option="where",
        )
    return [Condition(parts[1], parts[2].replace("==", "="), parts[3].strip())]


def _values_to_keep(column: object, values: object) -> list[object]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        return [values]
    if several := list(values):
        return several
    raise InputError(
        f"--where has no value to keep in {quoted(column)}, so it leaves no rows.", option="where"
    )


def _as_text(value: object) -> str:
    text = str(value).strip()
    is_missing = not isinstance(value, str) and text.lower() in ("none", "nan", "nat", "<na>")
    return "" if is_missing else text
