from typing import Annotated

import howsure
from howsure.cli.options import (
    READING,
    Gate,
    OneSidedClaim,
    Outcomes,
    Prior,
    Sureness,
    TrialsColumn,
    argument,
    given,
    one_or_all,
    option,
)
from howsure.cli.output import TableOutput, show


def monitor(
    *batches: Annotated[
        str, argument("Each batch's own counts, in order, such as 1/200 0/200; or one file.")
    ],
    claim: OneSidedClaim,
    prior: Prior = None,
    sureness: Sureness | None = None,
    order: Annotated[
        str | None,
        option("The column of dates or numbers that puts the rows in order.", "COLUMN", READING),
    ] = None,
    trials: TrialsColumn = None,
    reading: Outcomes | None = None,
    output: TableOutput | None = None,
    gate: Gate = False,
) -> int:
    """Can I stop yet, however often I look?

    Example: howsure monitor 1/200 0/200 2/200 --claim "p < 2%"

    Example: howsure monitor log.csv --outcome fraud --order date --claim "p < 2%"
    """
    options = given(sureness, reading, prior=prior, order=order, trials=trials)
    result = howsure.monitor(one_or_all(batches), claim, **options)
    show(result, output)
    return result.gate if gate else 0
