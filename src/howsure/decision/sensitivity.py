"""Prior sensitivity: how strong or weak the prior would have to be to change the verdict."""

from collections.abc import Iterator

import numpy as np

from howsure.decision.rule import Rule
from howsure.decision.verdict import plain_verdict
from howsure.distributions.betas import Betas
from howsure.distributions.mixture import LARGEST_SHAPE, SMALLEST_SHAPE, Component
from howsure.numerics.arrays import Bools, Floats, floats
from howsure.priors import jeffreys
from howsure.priors.prior import DEFAULT_PRIOR, Prior

_SCAN_PER_E_FOLD = 24


def probability_at_strength(rule: Rule, events: float, trials: float, strength: Floats) -> Floats:
    """P(claim) under the Betas with the prior's mean and each of these strengths."""
    prior = rule.prior.betas
    scaled = Betas.single(prior.mean * strength, prior.mirrored.mean * strength)
    return rule.claim.probability(scaled.shifted(*floats(events, trials)))


def strength_limits(prior: Prior) -> tuple[float, float] | None:
    """The weakest and strongest that it can be made. None unless it is one informative Beta."""
    if not prior.is_informative or len(prior.components) > 1:
        return None
    _, alpha, beta = prior.components[0]
    total = alpha + beta
    return total * SMALLEST_SHAPE / min(alpha, beta), total * LARGEST_SHAPE / max(alpha, beta)


def rescaled(prior: Prior) -> Iterator[tuple[str, Prior]]:
    """The same belief held less and more firmly, each with its role."""
    weakest, strongest = strength_limits(prior) or (0, 0)
    for role, factor in (("a tenth", 0.1), ("ten times", 10)):
        if weakest <= prior.strength * factor <= strongest:
            shapes = (float(f"{each * factor:.15g}") for each in prior.components[0][1:])
            yield role, Prior((Component(1.0, *shapes),))


def tipping_strength(rule: Rule, events: float, trials: float) -> float | None:
    """The strength nearest the prior's own, as a ratio, at which the verdict changes."""
    own = np.log(rule.prior.strength)
    verdict = rule.judge(*floats(events, trials)).verdict[0]

    def differs(log_strength: Floats) -> Bools:
        probability = probability_at_strength(rule, events, trials, np.exp(log_strength))
        return np.asarray(plain_verdict(probability, rule.tau) != verdict)

    # A verdict withheld because of pseudo-counts is not a matter of strength.
    if rule.prior.unpadded is not None and differs(np.array([own]))[0]:
        return None
    tips = []
    for end in np.log(strength_limits(rule.prior) or ()):
        grid = np.linspace(own, end, int(abs(end - own) * _SCAN_PER_E_FOLD) + 2)
        if (changed := differs(grid[1:])).any():
            while abs(grid[1] - grid[0]) > 1e-11:
                first = int(changed.argmax()) if changed.any() else len(changed) - 1
                grid = np.linspace(grid[first], grid[first + 1], 64)
                changed = differs(grid[1:])
            tips.append(grid[1 + changed.argmax()])
    return float(np.exp(min(tips, key=lambda tip: abs(tip - own)))) if tips else None


def rival_prior(*priors: Prior) -> Prior:
    """The prior to check many verdicts under: none, or Jeffreys' if these are flat already."""
    return DEFAULT_PRIOR if any(prior.is_informative for prior in priors) else jeffreys()
