"""Rows into periods, and the note on summed rows whose rate changed."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

import howsure as hs
from howsure.notes import Severity


def periods(source, **options):
    found = hs.trend(source, order="t", **options).periods
    return [(each.name, each.trials) for each in found]


def log(save, values):
    return save("t;ok\n" + "".join(f"{each};1\n" for each in values.split(",")))


@pytest.mark.parametrize(
    ("values", "per", "expected"),
    [
        ("2024-03-09,2024-01-31,2024-01-01", "month", "2024-01:2 2024-02:0 2024-03:1"),
        ("2024-01-07,2024-01-08,2024-01-01", "week", "2024-01-01:2 2024-01-08:1"),
        ("31/12/2023,13/04/2024", "quarter", "2023-Q4:1 2024-Q1:0 2024-Q2:1"),
        ("20231231,20240102", "day", "2023-12-31:1 2024-01-01:0 2024-01-02:1"),
        ("2024-01-31T23:30:00-05:00,2024-02-01T00:10:00Z", "month", "2024-01:1 2024-02:1"),
        ("2024-01-31 23:30,2024-02-01", "month", "2024-01:1 2024-02:1"),
        ("Jan 2024,Dec 2023,Feb 2024", "year", "2023:1 2024:2"),
        ("June 1965,July 1966", "year", "1965:1 1966:1"),
        ("1704067199,1704067200", "year", "2023:1 2024:1"),
        ("1704067199999,1704067200000", "year", "2023:1 2024:1"),
        ("2021,2023", "year", "2021:1 2022:0 2023:1"),
        ("1957,1960,1958", None, "1957:1 1958:1 1959:0 1960:1"),
        ("10,40,20", None, "10:1 20:1 30:0 40:1"),
        ("7,5000,90001", None, "7:1 5000:1 90001:1"),
        ("202312,202402,202311", None, "202311:1 202312:1 2024-01:0 202402:1"),
        ("2024-02-28,2024-03-01", None, "2024-02-28:1 2024-02-29:0 2024-03-01:1"),
        (
            "2024-01-31,2024-02-29,2024-04-30",
            None,
            "2024-01-31:1 2024-02-29:1 2024-03:0 2024-04-30:1",
        ),
        ("2023-Q4,2024-Q2,2023-Q3", None, "2023-Q3:1 2023-Q4:1 2024-Q1:0 2024-Q2:1"),
        ("2023-W52,2024-W02,2023-W51", None, "2023-W51:1 2023-W52:1 2024-01-01:0 2024-W02:1"),
        ("01/01/2024,01/02/2024,01/03/2024", None, "01/01/2024:1 01/02/2024:1 01/03/2024:1"),
        ("v1.9,v1.10", None, "v1.9:1 v1.10:1"),
        ("9:05,10:00", None, "9:05:1 10:00:1"),
    ],
)
def test_periods_and_their_gaps(save, values, per, expected):
    found = periods(log(save, values), outcome="ok", per=per)
    assert " ".join(f"{name}:{trials}" for name, trials in found) == expected


def test_a_mistyped_year_is_in_the_headline(save):
    r = hs.trend(log(save, "2017-01-05,2018-10-01,2918-10-11"), outcome="ok", order="t", per="year")
    assert "from '2018' to '2918'" in r.view().headline.text


def test_a_row_with_no_trials_keeps_its_place(save):
    assert periods(save("t,events,trials\n1,0,0\n2,1,9\n3,0,0\n")) == [("1", 0), ("2", 9), ("3", 0)]


@pytest.mark.parametrize(
    ("values", "per", "says"),
    [
        ("01/01/2024,01/02/2024", "month", "ambiguous"),
        ("1,2", "day", "--per needs dates"),
        (
            "2024-01-01 10:00,2024-01-01 10:30 or so,soon and not later",
            "day",
            "cannot be put in order",
        ),
        ("1024-01-01,2024-01-01", "day", "limit is 200,000"),
    ],
)
def test_refusals(save, values, per, says):
    with pytest.raises(hs.InputError) as error:
        periods(log(save, values), outcome="ok", per=per)
    assert says in error.value.message


def test_a_log_of_times_is_taken_by_the_day_in_any_engine(engine):
    times = [dt.datetime(2024, 1, 1, 0, 30) + dt.timedelta(minutes=12 * i) for i in range(2400)]
    rows = engine(pl.DataFrame({"t": times, "arm": ["a", "b"] * 1200, "ok": [1, 0, 0] * 800}))
    days = periods(rows, outcome="ok")
    assert (len(days), days[0], days[-1]) == (21, ("2024-01-01", 118), ("2024-01-21", 2))
    assert hs.monitor(rows, outcome="ok", by="arm", order="t").groups[0][1:3] == (400, 1200)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%Y-%m-%dT%H:%M:%S", None])
def test_summing_dated_rows_whose_rate_changed_points_to_trend(form):
    days = pl.datetime_range(dt.date(2024, 1, 1), dt.date(2024, 2, 9), eager=True, interval="1d")
    days = days if form is None else days.dt.to_string(form)
    rng = np.random.default_rng(0)

    def codes(rates, **options):
        rows = pl.DataFrame({"when": days, "events": rng.binomial(2000, rates), "trials": 2000})
        return [note.code for note in hs.decide(rows.reverse(), "p < 9%", **options).notes]

    assert "rate_changed" in codes([0.05] * 30 + [0.02] * 10)
    assert "rate_changed" not in codes([0.05] * 40)
    assert "rate_changed" not in codes(rng.beta(5, 95, 40))


def test_the_note_holds_a_claim_that_the_later_rows_break():
    rows = {"day": range(30), "events": [5] * 27 + [40] * 3, "trials": [1000] * 30}
    (note,) = (each for each in hs.count(rows).notes if each.code == "rate_changed")
    assert note.since == pytest.approx(0.04)
    assert note.beside(0, 0.02).severity is Severity.HOLDS_GATE
    assert note.beside(0, 0.05).severity is Severity.WARNING
