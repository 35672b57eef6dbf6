"""What more trials are worth, once the two errors and a trial each have a cost."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.analyses.modelling import Problem
from howsure.analyses.options import COST_MISSED_SUPPORT, COST_WRONG_SUPPORT
from howsure.decision.claim import Claim
from howsure.decision.designs.prospect import Prospect, Sampled
from howsure.decision.designs.value import DecisionCosts, Valuation
from howsure.display.formats import number
from howsure.distributions.betas import Betas
from howsure.distributions.lot import LotShares
from howsure.errors import InputError
from howsure.models.fit import Model
from howsure.numerics.arrays import Floats
from howsure.options import COST, MORE, Option

COST_TRIAL = Option(
    "cost_trial",
    COST,
    "Cost of one trial",
    "The cost of one more trial, in the units of the two costs of error. It finds how much more "
    "testing is worth paying for.",
    MORE,
)


def cost_text(cost: float) -> str:
    return "almost nothing" if 0 < cost < 1e-9 else number(cost)


def at_stake_words(cost_now: float) -> str:
    """The most that any data could be worth."""
    return f"Knowing the rate for certain would save {cost_text(cost_now)}."


def read_costs(wrong: object, missed: object, trial: object) -> DecisionCosts | None:
    """None without the cost of a trial."""
    if trial is None:
        return None
    if wrong is None or missed is None:
        raise InputError(
            "--cost-trial is weighed against the costs of error, so it needs both "
            "--cost-wrong-support and --cost-missed-support, in the same units.",
            option="cost_wrong_support" if wrong is None else "cost_missed_support",
        )
    return DecisionCosts(
        COST_WRONG_SUPPORT.read(wrong), COST_MISSED_SUPPORT.read(missed), COST_TRIAL.read(trial)
    )


class ValueOfData(NamedTuple):
    cost_now: float
    """The expected cost of the better action now, and so the most that any data could be worth."""
    more_trials: int
    """The further test of a fixed size that saves most, or 0 if none saves anything."""
    gain: float
    """What it is expected to save, after paying for its trials."""


@dataclass(frozen=True)
class Appraisal:
    """One segment's value of data, in the user's own trials."""

    value: Valuation
    """In independent trials."""
    design_effect: float
    """How many trials, collected as these were, are worth an independent one."""

    @classmethod
    def of(
        cls, problem: Problem, model: Model, segment: int, claim: Claim, costs: DecisionCosts
    ) -> "Appraisal":
        counts, design = problem.counts, problem.counts.effective
        posterior, lot = model.fit(model.index[segment : segment + 1]).posterior, None
        events, trials = int(counts.event_counts[segment]), int(counts.trial_counts[segment])
        if isinstance(posterior, LotShares):
            lot = Sampled(int(posterior.size[0]), events, trials)
            posterior = posterior.rest.rate
        assert isinstance(posterior, Betas)
        effect = trials / float(design.trials[segment]) if design and trials else 1.0
        prospect = Prospect.of(posterior, claim, lot)
        return cls(Valuation(prospect, costs._replace(trial=costs.trial * effect)), effect)

    @property
    def figures(self) -> ValueOfData:
        more, gain = self.value.best
        return ValueOfData(self.value.cost_now, int(np.ceil(more * self.design_effect)), gain)

    def curve(self) -> tuple[Floats, Floats]:
        sizes, gains = self.value.curve()
        return np.multiply(sizes, self.design_effect), gains


def check_appraisable(problem: Problem) -> None:
    design = problem.counts.effective
    if problem.test:
        reason = "part of the doubt is about --sensitivity and --specificity"
    elif design and design.judge:
        reason = "with --truth there are two kinds of trial, checked and unchecked"
    elif design and problem.lot is not None:
        reason = "with both --lot and --cluster, what a trial tells depends on its cluster"
    else:
        return
    raise InputError(
        f"--cost-trial prices further trials of one kind, but {reason}. Leave out --cost-trial.",
        option="cost_trial",
    )
