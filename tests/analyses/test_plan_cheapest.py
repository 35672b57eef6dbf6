"""`plan --cost-trial`: the cheapest rule for stopping."""

import re
from functools import partial

import numpy as np
import polars as pl
import pytest
from by_brute_force import World
from running import error_from, howsure, words
from scipy import stats

import howsure as hs
from howsure.decision.designs import cheapest, paths


def costing(wrong, missed, trial=1):
    return {"cost_wrong_support": wrong, "cost_missed_support": missed, "cost_trial": trial}


def fraud(data="7/400", cost=5000, **options):
    return hs.plan("p < 2%", data, prior="beta(3, 97)", **costing(cost, cost), **options)


@pytest.mark.parametrize(("batch", "lot"), [(1, None), (8, None), (1, 70), (5, 70)])
@pytest.mark.parametrize("claim", ["p < 30%", "p > 30%"])
def test_against_an_induction_over_every_count(claim, batch, lot):
    prior, is_below = "robust(beta(6, 12))", "<" in claim
    world = World(
        hs.estimate("3/10", prior=prior).posterior.components,
        *((0, 0.3) if is_below else (0.3, 1)),
        lot and ((60, 0, 17) if is_below else (60, 19, 60)),
    )
    cost, actions = world.cheapest([*range(0, 50, batch), 50], (600, 400, 1))
    result = hs.plan(
        claim, "3/10", prior=prior, trials=60, batch=batch, lot=lot, **costing(600, 400)
    )
    assert result.expected_cost == pytest.approx(cost, rel=1e-10)
    fixed = [world.fixed_cost(n, (600, 400, 1)) for n in range(51)]
    assert result.best_fixed == (10 + np.argmin(fixed), pytest.approx(min(fixed)))
    assert result.trials == 60
    for n, support, refute, _ in result.looks:
        accepted, rejected = (3 + np.flatnonzero(actions[n - 10] == each) for each in (1, -1))
        inner, outer = (max, min) if is_below else (min, max)
        assert (support, refute) == (inner(accepted, default=None), outer(rejected, default=None))


@pytest.mark.parametrize("first_horizon", [5, 0.01])
def test_a_longer_horizon_changes_no_row_but_the_last(first_horizon, monkeypatch):
    monkeypatch.setattr(cheapest, "_FIRST_HORIZON", first_horizon)
    monkeypatch.setattr(cheapest, "_USUAL_END", first_horizon)
    found = fraud(cost=1000, at=0.02)
    monkeypatch.setattr(cheapest, "_FIRST_HORIZON", 100)
    longer = fraud(cost=1000, at=0.02, trials=20_000)
    assert found.trials < longer.trials
    assert found.looks[:-1] == longer.looks[: len(found.looks) - 1]
    assert found.looks[-1].refute_at == found.boundary + 1
    assert found.expected_cost == pytest.approx(longer.expected_cost, rel=1e-8)
    assert found.operating[0] == pytest.approx(longer.operating[0], rel=1e-5)


def test_by_simulation_its_cost_is_as_stated_and_no_simpler_rule_beats_it():
    result = hs.plan("p < 20%", prior="beta(2, 8)", **costing(400, 400))
    rng, runs, n = np.random.default_rng(5), 20_000, np.arange(1, result.trials + 1)
    rates = rng.beta(2, 8, runs)
    events = (rng.random((runs, len(n))) < rates[:, None]).cumsum(axis=1, dtype=np.int16)
    chance = stats.beta.cdf(
        0.2, 2 + np.arange(len(n) + 1)[:, None], 8 + n - np.arange(len(n) + 1)[:, None]
    )

    def costs(accept_at, reject_at):
        stops = (events <= accept_at) | (events >= reject_at)
        stops[:, -1] = True
        look = stops.argmax(axis=1)
        accepted = events[np.arange(runs), look] <= accept_at[look]
        return n[look] + 400 * (accepted != (rates < 0.2)), n[look], accepted

    table = result.table
    own = costs(
        table["support_at"].fill_null(-1).to_numpy(), table["refute_at"].fill_null(999).to_numpy()
    )
    stated = result.expected_cost, result.expected_trials, result.assurance
    for simulated, figure in zip(own, stated, strict=True):
        assert simulated.mean() == pytest.approx(figure, abs=3.5 * stats.sem(simulated))
    even = (chance >= 0.5).sum(axis=0) - 1
    rivals = [
        (np.where(n < size, -1, even), np.where(n < size, 999, even + 1))
        for size in (10, result.best_fixed.trials, 60)
    ]
    for tau in (0.7, 0.8, 0.9, 0.95):
        accept_at = np.append((chance >= tau).sum(axis=0)[:-1] - 1, even[-1])
        rivals.append((accept_at, (chance > 1 - tau).sum(axis=0)))
    assert min(costs(*rival)[0].mean() for rival in rivals) > own[0].mean()


