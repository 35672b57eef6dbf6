"""The --where filter."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from howsure.data.options import as_list
from howsure.data.readers.table import cell_text
from howsure.errors import InputError, quoted


@dataclass(frozen=True)
class Condition:
    column: str
    value: str
    keep: bool

    def __post_init__(self) -> None:
        if re.search("[\ud800-\udfff]", self.value):
            raise InputError(
                f"--where {quoted(str(self))} is not UTF-8 text. Set the terminal to UTF-8.",
                option="where",
            )

    def __str__(self) -> str:
        return f"{self.column}{'=' if self.keep else '!='}{self.value}"

    @property
    def spellings(self) -> list[str]:
        """A value matches as written, but each program has its own way to write 2020 or true."""
        value = self.value
        if value.lower() in ("true", "false"):
            return [value.lower(), value.upper(), value.title()]
        if whole := re.fullmatch(r"(-?(?:0|[1-9]\d*))(\.0)?", value):
            return [whole[1], f"{whole[1]}.0"]
        return [unicodedata.normalize(form, value) for form in ("NFC", "NFD")]


def parse_where(where: object) -> list[Condition]:
    if isinstance(where, Mapping):
        kept = {name: [None] if each is None else as_list(each) for name, each in where.items()}
        for column in (name for name, values in kept.items() if not values):
            raise InputError(
                f"--where has no value to keep in {quoted(column)}, so it leaves no rows.",
                option="where",
            )
        return [
            Condition(str(column), "" if value is None else str(value).strip(), keep=True)
            for column, values in kept.items()
            for value in values
        ]
    return [_parse_condition(text) for text in as_list(where)]


def passes(conditions: Sequence[tuple[str, Condition]], schema: pl.Schema) -> pl.Expr:
    """Whether a row is kept. Several values to keep in one column are alternatives."""
    spellings: dict[tuple[str, bool], list[str]] = {}
    for key, condition in conditions:
        spellings.setdefault((key, condition.keep), []).extend(condition.spellings)
    tests = [
        cell_text(key, schema[key]).is_in(values) == keep
        for (key, keep), values in spellings.items()
    ]
    return pl.all_horizontal(tests) if tests else pl.lit(True)


def _parse_condition(text: object) -> Condition:
    parts = re.fullmatch(r"([^=]*?[^=<>!\s])\s*(!=|==?)(.*)", str(text).strip(), re.DOTALL)
    if not isinstance(text, str) or not parts:
        raise InputError(
            f"Cannot read {quoted(text)} as a filter. Write COLUMN=VALUE to keep those rows, or "
            "COLUMN!=VALUE to leave them out.",
            option="where",
        )
    return Condition(parts[1], parts[3].strip(), keep=parts[2] != "!=")
