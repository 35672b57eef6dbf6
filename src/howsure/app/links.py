"""A page's address holds its form. This opens such links, and makes them for next steps."""

import re
from contextlib import suppress
from urllib.parse import urlencode

from howsure.app import typed
from howsure.app.fields import DATA, Field, FormValues
from howsure.app.pages import Page, page_named
from howsure.call import Blank, Call
from howsure.counts import Counts
from howsure.data.options import as_list
from howsure.errors import InputError
from howsure.parsing import NUMBER, each_of, exact_text

FORMAT = {"v": "2"}
"""In every link. One without it was made by howsure 0.1."""

_IN_PERCENT_IN_0_1 = {"tau", "level", "power", "threshold"}
_IN_PERCENT_IN_0_1 |= {"prior_weight", "prior_inside", "prior_doubt"}
_FRACTIONS_IN_0_1 = {"margin", "equivalent", "baseline", "at", "futility", "max_false_support"}
_FRACTIONS_IN_0_1 |= {"prior_mean", "prior_low", "prior_high"}
_DEFAULTS_IN_0_1 = {"prior_mean": "3%", "prior_strength": "100", "prior_counts": "5/6"}
_DEFAULTS_IN_0_1 |= {"prior_low": "1%", "prior_high": "6%", "prior_text": "beta(3, 97)"}
_PAGE_DEFAULTS_IN_0_1 = {
    "plan": {"allow": "0", "power": "80", "trials": "100", "looks": "10, 20, 30"},
    "plan_compare": {"power": "80", "trials": "1000"},
    "score": {"threshold": "25", "cost_false_positive": "1", "cost_false_negative": "3"},
}


def address(page: Page, values: FormValues) -> str:
    return "?" + urlencode({"page": page.slug, **FORMAT, **values})


def example_values(page: Page, name: str) -> dict[str, str]:
    """`example` lists the fields that the visitor has not yet made their own."""
    values = {key: text for key, text in page.examples[name].items() if key in page.fields}
    return values | {"example": " ".join(values)}


def opening_values(page: Page, query: FormValues) -> dict[str, str]:
    """What a link asks for, with the values that it carries for other pages."""
    values = {key: text for key, text in query.items() if key not in ("page", *FORMAT)}
    if not FORMAT.keys() & query.keys():
        if values.keys() & {"data", "design", "rule", "at", "trials", *page.fields}:
            return _from_0_1(page, values)
        return example_values(page, next(iter(page.examples))) if page.examples else {}
    if "count" in page.fields and values.get("batches") and not values.get("count"):
        with suppress(InputError):
            if isinstance(batches := typed.batches(values["batches"]), Counts):
                values["count"] = str(batches.event_counts.sum())
                values["size"] = str(batches.trial_counts.sum())
    if "groups" in page.fields and values.get("groups", "") in ("", values.get("summed")):
        values |= _summed_groups(values.get("batches", ""))
    if "batches" in page.fields and values.get("count") and values.get("size"):
        values.setdefault("batches", f"{values['count']}/{values['size']}")
    carried = {
        each.name for key, each in page.fields.items() if values.get(key) and not each.is_column
    }
    # The first way of asking goes unnamed in a link, so another is picked only in its absence.
    is_first = any(way[1] in carried for way in list(page.designs.values())[:1])
    return values if is_first else page.design_for(carried) | values


def _summed_groups(batches: str) -> dict[str, str]:
    """Each group's totals. The copy in `summed` tells later whether the visitor changed them."""
    with suppress(InputError):
        if batches.strip() and isinstance(named := typed.batches(batches), dict):
            lines = (
                f"{name}={sum(events for events, _ in pairs)}/{sum(trials for _, trials in pairs)}"
                for name, pairs in named.items()
            )
            return dict.fromkeys(["groups", "summed"], "\n".join(lines))
    return {}


