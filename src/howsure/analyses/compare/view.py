"""A comparison in words. The words always say which rate is higher or lower."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from howsure.analyses.compare.charts import comparison_charts
from howsure.analyses.compare.parts import (
    MAX_NAME_LENGTH,
    chance_words,
    claim_words,
    interval_words,
    ranked,
    shown_contrasts,
    shown_groups,
)
from howsure.decision.rule import VERDICTS
from howsure.display.blocks import Block, Command, Facts, Headline, Table, Text, View
from howsure.display.formats import (
    chance,
    counted,
    from_log,
    number,
    points,
    setting,
    shortened,
    span,
)
from howsure.display.formats import rate as rate_text
from howsure.results import wording

if TYPE_CHECKING:
    from howsure.analyses.compare.figures import Contrast
    from howsure.analyses.compare.function import Comparison

_ON_SCREEN = 12


def comparison_view(r: Comparison) -> View:
    single = len(r.contrasts) == 1
    tables: list[Block] = [_group_table(r)] if single else [_contrast_table(r), _group_table(r)]
    if len(r.groups) > _ON_SCREEN:
        tables.append(
            Text(f"All {len(r.groups):,} groups are in --out FILE, or in .table from Python.")
        )
    paired = ("The items are independent of each other, and each went through every system.",)
    apart = ("The groups share no items, and differ only in what is being compared.",)
    return View(
        f"Is the rate {claim_words(r)}?",
        _headline(r),
        lambda: comparison_charts(r),
        answer=_single_answer(r, r.contrasts[0]) if single else _many_answer(r),
        figures=tables,
        prior=[Text(_priors(r))],
        notes=wording.texts(r.notes, besides=wording.IN_THE_HEADLINE),
        assumptions=(paired if r.paired else apart)
        + wording.assumptions(r._rule.prior, r._rule.control_prior),
    )


def _headline(r: Comparison) -> Headline:
    verdicts = Counter(each.verdict for each in r.contrasts)
    if len(r.contrasts) == 1:
        (only,) = r.contrasts
        claim = f"{shortened(only.name, MAX_NAME_LENGTH)}'s rate is {claim_words(r)}"
        text = wording.verdict_words(only.verdict, claim, only.probability, r.tau)
        if only.verdict == "refuted" and not r.margin:
            text += f" It is {shortened(r.control, MAX_NAME_LENGTH)}'s that is {r.better}."
        tone = only.verdict
    else:
        tally = wording.tally({verdict: verdicts[verdict] for verdict in VERDICTS})
        text = (
            f"Is the rate {claim_words(r)}? Of {len(r.contrasts):,} groups, {tally}; "
            f"{wording.needed(r.tau)}."
        )
        tone = wording.worst(verdicts)
    return wording.headline(text, tone, r.notes)


def _single_answer(r: Comparison, c: Contrast) -> list[Block]:
    facts = _facts(r, c)
    if c.verdict != "undecided":
        return [Facts(facts)]
    means = {group.name: group.mean for group in r.groups}
    if r.paired or c.probability <= 0.5:
        return [
            Facts([*facts, ("Next", "Get more data, or ask a question with another --margin.")])
        ]
    digits = _digits_apart(*means.values())
    rates = [f"{means[name]:.{digits}g}" for name in (c.control, c.name)]
    words = ["howsure", "plan-compare", "--baseline", rates[0], "--at", rates[1], "--power", "80%"]
    step = "Next", "Get more data. To size a fresh test for rates like these:"
    return [Facts([*facts, step]), Command(words + wording.pair_rule_options(r._rule))]


def _digits_apart(first: float, second: float) -> int:
    return int(np.clip(2.5 - np.log10(abs(first - second) / max(first, second) + 1e-15), 3, 15))


def _facts(r: Comparison, c: Contrast) -> list[tuple[str, str]]:
    name, control, level = (
        shortened(c.name, MAX_NAME_LENGTH),
        shortened(c.control, MAX_NAME_LENGTH),
        setting(r.level),
    )
    mean, lower, upper = c.difference
    size = points(abs(mean), upper - lower).lstrip("+")
    facts = [
        ("Risk", wording.risk_words(c.verdict, c.probability, 1 - c.probability, r.tau)),
        (
            "Difference",
            f"{name}'s rate is about {size} percentage points "
            f"{'higher' if mean >= 0 else 'lower'} than "
            f"{control}'s ({level} interval {interval_words(c)}).",
        ),
    ]
    if c.ratio:
        median, low, high = _ratios(*c.ratio)
        facts.append(
            ("Ratio", f"About {median} times {control}'s rate ({level} interval {low} to {high}).")
        )
    if c.tied is not None:
        facts.append(("Items", f"{name} won {c.won:,}, lost {c.lost:,} and tied {c.tied:,}."))
    if c.equivalent is not None and r.equivalent:
        facts.append(
            (
                "Equivalent",
                f"The chance that they are within {wording.in_points(r.equivalent)} is "
                f"{chance(c.equivalent)}.",
            )
        )
    if c.log_bf10 is not None:
        reading = wording.evidence_words(c.log_bf10, "one common rate")
        text = f"Bayes factor, two rates against one: {from_log(c.log_bf10)}, so {reading}."
        facts.append(("Evidence", text + wording.points_away(c.log_bf10, c.probability)))
    return facts


def _ratios(*values: float) -> list[str]:
    width = (values[2] - values[1]) / values[0] if 0 < values[0] < np.inf else 1
    digits = int(np.clip(2 - np.floor(np.log10(width or 1)), 3, 12))
    return ["over 1e308" if value == np.inf else f"{value:.{digits}g}" for value in values]


def _many_answer(r: Comparison) -> list[Block]:
    sentences = []
    leader = ranked(r)[0]
    if leader.best is not None:
        sentences.append(
            f"{shortened(leader.name, MAX_NAME_LENGTH)} is the likeliest to have the "
            f"{r.better[:-1]}st rate, with a chance of {chance(leader.best)}."
        )
    if supported := sum(each.verdict == "supported" for each in r.contrasts):
        sentences.append(wording.expected_wrong_words(r.expected_wrong, f"{supported:,} supported"))
    return [Text(" ".join(sentences))] if sentences else []


def _group_table(r: Comparison) -> Table:
    groups = shown_groups(r, _ON_SCREEN)
    columns = {
        "Group": [group.name + " (control)" * (group.name == r.control) for group in groups],
        "Events": [f"{group.events:,}/{group.trials:,}" for group in groups],
        "Estimate": [rate_text(group.mean, group.upper - group.lower) for group in groups],
        f"{setting(r.level)} interval": [span(group.lower, group.upper) for group in groups],
    }
    if groups[0].best is None:
        return Table.of(columns)
    extreme = f"{r.better[:-1]}st"
    columns[extreme.capitalize()] = [chance(group.best or 0) for group in groups]
    losses = [100 * (group.expected_loss or 0) for group in groups]
    columns["Loss"] = [number(loss) if loss > 1e-10 else "about 0" for loss in losses]
    caption = (
        f"'{extreme.capitalize()}' is the chance of having the {extreme} rate. 'Loss' is what "
        "picking that group gives up on average, in percentage points."
    )
    return Table.of(columns, caption)


def _contrast_table(r: Comparison) -> Table:
    shown = shown_contrasts(r, _ON_SCREEN)
    columns = {
        "Group": [each.name for each in shown],
        "Chance": [chance_words(r, each.probability) for each in shown],
        "Verdict": [each.verdict for each in shown],
        "Difference": [
            points(each.difference.mean, each.difference.upper - each.difference.lower)
            for each in shown
        ],
        f"{setting(r.level)} interval": [interval_words(each) for each in shown],
    }
    if r.paired:
        columns["Won-lost-tied"] = [f"{each.won}-{each.lost}-{each.tied}" for each in shown]
    if r.equivalent:
        columns[f"Within {100 * r.equivalent:g}"] = [chance(each.equivalent or 0) for each in shown]
    caption = (
        f"Differences are the group's rate less {shortened(r.control, MAX_NAME_LENGTH)}'s, in "
        "percentage points."
    )
    return Table.of(columns, caption, words=("Verdict",))


def _priors(r: Comparison) -> str:
    if r.paired:
        return (
            f"Paired on {counted(r.groups[0].trials, 'item')}, with a flat prior on the four ways "
            "that a pair can turn out."
        )
    rival, other = wording.rival_prior(r._rule.prior, r._rule.control_prior)
    changed = int((r._verdicts_under(rival) != r._model.judgement.verdict).sum())
    return wording.pair_priors_words(r._rule) + wording.changed_words(changed, other)
