"""Every example in the docs runs, and shows what it really prints.

A page's `python` blocks share one namespace. In a `console` block, `$` starts a command, and `...`
stands for any lines. Both run in a scratch folder that holds a copy of examples/.
"""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest
from every_result import EVERY_RESULT, LOG
from running import figures, howsure

import howsure as hs
from howsure.cli.main import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def printed_by(command):
    program, *arguments = shlex.split(command.replace("\\\n", " "))
    if program == "cat":
        return Path(*arguments).read_text("utf-8")
    assert program == "howsure"
    ran = howsure(arguments)
    assert (ran.status == 2) == ran.err.startswith("Error:")
    return ran.out + ran.err


def check_console(block):
    for command, shown in COMMAND.findall(block):
        printed = printed_by(command)
        lines = shown.strip("\n").splitlines()
        pattern = "".join(
            "(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in lines
        )
        assert re.fullmatch(pattern, printed), f"$ {command}\n{printed}"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        else:
            check_console(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_each_call_in_the_table_of_equivalents_runs():
    calls = re.findall(r"`(hs\.[^`]+)`", (ROOT / "docs/coming-from.md").read_text("utf-8"))
    assert len(calls) > 20
    for call in calls:
        assert eval(call, {"hs": hs}) is not None, call


def keys_of(value):
    if isinstance(value, dict):
        inner = (each for key, each in value.items() if key != "group")
        return set(value).union(*map(keys_of, inner))
    return keys_of(value[0]) if isinstance(value, list) and value else set()


def reference_for(command):
    """The opening sections, the command's own, and those that it links to by a bare #anchor."""
    parts = re.split(r"^## (.+)\n", (ROOT / "docs/reference.md").read_text("utf-8"), flags=re.M)
    titles = [title.lower().replace(" ", "-") for title in parts[1::2]]
    sections = dict(zip(titles, parts[2::2], strict=True))
    own = sections[command] + (ROOT / "docs/score.md").read_text("utf-8") * (command == "score")
    linked = [sections[each] for each in re.findall(r"\]\(#([\w-]+)\)", sections[command])]
    return "".join([*parts[2::2][: titles.index("estimate")], own, *linked])


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_each_commands_options_and_json_keys(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.write_csv("log.csv")
    results = [figures(each) for each in EVERY_RESULT if each.split()[0] == command]
    assert results or command == "app"
    options = re.findall(r"--[a-z][a-z0-9-]+", howsure([command, "--help"]).out)
    names = set(options).union(*map(keys_of, results))
    quoted = re.findall(r"`([^`\n]+)`", reference_for(command))
    assert sorted(names - set(re.findall(r"[\w-]+", " ".join(quoted))) - {"--help"}) == []
