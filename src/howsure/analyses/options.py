"""The options that several analyses share. Those of one analysis are declared beside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from howsure.analyses.inputs import typed_counts
from howsure.data import options as reading
from howsure.decision.claim import Claim, parse_claim
from howsure.decision.pair_rule import PairRule
from howsure.decision.verdict import parse_tau, tau_from_costs
from howsure.display.formats import setting
from howsure.distributions.interval import IntervalChoice
from howsure.errors import InputError, nearest_hint, quoted
from howsure.numerics.arrays import Floats, Ints
from howsure.options import CHANCE, COST, MORE, POINTS, Kind, Option, Typed, as_typed, choice
from howsure.parsing import blame, each_of, parse_probability
from howsure.priors.text import parse_prior, parse_segment_prior

MAX_RATES = 1001

PriorLike = object
"""Prior text such as "beta(3, 97)", or a distribution. None is the default prior."""


def _parse_one_sided(value: object, _: str) -> Claim:
    claim = parse_claim(value)
    if claim.is_range:
        raise InputError(
            f"This needs a one-sided claim, not the range '{claim}'. Run it once for "
            f"'{claim.sides[0]}' and once for '{claim.sides[1]}'."
        )
    return claim


def _parse_rates(value: object, name: str) -> Floats:
    if len(given := each_of(value)) > MAX_RATES:
        raise InputError(f"--at has {len(given):,} rates. Give {MAX_RATES:,} or fewer.")
    return np.array([parse_probability(each, name, ends=True) for each in given])


def typed_prior(prior: Any) -> Typed:
    if isinstance(prior, tuple | list):
        return parse_prior(prior).spec
    return as_typed(prior.__name__ if callable(prior) else getattr(prior, "spec", prior))


PRIOR_TEXT = Kind("PRIOR", lambda value, _: parse_prior(value), typed=typed_prior)

DATA = Option(
    "data",
    Kind("DATA", lambda value, _: value, typed=typed_counts),
    "Data",
    "Counts such as 7/400, or a file; - for standard input. Python also takes a data frame.",
    is_bare=True,
    rereads=True,
)
CLAIM = Option(
    "claim",
    Kind("CLAIM", lambda value, _: parse_claim(value), typed=str),
    "Claim",
    'Such as "p < 2%", "p > 0.9" or "45% < p < 55%".',
)
ONE_SIDED_CLAIM = replace(
    CLAIM, kind=replace(CLAIM.kind, parse=_parse_one_sided), help='Such as "p < 2%" or "p > 0.9".'
)
PRIOR = Option(
    "prior",
    PRIOR_TEXT,
    "What was known before",
    'What was known before, such as "beta(3, 97)" or "history(5/6)".',
)
SEGMENT_PRIOR = Option(
    PRIOR.name,
    Kind("PRIOR", lambda value, _: parse_segment_prior(value), typed=typed_prior),
    PRIOR.label,
    f"{PRIOR.help} With pooled, segments borrow from each other.",
)
CONTROL_PRIOR = Option(
    "control_prior",
    PRIOR_TEXT,
    "Prior for the control alone",
    'A prior for the control alone, such as "history(40/400)".',
    MORE,
)
TAU = Option(
    "tau",
    Kind("CHANCE", parse_tau, "%"),
    "How sure is sure enough",
    "How sure is sure enough: a chance, or confirmatory (95%), balanced (90%) or diagnostic (80%).",
    default="95%",
)
COST_WRONG_SUPPORT = Option(
    "cost_wrong_support",
    COST,
    "Cost of acting on a false claim",
    "The cost of acting on a false claim. With the next, it sets how sure is sure enough.",
    MORE,
)
COST_MISSED_SUPPORT = Option(
    "cost_missed_support",
    COST,
    "Cost of missing a true claim",
    "The cost of holding back on a true claim.",
    MORE,
)
TAU_OPTIONS = TAU, COST_WRONG_SUPPORT, COST_MISSED_SUPPORT
LEVEL = Option("level", CHANCE, "Interval", "The chance that an interval holds.", MORE, "95%")
INTERVAL = Option(
    "interval",
    choice(central="Central", hdi="Highest density", upper="Upper limit", lower="Lower limit"),
    "Kind of interval",
    "Equal tails, the highest density, or a one-sided limit.",
    MORE,
    "central",
)
AT = Option(
    "at",
    Kind("RATES", _parse_rates, "%"),
    "True rates to try it at",
    "True rates to give the chance of support at, such as 1%,2%.",
    repeatable=True,
)
POWER = Option(
    "power",
    CHANCE,
    "Chance of support",
    "Find the fewest trials with this chance of support, at the first --at rate.",
)
BETTER = Option(
    "better",
    choice(higher="A higher rate", lower="A lower rate"),
    "Which is better",
    "Whether a higher or a lower rate is better.",
    default="higher",
)
MARGIN = Option(
    "margin",
    POINTS,
    "Margin",
    "How much better than the control a group must be. Negative: how much worse it may be.",
    default="0",
)
TRIALS_COLUMN = replace(reading.TRIALS, name="trials_column", stands_for="trials")
"""For an analysis in which `trials` is a size."""


def read_claim(claim: object, size: int | Ints | None = None) -> Claim:
    """A claim about a lot of this size, about lots of these sizes or, with None, about a rate."""
    if size is None:
        return CLAIM.read(claim)
    largest = int(np.max(size))
    with blame(CLAIM.name):
        tested = parse_claim(claim, of_lot=True)
        fewest, most = tested.counts_in(largest)
        if fewest > most and np.min(size) == largest:
            raise InputError(
                f"No lot of {largest:,} can meet the claim '{tested}': {most:,} events are too "
                f"few, and {fewest:,} too many. Widen the range."
            )
    return tested


def read_interval(level: object, interval: object) -> IntervalChoice:
    return IntervalChoice(LEVEL.read(level), INTERVAL.read(interval))


def read_tau(tau: object, cost_wrong: object, cost_missed: object) -> float:
    """How sure is sure enough, as given or from the two costs."""
    if cost_wrong is None and cost_missed is None:
        return TAU.read(tau)
    if tau is not None or cost_wrong is None or cost_missed is None:
        missing = "cost_wrong_support" if cost_wrong is None else "cost_missed_support"
        raise InputError(
            "Give either --tau, or both --cost-wrong-support and --cost-missed-support.",
            option=missing if tau is None else "tau",
        )
    return tau_from_costs(
        COST_WRONG_SUPPORT.read(cost_wrong), COST_MISSED_SUPPORT.read(cost_missed)
    )


def read_pair_rule(
    prior: PriorLike, control_prior: PriorLike, margin: object, better: object, *tau: object
) -> PairRule:
    """`tau` is what `read_tau` takes."""
    shared = PRIOR.read(prior)
    control = CONTROL_PRIOR.read_if_given(control_prior) or shared
    higher_is_better = BETTER.read(better) == "higher"
    return PairRule(control, shared, MARGIN.read(margin), higher_is_better, read_tau(*tau))


def read_power(power: object, tau: float) -> float | None:
    """At a tau of a half or less, even one trial supports a claim most of the time."""
    if power is not None and tau <= 0.5:
        raise InputError(
            f"--power cannot size a test when a chance of only {setting(tau)} supports the claim: "
            "a single trial would often pass, whether the claim is true or not. Set --tau above "
            "50%, or give --trials.",
            option="power",
        )
    return POWER.read_if_given(power)


def control_position(names: Sequence[str], control: object, *also_allowed: str) -> int:
    """Which group --control names. `also_allowed` are other words that it may have meant."""
    if str(control) in names:
        return names.index(str(control))
    raise InputError(
        f"--control is {quoted(control)}, which is not one of the groups."
        f"{nearest_hint(str(control), [*names, *also_allowed])} They are {quoted(list(names))}.",
        option="control",
    )
