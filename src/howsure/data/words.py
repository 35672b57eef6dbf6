"""Wording shared by the data layer's notes and messages."""

from collections.abc import Iterable

from howsure.errors import quoted


def some_of(values: Iterable[object], most: int = 6) -> str:
    """The first few values, quoted, and how many more there are."""
    everything = list(values)
    shown = ", ".join(map(quoted, everything[:most]))
    return shown if len(everything) <= most else f"{shown} and {len(everything) - most:,} more"


def first_line(error: BaseException) -> str:
    """What a library said, without its advice on options that our users do not have."""
    line = (getattr(error, "strerror", None) or str(error)).strip().partition("\n")[0]
    return "".join(filter(str.isprintable, line))[:160].rstrip(".") or type(error).__name__
