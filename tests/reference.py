"""Independent reference values, in mpmath at 50 digits. Nothing here uses howsure or SciPy."""

import mpmath as mp

mp.mp.dps = 50


def log_beta(a, b):
    a, b = mp.mpf(a), mp.mpf(b)
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def log_density(a, b, x):
    a, b, x = mp.mpf(a), mp.mpf(b), mp.mpf(x)
    return (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta(a, b)


def tails(a, b, x):
    """P(rate < x) and P(rate > x) for Beta(a, b)."""
    a, b, x = mp.mpf(a), mp.mpf(b), mp.mpf(x)
    if x in (0, 1):
        return x, 1 - x
    with mp.workdps(50 + int(-mp.log10(min(x, 1 - x)))):
        if x < (a + 1) / (a + b + 2):
            lower = _tail_before_the_mean(a, b, x)
            return lower, 1 - lower
        upper = _tail_before_the_mean(b, a, 1 - x)
        return 1 - upper, upper


def _tail_before_the_mean(a, b, x):
    front = mp.exp(log_density(a, b, x)) * x * (1 - x)
    slope, sd = a - (a + b) * x, mp.sqrt(a * b / (a + b))
    if min(a, b) > 1e4 and slope < 4 * sd:
        # The continued fraction would need a million terms here; the density is a smooth bell.
        def relative(u):
            return mp.exp(-a * u / sd - (a + b) * mp.log1p(x * mp.expm1(-u / sd)))

        with mp.workdps(35):
            return front * mp.quad(relative, [0, 2, 5, 12], method="gauss-legendre") / sd
    # The continued fraction of DLMF 8.17.22, by Lentz's method.
    c, d, value, m = mp.mpf(1), mp.mpf(0), mp.mpf(1), 0
    while True:
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        m += 1
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        before = value
        for term in (odd, even):
            d, c = 1 / (1 + term * d), 1 + term / c
            value *= c * d
        if abs(value / before - 1) < 1e-30:
            return front / (a * value)


def log_binomial(events, trials, rate):
    return log_density(events + 1, trials - events + 1, rate) - mp.log(trials + 1)


def log_beta_binomial(a, b, events, trials):
    a, b = mp.mpf(a), mp.mpf(b)
    choose = -log_beta(events + 1, trials - events + 1) - mp.log(trials + 1)
    return choose + log_beta(a + events, b + trials - events) - log_beta(a, b)


def predictive_at_most(a, b, events, trials):
    a, b = mp.mpf(a), mp.mpf(b)
    total = term = mp.exp(log_beta_binomial(a, b, 0, trials))
    for k in range(events):
        term *= (trials - k) * (a + k) / ((k + 1) * (b + trials - k - 1))
        total += term
    return total


def beats(a, b, c, d):
    """P(Beta(a, b) > Beta(c, d)) for whole a: the closed-form sum."""
    return mp.fsum(
        mp.exp(log_beta(c + i, mp.mpf(b) + d) - mp.log(b + i) - log_beta(1 + i, b) - log_beta(c, d))
        for i in range(a)
    )
