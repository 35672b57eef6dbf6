"""The function `plan`."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from howsure.analyses import options as shared
from howsure.analyses.appraisal import COST_TRIAL, read_costs
from howsure.analyses.inputs import Data, provenance, read_counts, refuse_reading_options
from howsure.analyses.model_options import LOT, check_sample
from howsure.analyses.options import PriorLike
from howsure.analyses.plan import designs
from howsure.analyses.plan import options as own
from howsure.analyses.plan.result import Plan
from howsure.counts import Counts
from howsure.data.options import OUTCOME_OPTIONS, OutcomeOptions
from howsure.decision.designs.classical import ClassicalRule
from howsure.decision.designs.truths import SoFar
from howsure.decision.rule import Rule
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats, floats
from howsure.parsing import Number, flag, percent_text
from howsure.priors.prior import DEFAULT_PRIOR
from howsure.results.analysis import analysis
from howsure.results.designs import differ_much


@analysis(
    *(own.SO_FAR, shared.ONE_SIDED_CLAIM, own.ALLOW, shared.POWER, own.SIZE, own.LOOKS),
    *(own.FUTILITY, shared.AT, own.FALSE_SUPPORT, shared.PRIOR, *shared.TAU_OPTIONS),
    *(COST_TRIAL, own.BATCH, own.TWO_STAGE, own.BELIEF, own.MAX_FALSE_SUPPORT, LOT),
    *(shared.TRIALS_COLUMN, *OUTCOME_OPTIONS),
    examples=[
        '--claim "p > 90%" --allow 1',
        '--claim "p < 8%" --false-support 10% --at 2% --power 95%',
        '--claim "p > 20%" --looks 10,20,30 --at 20%,40%',
    ],
)
def plan(
    claim: str,
    data: Data = None,
    *,
    allow: Number | None = None,
    power: Number | None = None,
    trials: Number | None = None,
    looks: str | Sequence[Number] | None = None,
    futility: Number | None = None,
    at: Number | Sequence[Number] | None = None,
    false_support: Number | None = None,
    prior: PriorLike = None,
    belief: PriorLike = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    cost_trial: Number | None = None,
    batch: Number | None = None,
    two_stage: str | None = None,
    max_false_support: Number | None = None,
    lot: Number | None = None,
    trials_column: str | None = None,
    **reading: Unpack[OutcomeOptions],
) -> Plan:
    """A test of a one-sided claim: its size, when to stop, and how it behaves.

    Fix it by one of `allow`, `power`, `trials` and `looks`, or find the cheapest by `cost_trial`.

    >>> r = hs.plan("p > 90%", allow=1)
    >>> r.trials, r.boundary
    (45, 44)
    """
    method = own.method_of([name for name, value in locals().items() if value is not None])
    costs = read_costs(cost_wrong_support, cost_missed_support, cost_trial)
    risk, size = own.FALSE_SUPPORT.read_if_given(false_support), LOT.read_if_given(lot)
    sure = 1 - risk if risk else shared.read_tau(tau, cost_wrong_support, cost_missed_support)
    tested = shared.ONE_SIDED_CLAIM.read(shared.read_claim(claim, size))
    rule = (ClassicalRule if risk else Rule)(tested, sure, shared.PRIOR.read(prior), size)
    counts = _counts_so_far(data, {**reading, "trials": trials_column})
    if size:
        check_sample(counts, np.array([size]))
    events, done = int(counts.events), int(counts.trials)
    result = Plan(
        so_far={"events": events, "trials": done},
        method=method,
        rule=rule,
        progress=SoFar(events if tested.is_below else done - events, done),
        rates=_possible_rates(shared.AT.read(at), size, events, done),
        believed=own.BELIEF.read_if_given(belief) or rule.prior,
        allowed=own.ALLOW.read_if_given(allow),
        power=shared.read_power(power, sure),
        size=own.SIZE.read_if_given(trials),
        sizes=own.LOOKS.read_if_given(looks) or [],
        futility=own.FUTILITY.read_if_given(futility),
        risk=risk or own.MAX_FALSE_SUPPORT.read_if_given(max_false_support),
        minimax=own.TWO_STAGE.read_if_given(two_stage) == "largest",
        costs=costs,
        batch=own.BATCH.read(batch),
        **provenance(counts),
    )
    designs.check_rates(result.design, result.rates)
    return result


def _possible_rates(rates: Floats, lot: int | None, events: int, done: int) -> Floats:
    """In a lot, each is moved to the nearest whole number of events, and must fit the data."""
    if lot is None:
        return rates
    in_lot, most = np.round(rates * lot), events + lot - done
    if (impossible := (in_lot < events) | (in_lot > most)).any():
        raise InputError(
            f"--at has {percent_text(rates[impossible][0])}, but after the data so far the lot "
            f"holds from {events:,} to {most:,} events in {lot:,}. Give a rate between those.",
            option="at",
        )
    return in_lot / lot


def _counts_so_far(data: Data, reading: dict[str, Any]) -> Counts:
    if data is None:
        refuse_reading_options(None, reading)
        return Counts(0, 0)
    counts = read_counts(data, reading)
    if counts.segmented:
        raise InputError(
            "plan takes one pair of counts so far, such as 16/23, not segments.", option="data"
        )
    plain = _interval(*floats(counts.events, counts.trials))
    for design in filter(None, (counts.effective, *counts.checks)):
        if not differ_much(plain, _interval(design.events, design.trials))[0]:
            continue
        raise InputError(
            f"plan takes the trials so far as independent, but these rows suggest "
            f"{flag(design.option)} {quoted(design.column or 'row')}. Use decide, which allows for "
            f"that. If they are independent, type the counts: {counts.events}/{counts.trials}.",
            option="data",
        )
    return counts


def _interval(events: Floats, trials: Floats) -> tuple[Floats, Floats]:
    return DEFAULT_PRIOR.betas.updated(events, trials).central_interval(0.95)
