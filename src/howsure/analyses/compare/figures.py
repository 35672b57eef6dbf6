"""A comparison's figures, for independent groups and for paired items."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from howsure.counts import Counts
from howsure.decision.pair_rule import PairRule
from howsure.decision.verdict import VERDICTS, Judgement, judge
from howsure.distributions.best import best_and_loss, best_and_loss_of_two
from howsure.distributions.betas import Betas
from howsure.distributions.contrast import Request, quantiles_and_gaps
from howsure.distributions.difference import RateDifference
from howsure.distributions.dirichlet import tables
from howsure.models import two_groups
from howsure.models.fit import Fit
from howsure.models.two_groups import Observed
from howsure.numerics.arrays import Floats, floats
from howsure.priors.conflict import reported_conflicts

if TYPE_CHECKING:
    from howsure.data.counting.pairs import Paired


class Group(NamedTuple):
    name: str
    events: int
    trials: int
    mean: float
    lower: float
    upper: float
    best: float | None
    expected_loss: float | None
    conflict: float | None


class Difference(NamedTuple):
    """The group's rate less the control's."""

    mean: float
    lower: float
    upper: float


class Ratio(NamedTuple):
    """The group's rate over the control's."""

    median: float
    lower: float
    upper: float


class Contrast(NamedTuple):
    name: str
    control: str
    probability: float
    verdict: str
    difference: Difference
    ratio: Ratio | None
    log_bf10: float | None
    equivalent: float | None
    """The chance that the difference is within `equivalent` either way."""
    won: int | None = None
    lost: int | None = None
    tied: int | None = None

    def flat(self) -> dict[str, Any]:
        row = self._asdict()
        for key, kind in (("difference", Difference), ("ratio", Ratio)):
            parts = row.pop(key) or [None] * 3
            row |= {f"{key}_{field}": part for field, part in zip(kind._fields, parts, strict=True)}
        return row


class Figures(NamedTuple):
    groups: tuple[Group, ...]
    contrasts: tuple[Contrast, ...]
    judgement: Judgement
    """Its fit has each contrast's difference."""
    posteriors: Betas


def independent(
    names: Sequence[str],
    counts: Counts,
    control: int,
    rule: PairRule,
    level: float,
    within: float | None,
) -> Figures:
    events, trials = floats(counts.event_counts, counts.trial_counts)
    size = len(names) - 1
    others = np.array([each for each in range(len(names)) if each != control])
    same = np.full(size, control)
    observed = (events[same], trials[same]), (events[others], trials[others])
    fit = rule.fit(*observed)
    assert isinstance(fit.posterior, RateDifference)
    joined = Betas.joined(fit.posterior.second, fit.posterior.first)
    every = joined.take([*range(size, size + control), 0, *range(size + control, 2 * size)])

    contrasts, judgement, against = _contrasts(
        [names[i] for i in others], names[control], fit, joined, observed, rule, level, within
    )
    facing = every if rule.higher_is_better else every.mirrored
    if facing.a.size == 2 and not rule.margin:
        chances = [float(against[0]), contrasts[0].probability]
        best, loss = best_and_loss_of_two(facing, chances[::-1] if control else chances)
    else:
        best, loss = best_and_loss(facing)
    conflicts = reported_conflicts(rule.prior, events[others], trials[others])
    conflicts.insert(
        control, *reported_conflicts(rule.control_prior, events[same[:1]], trials[same[:1]])
    )

    groups = _groups(names, counts, every, level, best.tolist(), loss.tolist(), conflicts)
    return Figures(groups, contrasts, judgement, every)


def _contrasts(
    names: Sequence[str],
    control: str,
    fit: Fit,
    joined: Betas,
    observed: tuple[Observed, Observed],
    rule: PairRule,
    level: float,
    within: float | None,
) -> tuple[tuple[Contrast, ...], Judgement, Floats]:
    """`joined` holds the control's posterior once per group, and then the groups'.

    Also gives the chance against each claim, since subtracting from 1 would lose a small one.
    """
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
    judgement = judge(fit, rule.claim, rule.tau, chances[0])
    with np.errstate(over="ignore"):
        ratios = np.exp(np.transpose(log_ratios) * [1, 1, -1])
    # Two rates against one: the group's counts as its own prior saw them, and as the control did.
    predictors = Betas.joined(rule.prior.betas.take(0 * theirs), joined.take(theirs))
    log_chance = predictors.log_predictive(*(np.concatenate([each, each]) for each in observed[1]))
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
        (log_chance[:size] - log_chance[size:]).tolist(),
        [None] * size if within is None else np.maximum(chances[2] - chances[3], 0).tolist(),
    )
    return tuple(contrasts), judgement, chances[1]


def paired(
    pairs: Paired, control: int, rule: PairRule, level: float, within: float | None
) -> Figures:
    names, counted = pairs.names, tables(pairs.patterns, pairs.items, control)
    judgement = judge(two_groups.fit_paired(counted), rule.claim, rule.tau)
    shares, probability, verdict = judgement.fit.posterior, judgement.probability, judgement.verdict
    near = None if within is None else shares.between(-within, within)
    ends = shares.central_interval(level)
    good = counted if rule.higher_is_better else counted.swapped
    contrasts = tuple(
        Contrast(
            name,
            names[control],
            float(probability[i]),
            VERDICTS[verdict[i]],
            Difference(float(shares.mean[i]), float(ends[0][i]), float(ends[1][i])),
            None,
            None,
            None if near is None else float(near[i]),
            *(int(part[i]) for part in good),
        )
        for i, name in enumerate(names[:control] + names[control + 1 :])
    )
    counts = Counts(pairs.items @ pairs.patterns, pairs.items.sum())
    # Two of the table's four cells are events for each system.
    every = Betas.single(2.0, 2.0).shifted(*floats(counts.event_counts, counts.trial_counts))
    nothing: list[float | None] = [None] * len(names)
    best, loss = nothing, nothing
    if len(names) == 2:
        sides = [good.with_prior] * 2
        sides[control] = good.with_prior.swapped
        best = [float(side.above(0)[0]) for side in sides]
        loss = [float(side.expected_shortfall()[0]) for side in sides]

    groups = _groups(names, counts, every, level, best, loss, nothing)
    return Figures(groups, contrasts, judgement, every)


def _groups(
    names: Sequence[str],
    counts: Counts,
    posteriors: Betas,
    level: float,
    *rest: Sequence[float | None],
) -> tuple[Group, ...]:
    columns = (
        counts.event_counts,
        counts.trial_counts,
        posteriors.mean,
        *posteriors.central_interval(level),
    )
    return tuple(
        map(Group._make, zip(names, *(column.tolist() for column in columns), *rest, strict=True))
    )
