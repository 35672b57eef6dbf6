import datetime
import gzip

import polars as pl
import pytest
import xlsxwriter

from howsure.data.source import column_names, distinct_values, sheet_names

LOG = pl.DataFrame({"site": ["001", "001", "NA", None], "ok": [True, False, True, True]})
SITES = {"": (1, 1), "001": (1, 2), "NA": (1, 1)}


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                    sheet.write_row(number, 1, row)
        return path

    return write


def test_parquet_file_pattern_and_folder(tmp_path, counted):
    for name in ("a[1].parquet", "b.parquet", "_temporary.parquet"):
        LOG.write_parquet(tmp_path / name)
    (tmp_path / "_SUCCESS").touch()
    assert counted(tmp_path / "a[1].parquet", outcome="ok", by="site") == SITES
    assert counted(tmp_path / "[ab]*.parquet", outcome="ok") == (6, 8)
    assert counted(tmp_path, outcome="ok") == (6, 8)


@pytest.mark.parametrize("stored", [["ok"], ["ok", "lot"]])
def test_partition_folders_are_names(tmp_path, counted, stored):
    for lot in ("001", "02"):
        (tmp_path / f"lot={lot}").mkdir()
        part = LOG.with_columns(lot=pl.lit(lot)).select(stored)
        part.write_parquet(tmp_path / f"lot={lot}" / "0.parquet")
    assert counted(tmp_path, outcome="ok", by="lot") == {"001": (3, 4), "02": (3, 4)}


def test_broken_parquet(tmp_path, save, refusal):
    LOG.write_parquet(tmp_path / "a.parquet")
    LOG.rename({"ok": "fine"}).write_parquet(tmp_path / "b.parquet")
    assert "Cannot read" in refusal(tmp_path, outcome="ok")
    assert "Cannot read" in refusal(save((tmp_path / "a.parquet").read_bytes()[:-20]), outcome="ok")
    LOG.with_columns(tags=pl.lit([1])).write_parquet(tmp_path / "a.parquet")
    assert "lists or objects" in refusal(tmp_path / "a.parquet", outcome="ok", by="tags")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_lines(save, counted, encoding, pack):
    text = LOG.write_ndjson().replace("\n", "\r\n\r\n")
    assert (
        counted(save(pack(text.encode(encoding)), "a[1].jsonl"), outcome="ok", by="site") == SITES
    )


def test_json_lines_that_change_late(save, counted, refusal):
    start = '{"ok": 1, "meta": {"a": 1}}\n' * 2_000
    assert "'0.4' in 'ok' (line 2002)" in refusal(save(start + '\n{"ok": 0.4}\n'), outcome="ok")
    late = save(start + '{"ok": "no", "site": "b", "meta": [1]}\n')
    assert counted(late, outcome="ok", by="site") == {"": (2000, 2000), "b": (0, 1)}
    assert "line 2001" in refusal(save(start + '{"ok": 1'), outcome="ok")
    assert (
        counted(save(start + '{"ok": NaN, "x": Infinity}'), outcome="ok", missing="event")[0]
        == 2001
    )
    assert "line 1 " in refusal(save("// log\n" + start, "a.jsonl"), outcome="ok")
    assert "line 2001" in refusal(save(start + "[1]\n"), outcome="ok")
    assert "line 2001" in refusal(save(start + '{"ok": 1}{"ok": 0}\n'), outcome="ok")
    assert "JSON Lines" in refusal(save('[\n {"ok": 1}\n]'), outcome="ok")


def test_workbook_as_people_lay_it_out(workbook, counted, notes):
    table = [["Weekly report"], [], ["Site ", "Events", "Trials"], ["001", 3, "1,200"], []]
    table += [[7, 2.0, 50, "a remark"], ["Total", 5, 1250]]
    path = workbook(Cover=[["Read me"]], Empty=[], Data=table)
    assert counted(path, by="site") == {"001": (3, 1200), "7": (2, 50)}
    assert "'Data'" in notes(path)["sheet"]
    assert "(row 7)" in notes(path)["totals_row"]
    assert column_names(path, sheet="data") == ["Site", "Events", "Trials"]


def test_sheets(workbook, counted, refusal, save):
    path = workbook(May=[["ok"], [True], [False]], June=[["ok"], ["yes"]], July=[])
    assert counted(path, outcome="ok") == (1, 2)
    assert (
        counted(path, outcome="ok", sheet="june") == counted(path, outcome="ok", sheet=2) == (1, 1)
    )
    assert "Did you mean 'June'?" in refusal(path, outcome="ok", sheet="Jun")
    assert "no rows" in refusal(path, outcome="ok", sheet="July")
    assert "--sheet" in refusal(save("ok\n1\n"), outcome="ok", sheet="May")
    assert "Cannot read" in refusal(save(path.read_bytes()[:500]), outcome="ok")


def test_cells_keep_their_digits_and_dates(workbook):
    path = workbook(A=[["x"], [1e-12], [0.123456789012], [datetime.date(2024, 1, 31)], ["007"]])
    assert distinct_values(path, "x") == ["0.123456789012", "007", "1e-12", "2024-01-31"]


def test_a_stray_far_cell_is_refused_before_it_takes_the_memory(workbook, refusal):
    path = workbook(A={0: ["ok"], 1: [1], 1_000_000: [None] * 16_000 + ["x"]})
    assert "stray cell" in refusal(path, outcome="ok")


def test_sheet_names(save, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        book.add_worksheet("Notes")
        book.add_worksheet("Lots")
    assert sheet_names(tmp_path / "b.xlsx") == ["Notes", "Lots"]
    assert sheet_names(save("ok\n1\n")) == sheet_names([1, 0]) == []


def test_a_folder_is_read_by_its_files_contents(tmp_path, counted):
    for name in ("a.parquet", "c.parq", "000000_0"):
        LOG.write_parquet(tmp_path / name)
    (tmp_path / "README").write_text("Three parts")
    assert counted(tmp_path, outcome="ok") == (9, 12)


def test_merged_cells_make_no_blank_segment(tmp_path, counted, refusal):
    path = tmp_path / "b.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A3", ["g", "at", "ok"])
        sheet.merge_range("A4:A5", "x")
        clock = book.add_format({"num_format": "hh:mm"})
        sheet.write_column("B4", [datetime.time(9, 30), datetime.time(0)], clock)
        sheet.write_column("C4", [1, 0])
    assert "'g' has merged cells (row 4 " in refusal(path, outcome="ok", by="g")
    assert counted(path, outcome="ok", by="at") == {"00:00:00": (0, 1), "09:30:00": (1, 1)}
