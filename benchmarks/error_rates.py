"""How often the sampling designs give a false verdict, and how often the checks hold a true one.

Each world is simulated with the truth exactly on the claim's threshold, at tau 95%, so that about
5% of verdicts each way are expected. The width is the median 95% interval's, over the range that
holds 95% of the estimates. Run it with `python benchmarks/error_rates.py`, in about two minutes.
"""

import numpy as np
import polars as pl
from scipy.special import expit, logit

import howsure as hs

SAMPLES, COMPARISONS, LOGS = 4_000, 600, 1_000
rng = np.random.default_rng(2024)


def table(**columns):
    """Arrays with a row for each sample, as one frame."""
    arrays = dict(zip(columns, np.broadcast_arrays(*columns.values()), strict=True))
    sample, unit = np.indices(next(iter(arrays.values())).shape)
    arrays |= {"sample": sample, "unit": unit}
    return pl.DataFrame({name: each.ravel() for name, each in arrays.items()})


def beta_rates(mean, strength, shape):
    return rng.beta(mean * strength, (1 - mean) * strength, shape)


def units(count, size, mean, strength, option):
    events = rng.binomial(size, beta_rates(mean, strength, (SAMPLES, count)))
    return table(events=events, trials=size), {option: "unit"}, mean


def any_of_three(count, tries):
    events = rng.binomial(tries, rng.random((SAMPLES, count)))
    return table(events=events, trials=tries), {"item": "unit", "any_of": 3}, 3 / 4


def always_failing():
    events = 50 * (rng.random((SAMPLES, 20)) < 0.05)
    return table(events=events, trials=50), {"item": "unit"}, 0.05


def heavy_tailed(slope):
    def draw(shape):
        size = np.ceil(3 * rng.lognormal(0, 1.5, shape)).astype(int)
        return size, expit(logit(0.05) + slope * np.log(size) + rng.normal(0, 0.5, shape))

    size, rate = draw(5_000_000)
    truth = np.average(rate, weights=size)
    size, rate = draw((SAMPLES, 500))
    return table(events=rng.binomial(size, rate), trials=size), {"cluster": "unit"}, truth


def rings(expected):
    share = expected / 1_000
    is_ring = rng.random((SAMPLES, 1_000)) < share
    size = np.where(is_ring, 100, 1 + rng.poisson(3, is_ring.shape))
    events = np.where(is_ring, 100, rng.binomial(size, 0.01))
    truth = (100 * share + 0.04 * (1 - share)) / (100 * share + 4 * (1 - share))
    return table(events=events, trials=size), {"cluster": "unit"}, truth


def strata(sizes, rates, trials):
    events = rng.binomial(trials, rates, (SAMPLES, len(sizes)))
    # Sizes that differ by sample are each sample's own, and are not shared out among them.
    frame = table(events=events, trials=trials, size=np.outer(1 + np.arange(SAMPLES) % 2, sizes))
    return frame, {"strata": "unit", "size": "size"}, np.average(rates, weights=sizes)


