"""The options that change the model: a finite lot, and a test that is not always right."""

from howsure.analyses.options import CLAIM
from howsure.decision.claim import Claim, parse_claim
from howsure.distributions.lot import most_below
from howsure.errors import InputError
from howsure.options import SAMPLING, Option, whole
from howsure.parsing import blame

LOT = Option(
    "lot",
    whole("units"),
    "Size of the lot",
    "The sample is from a lot of this many. The rate is then the share of events in that lot, "
    "those seen included, and < differs from <=.",
    SAMPLING,
)


def claimed_counts(claim: Claim, size: int) -> tuple[int, int]:
    """The fewest and the most events in a lot of this size that meet the claim."""
    too_few = most_below(claim.low, size, inclusive=claim.low > 0 and not claim.low_inclusive)
    most = most_below(claim.high, size, inclusive=claim.high == 1 or claim.high_inclusive)
    return int(too_few[0]) + 1, int(most[0])


def read_lot_claim(claim: object, size: int | None) -> Claim:
    """A claim about a lot of this size or, with None, about a rate."""
    if size is None:
        return CLAIM.read(claim)
    with blame(CLAIM.name):
        tested = parse_claim(claim, exact=True)
        fewest, most = claimed_counts(tested, size)
        if fewest > most:
            raise InputError(
                f"No lot of {size:,} can meet the claim '{tested}': {most:,} events are too few, "
                f"and {fewest:,} too many. Widen the range."
            )
    return tested
