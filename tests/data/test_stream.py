import polars as pl
import pytest

from howsure.data.counting.over_time.order import natural_order
from howsure.data.counting.over_time.stream import count_in_order


def looks(source, **options):
    counts = count_in_order(source, **options)
    return list(zip(counts.events.tolist(), counts.trials.tolist(), strict=True))


def test_rows_keep_the_order_of_the_file(save):
    path = save("s,ok\na,1\nb,0\na,\n\na,0\n")
    assert looks(path, outcome="ok", missing="drop") == [(1, 1), (0, 1), (0, 1)]
    assert looks(path, outcome="ok", missing="event", where="s=a") == [(1, 1), (1, 1), (0, 1)]
    assert looks(save("day,events,trials\nb,2,9\na,1,5\nTotal,3,14\n")) == [(2, 9), (1, 5)]
    assert looks([0, 1]) == [(0, 1), (1, 1)]


RISING = [
    ("9", "10", "100"),
    ("-1.5", "0.25", "1e3"),
    ("0,5", "1,25", "10"),
    ("999", "1,000", "1,000,000"),
    ("1700000000000000001", "1700000000000000002", "1700000000000000003"),
    ("2023-12-31", "2024-01-02 09:00", "2024-01-02 10:00:00.5"),
    ("2024-01-02T09:00:00", "2024-01-02T10:00:00", "2024-01-10T08:00:00"),
    ("2024-01-02T12:00:00+05:00", "2024-01-02T08:00:00Z", "2024-01-02T04:00:00-05:00"),
    ("2024-01-02 09:00:00 UTC", "2024-01-02 10:00:00 UTC", "2024-01-03 01:00:00 UTC"),
    ("2024/1/9", "2024/1/10", "2024/10/1"),
    ("02/01/2024", "13/01/2024", "01/02/2024"),
    ("1/2/2024", "1/13/2024", "2/1/2024"),
    ("12/31/23", "1/13/24", "2/1/24"),
    ("02.01.2024", "01.02.2024", "01.03.2024"),
    ("1/13/2024 9:05 AM", "1/13/2024 12:30 PM", "1/13/2024 1:00 PM"),
    ("01/01/2024", "01/02/2024", "01/03/2024"),
    ("31 Jan 2024", "1 February 2024", "1 Apr 2024"),
    ("31-Jan-24", "01-Feb-24", "01-Apr-24"),
    ("Jan 31, 2024", "Feb 1, 2024", "April 1, 2024"),
    ("2023-12", "2024-01", "2024-10"),
    ("Dec 2023", "Jan 2024", "Apr 2024"),
    ("2023-W52", "2024-W9", "2024-W10"),
    ("9:05", "10:00", "10:00:30"),
    ("13/01/24", "14/01/24", "01/02/24"),
    ("Dec-23", "Jan-24", "Feb-24"),
    ("Q4 2023", "Q1 2024", "Q2 2024"),
    ("20240102T090000", "20240102T100000", "20240110T080000"),
    ("2024-01-01 10:00:00,250", "2024-01-01 10:00:00,500", "2024-01-01 10:00:01,000"),
    ("20231231", "20240101", "20240110"),
    ("10.2023", "11.2023", "12.2023"),
    ("v1.8", "v1.9", "v1.10"),
    ("1.9.0", "1.10.0", "2.0.0"),
    ("Mar-05", "Mar-06", "Mar-20"),
    ("lot 9", "lot 10", "lot 11"),
]


@pytest.mark.parametrize("rising", RISING, ids=lambda values: values[0])
def test_values_sort_by_what_they_mean(save, rising):
    path = save("t;events;trials\n" + "".join(f"{rising[i]};{i};9\n" for i in (2, 0, 1)))
    assert looks(path, order="t") == [(0, 9), (1, 9), (2, 9)]


@pytest.mark.parametrize(
    ("values", "says"),
    [
        (("01/02/2024", "02/01/2024"), "'01/02/2024' in 't' (line 2) is ambiguous"),
        (("11.2023", "12.2023", "01.2024"), "ambiguous"),
        (("30.01", "31.01", "01.02"), "ambiguous"),
        (("30012024", "31012024", "01022024"), "ambiguous"),
        (("2024.8", "2024.9", "2024.10"), "ambiguous"),
        (("Jan-30", "Jan-31", "Feb-01"), "ambiguous"),
        (("1.8", "1.9", "1.10"), "ambiguous"),
        (("1.9", "1.11"), "ambiguous"),
        (("Mar-05", "Apr-03", "May-01"), "ambiguous"),
        (("Dec-30", "Dec-31", "Jan-01"), "ambiguous"),
        (("31.12", "01.01"), "ambiguous"),
        (("301224", "311224", "010125"), "ambiguous"),
        (("1.200", "900"), "ambiguous"),
        (("13/01/2024", "01/13/2024"), "cannot be put in order"),
        (("2024-01-01", "soon"), "'soon' in 't' (line 3)"),
        (("Monday", "Tuesday"), "'Monday'"),
        (("1", ""), "(line 3) is blank"),
    ],
)
def test_an_order_in_doubt(save, refusal, values, says):
    path = save("t,ok\n" + "".join(f"{value},1\n" for value in values))
    assert says in refusal(path, count_in_order, outcome="ok", order="t")


def test_tied_rows_are_one_look(save):
    path = save("t,ok\n2,1\n1,0\n2,0\n1.0,0\n3,1\n")
    assert looks(path, outcome="ok", order="t") == [(0, 2), (1, 2), (1, 1)]
    assert "tied_rows" in [
        note.code for note in count_in_order(path, outcome="ok", order="t").totals.notes
    ]


@pytest.mark.parametrize(
    "rising",
    [*RISING[:-1], ("1.8", "1.9", "1.10"), ("Jan", "Feb", "Apr"), ("week 2", "week 10", "")],
    ids=lambda values: values[0],
)
def test_names_in_their_own_order(rising):
    assert natural_order(pl.Series([rising[2], rising[0], rising[1]])).to_list() == [1, 2, 0]


@pytest.mark.parametrize("names", [["north", "south"], ["1", "b"], ["m001", "m002"], [""], []])
def test_other_names_have_no_order_of_their_own(names):
    assert natural_order(pl.Series(names, dtype=pl.String)) is None
