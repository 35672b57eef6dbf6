"""Priors that are stated outright, or taken from one earlier set of counts."""

from dataclasses import replace

from howsure.counts import parse_counts
from howsure.distributions.mixture import Beta, BetaMixture, Component, check_shapes
from howsure.errors import InputError, quoted
from howsure.parsing import Number, exact_text, parse_number


def uniform() -> BetaMixture:
    """Beta(1, 1): every rate is equally likely."""
    return BetaMixture(Beta(1, 1).components, wording="uniform")


def jeffreys() -> BetaMixture:
    """Beta(1/2, 1/2)."""
    return BetaMixture(Beta(0.5, 0.5).components, wording="jeffreys")


def beta(
    alpha: Number | None = None,
    beta: Number | None = None,
    *,
    mean: Number | None = None,
    strength: Number | None = None,
) -> Beta:
    """A Beta by its two shapes, or by its mean and its worth in trials."""
    return Beta(alpha, beta, mean=mean, strength=strength)


def history(counts: object, *, weight: Number = 1, base: object = None) -> BetaMixture:
    """Earlier counts, scaled by `weight`: as shapes, or added to `base` (the power prior)."""
    from howsure.priors.text import parse_prior

    earlier = parse_counts(counts)
    events, trials = int(earlier.events), int(earlier.trials)
    scale = parse_number(weight, "history's weight", percent=True)
    if not 0 <= scale <= 1:
        raise InputError(
            f"history's weight must be from 0 to 1, not {quoted(weight)}: an earlier trial cannot "
            "count for more than a new one. For half as much, write weight=0.5."
        )
    words = f"history({events}/{trials}" + (f", weight={exact_text(scale)}" if scale != 1 else "")
    shapes = events * scale, (trials - events) * scale
    if base is None:
        raised = Component(1.0, max(shapes[0], 1.0), max(shapes[1], 1.0))
        unraised = (shapes,) if min(shapes) < 1 else None
        return BetaMixture((raised,), wording=f"{words})", unraised=unraised)
    start = parse_prior(base)
    words += f", base={start.spec})"
    prior = start.after(shapes[0], shapes[1])
    for _, *each in prior.components:
        check_shapes(each, quoted(words))
    return replace(prior, wording=words)
