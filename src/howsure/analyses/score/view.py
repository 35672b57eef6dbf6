"""Scored cases in words."""

from typing import TYPE_CHECKING

from howsure.analyses.score.charts import score_charts, score_text
from howsure.analyses.score.function import Scored
from howsure.display.blocks import Block, Facts, Headline, Table, Text, View
from howsure.display.formats import counted, number, rate, setting, span
from howsure.models.calibration import Bin
from howsure.results.result import describe

if TYPE_CHECKING:
    import polars as pl


_SEGMENTS_ON_SCREEN = 20
_ASSUMPTIONS = (
    "The scores are calibrated: of the cases scored 0.2, one in five is an event. Scores from a "
    "model that was trained on rebalanced data, or on other times, often are not.",
    "Given their scores, the cases turn out independently. If many share a cause, such as one "
    "fraud ring, the number of errors varies more than its interval says.",
    "The least error is for these scores only. It is not the theoretical Bayes error rate, the "
    "least for any model, which needs the true distributions and cannot be computed from data.",
)
_LABELS = "The labels are right, and whether one has arrived does not depend on the outcome."
_REVIEW = "A person who reviews a case always decides it rightly."
_MAP = (
    "The earlier cases are like the new ones. The interval for the errors leaves out the "
    "uncertainty of the map."
)


@describe.register
def score_view(r: Scored) -> View:
    figures: list[Block] = [Facts(_facts(r))]
    if r.miscalibrated and r.reliability:
        figures.append(_reliability_table(r, r.reliability))
    if r.segment_table is not None:
        figures.append(_segment_table(r, r.segment_table))
    extra = (_LABELS, r.labelled), (_REVIEW, r.review), (_MAP, r.calibration)
    return View(
        "How often are the case-by-case decisions wrong?",
        _warning(r) if r.miscalibrated else Headline(_expectation(r)),
        lambda: score_charts(r),
        answer=[Text(_trust(r))],
        figures=figures,
        assumptions=(*_ASSUMPTIONS, *(text for text, applies in extra if applies)),
    )


def _expectation(r: Scored) -> str:
    scores = "mended scores" if r.calibration else "scores"
    return (
        f"If you flag {scores} of {score_text(r.threshold)} or more, expect "
        f"{rate(r.expected_error)} of the decisions to be wrong: {_about(r.errors.mean)} of "
        f"{counted(r.cases, 'case')}."
    )


def _warning(r: Scored) -> Headline:
    off = [each for each in r.reliability or () if each.miscalibrated]
    where = ""
    if off:
        worst = max(off, key=lambda each: abs(each.observed - each.mean_score))
        detail = (
            f"{_lean(r, off)}Of the cases scored {_range(worst)}, {rate(worst.observed)} were "
            f"events, where the scores promise {rate(worst.mean_score)}."
        )
    elif r._is_off_as_a_whole or r.segment_table is None:
        cells = r._labelled
        detail = (
            f"They promise {_about(cells.events.sum())} events and {_about(cells.errors.sum())} "
            f"errors; there were {cells.observed.sum():,.0f} and "
            f"{(r.observed_error or 0) * r.labelled:,.0f}."
        )
    else:
        names = r.segment_table.filter("miscalibrated")["name"]
        where = f" in {len(names):,} of {counted(len(r.segment_table), 'segment')}"
        detail = "The table marks which."
    scores = "mended scores" if r.calibration else "scores"
    return Headline(
        f"The labels show that the {scores} are not calibrated{where}, so the expected figures "
        f"cannot be trusted. {detail}",
        "warning",
    )


def _lean(r: Scored, off: list[Bin]) -> str:
    """Which way the scores are off, if the whole and all the marked bins agree."""
    promised, events = float(r._labelled.events.sum()), float(r._labelled.observed.sum())
    if any((each.observed > each.mean_score) != (events > promised) for each in off):
        return ""
    return (
        f"They run too {'low' if events > promised else 'high'}: they promise {_about(promised)} "
        f"events, and there were {events:,.0f}. "
    )


def _trust(r: Scored) -> str:
    if r.miscalibrated and r.calibration:
        return "The earlier cases may be too few, or unlike these. Calibrate on more recent ones."
    if r.miscalibrated:
        return "To mend the scores, give earlier labelled cases with --calibrate-on FILE."
    trust = "This trusts the scores to be calibrated: 1 in 5 cases scored 0.2 is an event."
    if r.labelled:
        return f"{trust} There is no clear sign against it in {counted(r.labelled, 'label')}."
    return f"{trust} Once outcomes are known, check it with --label."


