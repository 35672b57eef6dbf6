"""The function `plan_compare`, and the options that are its own."""

import math
from collections.abc import Sequence

from scipy.special import ndtri

from howsure.analyses import options as shared
from howsure.analyses.options import PriorLike
from howsure.analyses.plan_compare.result import PairPlan, null_rate
from howsure.decision.designs.pair_design import PairDesign, fewest_per_group
from howsure.decision.pair_rule import PairRule
from howsure.display.formats import chance, setting
from howsure.errors import InputError
from howsure.numerics.arrays import Floats
from howsure.options import MORE, RATE, Kind, Option
from howsure.parsing import Number, parse_whole, percent_text
from howsure.results.analysis import analysis

MAX_PER_GROUP = 10**9
MAX_COMPONENT_PAIRS = 200

_SIZE = Kind(
    "N", lambda value, name: parse_whole(value, name, least=1, most=MAX_PER_GROUP), "trials"
)
BASELINE = Option("baseline", RATE, "Control's true rate", "The control's true rate.")
TRIALS = Option("trials", _SIZE, "Trials in each group", "The size of each group.")
CONTROL_TRIALS = Option(
    "control_trials", _SIZE, "Trials in the control", "The control's size, if it differs.", MORE
)


@analysis(
    *(BASELINE, shared.AT, shared.POWER, TRIALS, shared.BETTER, shared.MARGIN, shared.PRIOR),
    *(*shared.TAU_OPTIONS, CONTROL_TRIALS, shared.CONTROL_PRIOR),
    examples=["--baseline 10% --at 12% --power 80%"],
)
def plan_compare(
    baseline: Number,
    *,
    at: Number | Sequence[Number] | None = None,
    trials: Number | None = None,
    control_trials: Number | None = None,
    power: Number | None = None,
    better: str | None = None,
    margin: Number | None = None,
    prior: PriorLike = None,
    control_prior: PriorLike = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
) -> PairPlan:
    """A test of two groups that `compare` will judge, fixed by `trials` or by `power`.

    >>> r = hs.plan_compare("10%", at="20%", trials=200)
    >>> round(r.operating[0].support, 2)
    0.88
    """
    rule = shared.read_pair_rule(
        prior, control_prior, margin, better, tau, cost_wrong_support, cost_missed_support
    )
    base, rates = BASELINE.read(baseline), shared.AT.read(at)
    if (pairs := rule.component_pairs) > MAX_COMPONENT_PAIRS:
        raise InputError(
            f"These two mixture priors make {pairs:,} pairs of components, and the limit "
            f"for a plan is {MAX_COMPONENT_PAIRS}. Give the larger as --control-prior only.",
            option="prior",
        )
    if (trials is None) == (power is None):
        raise InputError(
            "Give either --trials for each group, or --power, such as --power 80%.", option="power"
        )
    fixed, wanted = CONTROL_TRIALS.read_if_given(control_trials), shared.read_power(power, rule.tau)
    size = (
        TRIALS.read(trials) if wanted is None else _size_for_power(rule, base, rates, wanted, fixed)
    )
    return PairPlan(power=wanted, design=PairDesign(rule, base, fixed or size, size), rates=rates)


def _size_for_power(
    rule: PairRule, baseline: float, rates: Floats, power: float, fixed: int | None
) -> int:
    null = null_rate(rule, baseline)
    side = "above" if rule.higher_is_better else "below"
    if not len(rates):
        raise InputError(
            f"--power needs the other group's true rate. Give --at a rate {side} "
            f"{percent_text(null)}.",
            option="at",
        )
    lead = (rates[0] - null) * (1 if rule.higher_is_better else -1)
    if lead <= 0:
        ceiling = "0%" if lead else f"about {setting(1 - rule.tau)}"
        other = "lower" if rule.higher_is_better else "higher"
        raise InputError(
            f"A power of {setting(power)} cannot be reached: at {percent_text(rates[0])} the "
            "claim is "
            f"false, so the ceiling for a large test is {ceiling}. Give --at a rate {side} "
            f"{percent_text(null)}, or use --better {other}.",
            option="at",
        )

    def power_at(size: int) -> float:
        return float(
            PairDesign(rule, baseline, fixed or size, size, 1e-11).support_at(rates[:1])[0]
        )

    variance = baseline * (1 - baseline) + rates[0] * (1 - rates[0])
    z = max(ndtri(rule.tau) + ndtri(power), 0)
    normal = min(z * math.sqrt(variance) / max(lead, 1e-12), 1e6) ** 2
    size = fewest_per_group(
        power_at,
        power,
        int(normal),
        MAX_PER_GROUP,
        thorough_below=min(400, 1200 // rule.component_pairs),
    )
    if size is None:
        raise InputError(
            f"A power of {setting(power)} cannot be reached: at the limit of 1e9 trials the "
            f"ceiling is {chance(power_at(MAX_PER_GROUP), power)}. Ask for less, or "
            f"{'enlarge the control' if fixed else 'aim at a larger difference'}.",
            option="power",
        )
    return size
