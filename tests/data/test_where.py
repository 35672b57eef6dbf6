"""The expected rows are read off the table. Row i has 2**i events, so a sum names its rows."""

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from howsure.data.options import EVENT, WHERE
from howsure.options import InMemory

TABLE = pl.DataFrame(
    {
        "lr": [1e-5, 0.1, 2.5, None],
        "year": [999, 2010, 2011, 2012],
        "day": [date(2024, 1, 5), date(2024, 2, 29), date(2024, 3, 1), None],
        "at": [datetime(2024, 3, day, hour) for day, hour in ((1, 0), (1, 9), (2, 0), (3, 5))],
        "flag": [True, False, True, False],
        "events": [1, 2, 4, 8],
        "trials": [11, 23, 37, 53],
    }
)
KEPT = [
    ({"lr": [1e-5, Decimal("2.50")]}, 1 + 4),
    ({"lr": None}, 8),
    ({"lr": np.nan}, 8),
    ("lr!=0.10", 1 + 4 + 8),
    ("lr>=0.1", 2 + 4),
    (["year>=2010", "day<2024-03-01"], 2),
    ({"day": pd.Timestamp("2024-02-29")}, 2),
    ({"at": np.datetime64("2024-03-01T09:00")}, 2),
    ("at<=2024-03-01", 1 + 2),
    ("at>2024-03-01 08:59", 2 + 4 + 8),
    ({"flag": True, "year": [999.0, 2010]}, 1),
]


@pytest.mark.parametrize(("where", "events"), KEPT)
def test_values_are_compared_in_every_engine(engine, counted, where, events):
    assert counted(engine(TABLE), where=where)[0] == events


@pytest.mark.parametrize(("where", "events"), KEPT)
def test_a_printed_filter_keeps_the_same_rows(counted, where, events):
    assert counted(TABLE, where=WHERE.kind.typed(where))[0] == events


def test_what_cannot_be_typed(counted):
    for where in ({"a=b": 1}, {"a<": 1}, {"a": []}):
        assert isinstance(WHERE.kind.typed(where), InMemory)
    log = {"age<30": ["=y", "n"], "ok": [True, False]}
    assert counted(log, outcome="ok", where=WHERE.kind.typed({"age<30": "=y"})) == (1, 1)
    assert counted([1, 0, 0], event=EVENT.kind.typed(False)) == (2, 3)


def test_narrow_floats_decimals_and_time_zones(counted, refusal):
    narrow = TABLE.with_columns(pl.col("lr").cast(pl.Float32))
    assert counted(narrow, where="lr<=0.1")[0] == 3
    assert counted(TABLE.with_columns(pl.col("lr").cast(pl.Decimal(9, 5))), where="lr=0.1")[0] == 2
    zoned = TABLE.with_columns(pl.col("at").dt.replace_time_zone("Europe/Zurich"))
    assert counted(zoned, where={"at": datetime(2024, 3, 1, 8, tzinfo=UTC)})[0] == 2
    assert counted(zoned, where="at=2024-03-01 09:00")[0] == 2
    assert "has no time zone" in refusal(TABLE, where="at>2024-03-01T09:00Z")


def column(save, *cells):
    rows = (f"{cell};{2**i};{10**i + 1}\n" for i, cell in enumerate(cells))
    return save("x;events;trials\n" + "".join(rows))


@pytest.mark.parametrize(
    ("cells", "where", "events"),
    [
        (("001", "1", "1.0"), "x=1", 2 + 4),
        (("001", "1"), "x=001", 1),
        (("9007199254740993", "9007199254740992"), "x=9007199254740993", 1),
        (("1.1", "1.10"), 'x="1.10"', 2),
        (("0,5", "1.200,5", "NA"), "x>1", 2),
        (("31/01/2024", "01/02/2024"), "x>=2024-02-01", 2),
        (("1", "soon", "3"), ["x>2", "x!=soon"], 4),
    ],
)
def test_cells_as_people_write_them(save, counted, cells, where, events):
    assert counted(column(save, *cells), where=where)[0] == events


@pytest.mark.parametrize(
    ("cells", "where", "says"),
    [
        (("1.1", "1.10"), "x=1.10", "two versions"),
        (("1.9", "1.10"), "x>=1.9", "above or below"),
        (("01/02/2024", "02/01/2024"), "x>=2024-02-01", "two ways"),
        (("1.200", "900"), "x>1000", "two ways"),
        (("1", "soon"), "x>0", "'soon' in 'x' is not a number"),
        (("2024-01-01",), "x>2023", "is not a number"),
    ],
)
def test_cells_in_doubt(save, refusal, cells, where, says):
    assert says in refusal(column(save, *cells), where=where)


def test_nan_is_above_nothing(counted):
    assert counted(TABLE.with_columns(pl.col("lr").fill_null(np.nan)), where="lr>1")[0] == 4


def test_a_misspelt_value_is_asked_about(save, refusal, counted):
    path = save("env,ok\nstaging,1\nlive,0\nlive,1\n")
    for where in ("env!=stagng", ["env=live", "env=stagign"]):
        assert "Did you mean 'staging'?" in refusal(path, outcome="ok", where=where)
    assert counted(path, outcome="ok", where='env!="stagng"') == (2, 3)
    assert counted(path, outcome="ok", where="env!=testing") == (2, 3)
