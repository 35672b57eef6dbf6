import csv
import io
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from howsure.data.counting.count import count
from howsure.data.counting.over_time.stream import count_in_order
from howsure.data.readers import progress
from howsure.data.write import write_table
from howsure.errors import InputError

NAMES = st.text("ab0é,;|\t\"'#=\n ", max_size=4).filter(lambda name: not name.startswith("# "))


@given(
    rows=st.lists(st.tuples(NAMES, st.booleans()), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_counts_agree_with_plain_python(
    save, counted, rows, separator, line_end, encoding, quoting
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([("name", "ok"), *rows])
    trials = Counter(name.strip() for name, _ in rows)
    events = Counter(name.strip() for name, ok in rows if ok)
    # Such a name can read as two rows, and is then refused.
    assume(not any("\n" in name and separator in name for name, _ in rows))
    found = counted(save(text.getvalue(), encoding=encoding), outcome="ok", by="name")
    assert list(found.items()) == [(name, (events[name], trials[name])) for name in sorted(trials)]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_damaged_file_gives_a_result_or_a_message(save, tmp_path, kind):
    table = pl.DataFrame({"t": ["2024-01-02", "Total"], "events": [1, 1], "trials": [1200, 1200]})
    path = tmp_path / f"clean.{kind}"
    table.write_ndjson(path) if kind == "jsonl" else write_table(table, path)
    pieces = [b"", b",", b";", b'"', b"\n", b"\r", b"\0", b"\xff", b"-", b".", b"{", b"#", b" "]
    rng = random.Random(1)
    for _ in range(50):
        data = bytearray(path.read_bytes())
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(data))
            data[start : start + rng.choice([0, 1, 1, 5])] = rng.choice(pieces)
        damaged = save(bytes(data))
        with suppress(InputError):
            assert count(damaged, outcome="events", by="t").trials.sum() <= 4
        with suppress(InputError):
            assert len(count_in_order(damaged, order="t")) <= 4


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    with progress.Progress("[log].csv"):
        for _ in range(500 if terminal else 5):
            if "Reading" not in screen.getvalue():
                time.sleep(0.01)
    assert ("Reading [log].csv" in screen.getvalue()) == terminal


def test_the_options_load_without_a_dataframe_library():
    code = "import sys, howsure.data.options, howsure.data.write; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_reading_leaves_the_environment_alone(save):
    code = (
        "import os, sys, polars, howsure; before = dict(os.environ); "
        "howsure.count(sys.argv[1], outcome='ok'); sys.exit(before != os.environ)"
    )
    assert (
        subprocess.run([sys.executable, "-c", code, save("ok\n1\n")], check=False).returncode == 0
    )
