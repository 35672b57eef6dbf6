"""Paired comparisons with repeats, leaderboards, and the plans for them."""

import pickle
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import figures, words
from scipy import stats

import howsure as hs
from howsure.decision.claim import Superiority
from howsure.decision.designs import boundary
from howsure.decision.verdict import SUPPORTED, judge
from howsure.display.blocks import NextStep
from howsure.distributions.dirichlet import PairedDifference
from howsure.models import paired

BOTH = {"outcome": ["old", "new"]}


def items(both, won, lost, neither):
    rows = [(1, 1)] * both + [(0, 1)] * won + [(1, 0)] * lost + [(0, 0)] * neither
    return pl.DataFrame(rows, schema=["old", "new"], orient="row")


def repeated(frame, times, name="q"):
    return pl.concat([frame.with_row_index(name)] * times)


tables = st.tuples(*[st.integers(0, 30)] * 4).filter(sum)


@settings(max_examples=20)
@given(tables, st.integers(2, 5), st.sampled_from([0, -0.05]))
def test_repeats_that_always_agree_add_nothing(table, times, margin):
    once = hs.compare(items(*table), margin=margin, **BOTH)
    again = hs.compare(repeated(items(*table), times), paired="q", margin=margin, **BOTH)
    assert again.contrasts == once.contrasts
    assert again.groups[1].lower == pytest.approx(once.groups[1].lower)


