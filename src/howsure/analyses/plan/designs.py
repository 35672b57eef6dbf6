"""The ways to fix a plan's design. Each gives the design for a rule, since tau may be raised."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from howsure.decision.designs import sizing
from howsure.decision.designs.design import AtRates, Design, Progress, Truth
from howsure.decision.rule import Rule
from howsure.display.formats import chance, setting
from howsure.distributions.mixture import BetaMixture
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats
from howsure.parsing import (
    MAX_TRIALS,
    each_of,
    flag,
    parse_whole,
    percent_text,
)

MAX_LOOKS = 1000
MAX_OPEN_COUNTS = 50_000
_MAX_PATHS = 4e8


def check_total(total: int, option: str, progress: Progress) -> None:
    if total < progress.trials:
        raise InputError(
            f"{flag(option)} has {total:,}, but sizes are totals, and {progress.trials:,} trials "
            f"are done. For {total:,} more, give {progress.trials + total}.",
            option=option,
        )


def parse_looks(looks: object, name: str) -> list[int]:
    given = each_of(looks)
    if not 1 <= len(given) <= MAX_LOOKS:
        raise InputError(
            f"--looks takes from 1 to {MAX_LOOKS:,} sizes, such as 10,20,30, not {len(given):,}.",
            option="looks",
        )
    sizes = [parse_whole(each, name, least=1) for each in given]
    if any(later <= earlier for earlier, later in pairwise(sizes)):
        raise InputError(
            f"--looks is {quoted(sizes)}, but each must be larger than the last. They are running "
            "totals with no thousands separators, such as 10,20,30.",
            option="looks",
        )
    return sizes


def allowing(allowed: int, progress: Progress) -> Callable[[Rule], Design]:
    def design(rule: Rule) -> Design:
        least = progress.trials + allowed - progress.against
        size = rule.fewest_trials(np.array([allowed]), np.array([least]))
        if size[0] > MAX_TRIALS:
            raise InputError(
                f"Supporting '{rule.claim}' with {allowed:,} against it takes over 1e12 trials, "
                "which is the limit. Allow fewer, or ease the claim, the prior or --tau.",
                option="allow",
            )
        return Design.at_looks(rule, progress, size)

    return design


def truth_for_power(
    rule: Rule, power: float, rates: Floats, belief: BetaMixture, average: Truth | None
) -> Truth:
    """What the power is measured under, once it is known that a large test can reach it."""
    claim = rule.claim
    if len(rates):
        if (rates[0] >= claim.high) if claim.is_below else (rates[0] <= claim.low):
            ceiling = f"about {setting(1 - rule.tau)}" if rates[0] == claim.threshold else "0%"
            raise InputError(
                f"A power of {setting(power)} cannot be reached: at a true rate of "
                f"{percent_text(rates[0])} the claim '{claim}' is false, so the ceiling for "
                f"a large test is {ceiling}. Give --at a rate {claim.words}.",
                option="at",
            )
        return AtRates(claim, rates[:1])
    if average is None:
        raise InputError(
            f"--power needs a true rate to aim at. Give --at a rate {claim.words}, or a "
            "--belief or --prior to average over.",
            option="at",
        )
    if power >= (most := float(claim.probability(belief.betas)[0])):
        raise InputError(
            f"A power of {setting(power)} cannot be reached: the ceiling is {chance(most, power)}, "
            "which is the belief's own chance that the claim is true. Ask for less, or give --at a "
            f"true rate {claim.words}.",
            option="power",
        )
    return average


def with_power(power: float, truth: Truth, progress: Progress) -> Callable[[Rule], Design]:
    def design(rule: Rule) -> Design:
        size = sizing.Sawtooth(rule, progress, truth, power).first_size()
        if size is None:
            raise InputError(
                f"A power of {setting(power)} needs a test past the limits: 1e12 trials, or 1e8 "
                "outcomes against the claim. Ask for less, or aim further from the threshold.",
                option="power",
            )
        return Design.at_looks(rule, progress, np.array([size]))

    return design


def at_looks(
    sizes: list[int], futility: float | None, progress: Progress, components: int
) -> Callable[[Rule], Design]:
    def design(rule: Rule) -> Design:
        laid_down = Design.at_looks(rule, progress, np.array(sizes), futility)
        widths = [len(each) for each in laid_down.open_ranges]
        if (
            sum(widths) * max(components / 4, 1) > MAX_OPEN_COUNTS
            or sum(a * b for a, b in pairwise(widths)) > _MAX_PATHS
        ):
            raise InputError(
                f"These looks leave {sum(widths):,} counts undecided in all, which is too many to "
                "follow exactly. Use fewer or smaller looks, or watch the test with monitor.",
                option="looks",
            )
        return laid_down

    return design


def capped(design_for: Callable[[Rule], Design], rule: Rule, cap: float) -> Design:
    design = sizing.strict_enough(lambda tau: design_for(replace(rule, tau=tau)), rule.tau, cap)
    if design is None:
        raise InputError(
            f"No tau short of 100% holds false support to {setting(cap)}. Allow more; or, if a "
            "prior or the data so far all but decide alone, use a weaker prior or a larger test.",
            option="max_false_support",
        )
    return design
