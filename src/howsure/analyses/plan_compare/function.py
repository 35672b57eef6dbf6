"""How many trials does a test of two groups need, and how does it behave?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtri

from howsure.analyses.compare.groups import read_pair_rule
from howsure.analyses.inputs import Prior, read_rates
from howsure.decision.designs.pair_design import PairDesign, fewest_per_group
from howsure.decision.pair_rule import PairRule
from howsure.display.blocks import Command, Facts, Headline, Table, Text, View
from howsure.display.chart import Axis, Chart, Curve, Dots, Layer, Marker
from howsure.display.formats import chance, counted, setting
from howsure.distributions.mixture import BetaMixture
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import Floats
from howsure.parsing import Number, parse_probability, parse_whole, percent_text
from howsure.results import wording
from howsure.results.call import recorded
from howsure.results.result import TabularResult, figure

if TYPE_CHECKING:
    import polars as pl

MAX_PER_GROUP = 10**9
MAX_COMPONENT_PAIRS = 200


@recorded
def plan_compare(
    baseline: Number,
    *,
    at: Number | Sequence[Number] | None = None,
    trials: Number | None = None,
    control_trials: Number | None = None,
    power: Number | None = None,
    better: str = "higher",
    margin: Number = 0,
    prior: Prior = None,
    control_prior: Prior = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
) -> "PairPlan":
    """A test of two groups that `compare` will judge, fixed by `trials` or by `power`.

    Args:
        baseline: The control's true rate.
        at: The other group's true rates, at which to give the chance of support.
        trials: The size of each group.
        control_trials: The control's size, if it differs.
        power: Find the fewest trials with this chance of support at the first rate in `at`.
        better: Whether a "higher" or a "lower" rate is better.
        margin: How much better the group must be, as in `compare`.
        prior: For both groups.
        control_prior: For the control alone.
        tau: How sure is sure enough, as in `decide`; or give the two costs.
    """
    rule = read_pair_rule(
        prior, control_prior, margin, better, tau, cost_wrong_support, cost_missed_support
    )
    base, rates = parse_probability(baseline, "baseline", ends=True), read_rates(at)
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
    fixed = (
        None
        if control_trials is None
        else parse_whole(control_trials, "control_trials", least=1, most=MAX_PER_GROUP)
    )
    wanted = None if power is None else parse_probability(power, "power")
    if wanted is None:
        size = parse_whole(trials, "trials", least=1, most=MAX_PER_GROUP)
    else:
        size = _size_for_power(rule, base, rates, wanted, fixed)
    return PairPlan(power=wanted, _design=PairDesign(rule, base, fixed or size, size), _rates=rates)


class PairOperating(NamedTuple):
    rate: float
    support: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PairPlan(TabularResult):
    power: float | None
    notes: tuple[Note, ...] = ()
    _design: PairDesign
    _rates: Floats

    @figure
    def baseline(self) -> float:
        return self._design.baseline

    @figure
    def better(self) -> str:
        return "higher" if self._design.rule.higher_is_better else "lower"

    @figure
    def margin(self) -> float:
        return self._design.rule.margin

    @figure
    def tau(self) -> float:
        return self._design.rule.tau

    @figure
    def prior(self) -> BetaMixture:
        return self._design.rule.prior

    @figure
    def control_prior(self) -> BetaMixture:
        return self._design.rule.control_prior

    @figure
    def trials(self) -> int:
        return self._design.trials

    @figure
    def control_trials(self) -> int:
        return self._design.control_trials

    @figure
    def false_support(self) -> float | None:
        """The chance of support when the true difference equals the margin, if it can."""
        null = _null_rate(self._design.rule, self.baseline)
        return float(self._design.support_at(np.array([null]))[0]) if 0 <= null <= 1 else None

    @figure
    def operating(self) -> tuple[PairOperating, ...]:
        support = self._design.support_at(self._rates)
        return tuple(map(PairOperating, self._rates.tolist(), support.tolist()))

    @lazy
    def table(self) -> "pl.DataFrame":
        """The chance of support, a row per true rate."""
        import polars as pl

        return pl.DataFrame(
            self.operating, schema=dict.fromkeys(PairOperating._fields, pl.Float64), orient="row"
        )

    def view(self) -> View:
        rule = self._design.rule
        claim = wording.better_words(rule, "the control's")
        sizes = f"{counted(self.trials, 'trial')} in each group"
        if self.control_trials != self.trials:
            sizes = (
                f"{counted(self.control_trials, 'trial')} in the control and {self.trials:,} in "
                "the other group"
            )
        groups = [f"control=EVENTS/{self.control_trials}", f"new=EVENTS/{self.trials}"]
        columns = {
            "The other group's true rate": [percent_text(each.rate) for each in self.operating],
            "Chance of support": [
                chance(each.support, self.power or 0.5) for each in self.operating
            ],
        }
        return View(
            f"A test of whether the rate is {claim}",
            Headline(
                f"Run {sizes}; accept that the other group's rate is {claim} if the chance of "
                f"that reaches {setting(self.tau)}."
            ),
            lambda: [self._chart()],
            answer=[
                *([Facts(facts)] if (facts := self._facts()) else []),
                Text("Judge it with this command, with your own counts in it:"),
                Command(["howsure", "compare", *groups, *wording.pair_rule_options(rule)]),
            ],
            figures=[
                Table.of(columns, f"With the control's true rate at {percent_text(self.baseline)}:")
            ]
            if self.operating
            else [],
            prior=[Text(wording.pair_priors_words(rule))],
            assumptions=(
                "The test is judged once, at the planned size, and the control's true rate is "
                "as given.",
                *wording.assumptions(rule.prior, rule.control_prior),
            ),
        )

    def _facts(self) -> list[tuple[str, str]]:
        facts = []
        if self.power is not None:
            text = (
                f"This is the fewest trials with a chance of {setting(self.power)} or more, if "
                "the true "
                f"rates are {percent_text(self.baseline)} and {percent_text(self._rates[0])}."
            )
            facts.append(("Power", text))
        if self.false_support is not None:
            case = (
                "the true difference equals the margin"
                if self.margin
                else "the true rates are equal"
            )
            facts.append(
                (
                    "False support",
                    f"If {case}, the chance of support all the same is "
                    f"{chance(self.false_support)}.",
                )
            )
        return facts

    def _chart(self) -> Chart:
        null = min(max(_null_rate(self._design.rule, self.baseline), 0.0), 1.0)
        variance = max(self.baseline * (1 - self.baseline), 1 / self.trials)
        error = math.sqrt(variance / self.trials + variance / self.control_trials)
        sign, z = 1 if self.better == "higher" else -1, float(ndtri(self.tau))
        marks = [
            null - sign * error,
            *(null + sign * (z + side) * error for side in (-3, 3.5)),
            *self._rates,
        ]
        margin = 0.04 * (max(marks) - min(marks))
        low, high = max(min(marks) - margin, 0.0), min(max(marks) + margin, 1.0)
        rates = np.union1d(
            np.linspace(low, high, 30), np.linspace(marks[1], marks[2], 40).clip(0, 1)
        )
        layers: list[Layer] = [
            Curve(rates, self._design.support_at(rates)),
            Marker(
                null,
                "The margin"
                if self.margin
                else f"The control's rate: {percent_text(self.baseline)}",
            ),
        ]
        if self.false_support is not None:
            layers.append(
                Dots(
                    null,
                    self.false_support,
                    f"False support: {chance(self.false_support)}",
                    "second",
                )
            )
        if self.operating:
            layers.append(
                Dots(
                    self._rates,
                    [each.support for each in self.operating],
                    "The rates you asked about",
                )
            )
        return Chart(
            "The chance of support, at each true rate",
            Axis("The other group's true rate", "rate", (low, high)),
            Axis("Chance of support", "rate", (-0.03, 1.03)),
            layers,
            f"The chance of support grows as the other group's true rate gets {self.better}.",
        )


def _null_rate(rule: PairRule, baseline: float) -> float:
    # Rounded so that 30% less a margin of 10% is 20%.
    return float(f"{baseline + (rule.margin if rule.higher_is_better else -rule.margin):.15g}")


def _size_for_power(
    rule: PairRule, baseline: float, rates: Floats, power: float, fixed: int | None
) -> int:
    null = _null_rate(rule, baseline)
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
