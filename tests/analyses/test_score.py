"""Reference values: the scored-cases textbook example, sums done by hand, and SciPy."""

import io
import json
import math
import pickle
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import error_from, figures, howsure, words
from scipy import stats

import howsure as hs
from howsure.data.counting import scores as reading

TEXTBOOK = [0.03, 0.08, 0.12, 0.19, 0.27, 0.44, 0.61, 0.74, 0.86, 0.93]
TYPED = " ".join(map(str, TEXTBOOK))
CASES = "id,month,p,fraud\n1,May,0.1,0\n2,May,0.7,0\n3,June,0.4,1\n4,June,0.9,\n"
COSTS = {"cost_false_positive": 10, "cost_false_negative": 30}

probabilities = st.floats(0, 1) | st.sampled_from([0.0, 0.25, 0.5, 1.0])


def close(value):
    return pytest.approx(value, rel=1e-10, abs=1e-13)


@pytest.fixture
def cases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(text=CASES):
        (tmp_path / "cases.csv").write_text(text, "utf-8")
        return "cases.csv"

    return save


def test_the_textbook_example():
    low = figures(f"score {TYPED} --threshold 0.25")
    assert (low["cases"], low["positives"]) == (10, 6)
    assert (low["expected_error"], low["minimum_error"]) == close((0.257, 0.199))
    assert low["expected"] == close({"tp": 3.85, "fp": 2.15, "tn": 3.58, "fn": 0.42})
    assert (low["precision"], low["recall"]) == close((3.85 / 6, 3.85 / 4.27))
    high = figures(f"score {TYPED} --threshold 60%")
    assert (high["expected_error"], high["positives"]) == close((0.199, 4))
    assert hs.score(TEXTBOOK).threshold == 0.5


def test_the_text_answers_first_and_says_what_it_trusts():
    text = words(hs.score(TEXTBOOK, threshold=0.25))
    assert text.startswith("If you flag scores of 0.25 or more, expect 25.7% of the decisions")
    assert "trusts the scores to be calibrated" in text
    assert "Least error" not in text
    assert "not the Bayes error rate" in " ".join(hs.score(TEXTBOOK).to_text(details=True).split())


def test_costs_set_the_threshold_unless_it_is_given():
    cheapest = hs.score(TEXTBOOK, **COSTS)
    assert (cheapest.threshold, cheapest.expected_cost) == close((0.25, 3.41))
    chosen = hs.score(TEXTBOOK, threshold=0.6, **COSTS)
    assert (chosen.expected_cost, chosen.minimum_cost) == close((4.25, 3.41))
    assert "A threshold of 0.25 would cost 34.1" in words(chosen)


def test_the_review_band():
    # Passing 0.19 costs 5.7; flagging 0.27 and 0.44 costs 7.3 and 5.6; all else is under 4.
    review = hs.score(TEXTBOOK, cost_review=4, **COSTS).review
    assert review == close((4 / 30, 0.6, 3, 0.19 + 0.73 + 0.56, 18.6 - 12, 3.41 - 0.66))
    assert hs.score(TEXTBOOK, cost_review=9, **COSTS).review.cases == 0
    assert hs.score(TEXTBOOK, cost_review=0.3).review[:3] == close((0.3, 0.7, 2))


@given(st.lists(probabilities, min_size=1, max_size=30), probabilities, st.integers(1, 40))
def test_figures_are_the_sums_over_cases(scores, threshold, review):
    r = hs.score(scores, threshold=threshold, cost_review=review, **COSTS)
    errors = [1 - s if s >= threshold else s for s in scores]
    losses = [10 * (1 - s) if s >= threshold else 30 * s for s in scores]
    assert r.positives == sum(s >= threshold for s in scores)
    assert r.expected_error == close(np.mean(errors))
    assert r.minimum_error == close(np.mean([min(s, 1 - s) for s in scores]))
    assert r.minimum_cost == close(np.mean([min(30 * s, 10 * (1 - s)) for s in scores]))
    assert r.review.expected_cost == close(np.minimum(losses, review).mean())
    assert r.table["local_error"].to_list() == close(errors)
    assert json.loads(r.to_json())["cases"] == len(scores)
    assert "nan" not in str(r)


