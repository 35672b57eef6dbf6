from typing import Annotated

import howsure
from howsure.cli.options import At, Better, ControlPrior, Margin, Prior, Sureness, given, option
from howsure.cli.output import TableOutput, show


def plan_compare(
    *,
    baseline: Annotated[str, option("The control's true rate.", "RATE")],
    at: At = None,
    power: Annotated[
        str | None,
        option(
            "Find the fewest trials with this chance of support at the first --at rate.", "CHANCE"
        ),
    ] = None,
    trials: Annotated[str | None, option("The size of each group.", "N")] = None,
    control_trials: Annotated[str | None, option("The control's size, if it differs.", "N")] = None,
    better: Better = None,
    margin: Margin = None,
    prior: Prior = None,
    control_prior: ControlPrior = None,
    sureness: Sureness | None = None,
    output: TableOutput | None = None,
) -> None:
    """How many trials does a test of two groups need, and how does it behave?

    Example: howsure plan-compare --baseline 10% --at 12% --power 80%
    """
    options = given(
        sureness,
        at=at,
        power=power,
        trials=trials,
        control_trials=control_trials,
        better=better,
        margin=margin,
        prior=prior,
        control_prior=control_prior,
    )
    show(howsure.plan_compare(baseline, **options), output)
