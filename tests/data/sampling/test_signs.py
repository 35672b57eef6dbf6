"""The checks on the rows: found where they matter, and quiet on honest data."""

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy import stats

from howsure.data.counting.count import count
from howsure.data.counting.sampling import first_rows
from howsure.data.counting.sampling.names import names_a_counter, names_a_weight, names_an_id
from howsure.data.counting.sampling.variation import chance_of_spread, chance_of_uneven_difference


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def found(counts):
    return [(each.option, each.column) for each in counts.checks]


def log(rng, name, units, *, alike):
    rates = rng.beta(0.5, 0.5, units.max() + 1)[units] if alike else 0.4
    return {name: units, "ok": rng.random(len(units)) < rates}


@pytest.mark.parametrize(
    ("name", "values", "is_even", "alike", "option"),
    [
        ("photo", 15, True, False, "item"),
        ("question", 5, True, False, "item"),
        ("question", 4, True, True, None),
        ("question_id", 40, False, False, "cluster"),
        ("rig", 5, True, False, None),
        ("rig", 5, True, True, "item"),
        ("day", 30, True, False, None),
        ("day", 30, True, True, "cluster"),
        ("userId", 100, False, True, "cluster"),
        ("userId", 100, False, False, None),
        ("region", 30, False, True, None),
    ],
)
def test_repeats_in_a_log(rng, name, values, is_even, alike, option):
    units = np.arange(600) % values if is_even else rng.integers(values, size=600)
    rows = log(rng, name, units, alike=alike)
    counts = count(rows, outcome="ok")
    assert found(counts) == ([(option, name)] if option else [])
    assert found(count(rows, outcome="ok", independent=True)) == []
    if option:
        named = count(rows, outcome="ok", **{option: name})
        assert (counts.checks[0].trials, named.checks) == (named.effective.trials, ())


def test_outcomes_that_never_differ_cannot_clear_a_column(rng):
    rows = {"user": rng.integers(50, size=600), "rig": np.arange(600) % 5, "ok": [0] * 600}
    assert found(count(rows, outcome="ok")) == [("cluster", "user")]
    dated = {"when": [f"2024-01-{day:02}" for day in range(1, 31)] * 20, "ok": [0] * 600}
    assert found(count(dated, outcome="ok")) == []


def test_nor_can_one_event_among_large_units_or_groups_that_each_never_differ(rng):
    users = rng.integers(20, size=1000)
    for events, signs_found in ((1, [("cluster", "user")]), (40, [])):
        rows = {"user": users, "ok": np.arange(1000) < events}
        assert found(count(rows, outcome="ok")) == signs_found
    rows = {"user": rng.integers(200, size=600), "arm": [0, 1] * 300, "ok": [0, 1] * 300}
    assert found(count(rows, outcome="ok", by="arm")) == [("cluster", "user")]


def test_few_users_need_less_evidence_and_few_rows_of_them_need_none():
    events, sizes = [15, 6, 15, 12, 13, 7], [20, 19, 20, 23, 21, 18]
    assert 0.005 < chance_of_spread(*np.array([events, sizes], float), np.zeros(6, int)) < 0.05
    ok = np.concatenate([np.arange(n) < y for y, n in zip(events, sizes, strict=True)])
    rows = {"user": np.repeat(range(6), sizes), "ok": ok}
    assert found(count(rows, outcome="ok")) == [("cluster", "user")]
    rows = {"photo": np.repeat(range(6), 4), "ok": [1, 1, 1, 0] * 6}
    assert found(count(rows, outcome="ok")) == [("item", "photo")]


def test_an_id_that_only_some_failures_have_is_no_cluster():
    tickets = [*range(10)] * 5 + [None] * 550
    assert found(count({"ticket_id": tickets, "ok": [0] * 50 + [1] * 550}, outcome="ok")) == []


def test_a_value_that_comes_once_in_each_segment_is_no_repeat():
    rows = {"q": [*range(20)] * 2, "model": [*"a" * 20, *"b" * 20], "ok": [1, 0] * 20}
    assert found(count(rows, outcome="ok", by="model")) == []
    assert found(count(rows, outcome="ok")) == [("item", "q")]


@pytest.mark.parametrize("order", [np.repeat, np.tile])
def test_the_first_kept_rows_give_the_sign_and_all_rows_the_check(monkeypatch, order):
    monkeypatch.setattr(first_rows, "SAMPLE_ROWS", 103)
    items = np.concatenate([np.arange(500, 700), order(np.arange(40), 10)])
    counts = count({"photo": items, "ok": items % 2}, outcome="ok", where="photo<40")
    assert (found(counts), counts.checks[0].trials[0]) == ([("item", "photo")], pytest.approx(40))


