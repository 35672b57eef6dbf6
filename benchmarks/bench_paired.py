"""Paired comparisons and leaderboards: their speed, and their error rates on synthetic worlds.

Give a number of samples for each world to measure the rates more closely, such as 2000.
"""

import sys

import numpy as np
import polars as pl
from scipy import stats
from timing import DATA, heading, howsure, median_seconds, process, python, race

import howsure as hs
from howsure.data.paired import Differences
from howsure.decision.claim import Superiority
from howsure.decision.leader import against_the_leader
from howsure.decision.verdict import REFUTED, SUPPORTED, judge
from howsure.models import paired

SAMPLES = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
rng = np.random.default_rng(0)


def judged(gaps, margin=0.0):
    """Each row of `gaps` holds one comparison's differences in shares, item by item."""
    size, unused = np.full(len(gaps), float(gaps.shape[1])), np.zeros(len(gaps))
    parts = gaps.clip(min=0).sum(axis=1), (-gaps).clip(min=0).sum(axis=1), size * gaps.var(axis=1)
    table = paired.effective_table(Differences(size, size, unused, unused, *parts, unused, unused))
    return judge(paired.fit(table), Superiority(margin, higher_is_better=True), 0.95)


def alike(shape):
    """Items differ in difficulty, and the two systems are the same."""
    chance = rng.beta(1.2, 0.6, shape)
    return chance, chance


def own_strengths(shape):
    """Equal on average, but each system has its own hard items."""
    return rng.beta(0.6, 0.3, (2, *shape))


def rare_breakage(shape):
    """The new system is a little better on most items, and always fails one in twenty."""
    return np.full(shape, 0.855), np.where(rng.random(shape) < 0.05, 0, 0.9)


def two_points_worse(shape):
    """The new system always fails one item in forty-five."""
    return np.full(shape, 0.9), np.where(rng.random(shape) < 1 / 45, 0, 0.9)


def error_rates():
    print("\n## False verdicts at 95%, with the truth on the claim's edge\n")
    print("| world | items x tries | false verdicts | tries as independent | width over ideal |")
    print("|---|---|---|---|---|")
    worlds = (alike, 0), (own_strengths, 0), (rare_breakage, 0), (two_points_worse, -0.02)
    for world, margin in worlds:
        for items, tries in (15, 4), (20, 50), (30, 10), (100, 1), (100, 5), (500, 10):
            old, new = (
                rng.random((SAMPLES, items, tries)) < each[..., None]
                for each in world((SAMPLES, items))
            )
            gaps = new.astype(np.int8) - old
            ours, naive = (
                judged(gaps.mean(axis=2), margin),
                judged(gaps.reshape(SAMPLES, -1), margin),
            )
            wrong = (
                max(np.mean(each.verdict == SUPPORTED), np.mean(each.verdict == REFUTED))
                for each in (ours, naive)
            )
            lower, upper = ours.fit.posterior.central_interval(0.95)
            width = np.mean(upper - lower) / (2 * 1.96 * gaps.mean(axis=(1, 2)).std())
            rates = " | ".join(f"{each:.1%}" for each in wrong)
            print(f"| {world.__name__} | {items} x {tries} | {rates} | {width:.2f} |")
    print("\n| equal systems on 300 items | a given one is 'behind' | with no allowance for luck |")
    print("|---|---|---|")
    for systems in 2, 5, 50:
        behind = np.zeros(2)
        for _ in range(runs := SAMPLES // 4):
            scores = (rng.random((systems, 300)) < rng.beta(1.2, 0.6, 300)).astype(float)
            leader = scores.sum(axis=1).argmax()
            plain = judged(np.delete(scores, leader, axis=0) - scores[leader])
            behind += [
                (each.verdict == REFUTED).sum() for each in (against_the_leader(plain), plain)
            ]
        print(f"| {systems} |", " | ".join(f"{each:.1%}" for each in behind / runs / systems), "|")


def speed():
    heading("Paired comparisons")
    passes = rng.random((10_000, 50)) < rng.beta(2, 1, (10_000, 1)) * np.linspace(0.8, 1, 50)
    wide = pl.from_numpy(passes.astype(np.int8)).with_columns(
        item=pl.format("q{}", pl.int_range(10_000))
    )
    DATA.mkdir(exist_ok=True)
    wide.unpivot(index="item", variable_name="model", value_name="ok").write_csv(
        path := DATA / "leaderboard.csv"
    )
    options = "--outcome", "ok", "--by", "model", "--paired", "item", "--control", "best"
    script = (
        "import pandas as pd; from scipy import stats; "
        f"t = pd.read_csv({str(path)!r}).pivot_table('ok', 'item', 'model'); "
        "print(stats.ttest_rel(t, t[[t.mean().idxmax()]]).pvalue)"
    )
    race(
        "50 systems on 10,000 items, whole process",
        process(howsure, "compare", path, *options),
        "pandas and SciPy",
        python(script),
        repeats=3,
    )
    for items, tries in (200, 5), (200_000, 5):
        log = pl.DataFrame(
            {
                "item": np.tile(np.arange(items), 2 * tries),
                "model": np.repeat(["old", "new"], items * tries),
            }
        )
        frame = log.with_columns(ok=rng.random(log.height) < 0.7).to_pandas()

        def peer(frame=frame):
            shares = frame.pivot_table("ok", "item", "model")
            return stats.ttest_rel(shares["new"], shares["old"]).confidence_interval()

        def ours(frame=frame):
            return hs.compare(frame, outcome="ok", by="model", paired="item", control="old")

        race(
            f"2 systems, {items:,} items x {tries}, a pandas frame",
            ours,
            "pandas and SciPy",
            peer,
            repeats=3,
        )
    seconds = median_seconds(
        lambda: hs.plan_compare(
            "80%", at="80%", margin="-1%", power="80%", paired=True, disagree="10%"
        ),
        3,
    )
    print(f"\nA paired plan of about 6,000 items, sized for power: {seconds:.2f} s")


speed()
error_rates()
