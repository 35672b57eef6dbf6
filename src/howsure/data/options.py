"""The data options that every command shares. Quick to import: no dataframe library is needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict

from howsure.data.conditions import Condition, parse_conditions
from howsure.errors import InputError
from howsure.options import (
    COLUMN,
    READING,
    SAMPLING,
    SWITCH,
    InMemory,
    Kind,
    Option,
    Typed,
    as_typed,
    choice,
    text,
    whole,
)
from howsure.parsing import flag

Names: TypeAlias = str | Sequence[str]
Value: TypeAlias = str | bool | int | float
Values: TypeAlias = Value | Sequence[Value]
Where: TypeAlias = str | Sequence[str] | Mapping[str, Any]


class SourceOptions(TypedDict, total=False):
    """Which rows to read."""

    where: Where | None
    totals: str | None
    sheet: str | int | None
    header: int | None
    encoding: str | None


class OutcomeOptions(SourceOptions, total=False):
    """What counts as an event."""

    outcome: Names | None
    event: Values | None
    non_event: Values | None
    events: str | None
    non_events: str | None
    percent: str | None
    missing: str | None


class SamplingOptions(TypedDict, total=False):
    """How the trials were collected."""

    item: str | None
    any_of: int | None
    all_of: int | None
    cluster: str | None
    weight: str | None
    strata: str | None
    size: str | None
    truth: str | None
    independent: bool


class DataOptions(OutcomeOptions, SamplingOptions, total=False):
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
    """The options that were set. An outcome of 0 or False is one of them."""
    # An iterator could be gone through only once.
    values = {k: list(v) if isinstance(v, Iterator) else v for k, v in options.items()}
    return {
        name: value
        for name, value in values.items()
        if as_list(value) and (value is not False or name in ("event", "non_event"))
    }


def _parse_outcome(value: object, option: str) -> str:
    if not str(value).strip():
        raise InputError(
            f"{flag(option)} is blank. Give a value from the outcome column, or say what a blank "
            "is with --missing."
        )
    return str(value)


def _typed_outcomes(values: object) -> Typed:
    return as_typed([str(value) for value in as_list(values)])


def _conditions(where: object) -> list[Condition]:
    parts = [where] if isinstance(where, Mapping) else as_list(where)
    return [condition for part in parts for condition in WHERE.read(part)]


def _typed_conditions(where: object) -> Typed:
    try:
        conditions = _conditions(where)
        texts = [str(condition) for condition in conditions]
        # A column's name may hold what would be read back as the operator.
        return as_typed(texts) if _conditions(texts) == conditions else InMemory()
    except InputError:
        return InMemory()


_OUTCOME_VALUE = Kind("VALUE", _parse_outcome, typed=_typed_outcomes)

OUTCOME = Option("outcome", COLUMN, "Outcome", "The column with one outcome per row.", READING)
EVENT = Option(
    "event",
    _OUTCOME_VALUE,
    "Counts as an event",
    "The outcome that counts as an event, if not 1, true or yes.",
    READING,
    repeatable=True,
)
NON_EVENT = Option(
    "non_event",
    _OUTCOME_VALUE,
    "Counts as a non-event",
    "An outcome that is no event. With it, any value that is neither stops the run.",
    READING,
    repeatable=True,
)
EVENTS = Option(
    "events", COLUMN, "Events", "The column of event counts, if not named 'events'.", READING
)
TRIALS = Option(
    "trials", COLUMN, "Trials", "The column of trial counts, if not named 'trials'.", READING
)
NON_EVENTS = Option(
    "non_events",
    COLUMN,
    "Non-events",
    "The column of non-event counts, in place of --trials.",
    READING,
)
PERCENT = Option(
    "percent",
    COLUMN,
    "Percent",
    "The column of events as a percentage of trials, in place of --events.",
    READING,
)
TOTALS = Option(
    "totals",
    choice(drop="Leave them out", keep="Count them"),
    "Rows that may be totals",
    "What to do with rows that may be totals of the others.",
    READING,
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
    Kind("TEST", lambda value, _: parse_conditions(value), typed=_typed_conditions),
    "Keep rows where",
    "Keep rows where COLUMN=VALUE or COLUMN!=VALUE. Numbers and dates also take <, <=, > and >=.",
    READING,
    repeatable=True,
)
SHEET = Option("sheet", text("SHEET"), "Sheet", "An Excel sheet's name or number.", READING)
HEADER = Option(
    "header",
    whole("row", least=0),
    "Header row",
    "The number of the row with the column names. With 0 there is none, and they are 1, 2, ...",
    READING,
)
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

ITEM = Option(
    "item",
    COLUMN,
    "Item tried several times",
    "The column of items, each tried several times. Outcomes may be partial credit, from 0 to 1.",
    SAMPLING,
)
ANY_OF = Option(
    "any_of",
    whole("tries"),
    "Any of this many tries",
    "With --item: the chance of an event in at least one of this many tries (pass@k).",
    SAMPLING,
)
ALL_OF = Option(
    "all_of",
    whole("tries"),
    "All of this many tries",
    "With --item: the chance of an event in every one of this many tries (pass^k).",
    SAMPLING,
)
CLUSTER = Option(
    "cluster",
    COLUMN,
    "Trials grouped by",
    "The column of groups that trials come in, such as users, cards, days or batches.",
    SAMPLING,
)
WEIGHT = Option(
    "weight", COLUMN, "Weight", "The column of sampling weights, or of amounts of money.", SAMPLING
)
STRATA = Option(
    "strata",
    COLUMN,
    "Sampled separately from each",
    "The column of strata, each sampled on its own. Without --size, rows with a blank outcome "
    "are the unchecked rest.",
    SAMPLING,
)
SIZE = Option(
    "size",
    COLUMN,
    "Size of the stratum",
    "With --strata: the column that says how many the stratum holds in all.",
    SAMPLING,
)
TRUTH = Option(
    "truth",
    COLUMN,
    "True outcome",
    "The column with the true outcome on some rows, where --outcome is a judge's call on all.",
    SAMPLING,
)
WITHIN = Option(
    "within",
    COLUMN,
    "Compare within each",
    "The column whose mix differs between the groups. Each is standardised to the mix of all.",
    SAMPLING,
)
INDEPENDENT = Option(
    "independent",
    SWITCH,
    "The trials are independent",
    "The trials are independent, whatever the columns suggest. Turns off the checks on the rows.",
    SAMPLING,
)

# Each bundle has the keys of the TypedDict of the same name, which analyses take as **keywords.
SOURCE_OPTIONS: tuple[Option[Any], ...] = WHERE, TOTALS, SHEET, HEADER, ENCODING
OUTCOME_OPTIONS: tuple[Option[Any], ...] = (
    *(OUTCOME, EVENT, NON_EVENT, EVENTS, NON_EVENTS, PERCENT, MISSING),
    *SOURCE_OPTIONS,
)
SAMPLING_OPTIONS: tuple[Option[Any], ...] = (
    *(ITEM, ANY_OF, ALL_OF, CLUSTER, WEIGHT),
    *(STRATA, SIZE, TRUTH, INDEPENDENT),
)
DATA_OPTIONS: tuple[Option[Any], ...] = BY, EACH_ROW, TRIALS, *OUTCOME_OPTIONS, *SAMPLING_OPTIONS


@dataclass(frozen=True)
class Reading:
    """DATA_OPTIONS and --within, parsed. What was given, as it was given, is in `Origin`."""

    where: tuple[Condition, ...] = ()
    totals: str | None = None
    sheet: str | None = None
    header: int | None = None
    encoding: str | None = None
    outcome: str | None = None
    event: tuple[str, ...] = ()
    non_event: tuple[str, ...] = ()
    events: str | None = None
    non_events: str | None = None
    percent: str | None = None
    trials: str | None = None
    missing: str | None = None
    by: tuple[str, ...] = ()
    each_row: bool = False
    item: str | None = None
    any_of: int | None = None
    all_of: int | None = None
    cluster: str | None = None
    weight: str | None = None
    strata: str | None = None
    size: str | None = None
    truth: str | None = None
    within: str | None = None
    independent: bool = False

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Reading":
        """Other keywords are left to the caller."""
        return cls(
            **{
                option.name: _parsed(option, given[option.name])
                for option in (*DATA_OPTIONS, WITHIN)
                if given.get(option.name) is not None
            }
        )


def one_column(option: str, name: object) -> str:
    if isinstance(name, list):
        raise InputError(f"{flag(option)} takes one column's name, not a list.", option=option)
    return str(name)


def _parsed(option: Option[Any], value: object) -> Any:
    if option is WHERE:
        return tuple(_conditions(value))
    if option.repeatable:
        return tuple(map(option.read, as_list(value)))
    if option is MISSING:
        value = str(value).replace("_", "-")
    return option.read(one_column(option.name, value) if option.kind is COLUMN else value)
