import polars as pl
import pytest

HEADER = "site,events,trials\n"


@pytest.mark.parametrize(
    ("written", "separator", "value"),
    [
        ("1,200", ",", 1200),
        ("1,000", ",", 1000),
        ("1,234,567.00", ",", 1234567),
        ("1,20,000", ",", 120000),
        ("1 200", ";", 1200),
        ("1\u202f200,0", ";", 1200),
        ("1'200", ";", 1200),
        ("1.200", ";", 1200),
        ("1.000.000", ",", 1000000),
        ("1.000,00", ";", 1000),
        ("12,0", ";", 12),
        ("12.0", ",", 12),
        ("1200.000", ",", 1200),
        ("1e+05", ",", 100000),
    ],
)
def test_counts_as_written(save, counted, written, separator, value):
    path = save(f'events{separator}trials\n0{separator}"{written}"\n')
    assert counted(path) == (0, value)


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("b,1,1.000", "'1.000' in 'trials' (line 3) could be 1000 or 1."),
        ("b,1,1.200", "could be 1200 or 1.2."),
        ("b,9,5", "9 events in 5 trials (line 3)"),
        ("b,-1,5", "'-1' in 'events' (line 3) is negative"),
        ("b,1.5,5", "'1.5' in 'events' (line 3) is not a count"),
        ('b,1,"1,2"', "'1,2'"),
        ("b,<5,50", "'<5'"),
        ("b,1,inf", "'inf'"),
        ("b,1,1e13", "0 to 1e12"),
        ("b,,5", "(line 3). Say what a blank is"),
        ("b,1,", "'trials' is blank (line 3)"),
    ],
)
def test_rows_that_are_refused(save, refusal, counted, row, says):
    path = save(f"{HEADER}a,1,100\n{row}\n")
    assert says in refusal(path)
    assert counted(path, where="site=a") == (1, 100)


@pytest.mark.parametrize(
    ("missing", "expected"), [("drop", (1, 10)), ("event", (6, 15)), ("non-event", (1, 15))]
)
def test_blank_events(save, counted, missing, expected):
    assert counted(save(f"{HEADER}a,1,10\nb,NA,5\n"), missing=missing) == expected


def test_each_row_keeps_order_and_numbers(save, counted):
    path = save("y,K,ward\n" + "".join(f"{y},20,{'ab'[y % 2]}\n" for y in range(12)))
    options = {"events": "y", "trials": "K", "each_row": True}
    assert list(counted(path, **options).items()) == [(str(y + 1), (y, 20)) for y in range(12)]
    assert list(counted(path, **options, where="ward=b")) == ["2", "4", "6", "8", "10", "12"]


def test_a_count_column_can_also_make_the_segments(save, counted):
    path = save(HEADER + "a,1,10\nb,1,20\nc,2,5\n")
    assert counted(path, by="events") == {"1": (2, 30), "2": (2, 5)}


def test_a_sum_past_the_limit_does_not_wrap_round(save, refusal):
    assert "1e12" in refusal(save(HEADER + "a,0,1000000000000\n" * 2))


def test_percentages_are_rounded_to_whole_events(engine, counted):
    table = pl.DataFrame({"s": ["a", "b", "Total"], "n": [250, 400, 650], "p": [2.4, 1.7, 2.0]})
    assert counted(engine(table), percent="p", trials="n", by="s") == {"a": (6, 250), "b": (7, 400)}


def test_non_events_stand_in_for_trials(engine, counted):
    table = pl.DataFrame({"s": ["a", "b", "All"], "bad": [2, 30, 32], "good": [120, 8, 128]})
    assert counted(engine(table), events="bad", non_events="good") == (32, 160)


def test_percentages_as_written(save, counted, refusal):
    options = {"percent": "p", "trials": "n"}
    assert counted(save("p;n\n2,4 %;250\n0.5%;400\n"), **options) == (8, 650)
    assert counted(save("p,n\n0.4,250\n0.25,400\n"), **options) == (2, 650)
    assert "0.024% or 2.4%" in refusal(save("p,n\n0.024,250\n0.0175,400\n"), **options)
    assert "(line 2) is not a percentage" in refusal(save("p,n\n101,250\n"), **options)
    assert "do not go together" in refusal(save("p,n\n1,2\n"), events="n", **options)


def test_a_blank_leaves_the_trials_unknown_beside_non_events(save, counted, refusal):
    path, options = save("events,good\n1,9\n,5\n"), {"non_events": "good"}
    assert "A count is blank (line 3)" in refusal(path, missing="event", **options)
    assert counted(path, missing="drop", **options) == (1, 10)


def test_a_workbook_may_store_percentages_as_fractions(tmp_path, refusal):
    pl.DataFrame({"p": [0.024], "n": [10**6]}).write_excel(tmp_path / "t.xlsx")
    assert "0.024% or 2.4%" in refusal(tmp_path / "t.xlsx", percent="p", trials="n")
