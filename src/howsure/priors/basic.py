"""Priors that are stated outright, or taken from one earlier set of counts."""

from dataclasses import replace
from itertools import compress

import numpy as np

from howsure.counts import Counts, parse_counts
from howsure.distributions.mixture import Beta, BetaMixture, Component, check_shapes
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Ints, floats
from howsure.parsing import Number, exact_text, parse_number
from howsure.priors.prior import Prior
from howsure.priors.text import form, parse_prior


@form("uniform")
def uniform() -> Prior:
    """Beta(1, 1): every rate is equally likely. Unlike the default, it may decide alone.

    >>> hs.priors.uniform().mean
    0.5
    """
    return Prior(Beta(1, 1).components, text="uniform")


@form("jeffreys")
def jeffreys() -> Prior:
    """Beta(1/2, 1/2).

    >>> hs.priors.jeffreys().strength
    1.0
    """
    return Prior(Beta(0.5, 0.5).components, text="jeffreys")


@form("beta(3, 97) or beta(mean=3%, strength=100)")
def beta(
    alpha: Number | None = None,
    beta: Number | None = None,
    *,
    mean: Number | None = None,
    strength: Number | None = None,
) -> Beta:
    """A Beta by its two shapes, or by its mean and its worth in trials.

    >>> hs.priors.beta(mean="3%", strength=100)
    beta(3, 97)
    """
    return Beta(alpha, beta, mean=mean, strength=strength)


def weighted_counts(earlier: Counts, weight: Number, name: str) -> tuple[Ints, Ints, float]:
    """Whole counts, and what each is worth. Effective counts are written in hundredths."""
    scale = parse_number(weight, f"the weight in {name}", percent=True)
    if not 0 <= scale <= 1:
        raise InputError(
            f"The weight in {name} must be from 0 to 1, not {quoted(weight)}: an earlier trial "
            "cannot count for more than a new one. For half as much, write weight=0.5."
        )
    if (effective := earlier.effective) is None:
        return earlier.event_counts, earlier.trial_counts, scale
    parts = 100 if effective.trials.max() < 1e6 else 1
    events, trials = np.round([parts * effective.events, parts * effective.trials]).astype(np.int64)
    return events, trials, scale / parts


@form("history(5/6) or history(5/6, weight=0.5, base=uniform)")
def history(counts: object, *, weight: Number = 1, base: object = None) -> Prior:
    """Earlier counts, scaled by `weight`: as shapes, or added to `base` (the power prior).

    >>> hs.priors.history("40/400", weight=0.5).strength
    200.0
    """
    earlier = parse_counts(counts)
    (events,), (trials,), scale = weighted_counts(earlier, weight, "history")
    words = f"history({events}/{trials}" + (f", weight={exact_text(scale)}" if scale != 1 else "")
    a, b = int(events) * scale, int(trials - events) * scale
    if base is None:
        padded = Component(1.0, max(a, 1.0), max(b, 1.0))
        return Prior((padded,), text=f"{words})", unpadded=((a, b),) if min(a, b) < 1 else None)
    start = parse_prior(base)
    words += f", base={start.spec})"
    updated = start.betas.updated(*floats(a, a + b))
    mixture = BetaMixture.of(updated)
    if not mixture.stand_ins:
        for _, *shapes in mixture.components:
            check_shapes(shapes, quoted(words))
    prior = Prior(mixture.components, text=words, stand_ins=mixture.stand_ins)
    if start.unpadded is None:
        return prior
    bare = start.without_padding(updated, *floats(a, a + b))
    unpadded = zip(bare.a[:, 0].tolist(), bare.b[:, 0].tolist(), strict=True)
    return replace(prior, unpadded=tuple(compress(unpadded, np.exp(bare.log_weight[:, 0]) > 0)))
