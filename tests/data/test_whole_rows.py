"""Rows of a CSV file that are cut short, or joined by a stray quotation mark."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howsure.data.readers.delimited import rows as delimited_rows
from howsure.data.readers.delimited.block import ByteBlock
from howsure.data.readers.delimited.rows import Body, survey

FILLER = "pass,1,x\n" * 40_000
HEADER = "result,id,note\n"


@pytest.fixture(autouse=True, params=["checked first", "checked while counted"])
def either_order(request, monkeypatch):
    if request.param == "checked while counted":
        monkeypatch.setattr("howsure.data.readers.delimited.table._LARGE_FILE", 0)


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ("pass,1,x\nfail,2\npass,3,x\n", 3),
        ("pass,1,x\nfail,2,x\npa", 4),
        ("pass,1,x\nfail,2,x\n\n2 records\n", 5),
        ("pass,1,x\nfail,2,x\nEnd of report\nPage 1\n", 4),
        ("pass,1\nfail,2,x\npass,3\npa", 5),
        ("pass,1\nfail,2,\npass,3\nfail,4,x\n", 2),
        ("pass,1,x\nfail,2,x\n(2 rows),,\n", 4),
        (FILLER + "pa\n" + FILLER, 40_002),
        (FILLER + "pass,1\n" + FILLER + "pass,2\n" + FILLER, 40_002),
        ('pass,1,"a,b"\nfail,"2,x"\n', 3),
        ("pass,1\nfail,2,x,y\n", 3),
        ("pass,1\nfail,2\npass,3,x,y\n", 4),
        ("pass,1,x\nfail,2,x\npass,3,x\nfail,4,x\npass,5\n", 6),
        (FILLER * 3 + "pass,1\n" * 2_200, 120_002),
    ],
    ids=range(14),
)
def test_a_short_row_or_a_footer_is_refused_with_its_line(save, refusal, rows, line):
    message = refusal(save(HEADER + rows), outcome="result", event="fail")
    assert f"line {line} of" in message.lower()


@pytest.mark.parametrize(
    "footer",
    [
        "(2 rows)",
        "2 rows selected.",
        "2 rows in set (0.01 sec)",
        "(2 Zeilen)",
        "[2 rows x 1 columns]",
    ],
)
def test_a_row_count_as_wide_as_the_rows(save, refusal, footer):
    for text in (f"r\npass\nfail\n{footer}\n\n", f"r,id\npass,1\nfail,2\n{footer},\n,\n"):
        assert "Line 4 " in refusal(save(text), outcome="r", event="fail")


@pytest.mark.parametrize("rule", ["---,--", "|---,---|", "---,"])
def test_a_rule_below_the_header_is_no_trial(save, refusal, rule):
    assert "Line 2 " in refusal(save(f"r,id\n{rule}\npass,1\nfail,2\n"), outcome="r", event="fail")


def test_a_value_may_count_rows(save, counted):
    assert counted(save("seats,ok\n---,1\n3 rows,0\n"), outcome="ok") == (1, 2)


@pytest.mark.parametrize(
    "rows",
    [
        "pass,1\nfail,2\npass,3\n",
        "pass,1,x\nfail,2\npass,3",
        "pass\nfail,2,x\npass\n",
        "pass\nfail\npass\n",
    ],
)
def test_blanks_left_off_throughout(save, counted, rows):
    assert counted(save(HEADER + rows), outcome="result", event="fail") == (1, 3)


@pytest.mark.parametrize("separator", [",", "\t", ";", ", "])
@pytest.mark.parametrize("filler", [0, 40_000])
@pytest.mark.parametrize(
    "rows",
    [
        'pass,2,"It starts\nfail,3,b\nfail,4,it is 12"\n',
        'pass,2,"It starts\nfail,NA,12"\n',
        'pass,",a\nfail,",b\n',
        '"pass,2,a\n\nfail",3,b\n',
    ],
)
def test_stray_quotation_marks_join_no_rows(save, refusal, separator, filler, rows):
    text = (HEADER + "pass,1,x\n" * filler + rows + "fail,9,x\n").replace(",", separator)
    assert f"mark on line {filler + 2} " in refusal(save(text), outcome="result", event="fail")


@pytest.mark.parametrize(
    "answer",
    [
        "Hello\nWell, yes",
        "def f():\n    return g(a,b)",
        '{\n"a": 1,\n"b": 2,\n"c": 3,\n"d": 4\n}',
        "# Title\n\n(3 rows)\n1,2\nand\nso\non",
    ],
)
def test_a_value_may_span_lines(save, counted, answer):
    text = io.StringIO()
    csv.writer(text).writerows([("ok", "answer"), (1, answer), (0, "x")])
    assert counted(save(text.getvalue()), outcome="ok") == (1, 2)


def test_lines_that_end_in_a_comma_are_no_rows(save, counted):
    assert counted(save('to,ok\n"1 Main St,\nSpringfield,\nIL",1\nx,0\n'), outcome="ok") == (1, 2)


@pytest.mark.parametrize("fields", [1, 2, 3, 40, 300])
def test_fields_are_counted_as_the_csv_module_counts_them(fields):
    rng = np.random.default_rng(fields)
    values = ["a", "", "bcd", '"a,\nb"', '"""a"""', "x" * 70, '"' + ",\n" * 70 + '"']
    for _ in range(60):
        # A short row and a long one leave the number of separators right.
        changes = rng.permutation([0] * 6 + [[0, 0], [1, 0], [-1, 0], [1, -1]][rng.integers(4)])
        some = values[: rng.integers(1, len(values) + 1)]
        text = "".join(",".join(rng.choice(some, fields + each)) + "\n" for each in changes)
        lengths = [len(cells) or 1 for cells in csv.reader(io.StringIO(text))]
        block = ByteBlock(text.encode(), ",")
        assert block.is_plain()
        assert block.fields_by_row().tolist() == lengths
        assert block.all_rows_have(fields) == (set(lengths) == {fields})


@pytest.mark.parametrize("before", range(58, 68))
def test_neighbouring_bytes_are_seen_wherever_they_stand(before):
    def block(rest):
        return ByteBlock(b"a" * before + rest, ",")

    assert block(b',"b"\n').is_plain()
    for stray in (b'"b"\n', b',"b"c\n', b',"b\n'):
        assert not block(stray).is_plain()
    assert not block(b'\n"b"\n').has_odd_start()
    for odd in (b"\n,\n", b'\n""\n', b"\n(2 rows)\n"):
        assert block(odd).has_odd_start()
        assert ByteBlock(odd[1:], ",").has_odd_start()


def test_a_bare_majority_of_full_lines_may_be_several_rows():
    text = b'"x,1\nnote\ny",0\n"x,1\nnote\nnote\ny",0\n'
    assert list(ByteBlock(text, ",").rows_that_may_be_several(2, spaced=False)) == [
        '"x,1\nnote\ny",0'
    ]


@given(st.lists(st.sampled_from(["a", ",", ",", '"', '""', "\n", "\n", "\r\n", " "]), max_size=14))
def test_what_the_quick_pass_clears_has_full_rows(save, monkeypatch, pieces):
    monkeypatch.setattr(delimited_rows, "_BLOCK", 3)
    text = "a,b\n" + "".join(pieces)
    if survey(Body(save(text), "t", 0, ",", 2, 2, spaced=False)) != "irregular":
        assert {len(cells) for cells in csv.reader(io.StringIO(text), strict=True)} <= {0, 2}


@pytest.mark.parametrize(
    "text", ["a,b\r\n1,\r\n", 'a,"b, c"\n"x\ny",""""\n', "a,b\n\n1,2\n,\n\n", "a,b\n1,2"]
)
def test_ordinary_files_need_no_copy(save, text):
    assert survey(Body(save(text), "t", 0, ",", 2, 2, spaced=False)) != "irregular"


