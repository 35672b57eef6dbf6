"""The form's boxes and lists, made from the options' declarations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, TypeVar

from howsure.data.options import DATA_OPTIONS
from howsure.errors import InputError
from howsure.options import QUESTION, READING, Option
from howsure.parsing import blame

_T = TypeVar("_T")
FormValues: TypeAlias = Mapping[str, str]
"""What a form holds, by each field's key. Several values of one field are a line each."""

Widget = Literal["text", "list", "lines", "choice", "ticks", "switch", "file"]

DATA, FILE, PRIOR = "Data", "File", "Prior"
"""The parts of the form, beside the options' own groups."""

_CONTROLS: dict[str, Widget] = {"": "switch", "COLUMN": "choice", "SHEET": "choice"}
_CONTROLS |= {"VALUE": "ticks", "FILE": "file"}
USUAL_FOR_A_FILE = ["sheet", "header", "outcome", "score", "label", "event", "events", "trials"]
USUAL_FOR_A_FILE += ["order", "per", "by", "spread"]
"""In the order shown. The other options for a file are folded away."""
_FOR_A_FILE = {each.name for each in DATA_OPTIONS} | {"per", "unmatched"}
_MEANS_ANOTHER_THING_ON_EACH_PAGE = {"trials", "at"}

# Where an option's own help is about how to type it in a command.
_HELP = {
    "claim": "About the rate of events, p. Such as p < 2%, or over 90%.",
    "tau": "",
    "better": "",
    "plan_at": "Such as 1, 2, 5.",
    "plan_compare_at": "The other group's true rate. There may be several, such as 11, 12.",
    "plan_compare_trials": "",
    "power": "The power: how likely the test should be to support a true claim. 80 is usual.",
    "allow": "The most that the test may have and still pass, such as 0 or 2.",
    "looks": "Such as 10, 20, 30.",
    "threshold": "Left blank: the cheapest for the costs, or 50%.",
    "control": "The group that the others are held against.",
    "sensitivity": "The share of true events that it finds: 84, or right calls as 103/122.",
    "specificity": "The share of true non-events that it clears: 99.5, or 399/401.",
    "control_prior": "Such as history(40/400).",
    "split": "The intended shares, such as 50/50, with the control first.",
    "cost_wrong_support": "With the next, it sets how sure is sure enough.",
    "cost_missed_support": "",
    "cost_false_positive": "",
    "cost_false_negative": "",
    "baseline": "",
    "sheet": "",
    "header": "Left blank, it is found. 0 means none.",
    "missing": "",
    "totals": "",
    "where": "One to a line, such as region=north or day>=2024-01-01.",
    "also": "One to a line, such as jeffreys.",
}


class NotReadyError(InputError):
    """The visitor has a step still to take, and has done nothing wrong."""


@dataclass(frozen=True)
class Field:
    key: str
    """Its name in the form and in a link. Fields with one key share their value between pages."""
    label: str
    section: str = QUESTION
    control: Widget = "text"
    help: str = ""
    unit: str = ""
    default: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    option: Option[Any] | None = None
    """The option that this gives, alone or with other fields."""
    when: tuple[str, tuple[str, ...]] | None = None
    """Shown and used only while that other field has one of these values."""
    source: Literal["file", "typed", "either"] = "either"
    """Shown and used only while the data come from there."""
    half: bool = False
    in_use: str = ""
    """A value that other fields have settled, shown in place of this one's."""
    is_spare: bool = False
    """The file at hand has no need of it, so it is folded away."""

    @property
    def name(self) -> str:
        """Its option's name, as `count` knows it."""
        return (self.option.stands_for or self.option.name) if self.option else ""

    @property
    def is_percent(self) -> bool:
        return self.unit in ("%", "points")

    @property
    def is_column(self) -> bool:
        return self.option is not None and self.option.kind.placeholder == "COLUMN"

    @property
    def keyboard(self) -> str:
        """A phone's number pads have no minus, space or slash."""
        is_number = self.unit not in ("", "points") and not self.choices and "/" not in self.help
        return "decimal" if self.control == "text" and is_number else "text"

    def text(self, values: FormValues) -> str:
        return values.get(self.key, self.default).strip()

    def read(self, values: FormValues, parse: Callable[[str, str], _T]) -> _T:
        """For a box that must be filled in. `parse` takes its text and its name."""
        with blame(self.key):
            if not self.text(values):
                raise NotReadyError(f"Fill in “{self.label}”.")
            return parse(self.text(values), f"“{self.label}”")

    def lines(self, values: FormValues) -> list[str]:
        return [line.strip() for line in self.text(values).splitlines() if line.strip()]


def field_for(option: Option[Any], page: str) -> Field:
    kind, name = option.kind, option.stands_for or option.name
    unit = "%" if kind.placeholder.startswith(("RATE", "SCORE")) else kind.unit
    control = "choice" if kind.choices else _CONTROLS.get(kind.placeholder, "text")
    if control == "text" and option.repeatable:
        control = "list" if unit else "lines"
    is_shared = name not in _MEANS_ANOTHER_THING_ON_EACH_PAGE or option.group == READING
    key = name if is_shared else f"{page}_{name}"
    help = _HELP.get(key, option.help.replace('"', ""))
    default = option.default.removesuffix("%")
    choices = {"": "(not set)", **kind.choices} if kind.choices and not default else kind.choices
    made = Field(key, option.label, option.group, control, help, unit, default, choices, option)
    if option.group == READING or made.is_column or (name in _FOR_A_FILE and name != "trials"):
        section = FILE if name in USUAL_FOR_A_FILE else option.group
        half = name in ("events", "trials")
        return replace(made, key=f"pick_{name}", section=section, source="file", half=half)
    return made
