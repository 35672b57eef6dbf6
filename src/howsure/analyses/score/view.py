"""Scored cases in words. With labels, what happened comes before what the scores promise."""

from howsure.analyses.score.charts import score_charts, score_text
from howsure.analyses.score.result import ObservedBest, Review, Scored
from howsure.display.blocks import Block, Fact, Facts, Headline, Table, Text, View
from howsure.display.formats import counted, number, rate, setting, significant, span
from howsure.models.calibration import Bin
from howsure.models.scoring import Confusion
from howsure.results import wording
from howsure.results.result import describe

_SEGMENTS_SHOWN = 24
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
_RECALIBRATION = (
    "The earlier cases are like the new ones. The interval for the errors leaves out the "
    "uncertainty of the recalibration."
)


@describe.register
def score_view(r: Scored) -> View:
    if r.observed and r.observed_best:
        headline = _what_happened(r, r.observed, r.observed_best)
        shown, details = _observed_facts(r, r.observed, r.observed_best), _expected_facts(r)
    else:
        headline, shown, details = Headline(_expectation(r)), _expected_facts(r), []
    details += _further_facts(r)
    figures: list[Block] = [Facts(shown + _recalibration_facts(r)), Facts(details, detail=True)]
    if r.reliability:
        figures.append(_reliability_table(r, r.reliability))
    if r.segment_table is not None:
        figures.append(_segment_table(r, len(r.segment_table)))
    extra = (_LABELS, r.labelled), (_REVIEW, r.review), (_RECALIBRATION, r.calibration)
    return View(
        "How often are the case-by-case decisions wrong?",
        headline,
        lambda: score_charts(r),
        answer=[Text(_trust(r))],
        figures=figures,
        assumptions=(*_ASSUMPTIONS, *(text for text, applies in extra if applies)),
    )


def _scores(r: Scored) -> str:
    return "recalibrated scores" if r.calibration else "scores"


def _expectation(r: Scored) -> str:
    return (
        f"If you flag {_scores(r)} of {score_text(r.threshold)} or more, expect "
        f"{rate(r.expected_error)} of the decisions to be wrong: {_about(r.errors.mean)} of "
        f"{counted(r.cases, 'case')}."
    )


def _what_happened(r: Scored, observed: Confusion, best: ObservedBest) -> Headline:
    text = (
        f"Flagging {_scores(r)} of {score_text(r.threshold)} or more was wrong for "
        f"{observed.errors:,} of {counted(r.labelled, 'labelled case')} "
        f"({rate(r.observed_error or 0)})"
    )
    text += "." if r.observed_cost is None else f", at a cost of {_cost(r, r.observed_cost)}."
    if r.threshold_is_clearly_beaten:
        did = f"cost {_cost(r, best.cost or 0)}" if r.costs else f"been wrong for {best.errors:,}"
        text += f" A threshold of {_best_threshold(best)} would have {did}."
    if r.miscalibrated:
        return Headline(f"{text} {_what_is_off(r, observed)}", "warning")
    return Headline(text)


def _what_is_off(r: Scored, observed: Confusion) -> str:
    promised, events = r.promised.tp + r.promised.fn, observed.tp + observed.fn
    start, off = f"The {_scores(r)} are not calibrated", r.miscalibrated_bins
    if r.total_is_off:
        return (
            f"{start}. They run too {'low' if events > promised else 'high'}: they promise "
            f"{_about(promised)} events, and there were {events:,}."
        )
    if off:
        return f"{start} in {counted(len(off), 'range')}. {_gap(off[0])}"
    if names := r.miscalibrated_segments:
        return f"{start} for {wording.some(names)}."
    return (
        f"{start}: they promise {_about(r.promised.tp)} events among the flagged and "
        f"{_about(r.promised.fn)} among the passed, and there were {observed.tp:,} and "
        f"{observed.fn:,}."
    )


def _gap(each: Bin) -> str:
    gap = abs(each.observed - each.mean_score)
    return (
        f"Of the {counted(each.cases, 'case')} scored {_range(each)}, {rate(each.observed)} were "
        f"events, where the scores promise {rate(each.mean_score)}: {significant(100 * gap, 2)} "
        f"points {_direction(each)}."
    )


