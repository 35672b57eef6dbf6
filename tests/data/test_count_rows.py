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


@pytest.mark.parametrize(
    "rows",
    [
        "a,1,10\nb,2,20\nTotal,3,30",
        "a,1,10\nb,2,20\n\nGrand Total:,3,30",
        "All,3,30\na,1,10\nb,2,20",
        "a,1,10\nb,2,20\nGesamtergebnis,3,30",
        "a,1,10\na total,1,10\nb,2,20\nSubtotal,2,20\nTOTAL,3,30",
        "a,1,10\nSubtotal,1,10\nb,2,20\nTOTAL,3,30",
    ],
)
def test_totals_are_not_more_evidence(save, counted, notes, rows):
    path = save(HEADER + rows)
    assert counted(path) == (3, 30)
    assert counted(path, by="site") == {"a": (1, 10), "b": (2, 20)}
    assert counted(path, each_row=True) == {"1": (1, 10), "2": (2, 20)}
    assert counted(path, where="site!=a") == (2, 20)
    assert "Left out the totals row" in notes(path)["totals_row"]


def test_a_total_needs_its_label_and_its_sums(save, counted, notes):
    oil = HEADER + "Shell,1,10\nTotal,2,25\nEsso,1,10\n"
    assert counted(save(oil), by="site")["Total"] == (2, 25)
    assert "'Total' (line 3) was counted" in notes(save(oil))["possible_total"]
    assert counted(save(oil + "Total,4,45\n")) == (4, 45)
    unlabelled = save(HEADER + "a,1,10\nb,1,10\nc,1,10\n,3,30\n")
    assert counted(unlabelled) == (6, 60)
    assert "sum of the others" in notes(unlabelled)["possible_total"]


def test_a_label_on_every_row_hides_no_total(save, counted):
    path = save("age,site,events,trials\nAll,a,1,10\nAll,b,1,10\nAll,Total,2,20\n")
    assert counted(path) == (2, 20)
    assert counted(path, where="age=All") == (2, 20)
    assert counted(path, where="site=Total") == (2, 20)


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


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("a,0,50\nTotal Wine,0,50\nc,1,5\nd,4,35", (5, 140)),
        ("Hub,0,50\nAll Terrain,0,50\nRim,2,50\nHub,1,50", (3, 200)),
        ("Hub,0,50" + "\nAll Terrain,0,50" * 5, (0, 300)),
        ("Hub,0,25\nRim,0,25\nAll Terrain,0,50\nHub,1,50", (1, 150)),
        ("Good,1,10\nAverage,2,10\nPoor,3,10", (6, 30)),
    ],
)
def test_names_that_only_sound_like_totals(save, counted, rows, expected):
    assert counted(save(HEADER + rows)) == expected


@pytest.mark.parametrize(
    "last",
    [
        "GRAND_TOTAL,4,40",
        "Sum of lots,4,40",
        "Combined,4,40",
        "Ergebnis,4,40",
        "All sites,4,40",
        "Total,4,40\nAverage,2,20",
    ],
)
def test_more_ways_to_sum_up(save, counted, last):
    assert counted(save(f"{HEADER}a,1,10\nb,3,30\n{last}\n")) == (4, 40)


@pytest.mark.parametrize(
    "rows", ["a,1,10\nb,2,20\nX,3,30", ",3,30\na,1,10\nb,2,20", "a,1,10\nb,3,30\nAverage,2,20"]
)
def test_what_may_be_a_total_is_noted(save, notes, rows):
    assert "delete it" in notes(save(HEADER + rows))["possible_total"]


def test_a_filter_does_not_turn_a_total_into_data(save, refusal):
    path = save(HEADER + "a,1,10\nb,2,20\nTotal,3,30\n")
    assert "leaves none" in refusal(path, where=["site!=a", "site!=b"])
