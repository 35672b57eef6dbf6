"""Priors that hold more than one belief."""

import math
from dataclasses import replace

from howsure.distributions.mixture import LARGEST_SHAPE, Beta, BetaMixture
from howsure.errors import InputError, quoted
from howsure.parsing import Number, exact_text, parse_number, parse_probability, percent_text
from howsure.priors.basic import uniform

MAX_COMPONENTS = 200
# Enough for thirds written as 0.33.
_WEIGHT_SLACK = 0.0101


def mix(*terms: tuple[Number, object]) -> BetaMixture:
    """A mixture of (weight, prior) pairs. `0.8 * Beta(3, 97)` makes such a pair."""
    from howsure.priors.text import parse_prior

    if not terms or not all(isinstance(term, tuple | list) and len(term) == 2 for term in terms):
        raise InputError(
            "mix needs a weight for each prior, as in mix(0.8*beta(3, 97), 0.2*uniform)."
        )
    weights = [parse_number(weight, "a weight in mix", percent=True) for weight, _ in terms]
    if min(weights) < 0 or abs(math.fsum(weights) - 1) > _WEIGHT_SLACK:
        raise InputError(
            f"The weights in mix are {quoted(weights)}, which add up to {math.fsum(weights):g}. "
            "They must be positive and add up to 1, as in mix(0.8*beta(3, 97), 0.2*uniform)."
        )
    priors = [parse_prior(prior) for _, prior in terms]
    named = [(weight, prior.spec, prior) for weight, prior in zip(weights, priors, strict=True)]
    words = ", ".join(f"{exact_text(weight)}*{spec}" for weight, spec, _ in named)
    return _mixed(named, f"mix({words})")


def robust(prior: object, doubt: Number = 0.2) -> BetaMixture:
    """`prior`, with `doubt` that it applies at all. The data can then overrule it."""
    from howsure.priors.text import parse_prior

    trusted, share = parse_prior(prior), parse_probability(doubt, "robust's doubt", ends=True)
    # Uniform alone spreads too thin to catch a rare rate that is a few times what was expected.
    odds = float(trusted.betas.mean[0] / trusted.betas.mirrored.mean[0])
    wide = Beta(*(min(max(shape, 1), LARGEST_SHAPE) for shape in (odds, 1 / odds)))
    terms = [(1 - share, "history", trusted), (share, "doubt", mix((0.5, uniform()), (0.5, wide)))]
    return _mixed(terms, f"robust({trusted.spec}, doubt={percent_text(share)})")


def _mixed(terms: list[tuple[float, str, BetaMixture]], wording: str) -> BetaMixture:
    total = math.fsum(weight for weight, _, _ in terms)
    # Weights that already add up are left to the bit, so that printed text parses back equal.
    scale = 1.0 if abs(total - 1) < 1e-12 else total
    components, unraised, parts = [], [], []
    for weight, name, prior in terms:
        shapes = prior.unraised or [(alpha, beta) for _, alpha, beta in prior.components]
        for component, bare in zip(prior.components, shapes, strict=True):
            if (share := component.weight * weight / scale) > 0:
                components.append(component._replace(weight=share))
                unraised.append(bare)
                parts.append(name)
    if len(components) > MAX_COMPONENTS:
        raise InputError(
            f"This prior has {len(components):,} components, and the limit is {MAX_COMPONENTS}. "
            "Mix fewer, or summarise many earlier results with studies(...)."
        )
    mixture = BetaMixture(tuple(components), wording=wording, parts=tuple(parts))
    raised = any(prior.unraised for _, _, prior in terms)
    return replace(mixture, unraised=tuple(unraised)) if raised else mixture
