import io

import numpy as np
import polars as pl
import pytest

from howsure.data.counting.count import count
from howsure.errors import InputError

MIXED = "id,ok\n1,Yes\n2, no\n3,TRUE\n4,0\n5,\n6,1.0\n"
RUNS = "lot,line,result\na,1,pass\na,2,FAIL \nb,1,Pass\nb,1,error\n,2,pass\n"


@pytest.mark.parametrize(
    ("missing", "expected"), [("drop", (3, 5)), ("event", (4, 6)), ("non-event", (3, 6))]
)
def test_blanks_go_by_the_rule_and_are_noted(save, counted, notes, missing, expected):
    assert counted(save(MIXED), outcome="ok", missing=missing) == expected
    assert "1 row with a blank" in notes(save(MIXED), outcome="ok", missing=missing)["missing"]


def test_blanks_stop_the_run_with_their_count(save):
    with pytest.raises(InputError, match=r"2 rows .* line 6.*missing") as error:
        count(save(MIXED + "7,N/A\n"), outcome="ok")
    assert error.value.option == "missing"


def test_a_spelled_out_blank_is_no_silent_non_event(save, counted, refusal):
    path = save("id,result\n1,fail\n2,NA\n3,none\n")
    assert "--missing" in refusal(path, outcome="result", event="fail")
    assert counted(path, outcome="result", event="fail", missing="drop") == (1, 2)
    assert counted(path, outcome="result", event="NA") == (1, 3)


def test_dropping_keeps_the_segment_but_needs_a_row(save, counted, refusal):
    path = save("s,ok\na,1\nb,\n")
    assert counted(path, outcome="ok", by="s", missing="drop") == {"a": (1, 1), "b": (0, 0)}
    assert "none is left" in refusal(path, outcome="ok", where="s=b", missing="drop")
    assert "drop or event" in refusal(path, outcome="ok", missing="dorp")


def test_named_events(save, counted, notes, refusal):
    path = save(RUNS)
    assert counted(path, outcome="result", event="fail") == (1, 5)
    assert counted(path, outcome="result", event=["Fail", "error"]) == (2, 5)
    assert "and not 'pass', 'error'" in notes(path, outcome="result", event="fail")["event"]
    assert "--event" in refusal(path, outcome="result")
    assert "Did you mean 'error'?" in refusal(path, outcome="result", event=["fail", "eror"])


@pytest.mark.parametrize("event", [0, False, "no", "0.0", np.int8(0)])
def test_an_event_in_any_spelling(save, counted, event):
    assert counted(save(MIXED), outcome="ok", event=event, missing="drop") == (2, 5)


def test_an_event_may_be_absent_from_a_clean_run(save, counted, notes, refusal):
    path = save("id,r\n1,pass\n2,PASS\n")
    assert counted(path, outcome="r", event="fail") == (0, 2)
    assert "never occurs" in notes(path, outcome="r", event="fail")["event_absent"]
    assert counted(save(RUNS), outcome="result", event="fail", where="lot=b") == (0, 2)
    assert "never occurs" in refusal(save(RUNS), outcome="result", event="fial", where="lot=")


@pytest.mark.parametrize("event", [None, 1])
def test_a_probability_far_down_is_refused(save, refusal, event):
    path = save("id,ok\n" + "1,1\n2,0\n" * 20_000 + "3,0.4\n")
    assert "'0.4' in 'ok' (line 40002)" in refusal(path, outcome="ok", event=event)


