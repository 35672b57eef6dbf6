"""Many segments from arrays, on synthetic counts."""

import numpy as np
from scipy import stats
from timing import heading, median_seconds, row

import howsure as hs

PEER = "scipy.stats cdf and central interval"


def segments(kind, size):
    rng = np.random.default_rng(size)
    trials = (
        rng.poisson(50, size) if kind == "small" else (10 ** rng.uniform(3, 7, size)).astype(int)
    )
    return rng.binomial(trials, rng.beta(3, 97, size)), trials


def by_scipy(events, trials):
    a, b = events + 1, trials - events + 1
    return stats.beta.cdf(0.02, a, b), a / (a + b), stats.beta.interval(0.95, a, b)


def ours(counts, **options):
    return lambda: hs.decide(hs.Counts(*counts), "p < 2%", **options).table


def main():
    heading("Segments from arrays")
    for kind in ("small", "large"):
        counts = segments(kind, 10**6)
        peer = median_seconds(lambda counts=counts: by_scipy(*counts), 1 if kind == "large" else 3)
        for name, options, repeats in (
            ("", {}, 5),
            (", highest density", {"interval": "hdi"}, 3),
            (", robust prior", {"prior": "robust(beta(3, 97))"}, 3),
            (", pooled", {"prior": "pooled"}, 1),
        ):
            own = median_seconds(ours(counts, **options), repeats)
            row(f"A million segments, {kind} counts{name}", own, PEER, peer)
    print()
    for kind in ("small", "large"):
        own = median_seconds(ours(segments(kind, 10**7)), 1)
        print(f"- Ten million segments, {kind} counts: {own:.2g} s", flush=True)


if __name__ == "__main__":
    main()
