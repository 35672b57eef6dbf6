from typing import Annotated

import howsure
from howsure.cli.options import (
    READING,
    Better,
    By,
    ControlPrior,
    EachRow,
    Events,
    Gate,
    Level,
    Margin,
    Prior,
    Sureness,
    TrialsColumn,
    argument,
    given,
    one_or_all,
    option,
)
from howsure.cli.output import TableOutput, show


def compare(
    *groups: Annotated[str, argument("NAME=EVENTS/TRIALS for each group, or one file with --by.")],
    control: Annotated[
        str | None,
        option("The group that the others are held against. Default: the first.", "NAME"),
    ] = None,
    better: Better = None,
    margin: Margin = None,
    equivalent: Annotated[
        str | None, option("Also give the chance that the difference is within this much.", "RATE")
    ] = None,
    prior: Prior = None,
    control_prior: ControlPrior = None,
    sureness: Sureness | None = None,
    level: Level = None,
    outcome: Annotated[
        list[str] | None,
        option(
            "The column with one outcome per row. For paired data, give it once per system.",
            "COLUMN",
            READING,
        ),
    ] = None,
    by: By = None,
    paired: Annotated[
        list[str] | None,
        option("With --by: the column of items that every group went through.", "COLUMN", READING),
    ] = None,
    trials: TrialsColumn = None,
    each_row: EachRow = False,
    reading: Events | None = None,
    output: TableOutput | None = None,
    gate: Gate = False,
) -> int:
    """Which rate is higher, and by how much?

    Example: howsure compare A=100/1000 B=120/1000

    Example: howsure compare evals.csv --outcome old --outcome new --margin=-2% --gate
    """
    options = given(
        sureness,
        reading,
        control=control,
        better=better,
        margin=margin,
        equivalent=equivalent,
        prior=prior,
        control_prior=control_prior,
        level=level,
        outcome=outcome,
        by=by,
        paired=paired,
        trials=trials,
        each_row=each_row,
    )
    result = howsure.compare(one_or_all(groups), **options)
    status = result.gate if gate else 0
    show(result, output)
    return status