def test_each_system_s_own_rate_is_what_estimate_gives():
    """Items that all pass one try in two are still worth no more than their tries."""
    frame = pl.DataFrame({"q": np.arange(60) // 2, "old": [0, 1] * 30, "new": [1, 1, 1, 0, 0] * 12})
    for group in hs.compare(frame, paired="q", **BOTH).groups:
        alone = hs.estimate(frame, outcome=group.name, item="q")
        assert group.effective == pytest.approx(alone.effective)


def test_partial_credit_is_near_the_paired_t_test():
    """With many items it should match scipy.stats.ttest_rel, and be a little wider."""
    rng = np.random.default_rng(3)
    old = rng.random(3000)
    new = np.clip(old + rng.normal(0.008, 0.3, 3000), 0, 1)
    result = hs.compare(pl.DataFrame({"old": old, "new": new}), **BOTH)
    test, (_, lower, upper) = stats.ttest_rel(new, old), result.contrasts[0].difference
    assert (lower, upper) == pytest.approx(test.confidence_interval(), abs=1e-4)
    assert upper - lower > np.ptp(test.confidence_interval())
    assert result.contrasts[0].won == (new > old).sum()
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


@pytest.mark.parametrize("name", ["question", "text"])
@pytest.mark.parametrize("numbered", [False, True])
def test_rows_that_repeat_an_item_unsaid_do_not_pass(name, numbered):
    frame = repeated(items(8, 2, 0, 2), 5, name)
    frame = frame.with_row_index("id") if numbered else frame
    result = hs.compare(frame, **BOTH)
    assert (result.gate, result.checks[0].probability) == (3, pytest.approx(1 - 0.5**3))
    assert f"--paired {name}" in result.view().headline.text
    assert hs.compare(frame, independent=True, **BOTH).gate == 0


def test_many_small_sets_of_rows_are_checked_as_items_even_beside_a_row_number():
    frame = items(200, 30, 10, 60).sample(fraction=1, shuffle=True, seed=0).with_row_index("id")
    result = hs.compare(frame.with_columns(question=pl.col("id") // 3), **BOTH)
    assert [check.column for check in result.checks] == ["question"]


def test_a_topic_beside_named_items_holds_nothing_back():
    frame = items(200, 30, 10, 60).sample(fraction=1, shuffle=True, seed=0).with_row_index("item")
    result = hs.compare(frame.with_columns(task=pl.col("item") % 10), **BOTH)
    assert (result.gate, result.checks) == (0, ())


def by_model(frame):
    return frame.unpivot(["old", "new"], index=pl.exclude("old", "new"), variable_name="model")


LONG = {"outcome": "value", "by": "model", "control": "old"}


def test_weighted_pairs_are_near_the_weighted_mean_s_standard_error():
    rng = np.random.default_rng(4)
    frame = items(2000, 500, 400, 1100).with_row_index("q")
    once = hs.compare(frame, **BOTH)
    equal = hs.compare(frame.with_columns(w=2.5), weight="w", **BOTH)
    assert equal.contrasts[0].difference == pytest.approx(once.contrasts[0].difference)
    weights, gaps = rng.uniform(0, 5, 4000), (frame["new"] - frame["old"]).to_numpy()
    mean = np.average(gaps, weights=weights)
    error = np.linalg.norm(weights * (gaps - mean)) / weights.sum()
    frame = frame.with_columns(w=weights)
    for result in (
        hs.compare(frame, weight="w", **BOTH),
        hs.compare(pl.concat([frame] * 2), weight="w", paired="q", **BOTH),
        hs.compare(by_model(frame), weight="w", item="q", **LONG),
    ):
        _, *ends = result.contrasts[0].difference
        assert ends == pytest.approx(stats.norm.interval(0.95, mean, error), abs=error / 20)
        new = next(each for each in result.groups if each.name == "new")
        alone = hs.estimate(frame, outcome="new", weight="w")
        assert new.effective == pytest.approx(alone.effective)


def test_a_column_of_weights_beside_pairs_holds_the_gate():
    frame = items(50, 30, 10, 10).with_row_index("q")
    frame = frame.with_columns(weight=1 + 9 * (pl.col("old") > pl.col("new")))
    for data, options in ((frame, BOTH), (by_model(frame), LONG | {"paired": "q"})):
        unsaid, said = (hs.compare(data, weight=each, **options) for each in (None, "weight"))
        assert (unsaid.gate, said.gate, said.checks) == (3, 4, ())
        assert unsaid.checks[0].probability == pytest.approx(said.contrasts[0].probability)
        assert "Add --weight weight" in unsaid.view().headline.text
    assert hs.compare(frame, independent=True, **BOTH).gate == 0


def test_shared_items_take_a_prior_as_clusters_do():
    frame = by_model(repeated(items(20, 9, 3, 8), 3))
    options = LONG | {"prior": "beta(6, 4)"}
    result, clustered = (
        hs.compare(frame, **options, **{each: "q"}) for each in ("item", "cluster")
    )
    assert result.contrasts[0].difference == pytest.approx(clustered.contrasts[0].difference)
    assert (result.paired, result.units) == (False, 40)
    assert "prior_with_shared_items" in [note.code for note in result.notes]


def plan_of(result):
    (step,) = (each for each in result.view().answer if isinstance(each, NextStep))
    return figures(step.call.command().removeprefix("howsure "))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ((80, 9, 5, 10), {}),
        ((80, 5, 9, 10), {}),
        ((80, 5, 9, 10), {"better": "lower"}),
        ((800, 30, 45, 125), {"margin": "-2%"}),
        ((20, 0, 0, 0), {"margin": "-2%"}),
    ],
)
def test_an_undecided_result_links_to_a_paired_plan_that_runs(table, options):
    plan = plan_of(hs.compare(items(*table), **BOTH, **options))
    assert plan["paired"]
    assert plan["operating"][0]["support"] >= 0.8
    assert plan["disagree"] == pytest.approx(
        (table[1] + table[2] + 2) / (sum(table) + 4), abs=0.001
    )


def test_the_items_that_it_asks_for_would_settle_it():
    text = words(hs.compare(items(80, 12, 7, 11), **BOTH))
    more = int(text.split("as it is, about ")[1].split()[0])
    for size, verdict in ((110 + 1.1 * more, "supported"), (110 + 0.7 * more, "undecided")):
        table = (round(each * size / 110) for each in (80, 12, 7, 11))
        assert hs.compare(items(*table), **BOTH).contrasts[0].verdict == verdict


def test_repeats_are_advised_only_where_the_tries_vary():
    steady = hs.compare(repeated(items(80, 12, 7, 11), 3), paired="q", **BOTH)
    assert "More repeats of the same items would not" in words(steady)
    coins = np.random.default_rng(4).integers(0, 2, (2, 600))
    noisy = pl.DataFrame({"old": coins[0], "new": coins[1], "q": np.arange(600) // 2})
    noisy = noisy.with_columns(new=pl.when(pl.col("q") < 6).then(1).otherwise("new"))
    assert "More repeats of the same items would do too" in words(
        hs.compare(noisy, paired="q", **BOTH)
    )


@pytest.mark.parametrize(("margin", "better"), [(0, "higher"), (-0.1, "higher"), (0.05, "lower")])
def test_a_paired_plan_against_every_table(margin, better):
    """The chance of each table is from scipy.stats.multinomial."""
    n, up, down = 25, *((0.3, 0.1) if better == "higher" else (0.1, 0.3))
    every = np.array([(a, b, n - a - b) for a, b in product(range(n + 1), repeat=2) if a + b <= n])
    fit = paired.fit(PairedDifference(*every.T.astype(float)))
    passes = judge(fit, Superiority(margin, better == "higher"), 0.95).verdict == SUPPORTED
    options = {"paired": True, "disagree": 0.4, "margin": margin, "better": better}
    plan = hs.plan_compare(0.5, at=0.5 + up - down, trials=n, **options)
    assert plan.operating[0].support == pytest.approx(
        stats.multinomial(n, [up, down, 0.6]).pmf(every) @ passes, rel=1e-10
    )
    fewest = hs.plan_compare(0.5, at=0.5 + up - down, power=0.8, **options).trials
    for size in (fewest - 1, fewest):
        plan = hs.plan_compare(0.5, at=0.5 + up - down, trials=size, **options)
        assert (plan.operating[0].support >= 0.8) == (size == fewest)


@pytest.mark.parametrize("margin", [-0.01, -0.0003, 0.02])
def test_a_large_paired_plan_interpolates_to_what_the_rule_gives(margin, monkeypatch):
    options = {"paired": True, "disagree": 0.15, "trials": 6000, "margin": margin}
    design = hs.plan_compare(0.7, **options).design
    _, differing, quick = design.boundary
    assert design._from_a_curve(differing) is not None
    monkeypatch.setattr(boundary, "_MIN_INTERPOLATED", 10**9)
    assert (quick == hs.plan_compare(0.7, **options).design.boundary[2]).all()


@pytest.mark.parametrize("options", [{}, {"better": "lower"}, {"paired": True, "disagree": 0.2}])
def test_the_detectable_rate_has_just_the_power(options):
    found = hs.plan_compare(0.3, trials=400, power=0.9, **options)
    plan = hs.plan_compare(0.3, trials=400, at=found.detectable, **options)
    assert plan.operating[0].support == pytest.approx(0.9, abs=1e-10)
    assert plan.detectable is None


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"disagree": None}, "go together"),
        ({"paired": False}, "go together"),
        ({"disagree": 0}, "above 0"),
        ({"at": 0.95}, "must disagree on 15% to 25%"),
        ({"prior": "jeffreys"}, "does not apply"),
        ({"control_trials": 9}, "does not apply"),
        ({"trials": 10**6 + 1}, "1,000,000"),
        ({"trials": 5, "power": 0.8}, "cannot be reached"),
        ({"at": 0.85, "power": 0.8}, "two of"),
    ],
)
def test_paired_plans_that_make_no_sense(options, says):
    with pytest.raises(hs.InputError, match=says):
        hs.plan_compare(0.8, **{"paired": True, "disagree": 0.1, "trials": 100} | options)