def test_the_fraud_example_and_its_later_looks():
    result = fraud()
    assert "a cost of 1,511" in words(result)
    assert "361 more trials, at an expected cost of 1,718" in words(result)
    n, support, refute, _ = result.looks[500]
    statuses = [fraud((y, n)).status for y in (support, support + 1, refute - 1, refute)]
    assert statuses == ["supported", "go_on", "go_on", "refuted"]


@pytest.mark.parametrize(("claim", "prior"), [("p > 90%", "beta(9, 1)"), ("p > 5%", "beta(1, 19)")])
def test_the_printed_table_is_the_rule(claim, prior):
    result = hs.plan(claim, prior=prior, **costing(900, 900, 2))
    (table,) = result.view().figures
    printed = {}
    for span, *cells in table.rows:
        ends = [int(each) for each in span.split(" to ")]
        for n in range(ends[0], ends[-1] + 1):
            counts = [None if cell in ("-", "go on") else int(cell.split()[0]) for cell in cells]
            if "non-events" in table.caption:
                counts = [None if each is None else n - each for each in counts]
            printed[n] = (n, *counts, None)
    assert tuple(printed.values()) == result.looks


def test_the_chart_draws_the_table():
    result = fraud(cost=1000)
    accept, reject, *_ = result.view().charts()[0].layers
    for n, support, refute, _ in result.looks[80:200:7]:
        assert np.interp(n, reject.x, reject.top) == refute - 0.5
        assert support is None or np.interp(n, accept.x, accept.top) == support + 0.5


def test_both_ways_of_following_the_paths_agree(monkeypatch):
    quick = fraud(batch=20, at=[0.01, 0.02]).operating
    monkeypatch.setattr(paths, "_LEAST_PLAIN_LOG", 0)
    assert np.array(fraud(batch=20, at=[0.01, 0.02]).operating) == pytest.approx(np.array(quick))


def test_where_no_trial_pays_it_says_to_stop_now():
    result = hs.plan("p < 2%", "7/400", prior="beta(3, 97)", **costing(90_000, 10_000, 20))
    assert (result.status, result.trials, result.expected_trials) == ("refuted", 400, 400)
    assert result.expected_cost == pytest.approx(10_000 * stats.beta.cdf(0.02, 10, 490))


def test_a_prior_that_the_data_contradict_is_in_the_headline():
    result = hs.plan("p < 2%", "40/400", prior="beta(100, 99900)", **costing(100, 100))
    assert result.status == "supported"
    assert result.view().headline.tone == "warning"


