"""What a page asks for, and how its answers become a call to the library."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from howsure.errors import InputError

MAX_TEXT_LENGTH = 20_000
_REQUIRED = "claim", "baseline"
_ONLY_FOR_THE_FORM = "design", "rule"

Values = Mapping[str, str]


@dataclass(frozen=True)
class Field:
    key: str
    """The library's keyword, unless the page's `data` or the prior builder reads it."""
    label: str
    default: str = ""
    help: str = ""
    kind: Literal["text", "lines", "choice", "several", "percent"] = "text"
    choices: Mapping[str, str] = field(default_factory=dict)
    slider: tuple[float, float, float] = (0, 100, 1)
    """For a percentage: the least, the most and the step."""
    when: tuple[str, Sequence[str]] | None = None
    """Shown and used only while that other field has one of these values."""
    half: bool = False

    def is_active(self, values: Values) -> bool:
        return self.when is None or values[self.when[0]] in self.when[1]


def prior_builder(*, pooled: bool = False) -> tuple[Field, ...]:
    kinds = {
        "none": "Nothing (no prior)",
        "mean": "A rate, and how sure we are",
        "history": "Earlier counts",
        "range": "A likely range",
        "text": "Something else, as text",
    } | ({"pooled": "Segments borrow from each other"} if pooled else {})

    def on(*chosen: str) -> tuple[str, Sequence[str]]:
        return "prior_kind", chosen

    return (
        Field("prior_kind", "What was known before", "none", kind="choice", choices=kinds),
        Field("prior_mean", "Expected rate", "3%", when=on("mean"), half=True),
        Field("prior_strength", "Worth, in trials", "100", when=on("mean"), half=True),
        Field("prior_counts", "Earlier events/trials", "5/6", when=on("history")),
        Field(
            "prior_weight", "Weight of an earlier trial", "100", kind="percent", when=on("history")
        ),
        Field("prior_low", "From", "1%", when=on("range"), half=True),
        Field("prior_high", "To", "6%", when=on("range"), half=True),
        Field(
            "prior_inside",
            "Chance that it is in that range",
            "90",
            kind="percent",
            slider=(50, 99, 1),
            when=on("range"),
        ),
        Field(
            "prior_text",
            "Prior",
            "beta(3, 97)",
            "Such as jeffreys, or studies(23/107, 12/44, 19/51).",
            when=on("text"),
        ),
        Field(
            "prior_doubt",
            "Doubt that this applies",
            "0",
            kind="percent",
            slider=(0, 90, 5),
            when=on("mean", "history", "range", "text"),
        ),
    )


def prior_text(values: Values) -> str | None:
    values = {
        **values,
        **{key: _percent(values[key]) for key in ("prior_weight", "prior_inside", "prior_doubt")},
    }
    weight = "" if values["prior_weight"] == "100%" else ", weight={prior_weight}"
    text = {
        "mean": "beta(mean={prior_mean}, strength={prior_strength})",
        "history": f"history({{prior_counts}}{weight})",
        "range": "between({prior_low}, {prior_high}, prob={prior_inside})",
        "text": "{prior_text}",
        "pooled": "pooled",
    }.get(values["prior_kind"])
    if text is None:
        return None
    if values["prior_doubt"] not in ("%", "0%") and values["prior_kind"] != "pooled":
        text = f"robust({text}, doubt={{prior_doubt}})"
    return text.format_map(values)


@dataclass(frozen=True)
class Page:
    name: str
    """The command's name."""
    label: str
    question: str
    typed: Sequence[Field]
    """The fields that an uploaded file takes the place of."""
    data: Callable[[Values], dict[str, Any]]
    """Those fields as keywords. Never as plain text, which the library might take for a path."""
    fields: Sequence[Field]
    more: Sequence[Field]
    prior: Sequence[Field]
    examples: Mapping[str, Values]
    """The page opens on the first."""
    columns: Sequence[str] = ()
    """The pickers for an uploaded file. Without any, the page takes no file."""

    @property
    def all_fields(self) -> list[Field]:
        return [*self.typed, *self.fields, *self.prior, *self.more]

    def opening_values(self, query: Values) -> dict[str, str]:
        """What a link's query asks for, or else the first example."""
        is_bare = not any(each.key in query for each in self.all_fields)
        given = next(iter(self.examples.values())) if is_bare else query
        return {each.key: given.get(each.key, each.default) for each in self.all_fields}

    def has_an_examples_prior(self, values: Values) -> bool:
        """Such a prior is about the example's rate, and must not be applied to a visitor's file."""
        return any(
            all(values[each.key] == example.get(each.key, each.default) for each in self.prior)
            for example in self.examples.values()
        )

    def keywords(self, values: Values) -> dict[str, Any]:
        """The library's keywords, apart from the data."""
        for each in self.all_fields:
            if len(values[each.key]) > MAX_TEXT_LENGTH:
                raise InputError(
                    f"'{each.label}' has over {MAX_TEXT_LENGTH:,} characters, the most that the "
                    "app takes.",
                    option=each.key,
                )
        keywords = {
            each.key: (_percent if each.kind == "percent" else str.strip)(values[each.key])
            for each in (*self.fields, *self.more)
            if each.is_active(values)
            and (values[each.key].strip() or each.key in _REQUIRED)
            and each.key not in _ONLY_FOR_THE_FORM
        }
        if "cost_wrong_support" in keywords or "cost_missed_support" in keywords:
            keywords.pop("tau", None)
        prior = prior_text(values) if self.prior else None
        return keywords if prior is None else keywords | {"prior": prior}


def _percent(typed: str) -> str:
    return typed.strip().removesuffix("%") + "%"
