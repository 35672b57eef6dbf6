"""Every design gives the same figures wherever the rows are."""

import duckdb
import numpy as np
import polars as pl
import pytest


def make_log(size=240):
    rng = np.random.default_rng(3)
    user = np.arange(size) // 8
    ok = rng.random(size) < rng.beta(2, 2, size)[user]
    return pl.DataFrame(
        {
            "arm": np.where(np.arange(size) % 2, "b", " a"),
            "user": [f"u{each}" for each in user],
            "day": user % 6,
            "band": np.where(rng.random(size) < 0.4, "high", "low"),
            "site": rng.choice(["x", "y", "z"], size, p=[0.9, 0.05, 0.05]),
            "ok": np.where(ok, "pass", "fail"),
            "share": rng.integers(0, 5, size) / 4,
            "amount": rng.integers(1, 90, size) / 2,
            "checked": rng.random(size) < 0.6,
            "flipped": rng.random(size) < 0.1,
            "seen": rng.integers(0, 9, size),
            "tried": rng.integers(9, 20, size),
        }
    ).with_columns(
        human=pl.when("checked").then(
            pl.when(pl.col("flipped") ^ (pl.col("ok") == "pass"))
            .then(pl.lit("pass"))
            .otherwise(pl.lit("fail"))
        ),
        size=pl.when(pl.col("band") == "high").then(500).otherwise(9000),
        amount_text=pl.col("amount").cast(pl.String),
    )


LOG = make_log()
PASS = {"outcome": "ok", "event": "pass"}
DESIGNS = [
    {"outcome": "share", "item": "user", "by": "arm", "weight": "amount"},
    PASS | {"item": "user", "any_of": 2, "cluster": "day"},
    PASS | {"cluster": "day", "by": "arm", "where": ["site!=z", "seen>0"]},
    PASS | {"weight": "amount_text", "where": ["day=1", "day=2"]},
    PASS | {"strata": "band", "size": "size", "by": "arm"},
    PASS | {"truth": "human", "cluster": "user"},
    {"events": "seen", "trials": "tried", "by": "arm", "within": "band"},
    {"events": "seen", "non_events": "tried", "cluster": "user"},
]


def figures(effective):
    return [*effective.events, *effective.trials, *effective.observed]


def test_each_design_runs_in_each_engine(engine, count_groups):
    table = engine(LOG)
    # Spark takes seconds over each, so it gets those that between them use every kind of query.
    for options in DESIGNS[1:3] if hasattr(table, "sparkSession") else DESIGNS:
        got, want = (count_groups(each, **options) for each in (table, LOG))
        assert got == want
        assert figures(got.effective) == pytest.approx(figures(want.effective), rel=1e-9), options


def test_the_checks_run_in_each_engine(engine, count_groups):
    log = LOG.select("user", "ok", wt="amount")
    got, want = (count_groups(each, **PASS).checks for each in (engine(log), log))
    assert [(each.option, each.column) for each in got] == [("weight", "wt"), ("item", "user")]
    for one, other in zip(got, want, strict=True):
        assert figures(one) == pytest.approx(figures(other))


def test_a_database_s_lists_name_no_cluster(refusal):
    rows = duckdb.sql("select [i % 3] as tags, i % 2 as ok from range(9) t(i)")
    assert "holds lists or objects" in refusal(rows, outcome="ok", cluster="tags")
