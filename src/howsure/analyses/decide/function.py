"""The function `decide`, and the options that are its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from howsure.analyses import options as shared
from howsure.analyses.appraisal import COST_TRIAL, check_appraisable, read_costs
from howsure.analyses.decide.result import Decision
from howsure.analyses.inputs import Data, provenance
from howsure.analyses.model_options import MODEL_OPTIONS, AccuracyLike, LotLike, read_problem
from howsure.analyses.options import PriorLike
from howsure.data.options import DATA_OPTIONS, DataOptions, as_list
from howsure.errors import InputError
from howsure.options import CHANCE, MORE, Option
from howsure.parsing import Number
from howsure.results.analysis import analysis

if TYPE_CHECKING:
    from howsure.analyses.segments.decided import DecidedSegments

MAX_OTHER_PRIORS = 20

ALSO = Option(
    "also",
    replace(shared.PRIOR_TEXT, typed=lambda given: [*map(shared.typed_prior, as_list(given))]),
    "Also check under this prior",
    "Check the verdict under this prior too.",
    MORE,
    repeatable=True,
)
PRIOR_H1 = Option(
    "prior_h1",
    CHANCE,
    "Chance that the rate is not exactly the threshold",
    "For the Bayes factor: the chance beforehand that the rate is not exactly the threshold.",
    MORE,
    "50%",
)


@analysis(
    *(shared.DATA, shared.CLAIM, shared.SEGMENT_PRIOR, *shared.TAU_OPTIONS),
    *(COST_TRIAL, shared.LEVEL, shared.INTERVAL, ALSO, PRIOR_H1, *MODEL_OPTIONS, *DATA_OPTIONS),
    examples=[
        '7/400 --claim "p < 2%" --prior "beta(3, 97)" --tau 0.9',
        '50/3330 --claim "p > 1%" --sensitivity 103/122 --specificity 399/401',
        'merchants.csv --by merchant --claim "p < 2%"',
    ],
    has_verdict=True,
)
def decide(
    data: Data,
    claim: str,
    *,
    prior: PriorLike = None,
    tau: Number | None = None,
    cost_wrong_support: Number | None = None,
    cost_missed_support: Number | None = None,
    cost_trial: Number | None = None,
    level: Number | None = None,
    interval: str | None = None,
    also: PriorLike | Sequence[PriorLike] = None,
    prior_h1: Number | None = None,
    lot: LotLike = None,
    sensitivity: AccuracyLike = None,
    specificity: AccuracyLike = None,
    **reading: Unpack[DataOptions],
) -> "Decision | DecidedSegments":
    """How likely a claim about the rate is, and the verdict; for segments, each one's.

    >>> r = hs.decide("7/400", "p < 2%", prior="beta(3, 97)", tau=0.9)
    >>> r.verdict, round(r.probability, 3), r.passed
    ('undecided', 0.541, False)
    """
    # A mistake is reported before a long file is read, unless the claim depends on its lots.
    tested = shared.read_claim(claim) if lot is None else None
    costs = read_costs(cost_wrong_support, cost_missed_support, cost_trial)
    sure = shared.read_tau(tau, cost_wrong_support, cost_missed_support)
    choice = shared.read_interval(level, interval)
    if len(others := as_list(also)) > MAX_OTHER_PRIORS:
        raise InputError(
            f"--also has {len(others):,} priors. Give {MAX_OTHER_PRIORS} or fewer.", option="also"
        )
    problem = read_problem(data, reading, lot, sensitivity, specificity)
    counts, tested = problem.counts, tested or shared.read_claim(claim, problem.lot)
    if costs:
        check_appraisable(problem)
    if prior_h1 is not None and not problem.is_binomial:
        raise InputError(
            "--prior-h1 is for the Bayes factor, which a lot or an imperfect test does not have.",
            option="prior_h1",
        )
    if counts.segmented:
        from howsure.analyses.segments.decided import DecidedSegments

        if others or prior_h1 is not None:
            option = ALSO if others else PRIOR_H1
            raise InputError(
                f"{option.flag} is for one rate. Leave it out, or pick one segment with --where.",
                option=option.name,
            )
        belief = shared.SEGMENT_PRIOR.read(prior)
        return DecidedSegments.of(problem, belief, choice, tested=tested, tau=sure, costs=costs)
    model = problem.model(shared.PRIOR.read(prior))
    if costs and not counts.trials and model.prior.is_default:
        raise InputError(
            "With no trials and no prior, --cost-trial has nothing to weigh. Say what is known "
            "with --prior.",
            option="prior",
        )
    return Decision(
        problem=problem,
        model=model,
        choice=choice,
        tested=tested,
        tau=sure,
        costs=costs,
        _also=tuple(map(ALSO.read, others)),
        _prior_h1=PRIOR_H1.read(prior_h1),
        **provenance(counts),
    )
