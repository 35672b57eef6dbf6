"""Signs that the first rows of a long log, or the first columns of a wide one, do not show."""

import duckdb
import numpy as np
import polars as pl
import pytest

import howsure as hs
from howsure.data.counting.comparing import signs as paired_signs
from howsure.data.counting.sampling import first_rows
from howsure.data.counting.sampling.library import InPolars
from howsure.data.counting.sampling.signs import occur_evenly

TOP = 100
ROW = np.arange(1000)


@pytest.fixture(autouse=True)
def short_top(monkeypatch):
    for module in (first_rows, paired_signs):
        monkeypatch.setattr(module, "SAMPLE_ROWS", TOP)
    monkeypatch.setattr(first_rows, "_FOLLOWED_VALUES", 50)


@pytest.fixture(params=["frame", "file", "database"])
def stored(request, tmp_path):
    def store(columns):
        frame = pl.DataFrame(columns)
        if request.param == "file":
            frame.write_csv(tmp_path / "log.csv")
            return tmp_path / "log.csv"
        return frame if request.param == "frame" else duckdb.from_arrow(frame.to_arrow())

    return store


def found(result):
    return [(each.option, each.column) for each in result.checks]


def outcomes(units):
    """Each unit always passes or always fails."""
    return {"ok": units % 3 == 0, "new": units % 4 == 0}


@pytest.mark.parametrize(
    ("name", "units", "beside"),
    [
        ("question", ROW % 200, {}),
        ("device_id", ROW % 200, {"event_id": ROW}),
        ("id", ROW % 200, {"epoch": ROW // 200}),
        ("batch_id", ROW // 50, {}),
        ("batch_id", ROW // 125, {}),
    ],
)
def test_an_id_is_followed_past_the_first_rows(stored, name, units, beside):
    log = stored({name: [f" u{each}" for each in units], **beside, **outcomes(units)})
    counts = hs.count(log, outcome="ok")
    assert found(counts) == [("item", name)]
    assert counts.checks[0].trials[0] == pytest.approx(len(set(units)))
    assert found(hs.compare(log, outcome=["ok", "new"])) == [("paired", name)]
    assert found(hs.compare(log, outcome=["ok", "new"], independent=True)) == []


def test_every_engine_follows_ids_and_weights(engine):
    ids = {"user_id": [f"u{each}" for each in ROW % 200], "batch": ROW // 50}
    log = engine(pl.DataFrame(ids | {"weight": 1.5 + ROW // 500, "ok": ROW % 200 % 3 // 2}))
    expected = [("weight", "weight"), ("item", "user_id"), ("item", "batch")]
    assert found(hs.count(log, outcome="ok")) == expected


def test_users_who_come_back_each_day_hold_the_gate():
    log = {"user_id": ROW % 200, **outcomes(ROW % 200)}
    assert hs.decide(log, "p < 37%", outcome="ok", independent=True).passed
    assert not hs.decide(log, "p < 37%", outcome="ok").passed


def test_in_a_log_that_is_sorted_by_group_and_then_by_day():
    users = ROW % 125 + 125 * (ROW // 500)
    log = pl.DataFrame({"arm": ROW // 500, "user_id": users, **outcomes(users)})
    assert found(hs.compare(log, outcome="ok", by="arm")) == [("item", "user_id")]


def test_weights_that_change_only_after_the_first_rows(stored):
    log = stored({"weight": 1 + ROW // 500, **outcomes(ROW)})
    assert found(hs.count(log, outcome="ok")) == [("weight", "weight")]
    assert found(hs.compare(log, outcome=["ok", "new"])) == [("weight", "weight")]
    assert found(hs.count(log, outcome="ok", where="weight=1")) == []


def test_ids_that_never_repeat_or_never_change_are_no_sign(stored):
    log = stored({"user_id": ROW, "account_id": 0 * ROW, "weight": 0 * ROW + 1, **outcomes(ROW)})
    assert found(hs.count(log, outcome="ok")) == []
    assert found(hs.compare(log, outcome=["ok", "new"])) == []


def test_few_ids_are_followed_and_never_that_of_the_row_itself(monkeypatch):
    followed, among = [], InPolars.among

    def noted(self, rows, column, names):
        followed.append((column.name, len(names)))
        return among(self, rows, column, names)

    monkeypatch.setattr(InPolars, "among", noted)
    names = "id", "order_id", "cart_id", "page_id", "token_id", "user_id"
    hs.count(dict.fromkeys(names, ROW) | outcomes(ROW), outcome="ok")
    assert followed == [("cart_id", 50), ("page_id", 50), ("user_id", 50)]


def test_only_so_many_values_of_a_followed_id_come_back():
    units = np.maximum(ROW - TOP, 0) // 2
    rows = first_rows.by_id(pl.LazyFrame({"id": units}), ["id"], size=pl.len()).collect()
    assert rows["id"].to_list() == list(range(TOP))


def test_huge_units_take_no_memory():
    assert occur_evenly(pl.Series([10**12] * 5), is_cut=False)


@pytest.mark.parametrize(
    ("before", "count", "name", "is_found"),
    [
        ("x{}", 29, "photo", True),
        ("x{}", 30, "photo", False),
        ("x{}", 200, "user_id", True),
        ("part{}_id", 99, "user_id", True),
        ("part{}_id", 100, "user_id", False),
    ],
)
def test_how_many_columns_are_looked_at(before, count, name, is_found):
    rows = ROW[:80]
    others = {before.format(i): rows for i in range(count)}
    log = others | {name: rows // 4, "ok": rows // 4 % 2}
    assert found(hs.count(log, outcome="ok")) == [("item", name)] * is_found
