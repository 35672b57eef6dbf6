"""`trend`: the change-point model, and what is said of it."""

import itertools
import json
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import error_from, figures, words
from scipy import optimize, stats
from scipy.special import betaln, logsumexp

import howsure as hs
from howsure.models.trend import steps


def drawn(rates, trials=1000, seed=0):
    return hs.Counts(np.random.default_rng(seed).binomial(trials, rates), trials)


def test_every_figure_against_a_sum_over_all_the_ways_to_cut_the_periods():
    y, n = np.array([1, 0, 0, 3, 9, 14, 2]), np.array([200, 150, 0, 90, 200, 210, 40])
    r = hs.trend(hs.Counts(y, n), "p < 5%", prior="beta(0.7, 9)", change=0.2)
    logs, shapes, cuts = [], [], list(itertools.product([0, 1], repeat=6))
    for cut in cuts:
        stretch = np.cumsum([0, *cut])
        a, b = 0.7 + np.bincount(stretch, y), 9 + np.bincount(stretch, n - y)
        logs.append((betaln(a, b) - betaln(0.7, 9)).sum() + np.log(0.25) * sum(cut))
        shapes.append((a[stretch], b[stretch]))
    weights, levels = np.exp(logs - logsumexp(logs)), stats.beta(*np.swapaxes(shapes, 0, 1))
    assert r.probability == pytest.approx(weights @ levels.cdf(0.05)[:, -1], rel=1e-9)
    assert r.table["change"].to_list() == pytest.approx([0, *weights @ cuts], abs=1e-9)
    assert r.table["mean"].to_list() == pytest.approx(weights @ levels.mean(), rel=1e-9)
    for end, p in (("lower", 0.025), ("upper", 0.975)):
        assert weights @ levels.cdf(r.table[end].to_numpy()) == pytest.approx([p] * 7, abs=1e-8)
    lower = optimize.brentq(lambda x: weights @ levels.cdf(x)[:, -1] - 0.025, 0, 1)
    assert r.lower == pytest.approx(lower, rel=1e-8)


@settings(max_examples=40)
@given(
    st.integers(0, 9999),
    st.sampled_from([1, 30, 10_000]),
    st.sampled_from([1e-4, 0.05, 0.5, 1.0]),
    st.sampled_from(["jeffreys", "beta(0.001, 0.001)", "robust(beta(300, 9700))"]),
    st.sampled_from([1e-9, 0.01, 0.9]),
)
def test_the_grid_loses_under_1e_8_against_the_recursion_over_every_start(
    seed, size, base, prior, change
):
    """The recursion is that of Fearnhead (2006), with nothing pruned."""
    rng = np.random.default_rng(seed)
    n = (size * rng.lognormal(size=80)).round() * (rng.random(80) > 0.1)
    walk = np.cumsum(rng.normal(0, 0.5, 80) * (rng.random(80) < 0.05))
    y = rng.binomial(n.astype(int), np.minimum(base * np.exp(walk), 1)) * 1.0
    log_weight, a, b = betas = hs.priors.parse(prior).betas
    evidence = [0.0]
    for end in range(1, 81):
        events, trials = (each[:end][::-1].cumsum()[::-1] for each in (y, n))
        logs = log_weight + betaln(a + events, b + trials - events) - betaln(a, b) + evidence
        logs += np.log(change) * (np.arange(end) > 0) + np.log1p(-change) * np.arange(end)[::-1]
        evidence.append(logsumexp(logs))
    found = steps.ChangePoints(y, n, betas, change).last_start
    assert np.abs(np.exp(found) - np.exp(logs - evidence[-1])).sum() < 1e-8


def test_a_claim_is_judged_on_the_rate_now():
    counts = drawn([0.005] * 30 + [0.04] * 4)
    assert hs.decide((counts.events.sum(), 34_000), "p < 2%").passed
    r = hs.trend(counts, "p < 2%")
    (change,) = r.changes
    assert (r.gate, change.name) == (4, "31")
    assert (change.before, change.after) == pytest.approx((0.005, 0.04), rel=0.2)
    assert hs.trend(drawn([0.04] * 30 + [0.005] * 4), "p < 2%").passed
    assert set(hs.decide("1/9", "p < 2%").to_dict()) < set(r.to_dict())
    assert pickle.loads(pickle.dumps(r)).to_dict() == r.to_dict()


