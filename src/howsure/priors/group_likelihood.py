"""The likelihood of many groups' counts when each group's rate is drawn from one Beta."""

from collections.abc import Callable
from typing import Any

import numpy as np

from howsure.numerics.arrays import CHUNK, Floats, Ints, floats, in_chunks
from howsure.numerics.beta import log_beta
from howsure.numerics.predictive import log_beta_binomial

Amounts = Ints | Floats
"""Counts, which are fractional where they are effective ones."""
LogLikelihood = Callable[[Floats, Floats], Floats]
"""The two shapes, to the log likelihood up to a constant."""

_MAX_EXACT_VALUES = 256
_LARGEST_EXACT_VALUE = 64
_NODES_PER_BIN = 12
# The table has a polynomial for each unit of a shape's logarithm, over all that the model reaches.
_TABLE_RANGE = -8, 150
_TABLE_DEGREE = 12


def by_margins(events: Amounts, trials: Amounts) -> LogLikelihood:
    """Quick for any number of groups, since it splits into sums over one count each.

    Those sums cancel, so rounding leaves about 1e-16 times `rounding_scale`.
    """
    margins = [_summarised(counts) for counts in (events, trials - events, trials)]
    values = np.concatenate([values for values, _ in margins])
    weights = np.concatenate([margins[0][1], margins[1][1], -margins[2][1]])
    which = np.repeat(range(3), [len(values) for values, _ in margins])

    def terms(a: Floats, b: Floats) -> Floats:
        return _log_rising(np.stack([a, b, a + b], axis=1)[:, which], values)

    return _summed(terms, weights)


def by_table(events: Amounts, trials: Amounts) -> LogLikelihood:
    """`by_margins` with its three sums tabulated, for when it is asked very many times.

    Rounding leaves about 30 times as much as there.
    """
    nodes = np.polynomial.chebyshev.chebpts1(_TABLE_DEGREE + 1)
    shapes = np.exp(np.arange(*_TABLE_RANGE) + (1 + nodes[:, None]) / 2)
    tables: list[Any] = [
        np.linalg.solve(np.vander(nodes), _log_rising(shapes[..., None], values) @ weights)
        for values, weights in map(_summarised, (events, trials - events, trials))
    ]

    def looked_up(table: Floats, shape: Floats) -> Floats:
        position = np.log(shape)
        unit = np.floor(position)
        column, within = unit.astype(np.intp) - _TABLE_RANGE[0], 2 * (position - unit) - 1
        total: Floats = table[0].take(column)
        for coefficients in table[1:]:
            total *= within
            total += coefficients.take(column)
        return total

    return lambda a, b: (
        looked_up(tables[0], a) + looked_up(tables[1], b) - looked_up(tables[2], a + b)
    )


def by_groups(events: Amounts, trials: Amounts) -> LogLikelihood:
    """Free of cancellation, at a cost that grows with the number of different groups."""
    pairs, repeats = np.unique(events + 1j * trials, return_counts=True)
    y, n, weights = floats(pairs.real, pairs.imag, repeats)
    return _summed(lambda a, b: log_beta_binomial(a[:, None], b[:, None], y, n), weights)


def rounding_scale(events: Amounts, trials: Amounts, a: float, b: float) -> float:
    return float(np.minimum(np.minimum(events, trials - events), min(a, b)).sum())


def _log_rising(shape: Floats, count: Floats) -> Floats:
    """log(shape (shape + 1) ... (shape + count - 1) / count!)."""
    rising: Floats = -(log_beta(shape, count + 1) + np.log(shape + count))
    return rising


def _summed(terms: Callable[[Floats, Floats], Floats], weights: Floats) -> LogLikelihood:
    def log_likelihood(a: Floats, b: Floats) -> Floats:
        (total,) = in_chunks(
            lambda a, b: ((terms(a, b) * weights).sum(axis=1),),
            a.ravel(),
            b.ravel(),
            size=max(2 * CHUNK // len(weights), 1),
        )
        return total.reshape(a.shape)

    return log_likelihood


def _summarised(counts: Amounts) -> tuple[Floats, Floats]:
    """A few hundred values and weights that sum any smooth function as all the counts would.

    Within each half octave, the function is as good as its Chebyshev interpolant.
    """
    values, weights = (each.astype(np.float64) for each in np.unique(counts, return_counts=True))
    are_whole = not np.count_nonzero(values % 1)
    large = values > (_LARGEST_EXACT_VALUE if are_whole else 0)
    if large.sum() <= _MAX_EXACT_VALUES:
        return values, weights
    bins = np.floor(2 * np.log2(values[large]))
    starts = np.flatnonzero(np.diff(bins, prepend=-np.inf))
    half_width = (np.sqrt(2) - 1) / 2
    position = (values[large] / 2 ** (bins / 2) - 1) / half_width - 1
    chebyshev = np.polynomial.chebyshev
    terms = chebyshev.chebvander(position, _NODES_PER_BIN - 1).T
    moments = np.add.reduceat(terms * weights[large], starts, axis=1)
    nodes = chebyshev.chebpts1(_NODES_PER_BIN)
    node_weights = np.linalg.solve(chebyshev.chebvander(nodes, _NODES_PER_BIN - 1).T, moments)
    node_values = 2 ** (bins[starts] / 2) * (1 + half_width * (1 + nodes[:, None]))
    return np.append(values[~large], node_values), np.append(weights[~large], node_weights)
