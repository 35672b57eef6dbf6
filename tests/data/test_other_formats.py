import datetime
import gzip
import sys
import uuid
import zipfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from howsure.data.options import Reading
from howsure.data.source import Source, sheet_names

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


@pytest.fixture
def edit_sheet():
    """Change a workbook's XML, to get what other programs write."""

    def edit(path, old, new):
        with zipfile.ZipFile(path) as book:
            parts = {name: book.read(name) for name in book.namelist()}
        assert any(old in xml for xml in parts.values())
        with zipfile.ZipFile(path, "w") as book:
            for name, xml in parts.items():
                book.writestr(name, xml.replace(old, new))
        return path

    return edit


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
    assert "differ in the columns 'fine', 'ok'" in refusal(tmp_path, outcome="ok")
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


def test_workbook_as_people_lay_it_out(workbook, counted, notes):
    table = [["Weekly report"], [], ["Site ", "Events", "Trials"], ["001", 3, "1,200"], []]
    table += [[7, 2.0, 50, "a remark"], ["Total", 5, 1250]]
    path = workbook(Cover=[["Read me"]], Empty=[], Data=table)
    assert counted(path, by="site") == {"001": (3, 1200), "7": (2, 50)}
    assert "'Data'" in notes(path)["sheet"]
    assert "(row 7)" in notes(path)["totals_row"]


def test_sheets(workbook, counted, refusal, save):
    path = workbook(May=[["ok"], [True], [False]], June=[["ok"], ["yes"]], July=[])
    assert "have these columns: 'May', 'June'. Name one" in refusal(path, outcome="ok")
    assert (
        counted(path, outcome="ok", sheet="june") == counted(path, outcome="ok", sheet=2) == (1, 1)
    )
    assert "Did you mean 'June'?" in refusal(path, outcome="ok", sheet="Jun")
    assert "no rows" in refusal(path, outcome="ok", sheet="July")
    assert "--sheet" in refusal(save("ok\n1\n"), outcome="ok", sheet="May")
    assert "cut short" in refusal(save(path.read_bytes()[:500]), outcome="ok")


def test_a_list_of_the_columns_or_an_empty_form_is_no_second_table(workbook, counted):
    meanings = [["column", "meaning"], ["id", "The unit"], ["ok", "It passed"], ["at", "When"]]
    form = [["id", "ok", "at"]]
    summary = [["ok", "count"], ["yes", 1], ["no", 1]]
    path = workbook(Notes=meanings, Form=form, Log=[*form, ["a", 1, 8], ["b", 0, 9]], Sum=summary)
    assert counted(path, outcome="ok") == (1, 2)


@pytest.mark.parametrize("rows", [[["no", 1], ["no", 2]], [["no", 1]]])
def test_a_second_table_below_a_title_or_with_one_row(workbook, refusal, rows):
    path = workbook(New=[["Line", 4], ["ok", "id"], *rows], Old=[["ok", "id"], *[["yes", 1]] * 2])
    assert "'New', 'Old'" in refusal(path, outcome="ok")


def test_cells_keep_their_digits_and_dates(workbook, counted):
    cells = [1e-12, 0.123456789012, datetime.date(2024, 1, 31), "007"]
    path = workbook(A=[["x", "ok"], *([cell, 1] for cell in cells)])
    names = counted(path, outcome="ok", by="x")
    assert list(names) == ["0.123456789012", "007", "1e-12", "2024-01-31"]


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


@pytest.mark.parametrize("mark", ["_delta_log/0.json", "metadata/v1.metadata.json"])
def test_a_table_that_keeps_its_deleted_rows_is_refused(tmp_path, save, refusal, counted, mark):
    save("{}", mark)
    part = save(b"", "data/part-0.parquet")
    LOG.write_parquet(part)
    for source in (tmp_path, part.parent, part.with_name("*.parquet")):
        assert "pass that frame" in refusal(source, outcome="ok")
    assert counted(part, outcome="ok") == (3, 4)


def test_partition_folders_are_unescaped(save, tmp_path, counted):
    for folder in ("lot=a%2Fb", "lot=__HIVE_DEFAULT_PARTITION__"):
        LOG.write_parquet(save(b"", f"{folder}/0.parquet"))
    assert counted(tmp_path, outcome="ok", by="lot") == {"": (3, 4), "a/b": (3, 4)}


def test_time_zones_off_the_whole_hour_give_local_times(tmp_path, counted, capfd):
    zones = {"+05:30": "05:30:00", "-03:30": "20:30:00", "-01:00": "23:00:00"}
    columns = {f"at {zone}": pa.array([0], pa.timestamp("ms", zone)) for zone in zones}
    pq.write_table(pa.table(columns | {"ok": [1]}), tmp_path / "a.parquet")
    for zone, clock in zones.items():
        (name,) = counted(tmp_path / "a.parquet", outcome="ok", by=f"at {zone}")
        assert name.endswith(clock)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("first", ["1", "NaN"])
