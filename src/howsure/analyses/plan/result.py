"""The figures of a planned test of one rate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import expit

from howsure.decision.designs import sizing
from howsure.decision.designs.design import AtRates, Believed, Design, Truth
from howsure.decision.rule import Rule
from howsure.display.formats import setting
from howsure.lazy import lazy
from howsure.notes import Note
from howsure.numerics.arrays import Floats
from howsure.numerics.search import first_true
from howsure.parsing import percent_text
from howsure.priors.prior import Prior
from howsure.results.result import NotInJson, TabularResult, figure

if TYPE_CHECKING:
    import polars as pl

# The search for a rate runs over this many steps of its logit either side of zero.
_STEPS, _LOGITS_PER_STEP = 4 * 10**9, 1e-8


class Operating(NamedTuple):
    rate: float
    support: float
    expected_trials: float


class Look(NamedTuple):
    """Counts of events, as in `boundary`. None where no count does it."""

    trials: int
    support_at: int | None
    refute_at: int | None
    futile_at: int | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Plan(TabularResult):
    power: float | None
    belief: Prior | None
    so_far: dict[str, int]
    design: NotInJson[Design]
    asked: NotInJson[Rule]
    """The rule before `max_false_support` raised its tau."""
    rates: NotInJson[Floats]
    _allowed: int | None
    _power_truth: Truth | None

    @figure
    def claim(self) -> str:
        return str(self.asked.claim)

    @figure
    def tau(self) -> float:
        """The one to judge by, which `max_false_support` may have raised."""
        return self.design.rule.tau

    @figure
    def prior(self) -> Prior:
        return self.asked.prior

    @figure
    def trials(self) -> int:
        return int(self.design.trials[-1])

    @figure
    def boundary(self) -> int | None:
        """The most events that support p < p0, or the fewest that support p > p0."""
        return self.looks[-1].support_at

    @figure
    def false_support(self) -> float:
        """The chance of support when the true rate is the claim's threshold."""
        return self.design.false_support

    @figure
    def assurance(self) -> float | None:
        """The chance of support, averaged over the belief."""
        if self.belief is None:
            return None
        truth = Believed(self.asked.claim, self.belief.betas, self.design.progress)
        return float(self.design.operate(truth)[0][0])

    @figure
    def operating(self) -> tuple[Operating, ...]:
        support, expected = self.design.operate(AtRates(self.asked.claim, self.rates))
        return tuple(map(Operating._make, np.array([self.rates, support, expected]).T.tolist()))

    @figure
    def looks(self) -> tuple[Look, ...]:
        design, below = self.design, self.asked.claim.is_below
        futile = np.where(design.futile < design.refute, design.futile, -1)
        rows = np.array([design.trials, design.support, design.refute, futile]).T.tolist()
        return tuple(
            Look(n, *((k if below else n - k) if 0 <= k <= n else None for k in rest))
            for n, *rest in rows
        )

    @figure
    def classical_trials(self) -> int | None:
        """With `allow`: the size by the exact binomial test, with tau as its confidence."""
        return None if self._allowed is None else sizing.classical_trials(self.asked, self._allowed)

    @figure
    def stable_trials(self) -> int | None:
        """With `power`: the size from which the chance of support never falls below it again."""
        if self.power is None or self._power_truth is None:
            return None
        design = self.design
        lasting = sizing.Sawtooth(
            design.rule, design.progress, self._power_truth, self.power
        ).lasting_size()
        return lasting and max(lasting, self.trials)

    @lazy
    def table(self) -> "pl.DataFrame":
        """The stopping counts, a row per look."""
        import polars as pl

        return pl.DataFrame(self.looks, schema=dict.fromkeys(Look._fields, pl.Int64), orient="row")

    def rate_with_support(self, support: float) -> float | None:
        """The true rate at which the chance of support is this much, if there is one."""
        sign = 1 if self.asked.claim.is_below else -1
        (step,) = first_true(
            lambda steps, _: (
                self.design.support_at(expit(sign * steps * _LOGITS_PER_STEP)) < support
            ),
            -_STEPS,
            _STEPS,
            batch=max(64 // len(self.looks), 1),
        )
        return float(expit(sign * step * _LOGITS_PER_STEP)) if abs(step) < _STEPS else None

    def _own_notes(self) -> list[Note]:
        if self.tau == self.asked.tau:
            return []
        text = (
            f"To hold false passes down, the chance needed is raised from "
            f"{setting(self.asked.tau)} to {percent_text(self.tau)}."
        )
        return [Note("tau_raised", text)]
