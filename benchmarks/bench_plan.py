"""Planning and monitoring."""

import numpy as np
import polars as pl
from timing import (
    DATA,
    heading,
    howsure,
    median_seconds,
    process,
    python,
    race,
    row,
    scipy_stats_import,
)

import howsure as hs

LOOKS, RATES, RUNS = np.arange(10, 101, 10), [0.1, 0.2, 0.25, 0.3, 0.4], 100_000


def exactly(prior):
    return hs.plan("p > 20%", looks=LOOKS, at=RATES, prior=prior).to_dict()


def by_simulation(support_at, refute_at):
    """It is even handed the stopping counts."""
    rng, answers = np.random.default_rng(), []
    for rate in RATES:
        events = rng.binomial(10, rate, (RUNS, len(LOOKS))).cumsum(axis=1)
        supported, stopped = events >= support_at, (events >= support_at) | (events <= refute_at)
        stopped[:, -1] = True
        first = stopped.argmax(axis=1)
        answers.append((supported[np.arange(RUNS), first].mean(), LOOKS[first].mean()))
    return answers


def log_of(rows):
    DATA.mkdir(exist_ok=True)
    path = DATA / f"stream-{rows}.csv"
    pl.DataFrame(
        {"id": np.arange(rows), "fraud": np.random.default_rng(rows).binomial(1, 0.0199, rows)}
    ).write_csv(path)
    return str(path)


def main():
    heading("Plan and monitor, from Python")
    looks = exactly("uniform")["looks"]
    counts = [
        np.array([-1 if look[key] is None else look[key] for look in looks])
        for key in ("support_at", "refute_at")
    ]
    for prior in ("uniform", "robust(beta(3, 7))"):
        race(
            f"ten looks at five rates, {prior}",
            lambda prior=prior: exactly(prior),
            "NumPy, 100,000 runs a rate",
            lambda: by_simulation(*counts),
            goal=20 if prior == "uniform" else None,
        )
    log, long_log, imported = log_of(10**6), log_of(10**7), scipy_stats_import()
    tasks = {
        "--allow 0, p < 1e-7": (
            lambda: hs.plan("p < 1e-7", allow=0),
            "plan --claim p<1e-7 --allow 0",
        ),
        "--power, 1.2M trials": (
            lambda: hs.plan("p < 2%", power=0.8, at=0.01968),
            "plan --claim p<2% --power 80% --at 0.01968",
        ),
        "--power by assurance, 1M trials": (
            lambda: hs.plan("p < 2%", power=0.8, belief="beta(19600, 980400)"),
            "plan --claim p<2% --power 80% --belief beta(19600,980400)",
        ),
        "plan-compare, 2% against 2.1%": (
            lambda: hs.plan_compare(0.02, at=0.021, power=0.8),
            "plan-compare --baseline 2% --at 2.1% --power 80%",
        ),
        "monitor, 1M rows": (
            lambda: hs.monitor(log, "p < 2%", outcome="fraud"),
            f"monitor {log} --outcome fraud --claim p<2%",
        ),
    }
    for task, (work, _) in tasks.items():
        row(
            task,
            median_seconds(lambda work=work: str(work()), 3),
            "importing scipy.stats",
            imported,
            goal=0.5,
        )
    for task, work in {
        "plan-compare, 2% against 2.03%, robust control": lambda: hs.plan_compare(
            0.02, at=0.0203, power=0.8, control_prior="robust(beta(20, 980))"
        ),
        "monitor, 10M rows": lambda: hs.monitor(long_log, "p < 2%", outcome="fraud"),
    }.items():
        row(
            task,
            median_seconds(lambda work=work: str(work()), 1),
            "importing scipy.stats",
            imported,
        )
    heading("Plan and monitor, whole process")
    for task, (_, command) in tasks.items():
        race(
            task,
            process(howsure, *command.split()),
            "a process that imports scipy.stats",
            python("import scipy.stats"),
            goal=0.5,
            repeats=3,
        )


if __name__ == "__main__":
    main()
