"""Finite lots, imperfect tests and predictions: whole commands, and calls from Python."""

import numpy as np
from judgy import estimate_success_rate
from scipy import stats
from timing import heading, howsure, process, race

import howsure as hs

TEST = {"sensitivity": (103, 122), "specificity": (399, 401)}
COSTS = "--cost-wrong-support 5000 --cost-missed-support 5000 --cost-trial 1"
TRILLION = 10**12


def command(text):
    return process(howsure, *text.split())


def readings(events, trials):
    return np.arange(trials) < events


def with_judgy(events, trials):
    (found, cases), (cleared, controls) = TEST.values()
    truth = readings(cases, cases + controls)
    calls = np.r_[readings(found, cases), ~readings(cleared, controls)]
    return estimate_success_rate(1 * truth, 1 * calls, 1 * readings(events, trials))


def answer(result):
    return result.verdict, result.probability, result.lower, result.upper


def main():
    heading("Lots, tests and predictions, whole process")
    plain = command("decide 7/400 --claim p<2%")
    test = "--claim p>1% --sensitivity 103/122 --specificity 399/401"
    for task, text in {
        "a lot of 120": "decide 1/50 --claim p<5% --lot 120",
        "a lot of 1e12": f"decide 7/400 --claim p<2% --lot {TRILLION}",
        "an imperfect test": f"decide 50/3330 {test}",
        "an imperfect test, 1e12 trials": f"decide {TRILLION // 60}/{TRILLION} {test}",
        "predict the next 500": "predict 2/60 --next 500 --at-most 10",
        "predict the next 1e12": f"predict 2/60 --next {TRILLION} --at-most {TRILLION // 50}",
        "--cost-trial": f"decide 7/400 --claim p<2% {COSTS}",
    }.items():
        race(task, command(text), "howsure decide 7/400", plain, repeats=3)

    heading("Lots, tests and predictions, from Python")
    for data in ((50, 3330), (9000, 100_000)):
        race(
            f"an imperfect test, {data[0]:,}/{data[1]:,}",
            lambda data=data: answer(hs.decide(data, "p > 1%", **TEST)),
            "judgy's bootstrap",
            lambda data=data: with_judgy(*data),
            repeats=1,
        )
    for size in (1000, 100_000):
        rest = stats.betabinom(size - 400, 8, 394)
        race(
            f"a lot of {size:,}",
            lambda size=size: answer(hs.decide("7/400", "p < 2%", lot=size)),
            "scipy.stats.betabinom cdf and interval",
            lambda size=size, rest=rest: (rest.cdf(size // 50 - 8), rest.interval(0.95)),
        )
    random = np.random.default_rng(0)
    trials, sizes = random.integers(30, 300, 300), random.integers(300, 5000, 300)
    events = random.binomial(trials, 0.03)
    rests = stats.betabinom(sizes - trials, events + 1, trials - events + 1)
    race(
        "300 lots",
        lambda: hs.decide(hs.Counts(events, trials), "p <= 5%", lot=sizes).verdicts,
        "scipy.stats.betabinom cdf and interval",
        lambda: (rests.cdf(sizes // 20 - events), rests.interval(0.95)),
        repeats=1,
    )


if __name__ == "__main__":
    main()