@pytest.mark.parametrize("written", ['"r\\u00e9gion":', '"région" :'])
def test_a_late_key_however_it_is_written(save, counted, first, written):
    path = save(f'{{"ok": 1, "x": {first}}}\n' * 1_500 + f'{{"ok": 0, {written} "n"}}\n')
    assert counted(path, outcome="ok", by="région") == {"": (1500, 1500), "n": (0, 1)}


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#SPILL!", "#CALC!"])
def test_an_error_cell_is_a_blank(workbook, edit_sheet, refusal, counted, error):
    path = workbook(A=[["ok"], [1], [0], [77], [77]])
    edit_sheet(path, b"><v>77</v>", b' t="e"><f>X()</f><v>%s</v>' % error.encode())
    assert "--missing" in refusal(path, outcome="ok")
    assert counted(path, outcome="ok", missing="event") == (3, 4)


@pytest.mark.parametrize("stored", [b"<v>0</v>", b"<v></v>", b"<v/>", b""])
def test_uncalculated_formulas_are_refused_where_used(
    workbook, edit_sheet, refusal, counted, stored
):
    path = workbook(A=[["n", "fail"], [1, 1], [1, "=B3>0"]])
    edit_sheet(path, b"</f><v>0</v>", b"</f>" + stored)
    assert "never calculated (row 3 " in refusal(path, outcome="fail")
    assert counted(path, outcome="n") == (2, 2)
    with Source(path, Reading.parse({})) as source:
        assert source.distinct(source.column("fail", "by"), 5).to_list() == ["1", ""]


def test_formulas_with_their_values_are_read(tmp_path, edit_sheet, counted):
    def written(values):
        with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write("A1", "fail")
            for row, value in enumerate(values, 1):
                sheet.write_formula(row, 0, "=X()", None, value)
        return tmp_path / "b.xlsx"

    assert counted(written([0, 1, 0]), outcome="fail") == (1, 3)
    gives_no_text = edit_sheet(written([1, "x", 1]), b"<v>x</v>", b"<v></v>")
    assert counted(gives_no_text, outcome="fail", missing="drop") == (2, 2)
    saved_by_excel = edit_sheet(written([0, 0]), b' fullCalcOnLoad="1"', b"")
    assert counted(saved_by_excel, outcome="fail") == (0, 2)


def test_a_hidden_sheet_is_read_only_by_its_name(workbook, edit_sheet, counted, refusal):
    path = workbook(old=[["ok"], [0]], new=[["ok"], [1]])
    edit_sheet(path, b'name="old"', b'name="old" state="hidden"')
    assert sheet_names(path) == ["new"]
    assert counted(path, outcome="ok") == (1, 1)
    assert counted(path, outcome="ok", sheet="old") == (0, 1)
    assert "hidden sheet 'old'" in refusal(path, outcome="ok", sheet=1)


def test_uuids_and_periods_in_parquet_are_names(tmp_path, counted):
    key, path = uuid.UUID(int=2**127), tmp_path / "a.parquet"
    table = pa.table(pd.DataFrame({"month": [pd.Period("2024-03")], "ok": [1]}))
    pq.write_table(table.append_column("key", pa.array([key.bytes], pa.uuid())), path)
    assert counted(path, outcome="ok", by=["month", "key"]) == {f"2024-03 / {key}": (1, 1)}


def test_parquet_files_whose_types_differ(tmp_path, save, counted):
    for lot, dtype in (("a", pl.Int8), ("b", pl.Int64), ("c", pl.Float32)):
        pl.DataFrame({"ok": [1, 0]}, {"ok": dtype}).write_parquet(save(b"", f"lot={lot}/0.parquet"))
    assert counted(tmp_path, outcome="ok", by="lot") == dict.fromkeys("abc", (1, 2))


def test_a_repeated_name_matters_only_where_it_is_used(tmp_path, workbook, counted, refusal):
    pq.write_table(pa.table([[1], [0], [1]], names=["x", "x", "ok"]), tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", workbook(A=[["x", "x", "ok"], [1, 0, 1]])):
        assert counted(path, outcome="ok") == (1, 1)
        assert "'x'" in refusal(path, outcome="x")


def test_a_workbook_whose_sheets_are_all_hidden(workbook, edit_sheet, counted, refusal):
    path = edit_sheet(
        workbook(A=[["ok"], [1]]), b'<sheet name="A"', b'<sheet state="hidden" name="A"'
    )
    assert "Every sheet" in refusal(path, outcome="ok")
    assert counted(path, outcome="ok", sheet="A") == (1, 1)


def test_gzipped_parquet(tmp_path, save, counted):
    LOG.write_parquet(tmp_path / "t")
    assert counted(save(gzip.compress((tmp_path / "t").read_bytes())), outcome="ok") == (3, 4)


def test_a_repeated_name_in_parquet_needs_pyarrow(tmp_path, refusal, monkeypatch):
    pq.write_table(pa.table([[1], [2], [1]], names=["x", "x", "ok"]), tmp_path / "t")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "install pyarrow" in refusal(tmp_path / "t", outcome="ok")


def test_one_of_several_json_files_may_need_mending(save, counted):
    save('{"ok": 1}\n{"ok": 0}\n', "1.jsonl")
    pattern = save('{"ok": 1}\n{"ok": NaN}\n', "2.jsonl").with_name("*.jsonl")
    assert counted(pattern, outcome="ok", missing="drop") == (2, 3)


def test_bytes_that_are_no_text(save, refusal):
    assert "--encoding" in refusal(save(b"ok\n\x81\x8d\x8f\n"), outcome="ok")


def test_no_standard_input(refusal, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert "no standard input" in refusal("-", outcome="ok")