@pytest.mark.parametrize("size", [1, 10, 300, 3000])
@pytest.mark.parametrize("shapes", [(1, 1), (0.1, 30), (0.2, 0.2)])
def test_the_interval_is_that_of_the_exact_distribution(size, shapes):
    scores = np.random.default_rng(size).beta(*shapes, size)
    masses = np.ones(1)
    for error in np.where(scores >= 0.3, 1 - scores, scores):
        masses = np.convolve(masses, [1 - error, error])
    for level in (0.5, 0.95, 0.9999):
        exact = np.searchsorted(np.cumsum(masses), [(1 - level) / 2, (1 + level) / 2])
        assert list(hs.score(scores, threshold=0.3, level=level).errors[1:]) == exact.tolist()


@pytest.mark.parametrize("each", [0.0, 1e-6, 0.2, 0.5])
def test_the_interval_for_a_million_equal_scores_is_binomial(each):
    errors = hs.score(np.full(10**6, each), threshold=0.9).errors
    assert errors[1:] == stats.binom.interval(0.95, 10**6, each)


def test_tiny_errors_keep_their_digits():
    assert hs.score([1e-200, 3e-200]).expected_error == pytest.approx(2e-200, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "given",
    [
        [0.1, 0.7],
        (0.1, "70%"),
        "0.1 0.7",
        "0.1,0.7",
        "10 %, 70 %",
        "0,1; 0,7",
        np.array([0.1, 0.7], dtype=np.float32),
        pd.Series([0.1, 0.7], index=[5, 3]),
        pd.DataFrame({"id": [1, 2], "Score": [0.1, 0.7]}),
        pl.LazyFrame({"p": ["0.1", "7e-1"]}),
        duckdb.sql("select unnest([0.1, 0.7]) as p"),
    ],
    ids=lambda given: type(given).__name__,
)
def test_scores_in_any_form(given):
    r = hs.score(given, threshold=0.7)
    assert (r.positives, r.expected_error) == pytest.approx((1, 0.2))
    assert r.table["decision"].to_list() == ["pass", "flag"]


@pytest.mark.parametrize(
    "text",
    [
        "id;p\n1;0,1\n2;0,7\n",
        "p\n0,1\n0,7\n\n",
        'Model 7\n\nid,P\n1,10%\n\n2,"70,0 %"\n',
        "id,p\n1,0.1\n2,0.7\nTotal,0.8\n",
        "id,p\n1,0.1\n2,0.7\nAverage,40%\n",
        "id,p\n1,0.1\n2,0.7,\n",
    ],
)
def test_files_as_people_save_them(cases, text):
    found = figures(f"score {cases(text)} --score p")
    assert (found["cases"], found["expected_error"]) == close((2, 0.2))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("id,p\n1,0.1\n2,140\n", "140 in 'p' (line 3) is outside 0 to 1. A score is"),
        ("id,p\n1,0.5\n2,85\n", "If the scores are percentages"),
        ("id,p\n1,-0.1\n2,85\n", "-0.1 in 'p' (line 2) is outside 0 to 1. A score is"),
        ("id,p\n1,0.1\n2,\n", "(line 3) is blank"),
        ("p\n0.1\n\n0.2\n", "(line 3) is blank"),
        ("id,p\n1,NaN\n", "(line 2) is 'NaN'"),
        ("id,p\n1,high\n", "'high' in 'p' (line 2) is not a number"),
        ("id,p\n1,0.1\n2,0,7\n", "fields on line 3"),
        ("id,p\n", "no rows"),
        ("id,q\n1,0.1\n", "no column 'p'"),
    ],
)
def test_bad_files(cases, text, says):
    assert says in error_from(f"score {cases(text)} --score p")


