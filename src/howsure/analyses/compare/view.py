"""A comparison in words. The words always say which rate is higher or lower."""

import math
from collections import defaultdict

from howsure.analyses.compare.charts import comparison_charts
from howsure.analyses.compare.figures import Contrast
from howsure.analyses.compare.parts import (
    chance_words,
    claim_words,
    interval_words,
    shown_contrasts,
    shown_groups,
)
from howsure.analyses.compare.result import Comparison
from howsure.call import Call
from howsure.display.blocks import Block, Facts, Headline, NextStep, Table, Text, View
from howsure.display.formats import (
    chance,
    counted,
    from_log,
    points,
    rate,
    setting,
    significant,
    span,
)
from howsure.models import binomial, two_groups
from howsure.results import wording
from howsure.results.result import describe
from howsure.results.steps import rule_arguments

_ON_SCREEN = 12


@describe.register
def comparison_view(r: Comparison) -> View:
    single = len(r.contrasts) == 1
    figures: list[Block] = [_group_table(r)] if single else [_contrast_table(r), _group_table(r)]
    if len(r.groups) > _ON_SCREEN:
        figures.append(Text(f"All {len(r.groups):,} groups are in the table that --out saves."))
    return View(
        f"Is the rate {claim_words(r)}?",
        _single_headline(r, r.contrasts[0]) if single else _many_headline(r),
        lambda: comparison_charts(r),
        answer=_single_answer(r, r.contrasts[0]) if single else _many_answer(r),
        figures=figures,
        prior=[_priors(r)],
        assumptions=(
            two_groups.SAME_ITEMS if r.paired else two_groups.SEPARATE_ITEMS,
            *binomial.assumptions(r.rule.prior, r.rule.control_prior),
        ),
    )


def _single_headline(r: Comparison, c: Contrast) -> Headline:
    claim = f"{wording.name(c.name)}'s rate is {claim_words(r)}"
    text = wording.verdict_words(c.verdict, claim, c.probability, r.tau)
    if c.verdict == "refuted" and not r.margin and c.probability < 0.5:
        text += f" It is {wording.name(r.control)}'s that is {r.better}."
    return Headline(text, wording.as_verdict(c.verdict))


def _many_headline(r: Comparison) -> Headline:
    (first, *level), extreme = r.leaders, f"the {r.better[:-1]}st rate"
    names = wording.some([each.name for each in r.leaders])
    if level:
        lead = f"{names} are tied for {extreme}"
    elif first.best is None:
        lead = f"{names} has {extreme} here"
    elif first.best > 0.5:
        lead = f"{names} probably has {extreme}"
    else:
        lead = f"No group is clearly best. {names} is the likeliest to have {extreme}"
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
    choices = f"choose {name}", f"keep {control}"
    chances = c.probability, 1 - c.probability
    facts = [
        ("Action", wording.action_words(c.verdict, chances, r.tau, *choices, held=r.holds_gate)),
        ("Difference", _difference(r, c)),
    ]
    if c.tied is not None:
        facts.append(("Items", f"{name} won {c.won:,}, lost {c.lost:,} and tied {c.tied:,}."))
    if c.equivalent is not None and r.equivalent:
        within = f"they are within {wording.in_points(r.equivalent)}"
        facts.append(("Equivalent", f"The chance that {within} is {chance(c.equivalent)}."))
    if c.ratio and not r.ratio_rests_on_the_prior:
        median, low, high = _ratios(*c.ratio)
        interval = f"{setting(r.level)} interval {low} to {high}"
        facts.append(("Ratio", f"About {median} times {control}'s rate ({interval})."))
    step: list[Block] = []
    if c.verdict == "undecided" and (
        r.paired or c.probability <= 0.5 or r.ratio_rests_on_the_prior
    ):
        facts.append(("Next", "Get more data, or allow a small loss with a negative --margin."))
    elif c.verdict == "undecided":
        facts.append(("Next", "Get more data. To size a fresh test for rates like these:"))
        step = [NextStep(_plan_for(r, c))]
    return [Facts(facts), *step, *_evidence(r, c)]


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


