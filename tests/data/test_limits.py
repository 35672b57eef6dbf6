"""Input at a limit is read, and input just past it is refused with the limit."""

import json

import polars as pl
import pytest
import xlsxwriter

import howsure as hs
from howsure.data import write
from howsure.data.readers import local
from howsure.data.readers.excel import xml


def test_files_in_a_pattern(save, counted, refusal, monkeypatch):
    monkeypatch.setattr(local, "MAX_FILES", 2)
    save("ok\n1\n", "1.csv")
    pattern = save("ok\n0\n", "2.csv").with_name("*.csv")
    assert counted(pattern, outcome="ok") == (1, 2)
    save("ok\n0\n", "3.csv")
    assert "names over 2 files" in refusal(pattern, outcome="ok")


def test_the_unpacked_size_of_a_workbook(tmp_path, counted, refusal, monkeypatch):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["ok", 1, 0])
    assert counted(path, outcome="ok") == (1, 2)
    monkeypatch.setattr(xml, "MAX_UNPACKED_BYTES", path.stat().st_size)
    assert "limit for a workbook" in refusal(path, outcome="ok")


def test_scores_in_a_file_of_eval_results(save, counted, refusal):
    def samples(size):
        scores = {f"m{number}": 1 for number in range(size)}
        return save(json.dumps({"doc_id": 0, "filter": "none", "metrics": [*scores], **scores}))

    assert counted(samples(900), outcome="m0") == (1, 1)
    assert "over 1,000 scores" in refusal(samples(1_001), outcome="m0")


@pytest.mark.parametrize(
    ("limit", "what"),
    [("_EXCEL_ROWS", "rows"), ("_EXCEL_COLUMNS", "columns"), ("_EXCEL_CHARACTERS", "characters")],
)
def test_a_table_that_is_written_as_a_workbook(tmp_path, monkeypatch, limit, what):
    table = pl.DataFrame({"a": ["xy", "z"], "b": [1, 2]})
    monkeypatch.setattr(write, limit, 2)
    write.write_table(table, tmp_path / "fits.xlsx")
    monkeypatch.setattr(write, limit, 1)
    with pytest.raises(hs.InputError, match=f"at most 1 {what}"):
        write.write_table(table, tmp_path / "over.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["fits.xlsx"]


def test_a_range_of_values():
    with pytest.raises(hs.InputError, match="over 100,000 values"):
        hs.plan("p < 5%", looks=range(1, 10**12))
