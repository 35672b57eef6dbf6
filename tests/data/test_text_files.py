import gzip
import hashlib
import io
import sys
import tempfile

import pytest

from howsure.data.counting.count import count
from howsure.data.readers import local

CLEAN = "site,events,trials\nZürich,3,150\n001,20,1200\nNA,0,90\n"
SITES = {"001": (20, 1200), "NA": (0, 90), "Zürich": (3, 150)}
HEADER, BODY = CLEAN.split("\n", 1)

SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "sep line for a colon": "sep=:\r\n" + CLEAN.replace(",", ":"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r", 2),
    "no last line end": CLEAN.rstrip(),
    "title": "Weekly report, by site\n\n" + CLEAN,
    "title with a stray quote": '"Weekly report\n' + CLEAN,
    "title over two lines": '"Weekly\nreport",,\n' + CLEAN,
    "comments": "# made on Monday\n# columns,site,events,trials\n" + CLEAN,
    "header as a comment": "# " + CLEAN,
    "empty rows": f"\n{HEADER}\n\n,,\n   \n , , \n{BODY},,\n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "one trailing separator": CLEAN.replace("1200", "1200,"),
    "header case": CLEAN.replace(HEADER, " site ,EVENTS, Trials "),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": 'events, trials, site\n3, 150, "Zürich"\n20, 1200, 001\n0, 90, "NA"\n',
    "decomposed accent": CLEAN.replace("ü", "u\u0308"),
    "row numbers": ",site,events,trials\n0,Zürich,3,150\n1,001,20,1200\n2,NA,0,90\n",
    "inch marks": 'site,events,trials,x\nZürich,3,150,5" pipe\n001,20,1200,\nNA,0,90,9" pipe\n',
    "two files joined": CLEAN.replace("NA,", f"{HEADER}\nNA,"),
    "commas in a semicolon file": "site;events;trials;a,b,c,d,e\n" + BODY.replace(",", ";"),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(save, counted, text):
    assert counted(save(text), by="site") == SITES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings(save, counted, encoding, pack):
    assert counted(save(pack(CLEAN.encode(encoding))), by="site") == SITES


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("✓", "utf-8"), ("北京", "utf-8"), ("北京", "utf-16"), ("§§±ÀÉ", "cp1252"), ("€5", "cp1252")],
)
def test_names_that_read_like_no_language(save, counted, name, encoding):
    path = save(f"s,ok\n{name},1\n{name},0\n", encoding=encoding)
    assert counted(path, outcome="ok", by="s") == {name: (1, 2)}


def test_the_first_accent_may_come_late(save, counted):
    path = save("site,ok\n" + "Bern,0\n" * 400_000 + "Zürich,1\n", encoding="cp1252")
    assert counted(path, outcome="ok", by="site") == {"Bern": (0, 400_000), "Zürich": (1, 1)}


def test_a_named_encoding(save, counted, refusal):
    path = save("s,ok\nМосква,1\n", encoding="cp1251")  # noqa: RUF001
    assert counted(path, outcome="ok", by="s", encoding="cp1251") == {"Москва": (1, 1)}
    assert "--encoding" in refusal(path, outcome="ok", encoding="utf-8")
    assert "'klingon' is not a text encoding" in refusal(path, outcome="ok", encoding="klingon")
    assert "--encoding" in refusal(save("s,ok\na,1\n", encoding="utf-16-le"), outcome="ok")


def test_a_title_that_is_also_a_column_name(save, counted, notes):
    path = save("Fraud\n\nid;fraud\n1;1\n2;0\n")
    assert counted(path, outcome="fraud") == (1, 2)
    assert "1 row above the header" in notes(path, outcome="fraud")["title_rows"]