def test_weights(rng):
    rows = {"ok": [1, 0] * 50, "Sample Weight": rng.random(100), "weight_kg": rng.random(100)}
    assert found(count(rows, outcome="ok")) == [("weight", "Sample Weight")]
    flawed = count({"ok": [1, 0, 0, 1, 1], "weight": [3, 1, 2, None, -1]}, outcome="ok")
    assert flawed.checks[0].observed[0] == 0.5
    for weights in ([2] * 100, ["light", "heavy"] * 50):
        assert found(count({"ok": rows["ok"], "weight": weights}, outcome="ok")) == []


def test_a_named_design_is_checked_for_what_it_leaves_out(rng):
    rows = log(rng, "user", rng.integers(60, size=600), alike=True) | {"wt": rng.random(600)}
    both = count(rows, outcome="ok", cluster="user", weight="wt").effective.trials
    for named, other in (
        (("cluster", "user"), ("weight", "wt")),
        (("weight", "wt"), ("cluster", "user")),
    ):
        counts = count(rows, outcome="ok", **dict([named]))
        assert (found(counts), counts.checks[0].trials) == ([other], pytest.approx(both))


def test_rows_of_counts(rng, notes):
    uneven = {"events": [150, 900, 300, 750, 200], "trials": [5000] * 5}
    named = {"cost": rng.random(5), "shop": [*"abcde"]} | uneven
    assert found(count(uneven)) == [("cluster", "")]
    assert found(count(named)) == [("cluster", "shop")]
    assert count(uneven).checks[0].trials == pytest.approx(count(named).checks[0].trials)
    assert found(count(named, where="shop!=e")) == found(count(named, by="shop")) == []
    assert found(count(named | {"events": [480, 510, 495, 530, 500]})) == []
    assert notes(named, independent=True)["summed"] == "Summed 5 rows over 'shop'."
    assert notes(uneven)["summed"] == "Summed 5 rows of counts."
    assert "summed" not in notes(named, by="shop")


def test_rows_of_counts_that_several_columns_name(count_groups):
    shop, day = np.indices((6, 8)).reshape(2, -1)
    rows = {"day": day, "shop": np.array([*"abcdef"])[shop], "trials": [1000] * 48}
    assert found(count(rows | {"events": 50 + 30 * shop})) == [("cluster", "shop")]
    assert found(count(rows | {"events": 50 + 90 * ((shop + day) % 2)})) == [("cluster", "")]
    # Each arm has two sites by three devices, and only the second's lead varies among them.
    cells = {"arm": [*"a" * 6, *"b" * 6], "site": [*"xxxyyy"] * 2, "device": [*"pqr"] * 4}
    base = np.array([100, 200, 300, 150, 250, 50])
    for other, signs_found in ((base + 20, []), (base[::-1], [("cluster", "")])):
        rows = cells | {"events": [*base, *other], "trials": [1000] * 12}
        assert found(count_groups(rows, by="arm")) == signs_found


