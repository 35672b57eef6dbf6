"""A comparison's figures, for groups that share no items."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from howsure.analyses.compare.rows import (
    ComparisonRequest,
    Contrast,
    Difference,
    Figures,
    Ratio,
    groups_of,
)
from howsure.counts import Counts
from howsure.decision.pair_rule import PairRule
from howsure.decision.verdict import VERDICTS, Judgement
from howsure.distributions.best import best_and_loss, best_and_loss_of_two, seconds_for_best
from howsure.distributions.betas import Betas
from howsure.distributions.contrast import Request, quantiles_and_gaps, seconds_to_compare
from howsure.distributions.difference import RateDifference
from howsure.effective import Effective
from howsure.models.effective import row_check, worth
from howsure.models.fit import Check, Fit
from howsure.models.two_groups import Observed
from howsure.numerics.arrays import Floats, Ints
from howsure.priors.conflict import reported_conflicts
from howsure.priors.cost import check_seconds

# Groups times pairs of components. Up to this, even estimating the time is not worth it.
_SURELY_QUICK = 100


def independent(
    names: Sequence[str],
    counts: Counts,
    control: int,
    question: ComparisonRequest,
) -> Figures:
    rule, (events, trials) = question.rule, worth(counts)
    size = len(names) - 1
    others = np.array([each for each in range(len(names)) if each != control])
    same = np.full(size, control)
    observed = (events[same], trials[same]), (events[others], trials[others])
    fit = rule.fit(*observed)
    row_checks = [
        (each.option, each.column, row_check(each, partial(_fit_design, rule, each, control)))
        for each in counts.checks
    ]
    checks = [check for *_, check in row_checks]
    if counts.effective and counts.effective.shared and rule.control_prior is not rule.prior:
        checks.append(_one_prior_check(rule, counts.effective, control))
    if checks:
        fit = replace(fit, checks=[*fit.checks, *checks])
    assert isinstance(fit.posterior, RateDifference)
    joined = Betas.joined(fit.posterior.second, fit.posterior.first)
    every = joined.take([*range(size, size + control), 0, *range(size + control, 2 * size)])
    facing = every if rule.higher_is_better else every.mirrored
    _check_work(fit.posterior, facing, rule)

    contrasts, judgement, against = _contrasts(
        [names[i] for i in others], names[control], fit, joined, observed, question
    )
    if facing.a.size == 2 and not rule.margin:
        chances = [float(against[0]), contrasts[0].probability]
        best, loss = best_and_loss_of_two(facing, chances[::-1] if control else chances)
    else:
        best, loss = best_and_loss(facing)
    conflicts = reported_conflicts(rule.prior, events[others], trials[others])
    conflicts.insert(
        control, *reported_conflicts(rule.control_prior, events[same[:1]], trials[same[:1]])
    )

    groups = groups_of(
        names, counts, every, question.level, best.tolist(), loss.tolist(), conflicts
    )
    return Figures(groups, contrasts, judgement, every, row_checks)


def _check_work(differences: RateDifference, every: Betas, rule: PairRule) -> None:
    size = every.a.shape[1]
    if size * rule.component_pairs <= _SURELY_QUICK:
        return
    seconds = seconds_to_compare(differences.first, differences.second, drawn=size == 2)
    # A group's conflict with its prior takes an integral for each component.
    seconds += seconds_for_best(every) + 1e-4 * size * len(rule.prior.components)
    check_seconds(seconds, f"comparing {size:,} groups", "compare fewer groups")


def _contrasts(
    names: Sequence[str],
    control: str,
    fit: Fit,
    joined: Betas,
    observed: tuple[Observed, Observed],
    question: ComparisonRequest,
) -> tuple[tuple[Contrast, ...], Judgement, Floats]:
    """`joined` holds the control's posterior once per group, and then the groups'.

    Also gives the chance against each claim, since subtracting from 1 would lose a small one.
    """
    rule, level, within, _ = question
    size, tail = len(names), (1 - level) / 2
    theirs, ours = np.arange(size), np.arange(size, 2 * size)
    # An upper end is the lower end with the two swapped.
    quantiles = [
        Request(ours, theirs, tail),
        Request(theirs, ours, tail),
        Request(ours, theirs, 0.5, of_ratio=True),
        Request(ours, theirs, tail, of_ratio=True),
        Request(theirs, ours, tail, of_ratio=True),
    ]
    worse, better = (theirs, ours) if rule.higher_is_better else (ours, theirs)
    gaps, mean = [Request(worse, better, -rule.margin)], joined.mean
    gaps.append(Request(better, worse, rule.margin))
    if within is not None:
        # This way round, two small tails are subtracted, not two that are near 1.
        high, low = np.where(mean[ours] > mean[theirs], [ours, theirs], [theirs, ours])
        gaps += [Request(high, low, within), Request(high, low, -within)]
    (lower, minus_upper, *log_ratios), chances = quantiles_and_gaps(joined, quantiles, gaps)
    judgement = question.judge(fit, chances[0])
    with np.errstate(over="ignore"):
        ratios = np.exp(np.transpose(log_ratios) * [1, 1, -1])
    # Two rates against one: the group's counts as its own prior saw them, and as the control did.
    after_control = rule.control_prior.betas.updated(*(each[:1] for each in observed[0]))
    apart, alike = (each.log_predictive(*observed[1]) for each in (rule.prior.betas, after_control))
    contrasts = map(
        Contrast,
        names,
        [control] * size,
        judgement.probability.tolist(),
        [VERDICTS[each] for each in judgement.verdict],
        map(
            Difference._make,
            np.transpose([mean[ours] - mean[theirs], lower, -minus_upper]).tolist(),
        ),
        map(Ratio._make, ratios.tolist()),
        (apart - alike).tolist(),
        [None] * size if within is None else np.maximum(chances[2] - chances[3], 0).tolist(),
    )
    return tuple(contrasts), judgement, chances[1]


def _one_prior_check(rule: PairRule, design: Effective, control: int) -> Check:
    """Good days lift every group. A history would pull the control alone back down."""
    return Check(
        "control_prior_with_shared_clusters",
        "with the same prior for every group",
        partial(_fit_design, replace(rule, control_prior=rule.prior), design, control),
        advice=f"These {design.unit_plural} may differ from the control's past for every group "
        "alike, so leave out --control-prior.",
    )


def _fit_design(rule: PairRule, design: Effective, control: int, rows: Ints) -> Fit:
    """`rows` count the groups without the control."""
    theirs, ours = np.full(len(rows), control), rows + (rows >= control)
    return rule.fit(*((design.events[each], design.trials[each]) for each in (theirs, ours)))