def test_a_leaderboard_ranks_and_marks_who_may_be_level():
    counts = {"c": "700/1000", "lucky": "1/1", "a": "900/1000", "b": "890/1000"}
    result = hs.compare(counts, control="best")
    assert (result.control, result.ranking[:3]) == ("a", ("a", "b", "c"))
    assert result.contenders == ("a", "b", "lucky")
    assert result.table["rank"].to_list() == [1, 2, 3, 4]
    assert "b and lucky cannot be told from a" in words(result)
    assert hs.compare(counts, control="best", better="lower").control == "lucky"
    assert not hs.compare(counts | {"best": "1/9"}, control="best").leaderboard
    assert "a and b tie" in words(
        hs.compare({"a": "9/10", "b": "9/10", "c": "0/0"}, control="best")
    )
    for options in ({"margin": 0.01}, {"control_prior": "beta(3, 9)"}, {"split": "1/1/1/1"}):
        with pytest.raises(hs.InputError, match=next(iter(options))):
            hs.compare(counts, control="best", **options)
    with pytest.raises(hs.InputError, match="did best"):
        bool(result)


def test_a_leader_s_luck_rarely_puts_an_equal_system_behind():
    """Held against the luckiest of 20 at a plain 95%, about four in ten would be refuted."""
    rng, behind = np.random.default_rng(0), []
    for _ in range(25):
        frame = pl.from_numpy(rng.random((300, 20)) < 0.6)
        result = hs.compare(frame, outcome=frame.columns, control="best")
        behind.append(1 - len(result.contenders) / 20)
    assert 0 < np.mean(behind) < 0.05


def test_a_blank_beside_partial_credit_is_noted_once():
    rows = {"old": [1, 0, None, 1], "new": [0.5, 1, 0.25, 0]}
    result = hs.compare(pl.DataFrame(rows), outcome=["old", "new"], missing="event")
    assert [note.code for note in result.notes].count("missing") == 1
