"""The figures of a planned test of two groups."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from howsure.decision.designs.pair_design import PairDesign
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
    design: NotInJson[PairDesign]
    rates: NotInJson[Floats]

    @figure
    def baseline(self) -> float:
        return self.design.baseline

    @figure
    def better(self) -> str:
        return "higher" if self.design.rule.higher_is_better else "lower"

    @figure
    def margin(self) -> float:
        return self.design.rule.margin

    @figure
    def tau(self) -> float:
        return self.design.rule.tau

    @figure
    def prior(self) -> Prior:
        return self.design.rule.prior

    @figure
    def control_prior(self) -> Prior:
        return self.design.rule.control_prior

    @figure
    def trials(self) -> int:
        return self.design.trials

    @figure
    def control_trials(self) -> int:
        return self.design.control_trials

    @figure
    def false_support(self) -> float | None:
        """The chance of support when the true difference equals the margin, if it can."""
        null = null_rate(self.design.rule, self.baseline)
        return float(self.design.support_at(np.array([null]))[0]) if 0 <= null <= 1 else None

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