def test_a_value_that_is_also_the_column_name(save, counted):
    path = save("#,fraud\n1,ok\n2,fraud\n3,ok\n")
    assert counted(path, outcome="fraud", event="fraud") == (1, 3)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("id,shop,fraud\n1,Jones,0\n2,Smith,1,0\n4,Lee,0\n", 3),
        ("fraud,shop\n0,Jones\n1,Smith, Inc\n", 3),
        ("fraud,shop\n0,Jones\n1,Smith,,Inc\n", 3),
        ("shop,fraud,\nJones,0,\nSmith,1,0\n", 3),
        ("shop,fraud,note\nJones,0,\nLee,0,\nSmith,1,0,\n", 4),
        ('Title\nshop,fraud\n"two\nlines",0\nSmith,1,0\n', 5),
        ("fraud\n0\n1,0\n1\n", 3),
        ("fraud,shop\n" + "0,Jones\n" * 150_000 + "1,Smith,Inc\n0,Lee\n", 150_002),
    ],
    ids=range(8),
)
def test_a_field_too_many(save, refusal, text, line):
    assert f"fields on line {line} " in refusal(save(text), outcome="fraud")


def test_an_open_quote_does_not_swallow_rows(save, refusal):
    text = 'id,shop,ok\n1,"Jones,0\n2,Lee,1\n3,"Smith,0\n4,Ng,1\n'
    assert "line 2 " in refusal(save(text), outcome="ok")


def test_lines_are_counted_through_titles_gaps_and_quoted_breaks(save, refusal):
    text = 'Title\n\n"the\nprompt",ok\n"a\nb\nc",1\n\nd,0.4\n'
    assert "'0.4' in 'ok' (line 9)" in refusal(save(text), outcome="ok")


def test_one_column_has_blanks_only_between_values(save, counted, refusal):
    assert counted(save("ok\n\n1\n0\n\n\n"), outcome="ok") == (1, 2)
    assert "(line 3)" in refusal(save("ok\n1\n\n0\n"), outcome="ok")
    assert counted(save("ok\n1\n\n0\n\n"), outcome="ok", missing="event") == (2, 3)
    assert counted(save("ok\n1,0\n0,0\n"), outcome="ok") == (1, 2)


@pytest.mark.parametrize("text", ["", "\n\n", "id,ok\n", "id,ok", "ok\n\n", "id,ok\n,\n"])
def test_no_rows(save, refusal, text):
    assert "no rows" in refusal(save(text), outcome="ok")


def test_unknown_and_repeated_columns(save, refusal, counted):
    path = save("Report\nid;category;x;x\n1;1;0;1\n2;0;0;1\n")
    assert "Did you mean 'category'?" in refusal(path, outcome="catgory")
    assert "2 columns named 'x'" in refusal(path, outcome="x")
    assert "--outcome" in refusal(path)
    assert counted(path, outcome="category") == (1, 2)


@pytest.mark.parametrize(
    "name", ["*", "^a.*$", "x^2", "row", "weight", "events", "a.b", "howsure_1"]
)
def test_a_column_name_is_only_text(save, counted, name):
    path = save(f"{name},ab\n.*,1\n[,0\n[,1\n")
    assert counted(path, outcome=name, event="[", by="ab") == {"0": (1, 1), "1": (1, 2)}
    assert counted(path, outcome="ab", where=f"{name}=.*") == (1, 1)


def test_patterns_and_names_that_look_like_them(save, counted, refusal, tmp_path):
    save("site,ok\na,1\n", "day1.csv")
    save("OK;Site\n0;a\n1;b;\n1;b\n", "day2.csv")
    assert counted(tmp_path / "day*.csv", outcome="ok", by="site") == {"a": (1, 2), "b": (2, 2)}
    assert counted(save("ok\n0\n", "day[1].csv"), outcome="ok") == (0, 1)
    assert "differ in the columns 'site'" in refusal(tmp_path / "day*.csv", outcome="ok")
    save("site,ok\na,1\na,x\n", "day3.csv")
    assert "line 3 of 'day3.csv'" in refusal(tmp_path / "day?.csv", outcome="ok")


def test_what_is_not_a_file(save, refusal, tmp_path):
    save(CLEAN, "sites.csv")
    assert "Did you mean 'sites.csv'?" in refusal(tmp_path / "site.csv")
    assert "no Parquet files" in refusal(tmp_path)
    assert "URL" in refusal("http://127.0.0.1/sites.csv")
    assert "no file" in refusal("")
    assert "Cannot read" in refusal("x" * 5000)
    assert "Cannot read" in refusal(save(gzip.compress(CLEAN.encode())[:-12]))


