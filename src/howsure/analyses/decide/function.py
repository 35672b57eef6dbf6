"""The function `decide`, and the options that are its own."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from howsure.analyses import options as shared
from howsure.analyses.decide.result import Decision
from howsure.analyses.inputs import Data, provenance, read_counts
from howsure.analyses.modelling import Problem
from howsure.analyses.options import PriorLike
from howsure.data.options import DATA_OPTIONS, DataOptions, as_list
from howsure.distributions.interval import IntervalChoice
from howsure.errors import InputError
from howsure.options import CHANCE, MORE, Kind, Option
from howsure.parsing import Number
from howsure.results.analysis import analysis

if TYPE_CHECKING:
    from howsure.analyses.segments.decided import DecidedSegments

MAX_OTHER_PRIORS = 20

ALSO = Option(
    "also",
    Kind(
        "PRIOR",
        shared.PRIOR_TEXT.parse,
        typed=lambda given: [*map(shared.typed_prior, as_list(given))],
    ),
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
    *(shared.LEVEL, shared.INTERVAL, ALSO, PRIOR_H1, *DATA_OPTIONS),
    examples=[
        '7/400 --claim "p < 2%" --prior "beta(3, 97)" --tau 0.9',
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
    level: Number | None = None,
    interval: str | None = None,
    also: PriorLike | Sequence[PriorLike] = None,
    prior_h1: Number | None = None,
    **reading: Unpack[DataOptions],
) -> "Decision | DecidedSegments":
    """How likely a claim about the rate is, and the verdict; for segments, each one's.

    >>> r = hs.decide("7/400", "p < 2%", prior="beta(3, 97)", tau=0.9)
    >>> r.verdict, round(r.probability, 3), r.passed
    ('undecided', 0.541, False)
    """
    tested = shared.CLAIM.read(claim)
    sure = shared.read_tau(tau, cost_wrong_support, cost_missed_support)
    choice = IntervalChoice(shared.LEVEL.read(level), shared.INTERVAL.read(interval))
    if len(others := as_list(also)) > MAX_OTHER_PRIORS:
        raise InputError(
            f"--also has {len(others):,} priors. Give {MAX_OTHER_PRIORS} or fewer.", option="also"
        )
    problem = Problem(counts := read_counts(data, reading))
    if counts.segmented:
        from howsure.analyses.segments.decided import DecidedSegments

        if others or prior_h1 is not None:
            option = ALSO if others else PRIOR_H1
            raise InputError(
                f"{option.flag} is for one rate. Leave it out, or pick one segment with --where.",
                option=option.name,
            )
        belief = shared.SEGMENT_PRIOR.read(prior)
        return DecidedSegments.of(problem, belief, choice, tested=tested, tau=sure)
    return Decision(
        problem=problem,
        model=problem.model(shared.PRIOR.read(prior)),
        choice=choice,
        tested=tested,
        tau=sure,
        _also=tuple(map(ALSO.read, others)),
        _prior_h1=PRIOR_H1.read(prior_h1),
        **provenance(counts),
    )