def test_segments_are_sorted_and_a_blank_is_one(save):
    counts = count(save(RUNS), outcome="result", event="pass", by=iter(["LOT", "line"]))
    assert counts.groups.to_dict(as_series=False) == {
        "lot": ["", "a", "a", "b"],
        "line": ["2", "1", "2", "1"],
    }
    assert (counts.events.tolist(), counts.trials.tolist()) == ([1, 1, 0, 1], [1, 1, 1, 2])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("lot=a", (1, 2)),
        (" Lot = a ", (1, 2)),
        ("lot!=a", (2, 3)),
        ("lot=", (1, 1)),
        (["lot=a", "line=1"], (1, 1)),
        (["lot=a", "lot=b"], (2, 4)),
        (["lot!=a", "lot!=b"], (1, 1)),
        ({"line": 2.0}, (1, 2)),
        ({"lot": ["a", None]}, (2, 3)),
        ("result!=error", (3, 4)),
    ],
)
def test_filters(save, counted, notes, where, expected):
    options = {"outcome": "result", "event": "pass", "where": where}
    assert counted(save(RUNS), **options) == expected
    assert f"Kept {expected[1]} of 5 rows" in notes(save(RUNS), **options)["filtered"]


@pytest.mark.parametrize(
    ("where", "says"),
    [
        ("lot=c", "No row has 'c'"),
        ("lot!=A", "Did you mean 'a'?"),
        (["lot=b", "line=2"], "leaves none"),
        ("line>=a", "needs a number or a date"),
        ("lot", "COLUMN=VALUE"),
        ("lot=\udcff", "UTF-8"),
        ("lots=a", "Did you mean 'lot'?"),
    ],
)
def test_bad_filters(save, refusal, where, says):
    assert says in refusal(save(RUNS), outcome="result", event="pass", where=where)


def test_a_filter_can_set_aside_unreadable_rows(save, counted, notes):
    path = save("s,ok\na,1\nb,0.4\nb,\n")
    assert counted(path, outcome="ok", where="s=a") == (1, 1)
    assert "'z'" in notes(path, outcome="ok", where=["s=a", "s=z"])["filter_unmatched"]


@pytest.mark.parametrize(
    ("text", "event", "expected"),
    [
        ("id,ok\n1,1\n2,0\n3,1\nTotal,2\n", None, (2, 3)),
        ("id,ok\n1,1\n2,0\n3,1\nTotal,2\n", 1, (2, 3)),
        ("id,ok\n1,pass\n2,fail\n3,pass\nTotal,3\n", "pass", (2, 3)),
        ("shop,ok\nShell,1\nEsso,1\nTotal,1\n", None, (3, 3)),
        ("shop,ok\nTotal,0\nEsso,1\nTotal,1\n", None, (2, 3)),
        ("kind,ok\ntheft,0\nglass,1\ntheft,0\ntotal loss,1\n", None, (2, 4)),
        ("id,ok\n1,pass\nID,OK\n2,fail\n", "pass", (1, 2)),
        ("ok\n1\nok\n0\n", None, (1, 2)),
        ("ok\npass;\nfail;\nfail\n", "fail", (2, 3)),
        ("id,ok\n1,pass\n2,fail\n\x1a", "pass", (1, 2)),
        ("ok\r\npass\r\nfail\r\n\x1a", "pass", (1, 2)),
        ('id,ok\n"# of runs",pass\n# 2,fail\n', "pass", (1, 2)),
        ("id,ok\n1,pass\nid,ok\n2,fail\n", "pass", (1, 2)),
    ],
)
def test_rows_of_a_log_that_are_no_trials(save, counted, text, event, expected):
    assert counted(save(text), outcome="ok", event=event) == expected


def test_a_closing_rate_is_no_non_event(save, refusal):
    path = save("id,r\n1,pass\n2,fail\nTotal,50%\n")
    assert "may be a total" in refusal(path, outcome="r", event="pass")


@pytest.mark.parametrize(
    "values",
    [
        [1, 0, 1],
        (True, False, "yes"),
        np.array([1.0, 0.0, 1.0]),
        np.array([1, 0, 1], dtype=">i2"),
        np.array(["y", "N", "Y"]),
        pl.Series("any name", [True, False, True]),
        [np.True_, np.float32(0), 1],
    ],
)
def test_sequences(counted, values):
    assert counted(values) == (2, 3)


def test_sequences_with_gaps_or_other_codings(counted, refusal):
    assert counted(iter("OFO"), event="F") == (1, 3)
    assert counted({"ok": [1, 0], "s": ["a", "b"]}, outcome="ok", by="s")["a"] == (1, 1)
    assert "(value 2)" in refusal([1, None, 0])
    assert counted(np.array([1, np.nan]), missing="drop") == (1, 1)
    assert counted(np.ma.array([1, 1], mask=[0, 1]), missing="drop") == (1, 1)


