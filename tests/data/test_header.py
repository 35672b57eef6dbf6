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
    assert opened(rows, header="3") == (3, ["a", "b"], 1)
    assert opened(rows, header=0) == (0, ["1", "2"], 3)
    for header, says in ((1, "Row 1 of t is empty"), (9, "is empty"), (-1, "cannot be -1")):
        with pytest.raises(InputError, match=says):
            opened(rows, header=header)


def test_json_has_no_header_to_give(save):
    options = {"sheet": None, "encoding": None, "partitioned": False}
    with pytest.raises(InputError, match="names its own columns"):
        read_files([save('{"a": 1}')], [], Workspace("t"), header=1, **options)


def test_a_header_that_comes_again_leaves_out_no_rows(opened):
    header = ["Unit", "Result"]
    assert opened([header, ["u", "error"], [], header, *UNITS], "result")[0] == 1
