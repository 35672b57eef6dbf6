"""Seeded sweeps over the whole stated range. SWEEP=20 in the environment makes them longer."""

import os

import mpmath as mp
import numpy as np
import pytest
import reference

from howsure.decision.claim import Claim
from howsure.decision.evidence import log_bf10, log_bf_claim
from howsure.distributions.betas import Betas
from howsure.distributions.hdi import highest_density
from howsure.distributions.mixture import Beta, BetaMixture, Component
from howsure.numerics.arrays import floats
from howsure.numerics.beta import Point, lower_tail

LENGTH = int(os.environ.get("SWEEP", "1"))


def shapes(rng):
    """Log-uniform from 1e-3 to 1e12, with extra weight on whole, small and equal shapes."""
    a, b = 10 ** rng.uniform(-3, 12, 2)
    kind = rng.integers(6)
    if kind == 0:
        a, b = np.ceil(a), np.ceil(b)
    elif kind == 1:
        a, b = float(rng.integers(1, 45)), np.ceil(b)
    elif kind == 2:
        b = a
    return (float(a), float(b)) if rng.integers(2) else (float(b), float(a))


def rate_near(rng, a, b):
    """Anywhere from the centre to tails far below 1e-300."""
    z = rng.choice([1, 5, 20, 100]) * rng.normal()
    logit = np.log(a / b) + z * np.sqrt(1 / a + 1 / b)
    return float(1 / (1 + np.exp(-np.clip(logit, -690, 35))))


def close(want, rel=1e-8, floor=1e-300):
    return pytest.approx(float(want), rel=rel, abs=floor)