@pytest.mark.parametrize("given", [None, 7, [], [[1, 0]], np.eye(2), {1, 0}, [2], b"10", [10**40]])
def test_what_is_no_sequence_of_outcomes(refusal, given):
    assert refusal(given)


@pytest.mark.parametrize(
    "options",
    [
        {"outcome": "ok", "events": "ok"},
        {"outcome": "ok", "each_row": True},
        {"by": "id", "each_row": True},
        {"event": "Yes"},
        {"events": "id"},
        {"events": "id", "trials": "id"},
    ],
)
def test_options_that_do_not_go_together(save, refusal, options):
    assert "--" in refusal(save(MIXED), **options)


def test_each_of_several_logs_may_end_in_a_total(save, counted):
    save("id,ok\n1,1\n2,1\nTotal,2\n", "a.csv")
    last = save("id,ok\n3,0\n4,1\nTotal,1\n", "b.csv")
    assert counted(last.with_name("*.csv"), outcome="ok") == (3, 4)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        *((f"r\npass\n{cell}\nfail\n", "blank") for cell in ("None", "#REF!", "#VALUE!", "NaT")),
        ("r\npass\n0.4\nfail\n", "'0.4' in 'r' (line 3)"),
        ("r\npass\nr\nfail\n", "(line 3) could be an outcome or a repeat of the header"),
        ("id,r\n1,pass\n# remark, ok\n2,fail\n", "Line 3 of"),
    ],
)
def test_junk_is_no_non_event(save, refusal, text, says):
    assert says in refusal(save(text), outcome="r", event="fail", header=1)


def test_none_is_an_outcome_only_in_lower_case_or_as_the_event(counted, notes):
    assert "not 'none'" in notes(["dent", "none"], event="dent")["event"]
    assert counted(["dent", "None"], event="None") == (1, 2)


def test_quotes_after_a_space_far_down(save, counted):
    path = save("id,r\n" + "a,pass\n" * 1500 + 'b, "fail"\nc,fail\n')
    assert counted(path, outcome="r", event="fail") == (2, 1502)


def test_other_things_that_python_users_pass(counted, refusal):
    rows = [{"r": 1, "g": "a"}, {"r": 0}]
    assert counted(rows, outcome="r", by="g") == {"": (0, 1), "a": (1, 1)}
    assert "not a list" in refusal(rows, outcome=["r"])
    assert "no value to keep" in refusal(rows, outcome="r", where={"g": []})
    assert "polars.read_csv" in refusal(io.StringIO("r\n1\n"), outcome="r")
    assert "give a pattern" in refusal(["a.csv", "b.csv"], outcome="r")


@pytest.mark.parametrize(
    ("value", "event"), [("OK", "fail"), ("no", 1), ("not fraud", "fraud"), ("valid", "invalid")]
)
def test_an_absent_event_is_accepted_beside_its_opposite(counted, value, event):
    assert counted([value] * 3, event=event) == (0, 3)


@pytest.mark.parametrize("value", ["FAILED", "error", "F", "1", "skipped"])
def test_an_absent_event_is_refused_beside_anything_else(counted, refusal, value):
    assert "--event 'fail' never occurs" in refusal([value] * 200, event="fail")
    assert counted([value] * 200, event="fail", non_event=value) == (0, 200)


def test_another_form_of_the_event_is_no_silent_non_event(counted, refusal):
    values = ["fail", "pass", "FAILED"]
    assert "'FAILED', which is much like" in refusal(values, event="fail")
    assert counted(values, event=["fail", "failed"]) == (2, 3)
    assert counted(values[:2], event=["fail", "timeout"]) == (1, 2)


