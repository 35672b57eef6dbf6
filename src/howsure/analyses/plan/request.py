"""What was asked of `plan`, and the design that answers it."""

import math
from dataclasses import dataclass

from howsure.analyses.plan import designs
from howsure.analyses.plan.options import Method
from howsure.decision.designs.cheapest import Cheapest, cheapest
from howsure.decision.designs.design import Design
from howsure.decision.designs.truths import SoFar, Truth
from howsure.decision.designs.value import DecisionCosts
from howsure.decision.rule import Rule
from howsure.errors import InputError
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats
from howsure.priors.prior import Prior

# The work of a search is counted in Beta tails, of about a microsecond each.
MAX_TAILS = 8e6
_TAILS_FOR_POWER, _TAILS_FOR_A_SIZE, _TAILS_PER_LOOK, _TAILS_FOR_A_BELIEF = 1250, 400, 25, 4500
_SEARCHES_TO_CAP = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class PlanRequest:
    """The options, parsed. `method_of` has checked that they go together."""

    method: Method
    rule: Rule
    progress: SoFar
    rates: Floats
    belief: Prior
    allowed: int | None
    power: float | None
    trials: int | None
    looks: list[int] | None
    futility: float | None
    risk: float | None
    """The limit on false support, for either kind of rule."""
    minimax: bool
    costs: DecisionCosts | None
    batch: int

    @property
    def start(self) -> SoFar:
        """The progress that the design is fitted to.

        A plan that judges its own looks must be the one laid down before any trial, or its risks
        would not hold. Only a single look that `decide` judges may be sized from the data so far.
        """
        return self.progress if self.method == "bayesian" and not self.looks else SoFar()

    @lazy
    def design(self) -> Design:
        for option, total in (("trials", self.trials), ("looks", self.looks and self.looks[-1])):
            if total:
                designs.check_total(total, option, self.rule, self.progress)
        if self.cheapest:
            return self.cheapest.design
        if self.trials and self.allowed is not None:
            design = designs.as_given(self.rule, self.trials, self.allowed)
        elif self.method == "two_stage" and self.power:
            design = designs.in_two_stages(
                self.by_the_rule, self.rates[0], self.power, self.trials, minimax=self.minimax
            )
        else:
            design = self.by_the_rule
        return designs.under_way(design, self.progress)

    @lazy
    def by_the_rule(self) -> Design:
        """The design whose counts are the rule's own."""
        # One look of the classical test is within its risk already. Several must share it.
        is_bayesian = self.method == "bayesian"
        cap = self.risk if is_bayesian or len(self.looks or ()) > 1 else None
        self._check_work(is_capped=cap is not None)
        if self.allowed is not None:
            design_for = designs.allowing(self.allowed, self.start)
        elif self.power and self.power_truth:
            design_for = designs.with_power(self.power, self.power_truth, self.start)
        else:
            sizes, components = self.looks or [self.trials or 0], len(self.belief.components)
            design_for = designs.at_looks(sizes, self.futility, self.start, components)
        if cap is None:
            return design_for(self.rule)
        option = "max_false_support" if is_bayesian else "false_support"
        return designs.capped(design_for, self.rule, cap, option)

    @lazy
    def power_truth(self) -> Truth | None:
        if self.power is None:
            return None
        return designs.truth_for_power(self.rule, self.power, self.rates, self.belief, self.start)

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
        return cheapest(self.rule, self.progress, self.costs, self.batch, self.trials)

    def _check_work(self, *, is_capped: bool) -> None:
        """Refuse a search whose parts, each quick alone, multiply to more than a few seconds."""
        rule, looks = self.rule, self.looks or []
        parts = len(rule.prior.components)
        tails = _TAILS_FOR_POWER if self.power else _TAILS_FOR_A_SIZE + _TAILS_PER_LOOK * len(looks)
        tails *= (parts if self.method == "bayesian" else 1) * _predictive_tails(rule.lot)
        if self.futility:
            tails += _TAILS_PER_LOOK // 2 * len(looks) * parts * _predictive_tails(looks[-1])
        if self.power and not len(self.rates):
            tails += _TAILS_FOR_A_BELIEF * len(self.belief.components)
        if (excess := tails * (_SEARCHES_TO_CAP if is_capped else 1) / MAX_TAILS) <= 1:
            return
        remedies = {
            "a prior or belief with fewer components": max(parts, len(self.belief.components)) > 1,
            "fewer --looks": len(looks) > 1,
            "a higher --tau in place of --max-false-support": is_capped
            and self.method == "bayesian",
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