def _direction(each: Bin) -> str:
    return "too low" if each.observed > each.mean_score else "too high"


def _trust(r: Scored) -> str:
    if not r.labelled:
        return (
            "This trusts the scores to be calibrated: 1 in 5 cases scored 0.2 is an event. Once "
            "outcomes are known, check it with --label."
        )
    if not r.miscalibrated:
        return f"There is no clear sign in {counted(r.labelled, 'label')} that the scores are off."
    off, sentences = r.miscalibrated_bins, []
    if off and r.total_is_off:
        sentences.append(_gap(off[0]))
    elif off and len(off) < len(r.reliability or ()):
        sentences.append("No other range of scores is clearly off.")
    sentences.append(
        "The earlier cases may be too few, or unlike these. Recalibrate on more recent ones."
        if r.calibration
        else "To recalibrate the scores, give earlier labelled cases with --calibrate-on."
    )
    return " ".join(sentences)


def _observed_facts(r: Scored, observed: Confusion, best: ObservedBest) -> list[Fact]:
    def beside(promised: float | None) -> str:
        return "" if promised is None else f"; the scores promise {rate(promised)}"

    error = (
        f"{rate(r.observed_error or 0)} ({counted(int(observed.fp), 'false alarm')}, "
        f"{observed.fn:,} missed){beside(r.labelled_expected_error)}"
    )
    rows = [("Observed error", error)]
    flags, events = int(observed.tp + observed.fp), int(observed.tp + observed.fn)
    if observed.precision is not None:
        right = f"{rate(observed.precision)} of the {counted(flags, 'flag')} were right"
        rows.append(("Precision", right + beside(r.promised.precision)))
    if observed.recall is not None:
        found = f"{rate(observed.recall)} of the {counted(events, 'event')} were flagged"
        rows.append(("Recall", found + beside(r.promised.recall)))
    rows.append(("Best threshold", _best_words(r, best)))
    if (review := r.observed_review) and review.cases:
        saved = f"{'saved' if review.saving >= 0 else 'lost'} {number(abs(review.saving))}"
        sending = f"sending {_to_review(review)} to a person who is always right"
        rows.append(("Review", f"{sending} would have {saved}, after paying for the reviews."))
    if r.labelled < r.cases:
        expectation = f"the scores promise {_about(r.errors.mean)} wrong ({rate(r.expected_error)})"
        rows.append((f"All {counted(r.cases, 'case')}", expectation))
    return rows


def _best_words(r: Scored, best: ObservedBest) -> str:
    if best.threshold == r.threshold:
        return "no other would have done better on these labels"
    shares = ("error", best.error), ("precision", best.precision), ("recall", best.recall)
    parts = [f"{name} {rate(share)}" for name, share in shares if share is not None]
    parts += [] if best.cost is None else [f"cost {_cost(r, best.cost)}"]
    text = f"{_best_threshold(best)} on these labels: {', '.join(parts)}."
    if r.threshold_is_clearly_beaten:
        return text
    return f"{text} Its lead over {score_text(r.threshold)} may be chance."


def _best_threshold(best: ObservedBest) -> str:
    return score_text(best.threshold) + " (which flags nothing)" * (best.precision is None)


def _expected_facts(r: Scored) -> list[Fact]:
    expected, (_, lower, upper) = r.expected, r.errors
    count = f"{lower:,} to {upper:,}" if lower < upper else f"{upper:,}"
    error = f"{rate(r.expected_error)}; {count} wrong ({setting(r.level)} interval)"
    flagged = counted(r.positives, "case")
    if r.precision is not None:
        flagged += (
            f": expect {_amount(expected.tp)} events and {_amount(expected.fp)} false alarms "
            f"(precision {rate(r.precision)})"
        )
    passed = counted(r.cases - r.positives, "case")
    if r.positives < r.cases:
        passed += f": expect {_amount(expected.fn)} missed events"
        passed += "" if r.recall is None else f" (recall {rate(r.recall)})"
    return [
        ("Expected error", error),
        ("Flagged", flagged),
        ("Passed", passed),
        *_expected_costs(r),
    ]