def next_step(call: Call, *, is_example: bool) -> tuple[str, str]:
    """The words and the address of a link to the page for `call`, filled in."""
    page = page_named(call.name)
    values: dict[str, str] = {}
    for name, given in call.arguments.items():
        texts = [exact_text(each) if isinstance(each, float) else each for each in as_list(given)]
        # A blank for the visitor's own data stays empty, apart from the counts that are known.
        if isinstance(texts[0], Blank) and "/" not in texts[0]:
            continue
        if page.data and name == page.data.name:
            values |= _typed_data(page, "\n".join(texts), is_blank=isinstance(texts[0], Blank))
        elif name == "prior":
            values |= {"prior_kind": "text", "prior_text": str(given)}
        elif given is True and (field := page.field_of(name)):
            values[field.key] = "yes"
        elif field := page.field_of(name):
            values[field.key] = _as_in_box(field, [str(each) for each in texts])
    values |= page.design_for(call.arguments)
    marked = {"example": " ".join(values)} if is_example else {}
    is_for_counts = page.data and isinstance(call.arguments.get(page.data.name), Blank)
    words = "Enter your data" if is_for_counts else page.question
    return f"{page.label}: {words}", address(page, values | marked)


def _typed_data(page: Page, text: str, *, is_blank: bool = False) -> dict[str, str]:
    if "count" not in page.fields:
        return {page.section(DATA)[0].key: text}
    pair = [*re.split(r"/|\sof\s|\sin\s", text, maxsplit=1), ""][:2]
    if is_blank:
        pair = [each if each.isdecimal() else "" for each in pair]
    return {key: each for key, each in zip(("count", "size"), pair, strict=True) if each}


def _as_in_box(field: Field, texts: list[str]) -> str:
    """Values as the library takes them, where a bare number is a fraction."""
    if field.is_percent:
        texts = [_as_percent(each.strip()) for each in each_of(texts)]
    return (", " if field.control == "list" else "\n").join(texts)


def _as_percent(text: str) -> str:
    number = typed.in_percent(text) if re.fullmatch(NUMBER, text) else text.removesuffix("%")
    if not re.fullmatch(NUMBER, number):
        return text
    # Under 1, the sign is what tells it from a fraction.
    return number + "%" * (0 < abs(float(number)) < 1)


def _from_0_1(page: Page, given: FormValues) -> dict[str, str]:
    defaults = _DEFAULTS_IN_0_1 if "prior_kind" in given else {}
    old = {**defaults, **_PAGE_DEFAULTS_IN_0_1.get(page.name, {}), **given}
    if old.get("design") == "trials":
        old.pop("allow", None)
    uses_costs = old.pop("rule", "") == "costs"
    values: dict[str, str] = {}
    for key, text in old.items():
        if page.name == "plan" and key in ("count", "size"):
            continue
        if page.name == "score" and key.startswith("threshold" if uses_costs else "cost_"):
            continue
        if key in _IN_PERCENT_IN_0_1:
            text = _as_percent(text.strip().removesuffix("%") + "%") if text.strip() else ""
        elif key in _FRACTIONS_IN_0_1:
            text = ", ".join(_as_percent(each.strip()) for each in each_of(text))
        elif key == "scores":
            text = " ".join(text.split())
        elif key == "looks":
            text = ", ".join(each.strip().replace(" ", "") for each in each_of(text))
        elif key == "claim":
            text = re.sub(
                rf"(?<![\d.])(?>{NUMBER})(?!\s*%)", lambda n: f"{typed.in_percent(n[0])}%", text
            )
        if key == "data" and page.name == "compare":
            # The first group was the control, and spaces could stand inside a number.
            groups = [line.rpartition("=") for line in text.splitlines() if line.strip()]
            lines = (name + sign + re.sub(r"(?<=\d)[ _](?=\d)", "", n) for name, sign, n in groups)
            values["groups"] = "\n".join(lines)
            if groups and not old.get("control") and not old.get("file"):
                values["control"] = groups[0][0].strip()
        elif key == "data" and page.data:
            values |= _typed_data(
                page, " ".join(text.split()) if "batches" in page.fields else text
            )
        elif key in ("at", "trials", "design"):
            values[f"{page.name}_{key}"] = text
        elif text or key != "control":
            values[key] = text
    return values
