"""A smooth function as a Chebyshev series on each of several panels, split until they fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from howsure.numerics.arrays import Bools, Floats, Ints

_TERMS = 16
_MAX_PANELS = 600
_ANGLES = np.pi * (np.arange(_TERMS)[::-1] + 0.5) / _TERMS
_ORDERS = np.arange(_TERMS)
_TO_SERIES = np.cos(_ANGLES[:, None] * _ORDERS) * np.where(_ORDERS, 2, 1) / _TERMS


class Piecewise(NamedTuple):
    edges: Floats
    series: Floats
    """A row of coefficients per panel."""

    @classmethod
    def through(cls, edges: Floats, values: Floats) -> "Piecewise":
        """From its values at `nodes`."""
        return cls(edges, values @ _TO_SERIES)

    def panel_of(self, x: Floats) -> Ints:
        return np.searchsorted(self.edges[1:-1], x, side="right")

    def __call__(self, x: Floats) -> Floats:
        """Beyond the edges, the value at the nearer one."""
        panel = self.panel_of(x)
        low, high = self.edges[panel], self.edges[panel + 1]
        angle = np.arccos(np.minimum(np.maximum(2 * (x - low) / (high - low) - 1, -1), 1))
        terms = np.cos(angle[..., None] * np.arange(self.series.shape[1])) * self.series[panel]
        return np.asarray(terms.sum(axis=-1))

    def integral(self) -> "Piecewise":
        """Within each panel, from that panel's own start."""
        return Piecewise(self.edges, self.series @ _INTEGRAL * np.diff(self.edges)[:, None] / 2)


def nodes(low: Floats, high: Floats) -> Floats:
    """A row for each panel."""
    return np.asarray(low[:, None] + (high - low)[:, None] * (1 + np.cos(_ANGLES)) / 2)


def last_terms(values: Floats) -> Floats:
    """The size of the last terms of each panel's series, which is more than its error."""
    return np.asarray(np.abs(values @ _TO_SERIES[:, -2:]).sum(axis=-1))


def refine(
    function: Callable[[Floats], Floats],
    edges: Floats,
    is_rough: Callable[[Floats], Bools],
    parts: int,
) -> tuple[Floats, Floats]:
    """The edges and the values at their `nodes`, once rough panels are cut into `parts`.

    `function` may give a stack of tables. `is_rough` gets the values of all panels so far.
    """
    low, high = edges[:-1], edges[1:]
    values = function(nodes(low, high))
    while len(low) < _MAX_PANELS:
        rough = is_rough(values) & (high - low > 1e-13 * np.abs(low))
        if not rough.any():
            break
        cuts = np.linspace(low[rough], high[rough], parts + 1)
        starts, ends = cuts[:-1].ravel(), cuts[1:].ravel()
        low, high = np.append(low[~rough], starts), np.append(high[~rough], ends)
        values = np.concatenate([values[..., ~rough, :], function(nodes(starts, ends))], axis=-2)
    order = np.argsort(low)
    return np.append(low[order], edges[-1]), values[..., order, :]


def _integral_matrix() -> Floats:
    """T(k) integrates to T(k + 1) / (2k + 2) - T(k - 1) / (2k - 2), and a constant."""
    matrix = np.zeros((_TERMS, _TERMS + 1))
    matrix[_ORDERS, _ORDERS + 1] = 1 / np.where(_ORDERS, 2 * _ORDERS + 2, 1)
    matrix[_ORDERS[2:], _ORDERS[1:-1]] = -1 / (2 * _ORDERS[2:] - 2)
    matrix[:, 0] = -matrix @ (-1.0) ** np.arange(_TERMS + 1)
    return matrix


_INTEGRAL = _integral_matrix()
