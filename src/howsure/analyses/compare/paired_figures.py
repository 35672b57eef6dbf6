"""A comparison's figures, for systems that went through the same items."""

from collections.abc import Sequence

from howsure.analyses.compare.rows import (
    ComparisonRequest,
    Contrast,
    Difference,
    Figures,
    groups_of,
)
from howsure.data.paired import Differences, Paired
from howsure.decision.verdict import VERDICTS
from howsure.distributions.betas import Betas
from howsure.models import paired
from howsure.models.effective import option_check, worth
from howsure.models.fit import Fit, by_rows
from howsure.numerics.arrays import Floats

_UNLESS = {"paired": "every row is a new item", "weight": "every item should count the same"}


def same_items(names: Sequence[str], pairs: Paired, question: ComparisonRequest) -> Figures:
    rule, level, equivalent, _ = question
    sums, control = pairs.differences, pairs.control
    table = paired.effective_table(sums)
    row_checks = [
        (option, column, option_check(option, column, by_rows(_fit_sums, *each), _UNLESS[option]))
        for (option, column), each in pairs.checks.items()
    ]
    judgement = question.judge(paired.fit(table, [check for *_, check in row_checks]))
    shares = judgement.fit.posterior
    near = None if equivalent is None else shares.between(-equivalent, equivalent)
    ends = shares.central_interval(level)
    won, lost = (sums.higher, sums.lower) if rule.higher_is_better else (sums.lower, sums.higher)
    contrasts = tuple(
        Contrast(
            name,
            names[control],
            float(judgement.probability[i]),
            VERDICTS[judgement.verdict[i]],
            Difference(float(shares.mean[i]), float(ends[0][i]), float(ends[1][i])),
            None,
            None,
            None if near is None else float(near[i]),
            *(int(each[i]) for each in (won, lost, sums.items - won - lost)),
        )
        for i, name in enumerate([*names[:control], *names[control + 1 :]])
    )
    # Two of the table's four cells are events for each system.
    every = Betas.single(2.0, 2.0).shifted(*worth(pairs.counts))
    nothing: list[float | None] = [None] * len(names)
    best, loss = nothing, nothing
    if len(names) == 2:
        good = (table if rule.higher_is_better else table.swapped).with_prior
        sides = [good, good.swapped] if control else [good.swapped, good]
        best = [float(side.above(0)[0]) for side in sides]
        loss = [float(side.expected_shortfall()[0]) for side in sides]
    groups = groups_of(names, pairs.counts, every, level, best, loss, nothing)
    return Figures(groups, contrasts, judgement, every, row_checks)


def _fit_sums(*sums: Floats) -> Fit:
    return paired.fit(paired.effective_table(Differences(*sums)))