def _expected_costs(r: Scored) -> list[Fact]:
    if r.costs is None or r.expected_cost is None or r.minimum_cost is None:
        return []
    cost = f"{number(r.expected_cost)} a case, {number(r.expected_cost * r.cases)} in all"
    if r.costs.false_positive == r.costs.false_negative == 1:
        cost += ", where an error costs 1"
    if r.miscalibrated:
        return [("Expected cost", f"{cost}, if the scores were right")]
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
                f"send {_to_review(review)} to a person. If that person is always right, it saves "
                f"{number(review.saving)} after paying for the reviews."
            )
        rows.append(("Review", worth))
    return rows


def _to_review(review: Review) -> str:
    between = f"between {score_text(review.low)} and {score_text(review.high)}"
    return f"the {counted(review.cases, 'case')} scored {between}"


def _further_facts(r: Scored) -> list[Fact]:
    least = (
        f"{rate(r.minimum_error)}, at a threshold of 0.5. That is the limit of these scores, not "
        "the Bayes error rate: a better model may do better."
    )
    rows = [] if r.miscalibrated else [("Least error", least)]
    if r.brier is not None:
        rows.append(("Brier score", f"{number(r.brier)} (0 is perfect; always 0.5 gets 0.25)"))
    return rows


def _recalibration_facts(r: Scored) -> list[Fact]:
    if r.calibration is None:
        return []
    reaching = r.calibration.score_reaching(r.threshold)
    meaning = (
        "no score reaches the threshold"
        if reaching is None
        else f"the threshold is an original score of {score_text(float(f'{reaching:.4g}'))}"
    )
    return [("Recalibrated", f"on {counted(r.calibration.cases, 'earlier case')}; {meaning}")]


def _reliability_table(r: Scored, bins: tuple[Bin, ...]) -> Table:
    columns = {
        "Scores": [_range(each) for each in bins],
        "Cases": [f"{each.cases:,}" for each in bins],
        "Promised": [rate(each.mean_score) for each in bins],
        "Happened": [rate(each.observed) for each in bins],
        f"{setting(r.level)} interval": [span(each.lower, each.upper) for each in bins],
        "Scores are": [_direction(each) if each.miscalibrated else "" for each in bins],
    }
    caption = "How often the cases were events"
    if not all(each.miscalibrated or each.lower <= each.mean_score <= each.upper for each in bins):
        caption += ". Some intervals miss by chance, so only a clear and sizeable gap is marked"
    return Table.of(columns, f"{caption}:", ["Scores are"], detail=True)


def _segment_table(r: Scored, size: int) -> Table:
    segments, in_own_order = r.leading_segments(_SEGMENTS_SHOWN)
    caption = "" if in_own_order or size == 1 else "Worst first:"
    if len(segments) < size:
        caption = (
            f"The {len(segments)} of {size:,} segments with the most errors"
            f"{', any miscalibrated first' * bool(r.miscalibrated_segments)}. All are in --json."
        )
    shown = segments.to_dicts()
    columns = {
        "Segment": [wording.whole_name(row["name"]) for row in shown],
        "Cases": [f"{row['cases']:,}" for row in shown],
        "Flagged": [f"{row['positives']:,}" for row in shown],
    }
    if r.labelled:
        if r.labelled < r.cases:
            columns["Labels"] = [f"{row['labelled']:,}" for row in shown]
        columns["Observed error"] = [
            rate(row["observed_error"]) if row["labelled"] else "-" for row in shown
        ]
    columns["Expected error"] = [rate(row["expected_error"]) for row in shown]
    if r.costs:
        columns["Expected cost"] = [number(row["expected_cost"] * row["cases"]) for row in shown]
    if r.miscalibrated_segments:
        columns["Scores"] = ["off" if row["miscalibrated"] else "" for row in shown]
    return Table.of(columns, caption)


def _cost(r: Scored, per_labelled_case: float) -> str:
    return number(per_labelled_case * r.labelled)


def _range(each: Bin) -> str:
    return f"{each.low:g} to {each.high:g}"


def _amount(count: float) -> str:
    return "under 0.01" if 0 < count < 0.01 else number(count)


def _about(count: float) -> str:
    return f"about {number(count)}" if count >= 0.01 else _amount(count)
