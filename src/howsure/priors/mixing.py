"""Priors that hold more than one belief."""

import math
from dataclasses import replace

from howsure.distributions.fitted import StandIn, among
from howsure.distributions.mixture import LARGEST_SHAPE, Beta, Component
from howsure.errors import InputError, quoted
from howsure.parsing import Number, exact_text, parse_number, parse_probability, percent_text
from howsure.priors.basic import uniform
from howsure.priors.prior import Prior
from howsure.priors.text import form, parse_prior

MAX_COMPONENTS = 200
# Enough for thirds written as 0.33.
_WEIGHT_SLACK = 0.0101


@form("mix(0.8*beta(3, 97), 0.2*uniform)")
def mix(*terms: tuple[Number, object]) -> Prior:
    """A mixture of (weight, prior) pairs. `0.8 * Beta(3, 97)` makes such a pair.

    >>> hs.priors.mix(0.8 * hs.Beta(3, 97), (0.2, "uniform"))
    mix(0.8*beta(3, 97), 0.2*uniform)
    """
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


@form("robust(beta(3, 97), doubt=20%)")
def robust(prior: object, doubt: Number = 0.2) -> Prior:
    """`prior`, with `doubt` that it applies at all. The data can then overrule it.

    >>> hs.decide("0/3", "p > 90%", prior=hs.priors.robust("history(98/100)")).verdict
    'refuted'
    """
    trusted, share = parse_prior(prior), parse_probability(doubt, "robust's doubt", ends=True)
    # Uniform alone spreads too thin to catch a rare rate that is a few times what was expected.
    odds = float(trusted.betas.mean[0] / trusted.betas.mirrored.mean[0])
    wide = Beta(*(min(max(shape, 1), LARGEST_SHAPE) for shape in (odds, 1 / odds)))
    terms = [(1 - share, "history", trusted), (share, "doubt", mix((0.5, uniform()), (0.5, wide)))]
    return _mixed(terms, f"robust({trusted.spec}, doubt={percent_text(share)})")


def _mixed(terms: list[tuple[float, str, Prior]], text: str) -> Prior:
    total = math.fsum(weight for weight, _, _ in terms)
    # Weights that already add up are left to the bit, so that printed text parses back equal.
    scale = 1.0 if abs(total - 1) < 1e-12 else total
    components: list[Component] = []
    unpadded, parts, stand_ins = [], [], list[StandIn]()
    for weight, name, prior in terms:
        shapes = prior.unpadded or [(alpha, beta) for _, alpha, beta in prior.components]
        kept = [each.weight * weight / scale > 0 for each in prior.components]
        stand_ins += among(prior.stand_ins, kept, first_row=len(components))
        for component, bare in zip(prior.components, shapes, strict=True):
            if (share := component.weight * weight / scale) > 0:
                components.append(component._replace(weight=share))
                unpadded.append(bare)
                parts.append(name)
    if len(components) > MAX_COMPONENTS:
        raise InputError(
            f"This prior has {len(components):,} components, and the limit is {MAX_COMPONENTS}. "
            "Mix fewer, or summarise many earlier results with studies(...)."
        )
    mixture = Prior(tuple(components), text=text, parts=tuple(parts), stand_ins=tuple(stand_ins))
    padded = any(prior.unpadded for _, _, prior in terms)
    return replace(mixture, unpadded=tuple(unpadded)) if padded else mixture
