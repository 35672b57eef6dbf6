"""Judging groups against a leader that the same data picked.

Among many equal groups, luck alone puts the leader well ahead of some. So the risk of a false
refutation is shared out over the comparisons (Bonferroni's form of Gupta's subset selection). The
group that is truly best is then refuted with a chance of at most 1 - tau, whichever one led.
"""

from dataclasses import replace

import numpy as np

from howsure.decision.verdict import REFUTED, UNDECIDED, Judgement, judge


def tau_to_be_behind(tau: float, comparisons: int) -> float:
    return min(1 - (1 - tau) / comparisons, 1 - 2**-53)


def against_the_leader(judged: Judgement) -> Judgement:
    """Support needs no allowance, since the leader's luck only makes it harder to come by."""
    tau = tau_to_be_behind(judged.tau, len(judged.verdict))
    strict = judge(judged.fit, judged.claim, tau, judged.probability)
    maybe_luck = (judged.verdict == REFUTED) & (strict.verdict != REFUTED)
    # The lower bar for support stands, so only the reasons that bear on one side each are kept.
    objections = [
        each._replace(rows=each.rows[kept], probability=each.probability[kept])
        for judgement, is_ahead in ((judged, True), (strict, False))
        for each in judgement.objections
        if (kept := (judged.probability[each.rows] >= judged.tau) == is_ahead).any()
    ]
    return replace(
        judged, verdict=np.where(maybe_luck, UNDECIDED, judged.verdict), objections=objections
    )
