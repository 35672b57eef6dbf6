"""A page for each analysis. Its fields come from its options, and it may add examples."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import howsure
from howsure.analyses import QUESTIONS
from howsure.app import prior_builder
from howsure.app.examples import EXAMPLES
from howsure.app.fields import DATA, FILE, USUAL_FOR_A_FILE, Field, FormValues, field_for
from howsure.errors import respelled
from howsure.options import MORE, QUESTION, Option
from howsure.parsing import flag
from howsure.results.analysis import Declaration, declaration_of

_LABELS = {"plan_compare": "Plan two groups"}
_OUTPUTS = {
    "out": "a download",
    "json": "the JSON",
    "report": "the report",
    "gate": "a gate",
    "details": "“More detail”",
}
"""What stands in a sentence for an option that only the command line has."""

# The library's messages offer fractions, which a box would ask about.
_IN_PERCENT = {
    "-1 and 1 (-100% and 100%)": "-100 and 100 points",
    " 1 (100%)": " 100%",
    " For example: 0.02 or 2%.": "",
    "a fraction such as 0.02, or a percentage such as 2%": "a percentage, such as 2 or 2.5",
    '"p > 0.9"': '"p > 90%"',
}

# The boxes for typed data, by the placeholder of the analysis's data.
_TYPED = {
    "DATA": [
        Field("count", "Events", unit="events", half=True),
        Field("size", "Trials", unit="trials", half=True),
    ],
    "GROUPS": [
        Field(
            "groups",
            "Groups",
            control="lines",
            help="One to a line, as A=100/1000. Or paste columns of names, events and trials.",
        )
    ],
    "BATCHES": [
        Field(
            "batches",
            "Batches, in order",
            control="lines",
            help="Each one's own counts, as 3/500. Or paste columns of events and trials.",
        )
    ],
    "SCORES": [
        Field(
            "scores",
            "Scores",
            control="lines",
            help="Probabilities, as 0.03 or 3%. Or paste columns of scores and outcomes.",
        ),
        Field("label", "True outcomes, if known", help="One for each score, such as 1 0 0."),
    ],
}
SAME_COUNTS = "count", "size", "batches"
"""These are filled in from each other, on the way from page to page."""
# Typed labels have an event too, and typed batches that only grow must be confirmed.
_ALSO_FOR_TYPED_DATA = {
    "score": ("event", "non_event"),
    "monitor": ("independent",),
    "trend": ("independent",),
}

# Where a page can ask in several ways: each way's label, then the options that only some ways take.
_DESIGNS: dict[str, dict[str, tuple[str, ...]]] = {
    "plan": {
        "allow": ("The failures that the test may have", "allow", "false_support"),
        "power": ("Its chance of support", "power", "false_support"),
        "trials": ("A given number of trials", "trials", "allow", "false_support"),
        "looks": ("Looks along the way", "looks", "futility", "false_support"),
        "two_stage": ("Simon's two stages", "two_stage", "power", "false_support", "trials"),
        "cost": ("What trials and errors cost", "cost_trial", "batch", "trials"),
    },
    "plan_compare": {
        "power": ("The test's chance of support", "power", "at"),
        "trials": ("A given number of trials", "trials", "at"),
        "detectable": ("Both, to find what it can detect", "trials", "power"),
    },
    "monitor": {
        "claim": ("A claim about the rate", "claim", "prior"),
        "groups": ("Groups against a control", "control", "better", "margin", "split", "level"),
    },
}


@dataclass(frozen=True)
class Page:
    name: str
    """The analysis's function."""

    @property
    def slug(self) -> str:
        return self.name.replace("_", "-")

    @property
    def label(self) -> str:
        return _LABELS.get(self.name, self.name.replace("_", " ").capitalize())

    @property
    def question(self) -> str:
        return QUESTIONS[self.name]

    @property
    def examples(self) -> Mapping[str, FormValues]:
        """The page opens on the first."""
        return EXAMPLES.get(self.name, {})

    @property
    def analysis(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(howsure, self.name)
        return function

    @property
    def declaration(self) -> Declaration:
        return declaration_of(self.analysis)

    @property
    def designs(self) -> Mapping[str, tuple[str, ...]]:
        return _DESIGNS.get(self.name, {})

    @property
    def design_key(self) -> str:
        return f"{self.name}_design"

    @cached_property
    def data(self) -> Option[Any] | None:
        """The option that takes the counts or the file that the reading options are about."""
        options = self.declaration.options.values()
        return next((o for o in options if o.kind.placeholder in _TYPED or o.rereads), None)

    @cached_property
    def fields(self) -> dict[str, Field]:
        options = self.declaration.options.values()
        return {each.key: each for option in options for each in self._fields_for(option)}

    @cached_property
    def file_key(self) -> str:
        return "file" if self.data is None or self.data.is_bare else self.data.name

    @cached_property
    def subject(self) -> list[str]:
        """The fields that say what is asked about. Editing one of them ends an example."""
        required, options = self.declaration.required, self.declaration.options.values()
        names = {each.name for each in options if each.is_bare or each is self.data}
        # Another claim about an example's own data is still that example.
        names |= set() if names & required else required
        return [key for key, f in self.fields.items() if f.option and f.option.name in names]

    def field_of(self, option: str | None, values: FormValues | None = None) -> Field | None:
        """The field of this key or option; of several, the first that is in use."""
        own = [each for each in self.fields.values() if each.option and each.option.name == option]
        own = own or [each for each in self.fields.values() if option in (each.key, each.name)]
        in_use = (each for each in own if values and self.is_active(each, values))
        return next(in_use, own[0] if own else None)

    def is_active(self, field: Field, values: FormValues) -> bool:
        if field.when:
            other, shown_for = self.fields[field.when[0]], field.when[1]
            if other.text(values) not in shown_for or not self.is_active(other, values):
                return False
        return field.source != ("typed" if values.get(self.file_key) else "file")

    def section(self, name: str) -> list[Field]:
        found = [each for each in self.fields.values() if each.section == name]
        if name == FILE:
            found.sort(key=lambda each: USUAL_FOR_A_FILE.index(each.name))
        return found

    def design_for(self, options: Collection[str]) -> dict[str, str]:
        """The way of asking that fits these options best, as a value for the form."""
        fits = {key: way[1:] for key, way in self.designs.items() if way[1] in options}
        best = max(fits, key=lambda key: sum(name in options for name in fits[key]), default="")
        return {self.design_key: best} if best else {}

    def spelled(self, text: str) -> str:
        """`text` with each option under its field's label, and its choices under theirs."""
        for fractions, percents in _IN_PERCENT.items():
            text = text.replace(fractions, percents)
        if "--" not in text:
            return text
        text = re.sub(r"(--[a-z-]+) (COLUMN|FILE|NAME|VALUE|N)\b(?!=)", r"\1", text)
        for option in self.declaration.options.values():
            for word, label in option.kind.choices.items():
                text = re.sub(rf"(?<={option.flag}) {word}(?![\w-])", f" set to “{label}”", text)
        return respelled(text, self._label_of).replace("” “", "” and “")

    def _label_of(self, name: str) -> str:
        for page in self, *PAGES.values():
            if option := page.declaration.options.get(name):
                return f"“{option.label}”"
        return _OUTPUTS.get(name, flag(name))

    def _fields_for(self, option: Option[Any]) -> Iterator[Field]:
        field = field_for(option, self.name)
        if used_by := tuple(key for key, way in self.designs.items() if option.name in way[1:]):
            labels = {key: way[0] for key, way in self.designs.items()}
            label = "What to watch" if self.name == "monitor" else "Size the test by"
            yield Field(
                self.design_key, label, control="choice", default=next(iter(labels)), choices=labels
            )
            # An option that a way of asking needs is not folded away.
            if field.section == MORE and option.name != "level":
                field = replace(field, section=QUESTION)
            field = replace(field, when=(self.design_key, used_by))
        if option is self.data:
            kind = option.kind.placeholder
            for each in _TYPED.get("BATCHES" if kind == "DATA" and option.repeatable else kind, []):
                label = option.label if each.key == "batches" else each.label
                yield replace(each, label=label, section=DATA, option=option, source="typed")
            label = "Or use a file" if option.is_bare else option.label
            yield Field(self.file_key, label, DATA, "file", option=option)
        elif option.name == "prior":
            yield from prior_builder.fields(field)
        elif self.file_key != "file" and field.source == "file":
            # These are about another file than the one that goes from page to page.
            yield replace(field, key=f"{self.file_key}_{option.name}")
        elif option.name in _ALSO_FOR_TYPED_DATA.get(self.name, ()):
            yield replace(field, source="either")
        else:
            yield field


PAGES = {page.slug: page for page in map(Page, ["decide", *QUESTIONS])}
"""The first is the front page."""


def page_named(name: object) -> Page:
    return PAGES.get(str(name).replace("_", "-"), PAGES["decide"])
