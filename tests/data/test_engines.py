"""Each engine for real, against counts read off the small table below."""

import datetime
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from howsure.analyses.compare import compare
from howsure.analyses.score.function import score
from howsure.data.counting.count import count
from howsure.data.counting.over_time.stream import count_in_order

LOG = pl.DataFrame(
    {
        "shop.name": ["001", "001", "NA", None, "NA", "001 "],
        "fraud": [True, False, False, True, False, True],
        "late": [1.0, 0.0, None, 1.0, 1.0, 0.0],
        "result": ["ok", "BAD", "ok", "bad", "ok", "ok"],
        "day": [datetime.date(2024, 1, day) for day in (3, 1, 2, 2, 10, 1)],
        "year": [2023, 2024, 2024, 2024, 2024, 2024],
    }
)
COUNTS = pl.DataFrame(
    {"site": ["a", "b", "a", "Total"], "events": [1, 2, 3, 6], "trials": [10, 20, 30, 60]}
)


def test_outcomes(engine, counted, refusal):
    log = engine(LOG)
    assert counted(log, outcome="fraud", by="shop.name") == {
        "": (1, 1),
        "001": (2, 3),
        "NA": (0, 2),
    }
    assert counted(log, outcome="result", event="bad", where="year=2024") == (2, 5)
    assert counted(log, outcome="late", missing="drop", where="day!=2024-01-01") == (3, 3)
    assert "1 row has a blank" in refusal(log, outcome="late")


def test_rows_of_counts(engine, counted, refusal):
    assert counted(engine(COUNTS), by="site") == {"a": (4, 40), "b": (2, 20)}
    hidden_by_the_sum = COUNTS.head(3).with_columns(events=pl.Series([11, 2, 3]))
    assert "11 events in 10 trials" in refusal(engine(hidden_by_the_sum))


def test_order_and_pairs(engine):
    log = engine(LOG)
    looks = count_in_order(log, outcome="fraud", order="day")
    assert (looks.events.tolist(), looks.trials.tolist()) == ([1, 1, 1, 0], [2, 2, 1, 1])
    assert compare(log, outcome=["fraud", "late"], missing="drop").units == 5


def test_scores(engine):
    r = score(engine(LOG), score="late", label="fraud", by="year", where="late!=")
    assert (r.cases, r.positives, r.observed_error) == (5, 3, 0.4)
    assert [each.cases for each in r.segments] == [1, 4]
    assert r.table.columns[:2] == ["shop.name", "fraud"]


def test_only_counts_leave_the_engine(monkeypatch, counted, refusal):
    import duckdb

    from howsure.data.readers.frames import engines

    # The checks on the rows take this many, however long the table is.
    monkeypatch.setattr("howsure.data.counting.sampling.first_rows.SAMPLE_ROWS", 4)
    fetched, fetch = [], engines._collect
    monkeypatch.setattr(
        engines, "_collect", lambda frame: fetched.append(fetch(frame)) or fetched[-1]
    )
    rows = duckdb.sql(
        "select 'id' || i as id, i % 2 as s, i % 4 = 0 as ok, 1 as events, i + 1 as trials "
        "from range(20000) t(i)"
    )
    assert counted(rows, outcome="ok", by="s") == {"0": (5000, 10_000), "1": (0, 10_000)}
    assert counted(rows, by="s") == {"0": (10_000, 10**8), "1": (10_000, 10**8 + 10_000)}
    assert counted(rows, outcome="ok", where="trials>10000") == (2500, 10_000)
    for design in ({"cluster": "id"}, {"item": "id", "all_of": 1}, {"weight": "trials"}):
        assert counted(rows, outcome="ok", by="s", **design)["0"] == (5000, 10_000)
    assert max(map(len, fetched)) <= 4
    assert "--order" in refusal(rows, count_in_order, outcome="ok")
    assert "--by" in refusal(rows, each_row=True)


def test_pandas_as_it_comes(counted, refusal):
    frame = pd.DataFrame(
        {
            0: [1, "yes", False, None, float("nan"), pd.NA],
            "year": [2024.0, 2024.0, None, 2025.0, 2025.0, 2025.0],
            "kind": pd.Categorical(list("aabbbb"), categories=list("abc")),
            "ok": pd.array([True, False, None, True, True, True], dtype="boolean"),
            "month": pd.period_range("2024-01", periods=2, freq="M").repeat(3),
            "band": pd.cut([1, 1, 1, 1, 1, 5], [0, 2, 9]),
            "tags": [["a"]] * 6,
            "when": pd.to_datetime(["2024-01-01"] * 6),
        },
        index=[5, 5, 3, 2, 1, 0],
    )
    assert counted(frame, outcome=0, missing="drop") == (2, 3)
    assert counted(frame[0], missing="drop") == (2, 3)
    options = {"outcome": "ok", "missing": "non-event"}
    assert counted(frame, by="year", **options) == {"": (0, 1), "2024": (1, 2), "2025": (3, 3)}
    assert counted(frame, by="kind", **options) == {"a": (1, 2), "b": (3, 4)}
    assert counted(frame, by="when", **options) == {"2024-01-01": (4, 6)}
    assert counted(frame, by="month", **options) == {"2024-01": (1, 3), "2024-02": (3, 3)}
    assert counted(frame, by="band", **options) == {"(0, 2]": (3, 5), "(2, 9]": (1, 1)}
    assert count(frame["ok"], missing="drop").origin.name == "pandas Series"
    assert "2 columns named" in refusal(pd.concat([frame, frame], axis=1), outcome="ok")
    assert "no rows" in refusal(frame.head(0), outcome="ok")
    assert "--sheet" in refusal(frame, outcome="ok", sheet="a")


