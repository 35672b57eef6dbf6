"""Each limit of the designs and comparisons: just inside it, and just past it."""

import duckdb
import narwhals.stable.v2 as nw
import numpy as np
import polars as pl
import pytest
from running import words

import howsure as hs
from howsure.data.counting.sampling import first_rows, signs
from howsure.data.counting.sampling.rows import TrialRows
from howsure.decision.designs import pair_design


def found(result):
    return [(each.option, each.column) for each in result.checks]


def in_database(columns):
    return duckdb.from_arrow(pl.DataFrame(columns).to_arrow())


@pytest.mark.parametrize(("photos", "expected"), [(50_000, [("item", "photo")]), (100_000, [])])
def test_a_column_of_no_known_name_is_judged_by_its_first_100_000_rows(photos, expected):
    photo = np.arange(2 * photos) % photos
    assert found(hs.count({"photo": photo, "ok": photo % 2}, outcome="ok")) == expected


def test_only_a_few_signs_of_each_kind_are_checked():
    row = np.arange(60)
    weights = dict.fromkeys(["weight", "wt", "wgt", "w"], 1 + row % 7)
    items = dict.fromkeys(["q", "task", "prompt", "problem"], row // 3)
    log = pl.DataFrame(weights | items | {"old": row % 2, "new": row // 30})
    options = [option for option, _ in found(hs.count(log, outcome="old"))]
    assert options == ["weight"] * 3 + ["item"] * 3
    options = [option for option, _ in found(hs.compare(log, outcome=["old", "new"]))]
    assert options == ["weight"] * 2 + ["paired"] * 2


def test_three_columns_at_most_name_the_rows_that_were_summed(notes):
    labels = np.array([*"xy"])[np.indices((2, 2, 2, 2)).reshape(4, -1)]
    rows = dict(zip("abcd", labels, strict=True)) | {"events": [5] * 16, "trials": [50] * 16}
    assert notes(rows)["summed"] == "Summed 16 rows over 'a' and 'b' and 'c'."


def test_a_database_may_hold_a_thousand_numbers_as_text(monkeypatch, refusal):
    def log(size):
        return in_database({"w": [str(i + 1) for i in range(size)], "ok": [1] + [0] * (size - 1)})

    sizes, coalesce = [], nw.coalesce
    monkeypatch.setattr(nw, "coalesce", lambda *cases: sizes.append(len(cases)) or coalesce(*cases))
    counts = hs.count(log(1000), outcome="ok", weight="w")
    assert counts.effective.observed[0] == pytest.approx(1 / 500_500)
    # SQLite refuses a function of over 127 arguments.
    assert max(sizes) <= 127
    assert "numeric type" in refusal(log(1001), outcome="ok", weight="w")
    assert "add --independent" in refusal(log(1001), outcome="ok")
    assert found(hs.count(log(1001), outcome="ok", independent=True)) == []


@pytest.mark.parametrize(("inside", "past"), [(1e60, 1.1e60), (1.1e-60, 0.9e-60)])
def test_the_square_of_a_weight_stays_finite(refusal, inside, past):
    counts = hs.count({"ok": [1, 0], "w": [inside] * 2}, outcome="ok", weight="w")
    assert counts.effective.trials[0] == pytest.approx(2)
    rows = {"ok": [1, 0], "w": [inside, past]}
    assert "not a number that can be used" in refusal(rows, outcome="ok", weight="w")


def test_an_item_has_up_to_a_million_tries(refusal):
    rows = {"q": ["a", "b"], "events": [0, 10**6], "trials": [10**6] * 2}
    assert hs.count(rows, item="q", any_of=2).effective.observed[0] == pytest.approx(0.5)
    rows["trials"] = [10**6, 10**6 + 1]
    assert "'b' in 'q' has 1,000,001 tries" in refusal(rows, item="q", any_of=2)


def reversing(groups=2, labels=2):
    """Group 0 leads under every label, but has more of the hard ones."""
    group, label = np.indices((groups, labels)).reshape(2, -1)
    is_first, is_hard = group == 0, label % 2 == 0
    trials = np.where(is_first == is_hard, 90, 10)
    tenths = np.where(is_hard, 2, 7) + is_first
    return pl.DataFrame(
        {"arm": group, "kind": label, "events": trials * tenths // 10, "trials": trials}
    )


@pytest.mark.parametrize("many", ["groups", "labels"])
@pytest.mark.parametrize("size", [100, 101])
def test_a_reversal_is_looked_for_among_a_hundred_groups_or_labels(count_groups, many, size):
    counts = count_groups(reversing(**{many: size}), by="arm")
    assert (("within", "kind") in found(counts)) == (size == 100)


def test_a_log_sorted_by_group_is_added_up_by_only_so_many_labels(monkeypatch, count_groups):
    monkeypatch.setattr(first_rows, "SAMPLE_ROWS", 50)
    rows, asked, collect = reversing(labels=100), [], TrialRows.collect

    def noted(self, query, names=()):
        asked.append([each.name for each in names])
        return collect(self, query, names)

    monkeypatch.setattr(TrialRows, "collect", noted)
    others = {
        name: pl.int_range(200) % size for name, size in zip("abc", (40, 45, 50), strict=True)
    }
    log = rows.select("arm", **others, kind=pl.col("kind") % 2, events="events", trials="trials")
    assert ("within", "kind") in found(count_groups(log, by="arm"))
    assert asked == [["kind", "a", "b"]]
    # A column that is constant at the top may turn out to have a value for every row.
    monkeypatch.setattr(signs, "_MAX_COMBINATIONS", 100)
    log = log.drop(*others).with_columns(late=pl.int_range(200).clip(50))
    assert ("within", "kind") not in found(count_groups(log, by="arm"))


def test_a_thousand_systems_can_be_paired(refusal):
    def log(systems):
        system, item = np.indices((systems, 2)).reshape(2, -1)
        return pl.DataFrame({"model": system, "q": item, "ok": item})

    options = {"outcome": "ok", "by": "model", "paired": "q"}
    assert len(hs.compare(log(1000), **options).groups) == 1000
    assert "from 2 to 1,000" in refusal(log(1001), hs.compare, **options)


def test_the_thousand_worst_items_are_listed():
    log = pl.select(q=pl.int_range(1001), old=1.0, new=pl.int_range(1001) / 2000)
    result = hs.compare(log, outcome=["old", "new"], paired="q")
    assert [each.item for each in result.worse] == list(map(str, range(1000)))
    assert "the JSON has the worst 1,000" in words(result)


@pytest.mark.parametrize(("won", "says"), [(53, "would just settle it"), (51, "too close to say")])
def test_no_size_is_given_past_25_times_the_items(won, says):
    # z is about 0.49 or 0.30, and 1.645 is 3.3 or 5.5 times that.
    log = pl.DataFrame({"old": [0] * won + [1] * 48, "new": [1] * won + [0] * 48})
    assert says in words(hs.compare(log, outcome=["old", "new"]))


def test_no_paired_plan_is_offered_that_would_be_refused_as_too_large():
    def text(items):
        old = np.arange(items) % 2
        log = pl.DataFrame({"old": old, "new": old ^ (np.arange(items) < items / 2)})
        return words(hs.compare(log, outcome=["old", "new"]))

    assert "size a fresh test" in text(40_000)
    assert "size a fresh test" not in text(100_000)


def test_a_planned_group_has_up_to_a_billion_trials():
    assert hs.plan_compare("10%", trials=10**9).trials == 10**9
    with pytest.raises(hs.InputError, match="1,000,000,000"):
        hs.plan_compare("10%", trials=10**9 + 1)


def test_partial_credit_that_is_all_blank_leaves_nothing(refusal):
    log = pl.DataFrame({"old": [0.5, 1], "new": pl.Series([None, None], dtype=pl.Float64)})
    assert "Every row has a blank 'new'" in refusal(
        log, hs.compare, outcome=["old", "new"], missing="drop"
    )


def test_up_to_a_thousand_columns_of_outcomes_too(refusal):
    log = pl.DataFrame({f"m{i}": [0, 1] for i in range(1001)})
    assert "from 2 to 1,000" in refusal(log, hs.compare, outcome=log.columns)


@pytest.mark.parametrize(("trials", "estimates"), [(20_000, 1), (40, 2)])
def test_a_plan_s_time_is_estimated_for_the_curve_and_again_without_it(
    monkeypatch, trials, estimates
):
    seconds = []
    monkeypatch.setattr(pair_design, "check_seconds", lambda *work: seconds.append(work[0]))
    prior = "robust(beta(3, 7))"
    assert hs.plan_compare(0.3, trials=trials, prior=prior).false_support < 0.1
    assert len(seconds) == estimates
    assert min(seconds) > 0
