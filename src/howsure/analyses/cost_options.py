"""The cost of a trial, which `decide` and `plan` weigh against the costs of error."""

from howsure.analyses.options import COST_MISSED_SUPPORT, COST_WRONG_SUPPORT
from howsure.decision.designs.value import DecisionCosts
from howsure.display.formats import number
from howsure.errors import InputError
from howsure.options import COST, MORE, Option

COST_TRIAL = Option(
    "cost_trial",
    COST,
    "Cost of one trial",
    "The cost of one more trial, in the units of the two costs of error. It finds how much more "
    "testing is worth paying for.",
    MORE,
)


def cost_text(cost: float) -> str:
    return "almost nothing" if 0 < cost < 1e-9 else number(cost)


def read_costs(wrong: object, missed: object, trial: object) -> DecisionCosts | None:
    """None without the cost of a trial."""
    if trial is None:
        return None
    if wrong is None or missed is None:
        raise InputError(
            "--cost-trial is weighed against the costs of error, so it needs both "
            "--cost-wrong-support and --cost-missed-support, in the same units.",
            option="cost_wrong_support" if wrong is None else "cost_missed_support",
        )
    return DecisionCosts(
        COST_WRONG_SUPPORT.read(wrong), COST_MISSED_SUPPORT.read(missed), COST_TRIAL.read(trial)
    )
