"""Watching a test, and following a rate over time: speed, stopping times and error rates.

gbstats asks for an old NumPy that it does not need, so install it with `pip install --no-deps`.
"""

import importlib.util

import numpy as np
import polars as pl
import ruptures
from logs import log_file
from timing import DATA, heading, howsure, median_seconds, process, race

import howsure as hs
from howsure.decision.pair_rule import PairRule
from howsure.decision.pair_sequential import PairEProcess
from howsure.decision.verdict import SUPPORTED
from howsure.priors.prior import DEFAULT_PRIOR

TESTS, SERIES = 1000, 400
HAS_GBSTATS = importlib.util.find_spec("gbstats") is not None
RULE = PairRule(DEFAULT_PRIOR, DEFAULT_PRIOR, 0, True, 0.95)
rng = np.random.default_rng(17)


def our_stop(control, group, size):
    """The trials in a group at the first support."""
    trials = np.full(len(control), float(size))
    look = PairEProcess(RULE, (control * 1.0, trials), (group * 1.0, trials)).first(SUPPORTED)
    return (look + 1) * size or np.inf


def gbstats_limits(control, group, size, alpha):
    """The lower limit at each look, with its default tuning."""
    from gbstats.frequentist.tests import SequentialConfig, SequentialTwoSidedTTest
    from gbstats.models.statistics import ProportionStatistic

    config = SequentialConfig(alpha=alpha, difference_type="absolute")
    for look, events in enumerate(zip(control.cumsum(), group.cumsum(), strict=True), 1):
        groups = (ProportionStatistic(sum=float(each), n=look * size) for each in events)
        yield SequentialTwoSidedTTest(*groups, config).confidence_interval[0]


def gbstats_stop(control, group, size):
    """Its two-sided 10% is the same 5% for support."""
    limits = enumerate(gbstats_limits(control, group, size, 0.1), 1)
    return next((look * size for look, lower in limits if lower > 0), np.inf)


def stops(base, other, size, looks):
    tests = rng.binomial(size, [[base], [other]], (TESTS, 2, looks))
    theirs = [gbstats_stop(*each, size) for each in tests] if HAS_GBSTATS else None
    return np.array([our_stop(*each, size) for each in tests]), theirs


def stopping():
    print("\n## Median stop, in trials a group, with looks of 250\n")
    print("| rates | howsure | gbstats |\n|---|---|---|")
    for base, other, looks in ((0.1, 0.12, 60), (0.02, 0.024, 200), (0.5, 0.55, 30)):
        medians = (
            f"{np.median(x):,.0f}" if x is not None else "-" for x in stops(base, other, 250, looks)
        )
        print(f"| {base:.0%} against {other:.1%} | {' | '.join(medians)} |", flush=True)
    print("\n## False support in 100 looks of 1,000 a group\n")
    print("| rate | howsure | gbstats |\n|---|---|---|")
    for base in (0.001, 0.01, 0.1, 0.5):
        shares = (
            f"{np.isfinite(x).mean():.1%}" if x is not None else "-"
            for x in stops(base, base, 1000, 100)
        )
        print(f"| {base:.1%} | {' | '.join(shares)} |", flush=True)


def drift_then(rate, periods):
    return np.append(np.linspace(0.05, 0.1, 60 - periods), [rate] * periods)


def trend_accuracy():
    print("\n## What trend sees in 60 periods of 1,000 trials\n")
    print("| the truth | a step | a drift | interval holds the rate now | `p < 6%` passes |")
    print("|---|---|---|---|---|")
    rng = np.random.default_rng(17)
    steady, later = np.full(60, 0.05), np.arange(60) >= 30
    for name, rates, strength in (
        ("a steady 5%", steady, 1e12),
        ("5%, with days that vary twice as widely as chance", steady, 333),
        ("a step from 5% to 7%", steady + 0.02 * later, 1e12),
        ("a drift from 5% to 10%", np.linspace(0.05, 0.1, 60), 1e12),
        ("a drift from 5% to 6%", np.linspace(0.05, 0.06, 60), 1e12),
        ("5%, then 6.5% for 4 periods", np.repeat([0.05, 0.065], [56, 4]), 1e12),
        ("5%, then 6.5% for 2 periods", np.repeat([0.05, 0.065], [58, 2]), 1e12),
        ("5%, then 6.5% for 1 period", np.repeat([0.05, 0.065], [59, 1]), 1e12),
        ("5%, then 8% for 1 period", np.repeat([0.05, 0.08], [59, 1]), 1e12),
        ("a drift to 10%, then 12% for 3 periods", drift_then(0.12, 3), 1e12),
        ("a drift to 10%, then 8% for 5 periods", drift_then(0.08, 5), 1e12),
    ):
        days = rng.beta(rates * strength, (1 - rates) * strength, (SERIES, 60))
        found = (hs.trend(hs.Counts(each, 1000), "p < 6%") for each in rng.binomial(1000, days))
        seen = [
            (bool(r.changes), bool(r.drift), r.lower <= rates[-1] <= r.upper, r.passed)
            for r in found
        ]
        print(f"| {name} | {' | '.join(f'{x:.1%}' for x in np.mean(seen, axis=0))} |", flush=True)


