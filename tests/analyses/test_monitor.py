import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import figures, howsure, words

import howsure as hs
from howsure.decision.claim import parse_claim
from howsure.decision.rule import Rule
from howsure.decision.sequential import EProcess
from howsure.decision.verdict import SUPPORTED
from howsure.numerics.series import strongest_drift


def ever_supported(fires, looks, rate):
    """The exact chance that `fires` is ever true, looking after every trial."""
    mass, total = np.ones(1), 0.0
    for trials in range(1, looks + 1):
        mass = np.convolve(mass, [1 - rate, rate])
        events = np.flatnonzero(mass > 1e-18)
        stopped = events[fires(events.astype(float), np.full(len(events), float(trials)))]
        total += mass[stopped].sum()
        mass[stopped] = 0
    return total


@pytest.mark.parametrize(
    ("claim", "prior", "safe", "plain"),
    [
        ("p < 2%", None, 0.0327, 0.2186),
        ("p > 50%", None, 0.0374, 0.4348),
        ("p < 2%", "beta(3, 97)", 0.0232, 0.1569),
    ],
)
def test_false_support_over_2000_looks(claim, prior, safe, plain):
    """The bound is Ville's inequality. The figures hold docs/interim-looks.md to the truth."""
    rule = Rule(parse_claim(claim), 0.95, hs.priors.parse(prior))
    watched = ever_supported(
        lambda y, n: EProcess(rule).fires(SUPPORTED, y, n), 2000, rule.claim.threshold
    )
    peeked = ever_supported(
        lambda y, n: rule.judge(y, n).verdict == SUPPORTED, 2000, rule.claim.threshold
    )
    assert watched <= 0.05 < peeked
    assert (watched, peeked) == pytest.approx((safe, plain), abs=1e-4)


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.sampled_from([0.1, 0.2, 0.3]),
    st.sampled_from(["p < 20%", "p > 20%"]),
    st.sampled_from([None, "robust(beta(2, 9))"]),
)
def test_it_stops_at_the_first_look_where_both_conditions_hold(seed, rate, claim, prior):
    outcomes = np.random.default_rng(seed).random(700) < rate
    result = hs.monitor(outcomes, claim, prior=prior)
    decided = hs.decide(
        hs.Counts(outcomes.cumsum(), np.arange(1, 701)), claim, prior=prior
    ).segments
    fired = [
        (row.verdict, look.trials)
        for row, look in zip(decided, result.looks, strict=True)
        if {"supported": look.log_bf_claim, "refuted": look.log_bf_against}.get(row.verdict, 0)
        >= math.log(20)
    ]
    first, stopped_at = next(iter(fired), ("undecided", None))
    standing = first if first == decided[-1].verdict else "undecided"
    assert (result.verdict, result.stopped_at) == (standing, stopped_at)


def test_a_later_reversal_is_in_the_headline_and_fails_the_gate():
    result = hs.monitor(["0/400", "600/20000"], "p < 2%")
    assert (result.verdict, result.stopped_at, result.reversed_at, result.gate) == (
        "undecided",
        400,
        20400,
        3,
    )
    assert "refuted" in result.view().headline.text
    assert "You can stop" not in words(result)


@pytest.mark.parametrize(
    "stretches",
    [[(0.002, 30_000), (0.015, 5000)], [(0.005, 20_000), (0.05, 1000), (0.005, 20_000)]],
)
def test_a_change_of_rate_is_in_the_headline_and_fails_the_gate(stretches):
    rng = np.random.default_rng(0)
    result = hs.monitor(
        np.concatenate([rng.random(size) < rate for rate, size in stretches]), "p < 2%"
    )
    assert (result.verdict, result.reversed_at, result.gate) == ("supported", None, 3)
    assert result.drift.at == pytest.approx(stretches[0][1], rel=0.05)
    assert "changed" in result.view().headline.text


def test_more_data_never_take_a_drift_back():
    steady = np.arange(100_000) % 200 == 199
    burst = np.concatenate([steady, np.ones(12, bool)])
    for grown in (burst, np.append(burst, steady[:1000]), np.append(burst, steady)):
        result = hs.monitor(grown, "p < 2%")
        assert (result.gate, result.drift.at) == (3, pytest.approx(100_000, abs=2))
        assert result.drift.after == grown[result.drift.at : result.drift.until].mean()


def test_a_constant_rate_is_hardly_ever_called_drift():
    rng, trials = np.random.default_rng(1), np.arange(1.0, 41) * 50
    streams = (
        rng.binomial(50, rate, 40).cumsum().astype(float) for rate in rng.uniform(0, 0.5, 300)
    )
    assert sum(strongest_drift(events, trials) is not None for events in streams) <= 3