def test_many_changes_in_a_long_series():
    r = hs.trend(drawn(np.repeat([0.02, 0.08] * 3, [700, 5, 900, 40, 1, 1500]), 5000))
    assert [each.name for each in r.changes] == ["701", "706", "1606", "1646", "1647"]


@pytest.mark.parametrize(
    ("periods", "trials", "strength"), [(8, 200, 1e12), (60, 1, 1e12), (40, 5000, 300)]
)
def test_a_constant_rate_is_seldom_said_to_change(periods, trials, strength):
    rates = np.random.default_rng(1).beta(0.2 * strength, 0.8 * strength, (120, periods))
    found = [hs.trend(drawn(each, trials, seed)) for seed, each in enumerate(rates)]
    assert np.mean([bool(r.changes or r.drift) for r in found]) < 0.05
    assert np.mean([r.lower < 0.2 < r.upper for r in found]) > 0.88
    assert np.mean([r.dispersion is not None for r in found]) == pytest.approx(
        float(strength < 1e3), abs=0.1
    )


def test_a_slow_drift_is_named_and_followed():
    r = hs.trend(drawn(np.linspace(0.05, 0.1, 60)))
    assert (r.changes, r.drift.until) == ((), None)
    assert r.lower < 0.1 < r.upper
    assert r.periods[-1][3:6] == pytest.approx((r.mean, r.lower, r.upper))
    assert "drifting up" in words(r)
    levelled = hs.trend(drawn(np.maximum(np.linspace(0.1, 0, 100), 0.04), 5000))
    assert int(levelled.drift.until) == pytest.approx(60, abs=10)


def test_a_drift_that_steps_fit_nearly_as_well_needs_both_to_agree():
    r = hs.trend(drawn(np.linspace(0.05, 0.062, 60), seed=2), "p > 0.056")
    assert r.drift
    assert (r.probability > 0.95, r.verdict) == (True, "undecided")


@pytest.mark.parametrize(
    ("rates", "trials"),
    [
        (np.linspace(0.05, 0.06, 60), 1000),
        (np.linspace(0.05, 0.0503, 60), 1_000_000),
        ([*np.linspace(0.05, 0.1, 57), 0.12, 0.12, 0.12], 1000),
    ],
)
def test_the_interval_allows_for_moves_too_slight_to_report(rates, trials):
    found = [hs.trend(drawn(rates, trials, seed)) for seed in range(100)]
    assert np.mean([r.lower < rates[-1] < r.upper for r in found]) > 0.87
    for r in found[:10]:
        assert r.periods[-1][3:6] == pytest.approx((r.mean, r.lower, r.upper), rel=1e-4)


def test_a_last_period_that_may_be_a_small_jump_holds_a_claim_that_it_breaks():
    steady = ["50/1000"] * 59
    assert hs.trend([*steady, "53/1000"], "p < 6%").passed
    assert hs.trend([*steady, "66/1000"], "p < 6%").verdict == "undecided"


def test_periods_too_thin_to_show_a_jump_still_get_a_verdict():
    assert hs.trend(["1/10", "0/10", "0/10", "0/10", "0/10"] * 400, "p < 3%").passed


def test_a_few_events_are_not_counted_twice_by_the_default_prior():
    """With no events in n trials, the rule of three gives an upper limit of 3 / n."""
    assert hs.trend(["0/100"] * 3).upper > 3 / 300


def test_a_line_starts_from_the_given_prior_too():
    assert hs.trend(["0/10"] * 8, prior="beta(300, 9700)").lower > 0.025


def test_the_chart_shows_no_move_where_there_were_no_trials():
    (chart,) = hs.trend(["0/0"] * 9 + ["1/1000", "0/0", "1/1000"]).view().charts()
    level = next(each for each in chart.layers if each.label == "The fitted level")
    assert min(level.x) == 8.5
    assert max(level.y) < 1.1 * min(level.y)


def test_a_change_within_a_period_is_not_taken_for_noise():
    r = hs.trend(hs.Counts([250, 236, 228, 130, 62, 74], 6000))
    assert r.dispersion is None