def test_single_tries_written_as_counts_are_repeats_too():
    rows = {"id": range(40), "q": np.arange(40) // 4, "trials": [1] * 40}
    assert found(count(rows | {"events": rows["q"] % 2})) == [("item", "q")]


def test_three_days_can_show_that_a_difference_varies(count_groups):
    rows = {"arm": [*"aaabbb"], "day": [1, 2, 3] * 2, "trials": [5000] * 6}
    for events, signs_found in (([900, 450, 300], [("cluster", "day")]), ([320, 520, 720], [])):
        counts = count_groups(rows | {"events": [300, 500, 700, *events]}, by="arm")
        assert found(counts) == signs_found


@pytest.mark.parametrize("sample", [50, 500])
def test_a_reversal_in_a_long_file_that_is_sorted_by_group(monkeypatch, count_groups, sample):
    monkeypatch.setattr(first_rows, "SAMPLE_ROWS", sample)
    events, trials = [81, 192, 234, 55], [87, 263, 270, 80]
    rows = {
        "treatment": np.repeat([*"aabb"], trials),
        "stone": np.repeat(["small", "large"] * 2, trials),
        "ok": np.concatenate([np.arange(n) < y for y, n in zip(events, trials, strict=True)]),
    }
    for table in (rows, duckdb.from_arrow(pl.DataFrame(rows).to_arrow())):
        assert found(count_groups(table, outcome="ok", by="treatment")) == [("within", "stone")]


def test_a_rate_that_changed_is_noted_even_where_the_days_are_clusters(rng, notes):
    events = rng.binomial(2000, [0.05] * 15 + [0.15] * 15)
    rows = {"day": range(30), "events": events, "trials": [2000] * 30}
    assert "rate_changed" in notes(rows)
    assert "rate_changed" in notes(rows, cluster="day")


def test_in_a_comparison_it_is_the_difference_that_must_vary(rng, count_groups):
    def days(rates):
        events = rng.binomial(5000, rates)
        arms = {"arm": [*"a" * 14, *"b" * 14], "day": [*range(14)] * 2}
        return {"sales": rng.permutation(28), "events": events, "trials": [5000] * 28} | arms

    weekly = rng.uniform(0.05, 0.2, 14)
    assert found(count_groups(days([*weekly, *weekly + 0.01]), by="arm")) == []
    uneven = count_groups(days([*weekly, *weekly[::-1]]), by="arm")
    assert (found(uneven), uneven.checks[0].shared) == ([("cluster", "day")], True)


def test_a_difference_that_reverses_within_a_column(count_groups):
    # Kidney stones, from Charig et al. (1986).
    stones = {
        "treatment": ["open", "open", "keyhole", "keyhole"],
        "stone": ["small", "large"] * 2,
        "events": [81, 192, 234, 55],
        "trials": [87, 263, 270, 80],
    }
    assert found(count_groups(stones, by="treatment")) == [("within", "stone")]
    assert found(count(stones, by="treatment")) == []
    erased = stones | {"events": [90, 150, 270, 50], "trials": [100, 300, 300, 100]}
    assert found(count_groups(erased, by="treatment")) == [("within", "stone")]
    assert found(count_groups(stones | {"events": [60, 120, 234, 55]}, by="treatment")) == []
    for trials, signs_found in ((3, [("within", "stone")]), (300, [])):
        lone = pl.DataFrame(
            [("keyhole", "odd", 2 * trials // 3 + trials // 4, trials)], [*stones], orient="row"
        )
        rows = pl.concat([pl.DataFrame(stones), lone])
        assert found(count_groups(rows, by="treatment")) == signs_found


def test_honest_logs_give_a_sign_less_than_once_in_a_hundred(rng, count_groups):
    alarms = 0
    for number in range(120):
        size = 400
        rows = {
            "id": np.arange(size),
            "user_id": rng.integers(size // 2, size=size),
            "day": np.arange(size) // 20,
            "rig": np.arange(size) % 5,
            "region": rng.integers(6, size=size),
            "arm": rng.integers(2, size=size),
            "ok": rng.random(size) < rng.choice([0.03, 0.4]),
        }
        counts = (
            count_groups(rows, outcome="ok", by="arm") if number % 2 else count(rows, outcome="ok")
        )
        alarms += bool(counts.checks)
    assert alarms <= 1


@pytest.mark.parametrize(("units", "size", "rate"), [(5, 1000, 0.3), (200, 3, 0.02), (30, 8, 0.5)])
def test_the_test_of_spread_keeps_its_level(rng, units, size, rate):
    trials, cell = np.full(units, float(size)), np.zeros(units, int)
    draws = rng.binomial(size, rate, (3000, units)).astype(float)
    chances = np.array([chance_of_spread(each, trials, cell) for each in draws])
    assert 0.001 < (chances < 0.01).mean() < 0.016


def test_the_test_of_differences_is_a_chi_square_on_them():
    events, trials = np.array([[100.0, 140], [140, 100], [120, 120]]), np.full((3, 2), 1000.0)
    statistic = 2 * 0.04**2 / (0.12 * 0.88 * 2 / 1000)
    assert chance_of_uneven_difference(events, trials) == pytest.approx(
        stats.chi2.sf(statistic, 2), rel=0.02
    )


def test_rare_events_in_lopsided_units_do_not_look_like_an_uneven_difference(rng):
    trials = np.tile([2.0, 60.0], (40, 1))
    draws = rng.binomial(trials.astype(int), 0.02, (2000, 40, 2))
    assert np.mean([chance_of_uneven_difference(each, trials) < 0.005 for each in draws]) < 0.012


def test_what_names_suggest():
    assert all(map(names_an_id, ["user_id", "questionID", "Card No", "q", "task_name", "ID"]))
    assert not any(map(names_an_id, ["paid", "valid", "user_age", "region", "", "7"]))
    assert all(map(names_a_counter, ["Day", "order_date", "run_id", "epoch"]))
    assert all(map(names_a_weight, ["weight", "sample_weight", "SamplingWeight", "pweight", "wt"]))
    assert all(map(names_a_weight, ["w", "inverse_probability_weight", "audit_wt", "weight_final"]))
    assert not any(map(names_a_weight, ["weight_kg", "birth_weight", "weighted"]))
