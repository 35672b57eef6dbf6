from typing import Annotated

import howsure
from howsure.cli.options import READING, By, Level, Rows, argument, given, option
from howsure.cli.output import TableOutput, show


def score(
    scores: Annotated[
        list[str],
        argument("Scores such as 0.03 0.61 93%, or a file of cases; - for standard input."),
    ],
    /,
    *,
    threshold: Annotated[
        str | None,
        option("Flag scores from here up. Default: the cheapest for the costs, or 0.5.", "SCORE"),
    ] = None,
    cost_false_positive: Annotated[str | None, option("The cost of a false alarm.", "COST")] = None,
    cost_false_negative: Annotated[
        str | None, option("The cost of a missed event.", "COST")
    ] = None,
    cost_review: Annotated[
        str | None, option("The cost of having a person decide one case.", "COST")
    ] = None,
    calibrate_on: Annotated[
        str | None,
        option("Mend the scores by these earlier cases, which have --score and --label.", "FILE"),
    ] = None,
    level: Level = None,
    score: Annotated[
        str | None, option("The column of scores, if not named 'score'.", "COLUMN", READING)
    ] = None,
    label: Annotated[
        str | None, option("The column of true outcomes, to check the scores.", "COLUMN", READING)
    ] = None,
    event: Annotated[
        list[str] | None,
        option("The label that is an event, if not 1, true or yes. Repeatable.", "VALUE", READING),
    ] = None,
    missing: Annotated[
        str | None,
        option("What a blank label is: drop (not known yet), event or non-event.", "RULE", READING),
    ] = None,
    by: By = None,
    rows: Rows | None = None,
    output: TableOutput | None = None,
) -> int:
    """How often are my case-by-case decisions wrong?

    Each case has a score, its probability of being an event, and is flagged from a threshold up.

    Example: howsure score 0.03 0.27 0.61 0.93 --threshold 0.25

    Example: howsure score cases.csv --score p_fraud --label fraud --out decisions.csv
    """
    options = given(
        rows,
        score=score,
        threshold=threshold,
        cost_false_positive=cost_false_positive,
        cost_false_negative=cost_false_negative,
        cost_review=cost_review,
        label=label,
        calibrate_on=calibrate_on,
        by=by,
        level=level,
        event=event,
        missing=missing,
    )
    from howsure.data.counting.scores import typed_scores

    data = scores[0] if len(scores) == 1 else typed_scores(" ".join(scores))
    show(howsure.score(data, **options), output)
    return 0