@pytest.mark.parametrize(
    ("scores", "options", "says"),
    [
        ([0.2, 1.4], {}, r"1\.4 \(value 2\)"),
        ([0.2, math.nan], {}, r"\(value 2\) is blank or NaN"),
        ([0.2, math.inf], {}, "inf"),
        ([], {}, "no rows"),
        (np.full((3, 2), 0.5), {}, r"\[:, 1\]"),
        ([0.2], {"threshold": 25}, "25%"),
        ([0.2], {"cost_false_positive": 1}, "`cost_false_negative` is missing"),
        ([0.2], {"cost_review": 0}, "above 0"),
        ([0.2], {"missing": "drop"}, "`label`"),
        ([0.2], {"non_event": "ok"}, "`label`"),
        ([0.2], {"cost_review": 1e101}, "1e100"),
        ([0.2], {"label": [0, 1]}, "lengths differ"),
        ([0.2], {"label": [0.2]}, "not 1/0"),
        ([0.2], {"treshold": 0.1}, "Did you mean 'threshold'"),
    ],
)
def test_bad_input(scores, options, says):
    with pytest.raises(hs.InputError, match=says):
        hs.score(scores, **options)


def test_a_first_score_is_never_taken_for_a_header(cases):
    assert "Put a name" in howsure(f"score {cases('0.1' + chr(10) + '0.7')}").err


def test_labels_that_have_not_all_arrived(cases):
    command = f"score {cases()} --score p --label fraud"
    assert "--missing" in howsure(command).err
    r = figures(f"{command} --missing drop")
    assert (r["cases"], r["labelled"], r["miscalibrated"]) == (4, 3, False)
    assert (r["expected_error"], r["labelled_expected_error"]) == close((0.9 / 4, 0.8 / 3))
    assert (r["observed_error"], r["brier"]) == close((2 / 3, (0.01 + 0.49 + 0.36) / 3))
    assert r["observed"] == {"tp": 0, "fp": 1, "tn": 1, "fn": 1}
    none_yet = figures(f"{command} --missing drop --where id=4")
    assert (none_yet["cases"], none_yet["observed_error"]) == (1, None)


def test_segments_add_up_across_batches(cases, monkeypatch):
    monkeypatch.setattr(reading, "_BATCH", 1)
    r = hs.score(cases(), score="p", label="fraud", missing="drop", by="month", **COSTS)
    june, may = r.segments
    assert (june.name, june.group, june.cases, june.positives) == ("June", {"month": "June"}, 2, 2)
    assert (june.expected_error, june.expected_cost, june.observed_error) == close((0.35, 3.5, 0))
    assert (may.minimum_error, may.observed_error, may.brier) == close((0.2, 0.5, 0.25))
    assert [each.cases for each in hs.score([0.1, 0.2, 0.3], by=["b", None, "b"]).segments] == [
        1,
        2,
    ]


def test_out_keeps_each_case_as_it_was(cases, tmp_path):
    cases("id,decision,p,p2\n001,=1+1,10%,a\n002,ok,0.75,b\n003,ok,0.5,c\n")
    ran = howsure("score cases.csv --score p --where id!=003 --cost-review 0.2 --out out.csv")
    assert ran.status == 0
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "id,decision,p,p2,probability,decision_2,local_error,review",
        "001,'=1+1,0.1,a,0.1,pass,0.1,false",
        "002,ok,0.75,b,0.75,flag,0.25,true",
    ]
    assert "it is an input" in howsure("score cases.csv --score p --out cases.csv").err


def test_out_from_a_pipe(cases, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CASES.encode())))
    assert howsure("score - --score p --out out.parquet").status == 0
    assert pl.read_parquet("out.parquet")["decision"].to_list() == ["pass", "flag"] * 2


def test_the_table_is_of_the_cases_that_were_scored(cases):
    from_file, array = hs.score(cases(), score="p"), np.array([0.1, 0.7])
    from_array = hs.score(array)
    cases(CASES + "5,July,0.5,1\n")
    array[:] = 0
    assert from_array.table["probability"].to_list() == [0.1, 0.7]
    with pytest.raises(hs.InputError, match="has changed"):
        from_file.write("out.csv")


@pytest.mark.parametrize("scores", [[0.0], [1.0], [0.5], [1e-9, 1e-4], TEXTBOOK])
@pytest.mark.parametrize("options", [{"threshold": 0}, {"threshold": 1, "cost_review": 2, **COSTS}])
def test_charts_and_report_at_the_edges(scores, options):
    r = hs.score(scores, label=[1] * len(scores), **options)
    assert "Do the scores mean what they say?" in r.to_html()


