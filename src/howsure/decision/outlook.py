"""What further trials are likely to bring, given all that is known now."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from howsure.decision.claim import Claim
from howsure.decision.verdict import REFUTED, SUPPORTED
from howsure.distributions.betas import Betas
from howsure.numerics.arrays import Bools, Floats, Ints, floats
from howsure.numerics.search import first_true

LIKELY = 0.8
REACH = 1000
"""A test is out of reach once it is this many times as large as all that is known so far."""

VerdictAfter = Callable[[Ints, Floats, Floats], Ints]
"""From problems' indices, and further events and trials for each, to the verdicts."""


class Outlook(NamedTuple):
    """The chance of each verdict after so many further trials."""

    more_trials: int
    supported: float
    refuted: float


def verdict_chances(
    verdict_after: VerdictAfter,
    claim: Claim,
    rate: Betas,
    seen: tuple[Floats, Floats],
    more: Floats,
) -> tuple[Floats, Floats]:
    """The chances of support and of refutation. Each argument has an element per problem.

    Going away from the count that suits the claim best, either way, the verdict runs from supported
    through undecided to refuted. So four boundaries describe it.
    """
    events, trials = seen
    middle = (claim.low + claim.high) / 2 if claim.is_range else float(not claim.is_below)
    size, last = len(more), more.astype(np.int64)
    best = np.clip(np.round(middle * (trials + more) - events), 0, more).astype(np.int64)

    def has_passed(count: Ints, index: Ints) -> Bools:
        boundary, problem = np.divmod(index, size)
        verdict = verdict_after(problem, count.astype(np.float64), more[problem])
        is_supported, is_refuted = verdict == SUPPORTED, verdict == REFUTED
        return np.choose(boundary, [~is_refuted, is_supported, ~is_supported, is_refuted])

    low, high = np.r_[0 * best, 0 * best, best, best], np.r_[best, best, last, last]
    boundaries = first_true(has_passed, low, high, batch=512).reshape(4, size)
    under = [rate.predictive_at_most(*floats(each - 1, more)) for each in boundaries]
    return np.maximum(under[2] - under[1], 0), np.minimum(under[0] + 1 - under[3], 1)


def likely_verdict(
    verdict_after: VerdictAfter, claim: Claim, rate: Betas, seen: tuple[Floats, Floats], most: float
) -> Outlook | None:
    """For one rate: the fewest further trials, to two digits, that make a verdict likely."""
    # A rare rate shows only over many trials, however few have been run.
    known = max(float(rate.strength[0]), *(1 / min(each, 1 - each) for each in claim.thresholds))
    reach = min(REACH * known, most)
    if reach < 1:
        return None
    sizes = np.geomspace(min(max(known / REACH, 1), reach), reach, 13)
    for _ in range(2):
        sizes = np.unique([min(float(f"{np.ceil(each):.2g}"), np.floor(most)) for each in sizes])
        same = np.zeros(len(sizes), np.int64)
        supported, refuted = verdict_chances(
            lambda problem, *further: verdict_after(0 * problem, *further),
            claim,
            rate.take(same),
            (seen[0][same], seen[1][same]),
            sizes,
        )
        if not (likely := supported + refuted >= LIKELY).any():
            return None
        first = int(likely.argmax())
        found = Outlook(int(sizes[first]), float(supported[first]), float(refuted[first]))
        sizes = np.append(
            np.geomspace(sizes[first - 1] if first else 1, sizes[first], 14), sizes[first]
        )
    return found
