"""Every kind of table through every engine. The expected counts are read off the tables."""

import io

import numpy as np
import polars as pl
import pytest

from howsure.analyses.compare import compare
from howsure.analyses.score.function import score
from howsure.data.counting import outcomes
from howsure.data.counting.count import count
from howsure.data.counting.totals import leave_out
from howsure.errors import InputError

LOTS, TWO_LEVELS = "lot,events,trials ", "region,lot,events,trials "
PIVOT = LOTS + "N,8,300 a,3,100 b,5,200 S,5,400 c,4,300 d,1,100 Grand~Total,13,700"

# Rows are apart by spaces, and ~ stands for a space within a cell.
CERTAIN = {
    LOTS + "a,1,10 b,2,20 Total,3,30": (3, 30),
    LOTS + "All~sites,3,30 a,1,10 b,2,20": (3, 30),
    LOTS + "a,1,10 a~total,1,10 b,2,20 Subtotal,2,20 ИТОГО,3,30": (3, 30),
    LOTS + "a,1,10 b,3,30 Total,4,40 Average,2,20": (4, 40),
    LOTS + "Shell,1,10 Total,2,25 Esso,1,10 Total,4,45": (4, 45),
    TWO_LEVELS + "x,a,1,10 x,b,2,20 x,Total,3,30 y,c,1,5 Grand~Total,,4,35": (4, 35),
    TWO_LEVELS + "All,a,1,10 All,b,1,10 All,Total,2,20": (2, 20),
    "id,ok 1,1 2,0 3,1 Total,2": (2, 3),
}
POSSIBLE = {
    LOTS + "a,5,400 b,7,500 ,12,900": (12, 900),
    LOTS + "a,0,400 b,0,500 Yht,0,900": (0, 900),
    LOTS + "a,3,100 b,5,200 c,4,300 All,11,600": (12, 600),
    LOTS + "a,3,100 b,5,200 c,4,300 ,11,590": (12, 600),
    LOTS + "a,3,100 b,5,200 c,4,300 Average,4,200": (12, 600),
    LOTS + "a,1,100 b,5,300 c,2,700 Median,2,300": (8, 1100),
    TWO_LEVELS + "N,a,2,200 N,b,3,200 N,,5,400 S,c,3,200 S,d,4,300 S,,7,500 ,,12,900": (12, 900),
    TWO_LEVELS + "1,1,2,200 1,2,3,200 1,,5,400 ,,5,400": (5, 400),
    TWO_LEVELS + "Kaikki,Kaikki,9,70 N,Kaikki,5,30 N,a,2,10 N,b,3,20 S,Kaikki,4,40 S,c,4,40": (
        9,
        70,
    ),
    "id,shop,ok 1,a,0 2,a,1 ,a~Total,1 3,b,0 4,b,0 ,b~Total,0 ,Grand~Total,1": (1, 4),
    TWO_LEVELS + "N,a,1,10 N,b,2,20 N,Yht,3,30 S,a,1,10 S,b,4,25 S,Yht,5,35": (8, 65),
    "id,ok a,1 b,0 c,1 Yht,2": (2, 3),
    LOTS + "a,3,100 b,5,200 c,4,300 Yht,12,600 Average,4,200": (12, 600),
    LOTS + "a,3,100 b,5,200 ,8,310 c,1,20": (9, 320),
    PIVOT: (13, 700),
    # No grand total.
    LOTS + "a,3,100 b,5,200 N,8,300 c,4,300 d,1,100 S,5,400": (13, 700),
    # A lot was edited after the ROLLUP.
    TWO_LEVELS + "N,a,2,205 N,b,3,200 N,,5,400 S,c,3,200 S,d,4,300 S,,7,500 ,,12,900": (12, 905),
}
DATA = {
    LOTS + "Shell,1,10 Total,2,25 Esso,1,30": (4, 65),
    LOTS + "a,0,50 Total~Wine,0,50 Colgate~Total,1,5 d,4,35": (5, 140),
    LOTS + "a,1,10 b,1,10": (2, 20),
    LOTS + "Good,1,10 Average,9,40 Poor,3,10": (13, 60),
    "test,ok a,0 b,1 test_cart_total,1": (2, 3),
    "shop,ok Shell,1 Esso,1 Total,1 total~loss,1": (4, 4),
}


def table(text):
    return pl.read_csv(io.StringIO(text.replace(" ", "\n").replace("~", " ")))


def options_for(text):
    return {} if "events" in text else {"outcome": "ok", "event": 1}


@pytest.mark.parametrize("text", [*CERTAIN, *DATA])
def test_totals_are_left_out_and_data_are_counted(engine, text):
    counts = count(engine(table(text)), **options_for(text))
    assert (counts.events, counts.trials) == (CERTAIN | DATA)[text]
    assert ("totals_row" in [note.code for note in counts.notes]) == (text in CERTAIN)


@pytest.mark.parametrize("text", POSSIBLE)
def test_what_may_be_a_total_stops_the_run(refusal, text):
    assert "--totals drop" in refusal(table(text), **options_for(text))


