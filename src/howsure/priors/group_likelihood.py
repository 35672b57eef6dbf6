"""The likelihood of many groups' counts when each group's rate is drawn from one Beta."""

from collections.abc import Callable

import numpy as np

from howsure.counts import distinct_pairs
from howsure.numerics.arrays import CHUNK, Floats, Ints, in_chunks
from howsure.numerics.beta import log_beta
from howsure.numerics.predictive import log_beta_binomial

LogLikelihood = Callable[[Floats, Floats], Floats]
"""The two shapes, to the log likelihood up to a constant."""

_MAX_EXACT_VALUES = 256
_LARGEST_EXACT_VALUE = 64
_NODES_PER_BIN = 12


def by_margins(events: Ints, trials: Ints) -> LogLikelihood:
    """Quick for any number of groups, since it splits into sums over one count each.

    Those sums cancel, so rounding leaves about 1e-16 times `rounding_scale`.
    """
    margins = [_summarised(counts) for counts in (events, trials - events, trials)]
    values = np.concatenate([values for values, _ in margins])
    weights = np.concatenate([margins[0][1], margins[1][1], -margins[2][1]])
    which = np.repeat(range(3), [len(values) for values, _ in margins])

    def terms(a: Floats, b: Floats) -> Floats:
        shape = np.stack([a, b, a + b], axis=1)[:, which]
        rising: Floats = -(log_beta(shape, values + 1) + np.log(shape + values))
        return rising

    return _summed(terms, weights)


def by_groups(events: Ints, trials: Ints) -> LogLikelihood:
    """Free of cancellation, at a cost that grows with the number of different groups."""
    y, n, index = distinct_pairs(events, trials)
    weights = np.bincount(index).astype(np.float64)
    return _summed(lambda a, b: log_beta_binomial(a[:, None], b[:, None], y, n), weights)


def rounding_scale(events: Ints, trials: Ints, a: float, b: float) -> float:
    return float(np.minimum(np.minimum(events, trials - events), min(a, b)).sum())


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


def _summarised(counts: Ints) -> tuple[Floats, Floats]:
    """A few hundred values and weights that sum any smooth function as all the counts would.

    Within each half octave, the function is as good as its Chebyshev interpolant.
    """
    values, weights = (each.astype(np.float64) for each in np.unique(counts, return_counts=True))
    large = values > _LARGEST_EXACT_VALUE
    if large.sum() <= _MAX_EXACT_VALUES:
        return values, weights
    bins = (2 * np.log2(values[large])).astype(np.int64)
    starts = np.flatnonzero(np.diff(bins, prepend=0))
    half_width = (np.sqrt(2) - 1) / 2
    position = (values[large] / 2 ** (bins / 2) - 1) / half_width - 1
    chebyshev = np.polynomial.chebyshev
    terms = chebyshev.chebvander(position, _NODES_PER_BIN - 1).T
    moments = np.add.reduceat(terms * weights[large], starts, axis=1)
    nodes = chebyshev.chebpts1(_NODES_PER_BIN)
    node_weights = np.linalg.solve(chebyshev.chebvander(nodes, _NODES_PER_BIN - 1).T, moments)
    node_values = 2 ** (bins[starts] / 2) * (1 + half_width * (1 + nodes[:, None]))
    return np.append(values[~large], node_values), np.append(weights[~large], node_weights)
