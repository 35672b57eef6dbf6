"""A planned test of two groups, in words and a chart."""

import math
from dataclasses import replace

from scipy.special import ndtri

from howsure.analyses.plan_compare.result import PairPlan, null_rate
from howsure.call import Blank, Call
from howsure.display.blocks import Block, Facts, Headline, NextStep, Table, Text, View
from howsure.display.chart import Chart, Dots, Marker
from howsure.display.formats import chance, counted, points, rate, setting
from howsure.models import binomial, paired
from howsure.options import Typed
from howsure.parsing import percent_text
from howsure.results import wording
from howsure.results.operating_chart import operating_chart
from howsure.results.result import describe
from howsure.results.steps import rule_arguments


@describe.register
def pair_plan_view(r: PairPlan) -> View:
    rule = r.design.rule
    claim = wording.better_words(rule.claim, "the control's")
    other = "the other system" if r.paired else "the other group"
    columns = {
        f"{other.capitalize()}'s true rate": [percent_text(each.rate) for each in r.operating],
        "Chance of support": [chance(each.support, r.power or 0.5) for each in r.operating],
    }
    headline = (
        f"Run {_sizes(r)}; accept that {other}'s rate is {claim} if the chance of that reaches "
        f"{setting(r.tau)}."
    )
    if r.detectable is not None and r.power:
        gap = r.detectable - r.baseline
        headline = (
            f"With {_sizes(r)}, the test has a chance of {setting(r.power)} or more to show that "
            f"{other}'s rate is {claim} if it is truly {rate(r.detectable, abs(gap) / 10)} or "
            f"{r.better} ({points(gap, abs(gap) / 10)} points from {percent_text(r.baseline)})."
        )
    caption = f"With the control's true rate at {percent_text(r.baseline)}:"
    priors = Text(
        paired.FLAT_PRIOR if r.paired else wording.pair_priors_words(rule),
        detail=rule.prior.is_default and rule.control_prior.is_default,
    )
    return View(
        f"A test of whether the rate is {claim}",
        Headline(headline),
        lambda: [_chart(r, other)],
        answer=[*([Facts(facts)] if (facts := _facts(r)) else []), *_how_to_judge(r)],
        figures=[Table.of(columns, caption)] if r.operating and r.detectable is None else [],
        prior=[priors],
        assumptions=(
            "The test is judged once, at the planned size, and the control's true rate is "
            "as given.",
            *(
                (paired.SAME_ITEMS, "Each system tries each item once.")
                if r.paired
                else binomial.assumptions(rule.prior, rule.control_prior)
            ),
        ),
    )


def _sizes(r: PairPlan) -> str:
    if r.paired:
        return f"the same {counted(r.trials, 'item')} through both systems"
    if r.control_trials == r.trials:
        return f"{counted(r.trials, 'trial')} in each group"
    return (
        f"{counted(r.control_trials, 'trial')} in the control and {r.trials:,} in the other group"
    )


def _how_to_judge(r: PairPlan) -> list[Block]:
    data: dict[str, Typed] = {
        "data": [Blank(f"control=EVENTS/{r.control_trials}"), Blank(f"new=EVENTS/{r.trials}")]
    }
    text = "Judge it like this, with your own counts:"
    if r.paired:
        data = {"data": Blank("FILE"), "outcome": [Blank("CONTROL"), Blank("NEW")]}
        text = "Judge it like this, from a row per item and a column of outcomes per system:"
    return [Text(text), NextStep(Call("compare", data | rule_arguments(r.design.rule)))]


def _facts(r: PairPlan) -> list[tuple[str, str]]:
    facts = []
    if r.power is not None and r.detectable is None:
        text = (
            f"This is the fewest {'items' if r.paired else 'trials'} with a chance of "
            f"{setting(r.power)} or more, if the true rates are {percent_text(r.baseline)} and "
            f"{percent_text(r.rates[0])}."
        )
        facts.append(("Power", text))
    if r.disagree is not None:
        text = f"The two are taken to differ on {percent_text(r.disagree)} of the items."
        facts.append(("Disagree", text))
    if r.false_support is not None:
        case = "the true difference equals the margin" if r.margin else "the true rates are equal"
        text = f"If {case}, the chance of a false pass is {chance(r.false_support)}."
        facts.append(("False pass", text))
    return facts


def _chart(r: PairPlan, other: str) -> Chart:
    low, high = r.possible_rates
    null = min(max(null_rate(r.design.rule, r.baseline), low), high)
    variance = max(
        r.baseline * (1 - r.baseline) if r.disagree is None else r.disagree / 2, 1 / r.trials
    )
    error = math.sqrt(variance / r.trials + variance / r.control_trials)
    sign, z = r.design.rule.sign, float(ndtri(r.tau))
    near, *steep = (
        min(max(null + sign * errors * error, low), high) for errors in (-1, z - 3, z + 3.5)
    )
    edge = "The margin" if r.margin else f"The control's rate: {percent_text(r.baseline)}"
    chart = operating_chart(
        r.design.support_at,
        f"{other.capitalize()}'s true rate",
        Marker(null, edge),
        r.false_support,
        steep,
        r.rates if r.detectable is None else r.rates[:0],
        near=[near, *r.rates],
    )
    if r.detectable is None:
        return chart
    found = Dots(*r.operating[0], f"Can be detected: {rate(r.detectable, error / 10)}")
    return replace(chart, layers=[*chart.layers, found])
