"""A comparison in words. The words always say which rate is higher or lower."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from howsure.analyses.compare import tables_view
from howsure.analyses.compare.charts import comparison_charts
from howsure.analyses.compare.next_step import next_step
from howsure.analyses.compare.parts import claim_words, extreme, interval_words, shown_contrasts
from howsure.analyses.compare.result import Comparison
from howsure.analyses.compare.rows import Contrast
from howsure.decision.leader import tau_to_be_behind
from howsure.decision.split import MISMATCH_LEAD
from howsure.display.blocks import Block, Facts, Headline, NextStep, Text, View
from howsure.display.formats import (
    chance,
    counted,
    from_log,
    number,
    points,
    rate,
    setting,
    significant,
)
from howsure.models import binomial, paired, two_groups
from howsure.results import designs, wording
from howsure.results.result import describe


@describe.register
def comparison_view(r: Comparison) -> View:
    title = f"Is the rate {claim_words(r)}?"
    if r.leaderboard:
        title = f"Which has the {extreme(r)} rate?"
        headline, answer = _leaderboard_headline(r), _leaderboard_answer(r)
    elif len(r.contrasts) == 1:
        headline, answer = _single_headline(r, *r.contrasts), _single_answer(r, *r.contrasts)
    else:
        headline, answer = _many_headline(r), _many_answer(r)
    if r.split and r.split.mismatch:
        headline = Headline(f"{MISMATCH_LEAD} {headline.text}", "warning")
    elif r.control_sorts_first:
        # Green or red would say that a change was good or bad, and nobody said which is the change.
        headline = replace(headline, tone="warning")
    return View(
        title,
        headline,
        lambda: comparison_charts(r),
        answer=answer,
        figures=tables_view.tables(r),
        prior=[_priors(r)],
        assumptions=_assumptions(r),
    )


def _single_headline(r: Comparison, c: Contrast) -> Headline:
    claim = f"{wording.name(c.name)}'s rate is {claim_words(r)}"
    text = wording.verdict_words(c.verdict, claim, c.probability, r.tau)
    if c.verdict == "refuted" and not r.margin and c.probability < 0.5:
        text += f" It is {wording.name(r.control)}'s that is {r.better}."
    return Headline(text, wording.as_verdict(c.verdict))


def _leaderboard_headline(r: Comparison) -> Headline:
    leader, name = r.leaders[0], wording.name(r.control)
    others = [each for each in r.contenders or () if each != r.control]
    score = "" if leader.observed is None else f" ({rate(leader.observed)})"
    lead = f"{name} has the {extreme(r)} rate{score}"
    if len(r.leaders) > 1:
        tied = wording.some([each.name for each in r.leaders])
        lead = f"{tied} tie for the {extreme(r)} rate{score}"
    behind = f"over {wording.in_points(-r.margin)} behind" if r.margin else "behind"
    if not others:
        rest = wording.name(r.contrasts[0].name) if len(r.contrasts) == 1 else "every other group"
        return Headline(f"{lead}, and {rest} is {behind}.")
    close = (
        f"may be within {wording.in_points(-r.margin)} of {name}"
        if r.margin
        else f"cannot be told from {name}"
    )
    rest = "No group is clearly"
    if dropped := len(r.contrasts) - len(others):
        rest = f"The other {dropped:,} are" if dropped > 1 else "The other one is"
    return Headline(f"{lead}. {wording.some(others)} {close}. {rest} {behind}.")


def _leaderboard_answer(r: Comparison) -> list[Block]:
    bar = tau_to_be_behind(r.tau, len(r.contrasts))
    words = setting(bar) if len(r.contrasts) == 1 else chance(bar, r.tau)
    text = f"A group is 'behind' if the chance of that is at least {words}."
    if len(r.contrasts) > 1:
        text += (
            f" That is stricter than {setting(r.tau)} because whichever of {len(r.groups):,} "
            "groups comes first is likely to have had some luck."
        )
    if r.margin:
        text += f" It is 'close' if it is {claim_words(r)}, with a chance of {setting(r.tau)}."
    return [Text(text), *(Text(words) for words in _data_words(r))]


def _many_headline(r: Comparison) -> Headline:
    (first, *level), top = r.leaders, f"the {extreme(r)} rate"
    names = wording.some([each.name for each in r.leaders])
    if level:
        lead = f"{names} are tied for {top}"
    elif first.best is None:
        lead = f"{names} has {top} here"
    elif first.best > 0.5:
        lead = f"{names} probably has {top}"
    else:
        lead = f"No group is clearly best. {names} is the likeliest to have {top}"
    if first.best is not None:
        lead += f" (a chance of {chance(first.best)}{' each' * bool(level)})"
    by_verdict = defaultdict(list)
    for each in shown_contrasts(r, len(r.contrasts)):
        by_verdict[each.verdict].append(each.name)
    answers = [
        f"{word} for {wording.some(by_verdict[verdict])}"
        for verdict, word in (("supported", "yes"), ("undecided", "undecided"), ("refuted", "no"))
        if verdict in by_verdict
    ]
    answer = wording.capitalised("; ".join(answers))
    text = f"{lead}. Is the rate {claim_words(r)}? {answer}."
    return Headline(text, wording.worst(by_verdict))


def _single_answer(r: Comparison, c: Contrast) -> list[Block]:
    name, control = wording.name(c.name), wording.name(c.control)
    choices = f"choose {name}", f"{'choose' if r.control_sorts_first else 'keep'} {control}"
    chances = c.probability, 1 - c.probability
    action = wording.action_words(c.verdict, chances, r.tau, *choices, held=r.holds_gate)
    if r.has_advice or (r.split and r.split.mismatch):
        action = "Resolve the warning above before you choose."
    facts = [("Action", action), ("Difference", _difference(r, c))]
    if c.won is not None:
        text = (
            f"{name} did better on {counted(c.won, 'item')}, worse on {c.lost:,} and the same on "
            f"{c.tied:,}."
        )
        facts.append(("Items", text))
    facts += [("Data", words) for words in _data_words(r)]
    if c.equivalent is not None and r.equivalent:
        within = f"they are within {wording.in_points(r.equivalent)}"
        facts.append(("Equivalent", f"The chance that {within} is {chance(c.equivalent)}."))
    if c.ratio and not r.ratio_rests_on_the_prior:
        median, low, high = _ratios(*c.ratio)
        interval = f"{setting(r.level)} interval {low} to {high}"
        facts.append(("Ratio", f"About {median} times {control}'s rate ({interval})."))
    advice, plan = next_step(r, c)
    facts += [("Next", advice)] * bool(advice)
    return [Facts(facts), *([NextStep(plan)] if plan else []), *_evidence(r, c)]


def _data_words(r: Comparison) -> list[str]:
    """What the trials are worth, where they are not simply independent."""
    if (design := r.design) is None:
        return []
    trials = sum(each.trials for each in r.groups)
    if r.paired_worth:
        text = f"{counted(trials, 'trial')} on the same {counted(r.units or 0, 'item')}"
        if len(r.contrasts) == 1:
            worth = number(round(r.paired_worth[0]))
            text += f", worth about {worth} items that each system passes or fails once"
    else:
        # The groups may share their clusters, so those must not be added up.
        units = None if r.units is None else np.array([r.units])
        text = designs.worth_words(replace(design, units=units), trials)
    whose = (
        f"Each rate is for {design.rate_of}."
        if design.rate_of and design.option != "weight"
        else ""
    )
    return [" ".join(filter(None, [f"{text}.", whose, designs.judge_words(design)]))]


def _difference(r: Comparison, c: Contrast) -> str:
    mean, lower, upper = c.difference
    name, control = wording.name(c.name), wording.name(c.control)
    size = points(abs(mean), upper - lower).lstrip("+")
    side = f"{size} percentage points {'higher' if mean > 0 else 'lower'} than"
    text = (
        f"{name}'s rate is about {side if float(size) else 'the same as'} {control}'s "
        f"({setting(r.level)} interval {interval_words(c)})."
    )
    if c.verdict != "undecided" and lower < r.rule.claim.boundary < upper:
        text += " " + wording.one_sided_words(r.level, "the margin" if r.margin else "zero")
    for objection in r.figures.judgement.objections:
        for (*_, check), found in zip(r.figures.row_checks, r.checks, strict=True):
            if check.reading == objection.reading:
                text += f" But {check.reading}, the interval is {interval_words(found)}."
    return text


def _evidence(r: Comparison, c: Contrast) -> list[Block]:
    if c.log_bf10 is None or r.ratio_rests_on_the_prior:
        return []
    text = (
        f"Bayes factor, two rates against one: {from_log(c.log_bf10)}, so "
        f"{wording.evidence_words(c.log_bf10, 'one common rate')}."
        + wording.different_question_words(c.log_bf10, c.probability)
    )
    return [Text(text, detail=r.rule.prior.is_default and r.rule.control_prior.is_default)]


def _ratios(*values: float) -> list[str]:
    width = (values[2] - values[1]) / values[0] if 0 < values[0] < math.inf else 1
    digits = min(max(2 - math.floor(math.log10(min(abs(width), 1) or 1)), 3), 12)
    return ["over a trillion" if value > 1e12 else significant(value, digits) for value in values]


def _many_answer(r: Comparison) -> list[Block]:
    text = f"A yes needs a chance of {setting(r.tau)}."
    if supported := sum(each.verdict == "supported" for each in r.contrasts):
        text += " " + wording.expected_wrong_words(r.expected_wrong, supported, "yes answer")
    return [Text(text), *(Text(words) for words in _data_words(r))]


def _priors(r: Comparison) -> Text:
    if r.paired:
        return Text(paired.FLAT_PRIOR, detail=True)
    text = wording.pair_priors_words(r.rule)
    text += wording.changed_words(r.verdicts_that_change, r.rival_prior)
    none_given = r.rule.prior.is_default and r.rule.control_prior.is_default
    return Text(text, detail=none_given and not r.verdicts_that_change)


def _assumptions(r: Comparison) -> tuple[str, ...]:
    usual = binomial.assumptions(r.rule.prior, r.rule.control_prior)
    if r.paired:
        return paired.SAME_ITEMS, *(each for each in usual if each != binomial.INDEPENDENT)
    are_shared = r.design and r.design.shared
    groups = two_groups.SHARED_CLUSTERS if are_shared else two_groups.SEPARATE_ITEMS
    return groups, *designs.assumptions(r.design, usual)
