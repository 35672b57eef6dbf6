"""The options that several commands share. Values stay text: the library reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from howsure.errors import InputError

QUESTION = Group("Options", sort_key=1)
READING = Group("Reading a file", sort_key=2)
OUTPUT = Group("Output", sort_key=3)


def option(about: str, value: str | None = None, group: Group = QUESTION) -> Parameter:
    """An option that takes a `value`, such as RATE, or else a switch."""
    return Parameter(
        help=about, metavar=value, group=group, allow_leading_hyphen=bool(value), json_list=False
    )


def argument(about: str) -> Parameter:
    return Parameter(help=about, json_list=False)


Data = Annotated[
    str,
    argument(
        "Counts such as 7/400, or a CSV, TSV, Parquet, JSON Lines or Excel file; - for "
        "standard input."
    ),
]
Claim = Annotated[str, option('Such as "p < 2%", "p > 0.9" or "45% < p < 55%".', "CLAIM")]
OneSidedClaim = Annotated[str, option('Such as "p < 2%" or "p > 0.9".', "CLAIM")]
Prior = Annotated[
    str | None,
    option(
        'What was known before, such as "beta(3, 97)" or "history(5/6)". See: howsure prior --help',
        "PRIOR",
    ),
]
Gate = Annotated[
    bool,
    option("Exit with 0 only if all is supported, 4 if anything is refuted, else 3.", group=OUTPUT),
]
Level = Annotated[str | None, option("The chance that an interval holds. Default: 95%.", "CHANCE")]
Interval = Annotated[
    str | None, option("central (the default), or hdi for highest density.", "KIND")
]
By = Annotated[
    list[str] | None, option("One result per value of this column. Repeatable.", "COLUMN", READING)
]
EachRow = Annotated[bool, option("Each row of counts is a segment.", group=READING)]
At = Annotated[
    list[str] | None, option("True rates to give the chance of support at, such as 1%,2%.", "RATES")
]
Better = Annotated[
    str | None, option("Whether a higher (the default) or lower rate is better.", "SIDE")
]
Margin = Annotated[
    str | None,
    option(
        "How much better than the control a group must be. Negative: how much worse it may be.",
        "RATE",
    ),
]
ControlPrior = Annotated[str | None, option("A prior for the control alone.", "PRIOR")]
TrialsColumn = Annotated[
    str | None, option("The column of trial counts, if not named 'trials'.", "COLUMN", READING)
]


@Parameter(name="*")
@dataclass(kw_only=True)
class Sureness:
    tau: Annotated[
        str | None,
        option(
            "How sure is sure enough: a chance, or confirmatory (95%, the default), balanced "
            "(90%) or diagnostic (80%).",
            "CHANCE",
        ),
    ] = None
    cost_wrong_support: Annotated[
        str | None,
        option("The cost of acting on a false claim. With the next, it sets tau.", "COST"),
    ] = None
    cost_missed_support: Annotated[
        str | None, option("The cost of holding back on a true claim.", "COST")
    ] = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Rows:
    where: Annotated[
        list[str] | None,
        option("Keep rows where COLUMN=VALUE or COLUMN!=VALUE. Repeatable.", "TEST", READING),
    ] = None
    sheet: Annotated[str | None, option("An Excel sheet's name or number.", "SHEET", READING)] = (
        None
    )
    encoding: Annotated[
        str | None,
        option("A text file's encoding, if not UTF-8, UTF-16 or Windows-1252.", "NAME", READING),
    ] = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Events(Rows):
    event: Annotated[
        list[str] | None,
        option(
            "The outcome that counts as an event, if not 1, true or yes. Repeatable.",
            "VALUE",
            READING,
        ),
    ] = None
    events: Annotated[
        str | None, option("The column of event counts, if not named 'events'.", "COLUMN", READING)
    ] = None
    missing: Annotated[
        str | None, option("What a blank outcome is: drop, event or non-event.", "RULE", READING)
    ] = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Outcomes(Events):
    outcome: Annotated[
        str | None, option("The column with one outcome per row.", "COLUMN", READING)
    ] = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Reading(Outcomes):
    trials: TrialsColumn = None
    by: By = None
    each_row: EachRow = False


def one_or_all(words: Sequence[str]) -> str | list[str]:
    """A lone word may be a file. Several are typed data."""
    if not words:
        raise InputError("No data were given. Type them, or name a file; --help shows examples.")
    return words[0] if len(words) == 1 else list(words)


def given(*bundles: object, **options: Any) -> dict[str, Any]:
    """The options that were typed, as keywords for the library."""
    for bundle in bundles:
        options |= vars(bundle) if bundle else {}
    return {
        name: value for name, value in options.items() if value is not None and value is not False
    }
