"""Planning a test of one rate."""

import numpy as np
from scipy.special import betainc
from timing import heading, howsure, median_seconds, process, race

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


def cheapest(claim, data, prior, cost, **options):
    costs = {"cost_wrong_support": cost, "cost_missed_support": cost, "cost_trial": 1}
    return hs.plan(claim, data, prior=prior, **costs, **options)


def plain_induction(a, b, threshold, cost, steps):
    """Over every count. It finds only the expected cost, not the table or its risks."""
    best = None
    for n in range(steps, -1, -1):
        events = a + np.arange(n + 1)
        true = betainc(events, a + b + n - events, threshold)
        stop, rate = cost * np.minimum(true, 1 - true), events / (a + b + n)
        best = stop if best is None else np.minimum(stop, 1 + best[:-1] + rate * np.diff(best))
    return best[0]


def main():
    heading("Plans, from Python")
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
        )
    race(
        "the cheapest rule over 6,000 steps, with its table and risks",
        lambda: str(cheapest("p < 2%", "7/400", "beta(3, 97)", 5000, trials=6400)),
        "NumPy, every count",
        lambda: plain_induction(10, 490, 0.02, 5000, 6000),
        repeats=1,
    )
    print()
    risks = {"power": 0.95, "false_support": 0.01}
    for task, work in {
        "the cheapest rule with no cap": lambda: cheapest("p < 2%", "7/400", "beta(3, 97)", 5000),
        "the cheapest rule at 0.1%, a million trials in batches of 10": lambda: cheapest(
            "p < 0.1%", None, "beta(1, 999)", 1e6, trials=10**6, batch=10
        ),
        "two stages, about 150 patients": lambda: hs.plan(
            "p > 20%", at=0.35, two_stage="expected", **risks
        ),
        "two stages, near the limit": lambda: hs.plan(
            "p > 50%", at=0.59, two_stage="expected", **risks
        ),
        "two risks, a lot of 10^12": lambda: hs.plan("p < 2%", at=0.019, lot=1e12, **risks),
        "--allow 0, p < 1e-7": lambda: hs.plan("p < 1e-7", allow=0),
        "--power, 1.2M trials": lambda: hs.plan("p < 2%", power=0.8, at=0.01968),
        "--power by assurance, 1M trials": lambda: hs.plan(
            "p < 2%", power=0.8, belief="beta(19600, 980400)"
        ),
        "plan-compare, 2% against 2.1%": lambda: hs.plan_compare(0.02, at=0.021, power=0.8),
        "plan-compare, 2% against 2.03%, robust control": lambda: hs.plan_compare(
            0.02, at=0.0203, power=0.8, control_prior="robust(beta(20, 980))"
        ),
    }.items():
        print(f"- {task}: {median_seconds(lambda work=work: str(work()), 1):.2g} s", flush=True)
    for command in (
        "decide 7/400 --claim p<2%",
        "plan --claim p<8% --false-support 10% --at 2% --power 95%",
        "plan --claim p<6.5% --trials 80 --allow 2",
        "plan --claim p<5% --false-support 5% --allow 0 --lot 80",
    ):
        took = median_seconds(process(howsure, *command.split()))
        print(f"- `{command}`, whole process: {took:.2g} s", flush=True)


if __name__ == "__main__":
    main()
