"""The options that are `plan`'s own, and which of them go together."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from howsure.analyses import options as shared
from howsure.errors import InputError, quoted
from howsure.options import CHANCE, MORE, TRIALS, Kind, Option, choice, whole
from howsure.parsing import each_of, flag, parse_probability, parse_whole

MAX_LOOKS = 1000
_LEAST_RISK = 1e-12

Method = Literal["bayesian", "classical", "given", "two_stage", "cheapest"]
"""What sets a plan's boundary. Only the first is `decide`'s own rule."""


def _parse_looks(looks: object, name: str) -> list[int]:
    given = each_of(looks)
    if not 1 <= len(given) <= MAX_LOOKS:
        raise InputError(
            f"--looks takes from 1 to {MAX_LOOKS:,} sizes, such as 10,20,30, not {len(given):,}."
        )
    sizes = [parse_whole(each, name, least=1) for each in given]
    if any(later <= earlier for earlier, later in pairwise(sizes)):
        raise InputError(
            f"--looks is {quoted(sizes)}, but each must be larger than the last. They are running "
            "totals with no thousands separators, such as 10,20,30."
        )
    return sizes


def _parse_risk(value: object, name: str) -> float:
    if not _LEAST_RISK <= (risk := parse_probability(value, name)) < 0.5:
        raise InputError(
            f"--false-support is {quoted(value)}, but it is the risk of passing a false claim, "
            "from 1e-12 to under 50%. For 95% confidence, give 5%."
        )
    return risk


_SIMONS = choice(expected="Fewest on average (optimal)", largest="Fewest at most (minimax)")


def _parse_two_stage(value: object, name: str) -> str:
    try:
        return _SIMONS.parse(value, name)
    except InputError as error:
        names = "Simon's optimal design is expected, and his minimax design is largest."
        raise InputError(f"{error} {names}") from None


SO_FAR = replace(
    shared.DATA,
    label="Events/trials so far",
    help="The counts so far, such as 16/23, or a file. Sizes are then totals, and a plan with "
    "looks says whether to stop or go on.",
)
ALLOW = Option(
    "allow",
    whole("outcomes", least=0),
    "Outcomes that may go against the claim",
    "Find the fewest trials that pass with this many outcomes against the claim. With --trials, "
    "evaluate that very plan.",
)
SIZE = Option(
    "trials",
    TRIALS,
    "Trials in all",
    "A given size. With --two-stage or --cost-trial, the most that there may be.",
)
LOOKS = Option(
    "looks",
    Kind("SIZES", _parse_looks, "trials"),
    "Look after this many trials",
    "The sizes at which to stop if the claim is settled, such as 10,20,30.",
    repeatable=True,
)
FUTILITY = Option(
    "futility",
    CHANCE,
    "Give up when the chance of support is under",
    "Also stop at a look once the chance of support at the last one is under this.",
)
FALSE_SUPPORT = Option(
    "false_support",
    replace(CHANCE, parse=_parse_risk),
    "Risk of a false pass, for a classical plan",
    "The classical plan: this chance of passing a false claim (the consumer's risk, or alpha) sets "
    "the boundary, in place of --tau and the prior.",
)
TWO_STAGE = Option(
    "two_stage",
    replace(_SIMONS, parse=_parse_two_stage),
    "Simon's two-stage design",
    "Simon's design, from --at, --power and --false-support: with the fewest trials expected at "
    "the threshold (optimal), or the smallest largest size (minimax).",
    MORE,
)
BATCH = Option(
    "batch",
    TRIALS,
    "Trials between looks",
    "With --cost-trial: the trials between looks.",
    MORE,
    "1",
)
BELIEF = Option(
    "belief",
    shared.PRIOR_TEXT,
    "What you really expect",
    "What the rate is believed to be, written as a prior. The assurance averages over it, and so "
    "does --power without --at. Default: the prior.",
    MORE,
)
MAX_FALSE_SUPPORT = Option(
    "max_false_support",
    CHANCE,
    "Largest chance of a false pass",
    "Raise --tau until the chance of support at the threshold is this or less.",
    MORE,
)

_WAYS = "allow", "power", "trials", "looks"
_TAU = "tau", "max_false_support"
_COSTS = "cost_wrong_support", "cost_missed_support"
# For each method: the options that it has no use for, and why.
_UNUSED: dict[Method, tuple[tuple[str, ...], str]] = {
    "cheapest": (
        ("allow", "power", "looks", "futility", "false_support", "two_stage", *_TAU),
        "--cost-trial, which finds the rule from the three costs alone",
    ),
    "two_stage": (
        ("allow", "looks", "futility", *_TAU, *_COSTS),
        "--two-stage, which finds both looks and their counts from --power and --false-support",
    ),
    "given": (
        ("power", "looks", "false_support", *_TAU, *_COSTS),
        "both --trials and --allow, which already fix the whole plan",
    ),
    "classical": ((*_TAU, *_COSTS), "--false-support, which sets the boundary by that risk alone"),
    "bayesian": ((), ""),
}


def method_of(given: Collection[str]) -> Method:
    """From the names of the options that were given. It refuses those that do not go together."""
    method: Method
    if "cost_trial" in given:
        method = "cheapest"
    elif "two_stage" in given:
        method = "two_stage"
    elif "trials" in given and "allow" in given:
        method = "given"
    else:
        method = "classical" if "false_support" in given else "bayesian"
    unused, reason = _UNUSED[method]
    if extra := next((name for name in unused if name in given), None):
        raise InputError(f"{flag(extra)} does not go with {reason}. Leave one out.", option=extra)
    if "batch" in given and method != "cheapest":
        raise InputError(
            "--batch is the step of the cheapest rule, so it needs --cost-trial. For looks at "
            "sizes of your own, give --looks.",
            option="batch",
        )
    if "futility" in given and "looks" not in given:
        raise InputError(
            "--futility stops a test early, so it needs --looks, such as 10,20,30.",
            option="futility",
        )
    missing = [name for name in ("at", "power", "false_support") if name not in given]
    if method == "two_stage" and missing:
        raise InputError(
            "--two-stage needs a good rate, the chance of support there, and the risk of a false "
            f"pass, such as --at 40% --power 80% --false-support 5%. Add {flag(missing[0])}.",
            option=missing[0],
        )
    ways = [name for name in _WAYS if name in given]
    if method in ("bayesian", "classical") and len(ways) != 1:
        raise InputError(
            f"Give one of --allow, --power, --trials and --looks{', not more' * bool(ways)}. "
            "For example, --allow 0 finds the fewest trials when none may go against the claim.",
            option=(*ways, "allow")[0],
        )
    return method
