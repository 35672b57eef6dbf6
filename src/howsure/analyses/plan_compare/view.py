"""A planned test of two groups, in words and a chart."""

import math

from scipy.special import ndtri

from howsure.analyses.plan_compare.result import PairPlan, null_rate
from howsure.call import Blank, Call
from howsure.display.blocks import Facts, Headline, NextStep, Table, Text, View
from howsure.display.chart import Chart, Marker
from howsure.display.formats import chance, counted, setting
from howsure.models import binomial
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
    sizes = f"{counted(r.trials, 'trial')} in each group"
    if r.control_trials != r.trials:
        sizes = (
            f"{counted(r.control_trials, 'trial')} in the control and {r.trials:,} in "
            "the other group"
        )
    groups: Typed = [Blank(f"control=EVENTS/{r.control_trials}"), Blank(f"new=EVENTS/{r.trials}")]
    columns = {
        "The other group's true rate": [percent_text(each.rate) for each in r.operating],
        "Chance of support": [chance(each.support, r.power or 0.5) for each in r.operating],
    }
    return View(
        f"A test of whether the rate is {claim}",
        Headline(
            f"Run {sizes}; accept that the other group's rate is {claim} if the chance of "
            f"that reaches {setting(r.tau)}."
        ),
        lambda: [_chart(r)],
        answer=[
            *([Facts(facts)] if (facts := _facts(r)) else []),
            Text("Judge it like this, with your own counts:"),
            NextStep(Call("compare", {"data": groups, **rule_arguments(rule)})),
        ],
        figures=[Table.of(columns, f"With the control's true rate at {percent_text(r.baseline)}:")]
        if r.operating
        else [],
        prior=[
            Text(
                wording.pair_priors_words(rule),
                detail=r.prior.is_default and r.control_prior.is_default,
            )
        ],
        assumptions=(
            "The test is judged once, at the planned size, and the control's true rate is "
            "as given.",
            *binomial.assumptions(rule.prior, rule.control_prior),
        ),
    )


def _facts(r: PairPlan) -> list[tuple[str, str]]:
    facts = []
    if r.power is not None:
        text = (
            f"This is the fewest trials with a chance of {setting(r.power)} or more, if "
            "the true "
            f"rates are {percent_text(r.baseline)} and {percent_text(r.rates[0])}."
        )
        facts.append(("Power", text))
    if r.false_support is not None:
        case = "the true difference equals the margin" if r.margin else "the true rates are equal"
        facts.append(
            (
                "False pass",
                f"If {case}, the chance of a false pass is {chance(r.false_support)}.",
            )
        )
    return facts


def _chart(r: PairPlan) -> Chart:
    null = min(max(null_rate(r.design.rule, r.baseline), 0.0), 1.0)
    variance = max(r.baseline * (1 - r.baseline), 1 / r.trials)
    error = math.sqrt(variance / r.trials + variance / r.control_trials)
    sign, z = 1 if r.better == "higher" else -1, float(ndtri(r.tau))
    steep = [null + sign * (z + side) * error for side in (-3, 3.5)]
    edge = "The margin" if r.margin else f"The control's rate: {percent_text(r.baseline)}"
    return operating_chart(
        r.design.support_at,
        "The other group's true rate",
        Marker(null, edge),
        r.false_support,
        steep,
        r.rates,
        near=[null - sign * error],
    )
