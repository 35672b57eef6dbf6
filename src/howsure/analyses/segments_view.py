"""Segments in words and charts: the few that matter, never a million rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from howsure.analyses import wording
from howsure.core.arrays import Floats, Ints, floats
from howsure.core.counts import MOST_TRIALS
from howsure.core.parse import percent_text
from howsure.core.rule import REFUTED, SUPPORTED, UNDECIDED, VERDICTS
from howsure.display.blocks import Block, Headline, Table, Text, View
from howsure.display.chart import Axis, Chart, Dots, Intervals, Layer, Marker, Style
from howsure.display.formats import chance, counted, number, rate, setting, span

if TYPE_CHECKING:
    from howsure.analyses.segments import DecidedSegments, Segments

_ALL_ON_SCREEN = 20
_PER_LIST = 10
_ALL_IN_CHART = 40
_IN_OVERVIEW = 150


def segments_view(r: Segments) -> View:
    decided = cast("DecidedSegments", r) if r._rule else None
    lists = _lists(r)
    size = len(r._counts)
    if size <= _ALL_ON_SCREEN:
        tables = [_table(r, np.concatenate([rows for _, rows in lists]), "")]
    else:
        tables = [
            _table(
                r,
                rows[:_PER_LIST],
                f"{title}{f' ({_PER_LIST} of {len(rows):,})' * (len(rows) > _PER_LIST)}:",
            )
            for title, rows in lists
        ]
    figures: list[Block] = [*tables]
    if size > _ALL_ON_SCREEN:
        figures.append(Text(f"All {size:,} are in --out FILE, or in .table from Python."))
    prior = wording.prior_sentence(r.prior, "The prior for each segment")
    if r.pooled:
        prior = (
            "Pooled: each segment borrows from the rest, as far as they prove alike. A new segment "
            f"would start at {rate(r.prior.mean)}, worth {number(r.prior.strength)} trials."
        )
        prior += (
            ""
            if r._columns["outlier"].any()
            else " None is so unlike the rest as to be an outlier."
        )
    alike = ("The segments are alike enough that one says something about another.",)
    return View(
        f"Is the rate {r._rule.claim.words}, by segment?" if r._rule else "The rate, by segment",
        _decided_headline(decided) if decided else _estimated_headline(r),
        lambda: _charts(r, lists),
        answer=[Text(_expected_wrong(decided))]
        if decided and decided.verdicts["undecided"] < size
        else [],
        figures=figures,
        prior=[Text(prior)],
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


def _expected_wrong(r: DecidedSegments) -> str:
    given = len(r._counts) - r.verdicts["undecided"]
    return wording.expected_wrong_words(r.expected_wrong, f"{counted(given, 'verdict')} given")


def _estimated_headline(r: Segments) -> Headline:
    text = (
        f"{counted(len(r._counts), 'segment')}, with "
        f"{wording.counts_words(r.events, r.trials)} in all."
    )
    lower, upper = r._columns["lower"], r._columns["upper"]
    highest, lowest = int(lower.argmax()), int(upper.argmin())
    if lower[highest] > upper[lowest]:
        high, low = (
            "segment " * (r._counts.groups is None) + _name(name)
            for name in r._figures["name"].gather([highest, lowest])
        )
        text += (
            f" The most surely high is {high} "
            f"({span(lower[highest], upper[highest])}), "
            f"and the most surely low is {low} "
            f"({span(lower[lowest], upper[lowest])})."
        )
    elif len(lower) > 1:
        text += f" Their {setting(r.level)} intervals all overlap."
    return Headline(text)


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


def _name(name: str) -> str:
    return name if name.strip() else "(blank)"


def _table(r: Segments, rows: Ints, caption: str) -> Table:
    shown = r._figures[rows].to_dicts()
    marked = not caption
    columns: dict[str, list[str]] = {
        "Segment": [
            _name(row["name"]) + " (outlier)" * (marked and row.get("outlier", 0)) for row in shown
        ],
        "Events": [f"{row['events']:,}/{row['trials']:,}" for row in shown],
    }
    if r.pooled:
        columns["Raw"] = [
            "-" if row["observed"] is None else rate(row["observed"]) for row in shown
        ]
    columns["Pooled" if r.pooled else "Rate"] = [
        rate(row["mean"], row["upper"] - row["lower"]) for row in shown
    ]
    columns[f"{setting(r.level)} interval"] = [span(row["lower"], row["upper"]) for row in shown]
    if (rule := r._rule) is None:
        return Table.of(columns, caption)
    columns["Chance"] = [chance(row["probability"], rule.tau, 1 - rule.tau) for row in shown]
    verdicts = [row["verdict"] for row in shown]
    if marked or caption.startswith("Outliers"):
        columns["Verdict"] = verdicts
    if "undecided" in verdicts and not r.pooled and not rule.claim.is_range:
        events, trials = floats(r._counts.event_counts[rows], r._counts.trial_counts[rows])
        columns["Needs"] = [
            f"{more:,}" if verdict == "undecided" and more + done <= MOST_TRIALS else ""
            for more, done, verdict in zip(
                rule.clean_trials(events, trials), trials, verdicts, strict=True
            )
        ]
        run = "with no event" if rule.claim.is_below else "that are all events"
        caption = (
            f"{caption.replace(':', '.')} 'Needs' is how many more trials {run} would support it."
        ).strip()
    return Table.of(columns, caption, words=("Verdict",))


def _charts(r: Segments, lists: list[tuple[str, Ints]]) -> list[Chart]:
    size = len(r._counts)
    if size <= _ALL_IN_CHART:
        rows = np.array(list(dict.fromkeys(np.concatenate([rows for _, rows in lists]))))
        return [_forest(r, rows, "The rate in each segment", named=True)]
    notable = np.array(list(dict.fromkeys(np.concatenate([rows[:_PER_LIST] for _, rows in lists]))))
    by_rank = np.argsort(r._columns["lower"], kind="stable")
    spread = by_rank[np.linspace(0, size - 1, min(size, _IN_OVERVIEW)).round().astype(np.int64)]
    title = (
        f"All {size:,} segments"
        if size <= _IN_OVERVIEW
        else f"{_IN_OVERVIEW} of the {size:,} segments, spread evenly"
    )
    return [
        _forest(r, notable, f"The {len(notable)} most notable of {size:,} segments", named=True),
        _forest(r, spread, f"{title}, from low to high", named=False),
    ]


def _forest(r: Segments, rows: Ints, title: str, *, named: bool) -> Chart:
    lower, upper, mean = (r._columns[name][rows] for name in ("lower", "upper", "mean"))
    position = np.arange(len(rows)) if named else np.linspace(1, len(r._counts), len(rows))
    interval = f"mean and {setting(r.level)} interval"
    groups: list[tuple[Any, str, Style]] = [(slice(None), interval.capitalize(), "main")]
    thresholds: list[float] = []
    if r._rule:
        verdict = r._columns["verdict"][rows]
        groups = [
            (verdict == code, f"{name.capitalize()}: {interval}", wording.verdict_style(name))
            for code, name in enumerate(VERDICTS)
            if (verdict == code).any()
        ]
        thresholds = [end for end in (r._rule.claim.low, r._rule.claim.high) if 0 < end < 1]
    layers: list[Layer] = [
        Intervals(
            position[some], lower[some], upper[some], mean[some], label, style, upright=not named
        )
        for some, label, style in groups
    ]
    layers += [Marker(end, f"Threshold: {percent_text(end)}", upright=named) for end in thresholds]
    shown = r._figures[rows]
    ends = [lower.min(), upper.max(), *thresholds]
    if r.pooled and named:
        raw = shown["observed"].to_numpy()
        tried = ~np.isnan(raw)
        layers.append(Dots(raw[tried], position[tried], "Raw rate", 7))
        ends += [*raw[raw <= 3 * upper.max()]]
    # Rates of very different sizes are told apart only on a log scale.
    log = bool(upper.max() > 40 * np.quantile(upper, 0.25) > 0)
    low, high = min(ends), max(ends)
    margin = max((high - low) * 0.03, 1e-13 * high, 1e-200)
    floor = min([max(low, upper.min() / 100, 1e-200), *thresholds])
    limits = (floor / 1.5, min(high * 1.5, 1)) if log else (low - margin, high + margin)
    rates = Axis("Rate (log scale)" if log else "Rate", "rate", limits, log)
    alt = f"The means run from {span(mean.min(), mean.max())}. The table gives the figures."
    if named:
        return Chart(title, rates, Axis("", names=[*map(_name, shown["name"])]), layers, alt)
    return Chart(title, Axis("Segments, ranked by the low end of the interval"), rates, layers, alt)
