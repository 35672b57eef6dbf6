"""Mixtures integrated whole, against the weighted sum over their pairs of plain Betas."""

import numpy as np
import pytest

from howsure.distributions.betas import Betas
from howsure.distributions.contrast import chance_of_gap
from howsure.distributions.line import ComponentPairs, Line


def mixture(rng):
    size = rng.integers(1, 9)
    powers = [(-2.5, 0), (-0.5, 2), (0, 3.5), (1, 8)][rng.integers(4)]
    a, b = 10 ** rng.uniform(*powers, (2, size, 1))
    trials = rng.integers(2) * np.round(10 ** rng.uniform(0, 5, 1))
    prior = Betas(np.log(rng.dirichlet(np.ones(size)))[:, None], a, b)
    return prior.updated(np.round(trials * rng.choice([0, 0.01, 0.3, 0.99])), trials)


@pytest.mark.parametrize("seed", range(60))
def test_whole_mixtures_give_the_sum_over_their_pairs(seed):
    rng = np.random.default_rng(seed)
    u, v, is_ratio = mixture(rng), mixture(rng), rng.random(1) < 0.4
    value = (np.log(u.mean / v.mean) if is_ratio[0] else u.mean - v.mean) * rng.choice([0, 0.9, 1])
    pairs = ComponentPairs.of(u, v)
    each = Line.between(pairs.u, pairs.v, value[pairs.problem], is_ratio[pairs.problem])
    found = Line.between(u, v, value, is_ratio).chance_below(slopes=False)
    assert found == pytest.approx(pairs.summed(each.chance_below(slopes=False)), 1e-8, 1e-12)


def test_a_needle_in_a_wide_mixture_is_not_missed():
    # Against a uniform rate, the chance of being below it is 1 less the mean.
    needle = Betas(*np.array([np.log([0.5, 0.5]), [2, 3e9], [2, 7e9]])[:, :, None])
    assert chance_of_gap(needle, Betas.single(1, 1), 0) == pytest.approx(1 - 0.4, rel=1e-9)
