"""The figures of a planned test of two groups."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from howsure.decision.designs.pair_design import PairDesign
from howsure.decision.designs.same_items import SameItemsDesign, possible_rates
from howsure.decision.pair_rule import PairRule
from howsure.lazy import lazy
from howsure.numerics.arrays import Floats
from howsure.priors.prior import Prior
from howsure.results.result import NotInJson, TabularResult, figure

if TYPE_CHECKING:
    import polars as pl


class PairOperating(NamedTuple):
    rate: float
    support: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PairPlan(TabularResult):
    power: float | None
    detectable: float | None
    """The nearest rate at which a test of the given size has the given power."""
    design: NotInJson[PairDesign | SameItemsDesign]
    rates: NotInJson[Floats]

    @figure
    def baseline(self) -> float:
        return self.design.baseline

    @figure
    def better(self) -> str:
        return self.design.rule.better

    @figure
    def margin(self) -> float:
        return self.design.rule.margin

    @figure
    def tau(self) -> float:
        return self.design.rule.tau

    @figure
    def paired(self) -> bool:
        return self.disagree is not None

    @figure
    def disagree(self) -> float | None:
        return self.design.disagree if isinstance(self.design, SameItemsDesign) else None

    @figure
    def prior(self) -> Prior | None:
        return None if self.paired else self.design.rule.prior

    @figure
    def control_prior(self) -> Prior | None:
        return None if self.paired else self.design.rule.control_prior

    @figure
    def trials(self) -> int:
        return self.design.trials

    @figure
    def control_trials(self) -> int:
        return self.design.control_trials

    @figure
    def false_support(self) -> float | None:
        """The chance of support when the true difference equals the margin, if it can."""
        null, (low, high) = null_rate(self.design.rule, self.baseline), self.possible_rates
        return float(self.design.support_at(np.array([null]))[0]) if low <= null <= high else None

    @property
    def possible_rates(self) -> tuple[float, float]:
        return possible_rates(self.baseline, self.disagree)

    @figure
    def operating(self) -> tuple[PairOperating, ...]:
        support = self.design.support_at(self.rates)
        return tuple(map(PairOperating, self.rates.tolist(), support.tolist()))

    @lazy
    def table(self) -> "pl.DataFrame":
        """The chance of support, a row per true rate."""
        import polars as pl

        return pl.DataFrame(
            self.operating, schema=dict.fromkeys(PairOperating._fields, pl.Float64), orient="row"
        )


def null_rate(rule: PairRule, baseline: float) -> float:
    """The group's rate at the edge of the claim, rounded so that 30% less 10 points is 20%."""
    return float(f"{baseline + rule.claim.boundary:.15g}")