def _plan_for(r: Comparison, c: Contrast) -> Call:
    means = {group.name: group.mean for group in r.groups}
    apart = abs(c.difference.mean) / max(means.values()) + 1e-15
    digits = min(max(int(2.5 - math.log10(apart)), 3), 15)
    baseline, at = (f"{significant(100 * means[each], digits)}%" for each in (c.control, c.name))
    arguments = {"baseline": baseline, "at": at, "power": "80%"}
    return Call("plan_compare", {**arguments, **rule_arguments(r.rule)})


def _ratios(*values: float) -> list[str]:
    width = (values[2] - values[1]) / values[0] if 0 < values[0] < math.inf else 1
    digits = min(max(2 - math.floor(math.log10(min(width, 1) or 1)), 3), 12)
    return ["over a trillion" if value > 1e12 else significant(value, digits) for value in values]


def _many_answer(r: Comparison) -> list[Block]:
    text = f"A yes needs a chance of {setting(r.tau)}."
    if supported := sum(each.verdict == "supported" for each in r.contrasts):
        text += " " + wording.expected_wrong_words(r.expected_wrong, supported, "yes answer")
    return [Text(text)]


def _group_table(r: Comparison) -> Table:
    groups = shown_groups(r, _ON_SCREEN)
    columns = {
        "Group": [group.name + " (control)" * (group.name == r.control) for group in groups],
        "Events": [f"{group.events:,}/{group.trials:,}" for group in groups],
        "Estimate": [rate(group.mean, group.upper - group.lower) for group in groups],
        f"{setting(r.level)} interval": [span(group.lower, group.upper) for group in groups],
    }
    if groups[0].best is None:
        return Table.of(columns)
    extreme = f"{r.better[:-1]}st"
    columns[extreme.capitalize()] = [chance(group.best or 0) for group in groups]
    losses = [100 * (group.expected_loss or 0) for group in groups]
    smallest = min(max(losses) / 1000, 0.01)
    columns["Loss"] = [significant(loss, 3) if loss > smallest else "about 0" for loss in losses]
    caption = (
        f"'{extreme.capitalize()}' is the chance of having the {extreme} rate. 'Loss' is what "
        "picking that group gives up on average, in percentage points."
    )
    return Table.of(columns, caption)


def _contrast_table(r: Comparison) -> Table:
    shown = shown_contrasts(r, _ON_SCREEN)
    differences = (each.difference for each in shown)
    columns = {
        "Group": [each.name for each in shown],
        "Chance": [chance_words(r, each.probability) for each in shown],
        "Verdict": [each.verdict for each in shown],
        "Difference": [points(mean, upper - lower) for mean, lower, upper in differences],
        f"{setting(r.level)} interval": [interval_words(each) for each in shown],
    }
    if r.paired:
        columns["Won-lost-tied"] = [f"{each.won}-{each.lost}-{each.tied}" for each in shown]
    if r.equivalent:
        columns[f"Within {100 * r.equivalent:g}"] = [chance(each.equivalent or 0) for each in shown]
    caption = (
        f"Differences are the group's rate minus {wording.name(r.control)}'s, in percentage points."
    )
    return Table.of(columns, caption, words=("Verdict",))


def _priors(r: Comparison) -> Text:
    if r.paired:
        items = counted(r.groups[0].trials, "item")
        text = f"Paired on {items}, with a flat prior on the four ways that a pair can turn out."
        return Text(text, detail=True)
    text = wording.pair_priors_words(r.rule)
    text += wording.changed_words(r.verdicts_that_change, r.rival_prior)
    none_given = r.rule.prior.is_default and r.rule.control_prior.is_default
    return Text(text, detail=none_given and not r.verdicts_that_change)