def test_named_non_events_leave_no_value_to_chance(save, counted, refusal):
    options = {"outcome": "result", "event": "fail"}
    assert "'error' in 'result' (line 5) is neither" in refusal(
        save(RUNS), non_event="pass", **options
    )
    assert counted(save(RUNS), non_event=["pass", "error"], **options) == (1, 5)
    assert counted(["1", "NA", "0"], non_event=[False, "NA"]) == (1, 3)
    assert "for both" in refusal(save(RUNS), non_event="FAIL", **options)


@pytest.mark.parametrize("option", ["event", "non_event"])
def test_an_empty_value_is_refused(refusal, option):
    assert "is blank" in refusal([1, 0], **{option: ""})


@pytest.mark.parametrize(
    "text",
    [
        "pass\nfail\npass\npass\n",
        "a,pass\nb,fail\nc,pass\nd,pass\n",
        "2026-01-01,A,pass\n2026-01-01,B,fail\n2026-01-02,A,pass\n2026-01-03,A,pass\n",
    ],
)
def test_a_first_row_of_words_that_could_be_data_is_asked_about(save, refusal, counted, text):
    assert "--header to 0" in refusal(save(text), outcome="pass", event="pass")
    last = str(text.split()[0].count(",") + 1)
    assert counted(save(text), outcome=last, event="pass", header=0) == (3, 4)
    assert counted(save(text), outcome="pass", event="pass", header=1) == (2, 3)


@pytest.mark.parametrize(
    "text",
    [
        "id,fraud\n1,fraud\n2,ok\n3,ok\n4,ok\n",
        "shop,fraud\nx,fraud\nx,ok\ny,ok\ny,ok\n",
    ],
)
def test_a_column_may_be_named_for_its_event_where_another_shows_the_header(save, counted, text):
    assert counted(save(text), outcome="fraud", event="fraud") == (1, 4)


@pytest.mark.parametrize("text", ["ok\ntrue\nok\nfalse\n", "test,ok\na,yes\ntest,ok\nb,no\n"])
def test_the_header_of_a_joined_file_is_no_sign_of_data(save, counted, text):
    assert counted(save(text), outcome="ok") == (1, 2)


@pytest.mark.parametrize("text", ["fail\npass\npass\n", "a,fail\nb,pass\nc,pass\n"])
def test_the_only_failure_is_not_taken_for_a_header(save, refusal, text):
    assert "--header to 0" in refusal(save(text), outcome="fail", event="fail")


@pytest.mark.parametrize("size", [4, 5_000])
def test_a_footer_as_wide_as_the_table_is_no_non_event(save, refusal, counted, size):
    rows = "id,r\n0,fail\n" + "".join(f"{i},pass\n" for i in range(1, size))
    path, options = save(rows + "Exported by,QA\n"), {"outcome": "r", "event": "fail"}
    assert f"(line {size + 2}) could be a footer" in refusal(path, **options)
    assert counted(path, **options, non_event=["pass", "QA"]) == (1, size + 1)
    assert counted(save(rows + "9999,skipped\n"), **options) == (1, size + 1)


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("name,r\nann,pass\nbo,fail\nExported by,Bob\n", "a footer"),
        ("r,name\npass,ann\nfail,bo\nExported by,Bob\n", "a footer"),
        ("r\nPass\nFail\nPrinted 2024-01-31\n", "a footer"),
        ("name,r\nann,none\nbo,scratch\ncy,scr", "cut short"),
    ],
)
def test_a_last_row_that_is_unlike_the_rest_is_no_non_event(save, refusal, text, doubt):
    event = "scratch" if "scratch" in text else "fail"
    assert f"(line 4) could be {doubt}" in refusal(save(text), outcome="r", event=event)


@pytest.mark.parametrize(
    "rows",
    [
        "a,pass b,fail c,rework",
        "a,pass b,Bob c,fail",
        "1,pass 2,fail 3,Held",
        "a,pass b,fail c,Skipped",
        "a,Pass b,Fail c,Void",
    ],
)
def test_a_third_outcome_is_not_taken_for_a_footer(save, counted, rows):
    assert counted(save("name,r\n" + rows.replace(" ", "\n")), outcome="r", event="fail") == (1, 3)
