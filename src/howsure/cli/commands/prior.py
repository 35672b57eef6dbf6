from typing import Annotated

import howsure
from howsure.cli.options import (
    READING,
    By,
    Interval,
    Level,
    Outcomes,
    TrialsColumn,
    argument,
    given,
    option,
)
from howsure.cli.output import Output, show


def prior(
    prior: Annotated[str | None, argument("The prior's text.")] = None,
    /,
    *,
    claim: Annotated[
        str | None, option("Give this claim's chance before any data.", "CLAIM")
    ] = None,
    trials: Annotated[
        str | None, option("Give the events expected in this many trials.", "N")
    ] = None,
    level: Level = None,
    interval: Interval = None,
    studies: Annotated[
        str | None,
        option("Build the prior from a file with a row of counts per study.", "FILE", READING),
    ] = None,
    spread: Annotated[
        str | None, option("How much the studies may differ. Default: 1.", "SIZE", READING)
    ] = None,
    by: By = None,
    trials_column: TrialsColumn = None,
    reading: Outcomes | None = None,
    output: Output | None = None,
) -> None:
    """What does this prior say?

    Example: howsure prior "between(1%, 6%, prob=90%)" --claim "p < 2%" --trials 400

    Stated outright: uniform, jeffreys, beta(3, 97), beta(mean=3%, strength=100)

    From opinion: between(1%, 6%, prob=90%), guess(median=3%, below=6%, prob=95%)

    From earlier counts: history(5/6), history(5/6, weight=0.5, base=uniform)

    From several studies: studies(23/107, 12/44, 19/51)

    With doubt: robust(beta(3, 97), doubt=20%), mix(0.8*beta(3, 97), 0.2*uniform)

    For segments, in estimate and decide: pooled
    """
    options = given(
        reading,
        claim=claim,
        trials=trials,
        level=level,
        interval=interval,
        studies=studies,
        spread=spread,
        by=by,
        trials_column=trials_column,
    )
    show(howsure.prior(prior, **options), output)