def test_a_large_ragged_file_needs_no_copy(save, counted, refusal):
    rows = "pass,1\nfail,2,x\n" * 30_000
    assert survey(Body(save(rows), "t", 0, ",", 3, 3, spaced=False)) == "ragged"
    assert counted(save(HEADER + rows), outcome="result", event="fail") == (30_000, 60_000)
    assert "line 60002 " in refusal(save(HEADER + rows + "pa"), outcome="result", event="fail")


def test_a_cut_last_line_in_a_ragged_file(save, refusal):
    path = save("lot,events,trials,x,y\na,1,100,x\nb,1,100,x\nc,1,100,x,y\nd,1,10")
    assert "line 5 " in refusal(path)


def test_a_value_may_span_lines_before_a_trailing_separator(save, counted):
    assert counted(save('ok,a\n1,"p\nq",\n0,5",\n'), outcome="ok") == (1, 2)


@pytest.mark.parametrize(
    ("odd", "counts"), [("\n,,\n", (5, 11)), ('fail,2,5" pipe\npass,3,6" pipe\n', (6, 13))]
)
def test_counts_made_during_the_check_are_dropped_if_it_finds_something(save, counted, odd, counts):
    path = save(HEADER + "pass,1,x\nfail,1,x\n" * 5 + odd + "pass,4,x\n")
    assert counted(path, outcome="result", event="fail") == counts