def judged(checked, repeats=1):
    rates = beta_rates(0.7, 2, (SAMPLES, 1_000 // repeats)).repeat(repeats, axis=1)
    truth = rng.random(rates.shape) < rates
    call = truth ^ (rng.random(rates.shape) < np.where(truth, 0.05, 0.2))
    row = np.arange(1_000)
    frame = table(judge=call, human=truth, item=row // repeats)
    frame = frame.with_columns(pl.when(pl.col("unit") < checked).then("human"))
    options = {"outcome": "judge", "truth": "human"} | ({"cluster": "item"} if repeats > 1 else {})
    return frame, options, 0.7


def money(rate, slope, per_card=1):
    def chance(score):
        return expit(logit(rate) + slope * score)

    score = rng.normal(size=(SAMPLES, 1_000))
    luck = rng.random((SAMPLES, 1_000 // per_card)).repeat(per_card, axis=1)
    card = np.arange(1_000) // per_card
    frame = table(fraud=luck < chance(score), amount=np.exp(1.5 * score), card=card)
    options = {"outcome": "fraud", "weight": "amount"}
    # Weighing a normal score by exp(1.5 score) moves its mean to 1.5.
    truth = chance(rng.normal(1.5, 1, 2_000_000)).mean()
    return frame, options | ({"cluster": "card"} if per_card > 1 else {}), truth


WORLDS = {
    "15 items, 4 tries": lambda: units(15, 4, 0.7, 1, "item"),
    "30 items, 10 tries": lambda: units(30, 10, 0.8, 2, "item"),
    "100 items, 5 tries": lambda: units(100, 5, 0.9, 2, "item"),
    "500 items, 10 tries": lambda: units(500, 10, 0.6, 1, "item"),
    "50 items, any of 3 in 10 tries": lambda: any_of_three(50, 10),
    "20 items, 50 tries, one item in 20 always fails": always_failing,
    "3 clusters of 1,000": lambda: units(3, 1_000, 0.1, 50, "cluster"),
    "5 clusters of 100": lambda: units(5, 100, 0.1, 20, "cluster"),
    "10 clusters of 100,000": lambda: units(10, 100_000, 0.02, 200, "cluster"),
    "30 clusters of 100": lambda: units(30, 100, 0.05, 20, "cluster"),
    "500 clusters, heavy-tailed sizes": lambda: heavy_tailed(0),
    "the same, the rate rising with the size": lambda: heavy_tailed(0.4),
    "rings of 100 events, 6 expected": lambda: rings(6),
    "rings of 100 events, 2 expected": lambda: rings(2),
    "3 risk bands of 200 trials": lambda: strata([90_000, 9_000, 1_000], [0.01, 0.04, 0.4], 200),
    "20 strata of 5 trials": lambda: strata(50 * np.arange(1, 21), np.linspace(0.5, 0.1, 20), 5),
    "60 strata of one trial": lambda: strata(9 * np.arange(1, 61), np.linspace(0.5, 0.1, 60), 1),
    "a judge, 50 of 1,000 checked": lambda: judged(50),
    "a judge, 300 of 1,000 checked": lambda: judged(300),
    "a judge, 300 checked, in clusters of 5": lambda: judged(300, 5),
    "1,000 amounts of money, 2% events": lambda: money(0.02, 0),
    "1,000 amounts, 20% events": lambda: money(0.2, 0),
    "1,000 amounts, the rate rising with them": lambda: money(0.02, 1),
    "1,000 amounts, in clusters of 5": lambda: money(0.1, 0, 5),
}


def false_verdicts(verdicts):
    """The worse of false support and false refutation."""
    return f"{max(np.mean(np.array(verdicts) == each) for each in ('supported', 'refuted')):.1%}"


def one_rate(name, frame, options, truth):
    """Each sample is a segment, and segments are decided each on its own."""
    counts = hs.count(frame, by="sample", **options)
    designed, plain = (
        hs.decide(each, f"p < {truth:.8f}").table
        for each in (counts, hs.Counts(counts.events, counts.trials))
    )
    width = (designed["upper"] - designed["lower"]).median()
    ideal = np.ptp(np.quantile(counts.effective.observed, [0.025, 0.975]))
    false, naive = (false_verdicts(each["verdict"].to_list()) for each in (designed, plain))
    print(f"| {name} | {false} | {width / ideal:.2f} | {naive} |", flush=True)


def two_groups(rates, trials):
    """A column for each group, and a row for each unit."""
    unit, group = np.indices(rates.shape)
    columns = {"unit": unit, "group": group, "events": rng.binomial(trials, rates)}
    columns["trials"] = np.broadcast_to(trials, rates.shape)
    return pl.DataFrame({name: each.ravel() for name, each in columns.items()})


def shared(count, trials, rate, common, own):
    """Each unit moves both groups by a `common` amount, and each by its `own`."""
    odds = logit(rate) + rng.normal(0, common, (count, 1)) + rng.normal(0, own, (count, 2))
    return two_groups(expit(odds), trials)


def different_mixes():
    trials = np.array([[100, 800], [25, 550], [600, 300], [350, 400]])
    return two_groups(np.array([[0.7], [0.6], [0.35], [0.1]]).repeat(2, axis=1), trials)


COMPARED = {
    "paired, 15 items, 4 tries": (lambda: shared(15, 4, 0.7, 2, 1), "item"),
    "paired, 500 items, 5 tries": (lambda: shared(500, 5, 0.7, 2, 1), "item"),
    "6 days shared by two groups": (lambda: shared(6, 5_000, 0.1, 0.5, 0.3), "cluster"),
    "28 days shared by two groups": (lambda: shared(28, 5_000, 0.1, 0.5, 0.1), "cluster"),
    "two groups with different mixes": (different_mixes, "within"),
}


def difference(name, draw, option):
    found = [hs.compare(draw(), by="group", **{option: "unit"}) for _ in range(COMPARISONS)]
    verdicts = [each.contrasts[0].verdict for each in found]
    print(f"| {name} | {false_verdicts(verdicts)} | | |", flush=True)


def honest_log(rows, rate):
    """Independent trials with ordinary columns, of which the region does change the rate."""
    region = rng.choice(6, rows, p=[0.3, 0.25, 0.2, 0.1, 0.1, 0.05])
    arm = rng.integers(2, size=rows)
    chance = rate * np.array([0.7, 1, 1.3, 1, 0.8, 1.5])[region] * (1 + 0.3 * arm)
    columns = {
        "id": np.arange(rows),
        "user_id": rng.integers(rows // 2, size=rows),
        "merchant": rng.zipf(1.5, rows) % 200,
        "day": np.arange(rows) * 20 // rows,
        "rig": np.arange(rows) % 5,
        "region": region,
        "device": rng.choice(["phone", "tablet", "desktop"], rows),
        "amount": rng.lognormal(3, 1, rows).round(2),
        "arm": arm,
        "event": rng.random(rows) < chance,
    }
    return pl.DataFrame(columns)


def held_back():
    """Claims lie near enough to the truth that most verdicts are narrow ones."""
    reached = held = 0
    for number in range(LOGS):
        rows, rate = rng.choice([200, 1_000, 5_000]), rng.choice([0.02, 0.1, 0.4])
        log, claim = honest_log(rows, rate), f"p < {1.15 * rate + 2.5 * (rate / rows) ** 0.5:.5f}"
        if number % 2:
            both = [hs.decide(log, claim, outcome="event", independent=i) for i in (True, False)]
        else:
            both = [
                hs.compare(log, outcome="event", by="arm", independent=i) for i in (True, False)
            ]
            both = [each.contrasts[0] for each in both]
        reached += both[0].verdict != "undecided"
        held += both[0].verdict != both[1].verdict
    print(f"\nOn {LOGS:,} independent logs the checks held back {held} of {reached} verdicts.")


if __name__ == "__main__":
    print("| world | false verdicts | width over the ideal | false if taken as independent |")
    print("|---|---|---|---|")
    for name, world in WORLDS.items():
        one_rate(name, *world())
    for name, (draw, option) in COMPARED.items():
        difference(name, draw, option)
    held_back()
