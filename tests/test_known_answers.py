"""Figures from outside howsure. Each line of known_answers.jsonl names its numbers' origin."""

import json
import re
from pathlib import Path

import pytest
from running import figures

LINES = Path(__file__).with_name("known_answers.jsonl").read_text().splitlines()


def figure_at(found, path):
    """`groups[A].best` picks a row by name, and `looks.1.trials` by position."""
    for step in re.split(r"[.\[]", path):
        if step.endswith("]"):
            (found,) = (row for row in found if row["name"] == step[:-1])
        else:
            found = found[int(step) if step.isdigit() else step]
    return found


@pytest.mark.parametrize(
    "known", [*map(json.loads, LINES)], ids=lambda known: known["command"][:70]
)
def test_the_command_line_gives_the_known_figures(known):
    assert re.search(r"\d", known["origin"]), "Name a tool with its version, or a publication."
    result = figures(known["command"])
    for path, want in known["figures"].items():
        if isinstance(want, float):
            want = pytest.approx(
                want, rel=known.get("relative", 1e-8), abs=known.get("absolute", 0)
            )
        assert figure_at(result, path) == want, (path, known["origin"])
