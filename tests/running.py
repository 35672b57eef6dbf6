"""Running the command line inside the test process."""

import contextlib
import io
import json
import shlex
from typing import NamedTuple

from howsure.cli.main import run


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def howsure(command):
    """Run a command given as text or as words, without the program's name."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run(shlex.split(command) if isinstance(command, str) else list(command))
    return Ran(status, out.getvalue(), err.getvalue())


def figures(command):
    """The command's JSON, which must be strict."""
    ran = howsure([*shlex.split(command), "--json"])
    assert ran.status == 0, ran.err
    return json.loads(ran.out, parse_constant=_not_json)


def error_from(command):
    """The message of a command that must be refused, with no answer printed."""
    ran = howsure(command)
    assert (ran.status, ran.out) == (2, ""), ran
    return ran.err


def words(result):
    """A result's text on one line, so that wrapping does not matter."""
    return " ".join(str(result).split())


def _not_json(word):
    raise ValueError(f"{word} is not JSON")
