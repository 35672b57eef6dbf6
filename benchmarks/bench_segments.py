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


def ours(counts, repeats=3, **options):
    return median_seconds(lambda: hs.decide(hs.Counts(*counts), "p < 2%", **options).table, repeats)


def main():
    heading("Segments from arrays")
    for kind in ("small", "large"):
        counts = segments(kind, 10**6)
        peer = median_seconds(lambda counts=counts: by_scipy(*counts), 1 if kind == "large" else 3)
        row(f"1M segments, {kind} counts", ours(counts), PEER, peer, goal=8)
        row(f"1M, {kind}, highest density", ours(counts, interval="hdi"), PEER, peer, goal=2)
        row(
            f"1M, {kind}, robust prior",
            ours(counts, 1, prior="robust(beta(3, 97))"),
            PEER,
            peer,
            goal=4,
        )
        pooled = ours(counts, 1, prior="pooled")
        row(f"1M, {kind}, pooled", pooled, PEER, peer, goal=1)
        tenth = ours(segments(kind, 10**5), 1, prior="pooled")
        row(f"1M, {kind}, pooled: growth", pooled, "10 times ours at 100,000", 10 * tenth, goal=1)
        row(
            f"10M segments, {kind} counts",
            ours(segments(kind, 10**7), 1),
            "10 times the peer at 1M",
            10 * peer,
        )


if __name__ == "__main__":
    main()
