"""The size that has a given power, and the nearest rate at which a given size has it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from howsure.analyses.plan_compare.result import null_rate
from howsure.decision.designs.pair_design import PairDesign, fewest_per_group
from howsure.decision.designs.same_items import MAX_ITEMS, SameItemsDesign, possible_rates
from howsure.decision.pair_rule import PairRule
from howsure.display import formats
from howsure.errors import InputError
from howsure.numerics.arrays import Floats, Ints
from howsure.numerics.search import first_true
from howsure.parsing import percent_text

MAX_PER_GROUP = 10**9

# The detectable rate is found to one part in this many of the possible rates.
_STEPS = 2**50
_SIZES_TRIED = 20


@dataclass(frozen=True)
class Setting:
    """All of a planned test but its size."""

    rule: PairRule
    baseline: float
    disagree: float | None
    """Given only where the same items go through both."""
    control_trials: int | None

    def design(self, size: int, *, on_trial: bool = False) -> PairDesign | SameItemsDesign:
        """`on_trial` is for the many sizes that a search tries, which need fewer digits."""
        negligible, siblings = (1e-11, _SIZES_TRIED) if on_trial else (1e-17, 1)
        if self.disagree is not None:
            return SameItemsDesign(self.rule, self.baseline, self.disagree, size, negligible)
        sizes = self.control_trials or size, size
        return PairDesign(self.rule, self.baseline, *sizes, negligible, siblings)


def size_for_power(setting: Setting, rates: Floats, power: float) -> int:
    rule, baseline = setting.rule, setting.baseline
    lead = _lead(setting, rates, power)

    def power_at(size: int) -> float:
        return float(setting.design(size, on_trial=True).support_at(rates[:1])[0])

    variance, most = baseline * (1 - baseline) + rates[0] * (1 - rates[0]), MAX_PER_GROUP
    if setting.disagree is not None:
        variance, most = max(setting.disagree - (rates[0] - baseline) ** 2, 0), MAX_ITEMS
    z = max(ndtri(rule.tau) + ndtri(power), 0)
    normal = min(z * math.sqrt(variance) / max(lead, 1e-12), 1e6) ** 2
    thorough_below = min(400, 1200 // rule.component_pairs)
    size = fewest_per_group(power_at, power, int(normal), most, thorough_below=thorough_below)
    if size is None:
        raise InputError(
            f"A power of {formats.setting(power)} cannot be reached: at the limit of {most:,} "
            f"trials the ceiling is {formats.chance(power_at(most), power)}. Ask for less, or "
            f"{'enlarge the control' if setting.control_trials else 'aim at a larger difference'}.",
            option="power",
        )
    return size


def detectable(setting: Setting, design: PairDesign | SameItemsDesign, power: float) -> float:
    """The chance of support only grows as the rate gets better, so there is one crossing."""
    ends = possible_rates(setting.baseline, setting.disagree)
    worst, best = ends if setting.rule.higher_is_better else ends[::-1]

    def rates(steps: Ints) -> Floats:
        return np.clip(worst + (best - worst) * np.divide(steps, _STEPS), *ends)

    (step,) = first_true(
        lambda steps, _: design.support_at(rates(steps)) >= power, 0, _STEPS, batch=3
    )
    if step > _STEPS:
        ceiling = formats.chance(design.support_at(np.array([best]))[0], power)
        raise InputError(
            f"A power of {formats.setting(power)} cannot be reached with --trials "
            f"{design.trials}: even at a rate of {percent_text(best)}, the best possible, the "
            f"chance of support is {ceiling}. Give more trials, or ask for less.",
            option="trials",
        )
    return float(rates(step))


def _lead(setting: Setting, rates: Floats, power: float) -> float:
    """How far the first rate lies past the claim's edge, which it must."""
    rule = setting.rule
    null = null_rate(rule, setting.baseline)
    side, other = ("above", "lower") if rule.higher_is_better else ("below", "higher")
    if not len(rates):
        raise InputError(
            f"--power needs the other group's true rate. Give --at a rate {side} "
            f"{percent_text(null)}, or give --trials to see what that many can detect.",
            option="at",
        )
    lead = float(rates[0] - null) * rule.sign
    if lead <= 0:
        ceiling = "0%" if lead else f"about {formats.setting(1 - rule.tau)}"
        raise InputError(
            f"A power of {formats.setting(power)} cannot be reached: at {percent_text(rates[0])} "
            f"the claim is false, so the ceiling for a large test is {ceiling}. Give --at a rate "
            f"{side} {percent_text(null)}, or use --better {other}.",
            option="at",
        )
    return lead
