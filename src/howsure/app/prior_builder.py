"""The boxes that build a prior, for someone who does not know prior text."""

import re
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import howsure
from howsure.app import typed
from howsure.app.fields import PRIOR, Field, FormValues, NotReadyError
from howsure.display import html
from howsure.display.chart import Curve, Marker
from howsure.errors import InputError
from howsure.parsing import exact_text, parse_positive, parse_probability, percent_text

_PICTURE_WIDTH = 3.4
_KINDS = {
    "none": "Nothing (no prior)",
    "mean": "A rate, and how sure we are",
    "history": "Earlier counts",
    "range": "A likely range",
    "text": "Something else, as text",
}


def _box(name: str, label: str, *kinds: str, **rest: Any) -> Field:
    return Field(f"prior_{name}", label, PRIOR, when=("prior_kind", kinds), **rest)


_MEAN = _box("mean", "Expected rate", "mean", unit="%", half=True)
_STRENGTH = _box("strength", "Worth", "mean", unit="trials", half=True)
_COUNTS = _box("counts", "Earlier events and trials", "history", help="Such as 5/6 or 5 of 6.")
_WEIGHT = _box("weight", "Weight of an earlier trial", "history", unit="%", default="100")
_LOW = _box("low", "From", "range", unit="%", half=True)
_HIGH = _box("high", "To", "range", unit="%", half=True)
_INSIDE = _box(
    "inside",
    "Chance that it is in that range",
    "range",
    unit="%",
    default="90",
    help="For “under 5%”, fill in only the second end.",
)
_TEXT = _box("text", "Prior", "text", help="Such as jeffreys, or studies(23/107, 12/44, 19/51).")
_DOUBT = _box("doubt", "Doubt that this applies", *list(_KINDS)[1:], unit="%", default="0")
_ONE_SIDED = re.compile(
    r"(?:(under|below|less than|at most|<=?)|over|above|more than|at least|>=?)"
)


def fields(plain: Field) -> list[Field]:
    """The fields that take the place of one box for prior text."""
    pooled = {"pooled": "Segments borrow from each other"} if "pooled" in plain.help else {}
    kind = Field("prior_kind", plain.label, PRIOR, "choice", default="none", when=plain.when)
    boxes = _MEAN, _STRENGTH, _COUNTS, _WEIGHT, _LOW, _HIGH, _INSIDE, _TEXT, _DOUBT
    kind = replace(kind, choices=_KINDS | pooled)
    return [replace(each, option=plain.option) for each in (kind, *boxes)]


def prior_text(values: FormValues) -> str | None:
    kind = values["prior_kind"]
    if kind in ("none", "pooled"):
        return None if kind == "none" else kind
    if kind == "mean":
        if _ONE_SIDED.match(_MEAN.text(values).lower()):
            raise NotReadyError(f"For a bound, choose “{_KINDS['range']}”.", option="prior_kind")
        mean, worth = _rate(_MEAN, values), _STRENGTH.read(values, parse_positive)
        text = f"beta(mean={percent_text(mean)}, strength={exact_text(worth)})"
    elif kind == "history":
        earlier = _COUNTS.read(values, lambda text, _: typed.counts(text))
        weight = _rate(_WEIGHT, values, ends=True)
        weighted = f", weight={percent_text(weight)}" * (weight < 1)
        text = f"history({earlier.events}/{earlier.trials}{weighted})"
    elif kind == "range":
        low, high = _range(values)
        start, end, inside = map(percent_text, (low, high, _rate(_INSIDE, values)))
        text = f"between({start}, {end}, prob={inside})"
        if low == 0:
            text = f"guess(mode=0%, below={end}, prob={inside})"
        elif high == 1:
            text = f"guess(mode=100%, above={start}, prob={inside})"
    else:
        text = _TEXT.read(values, lambda text, _: text)
    doubt = _DOUBT.text(values) and _rate(_DOUBT, values, ends=True)
    return f"robust({text}, doubt={percent_text(doubt)})" if doubt else text


def picture(values: FormValues) -> str:
    """The HTML of the prior as a small chart, with the range that was typed marked on it."""
    text = prior_text(values)
    if text is None or text == "pooled":
        return ""
    return _picture(text, _range(values) if values["prior_kind"] == "range" else ())


@lru_cache(64)
def _picture(text: str, ends: tuple[float, ...]) -> str:
    chart = howsure.prior(text).view().charts()[0]
    layers = [replace(layer, label="") for layer in chart.layers]
    marks = [Marker(end, f"You typed {percent_text(end)}") for end in ends if 0 < end < 1]
    if marks:
        # The chart's own interval would be taken for the range.
        layers = [layer for layer in layers if isinstance(layer, Curve)]
    alt = " ".join([chart.alt, *(f"{mark.label}." for mark in marks)])
    small = replace(chart, title="", y=replace(chart.y, label=""), layers=layers + marks, alt=alt)
    return str(html.parts().charts([small], _PICTURE_WIDTH))


def _range(values: FormValues) -> tuple[float, float]:
    """A blank end is open, and 'under 5%' may be typed in either box."""
    ends = {}
    for box in _LOW, _HIGH:
        text = box.text(values).lower()
        words = _ONE_SIDED.match(text)
        side = box if not words else _HIGH if words[1] else _LOW
        if text:
            ends[side.key] = _rate(box, {box.key: text[words.end() if words else 0 :]}, ends=True)
    low, high = ends.get(_LOW.key, 0.0), ends.get(_HIGH.key, 1.0)
    if (low, high) == (0, 1):
        raise NotReadyError("Give one end of the range, or both.", option=_HIGH.key)
    if low >= high:
        raise InputError(f"“To” must be above {percent_text(low)}.", option=_HIGH.key)
    return low, high


def _rate(box: Field, values: FormValues, *, ends: bool = False) -> float:
    parse = partial(parse_probability, ends=ends)
    return box.read(values, lambda text, name: parse(typed.percent(text), name))
