"""The data options that every command shares. Quick to import: no dataframe library is needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from howsure.errors import InputError, nearest_hint, quoted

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


def listed(given: object) -> list[Any]:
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
        if listed(value) and (value is not False or name == "event")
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