def test_rows_are_put_in_order_by_date(tmp_path):
    path = tmp_path / "days.csv"
    path.write_text("day,events,trials\n13/01/2026,0,300\n25/12/2025,1,100\n02/01/2026,2,200\n")
    looks = figures(f"monitor {path} --order day --claim 'p < 2%'")["looks"]
    assert [(look["events"], look["trials"]) for look in looks] == [(1, 100), (3, 300), (3, 600)]


@pytest.mark.parametrize(("batches", "status"), [("0/200 0/200", 0), ("1/200", 3), ("30/200", 4)])
def test_the_gate(batches, status):
    assert howsure(f"monitor {batches} --claim 'p < 2%' --gate").status == status


def test_a_range_is_refused():
    with pytest.raises(hs.InputError, match="one-sided"):
        hs.monitor(["1/200"], "1% < p < 3%")


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([None, "beta(1, 300)"]))
def test_each_segment_is_watched_as_it_would_be_alone(seed, prior):
    rng = np.random.default_rng(seed)
    shop = rng.choice(5, 3000, p=[0.4, 0.3, 0.2, 0.09, 0.01])
    rates = np.array([0.02, 0.2, 0.1, 0.01, 0.1])[shop] + 0.3 * (shop == 0) * (
        np.arange(3000) > 2000
    )
    log = {"shop": shop, "bad": rng.random(3000) < rates}
    together = hs.monitor(log, "p < 10%", outcome="bad", by="shop", prior=prior)
    alone = [hs.monitor(log["bad"][shop == each], "p < 10%", prior=prior) for each in range(5)]
    for key in ("trials", "verdict", "stopped_at", "reversed_at", "drift"):
        assert [getattr(each, key) for each in together.segments] == [
            getattr(r, key) for r in alone
        ]
    assert together.gate == max(each.gate for each in alone)


def test_segments_pass_only_if_every_one_does():
    rows = {"shop": ["a", "a", "b", "b"], "events": [0, 0, 0, 0], "trials": [900] * 4}
    assert hs.monitor(rows, "p < 2%", by="shop").passed
    assert hs.monitor(rows | {"trials": [900, 900, 0, 0]}, "p < 2%", by="shop").gate == 3
    changed = hs.monitor(
        rows | {"events": [0, 0, 0, 90], "trials": [90_000, 9, 90_000, 9000]}, "p < 2%", by="shop"
    )
    assert (changed.verdicts["supported"], changed.gate) == (2, 3)
    assert "The rate has changed for b" in words(changed)


QUESTIONS = {"q": list(range(15)) * 20, "ok": ([1] * 13 + [0] * 2) * 20}


def test_repeats_of_an_item_are_not_fresh_trials():
    def watch(**options):
        return hs.monitor(QUESTIONS, "p > 75%", outcome="ok", **options)

    assert watch(independent=True).passed
    assert (watch().verdict, watch().notes[-1].code) == ("undecided", "repeated_items")
    for named in (watch(item="q"), watch(cluster="q")):
        assert named.looks == hs.monitor(QUESTIONS["ok"][:15], "p > 75%").looks


def test_weights_that_were_not_named_can_withhold_a_verdict():
    log = {"bad": [0] * 1000, "weight": [1] * 999 + [500]}
    r = hs.monitor(log, "p < 2%", outcome="bad")
    assert (r.verdict, r.notes[-1].code) == ("undecided", "weighted")


def test_an_eval_files_epochs_are_one_trial():
    log = Path(__file__).parent.parent / "data" / "evals" / "quiz.eval"
    r = hs.monitor(log, "p > 50%", missing="drop")
    assert r.trials == hs.estimate(log, missing="drop").units
    assert r.events / r.trials == pytest.approx(0.575)  # Inspect's own accuracy.


def test_what_cannot_be_counted_rightly_is_refused():
    with pytest.raises(hs.InputError, match="differ in size"):
        hs.monitor({"user": [1, 1, 2], "ok": [1, 1, 0]}, "p > 5%", outcome="ok", cluster="user")
    with pytest.raises(hs.InputError, match="'user' is blank"):
        hs.monitor({"user": [1, None], "ok": [1, 1]}, "p > 5%", outcome="ok", item="user")
    with pytest.raises(hs.InputError, match="may not be independent"):
        hs.monitor([hs.count(QUESTIONS, outcome="ok", item="q")] * 2, "p > 5%")


def test_batches_that_vary_far_beyond_chance_do_not_settle_it():
    batches = [(y, 2000) for y in [180, 240, 140, 215, 160, 235, 150, 210, 175, 195] * 3]
    assert hs.monitor(batches, "p < 10%", independent=True).verdict == "supported"
    r = hs.monitor(batches, "p < 10%")
    assert r.verdict == "undecided"
    assert "overdispersed" in [note.code for note in r.notes]
