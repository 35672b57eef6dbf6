"""Two adaptive integrators, for many integrals at once."""

from collections.abc import Callable
from functools import cache

import numpy as np

from howsure.numerics.arrays import Floats, Ints, Numbers

FIRST_STEPS = 48
_MAX_STEPS = FIRST_STEPS * 2**9
_STRETCH = 3.0
_VALUES_AT_ONCE = 32_768
PANEL_NODES = 24


def over_one_peak(
    integrand: Callable[[Floats, Ints], Floats],
    centre: Floats,
    scale: Floats,
    low: Floats,
    high: Floats,
    *,
    agreement: Numbers = 2e-8,
    floor: float = 0.0,
    steps: int = FIRST_STEPS,
    cost: int = 1,
) -> Floats:
    """Integrals of smooth functions that peak near `centre` and vanish by `low` and `high`.

    `integrand` gets a row of nodes per problem and those problems' indices, and returns a stack of
    such tables. The first decides when to stop; errors under `floor` do not count. `steps` is
    how many to start with, and `cost` the values held per node.

    This is the trapezoid rule on nodes that spread out with distance from the centre. Halving its
    step squares its error, so two steps that reach `agreement` leave far less than that.
    """
    reach = _STRETCH * scale
    first = np.arcsinh((low - centre) / reach)
    span = np.arcsinh((high - centre) / reach) - first

    def sums(fractions: Floats, index: Ints, weights: Floats) -> Floats:
        if cost * len(fractions) > 8 * _VALUES_AT_ONCE:
            even = sums(fractions[::2], index, weights[::2])
            return even + sums(fractions[1::2], index, weights[1::2])
        rows = max(_VALUES_AT_ONCE // (cost * len(fractions)), 1)
        parts = []
        for start in range(0, len(index), rows):
            some = index[start : start + rows]
            u = first[some, None] + span[some, None] * fractions
            values = integrand(centre[some, None] + reach[some, None] * np.sinh(u), some)
            parts.append(values * np.cosh(u) @ weights * (span * reach)[some, None])
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    index = np.arange(len(centre))
    fractions, weights = _first_rule(steps)
    both = sums(fractions, index, weights)
    total, change = both[..., 0], both[0, :, 0] - both[0, :, 1]
    while steps < _MAX_STEPS:
        index = index[np.abs(change) > (agreement * np.abs(total[0]) + floor)[index]]
        if not index.size:
            break
        between = sums((np.arange(steps) + 0.5) / steps, index, np.full((steps, 1), 1 / steps))
        correction = (between[..., 0] - total[:, index]) / 2
        total[:, index] += correction
        change, steps = correction[0], 2 * steps
    return total


def steps_to_resolve(
    centre: Floats, scale: Floats, low: Floats, high: Floats, places: Floats, widths: Floats
) -> Floats:
    """For peaks of these widths at these places, the steps with which `over_one_peak` sees them."""
    reach = _STRETCH * scale
    span = np.arcsinh((high - centre) / reach) - np.arcsinh((low - centre) / reach)
    steps: Floats = span * np.hypot(reach, places - centre) / widths
    return steps


def over_panels(
    integrand: Callable[[Floats], Floats], edges: Floats, *, rows: int, cost: int
) -> Floats:
    """The integrals of `rows` functions that share their nodes, to 1e-9 or an absolute 1e-13.

    `edges` must be close enough that no peak hides between the nodes of a panel. A panel is halved
    until the last terms of its Legendre series are negligible. `cost` is the values held per node.
    """
    nodes, weights = _panel_rule()
    at_once = max(8 * _VALUES_AT_ONCE // (cost * PANEL_NODES), 1)
    middle, half = (edges[1:] + edges[:-1]) / 2, (edges[1:] - edges[:-1]) / 2
    total = np.zeros(rows)
    while True:
        m, h = middle[:at_once], half[:at_once]
        values = integrand((m[:, None] + h[:, None] * nodes).ravel())
        terms = values.reshape(rows, len(m), -1) @ weights * h[:, None]
        area, last_terms = terms[..., 0], np.abs(terms[..., 1:]).sum(axis=-1)
        # Gauss's rule is exact for twice the terms it can see, so its error is about their square.
        allowed = 1e-6 * np.abs(area) + 1e-9 * (total + area.sum(axis=1))[:, None] + 1e-13
        rough = (last_terms > allowed).any(axis=0) & (h > 1e-9)
        total += area @ ~rough
        if len(middle) <= at_once and not np.count_nonzero(rough):
            break
        m, h = m[rough], h[rough] / 2
        middle = np.concatenate([middle[at_once:], m - h, m + h])
        half = np.concatenate([half[at_once:], h, h])
    return total


@cache
def _first_rule(steps: int) -> tuple[Floats, Floats]:
    """The first nodes, with the weights of their rule and of the rule on every other node."""
    step = np.arange(steps + 1)
    weights = np.stack([np.ones(len(step)), 2.0 * (step % 2 == 0)], axis=1) / steps
    return step / steps, weights


@cache
def _panel_rule() -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes, with weights for the integral and for the last two series terms."""
    legendre = np.polynomial.legendre
    nodes, weights = legendre.leggauss(PANEL_NODES)
    return nodes, weights[:, None] * legendre.legvander(nodes, PANEL_NODES - 1)[:, [0, -2, -1]]
