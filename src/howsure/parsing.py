"""Numbers and rates, as typed or as Python values: one reading for every interface."""

import math
import numbers
import re
from collections.abc import Iterable, Sequence
from contextlib import ContextDecorator, suppress
from decimal import Decimal
from typing import Any

from howsure.errors import InputError, quoted

Number = float | str
"""A number, or the text that the command line would take for it."""

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,4})?"
MAX_TRIALS = 10**12
MAX_NUMBER_LENGTH = 400
_GROUPED = re.compile(r"[1-9]\d{0,2}([,_ ])\d{3}(?:\1\d{3})*", re.ASCII)
_DIGITS = re.compile(r"[0-9]{1,13}")


class blame(ContextDecorator):  # noqa: N801
    """Mark an `InputError` from the block as the fault of this keyword."""

    def __init__(self, option: str) -> None:
        self._option = option

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, InputError):
            error.option = self._option


def flag(option: str) -> str:
    """A keyword as the command line spells it. A phrase is left as it is."""
    return f"--{option.replace('_', '-')}" if option.isidentifier() else option


def exact_text(number: float) -> str:
    """The shortest text that reads back as this float."""
    return repr(float(number)).removesuffix(".0")


def percent_text(rate: float) -> str:
    """A rate as people type it, which reads back as the same float."""
    if 0 < abs(rate) < 1e-15:
        return exact_text(rate)
    return f"{Decimal(repr(float(rate))).scaleb(2).normalize():f}%"


def parse_number(value: object, what: str, *, percent: bool = False) -> float:
    """A finite number. `what` is its keyword, or a phrase for the message."""
    number = math.nan
    if isinstance(value, str) and len(value) <= MAX_NUMBER_LENGTH:
        text = value.strip().replace("\N{MINUS SIGN}", "-")
        text = re.sub("[,_ ]", "", text) if _GROUPED.fullmatch(text) else text
        found = re.fullmatch(rf"({NUMBER})\s*(%?)", text, re.ASCII)
        if found and (percent or not found[2]):
            # Shifting the decimal point gives 99.9% the very float that 0.999 is.
            number = float(Decimal(found[1]).scaleb(-2) if found[2] else found[1])
    elif isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        with suppress(OverflowError, ValueError):
            number = float(value)
    if not math.isfinite(number):
        example = "a fraction such as 0.02, or a percentage such as 2%" if percent else "a number"
        comma = " Use a point for decimals." if isinstance(value, str) and "," in value else ""
        raise InputError(
            f"Cannot read {quoted(value)} for {flag(what)}. Give {example}.{comma}", option=what
        )
    return number


def parse_positive(value: object, what: str) -> float:
    number = parse_number(value, what)
    if number <= 0:
        raise InputError(f"{_subject(what)} is {quoted(value)}, but must be above 0.", option=what)
    return number


def parse_probability(value: object, what: str, *, ends: bool = False) -> float:
    """A rate or probability, as 0.02 or 2%. With `ends`, 0 and 1 are allowed too."""
    number = parse_number(value, what, percent=True)
    if 0 < number < 1 or (ends and number in (0, 1)):
        return number
    span = "from 0 to 1 (100%)" if ends else "above 0 and below 1 (100%)"
    raise InputError(
        f"{_subject(what)} must be {span}, not {quoted(value)}.{_percent_hint(value, number)}",
        option=what,
    )


def parse_difference(value: object, what: str) -> float:
    """A difference between two rates, which may be negative."""
    number = parse_number(value, what, percent=True)
    if -1 < number < 1:
        return number + 0.0
    raise InputError(
        f"{_subject(what)} must be between -1 and 1 (-100% and 100%), not {quoted(value)}."
        f"{_percent_hint(value, number)}",
        option=what,
    )


def parse_whole(value: object, what: str, *, least: int = 0, most: int = MAX_TRIALS) -> int:
    whole = int(value) if isinstance(value, str) and _DIGITS.fullmatch(value) else value
    if type(whole) is int and least <= whole <= most:
        return whole
    number = parse_number(value, what)
    # 1.000 is a thousand in half the world, and one in the other half.
    ambiguous = isinstance(value, str) and re.fullmatch(r"\s*[1-9]\d{0,2}\.000\s*", value)
    if ambiguous or number != math.floor(number) or not least <= number <= most:
        raise InputError(
            f"{_subject(what)} must be a whole number from {least:,} to {most:,}, with no decimal "
            f"point, not {quoted(value)}.",
            option=what,
        )
    return int(number)


def parse_choice(value: object, what: str, choices: Sequence[str]) -> str:
    if isinstance(value, str) and value.strip().lower() in choices:
        return value.strip().lower()
    raise InputError(
        f"{_subject(what)} must be {' or '.join(choices)}, not {quoted(value)}.", option=what
    )


def each_of(values: object) -> list[Any]:
    """The items of a sequence or of comma-separated text. A lone value is one item."""
    if values is None:
        return []
    if isinstance(values, str):
        return [item for item in values.split(",") if item.strip()]
    if not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        return [values]
    if isinstance(values, range) and len(values[:100_001]) > 100_000:
        raise InputError(f"{quoted(values)} has over 100,000 values. Give fewer.")
    return [item for one in values for item in (each_of(one) if isinstance(one, str) else [one])]


def _subject(what: str) -> str:
    """For the start of a sentence. A prior's name, as in "beta's mean", keeps its spelling."""
    return what[0].upper() + what[1:] if what.startswith(("the ", "a ")) else flag(what)


def _percent_hint(value: object, number: float) -> str:
    if 1 <= abs(number) < 100 and "%" not in str(value):
        return f" Did you mean {number:g}%?"
    return " For example: 0.02 or 2%."