def test_a_high_chance_of_change_reports_none_between_equal_rates():
    assert hs.trend(["2/20"] * 30, change=0.5).changes == ()


def test_a_long_drift_does_not_hide_a_jump_at_its_end():
    r = hs.trend(drawn([*np.linspace(0.2, 0.03, 200), 0.07]), "p < 5%")
    assert r.changes[-1].name == "201"
    assert not r.passed


def test_with_a_given_chance_of_change_other_readings_can_only_withhold():
    swings = hs.Counts([1100, 900, 1150, 850, 1050, 950, 1120, 1000, 1090, 900], 10_000)
    rising = drawn(np.linspace(0.05, 0.08, 60), 300)
    for counts, claim, code, pattern in (
        (swings, "p < 10.3%", "overdispersed", "extra_variation"),
        (rising, "p < 7.8%", "step_or_drift", "slow_drift"),
    ):
        r = hs.trend(counts, claim, change=0.001)
        assert (r.probability > 0.95, r.verdict) == (True, "undecided")
        assert {code, pattern} <= {note.code for note in r.notes}
    assert hs.trend(swings, "p < 10.3%", change=0.001, independent=True).passed


@pytest.mark.parametrize(
    ("batches", "claim"), [(["0/5", "0/5"], "p < 22%"), (["1/50"], "p > 0.5%")]
)
def test_the_default_prior_does_not_decide(batches, claim):
    r = hs.trend(batches, claim, tau=0.93)
    assert (r.probability > 0.93, r.verdict) == (True, "undecided")


def test_the_outcome_added_to_a_clean_history_does_not_decide():
    r = hs.trend(["0/20"] * 3, "p > 0.01%", prior="history(0/200)")
    assert (r.probability > 0.95, r.verdict) == (True, "undecided")


def test_a_rate_that_cannot_change_is_that_of_estimate_when_it_contradicts_earlier_studies():
    prior = "studies(2/1000, 3/1000, 1/1000, spread=0.1)"
    r = hs.trend(["25/50", "25/50"], prior=prior, change=1e-12)
    assert r.mean == pytest.approx(hs.estimate("50/100", prior=prior).mean, rel=1e-3)
    assert r.periods[0].mean == pytest.approx(r.mean)


def test_a_prior_that_the_data_surprise_does_not_pass_the_gate_alone():
    r = hs.trend(["15/500", "15/500"], "p < 2%", prior="beta(1, 9999)")
    assert (r.verdict, r.gate) == ("supported", 3)


def test_segments_that_changed_lately_come_first_each_as_it_would_be_alone():
    rates = {"a": [0.02] * 30, "b": [0.08] * 10 + [0.02] * 20, "c": [0.02] * 26 + [0.08] * 4}
    counts = {name: drawn(each) for name, each in rates.items()}
    rows = pl.concat(
        pl.DataFrame({"shop": name, "day": range(30), "events": each.events, "trials": 1000})
        for name, each in counts.items()
    )
    r = hs.trend(rows, "p < 4%", order="day", by="shop")
    assert [each.name for each in r.segments] == r.table["name"].to_list() == ["c", "b", "a"]
    assert (r.gate, r.table["last_change"].to_list()) == (4, ["26", "10", None])
    for each in r.segments:
        alone = hs.trend(counts[each.name], "p < 4%")
        assert (each.lower, each.probability) == pytest.approx((alone.lower, alone.probability))


def test_segments_whose_periods_vary_are_named_and_warned_of_under_a_given_change():
    events = [1100, 900, 1150, 850, 1050, 950, 1120, 1000] + [1000] * 8
    rows = {"shop": sorted("ab" * 8), "day": [*range(8)] * 2, "events": events}
    learnt, given = (
        hs.trend(rows | {"trials": [10_000] * 16}, order="day", by="shop", change=each)
        for each in (None, 0.1)
    )
    assert "more than chance for a. That is allowed for" in words(learnt)
    assert "more than chance for a. With --change" in given.view().headline.text