@pytest.mark.parametrize("seed", range(4 * LENGTH))
def test_tails_and_their_logarithms(seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        a, b = shapes(rng)
        x, beta = rate_near(rng, a, b), Beta(a, b)
        lower, upper = reference.tails(a, b, x)
        assert (beta.cdf(x), beta.sf(x)) == (close(lower), close(upper)), (a, b, x)
        assert beta.logcdf(x) == close(mp.log(lower), floor=1e-8), (a, b, x)
        assert beta.logsf(x) == close(mp.log(upper), floor=1e-8), (a, b, x)


def assert_is_quantile(components, x, below):
    """The true quantile is within a relative 1e-9 of x."""

    def cdf(x):
        return sum(w * reference.tails(a, b, min(x, 1))[0] for w, a, b in components)

    assert cdf(x * (1 - 1e-9) * (x > 1e-300)) <= below <= cdf(max(x * (1 + 1e-9), 1e-300))


@pytest.mark.parametrize("seed", range(2 * LENGTH))
def test_central_intervals_of_betas_and_mixtures(seed):
    rng = np.random.default_rng(seed)
    for _ in range(50):
        weights = rng.dirichlet(np.ones(rng.choice([1, 1, 3])))
        mixture = BetaMixture(tuple(Component(w, *shapes(rng)) for w in weights))
        level = rng.choice([0.1, 0.5, 0.95, 0.999999])
        lower, upper = mixture.betas.central_interval(level)
        assert_is_quantile(mixture.components, lower[0], (1 - mp.mpf(level)) / 2)
        assert_is_quantile(mixture.components, upper[0], (1 + mp.mpf(level)) / 2)


@pytest.mark.parametrize("seed", range(LENGTH))
def test_highest_density_intervals(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        a, b = sorted(shape + 1 for shape in shapes(rng))
        level = rng.choice([0.5, 0.95, 0.9999])
        (lower,), (upper,), (split,) = highest_density(Betas.single(a, b), level)
        outside = reference.tails(a, b, lower)[0] + reference.tails(a, b, upper)[1]
        assert not split
        assert float(outside) == close(1 - level), (a, b, level)
        if lower > 1e-300:
            gap = reference.log_density(a, b, lower) - reference.log_density(a, b, upper)
            assert abs(gap) < 1e-8, (a, b, level)


@pytest.mark.parametrize("seed", range(3 * LENGTH))
def test_log_bayes_factors(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        a, b = shapes(rng)
        trials = int(10 ** rng.uniform(0, 12))
        events = int(rng.binomial(trials, rate_near(rng, *rng.choice([(a, b), (1, 3)]))))
        x = rate_near(rng, *rng.choice([(a, b), (events + 1, trials - events + 1), (1, 1)]))
        want = reference.log_beta_binomial(a, b, events, trials)
        want -= reference.log_binomial(events, trials, x)
        before = reference.tails(a, b, x)
        after = reference.tails(mp.mpf(a) + events, mp.mpf(b) + trials - events, x)
        prior, counts, case = Betas.single(a, b), floats(events, trials), (a, b, events, trials, x)
        assert log_bf10(prior, Claim(high=x), *counts)[0] == close(want, floor=1e-8), case
        for side, claim in enumerate([Claim(high=x), Claim(low=x)]):
            one_sided = want + mp.log(after[side] / before[side])
            assert log_bf_claim(prior, claim, *counts)[0] == close(one_sided, floor=1e-8), case


@pytest.mark.parametrize("seed", range(2 * LENGTH))
def test_predictive_tails(seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        a, b = shapes(rng)
        events = int(rng.choice([rng.integers(256), rng.integers(256, 900)]))
        trials = min(int((events + 1) / rate_near(rng, min(a, 300), b * min(300 / a, 1))), 10**12)
        got = Betas.single(a, b).predictive_at_most(*floats(events, trials))[0]
        assert got == close(reference.predictive_at_most(a, b, events, trials)), (
            a,
            b,
            events,
            trials,
        )


@pytest.mark.parametrize(("low", "high"), [(0.3, 0.3 + 1e-12), (0.9, 0.95), (1e-9, 2e-9)])
@pytest.mark.parametrize(("a", "b"), [(30, 70), (0.001, 0.001), (2, 200)])
def test_the_mass_of_a_range_keeps_its_digits(a, b, low, high):
    with mp.workdps(400):
        want = mp.betainc(a, b, low, high, regularized=True)
    assert Claim(low, high).probability(Betas.single(a, b))[0] == close(want)


def test_the_known_traps_in_scipy():
    """Right answers computed independently, where SciPy 1.17.1 gives wrong ones."""
    assert Beta(1000, 9100).quantile(0.975) == close(0.1049092074789)
    assert Beta(1000, 1e9).quantile(0.025) == close(9.389721085564e-7)
    assert Beta(5e11, 5e11).cdf(0.4999995) == close(0.15865525392)
    assert Beta(4, 2e9).cdf(2.05e-9) == close(0.58581845985715, rel=1e-12)
    assert Beta(10, 4990).sf(0.02) == close(4.945113694305931e-32)
    assert Beta(200, 6).logcdf(0.01) == close(-899.30562077458)
    more_than_150 = Betas.single(490, 10).predictive_at_most(*floats(849, 1000))[0]
    assert more_than_150 == close(9.6620242143558e-19)


@pytest.mark.parametrize(("a", "b"), [(4e6, 1e12), (6e6, 4e6), (3e9, 2e7), (5e11, 5e11)])
def test_the_quick_tail_for_large_shapes(a, b):
    x = Beta(a, b).mean + Beta(a, b).sd * np.arange(-8, 8.1, 0.8)
    want = [float(reference.tails(a, b, each)[0]) for each in x]
    assert lower_tail(*floats(a, b), Point.at(x), relative=False) == pytest.approx(
        want, rel=4e-9, abs=5e-13
    )


@pytest.mark.parametrize(("a", "b"), [(1000.5, 1300), (1001, 3e9), (4e5, 7e5), (3e8, 2e11)])
def test_a_batch_of_large_shapes_keeps_the_digits_of_its_tails(a, b):
    scores = np.array([-30, -6, -1.5, -0.21, -0.1, 0, 0.19, 2])
    rates = a / (a + b) + scores * np.sqrt(a * b / (a + b) ** 3) * np.where(scores < -9, 0.6, 1)
    found = lower_tail(*floats(a, b), Point.at(np.repeat(rates, 20)))[::20]
    exact = [float(reference.tails(a, b, rate)[0]) for rate in rates]
    assert found == pytest.approx(exact, rel=5e-9, abs=0)


@pytest.mark.parametrize(("a", "b"), [(120, 120), (120.5, 4e3), (121, 3e9), (5e3, 130), (990, 2e3)])
def test_a_long_batch_of_medium_shapes_keeps_the_digits_of_its_tails(a, b):
    scores = np.array([-30, -6, -1.96, -0.33, -0.2, 0, 0.33, 2])
    rates = 1 / (1 + b / a * np.exp(-scores * np.sqrt(1 / a + 1 / b)))
    found = lower_tail(*floats(a, b), Point.at(np.repeat(rates, 1000)))[::1000]
    exact = [float(reference.tails(a, b, rate)[0]) for rate in rates]
    assert found == pytest.approx(exact, rel=5e-9, abs=0)


@pytest.mark.parametrize(("a", "b"), [(0.1, 9e4), (10, 490), (9e4, 0.3), (1e4, 1e9), (4e4, 4e4)])
def test_the_short_cuts_to_an_interval(a, b):
    for size in (1, 30):
        lower, upper = Betas.single(np.full(size, a), b).central_interval(0.95)
        assert_is_quantile([(1, a, b)], lower[0], mp.mpf("0.025"))
        assert_is_quantile([(1, a, b)], upper[0], mp.mpf("0.975"))


def test_a_light_component_still_gives_a_far_tail():
    weights, a, b = [1e-30, *[0.25] * 4], [1, 500, 600, 700, 800], [1, *[50] * 4]
    mixture = Betas(*np.array([np.log(weights), a, b])[:, :, None])
    assert mixture.below(np.array([0.01, 0.99]))[0] == pytest.approx(1e-32, rel=1e-9, abs=0)
