"""Which row names the columns, in CSV files and workbooks alike."""

import pytest
import xlsxwriter

from howsure.data.readers.formats import read_files
from howsure.data.readers.local import Workspace
from howsure.errors import InputError

UNITS = [[f"u{number}", "pass" if number else "fail"] for number in range(6)]
LOTS = [["a", "1"], ["b", "0"]]


@pytest.fixture(params=["csv", "xlsx"])
def opened(request, tmp_path):
    def read(rows, *wanted, header=None):
        path = tmp_path / f"t.{request.param}"
        if request.param == "csv":
            path.write_text("".join(",".join(cells) + "\n" for cells in rows))
        else:
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet("Log")
                for number, cells in enumerate(rows):
                    sheet.write_row(number, 0, cells)
        options = {"sheet": None, "encoding": None, "partitioned": False, "header": header}
        table = read_files([path], [("by", name) for name in wanted], Workspace("t"), **options)
        assert table.sheet == {"csv": None, "xlsx": "Log"}[request.param]
        return table.header_row, table.names, table.rows([]).collect().height

    return read


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ([], UNITS),
        ([["Burn-in log"], ["Rig", "Four"], []], UNITS),
        ([["Rig:", "Four"]], UNITS),
        ([["Rig", "Four"]], LOTS),
        ([["Rig", "4"], ["Shift", "Late"], []], UNITS),
        ([["Result", "Rig four"], []], UNITS),
    ],
)
@pytest.mark.parametrize("wanted", [[], ["result"]])
def test_a_title_of_two_cells_is_not_the_header(opened, title, body, wanted):
    found = opened([*title, ["Unit", "Result"], *body], *wanted)
    assert found == (len(title) + 1, ["Unit", "Result"], len(body))


@pytest.mark.parametrize("body", [UNITS[1:], LOTS, [["a", "NA"], *LOTS]])
def test_an_empty_row_below_the_header_does_not_make_it_a_title(opened, body):
    assert opened([["Unit", "Result"], [], *body]) == (1, ["Unit", "Result"], len(body))


def test_a_given_header(opened):
    rows = [[], ["x", "y"], ["a", "b"], ["c", "d"]]
    assert opened(rows, header=3) == (3, ["a", "b"], 1)
    assert opened(rows, header=0) == (0, ["1", "2"], 3)
    for header, says in ((1, "Row 1 of t is empty"), (9, "is empty"), (1001, "first 1,000")):
        with pytest.raises(InputError, match=says):
            opened(rows, header=header)


def test_json_has_no_header_to_give(save):
    options = {"sheet": None, "encoding": None, "partitioned": False}
    with pytest.raises(InputError, match="names its own columns"):
        read_files([save('{"a": 1}')], [], Workspace("t"), header=1, **options)


def test_a_header_that_comes_again_leaves_out_no_rows(opened):
    header = ["Unit", "Result"]
    assert opened([header, ["u", "error"], [], header, *UNITS], "result")[0] == 1


@pytest.mark.parametrize(
    ("text", "options", "below"),
    [
        (
            "a,fail\nb,pass\nid,r\nx,pass\ny,fail\nz,pass\n",
            {"outcome": "r", "event": "fail"},
            (1, 3),
        ),
        ("8,1\n9,0\nid,r\nx1,0\nx2,0\n", {"outcome": "r"}, (0, 2)),
        ("east,0\neast,1\nid,r\nwest,0\nwest,1\n", {"outcome": "r"}, (1, 2)),
        ("fail,a\nfail,b\nr,id\npass,x\nskipped,y\n", {"outcome": "r", "event": "pass"}, (1, 2)),
        ("A,3,100\nB,9,100\nlot,events,trials\nx,0,100\n", {}, (0, 100)),
    ],
)
def test_rows_that_were_sorted_above_the_header_are_not_lost(
    save, refusal, counted, text, options, below
):
    assert "looks like data, but the header is below it, in row 3" in refusal(save(text), **options)
    assert counted(save(text), **options, header=3) == below


@pytest.mark.parametrize(
    "title", ["Overall:,pass", "# run 4,pass", "Overall,pass\n", "Rig,four", "Calibrated,Yes"]
)
def test_a_summary_above_the_header_is_no_data(save, counted, title):
    path = save(f"{title}\nunit,r\na,pass\nb,fail\n")
    assert counted(path, outcome="r", event="fail") == (1, 2)


def test_each_of_several_files_is_checked_for_lost_rows(save, refusal):
    save("id,r\na,1\n", "1.csv")
    folder = save("b,1\nid,r\nz,0\n", "2.csv").parent
    assert "Row 1 of '2.csv' looks like data" in refusal(folder / "*.csv", outcome="r")


def test_a_column_by_number_points_to_the_header_option(save, refusal):
    assert "set --header to 0" in refusal(save("pass\nfail\n"), outcome="1", event="fail")


def test_an_outcome_that_was_sorted_above_the_header_altogether(save, refusal):
    path = save("dent,a\ndent,b\ndent,c\nfault,id\nnone,x\nscratch,y\n")
    assert "Row 3 of" in refusal(path, outcome="fault", event="scratch")


@pytest.mark.parametrize("title", [",2025,2025", "Total,3,30"])
def test_years_or_a_total_above_the_header_are_no_data(save, counted, title):
    assert counted(save(f"{title}\nsite,events,trials\na,1,10\nb,2,20\n")) == (3, 30)


def test_a_first_outcome_that_comes_again_only_far_down_is_no_header(save, refusal, counted):
    rows = "0,scratch\n" + "".join(f"{i},none\n" for i in range(1, 1500)) + "1500,scratch\n"
    assert "could be a column's name" in refusal(save(rows), outcome="scratch", event="scratch")
    assert counted(save(rows), outcome="2", event="scratch", header=0) == (2, 1501)
    named = save(rows.replace("0,scratch", "id,scratch", 1))
    assert counted(named, outcome="scratch", event="scratch") == (1, 1500)


def test_rows_of_data_above_an_empty_row_and_the_header_are_not_lost(save, refusal):
    path = save("a,fail\nb,fail\nc,pass\n\nid,r\nx,pass\ny,fail\n")
    assert "Row 3 of" in refusal(path, outcome="r", event="fail")
