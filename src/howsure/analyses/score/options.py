"""The options of `score`."""

from dataclasses import replace
from typing import Any

from howsure.analyses.options import LEVEL
from howsure.data.options import BY, EVENT, MISSING, NON_EVENT, SOURCE_OPTIONS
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
    "cost_false_positive", COST, "Cost of a false alarm", "The cost of a false alarm."
)
COST_FALSE_NEGATIVE = Option(
    "cost_false_negative", COST, "Cost of a miss", "The cost of a missed event."
)
COST_REVIEW = Option(
    "cost_review", COST, "Cost of a review", "The cost of having a person decide one case.", MORE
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

OPTIONS: tuple[Option[Any], ...] = (
    *(
        SCORES,
        THRESHOLD,
        COST_FALSE_POSITIVE,
        COST_FALSE_NEGATIVE,
        COST_REVIEW,
        CALIBRATE_ON,
        LEVEL,
    ),
    *(SCORE, LABEL, EVENT, NON_EVENT, MISSING, BY, *SOURCE_OPTIONS),
)
EXAMPLES = ["0.03 0.27 0.61 0.93 --threshold 0.25"]