def series(periods, changes):
    levels = rng.uniform(0.02, 0.1, changes + 1)
    return hs.Counts(rng.binomial(1000, levels[np.arange(periods) * len(levels) // periods]), 1000)


def visits_file(rows):
    """A time, an arm and an outcome for each visit. Made once, and kept."""
    path = DATA / f"visits-{rows}.csv"
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        seconds = 1_767_225_600 + np.sort(rng.integers(365 * 86_400, size=rows))
        times = pl.from_epoch(pl.Series(seconds))
        arms = pl.Series(["old", "new"]).gather(rng.integers(2, size=rows))
        bought = (rng.random(rows) < 0.05).astype(np.int8)
        log = pl.DataFrame({"time": times, "day": times.dt.date(), "arm": arms, "bought": bought})
        log.write_csv(draft := path.with_suffix(".draft"), datetime_format="%Y-%m-%dT%H:%M:%S")
        draft.rename(path)
    return str(path)


def speed():
    heading("Over time, from Python")
    for changes in (0, 10):
        counts = series(2000, changes)
        # The arcsine gives each period a variance of 1, and the penalty is then the BIC's.
        signal = 2 * np.sqrt(1000) * np.arcsin(np.sqrt(counts.events / 1000))
        race(
            f"trend, 2,000 periods with {changes} changes",
            lambda counts=counts: str(hs.trend(counts)),
            "ruptures' Pelt",
            lambda signal=signal: ruptures.Pelt("l2").fit_predict(signal, 2 * np.log(2000)),
            repeats=1,
        )
    if HAS_GBSTATS:
        control, group = rng.binomial(1000, 0.1, (2, 1000))
        batches = {"A": [f"{y}/1000" for y in control], "B": [f"{y}/1000" for y in group]}
        race(
            "monitor, a verdict on 1,000 looks at two groups",
            lambda: hs.monitor(batches).verdict,
            "gbstats",
            lambda: list(gbstats_limits(control, group, 1000, 0.1)),
        )
    long, (segment, day) = series(100_000, 10), np.divmod(np.arange(365_000), 365)
    year = pl.DataFrame({"shop": segment, "day": day, "events": rng.binomial(200, 0.02, len(day))})
    year = year.with_columns(trials=200)
    log, visits = log_file(10_000_000, "csv"), [visits_file(10_000_000), "--outcome", "bought"]
    arms = "--by", "arm", "--control", "old"
    print()
    for task, work in {
        "trend, 100,000 periods": lambda: str(hs.trend(long)),
        "trend, 1,000 segments of 365 days": lambda: str(hs.trend(year, order="day", by="shop")),
        "monitor, the same": lambda: str(hs.monitor(year, "p < 3%", order="day", by="shop")),
        "monitor, a CSV of 10M rows": lambda: str(hs.monitor(log, "p < 2%", outcome="fraud")),
        "trend, 10M timed rows, whole process": process(
            howsure, "trend", *visits, "--order", "time"
        ),
        "monitor, 10M rows as 10M looks, whole process": process(
            howsure, "monitor", log, "--outcome", "fraud", "--claim", "p < 2%"
        ),
        "monitor, 10M rows of two groups by day, whole process": process(
            howsure, "monitor", *visits, *arms, "--order", "day"
        ),
        "monitor, the same by the second, whole process": process(
            howsure, "monitor", *visits, *arms, "--order", "time"
        ),
    }.items():
        print(f"- {task}: {median_seconds(work, 1):.2g} s", flush=True)


if __name__ == "__main__":
    speed()
    stopping()
    trend_accuracy()
