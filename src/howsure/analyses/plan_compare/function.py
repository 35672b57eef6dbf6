"""The function `plan_compare`, and the options that are its own."""

from collections.abc import Sequence

import numpy as np

from howsure.analyses import options as shared
from howsure.analyses.options import PriorLike
from howsure.analyses.plan_compare.result import PairPlan
from howsure.analyses.plan_compare.sizing import MAX_PER_GROUP, Setting, detectable, size_for_power
from howsure.decision.designs.same_items import MAX_ITEMS, possible_rates
from howsure.errors import InputError
from howsure.numerics.arrays import Floats
from howsure.options import MORE, RATE, SAMPLING, SWITCH, Kind, Option
from howsure.parsing import Number, flag, parse_whole, percent_text
from howsure.results.analysis import analysis

_SIZE = Kind(
    "N", lambda value, name: parse_whole(value, name, least=1, most=MAX_PER_GROUP), "trials"
)
BASELINE = Option("baseline", RATE, "Control's true rate", "The control's true rate.")
TRIALS = Option(
    "trials",
    _SIZE,
    "Trials in each group",
    "The size of each group. With --power and no --at: what rate can it detect?",
)
CONTROL_TRIALS = Option(
    "control_trials", _SIZE, "Trials in the control", "The control's size, if it differs.", MORE
)
PAIRED = Option(
    "paired", SWITCH, "The same items go through both", "The same items go through both.", SAMPLING
)
DISAGREE = Option(
    "disagree",
    RATE,
    "Share of items on which they differ",
    "With --paired: the share of items that one passes and the other fails.",
    SAMPLING,
)


@analysis(
    *(BASELINE, shared.AT, shared.POWER, TRIALS, shared.BETTER, shared.MARGIN, shared.PRIOR),
    *(*shared.TAU_OPTIONS, CONTROL_TRIALS, shared.CONTROL_PRIOR, PAIRED, DISAGREE),
    examples=[
        "--baseline 10% --at 12% --power 80%",
        "--paired --disagree 10% --baseline 80% --trials 300 --power 80%",
    ],
)
def plan_compare(
    baseline: Number,
    *,
    at: Number | Sequence[Number] | None = None,
    trials: Number | None = None,
    control_trials: Number | None = None,
    power: Number | None = None,
    paired: bool = False,
    disagree: Number | None = None,
    better: str | None = None,
    margin: Number | None = None,
    prior: PriorLike = None,
    control_prior: PriorLike = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
) -> PairPlan:
    """A test of two groups that `compare` will judge. Give two of `trials`, `at` and `power`.

    >>> r = hs.plan_compare("10%", at="20%", trials=200)
    >>> round(r.operating[0].support, 2)
    0.88
    """
    rule = shared.read_pair_rule(
        prior, control_prior, margin, better, tau, cost_wrong_support, cost_missed_support
    )
    base, rates = BASELINE.read(baseline), shared.AT.read(at)
    unpaired = {"prior": prior, "control_prior": control_prior, "control_trials": control_trials}
    share = _read_disagree(disagree, paired, unpaired)
    setting = Setting(rule, base, share, CONTROL_TRIALS.read_if_given(control_trials))
    size, wanted = TRIALS.read_if_given(trials), shared.read_power(power, rule.tau)
    if share is not None:
        _check_paired(base, share, rates, size)
    nearest = None
    if size is None and wanted is not None:
        size = size_for_power(setting, rates, wanted)
    elif size is None or (wanted is not None and len(rates)):
        raise InputError(
            "Give two of --trials, --at and --power, such as --at 12% --power 80%. The plan works "
            "out the third.",
            option="power",
        )
    design = setting.design(size)
    if trials is not None and wanted is not None:
        nearest = detectable(setting, design, wanted)
        rates = np.array([nearest])
    return PairPlan(power=wanted, detectable=nearest, design=design, rates=rates)


def _read_disagree(disagree: object, paired: bool, unpaired: dict[str, object]) -> float | None:
    if bool(paired) == (disagree is None):
        raise InputError(
            "--paired and --disagree go together. The second is the share of items that one "
            "system passes and the other fails, such as 10%.",
            option="disagree" if paired else "paired",
        )
    for option, value in unpaired.items():
        if paired and value is not None:
            raise InputError(
                f"{flag(option)} does not apply to a paired test, which puts the same items "
                "through both systems under a flat prior. Leave it out.",
                option=option,
            )
    if (share := DISAGREE.read_if_given(disagree)) == 0:
        raise InputError(
            "--disagree must be above 0: systems that never disagree are the same system.",
            option="disagree",
        )
    return share


def _check_paired(baseline: float, disagree: float, rates: Floats, items: int | None) -> None:
    if (items or 0) > MAX_ITEMS:
        raise InputError(
            f"A paired plan takes up to {MAX_ITEMS:,} items, not {items:,}. Lower --trials.",
            option="trials",
        )
    low, high = possible_rates(baseline, disagree)
    for rate in rates[(rates < low) | (rates > high)]:
        least, most = (percent_text(each) for each in possible_rates(baseline, rate))
        raise InputError(
            f"Systems at {percent_text(baseline)} and {percent_text(rate)} must disagree on "
            f"{least} to {most} of the items, not {percent_text(disagree)}. Change --disagree or "
            "--at.",
            option="disagree",
        )
