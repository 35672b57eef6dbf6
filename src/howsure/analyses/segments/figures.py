"""The figures for each different pair of counts, under one prior or pooled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure.counts import Counts
from howsure.decision.claim import Claim
from howsure.decision.rule import UNDECIDED, Rule, plain_verdict
from howsure.distributions.interval import IntervalChoice
from howsure.distributions.mixture import DEFAULT_PRIOR, BetaMixture
from howsure.numerics.arrays import CHUNK, Floats, in_chunks
from howsure.priors.hierarchical import Pooled

Columns = dict[str, NDArray[Any]]


def separately(
    prior: BetaMixture,
    events: Floats,
    trials: Floats,
    choice: IntervalChoice,
    claim: Claim | None,
    tau: float,
) -> Columns:
    def work(events: Floats, trials: Floats) -> tuple[NDArray[Any], ...]:
        posterior = prior.betas.updated(events, trials)
        judged = Rule(claim, tau, prior).judge(events, trials) if claim else ()
        return posterior.mean, *choice.of(posterior), *judged

    return _named(in_chunks(work, events, trials, size=_chunk_size(len(prior.components))))


def pooled(
    counts: Counts,
    request: Pooled,
    events: Floats,
    trials: Floats,
    choice: IntervalChoice,
    claim: Claim | None,
    tau: float,
) -> tuple[BetaMixture, Columns]:
    from howsure.models.pooled import is_outlier, shared_components
    from howsure.priors.hierarchy import fit_hierarchy
    from howsure.priors.new_group import new_group_prior

    fit = fit_hierarchy(counts.event_counts, counts.trial_counts, request.spread)
    prior, shared = new_group_prior(fit), shared_components(fit.core, events, trials)

    def work(events: Floats, trials: Floats) -> tuple[NDArray[Any], ...]:
        posterior = shared.shifted(events, trials)
        figures = is_outlier(prior.betas, events, trials), posterior.mean, *choice.of(posterior)
        if claim is None:
            return figures
        probability = claim.probability(posterior)
        verdict = plain_verdict(probability, tau)
        own = Rule(claim, tau, DEFAULT_PRIOR).judge(events, trials).verdict
        return (
            *figures,
            probability,
            np.where((own == verdict) | (own == UNDECIDED), verdict, UNDECIDED),
        )

    outlier, *figures = in_chunks(work, events, trials, size=_chunk_size(len(shared.a)))
    columns = _named(tuple(figures))
    if outlier.any():
        alone = separately(DEFAULT_PRIOR, events[outlier], trials[outlier], choice, claim, tau)
        for name, column in alone.items():
            columns[name][outlier] = column
    return prior, columns | {"outlier": outlier}


def _named(figures: tuple[NDArray[Any], ...]) -> Columns:
    names = "mean", "lower", "upper", "split", "probability", "verdict"
    return dict(zip(names, figures, strict=False))


def _chunk_size(components: int) -> int:
    return max(CHUNK // components, 8)