def _facts(r: Scored) -> list[tuple[str, str]]:
    expected, errors = r.expected, r.errors
    rows = []
    if r.observed and r.observed_error is not None and r.labelled_expected_error is not None:
        wrong = r.observed.fp + r.observed.fn
        rows.append(
            (
                "Observed error",
                f"{rate(r.observed_error)} ({wrong:,} of {r.labelled:,} labelled), against "
                f"{rate(r.labelled_expected_error)} expected",
            )
        )
    count = f"{errors.lower:,} to {errors.upper:,}" if errors.lower < errors.upper else errors.upper
    rows.append(
        ("Expected error", f"{rate(r.expected_error)}; {count} wrong ({setting(r.level)} interval)")
    )
    flagged = f"{counted(r.positives, 'case')} from {score_text(r.threshold)} up"
    if r.precision is not None:
        flagged += f": expect {_amount(expected.tp)} events and {_amount(expected.fp)} false alarms"
    passed = counted(r.cases - r.positives, "case")
    if r.positives < r.cases:
        passed += (
            f": expect {_amount(expected.tn)} non-events and {_amount(expected.fn)} missed events"
        )
    rows += [("Flagged", flagged), ("Passed", passed)]
    if r.precision is not None:
        rows.append(("Precision", f"expect {rate(r.precision)} of the flags to be right"))
    if r.recall is not None:
        rows.append(("Recall", f"expect {rate(r.recall)} of the events to be flagged"))
    rows.append(
        (
            "Least error",
            f"{rate(r.minimum_error)}, at a threshold of 0.5. That is the limit of these scores, "
            "not the Bayes error rate: a better model may do better.",
        )
    )
    rows += _cost_facts(r)
    if r.brier is not None:
        rows.append(("Brier score", f"{r.brier:.3g} (0 is perfect; always saying 0.5 gets 0.25)"))
    if r.calibration:
        reaching = r.calibration.score_reaching(r.threshold)
        meaning = (
            "no score reaches the threshold"
            if reaching is None
            else f"the threshold is an original score of {score_text(float(f'{reaching:.4g}'))}"
        )
        rows.append(("Mended on", f"{counted(r.calibration.cases, 'earlier case')}; {meaning}"))
    return rows


def _cost_facts(r: Scored) -> list[tuple[str, str]]:
    if r.costs is None or r.expected_cost is None or r.minimum_cost is None:
        return []
    cost = f"{number(r.expected_cost)} a case, {number(r.expected_cost * r.cases)} in all"
    if r.costs.false_positive == r.costs.false_negative == 1:
        cost += ", where an error costs 1"
    cost += (
        ". No other threshold is cheaper."
        if r.minimum_cost >= r.expected_cost * (1 - 1e-9)
        else f". A threshold of {score_text(r.best_threshold)} would cost "
        f"{number(r.minimum_cost * r.cases)}."
    )
    rows = [("Expected cost", cost)]
    if review := r.review:
        worth = "no case is in enough doubt to be worth a review"
        if review.cases:
            worth = (
                f"send the {counted(review.cases, 'case')} scored between {score_text(review.low)} "
                f"and {score_text(review.high)} to a person. If that person is always right, it "
                f"saves {number(review.saving)} after paying for the reviews."
            )
        rows.append(("Review", worth))
    return rows


def _reliability_table(r: Scored, bins: tuple[Bin, ...]) -> Table:
    rows = [
        (
            _range(each),
            f"{each.cases:,}",
            rate(each.mean_score),
            rate(each.observed),
            span(each.lower, each.upper),
            ("too low" if each.observed > each.mean_score else "too high") * each.miscalibrated,
        )
        for each in bins
    ]
    columns = (
        "Scores",
        "Cases",
        "Promised",
        "Happened",
        f"{setting(r.level)} interval",
        "Scores are",
    )
    caption = "How often the cases were events"
    if any(
        not (each.miscalibrated or each.lower <= each.mean_score <= each.upper) for each in bins
    ):
        caption += ". Some intervals miss by chance, so only a clear and sizeable gap is marked"
    return Table(columns, rows, f"{caption}:", (0, 5))


def _segment_table(r: Scored, segments: "pl.DataFrame") -> Table:
    caption = ""
    if len(segments) > _SEGMENTS_ON_SCREEN:
        caption = (
            f"The {_SEGMENTS_ON_SCREEN} of {len(segments):,} segments with the most expected "
            f"errors{', any miscalibrated first' * bool(r.labelled)}. All are in --json."
        )
        keys = [segments["expected_error"] * segments["cases"]]
        keys = [segments["miscalibrated"].fill_null(False), *keys] if r.labelled else keys
        segments = segments.sort(keys, descending=True, maintain_order=True)
    shown = segments.head(_SEGMENTS_ON_SCREEN).to_dicts()
    columns = {
        "Segment": [row["name"] or "(blank)" for row in shown],
        "Cases": [f"{row['cases']:,}" for row in shown],
        "Flagged": [f"{row['positives']:,}" for row in shown],
        "Expected error": [rate(row["expected_error"]) for row in shown],
    }
    if r.costs:
        columns["Cost"] = [number(row["expected_cost"] * row["cases"]) for row in shown]
    if r.labelled:
        if r.labelled < r.cases:
            columns["Labels"] = [f"{row['labelled']:,}" for row in shown]
        columns["Observed"] = [
            rate(row["observed_error"]) if row["labelled"] else "-" for row in shown
        ]
        if any(row["miscalibrated"] for row in shown):
            columns["Scores"] = ["off" if row["miscalibrated"] else "" for row in shown]
    return Table(list(columns), list(zip(*columns.values(), strict=True)), caption)


def _range(each: Bin) -> str:
    return f"{each.low:g} to {each.high:g}"


def _amount(count: float) -> str:
    return "under 0.01" if 0 < count < 0.01 else number(count)


def _about(count: float) -> str:
    return f"about {number(count)}" if count >= 0.01 else _amount(count)