@pytest.mark.parametrize(("claim", "prior"), [("p < 0.1%", "beta(1, 999)"), ("p < 50%", "uniform")])
def test_past_the_limit_it_names_options_that_work(claim, prior, monkeypatch):
    monkeypatch.setattr(cheapest, "MAX_LOOKS", 10_000)
    options = {"prior": prior, **costing(1e6, 1e6)}
    with pytest.raises(hs.InputError, match="past the limit") as refusal:
        hs.plan(claim, **options)
    advised = dict(re.findall(r"--(\w+) (\d+)", refusal.value.message))
    result = hs.plan(claim, **options, **advised)
    assert result.expected_cost < result.best_fixed.expected_cost


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("", "neither a prior nor data"),
        ("7/400 --looks 500,600", "--looks does not go with --cost-trial"),
        ("7/400 --tau 0.9", "--tau does not go with"),
        ("7/400 --trials 300", "sizes are totals"),
        ("7/400 --at " + ",".join(["1%"] * 1000), "can be followed at"),
    ],
    ids=lambda each: each[:20],
)
def test_refusals(options, says):
    costs = "--cost-wrong-support 2e4 --cost-missed-support 2e4 --cost-trial 1"
    assert says in error_from(f"plan --claim 'p < 2%' {costs} {options}")
    assert "needs both" in howsure("plan 7/400 --claim 'p < 2%' --cost-trial 1").err


@pytest.mark.parametrize("limit", ["induction", "paths"])
def test_work_that_was_not_foreseen_is_refused_too(limit, monkeypatch):
    if limit == "paths":
        monkeypatch.setattr(cheapest, "_LEEWAY", 1e-6)
    else:
        monkeypatch.setattr(cheapest, "induct", partial(cheapest.induct, max_work=1000))
    with pytest.raises(hs.InputError, match="past the limit"):
        fraud()


@pytest.mark.parametrize(
    ("claim", "data", "flat"), [("p < 2%", "0/1", "refuted"), ("p > 2%", "0/3", "supported")]
)
def test_the_default_prior_may_not_decide_now(claim, data, flat):
    r = hs.plan(claim, data, **costing(100, 100, 9))
    assert (r.status, r.boundary, r.false_support) == ("undecided", None, 0)
    assert words(r).startswith("Undecided")
    assert hs.plan(claim, data, prior="uniform", **costing(100, 100, 9)).status == flat
    assert hs.plan("p < 2%", "30/100", **costing(100, 100, 9)).status == "refuted"


@pytest.mark.parametrize("lot", [None, 150])
@pytest.mark.parametrize("claim", ["p < 10%", "p > 10%"])
def test_nor_at_any_later_look(claim, lot):
    """It stops where the flat prior's rule does, but with a verdict only where `decide` agrees."""
    options = {"trials": 60, "lot": lot, **costing(500, 500)}
    r, flat = (hs.plan(claim, "3/30", prior=prior, **options) for prior in (None, "uniform"))
    assert (r.expected_cost, r.expected_trials) == (flat.expected_cost, flat.expected_trials)
    assert r.table["undecided_at"].to_list() == list(r.undecided_at)
    assert any(r.undecided_at)
    for look, stops, neither in zip(r.looks, flat.looks, r.undecided_at, strict=True):
        counts = {look.support_at: "supported", look.refute_at: "refuted", neither: "undecided"}
        assert {stops.support_at, stops.refute_at} <= {None, *counts}
        for events in counts.keys() - {None}:
            decision = hs.decide((events, look.trials), claim, tau=0.5, lot=lot)
            assert decision.verdict == counts[events]
    # Only a stop that accepts is a false pass, and the flat prior leans towards a high rate.
    assert (r.false_support < flat.false_support - 1e-9) == (">" in claim)
    assert r.view().figures[0].columns[-1] == "Undecided"


def test_a_column_that_would_change_little_is_no_reason_to_refuse():
    rows = {"weight": [60 + i % 30 for i in range(90)], "bad": [i % 9 == 0 for i in range(90)]}
    assert hs.count(rows, outcome="bad").checks
    assert hs.plan("p < 30%", rows, outcome="bad", allow=30).trials > 90


def test_rows_that_are_not_independent_are_refused():
    users = np.arange(3000) // 50
    rows = pl.DataFrame({"user_id": users, "bad": users % 6 == 0})
    for data, reading in (
        (rows, {"outcome": "bad"}),
        (hs.count(rows, outcome="bad", cluster="user_id"), {}),
    ):
        with pytest.raises(hs.InputError, match=r"'user_id'.* type the counts: 500/3000"):
            hs.plan("p < 19%", data, **reading, **costing(100, 100))
