"""The command line as a real process."""

import os
import signal
import subprocess
import sys

import pytest
from running import howsure

from howsure.cli.main import COMMANDS

PROGRAM = [sys.executable, "-m", "howsure"]
FRAUD = ["decide", "7/400", "--claim", "p < 2%", "--prior", "beta(3, 97)"]


def test_a_typed_decision_imports_nothing_heavy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], *FRAUD],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "scipy.special._ufuncs" in imported
    assert not imported & {
        "polars",
        "matplotlib",
        "scipy.optimize",
        "scipy.stats",
        "jinja2",
        "rich.console",
    }
    assert "\x1b" not in ran.stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_an_example(command):
    ran = howsure([command, "--help"])
    assert ran.status == 0
    assert f"Example: howsure {command} " in ran.out


@pytest.mark.parametrize(
    "command", ["decide 7/400", "decid 7/400", "decide 7/400 --claim p<2% --bogus", "compare"]
)
def test_a_mistyped_command_is_bad_input(command):
    ran = howsure(command)
    assert (ran.status, ran.out) == (2, "")
    assert "--help" in ran.err


def test_a_closed_pipe_is_quiet():
    read, write = os.pipe()
    os.close(read)
    ran = subprocess.run([*PROGRAM, *FRAUD], stdout=write, stderr=subprocess.PIPE, check=False)
    os.close(write)
    assert (ran.returncode, ran.stderr) == (141, b"")


def test_ctrl_c_is_quiet():
    with subprocess.Popen(
        [*PROGRAM, "estimate", "-", "--outcome", "ok"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A test run in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so this returns only once the program is reading.
        process.stdin.write(b"ok\n" + b"1\n" * 10**6)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    assert (process.returncode, errors) == (130, b"")


def test_a_terminal_that_is_not_utf8():
    ran = subprocess.run(
        [*PROGRAM, "compare", "Zürich=1/9", "東京=2/9"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        check=True,
    )
    assert b"Z\\xfcrich" in ran.stdout


@pytest.mark.parametrize("place", ["no/such/folder/x.html", "x.docx", "/proc/x.html"])
def test_an_output_that_cannot_be_written_leaves_nothing_behind(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = howsure([*FRAUD, "--plot", "fine.png", "--report", place])
    assert (ran.status, ran.out) == (2, "")
    assert place in ran.err
    assert not list(tmp_path.iterdir())
