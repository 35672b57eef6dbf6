"""The one function that turns a fit, a claim and tau into a verdict, with its reasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from howsure.decision.claim import Claim, Superiority
from howsure.errors import InputError, nearest_hint, quoted
from howsure.lazy import lazy
from howsure.models.fit import Check, Demand, Fit
from howsure.numerics.arrays import Bools, Floats, Ints
from howsure.parsing import parse_probability

SUPPORTED, REFUTED, UNDECIDED = range(3)
VERDICTS = ("supported", "refuted", "undecided")
CONTEXTS = {"confirmatory": 0.95, "balanced": 0.90, "diagnostic": 0.80}


class Objection(NamedTuple):
    """A check, the rows that failed it, and the claim's probability there under that check."""

    code: str
    reading: str
    advice: str
    rows: Ints
    probability: Floats


@dataclass(frozen=True, eq=False)
class Judgement:
    fit: Fit
    claim: Claim | Superiority
    tau: float
    probability: Floats
    verdict: Ints
    objections: Sequence[Objection]
    """Why verdicts that the probability alone would give are undecided."""

    @lazy
    def reservations(self) -> list[Objection]:
        """Why supported claims do not pass the gate. Searches for a design never need these."""
        checks = [each for each in self.fit.checks if each.demand is Demand.ALSO_SUPPORTED]
        return list(_failures(self, checks, self.verdict == SUPPORTED))


def judge(
    fit: Fit, claim: Claim | Superiority, tau: float, probability: Floats | None = None
) -> Judgement:
    """Pass the claim's `probability` if it is already known."""
    if probability is None:
        probability = claim.probability(fit.posterior)
    verdict = plain_verdict(probability, tau)
    objections: list[Objection] = []
    judgement = Judgement(fit, claim, tau, probability, verdict, objections)
    checks = [each for each in fit.checks if each.demand is not Demand.ALSO_SUPPORTED]
    objections += _failures(judgement, checks, verdict != UNDECIDED)
    if claim.sides and not fit.has_prior:
        objections += _refuted_by_flatness(judgement)
    for objection in objections:
        verdict[objection.rows] = UNDECIDED
    return judgement


def plain_verdict(probability: Floats, tau: float) -> Ints:
    """Supported, refuted or undecided by the probability alone. NaN is undecided."""
    return np.where(probability >= tau, SUPPORTED, UNDECIDED - (1 - probability >= tau))


def _failures(judged: Judgement, checks: Sequence[Check], at_stake: Bools) -> Iterator[Objection]:
    for check in checks:
        (rows,) = at_stake.nonzero()
        if check.could_fail and rows.size:
            rows = rows[check.could_fail(rows, judged.probability[rows], judged.tau)]
        if not rows.size:
            continue
        other = judge(check.fit(rows), judged.claim, judged.tau)
        failed = other.verdict != judged.verdict[rows]
        if check.demand is Demand.NOT_THE_OPPOSITE:
            failed &= other.verdict != UNDECIDED
        if check.applies and failed.any():
            failed[failed] = check.applies(rows[failed])
        if failed.any():
            found = rows[failed], other.probability[failed]
            yield Objection(check.code, check.reading, check.advice, *found)


def _refuted_by_flatness(judged: Judgement) -> Iterator[Objection]:
    """A flat prior makes any narrow range unlikely. The data refute it only by refuting a side."""
    doubtful = judged.verdict == REFUTED
    for side in judged.claim.sides if doubtful.any() else ():
        doubtful &= judge(judged.fit, side, judged.tau).verdict != REFUTED
    if (rows := np.flatnonzero(doubtful)).size:
        reading = "when each end of the range is judged on its own"
        yield Objection("verdict_withheld", reading, "", rows, np.full(rows.size, np.nan))


def parse_tau(tau: object, name: str) -> float:
    """How sure is sure enough: a probability, or the name of a context."""
    if not isinstance(tau, str) or not tau.strip().isalpha():
        return parse_probability(tau, name)
    if tau.strip().lower() in CONTEXTS:
        return CONTEXTS[tau.strip().lower()]
    raise InputError(
        f"--tau cannot be {quoted(tau)}.{nearest_hint(tau, CONTEXTS)} Give a chance such as 90%, "
        f"or one of {', '.join(CONTEXTS)}.",
        option=name,
    )


def tau_from_costs(wrong: float, missed: float) -> float:
    """The probability at which acting and holding back cost the same on average."""
    if not 1e-15 <= wrong / missed <= 1e15:
        raise InputError(
            f"The costs {wrong:g} and {missed:g} are too far apart to set a threshold. Keep one "
            "within 1e15 times the other.",
            option="cost_wrong_support",
        )
    # Halving first keeps the sum of two huge costs finite.
    return wrong / 2 / (wrong / 2 + missed / 2)
