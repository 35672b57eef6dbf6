"""A lot's events as counts, in words and a chart."""

from howsure.analyses.estimate.result import LotCounts
from howsure.decision.claim import Claim
from howsure.display.chart import Chart
from howsure.display.formats import setting, share
from howsure.distributions.lot import LotShares
from howsure.results.count_chart import count_chart, counts_range


def claim_in_counts(claim: Claim, size: int) -> str:
    fewest, most = claim.counts_in(size)
    return counts_range("lower" if most == size else "central", fewest, most)


def lot_chart(
    title: str, belief: LotShares, lot: LotCounts, level: float, claim: Claim | None
) -> Chart:
    shaded = lot.lower, lot.upper
    label = f"{setting(level)} interval: {counts_range('central', *shaded)}"
    if claim:
        shaded = claim.counts_in(lot.size)
        label = (
            f"Chance of {claim_in_counts(claim, lot.size)}: {share(claim.probability(belief)[0])}"
        )
    axis = f"Events in the lot of {lot.size:,}"
    return count_chart(title, axis, belief.rest, shaded, label, seen=int(belief.seen[0]))
