from typing import Annotated

import howsure
from howsure.cli.options import (
    At,
    OneSidedClaim,
    Outcomes,
    Prior,
    Sureness,
    TrialsColumn,
    argument,
    given,
    option,
)
from howsure.cli.output import TableOutput, show


def plan(
    data: Annotated[
        str | None, argument("The counts so far, such as 16/23, or a file. Sizes are then totals.")
    ] = None,
    /,
    *,
    claim: OneSidedClaim,
    allow: Annotated[
        str | None,
        option("Find the fewest trials that pass with this many outcomes against the claim.", "K"),
    ] = None,
    power: Annotated[
        str | None,
        option(
            "Find the fewest trials with this chance of support: at the first --at rate, or else "
            "over the belief.",
            "CHANCE",
        ),
    ] = None,
    trials: Annotated[str | None, option("A given size.", "N")] = None,
    looks: Annotated[
        list[str] | None,
        option("The sizes at which to stop if settled, such as 10,20,30.", "SIZES"),
    ] = None,
    futility: Annotated[
        str | None,
        option(
            "Also stop at a look once the chance of support at the last is under this.", "CHANCE"
        ),
    ] = None,
    at: At = None,
    prior: Prior = None,
    belief: Annotated[
        str | None,
        option("What the rate is believed to be, for the assurance. Default: the prior.", "PRIOR"),
    ] = None,
    sureness: Sureness | None = None,
    max_false_support: Annotated[
        str | None,
        option("Raise tau until the chance of support at the threshold is this or less.", "CHANCE"),
    ] = None,
    trials_column: TrialsColumn = None,
    reading: Outcomes | None = None,
    output: TableOutput | None = None,
) -> None:
    """How many trials do I need, and how does that test behave?

    Example: howsure plan --claim "p > 90%" --allow 1

    Example: howsure plan --claim "p < 2%" --at 1% --power 80%

    Example: howsure plan --claim "p > 20%" --looks 10,20,30 --at 20%,40%
    """
    options = given(
        sureness,
        reading,
        allow=allow,
        power=power,
        trials=trials,
        looks=looks,
        futility=futility,
        at=at,
        prior=prior,
        belief=belief,
        max_false_support=max_false_support,
        trials_column=trials_column,
    )
    show(howsure.plan(claim, data, **options), output)