@pytest.mark.parametrize("text", POSSIBLE)
def test_every_engine_has_the_same_doubts(engine, counted, monkeypatch, text):
    """One run shows the doubt and the counts, as each query costs Spark most of a second."""
    find, found = leave_out._find, []
    monkeypatch.setattr(leave_out, "_find", lambda *given: found.append(find(*given)) or found[-1])
    assert counted(engine(table(text)), totals="drop", **options_for(text)) == POSSIBLE[text]
    assert found[0].doubt


@pytest.mark.parametrize(
    "rows",
    [
        "Yht,11,600",
        "Yht,12,560",
        "NULL,13,610",
        "Итого,30,900",
        "Total~(3~lots),30,900",
        "Durchschnitt,4,200",
        "Average~per~lot,4,200",
    ],
)
def test_a_stale_total_or_a_mean_in_any_language(counted, refusal, rows):
    lots = table(LOTS + "a,3,100 b,5,200 c,4,300 " + rows)
    assert "(row 4) may be a total" in refusal(lots)
    assert counted(lots, totals="drop") == (12, 600)


def test_a_sum_that_missed_the_newest_row(counted):
    assert counted(table(LOTS + "a,3,101 b,5,200 c,4,300 ,8,301"), totals="drop") == (12, 601)


@pytest.mark.parametrize(
    ("text", "named"),
    [(PIVOT.replace("a,3,100", "a,3,105"), "'Grand Total'"), ("id,ok a,1 A,1 b,1 B,1 X,2", "'X'")],
)
def test_no_grand_total_is_dropped_without_its_subtotals(refusal, text, named):
    message = refusal(table(text), totals="drop", **options_for(text))
    assert named in message
    assert "subtotals cannot be told" in message


def test_the_rate_below_passes_and_fails(refusal):
    pairs = table("item,old,new a,1,1 b,1,0 c,0,1 d,0,0 e,1,1 f,1,0 Accuracy,0.67,0.5")
    assert "'Accuracy' (row 7)" in refusal(pairs, read=compare, outcome=["old", "new"])
    assert compare(pairs, outcome=["old", "new"], totals="drop").units == 6


@pytest.mark.parametrize(("last", "cases"), [(0.95, 4), (0.2375, 4), (0.24, 5)])
def test_scores_with_an_unlabelled_sum_or_mean(last, cases):
    assert score(table(f"id,score a,0.1 b,0.2 c,0.3 d,0.35 ,{last}"), totals="drop").cases == cases


def test_keeping_every_row(counted):
    assert counted(table(PIVOT), totals="keep") == (39, 2100)


def test_the_sales_of_a_shop_named_total(counted, refusal):
    sales = "shop,ok Esso,1 Total,1 Shell,0 Esso,0 Total,0 Shell,0"
    assert counted(table(sales), outcome="ok") == (2, 6)
    assert counted(table(sales.replace("1", "0")), outcome="ok") == (0, 6)
    assert "may be totals" in refusal(table(sales + " Esso,0 Esso,0 Total,0"), outcome="ok")


