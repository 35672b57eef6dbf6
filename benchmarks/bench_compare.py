"""Comparing groups, beside a simulating package, with each one's error."""

import mpmath as mp
from bayesian_testing.experiments import BinaryDataTest
from cprior.models import BernoulliABTest, BernoulliModel
from timing import heading, race

import howsure as hs


def arms(count, events, trials):
    return {f"arm {i}": (events + max(int(0.6 * i * events**0.5), i), trials) for i in range(count)}


def by_simulation(groups):
    test = BinaryDataTest()
    for name, (events, trials) in groups.items():
        test.add_variant_data_agg(name, trials, events, a_prior=1, b_prior=1)
    return test


def last_is_best(groups):
    """By mpmath's quadrature."""
    *others, (a, b) = ((y + 1, n - y + 1) for y, n in groups.values())

    def integrand(x):
        below = mp.fprod(mp.betainc(c, d, 0, x, regularized=True) for c, d in others)
        return below * x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b)

    with mp.workdps(25):
        return float(mp.quad(integrand, mp.linspace(0.04, 0.3, 14), method="gauss-legendre"))


def main():
    heading("Compare, the whole of to_dict()")
    for count, events, trials, prior in (
        (2, 100, 1000, None),
        (10, 100, 1000, None),
        (2, 10, 100, None),
        (2, 3, 100, None),
        (2, 0, 100, None),
        (2, 2 * 10**7, 10**9, None),
        (10, 2 * 10**7, 10**9, None),
        (2, 2 * 10**10, 10**12, None),
        (2, 100, 1000, "robust(beta(10, 90))"),
        (100, 100, 1000, None),
    ):
        groups = arms(count, events, trials)
        race(
            f"{count} arms near {events:g}/{trials:g}{', robust prior' * bool(prior)}",
            lambda groups=groups, prior=prior: hs.compare(groups, prior=prior).to_dict(),
            "bayesian-testing evaluate()",
            by_simulation(groups).evaluate,
            repeats=101 if count < 100 else 5,
        )
    for events, trials in ((100, 1000), (2 * 10**5, 10**7)):
        groups = arms(2, events, trials)
        test = BernoulliABTest(
            *(BernoulliModel(alpha=y + 1, beta=n - y + 1) for y, n in groups.values())
        )
        race(
            f"2 arms near {events:g}/{trials:g}",
            lambda groups=groups: hs.compare(groups).to_dict(),
            "cprior: exact probability and loss, no intervals",
            lambda test=test: (test.probability(variant="all"), test.expected_loss(variant="all")),
            repeats=21,
        )
    print()
    for count in (2, 10):
        groups = arms(count, 100, 1000)
        exact, test = last_is_best(groups), by_simulation(groups)
        simulated = max(
            abs(test.evaluate(seed=seed)[-1]["prob_being_best"] - exact) for seed in range(10)
        )
        error = abs(hs.compare(groups).groups[-1].best - exact)
        print(
            f"Error in the chance of being best, {count} arms: {error:.0e}; the peer's worst of "
            f"10 seeds: {simulated:.0e}."
        )


if __name__ == "__main__":
    main()