def test_a_pandas_index_is_a_column(counted):
    counts = COUNTS.head(3).to_pandas()
    pivot = counts.pivot_table(index="site", aggfunc="sum", margins=True)
    assert counted(pivot, by="site") == {"a": (4, 40), "b": (2, 20)}
    numbers = counts[["events", "trials"]].copy()
    numbers.loc["Total"] = numbers.sum()
    assert counted(numbers) == (6, 60)
    assert list(numbers.columns) == ["events", "trials"]
    log = pd.DataFrame({"ok": [1, 0]}, pd.to_datetime(["2024-02-01", "2024-01-01"]).rename("day"))
    assert count_in_order(log, outcome="ok", order="day").events.tolist() == [0, 1]


def test_an_ordered_categorical_keeps_its_order():
    stage = pd.Categorical(["late", "start", "mid"], ["start", "mid", "late"], ordered=True)
    log = pd.DataFrame({"stage": stage, "events": [2, 0, 1], "trials": 9})
    assert count_in_order(log, order="stage").events.tolist() == [0, 1, 2]


def test_the_repeated_hour_is_two_segments(counted):
    hours = pd.date_range("2024-10-27", periods=4, freq="h", tz="Europe/Zurich")
    assert list(counted(pd.DataFrame({"t": hours, "ok": 1}), outcome="ok", by="t")) == [
        "2024-10-27",
        "2024-10-27 01:00:00",
        "2024-10-27 02:00:00+01:00",
        "2024-10-27 02:00:00+02:00",
    ]


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pa.table])
@pytest.mark.parametrize("zone", ["+05:30", "-03:30"])
def test_a_time_zone_that_is_an_offset(counted, convert, zone):
    times = pd.to_datetime([f"2024-01-0{day}T00:15{zone}" for day in (2, 1, 3)])
    frame = convert(pd.DataFrame({"t": times, "events": [1, 0, 5], "trials": 9, "p": 0.5}))
    assert counted(frame) == (6, 27)
    assert next(iter(counted(frame, by="t"))) == f"2024-01-01 00:15:00{zone}"
    assert count_in_order(frame, order="t").events.tolist() == [0, 1, 5]
    assert counted(frame, where={"t": times[0].tz_convert("UTC")}) == (1, 9)
    assert counted(frame, where="t>=2024-01-02") == (6, 18)
    assert score(frame, score="p").table.height == 3


def test_repeated_names_matter_only_if_used(counted):
    import duckdb

    for frame in (
        pd.DataFrame([["a", "b", 1]], columns=["x", "x", "ok"]),
        pa.table([["a"], ["b"], [1]], names=["x", "x", "ok"]),
        duckdb.sql("select 'a' as x, 'b' as x, 1 as ok"),
    ):
        assert counted(frame, outcome="ok") == (1, 1)


def test_arrow_dictionaries_that_differ(counted):
    parts = [pa.array(names).dictionary_encode() for names in (["a", "b"], ["b", "c"])]
    table = pa.table({"s": pa.chunked_array(parts), "ok": [1, 0, 1, 1]})
    assert counted(table, outcome="ok", by="s") == {"a": (1, 1), "b": (1, 2), "c": (1, 1)}


def test_segments_named_by_uuid_or_period(counted):
    import duckdb

    name = uuid.UUID(int=7)
    periods = pd.DataFrame({"s": pd.period_range("2024-01", periods=1, freq="M"), "ok": 1})
    for frame, expected in (
        (pd.DataFrame({"s": [name], "ok": 1}), name),
        (pa.table({"s": pa.array([name.bytes], pa.uuid()), "ok": [1]}), name),
        (duckdb.sql(f"select '{name}'::uuid as s, 1 as ok"), name),
        (periods, "2024-01"),
        (pa.table(periods), "2024-01"),
    ):
        assert counted(frame, outcome="ok", by="s") == {str(expected): (1, 1)}


def test_sqlite_text_is_not_bent_to_the_declared_type(counted, refusal):
    database = pytest.importorskip("ibis").sqlite.connect()
    database.con.executescript(
        "create table t (flag boolean, ok integer, events integer, trials integer);"
        "insert into t values ('false', 1, 1, 5), ('true', 'n/a', 'n/a', 5), (0, 0, 2, 5);"
    )
    table = database.table("t")
    assert counted(table, outcome="flag") == (1, 3)
    assert "1 row has a blank" in refusal(table, outcome="ok")
    assert counted(table, missing="drop") == (3, 10)
    assert counted(table, outcome="ok", where={"flag": False}) == (1, 2)


def test_an_average_at_the_end_of_a_long_pandas_frame_is_no_trial(counted):
    names, scores = [*"ab"] * 125_000 + ["Average"], [0.25, 0.75] * 125_000 + [0.5]
    rows = pl.DataFrame({"name": names, "score": scores}).to_pandas()
    assert counted(rows, outcome="score", item="name") == (125_000, 250_000)
