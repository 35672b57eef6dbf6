"""Refusing, before it starts, work that a large mixture prior would make too slow."""

import math

from howsure.distributions.fitted import FittedBetas
from howsure.errors import InputError
from howsure.numerics.arrays import Floats
from howsure.priors.prior import Prior

MAX_SECONDS = 20
"""On one core, by cautious estimates. They count operations, so every machine refuses alike."""

_SAMPLED = 300


def check_seconds(seconds: float, work: str, less: str) -> None:
    """`work` names what was asked for, and `less` says how to ask for less of it."""
    if seconds > MAX_SECONDS:
        raise InputError(
            f"With this prior, {work} would take about {math.ceil(seconds):,} seconds, and the "
            f"limit is {MAX_SECONDS}. Use a prior with fewer components, or {less}.",
            option="prior",
        )


def seconds_for_posteriors(
    prior: Prior, events: Floats, trials: Floats, hdi: bool = False
) -> float:
    """To update on each pair of counts, with an interval and a probability.

    A single Beta counts as nothing, since the limits on the data already hold it.
    """
    betas, size = prior.betas, len(prior.components)
    if size == 1 or not len(events):
        return 0.0
    some = slice(None, None, len(events) // _SAMPLED + 1)
    each = 7e-7 * size
    if isinstance(betas, FittedBetas):
        each += 1.5e-4 * float(betas.needs_exact(events[some], trials[some]).mean())
    if hdi:
        # Each component is probed for a second peak, and each probe sums over all of them.
        left = betas.updated(events[some], trials[some]).sizes
        each += 5e-6 * size + 3e-6 * float((left * left).mean())
    return len(events) * each
