from typing import Annotated

import howsure
from howsure.cli.options import (
    Claim,
    Data,
    Gate,
    Interval,
    Level,
    Prior,
    Reading,
    Sureness,
    given,
    option,
)
from howsure.cli.output import TableOutput, show


def decide(
    data: Data,
    /,
    *,
    claim: Claim,
    prior: Prior = None,
    sureness: Sureness | None = None,
    level: Level = None,
    interval: Interval = None,
    also: Annotated[
        list[str] | None, option("Check the verdict under this prior too. Repeatable.", "PRIOR")
    ] = None,
    prior_h1: Annotated[
        str | None,
        option(
            "The chance, before the data, that the rate is not exactly the threshold. "
            "Default: 50%.",
            "CHANCE",
        ),
    ] = None,
    reading: Reading | None = None,
    output: TableOutput | None = None,
    gate: Gate = False,
) -> int:
    """Does the claim hold, and what do I risk by acting now?

    Example: howsure decide 7/400 --claim "p < 2%" --prior "beta(3, 97)" --tau 0.9

    Example: howsure decide payments.csv --outcome fraud --by merchant --claim "p < 2%"
    """
    options = given(
        sureness, reading, prior=prior, level=level, interval=interval, also=also, prior_h1=prior_h1
    )
    result = howsure.decide(data, claim, **options)
    show(result, output)
    return result.gate if gate else 0
