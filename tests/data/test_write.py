import csv
import datetime
import os
import zipfile

import fastexcel
import polars as pl
import pytest

from howsure.data.write import write_table
from howsure.errors import InputError
from howsure.files import checked_output

NAMES = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "{=1}", "-5", "001", "http://127.0.0.1/"]
TABLE = pl.DataFrame({"=name": NAMES, "*": [-0.5] * len(NAMES)})


def test_csv_defuses_formulas_and_nothing_else(tmp_path):
    write_table(TABLE.lazy().cast({"=name": pl.Categorical}), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "*"]
    assert rows == [["'" * (i < 5) + name, "-0.5"] for i, name in enumerate(NAMES)]


def test_other_formats_keep_text_as_it_is(tmp_path):
    write_table(TABLE, tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet").equals(TABLE)
    write_table(TABLE, tmp_path / "a.XLSX")
    sheet = pl.DataFrame(fastexcel.read_excel(tmp_path / "a.XLSX").load_sheet(0))
    assert (sheet.columns, sheet.rows()) == (TABLE.columns, TABLE.rows())
    with zipfile.ZipFile(tmp_path / "a.XLSX") as book:
        xml = book.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in xml
    assert b"hyperlink" not in xml


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_any_type_of_column(tmp_path, kind):
    moment = datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC)
    row = [
        [1, 2],
        {"a": "b"},
        b"\0",
        moment,
        moment.date(),
        datetime.timedelta(1),
        float("nan"),
        None,
    ]
    write_table(
        pl.DataFrame({str(i): [cell] for i, cell in enumerate(row)}), tmp_path / f"a.{kind}"
    )
    assert (tmp_path / f"a.{kind}").stat().st_size


def test_a_failure_leaves_the_old_file_and_no_draft(save, tmp_path):
    old = save("old", "a.xlsx")
    with pytest.raises(InputError, match="1,048,575 rows"):
        write_table(pl.select(a=pl.int_range(1_048_576)), old)
    with pytest.raises(InputError, match="32,767 characters"):
        write_table(pl.DataFrame({"a": ["x" * 32_768]}), old)
    with pytest.raises(InputError, match="Cannot write"):
        write_table(pl.LazyFrame({"a": ["x"]}).cast(pl.Int8), tmp_path / "b.csv")
    with pytest.raises(InputError, match="it is an input"):
        write_table(TABLE, old, inputs=[old])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_what_excel_has_no_number_for_is_text(tmp_path):
    cells = [2**53 + 1, float("nan"), float("inf"), datetime.time(9, 30), 7]
    write_table(pl.DataFrame({str(i): [cell] for i, cell in enumerate(cells)}), tmp_path / "a.xlsx")
    sheet = pl.DataFrame(fastexcel.read_excel(tmp_path / "a.xlsx").load_sheet(0))
    assert sheet.row(0) == ("9007199254740993", None, "inf", "09:30:00", 7)


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_objects_are_written_as_text(tmp_path, counted, kind):
    table = pl.DataFrame({"o": pl.Series([range(2)], dtype=pl.Object), "ok": [1]})
    write_table(table, tmp_path / f"a.{kind}")
    assert counted(tmp_path / f"a.{kind}", outcome="ok", by="o") == {"range(0, 2)": (1, 1)}


@pytest.mark.parametrize(("name", "start"), [("Bern", b"site"), ("Zürich", b"\xef\xbb\xbfsite")])
def test_csv_is_marked_as_utf8_when_excel_needs_that(tmp_path, name, start):
    write_table(pl.DataFrame({"site": [name]}), tmp_path / "a.csv")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [start + f"\n{name}\n".encode()]


def test_a_folder_that_cannot_be_written_to_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def refuse(path, *_):
        tries.append(path)
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(InputError, match="Permission denied"):
        checked_output(tmp_path / "a.csv", ["csv"])
    assert len(tries) == 1
