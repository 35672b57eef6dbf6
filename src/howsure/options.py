"""How an option is declared. The command line, the app and the repeat command all read this.

Messages and views always write an option as `--name`. Each surface respells that in its own way.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Generic, TypeAlias, TypeVar

from howsure.files import shown_name
from howsure.lazy import lazy
from howsure.parsing import (
    blame,
    flag,
    parse_choice,
    parse_difference,
    parse_positive,
    parse_probability,
    parse_whole,
)

_T_co = TypeVar("_T_co", covariant=True)

# The headings that options stand under, in order.
QUESTION, READING, SAMPLING, MORE, OUTPUT = GROUPS = (
    "The question",
    "Reading a file",
    "How the trials were collected",
    "More options",
    "Output",
)
MAX_TYPED_VALUES = 2000


@dataclass(frozen=True)
class InMemory:
    """Stands for a value that only Python takes, such as a frame."""

    python: str = "..."

    def __repr__(self) -> str:
        return self.python


Typed: TypeAlias = "str | float | InMemory | list[Typed]"
"""A value that means the same in Python and, printed, on the command line. A list is the option
repeated."""


def as_typed(value: Any) -> Typed:
    """Text, a number or a path, or a short sequence of them."""
    if isinstance(value, os.PathLike):
        return shown_name(value)
    if hasattr(value, "ndim") and hasattr(value, "tolist") and value.size <= MAX_TYPED_VALUES:
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple | range | set) and len(value) <= MAX_TYPED_VALUES:
        return [as_typed(each) for each in value]
    return InMemory()


@dataclass(frozen=True)
class Kind(Generic[_T_co]):
    """A kind of value: how it is parsed, and how it is printed so that it parses back."""

    placeholder: str
    """What stands for the value in help, such as RATE. Empty for a switch."""
    parse: Callable[[Any, str], _T_co]
    """From the value as given and the option's name."""
    unit: str = ""
    typed: Callable[[Any], Typed] = as_typed
    choices: Mapping[str, str] = field(default_factory=dict)
    """Where only a few words are allowed: each with its label."""


@dataclass(frozen=True, eq=False)
class Option(Generic[_T_co]):
    name: str
    """The Python keyword. The command line has hyphens for its underscores."""
    kind: Kind[_T_co]
    label: str
    """What the app calls it."""
    help: str
    group: str = QUESTION
    default: str = ""
    """As it would be typed. Empty where leaving it out means something else than a value."""
    repeatable: bool = False
    is_bare: bool = False
    """Whether the command line takes it without its name."""
    rereads: bool = False
    """Whether counts that came from a file are the same as that file with the same options."""
    stands_for: str = ""
    """The option of `count` that this is, where the analysis needs that name for another."""

    @property
    def flag(self) -> str:
        return flag(self.name)

    @property
    def is_switch(self) -> bool:
        return not self.kind.placeholder

    @property
    def explanation(self) -> str:
        default = f" Default: {self.default}." if self.default else ""
        return self.help + default + " Repeatable." * (self.repeatable and not self.is_bare)

    def typed(self, value: object) -> Typed:
        typed = self.kind.typed(value)
        if isinstance(typed, list) and not self.repeatable:
            return InMemory(repr(typed))
        return InMemory(self.name) if typed == InMemory() else typed

    def read(self, value: object) -> _T_co:
        """The parsed value, or the default in place of None."""
        if value is None and self.default:
            return self._parsed_default
        with blame(self.name):
            return self.kind.parse(value, self.name)

    def read_if_given(self, value: object) -> _T_co | None:
        return None if value is None else self.read(value)

    @lazy
    def _parsed_default(self) -> _T_co:
        return self.read(self.default)


def choice(**labels: str) -> Kind[str]:
    """One of a few words. An underscore in a keyword stands for a hyphen."""
    words = {word.replace("_", "-"): label for word, label in labels.items()}
    return Kind(
        "|".join(words), lambda value, name: parse_choice(value, name, [*words]), choices=words
    )


def text(placeholder: str) -> Kind[str]:
    return Kind(placeholder, lambda value, _: str(value))


def whole(unit: str, least: int = 1) -> Kind[int]:
    return Kind("N", lambda value, name: parse_whole(value, name, least=least), unit)


SWITCH = Kind("", lambda value, _: bool(value), typed=bool)
COLUMN, FILE = text("COLUMN"), text("FILE")
CHANCE = Kind("CHANCE", parse_probability, "%")
RATE = Kind("RATE", lambda value, name: parse_probability(value, name, ends=True), "%")
POINTS = Kind("DIFFERENCE", parse_difference, "points")
COST = Kind("COST", parse_positive, "cost")
TRIALS = whole("trials")
