"""The function `plan`, and the options that are its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from howsure.analyses import options as shared
from howsure.analyses.inputs import Data, provenance, read_counts, refuse_reading_options
from howsure.analyses.options import PriorLike
from howsure.analyses.plan import designs
from howsure.analyses.plan.result import Plan
from howsure.counts import Counts
from howsure.data.options import OUTCOME_OPTIONS, OutcomeOptions
from howsure.decision.designs.design import Believed, Progress
from howsure.decision.rule import Rule
from howsure.errors import InputError
from howsure.numerics.arrays import floats
from howsure.options import CHANCE, MORE, TRIALS, Kind, Option, whole
from howsure.parsing import Number, flag
from howsure.results.analysis import analysis

SO_FAR = replace(
    shared.DATA,
    label="Events/trials so far",
    help="The counts so far, such as 16/23, or a file. Sizes are then totals.",
)
ALLOW = Option(
    "allow",
    whole("outcomes", least=0),
    "Outcomes that may go against the claim",
    "Find the fewest trials that pass with this many outcomes against the claim.",
)
SIZE = Option("trials", TRIALS, "Trials in all", "A given size.")
LOOKS = Option(
    "looks",
    Kind("SIZES", designs.parse_looks, "trials"),
    "Look after this many trials",
    "The sizes at which to stop if the claim is settled, such as 10,20,30.",
    repeatable=True,
)
FUTILITY = Option(
    "futility",
    CHANCE,
    "Give up when the chance of support is under",
    "Also stop at a look once the chance of support at the last one is under this.",
)
BELIEF = Option(
    "belief",
    shared.PRIOR_TEXT,
    "What you really expect",
    "What the rate is believed to be, written as a prior. The assurance averages over it, and so "
    "does --power without --at. Default: the prior.",
    MORE,
)
MAX_FALSE_SUPPORT = Option(
    "max_false_support",
    CHANCE,
    "Largest chance of a false pass",
    "Raise --tau until the chance of support at the threshold is this or less.",
    MORE,
)


@analysis(
    *(SO_FAR, shared.ONE_SIDED_CLAIM, ALLOW, shared.POWER, SIZE, LOOKS, FUTILITY, shared.AT),
    *(shared.PRIOR, *shared.TAU_OPTIONS, BELIEF, MAX_FALSE_SUPPORT),
    *(shared.TRIALS_COLUMN, *OUTCOME_OPTIONS),
    examples=[
        '--claim "p > 90%" --allow 1',
        '--claim "p < 2%" --at 1% --power 80%',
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
    prior: PriorLike = None,
    belief: PriorLike = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    max_false_support: Number | None = None,
    trials_column: str | None = None,
    **reading: Unpack[OutcomeOptions],
) -> Plan:
    """A test of a one-sided claim, fixed by one of `allow`, `power`, `trials` and `looks`.

    >>> r = hs.plan("p > 90%", allow=1)
    >>> r.trials, r.boundary
    (45, 44)
    """
    sure = shared.read_tau(tau, cost_wrong_support, cost_missed_support)
    rule = Rule(shared.ONE_SIDED_CLAIM.read(claim), sure, shared.PRIOR.read(prior))
    counts = _counts_so_far(data, {**reading, "trials": trials_column})
    progress = Progress(
        int(rule.events_of(*floats(counts.events, counts.trials))[0]), int(counts.trials)
    )
    rates = shared.AT.read(at)
    believed = BELIEF.read_if_given(belief) or rule.prior
    has_belief = not believed.is_default or progress.trials > 0
    average = Believed(rule.claim, believed.betas, progress) if has_belief else None
    ways = {"allow": allow, "power": power, "trials": trials, "looks": looks}
    if len(given := [flag(way) for way, value in ways.items() if value is not None]) != 1:
        raise InputError(
            "Give one of --allow, --power, --trials and "
            f"--looks{', not more' * bool(given)}. "
            "For example, --allow 0 finds the fewest trials when none may go against the claim.",
            option=next((way for way, value in ways.items() if value is not None), "allow"),
        )
    if futility is not None and looks is None:
        raise InputError(
            "--futility stops a test early, so it needs --looks, such as 10,20,30.",
            option="futility",
        )
    allowed, wanted, truth = ALLOW.read_if_given(allow), shared.read_power(power, sure), None
    if allowed is not None:
        if allowed < progress.against:
            raise InputError(
                f"--allow is {allowed:,}, but it is a total, and the data so far have "
                f"{progress.against:,} against the claim. For no more than that, give --allow "
                f"{progress.against}.",
                option="allow",
            )
        design_for = designs.allowing(allowed, progress)
    elif wanted is not None:
        truth = designs.truth_for_power(
            rule, wanted, rates, believed.update(int(counts.events), progress.trials), average
        )
        design_for = designs.with_power(wanted, truth, progress)
    else:
        sizes = [SIZE.read(trials)] if looks is None else LOOKS.read(looks)
        designs.check_total(sizes[0], "trials" if looks is None else "looks", progress)
        stop_under = FUTILITY.read_if_given(futility)
        design_for = designs.at_looks(sizes, stop_under, progress, len(believed.components))
    design = (
        design_for(rule)
        if max_false_support is None
        else designs.capped(design_for, rule, MAX_FALSE_SUPPORT.read(max_false_support))
    )
    return Plan(
        power=wanted,
        belief=believed if has_belief else None,
        so_far={"events": int(counts.events), "trials": progress.trials},
        design=design,
        asked=rule,
        rates=rates,
        _allowed=allowed,
        _power_truth=truth,
        **provenance(counts),
    )


def _counts_so_far(data: Data, reading: dict[str, Any]) -> Counts:
    if data is None:
        refuse_reading_options(None, reading)
        return Counts(0, 0)
    counts = read_counts(data, reading)
    if counts.segmented:
        raise InputError(
            "plan takes one pair of counts so far, such as 16/23, not segments.", option="data"
        )
    return counts