@pytest.mark.parametrize("kind", ["csv", "parquet", "ndjson"])
def test_an_average_at_the_end_of_many_scores(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("howsure.data.counting.scores.ALWAYS_SEARCHED_ROWS", 7)
    getattr(table("id,score" + " a,0.1 b,0.3" * 20 + " Average,0.2"), f"write_{kind}")(
        tmp_path / "t"
    )
    assert score(tmp_path / "t").cases == 40


def test_pairs_and_scores(engine):
    pairs = engine(table("item,old,new a,1,1 b,0,1 c,1,1 Total,2,3"))
    assert compare(pairs, outcome=["old", "new"]).units == 3
    assert score(engine(table("id,score a,0.2 b,0.5 Total,0.7 Average,0.35"))).cases == 2
    assert score(engine(table("id,score Total,0.2 b,0.5 Average,0.9"))).cases == 3


@pytest.mark.parametrize(
    "label", ["GRAND_TOTAL", "Grand Total:", "Sum of lots", "Combined", "Gesamtergebnis", "合計"]
)
def test_more_labels(save, counted, notes, label):
    path = save(f"lot,events,trials\na,1,10\nb,3,30\n\n{label},4,40\n")
    assert counted(path, each_row=True) == {"1": (1, 10), "2": (3, 30)}
    assert notes(path)["totals_row"] == f"Left out the totals row '{label}' (line 5)."


def test_totals_and_filters(counted, refusal):
    lots = table(LOTS + "a,1,10 b,2,20 Total,3,30")
    assert counted(lots, where="lot!=a") == (2, 20)
    assert counted(lots, where="lot=Total") == (3, 30)
    assert "leaves none" in refusal(lots, where=["lot!=a", "lot!=b"])
    assert counted(table(LOTS + "a,1,10 b,2,20 X,3,30"), where="lot!=X") == (3, 30)
    years = table(TWO_LEVELS + "1,a,1,10 1,b,2,20 1,X,3,30 2,a,9,99")
    assert "'X' (row 3) may be a total" in refusal(years, where="region=1")


@pytest.mark.parametrize("events", [0, 1, 5000])
def test_a_total_at_the_end_of_a_long_log(counted, events):
    size = leave_out.ALWAYS_SEARCHED_ROWS + 10
    log = pl.DataFrame(
        {"id": ["x"] * size + ["Total"], "ok": [*(np.arange(size) < events).astype(int), events]}
    )
    assert counted(log, outcome="ok", event=1, totals="drop") == (events, size)


def test_honest_small_counts_are_rarely_stopped():
    rng, stopped = np.random.default_rng(0), 0
    for rows in rng.integers(2, 9, size=200):
        trials = rng.integers(1, 30, size=rows)
        try:
            count({"events": rng.binomial(trials, 0.1), "trials": trials})
        except InputError:
            stopped += 1
    assert stopped <= 4


@pytest.mark.parametrize("word", ["Total", "Jami", None])
def test_no_shuffled_rollup_is_ever_counted_twice(counted, refusal, word):
    rng = np.random.default_rng(1)
    for size in rng.integers(4, 12, size=10):
        trials = rng.integers(20, 500, size)
        names = {"region": [f"r{i % 2}" for i in range(size)], "lot": list(map(str, range(size)))}
        lots = pl.DataFrame(names | {"events": rng.binomial(trials, 0.01), "trials": trials})
        sums, label = pl.col("events", "trials").sum(), pl.lit(word, pl.String)
        levels = [lots.group_by("region").agg(sums), lots.select(sums, region=label)]
        rollup = pl.concat(
            [lots, *(each.with_columns(lot=label) for each in levels)], how="diagonal"
        )
        rollup = rollup.sample(fraction=1, shuffle=True, seed=int(size))
        assert counted(rollup, totals="drop") == lots.select(sums).row(0)
        if word != "Total":
            assert "3 times its counts" in refusal(rollup)


@pytest.mark.parametrize(
    "rows",
    [
        "a,0,30 b,0,20 c,0,20 d,0,20",
        "a,1,100 b,2,200 c,4,300",
        "a,0,1 b,1,1 c,1,1 d,1,2",
        "a,1,100 b,2,200 c,3,300 d,3,250",
        "Hub,11,600 a,3,100 b,5,200 c,4,300",
        "Total~Wine,34,1665 a,7,340 b,25,1261",
        "a,1,20 b,1,20 c,1,10 d,0,5 e,0,5",
        "Hub,1,50 Rim,1,50 All~Terrain,1,50 All~Terrain,1,50",
    ],
)
def test_sums_that_no_total_could_give(counted, rows):
    lots = table(LOTS + rows)
    assert counted(lots) == lots.select("events", "trials").sum().row(0)


@pytest.mark.parametrize(
    "rows", ["a,1,10 b,2,20 c,1,15 Total,3,30", "Hub,0,25 Rim,0,25 All~Terrain,0,50"]
)
def test_a_name_or_sums_alone_drop_nothing(refusal, rows):
    assert "may be a total" in refusal(table(LOTS + rows))


def test_a_lone_number_in_a_log(counted, refusal):
    assert "'Yht'" in refusal(table("id,r a,pass b,fail c,pass Yht,2"), outcome="r", event="pass")
    assert "'Yht'" in refusal(table("id,r a,pass b,fail Yht,1"), outcome="r", event="fail")
    assert "'Yht'" in refusal(table("id,r" + " a,1 b,0" * 6 + " Yht,5"), outcome="r", event=1)
    assert counted(table("id,r a,yes b,no c,1"), outcome="r", event="yes") == (2, 3)
    assert counted(table("id,r a,1 b,0 c,1 d,2"), outcome="r", event=2) == (1, 4)


def test_subtotals_throughout_a_long_log(counted, monkeypatch):
    monkeypatch.setattr(outcomes, "ALWAYS_SEARCHED_ROWS", 7)
    log = table("shop,ok" + " a,1 a,0 a,0 Total,1" * 5 + " b,0 b,0 Subtotal,0")
    assert counted(log, outcome="ok", totals="drop") == (5, 17)


def test_subtotals_that_start_below_the_first_rows_show_at_the_end(counted, monkeypatch):
    monkeypatch.setattr(outcomes, "ALWAYS_SEARCHED_ROWS", 7)
    shops = [name for shop in "abcd" for name in [*[shop] * 9, f"{shop} Total"]]
    log = pl.DataFrame({"shop": shops, "ok": [1, *[0] * 8, 1] * 4})
    assert counted(log, outcome="ok", totals="drop") == (4, 36)


def test_subtotals_above_their_rows_start_the_search_of_a_long_log(counted, monkeypatch):
    monkeypatch.setattr(outcomes, "ALWAYS_SEARCHED_ROWS", 12)
    shops = [name for shop in "abcd" for name in [f"{shop} Total", *[shop] * 12]]
    log = pl.DataFrame({"shop": shops, "ok": [1, 1, *[0] * 11] * 4})
    assert counted(log, outcome="ok", totals="drop") == (4, 48)