def test_the_chart_passes_through_the_figures():
    curve = hs.score(TEXTBOOK, threshold=0.25).view().charts()[0].layers[0]
    assert np.interp([0.25, 0.6], curve.x, curve.y) == close([0.257, 0.199])


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("id,score\na,0.2\nb,0.4\nAll Saints,0\n", 3),
        ("id,score\na,0.2\nb,0.4\nAll Saints,0.3\n", 3),
        ("id,score\na,0.2\nb,0.4\nTotal,0.6\nAverage,0.3\n", 2),
        ("id,score\na,0.2\nID,Score\nb,0.4\n", 2),
        ("Model scores\n\np\n0.2\n0.4\n", 2),
        ("p\n0.2\np\n0.4\n", 2),
    ],
)
def test_only_cases_are_scored(cases, text, size):
    assert hs.score(cases(text)).cases == size


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('score\n0.2\n""\n', "blank"),
        ("p\nNA\n0.2\n", "'NA'"),
        ("id,score,note\n1,0,25,\n2,0,75,\n", "4 fields on line 2"),
    ],
)
def test_no_score_is_lost_or_cut_short(cases, text, says):
    with pytest.raises(hs.InputError, match=says):
        hs.score(cases(text))


def test_a_pandas_index_is_kept_and_read_for_labels():
    frame = pd.DataFrame({"p": [0.2, 0.4, 0.3]}, pd.Index(["a", "b", "Average"], name="id"))
    assert hs.score(frame).table["id"].to_list() == ["a", "b"]
    with pytest.raises(hs.InputError, match="by is the name of a column"):
        hs.score(frame, by=frame["p"])


def test_later_edits_do_not_reach_the_table():
    series, array = pd.Series([0.2, 0.4]), np.array([0.2, 0.4])
    results = hs.score(series), hs.score(array), hs.score({"score": array})
    series[0] = array[0] = 0.9
    assert [r.table["probability"][0] for r in results] == [0.2] * 3


def test_a_late_json_key_is_in_the_table(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text('{"score": 0.1}\n' * 1500 + '{"score": 0.2, "why": "late"}\n')
    assert hs.score(path).table.row(-1)[:2] == (0.2, "late")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scores_on_the_edges_of_the_review_band_are_not_reviewed(dtype):
    r = hs.score(np.array([0.1, 0.1001, 0.25, 0.6999, 0.7], dtype), cost_review=3, **COSTS)
    assert r.review[:3] == (0.1, 0.7, 3)
    assert r.table["review"].to_list() == [False, True, True, True, False]


def test_segments_come_worst_first_but_periods_in_their_own_order():
    def listed(names):
        text = str(hs.score([0.1, 0.4, 0.2], by=names))
        return [line.split()[0] for line in text.splitlines()[-3:]]

    assert listed(["a", "b", "c"]) == ["b", "c", "a"]
    assert listed(["10", "2", "1"]) == ["1", "2", "10"]
    many = hs.score([0.5, *[0.1] * 9, *[0.01] * 30], by=["a", *"b" * 9, *map(chr, range(200, 230))])
    assert many.leading_segments(2)[0]["name"].to_list() == ["b", "a"]


def test_a_tie_with_the_cost_threshold_is_flagged():
    assert hs.score([0.125], cost_false_positive=0.1, cost_false_negative=0.7).positives == 1


def test_a_result_can_be_pickled(cases, tmp_path):
    r = hs.score(cases("g,score,y\na,0.2,0\nb,0.7,1\n"), by="g", label="y")
    copy = pickle.loads(pickle.dumps(r))
    assert (copy.to_dict(), str(copy)) == (r.to_dict(), str(r))
    copy.write(tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(r.table)


@pytest.mark.parametrize("typed", ["0.1, 0.2, 0.7", "10%,20%,70%", "10 % 20,0%, 0,7"])
def test_typed_scores_with_commas(typed):
    assert figures(f"score {typed}")["expected_error"] == pytest.approx(0.2)
