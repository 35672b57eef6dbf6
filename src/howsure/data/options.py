"""The data options that every command shares. Quick to import: no dataframe library is needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from howsure.errors import InputError, nearest_hint, quoted
from howsure.options import COLUMN, READING, SWITCH, Kind, Option, Typed, as_typed, choice, text

MISSING_RULES = ("drop", "event", "non-event")

Names: TypeAlias = str | Sequence[str]
Value: TypeAlias = str | bool | int | float
Values: TypeAlias = Value | Sequence[Value]
Where: TypeAlias = str | Sequence[str] | Mapping[str, Any]


class SourceOptions(TypedDict, total=False):
    """Which rows to read."""

    where: Where | None
    sheet: str | int | None
    encoding: str | None


class OutcomeOptions(SourceOptions, total=False):
    """What counts as an event."""

    outcome: str | None
    event: Values | None
    events: str | None
    missing: str | None


class DataOptions(OutcomeOptions, total=False):
    """Every keyword of `count`."""

    trials: str | None
    by: Names | None
    each_row: bool


def as_list(given: object) -> list[Any]:
    """A repeatable option's values, whether it was given none, one or several."""
    if given is None:
        return []
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return [given]
    return list(given)


def given_options(**options: Any) -> dict[str, Any]:
    """The options that were set. An `event` of 0 or False is one of them."""
    # An iterator could be gone through only once.
    values = {k: list(v) if isinstance(v, Iterator) else v for k, v in options.items()}
    return {
        name: value
        for name, value in values.items()
        if as_list(value) and (value is not False or name == "event")
    }


def missing_rule(missing: object) -> str | None:
    if missing is None:
        return None
    rule = str(missing).strip().lower().replace("_", "-")
    if rule not in MISSING_RULES:
        raise InputError(
            f"--missing cannot be {quoted(missing)}. Give drop, event or non-event."
            + nearest_hint(rule, MISSING_RULES),
            option="missing",
        )
    return rule


def _typed_filters(where: Where) -> Typed:
    if not isinstance(where, Mapping):
        return as_typed(where)
    pairs = ((name, each) for name, values in where.items() for each in as_list(values) or [None])
    return [f"{name}={'' if each is None else each}" for name, each in pairs]


OUTCOME = Option("outcome", COLUMN, "Outcome", "The column with one outcome per row.", READING)
EVENT = Option(
    "event",
    text("VALUE"),
    "Counts as an event",
    "The outcome that counts as an event, if not 1, true or yes.",
    READING,
    repeatable=True,
)
EVENTS = Option(
    "events", COLUMN, "Events", "The column of event counts, if not named 'events'.", READING
)
TRIALS = Option(
    "trials", COLUMN, "Trials", "The column of trial counts, if not named 'trials'.", READING
)
BY = Option(
    "by", COLUMN, "Split by", "One result per value of this column.", READING, repeatable=True
)
EACH_ROW = Option(
    "each_row", SWITCH, "Each row on its own", "Each row of counts is a segment.", READING
)
MISSING = Option(
    "missing",
    choice(drop="Leave it out", event="An event", non_event="A non-event"),
    "A blank outcome is",
    "What a blank outcome is.",
    READING,
)
WHERE = Option(
    "where",
    Kind("TEST", lambda value, _: value, typed=_typed_filters),
    "Keep rows where",
    "Keep rows where COLUMN=VALUE or COLUMN!=VALUE.",
    READING,
    repeatable=True,
)
SHEET = Option("sheet", text("SHEET"), "Sheet", "An Excel sheet's name or number.", READING)
ENCODING = Option(
    "encoding",
    text("NAME"),
    "Encoding",
    "A text file's encoding, if not UTF-8, UTF-16 or Windows-1252.",
    READING,
)
ORDER = Option(
    "order", COLUMN, "Order", "The column of dates or numbers that puts the rows in order.", READING
)

# Each bundle has the keys of the TypedDict of the same name, which analyses take as **keywords.
SOURCE_OPTIONS: tuple[Option[Any], ...] = WHERE, SHEET, ENCODING
OUTCOME_OPTIONS: tuple[Option[Any], ...] = OUTCOME, EVENT, EVENTS, MISSING, *SOURCE_OPTIONS
DATA_OPTIONS: tuple[Option[Any], ...] = BY, EACH_ROW, TRIALS, *OUTCOME_OPTIONS
