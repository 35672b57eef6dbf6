"""The function `score`, and the options that are its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from howsure.analyses.options import LEVEL
from howsure.analyses.score.result import Scored
from howsure.analyses.score.sums import add_up
from howsure.counts import Origin
from howsure.data.counting.scores import Cases, typed_scores
from howsure.data.options import (
    BY,
    EVENT,
    MISSING,
    NON_EVENT,
    SOURCE_OPTIONS,
    SourceOptions,
    Values,
    given_options,
)
from howsure.display.formats import counted, significant
from howsure.errors import InputError, quoted
from howsure.models.calibration import Calibration
from howsure.models.scoring import EQUAL_COSTS, Costs, Policy
from howsure.notes import Note
from howsure.options import (
    COLUMN,
    COST,
    FILE,
    MORE,
    RATE,
    READING,
    InMemory,
    Kind,
    Option,
    as_typed,
)
from howsure.parsing import Number, flag
from howsure.results.analysis import analysis

_FEW_OF_A_CLASS = 30
_OF_NEW_CASES_ONLY = "where", "sheet", "by"
_ON_ITSELF = "The scores were recalibrated on these same cases, so they look better than they are."


def _parse_cost(value: object, name: str) -> float:
    if not 1e-100 <= (cost := COST.parse(value, name)) <= 1e100:
        raise InputError(f"{flag(name)} is {quoted(value)}, but must be from 1e-100 to 1e100.")
    return cost


_COST = replace(COST, parse=_parse_cost)

SCORES = Option(
    "scores",
    Kind("SCORES", lambda value, _: value),
    "Scores",
    "Scores such as 0.03 0.61 93%, or a file of cases; - for standard input.",
    repeatable=True,
    is_bare=True,
)
THRESHOLD = Option(
    "threshold",
    replace(RATE, placeholder="SCORE", unit="score"),
    "Flag scores from",
    "Flag scores from here up. Default: the cheapest for the costs, or 0.5.",
)
COST_FALSE_POSITIVE = Option(
    "cost_false_positive", _COST, "Cost of a false alarm", "The cost of a false alarm."
)
COST_FALSE_NEGATIVE = Option(
    "cost_false_negative", _COST, "Cost of a miss", "The cost of a missed event."
)
COST_REVIEW = Option(
    "cost_review", _COST, "Cost of a review", "The cost of having a person decide one case.", MORE
)
CALIBRATE_ON = Option(
    "calibrate_on",
    replace(
        FILE, typed=lambda data: InMemory() if isinstance(data, tuple | list) else as_typed(data)
    ),
    "Recalibrate on",
    "Recalibrate the scores on these earlier cases, which have --score and --label.",
    MORE,
)
SCORE = Option("score", COLUMN, "Score", "The column of scores, if not named 'score'.", READING)
LABEL = Option(
    "label", COLUMN, "True outcome", "The column of true outcomes, to check the scores.", READING
)


@analysis(
    *(SCORES, THRESHOLD, COST_FALSE_POSITIVE, COST_FALSE_NEGATIVE, COST_REVIEW),
    *(CALIBRATE_ON, LEVEL, SCORE, LABEL, EVENT, NON_EVENT, MISSING, BY, *SOURCE_OPTIONS),
    examples=[
        "0.03 0.27 0.61 0.93 --threshold 0.25",
        "0.03 0.27 0.61 0.93 --cost-false-positive 20 --cost-false-negative 100",
    ],
)
def score(
    scores: Any,
    *,
    score: str | None = None,
    threshold: Number | None = None,
    cost_false_positive: Number | None = None,
    cost_false_negative: Number | None = None,
    cost_review: Number | None = None,
    label: Any = None,
    calibrate_on: Any = None,
    by: Any = None,
    level: Number | None = None,
    event: Values | None = None,
    non_event: Values | None = None,
    missing: str | None = None,
    **reading: Unpack[SourceOptions],
) -> Scored:
    """How often is it wrong to flag the cases whose score reaches a threshold?

    A score is a case's probability of being an event. Beside a sequence of scores, `label` and `by`
    are sequences too, and `calibrate_on` may be a pair (scores, labels).

    >>> round(hs.score([0.03, 0.27, 0.93], threshold=0.25).expected_error, 3)
    0.277
    >>> hs.score([0.1, 0.4, 0.7], label=[0, 1, 1]).observed_recall
    0.5
    """
    costs = _read_costs(cost_false_positive, cost_false_negative, cost_review)
    chosen = (costs or EQUAL_COSTS).threshold if threshold is None else THRESHOLD.read(threshold)
    sure = LEVEL.read(level)
    if isinstance(scores, list) and scores and all(isinstance(each, str) for each in scores):
        scores = typed_scores(" ".join(scores))
    about_labels = given_options(event=event, non_event=non_event, missing=missing)
    if about_labels and label is None and calibrate_on is None:
        option = next(iter(about_labels))
        raise InputError(
            f"{flag(option)} is about labels, and a blank score is always refused. Name the labels "
            "with --label.",
            option=option,
        )
    options = given_options(score=score, **reading) | about_labels
    options |= {key: each for key, each in (("label", label), ("by", by)) if each is not None}
    calibration, earlier, notes = _calibrate(calibrate_on, options)
    cases = Cases(scores, options, label_may_be_absent=calibration is not None)
    sums = cases.sum_up(lambda batches: add_up(batches, Policy(chosen, costs), calibration))
    origin = cases.source.origin
    if any(set(origin.paths) & set(each.paths) for each in earlier):
        notes.append(Note("calibrated_on_itself", _ON_ITSELF))
    if calibration and sums.outside:
        low, high = (significant(end, 4) for end in (calibration.lowest, calibration.highest))
        text = (
            f"The earlier scores run from {low} to {high}. For the {counted(sums.outside, 'case')} "
            "outside that range the recalibration is a guess: a straight line towards 0 or 1."
        )
        notes.append(Note("outside_calibration", text))
    by_values = origin.is_frame and not hasattr(type(scores), "columns")
    return Scored(
        threshold=chosen,
        level=sure,
        costs=costs,
        calibration=calibration,
        reading_notes=(*cases.source.notes, *notes),
        origins=(*([] if cases.source.is_bare else [origin]), *earlier),
        in_memory=("by",) * (by_values and by is not None),
        _sums=sums,
        _cases=cases,
    )


def _read_costs(false_positive: object, false_negative: object, review: object) -> Costs | None:
    alarm = COST_FALSE_POSITIVE.read_if_given(false_positive)
    miss = COST_FALSE_NEGATIVE.read_if_given(false_negative)
    per_review = COST_REVIEW.read_if_given(review)
    if alarm is None and miss is None:
        return None if per_review is None else replace(EQUAL_COSTS, review=per_review)
    if alarm is None or miss is None:
        absent = COST_FALSE_POSITIVE if alarm is None else COST_FALSE_NEGATIVE
        raise InputError(
            f"{absent.flag} is missing. Give the cost of both kinds of error, in one unit.",
            option=absent.name,
        )
    return Costs(alarm, miss, per_review)


def _calibrate(
    data: Any, options: Mapping[str, Any]
) -> tuple[Calibration | None, list[Origin], list[Note]]:
    if data is None:
        return None, [], []
    alike = {key: each for key, each in options.items() if key not in _OF_NEW_CASES_ONLY}
    if isinstance(data, tuple | list) and len(data) == 2:
        data, alike["label"] = data
        alike.pop("encoding", None)
    elif not isinstance(options.get("label"), str):
        raise InputError(
            "--calibrate-on needs --label, to name the true outcomes of the earlier cases.",
            option="label",
        )
    try:
        earlier = Cases(data, alike)
        with earlier.source:
            sums = earlier.sum_up(lambda batches: add_up(batches, Policy(0.5), None))
    except InputError as error:
        raise InputError(f"In --calibrate-on: {error.message}", option="calibrate_on") from None
    promised, observed = sums.grid.expected(labelled_only=True), sums.grid.observed()
    if not observed.cases.size:
        raise InputError("No case in --calibrate-on has a label yet.", option="calibrate_on")
    calibration = Calibration.fit(promised, observed, sums.lowest, sums.highest)
    notes = [
        Note(f"earlier_{note.code}", f"In the earlier cases: {note.text}", note.severity)
        for note in earlier.source.notes
        if note.code != "event"
    ]
    events, others = calibration.events, calibration.cases - calibration.events
    if min(events, others) < _FEW_OF_A_CLASS:
        text = (
            f"The recalibration is rough: it rests on {counted(events, 'event')} and "
            f"{counted(others, 'non-event')}."
        )
        notes.append(Note("rough_calibration", text))
    return calibration, [earlier.source.origin], notes
