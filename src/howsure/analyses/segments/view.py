"""Segments in words and charts: the few that matter, never a million rows."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from howsure.analyses.segments.charts import forest_plots
from howsure.decision.rule import REFUTED, SUPPORTED, UNDECIDED
from howsure.display.blocks import Block, Headline, Table, Text, View
from howsure.display.formats import chance, counted, rate, setting, span
from howsure.numerics.arrays import Floats, Ints
from howsure.results import wording

if TYPE_CHECKING:
    from howsure.analyses.segments.result import DecidedSegments, Segments

_ALL_ON_SCREEN = 20
_PER_LIST = 10
_PER_LIST_ON_A_PAGE = 200


def segments_view(r: Segments) -> View:
    decided = cast("DecidedSegments", r) if r._rule else None
    lists = _lists(r)
    size = len(r._counts)
    if size <= _ALL_ON_SCREEN:
        tables = [_table(r, np.concatenate([rows for _, rows in lists]), "")]
    else:
        tables = [
            replace(
                _table(r, rows[:_PER_LIST_ON_A_PAGE], f"{title} ({len(rows):,} in all)."),
                on_screen=_PER_LIST,
            )
            for title, rows in lists
        ]
    figures: list[Block] = [*tables]
    if max(len(rows) for _, rows in lists) > _PER_LIST and size > _ALL_ON_SCREEN:
        figures.append(Text(f"The saved table (--out FILE) has all {size:,} segments."))
    alike = ("The segments are alike enough that one says something about another.",)
    return View(
        f"Is the rate {r._rule.claim.words}, by segment?" if r._rule else "The rate, by segment",
        _decided_headline(decided) if decided else _estimated_headline(r),
        lambda: forest_plots(r, lists),
        answer=[Text(_decided_answer(decided) if decided else _estimated_answer(r))],
        figures=figures,
        prior=[Text(_prior(r, decided))],
        notes=wording.texts(r.notes, besides=wording.IN_THE_HEADLINE),
        assumptions=wording.ASSUMPTIONS + alike if r.pooled else wording.assumptions(r.prior),
    )


def _decided_headline(r: DecidedSegments) -> Headline:
    text = (
        f"Is the rate {r._rule.claim.words}? Of {counted(len(r._counts), 'segment')}, "
        f"{wording.tally(r.verdicts)}; {wording.needed(r.tau)}."
    )
    if r.tau < 0.5:
        text += " A supported claim may be probably false, though cheaper to act on."
    return wording.headline(text, wording.worst(r.verdicts), r.notes)


def _decided_answer(r: DecidedSegments) -> str:
    text = f"'Chance' is the chance that a segment's rate is {r._rule.claim.words}."
    if given := len(r._counts) - r.verdicts["undecided"]:
        among = f"{counted(given, 'verdict')} given"
        text = f"{wording.expected_wrong_words(r.expected_wrong, among)} {text}"
    return text


def _estimated_answer(r: Segments) -> str:
    overall = r.events / max(r.trials, 1)
    lower, upper = r._columns["lower"], r._columns["upper"]

    def named(rows: Ints) -> str:
        first = [wording.segment_name(name) for name in r._figures["name"].gather(rows[:3])]
        examples = f" ({wording.some(first, len(rows))})" if first else ""
        return counted(len(rows), "segment") + examples

    above, below = np.flatnonzero(lower > overall), np.flatnonzero(upper < overall)
    return (
        "The whole interval is above that overall rate in "
        f"{named(above[np.argsort(-lower[above])])}, "
        f"and below it in {named(below[np.argsort(upper[below])])}."
    )


def _prior(r: Segments, decided: DecidedSegments | None) -> str:
    text = wording.prior_sentence(r.prior, "The prior for each segment")
    _, other = wording.rival_prior(r.prior)
    if r.pooled:
        other = "Unpooled"
        text = (
            "Pooled: each segment borrows from the rest, as far as they prove alike. A new segment "
            f"would start at {rate(r.prior.mean)}, worth {wording.in_trials(r.prior.strength)}."
        )
        if not r._columns["outlier"].any():
            text += " None is so extreme that it had to be left unpooled."
    if decided:
        text += wording.changed_words(
            round(decided._verdicts_that_change), other + " (by a sample)" * (r._sampled.step > 1)
        )
    few_events = (
        np.minimum(r._counts.event_counts, r._counts.trial_counts - r._counts.event_counts) < 5
    )
    if not r.prior.is_informative and not r.pooled and few_events.sum() >= 5:
        text += (
            " A flat prior sways segments with few events. If they are alike, use --prior pooled."
        )
    return text


def _estimated_headline(r: Segments) -> Headline:
    text = (
        f"{counted(len(r._counts), 'segment')}, with "
        f"{wording.counts_words(r.events, r.trials)} in all."
    )
    lower, upper = r._columns["lower"], r._columns["upper"]
    highest, lowest = int(lower.argmax()), int(upper.argmin())
    if lower[highest] > upper[lowest]:
        high, low = (
            "segment " * (r._counts.groups is None) + wording.segment_name(name)
            for name in r._figures["name"].gather([highest, lowest])
        )
        text += (
            f" The most surely high is {high} ({span(lower[highest], upper[highest])}), "
            f"and the most surely low is {low} ({span(lower[lowest], upper[lowest])})."
        )
    elif len(lower) > 1:
        text += f" Their {setting(r.level)} intervals all overlap."
    return wording.headline(text, "plain", r.notes)


def _lists(r: Segments) -> list[tuple[str, Ints]]:
    """Every segment, under a heading, surest first. A mean would put the tiniest on top."""
    columns = r._columns
    lower, upper = columns["lower"], columns["upper"]
    outlier = columns.get("outlier", np.zeros(len(lower), dtype=bool))

    def ranked(chosen: Any, *keys: Floats) -> Ints:
        rows = np.flatnonzero(chosen)
        return rows[np.lexsort([key[rows] for key in reversed(keys)])]

    lists = [("Outliers, with their own figures", ranked(outlier, -lower))]
    if r._rule is None:
        high = ranked(~outlier, -lower)
        lists.append(("The most surely high", high))
        if len(lower) > _ALL_ON_SCREEN:
            lists.append(("The most surely low", ranked(~outlier, upper)))
    else:
        claim, probability = r._rule.claim, columns["probability"]
        # Probabilities that have reached 0 or 1 are told apart by how far the interval clears.
        inside = np.minimum(
            lower - claim.low if claim.low else 1, claim.high - upper if claim.high < 1 else 1
        )
        beyond = np.maximum(claim.low - upper, lower - claim.high)
        for title, verdict, keys in (
            ("Refuted, surest first", REFUTED, (probability, -beyond)),
            ("Supported, surest first", SUPPORTED, (-probability, -inside)),
            ("Undecided, likeliest first", UNDECIDED, (-probability,)),
        ):
            lists.append((title, ranked(~outlier & (columns["verdict"] == verdict), *keys)))
    return [(title, rows) for title, rows in lists if len(rows)]


def _table(r: Segments, rows: Ints, caption: str) -> Table:
    shown = r._figures[rows].to_dicts()
    marks = [" (outlier)" * (not caption and row.get("outlier", False)) for row in shown]
    columns: dict[str, list[str]] = {
        "Segment": [
            wording.segment_name(row["name"]) + mark for row, mark in zip(shown, marks, strict=True)
        ],
        "Events": [f"{row['events']:,}/{row['trials']:,}" for row in shown],
    }
    if r.pooled or r._rule is None:
        columns["Raw"] = [
            "-" if row["observed"] is None else rate(row["observed"]) for row in shown
        ]
    columns["Pooled" if r.pooled else "Estimate"] = [
        rate(row["mean"], row["upper"] - row["lower"]) for row in shown
    ]
    columns[f"{setting(r.level)} interval"] = [span(row["lower"], row["upper"]) for row in shown]
    if (rule := r._rule) is None:
        return Table.of(columns, caption)
    withheld = cast("DecidedSegments", r)._withheld[rows]
    columns["Chance"] = [
        chance(row["probability"], rule.tau, 1 - rule.tau) + "*" * bool(mark)
        for row, mark in zip(shown, withheld, strict=True)
    ]
    if not caption or caption.startswith("Outliers"):
        columns["Verdict"] = [row["verdict"] for row in shown]
    needs = r._clean_trials(rows)
    if needs.count():
        columns["Needs"] = ["" if more is None else f"{more:,}" for more in needs]
        caption += (
            f" 'Needs' is how many more trials {wording.clean_run(rule.claim)} would support it."
        )
    return Table.of(columns, caption.strip(), words=("Verdict",))