def test_a_check_on_rows_with_no_events_has_an_interval():
    rng = np.random.default_rng(0)
    log = {"day": np.arange(200) // 20, "bad": [0] * 200, "weight": rng.lognormal(size=200)}
    r = hs.trend(log, outcome="bad", order="day")
    assert r.upper < r.checks[0].upper < 0.2


def test_counts_that_have_lost_their_order_are_refused():
    rows = {"day": [2, 10], "events": [1, 2], "trials": [9, 9]}
    with pytest.raises(hs.InputError, match="Name the column of dates"):
        hs.trend(rows)
    with pytest.raises(hs.InputError, match="no longer say which came first"):
        hs.trend(hs.count(rows, by="day"))
    with pytest.raises(hs.InputError, match="sorted by name"):
        hs.monitor(hs.count(rows, by="day"), "p < 5%")


def test_a_segment_that_has_gone_quiet_is_less_sure_and_named():
    rows = {"shop": ["a", "b", "b"], "day": [1, 1, 9], "events": [9, 9, 0], "trials": [900, 900, 1]}
    r = hs.trend(rows, order="day", by="shop")
    assert r.segments[0].upper > 0.1
    assert "no trials for a, so" in words(r)


def test_the_same_questions_every_night_are_worth_no_more_than_there_are():
    night, q = np.divmod(np.arange(15 * 40), 15)
    log = {"night": night, "q": q, "ok": q > 1}
    options = {"claim": "p > 78%", "outcome": "ok", "order": "night"}
    assert hs.trend(log, **options, independent=True).passed
    assert hs.trend(log, **options).verdict == "undecided"
    for design in ("item", "cluster"):
        r = hs.trend(log, **options, **{design: "q"})
        assert (r.verdict, r.periods[0].trials) == ("undecided", 15)
        assert r.lower == pytest.approx(hs.estimate("13/15").lower, abs=0.06)


def test_clusters_that_are_the_periods_hide_no_change():
    days = [f"2024-01-{day:02}" for day in range(1, 15)]
    rows = {"day": days, "events": [8] * 10 + [80] * 4, "trials": [400] * 14}
    named = hs.trend(rows, order="day", cluster="day")
    assert named.periods == hs.trend(rows, order="day").periods
    assert (named.changes[0].name, named.notes[-1].code) == (days[10], "periods_are_clusters")
    assert not hs.trend(rows, "p < 50%", order="day", cluster="day", per="month", tau=0.9999).passed


@pytest.mark.parametrize(
    "periods",
    [
        "0/1",
        "0/9 " * 9,
        "9/9 " * 9,
        "0/9 " * 5 + "9/9 " * 5,
        "1/9 " + "0/0 " * 9,
        "0/0 " * 9 + "1/9",
        "1/9 " * 5 + "0/0 " * 9,
        "0/100000000000 100000000000/100000000000 " * 5,
        " ".join(f"{10**power}/100000000000" for power in range(10)),
    ],
)
@pytest.mark.parametrize("options", ["", "--prior 'beta(0.001, 0.001)' --tau 0.999999"])
def test_edges(periods, options):
    found = figures(f"trend {periods} --claim 'p < 50%' {options}")
    assert found["lower"] <= found["upper"]
    assert "null" not in json.dumps([found["mean"], found["probability"], found["periods"]])


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("1/9 2/9 --tau 0.9", "Also give --claim"),
        ("1/9 2/9 --per day", "already counted"),
        ("1/9 2/9 --change 1e-13", "1e-12 or more"),
        ("A=1/9 B=2/9", "which monitor compares"),
        ("0/0 0/0", "no trials"),
        ("2000/10000 --prior 'beta(3000, 97000)' --change 0.1", "next to no chance"),
        ("90000/100000 3/100 90000/100000 --prior 'beta(3000, 97000)'", "next to no chance"),
    ],
)
def test_refusals(command, says):
    assert says in error_from(f"trend {command}")


def test_a_mistyped_year_cannot_pass_the_gate():
    days = [f"2025-01-{day:02}" for day in range(1, 21)]
    rows = {"day": days, "events": [10] * 12 + [60] * 8, "trials": [1000] * 20}
    assert hs.trend(rows, "p < 5%", order="day").verdict == "refuted"
    days[3] = "2026-01-04"
    mistyped = hs.trend(rows, "p < 5%", order="day")
    assert "long_gap" in [note.code for note in mistyped.notes]
    assert not mistyped.passed
    assert hs.trend(rows, "p < 5%", order="day", where="day>2025-06-01").passed
