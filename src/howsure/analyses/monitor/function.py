"""The function `monitor`."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from howsure.analyses import options as shared
from howsure.analyses.inputs import (
    Data,
    is_typed_counts,
    is_typed_list,
    provenance,
    refuse_reading_options,
    typed_counts,
    typed_pairs,
)
from howsure.analyses.monitor.result import Monitoring
from howsure.analyses.options import PriorLike
from howsure.counts import Counts, parse_many_counts
from howsure.data.options import ORDER, OUTCOME_OPTIONS, TRIALS, OutcomeOptions
from howsure.decision.rule import Rule
from howsure.errors import InputError
from howsure.options import Kind
from howsure.parsing import MAX_TRIALS, Number, blame
from howsure.results.analysis import analysis

MAX_LOOKS = 50_000_000

BATCHES = replace(
    shared.DATA,
    kind=Kind(
        "BATCHES",
        lambda value, _: value,
        typed=lambda data: typed_pairs(data) if isinstance(data, Counts) else typed_counts(data),
    ),
    label="Batches, in order",
    help="Each batch's own counts, in order, such as 1/200 0/200; or one file.",
    repeatable=True,
    rereads=False,
)


@analysis(
    *(BATCHES, shared.ONE_SIDED_CLAIM, shared.PRIOR, *shared.TAU_OPTIONS),
    *(ORDER, TRIALS, *OUTCOME_OPTIONS),
    examples=['1/200 0/200 2/200 --claim "p < 2%"', 'evals.csv --outcome new --claim "p > 80%"'],
    has_verdict=True,
)
def monitor(
    data: Data,
    claim: str,
    *,
    prior: PriorLike = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    order: str | None = None,
    trials: str | None = None,
    **reading: Unpack[OutcomeOptions],
) -> Monitoring:
    """Whether a one-sided claim is settled, by a rule that is safe to check at every look.

    >>> r = hs.monitor(["1/200", "0/200", "0/200"], "p < 2%")
    >>> r.verdict, r.stopped_at
    ('supported', 400)
    """
    sure = shared.read_tau(tau, cost_wrong_support, cost_missed_support)
    rule = Rule(shared.ONE_SIDED_CLAIM.read(claim), sure, shared.PRIOR.read(prior))
    batches = _batches(data, {**reading, "order": order, "trials": trials})
    if len(batches) > MAX_LOOKS:
        raise InputError(
            f"There are {len(batches):,} looks, and the limit is {MAX_LOOKS:,}. Make each day or "
            "batch one look, with --order on its column."
        )
    events, totals = (
        np.cumsum(each, dtype=np.float64) for each in (batches.event_counts, batches.trial_counts)
    )
    if totals[-1] > MAX_TRIALS:
        raise InputError(
            f"The batches add up to {totals[-1]:.0f} trials, and the limit is 1e12.", option="data"
        )
    return Monitoring(
        rule=rule, running_events=events, running_trials=totals, **provenance(batches)
    )


def _batches(data: Data, reading: dict[str, Any]) -> Counts:
    if isinstance(data, Counts):
        refuse_reading_options(data, reading)
        if data.origin and data.groups is not None:
            raise InputError(
                "Counts by segment are sorted by name, which need not be the order they came in. "
                "Give monitor the source itself, with --order on that column."
            )
        return data
    typed = list(data) if is_typed_list(data) else [data] * is_typed_counts(data)
    if not typed:
        from howsure.data.counting.stream import count_in_order

        return count_in_order(data, **reading)
    refuse_reading_options(data, reading)
    with blame("data"):
        return parse_many_counts(typed)