def test_standard_input_is_hashed_and_leaves_no_file(monkeypatch, tmp_path):
    piped = gzip.compress(CLEAN.encode("utf-16"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
    counts = count("-")
    assert (counts.events, counts.trials) == (23, 1440)
    assert counts.origin.sha256 == hashlib.sha256(piped).hexdigest()
    assert not list(tmp_path.iterdir())


def test_origin(save):
    path = save(CLEAN)
    origin = count(path, by="site", where=[]).origin
    assert (origin.name, origin.paths, origin.options) == (str(path), (path,), {"by": "site"})
    assert origin.stamps == ((len(CLEAN.encode()), path.stat().st_mtime_ns),)


def test_limits(save, refusal, monkeypatch):
    assert "at most 20,000" in refusal(save("a," * 20_001 + "ok\n"), outcome="ok")
    for top in ("", "ok\n" + "1\n" * 600_000):
        assert "16 MiB" in refusal(save(top + "x" * 18 * 2**20), outcome="ok")
    ids = save("id\n" + "".join(f"u{number}\n" for number in range(1_001)))
    assert "over 1,000 different values" in refusal(ids, outcome="id", event="u1")
    monkeypatch.setattr(local, "MAX_COPIED_BYTES", 100)
    assert "unpacked" in refusal(save(gzip.compress(b"ok\n" + b"1\n" * 100)), outcome="ok")


def test_thousands_of_columns(save, counted):
    header = "".join(f"x{number}," for number in range(5_000))
    path = save(f"{header}ok\n" + ("a," * 5_000 + "1\n") * 2 + "Total" + "," * 5_000 + "2\n")
    assert counted(path, outcome="ok") == (2, 2)


def test_the_header_below_a_title_with_another_separator(save, refusal):
    path = save("Exported,Monday\n\nid;site;ok\n1;b;1\n2; a ;0\n3;;1\n4;c;1\n")
    assert "The columns are 'id', 'site', 'ok'." in refusal(path, outcome="passed")


@pytest.mark.parametrize("text", ['ok\n""\n1\n0\n', 'ok\r\n1\r\n0\r\n""\r\n', 'ok\n1,\n0\n""\n\n'])
def test_a_quoted_blank_at_either_end_is_a_blank(save, refusal, text):
    assert "1 row has a blank" in refusal(save(text), outcome="ok")


def test_each_file_of_one_column_may_end_in_empty_lines(save, counted):
    save("ok\n1\n0\n\n", "a.csv")
    assert counted(save("ok\n\n1\n\n", "b.csv").with_name("*.csv"), outcome="ok") == (2, 3)


def test_redirected_input_is_an_input(save, monkeypatch):
    path = save("ok\n1\n")
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert path.samefile(*count("-", outcome="ok").origin.paths)


@pytest.mark.parametrize("rows", ["a,1,1,200,\nb,2,300,\n", "a,1,1,200,\nb,2,1,300,\n"])
def test_a_blank_pushed_out_by_a_comma(save, refusal, rows):
    assert "5 fields on line 2 " in refusal(save("lot,events,trials,note\n" + rows))


@pytest.mark.parametrize("filler", [0, 300_000])
@pytest.mark.parametrize(("first", "second"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_two_encodings_in_one_file(save, refusal, first, second, filler):
    top = "s,ok\nZürich,1\n" + "Bern,0\n" * filler
    path = save(top.encode(first) + "Zürich,0\n".encode(second))
    assert "one encoding" in refusal(path, outcome="ok")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("named", ["koi8-r", "utf-16", "utf-8", "windows-1252"])
def test_a_charset_named_in_a_cell_is_only_text(save, counted, encoding, named):
    path = save(f"s,type,ok\nZürich,text/html; charset={named},1\n", encoding=encoding)
    assert counted(path, outcome="ok", by="s") == {"Zürich": (1, 1)}


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a temporary file needs a name.")
def test_a_temporary_copy_has_no_name_to_outlive_a_killed_process(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    workspace = local.Workspace("the data")
    assert workspace.copy([b"secret"]).read_bytes() == b"secret"
    assert not list(tmp_path.iterdir())
    copies = [workspace.copy([b"%d" % number]) for number in range(50)]
    assert [int(copy.read_bytes()) for copy in copies] == list(range(50))
    workspace.close()
    assert not list(tmp_path.iterdir())
