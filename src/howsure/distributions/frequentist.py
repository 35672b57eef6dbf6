"""The confidence intervals that people know, to set beside the credible one."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from howsure.distributions.betas import Betas
from howsure.distributions.lot import classical_most
from howsure.numerics.arrays import Floats, Ints, floats


class Frequentist(NamedTuple):
    wald: tuple[float, float] | None
    wilson: tuple[float, float] | None
    clopper_pearson: tuple[float, float]
    """The exact interval. For a lot it is hypergeometric, and the other two are None."""


def lot_interval(events: int, trials: int, size: int, level: float, kind: str) -> Frequentist:
    tail = 1 - level if kind in ("upper", "lower") else (1 - level) / 2
    each_way, sample, lot = floats([events, trials - events], trials, size)
    most, others = classical_most(each_way, sample, lot, tail).tolist()
    fewest = size - others
    ends = 0.0 if kind == "upper" else fewest / size, 1.0 if kind == "lower" else most / size
    return Frequentist(None, None, ends)


def exact_limits(events: Floats, trials: Floats, sizes: Ints | None, level: float) -> Floats:
    """One-sided upper limits: Clopper and Pearson's or, for lots, hypergeometric ones."""
    if sizes is not None:
        return classical_most(events, trials, sizes.astype(np.float64), 1 - level) / sizes
    limits = Betas.single(events + 1, np.maximum(trials - events, 1)).quantile(level)
    return np.where(events < trials, limits, 1.0)


def confidence_intervals(
    events: int, trials: int, level: float, kind: str = "central"
) -> Frequentist:
    """A one-sided limit is an end of the two-sided interval with the same tail."""
    if kind not in ("upper", "lower"):
        return Frequentist(*_two_sided(events, trials, (1 - level) / 2))
    both = _two_sided(events, trials, 1 - level)
    return Frequentist(*((0.0, high) if kind == "upper" else (low, 1.0) for low, high in both))


def _two_sided(events: int, trials: int, tail: float) -> tuple[tuple[float, float], ...]:
    if trials == 0:
        return ((0.0, 1.0),) * 3
    z, others = -float(ndtri(tail)), trials - events
    observed, wald = events / trials, z * math.sqrt(events * others / trials**3)
    wilson = events + z * z / 2 + z * math.sqrt(events * others / trials + z * z / 4)
    exact = Betas.single(*floats([max(events, 1), events + 1], [others + 1, max(others, 1)]))
    lower, upper = exact.quantile(tail), expit(-exact.mirrored.logit_quantile(tail))
    return (
        (min(max(observed - wald, 0.0), 1.0), max(min(observed + wald, 1.0), 0.0)),
        # The ends' product is known, which spares the lower end a cancellation.
        (
            events * observed / wilson if events else 0.0,
            min(wilson / (trials + z * z), 1.0) if others else 1.0,
        ),
        (float(lower[0]) if events else 0.0, float(upper[1]) if others else 1.0),
    )
