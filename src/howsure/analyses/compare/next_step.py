"""What would settle an undecided comparison of two groups, and the plan that sizes it."""

import math

import numpy as np
from scipy.special import ndtri

from howsure.analyses.compare.result import Comparison
from howsure.analyses.compare.rows import Contrast
from howsure.call import Call, shell_word
from howsure.decision.designs.same_items import MAX_ITEMS, possible_rates
from howsure.display.formats import points, significant
from howsure.effective import Effective
from howsure.options import Typed
from howsure.results import designs
from howsure.results.steps import rule_arguments

# Past this many times the data, the difference seen is too near the claim's edge to size a test by.
_MAX_GROWTH = 25
_IF_IT_HOLDS = "If the difference stays as it is,"
_OR_A_MARGIN = ", or allow a small loss with a negative --margin"


def next_step(r: Comparison, c: Contrast) -> tuple[str, Call | None]:
    # Where a warning stands in the way, the headline has said what to do.
    if c.verdict != "undecided" or r.has_advice or (r.split and r.split.mismatch):
        return "", None
    # A size worked out from trials that are not independent would be far too small.
    for option, column, _ in r.figures.row_checks:
        if column and option != "within":
            fix = f"--{option} {shell_word(column)}"
            return f"Before you size a larger test, add {fix}, which the rows suggest.", None
    growth, otherwise = _growth(r, c), _OR_A_MARGIN * (r.margin >= 0)
    if r.pairs:
        text = f"It is too close to say how many more items it needs. Get more{otherwise}."
        text = _more_items(r, growth) if growth else text
        # A plan counts every item the same.
        return (text, None) if r.pairs.is_weighted else _with_paired_plan(r, c, text)
    if r.design and growth:
        position = [each.name for each in r.groups].index(c.name)
        more = (growth - 1) * float(r.design.trials[position])
        where = " in each group" * (r.design.most_trials is not None and not r.design.shared)
        size = designs.more_units_words(r.design, more, position) + where
        # The line of data gives what all the groups are worth together, so this does too.
        repeats = designs.repeats_words(r.design, (growth - 1) * float(r.design.trials.sum()))
        return f"{_IF_IT_HOLDS} {size} would just settle it. {repeats}".strip(), None
    if r.design or c.probability <= 0.5 or r.ratio_rests_on_the_prior:
        return f"Get more data{otherwise}.", None
    return "Get more data. To size a fresh test for rates like these:", _plan_for(r, c)


def _growth(r: Comparison, c: Contrast) -> float | None:
    """How many times the data would bring the chance to tau. A z-score grows with their root."""
    needed, score = float(ndtri(r.tau)) ** 2, float(ndtri(c.probability)) ** 2
    return max(needed / score, 1.1) if needed < _MAX_GROWTH * score else None


def _more_items(r: Comparison, growth: float) -> str:
    assert r.paired_worth
    assert r.units
    now, most = (np.array([each]) for each in r.paired_worth)
    design = Effective("item", "", now, now, now, np.array([r.units]), (), most_trials=most)
    more = (growth - 1) * float(now[0])
    text = f"{_IF_IT_HOLDS} {designs.more_units_words(design, more)} would just settle it."
    if all(each.trials == r.units for each in r.groups):
        return f"{text} Repeats of the same items help only if their results vary from run to run."
    if r.pairs and not r.pairs.shows_noise:
        return text
    return f"{text} {designs.repeats_words(design, more)}"


def _with_paired_plan(r: Comparison, c: Contrast, text: str) -> tuple[str, Call | None]:
    """The plan is for the difference seen or, if that is no clear gain, for a modest one."""
    assert r.pairs
    items, rule = float(r.pairs.differences.items[0]), r.rule
    observed = {group.name: group.observed or 0 for group in r.groups}
    # As in the prior, four items are added, one for each way that a pair can turn out.
    baseline = (observed[c.control] * items + 2) / (items + 4)
    disagree = (float(r.pairs.differences.disagree[0]) + 2) / (items + 4)
    sign, error = rule.sign, math.sqrt(disagree / (items + 4))
    gain = sign * (observed[c.name] - observed[c.control]) * items / (items + 4)
    if gain < rule.margin + error / 2:
        gain = max(rule.margin + error, 0)
    decimals = math.ceil(math.log10(items + 4)) + 1
    baseline, disagree, at = (
        round(each, decimals) for each in (baseline, disagree, baseline + sign * gain)
    )
    low, high = possible_rates(baseline, disagree)
    fresh_items = (ndtri(r.tau) + 1) ** 2 * disagree / (gain - rule.margin) ** 2
    if not low <= at <= high or fresh_items > MAX_ITEMS / 2:
        return text, None
    shares = {"disagree": disagree, "baseline": baseline, "at": at}
    arguments: dict[str, Typed] = {"paired": True}
    arguments |= {name: f"{significant(100 * each, 15)}%" for name, each in shares.items()}
    truth = (
        f"a true difference of {points(at - baseline, error)} points"
        if gain
        else "systems that are equally good"
    )
    once = ", with one outcome for each item" * any(each.trials != items for each in r.groups)
    plan = Call("plan_compare", arguments | {"power": "80%"} | rule_arguments(rule))
    return f"{text} To size a fresh test for {truth}{once}:", plan


def _plan_for(r: Comparison, c: Contrast) -> Call:
    means = {group.name: group.mean for group in r.groups}
    apart = abs(c.difference.mean) / max(means.values()) + 1e-15
    digits = min(max(int(2.5 - math.log10(apart)), 3), 15)
    baseline, at = (f"{significant(100 * means[each], digits)}%" for each in (c.control, c.name))
    arguments = {"baseline": baseline, "at": at, "power": "80%"}
    return Call("plan_compare", {**arguments, **rule_arguments(r.rule)})
