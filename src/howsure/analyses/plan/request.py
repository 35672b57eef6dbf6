"""What was asked of `plan`, and the design that answers it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from howsure.analyses.plan import designs
from howsure.analyses.plan.options import Method
from howsure.decision.designs import sizing
from howsure.decision.designs.cheapest import Cheapest, cheapest
from howsure.decision.designs.design import Design
from howsure.decision.designs.truths import SoFar, Truth
from howsure.decision.designs.value import DecisionCosts
from howsure.decision.rule import Rule
from howsure.display.formats import setting
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats
from howsure.priors.prior import Prior
from howsure.results.result import NotInJson, TabularResult

# The work of a search is counted in Beta tails, of about a microsecond each.
MAX_TAILS = 8e6
_TAILS_FOR_POWER, _TAILS_FOR_A_SIZE, _TAILS_PER_LOOK, _TAILS_FOR_A_BELIEF = 1250, 400, 25, 4500
_SEARCHES_TO_CAP = 20


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PlanRequest(TabularResult):
    """The options, parsed. `method_of` has checked that they go together."""

    so_far: dict[str, int]
    method: Method
    power: float | None
    costs: DecisionCosts | None
    rule: NotInJson[Rule]
    progress: NotInJson[SoFar]
    rates: NotInJson[Floats]
    believed: NotInJson[Prior]
    allowed: NotInJson[int | None]
    size: NotInJson[int | None]
    sizes: NotInJson[list[int]]
    """Those of --trials and of --looks."""
    futility: NotInJson[float | None]
    risk: NotInJson[float | None]
    """The limit on false support, for either kind of rule."""
    minimax: NotInJson[bool]
    batch: NotInJson[int]

    @property
    def start(self) -> SoFar:
        """The progress that the design is fitted to.

        A plan that judges its own looks must be the one laid down before any trial, or its risks
        would not hold. Only a single look that `decide` judges may be sized from the data so far.
        """
        return self.progress if self.method == "bayesian" and not self.sizes else SoFar()

    @lazy
    def design(self) -> Design:
        for option, total in (("trials", self.size), ("looks", max(self.sizes, default=0))):
            if total:
                designs.check_total(total, option, self.rule, self.progress)
        if self.cheapest:
            return self.cheapest.design
        if self.size and self.allowed is not None:
            design = designs.as_given(self.rule, self.size, self.allowed)
        elif self.method == "two_stage" and self.power:
            aim = self.rates[0], self.power
            design = designs.in_two_stages(self.by_the_rule, *aim, self.size, minimax=self.minimax)
        else:
            design = self.by_the_rule
        return designs.under_way(design, self.progress)

    @lazy
    def by_the_rule(self) -> Design:
        """The design whose counts are the rule's own."""
        # One look of the classical test is within its risk already. Several must share it.
        is_bayesian = self.method == "bayesian"
        cap = self.risk if is_bayesian or len(self.sizes) > 1 else None
        self._check_work(is_capped=cap is not None)
        if cap is None:
            return self._design_at(self.rule.tau)
        if design := sizing.strict_enough(self._design_at, self.rule.tau, cap):
            return design
        raise InputError(
            f"No tau short of 100% holds false support to {setting(cap)}. Allow more; or, if a "
            "prior or the data so far all but decide alone, use a weaker prior or a larger test.",
            option="max_false_support" if is_bayesian else "false_support",
        )

    @lazy
    def power_truth(self) -> Truth | None:
        if self.power is None:
            return None
        return designs.truth_for_power(self.rule, self.power, self.rates, self.believed, self.start)

    @lazy
    def cheapest(self) -> Cheapest | None:
        if self.costs is None:
            return None
        if self.rule.prior.is_default and not self.progress.trials:
            raise InputError(
                "With neither a prior nor data, there is nothing to weigh the costs by. Give "
                '--prior, such as "history(3/100)", or the counts so far, such as 7/400.',
                option="prior",
            )
        return cheapest(self.rule, self.progress, self.costs, self.batch, self.size)

    def _design_at(self, tau: float) -> Design:
        rule = replace(self.rule, tau=tau)
        if self.allowed is not None:
            return designs.allowing(rule, self.start, self.allowed)
        if self.power and self.power_truth:
            return designs.with_power(rule, self.start, self.power_truth, self.power)
        sizes = np.array(self.sizes or [self.size or 0])
        design = Design.at_looks(rule, self.start, sizes, self.futility)
        designs.check_looks(design, len(self.believed.components))
        return design

    def _check_work(self, *, is_capped: bool) -> None:
        """Refuse a search whose parts, each quick alone, multiply to more than a few seconds."""
        rule, looks, is_bayesian = self.rule, self.sizes, self.method == "bayesian"
        parts = len(rule.prior.components)
        tails = _TAILS_FOR_POWER if self.power else _TAILS_FOR_A_SIZE + _TAILS_PER_LOOK * len(looks)
        tails *= (parts if is_bayesian else 1) * _predictive_tails(rule.lot)
        if self.futility:
            tails += _TAILS_PER_LOOK // 2 * len(looks) * parts * _predictive_tails(looks[-1])
        if self.power and not len(self.rates):
            tails += _TAILS_FOR_A_BELIEF * len(self.believed.components)
        if (excess := tails * (_SEARCHES_TO_CAP if is_capped else 1) / MAX_TAILS) <= 1:
            return
        remedies = {
            "a prior or belief with fewer components": max(parts, len(self.believed.components))
            > 1,
            "fewer --looks": len(looks) > 1,
            "a higher --tau in place of --max-false-support": is_capped and is_bayesian,
            "no --lot, which is the cautious choice": rule.lot is not None,
        }
        raise InputError(
            f"Finding this plan would take about {math.ceil(excess)} times the work that is "
            f"allowed. Give {'; or '.join(text for text, helps in remedies.items() if helps)}.",
            option="looks" if len(looks) > 1 else "prior",
        )


def _predictive_tails(trials: int | None) -> int:
    """What a tail over so many trials costs, in Beta tails: a short sum, or else an integral."""
    return 1 if trials is None else 4 if trials <= 1000 else 60
