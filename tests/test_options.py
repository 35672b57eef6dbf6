"""One declaration of each option serves Python, the command line and the repeat command."""

import inspect
import json
import re
import shlex
import shutil
import typing
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import howsure

import howsure as hs
from howsure import call
from howsure.analyses import QUESTIONS
from howsure.results.analysis import declaration_of

OUTPUT = {"gate", "brief", "details", "json", "plot", "report", "out", "help", "markdown", "title"}


def keywords_of(function):
    parameters = inspect.signature(function).parameters.values()
    names = {each.name for each in parameters if each.kind is not each.VAR_KEYWORD}
    for each in parameters:
        if each.kind is each.VAR_KEYWORD:
            names |= set(typing.get_args(each.annotation)[0].__annotations__)
    return names


@pytest.mark.parametrize("name", QUESTIONS)
def test_python_and_the_command_line_offer_the_same_options(name):
    function = getattr(hs, name)
    options = declaration_of(function).options
    assert keywords_of(function) == set(options)
    listed = re.findall(
        r"^│[ *]{1,4}--([\w-]+)", howsure([name.replace("_", "-"), "--help"]).out, re.M
    )
    offered = {each.replace("-", "_") for each in listed} - OUTPUT
    assert offered == {key for key, option in options.items() if not option.is_bare}


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_examples_in_the_help_run(name, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent.parent / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for example in declaration_of(getattr(hs, name)).examples:
        ran = howsure(f"{name.replace('_', '-')} {example}")
        assert ran.out, ran.err


def assert_repeats(result):
    """The printed command and the printed Python each give the same JSON."""
    want = json.loads(result.to_json()) | {"notes": []}
    program, name, *words = shlex.split(result.call.command())
    ran = howsure([name, "--json", *words])
    assert (program, ran.err) == ("howsure", "")
    assert json.loads(ran.out) | {"notes": []} == want
    again = eval(result.call.python(), {"hs": hs})
    assert json.loads(again.to_json()) | {"notes": []} == want


pairs = st.tuples(st.integers(0, 40), st.integers(40, 400))
counts = pairs | pairs.map(lambda pair: hs.Counts(*pair)) | pairs.map("{0[0]}/{0[1]}".format)
shapes = st.tuples(st.integers(1, 9), st.floats(0.5, 99))
priors = (
    st.sampled_from([None, "jeffreys", hs.priors.uniform, hs.priors.history("10/10")])
    | shapes
    | shapes.map(lambda each: hs.Beta(*each))
    | shapes.map(lambda each: hs.priors.robust(each))
)
chances = st.none() | st.floats(0.6, 0.999) | st.sampled_from(["90%", "0.8"])
names = st.text("-=ab'\"$ é*", min_size=1, max_size=5).filter(lambda name: name == name.strip())
claims = st.sampled_from(["p < 2%", "p>0.1"])


@given(
    st.builds(hs.estimate, counts, prior=priors, level=chances)
    | st.builds(
        hs.decide, counts, claims, prior=priors, tau=chances, also=st.lists(shapes, max_size=2)
    )
    | st.builds(
        hs.compare,
        st.dictionaries(names, counts, min_size=2, max_size=3),
        margin=st.floats(-0.1, 0.1),
        better=st.sampled_from([None, "lower"]),
    )
    | st.builds(hs.monitor, st.lists(counts, min_size=1, max_size=3), claims)
    | st.builds(
        hs.plan, claims, st.none() | counts, looks=st.just(range(400, 460, 30)), at=st.floats(0, 1)
    )
    | st.builds(hs.prior, priors.filter(bool), trials=st.integers(1, 50))
)
def test_a_printed_command_gives_the_same_answer(result):
    assert_repeats(result)


def test_calls_on_a_file_repeat(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shops = ["a", None, "-x", "a", None, "-x", "a"]
    pl.DataFrame({"shop": shops, "ok": [1, 0, 1, 1, 1, 0, 0]}).write_csv("-log.csv")
    counted = hs.count("-log.csv", outcome="ok")
    for result in (
        hs.estimate(Path("-log.csv"), outcome="ok", event=False, where={"shop": [None, "a"]}),
        hs.compare(hs.count("-log.csv", outcome="ok", by="shop"), control="-x"),
        hs.monitor(counted, "p > 10%"),
        hs.monitor(hs.Counts([1, 2], [90, 80]), "p < 10%"),
        hs.plan("p > 20%", counted, trials=20),
    ):
        assert_repeats(result)


@pytest.mark.parametrize("data", [[(1, 9), (2, 9)], [0, 1, 1]])
def test_what_only_python_takes_has_no_command(data):
    result = hs.estimate(data)
    assert result.call.command() is None
    assert eval(result.call.python(), {"hs": hs}).to_dict() == result.to_dict()


def test_an_empty_shell_variable_does_not_swallow_the_gate():
    ran = howsure("decide 1/10 --claim 'p > 90%' --prior --gate")
    assert ran.status == 2
    assert "'--gate' follows it" in ran.err


def test_each_surface_spells_an_option_its_own_way():
    with pytest.raises(hs.InputError, match=r"^`prior_h1` must be") as raised:
        hs.decide("1/9", "p < 9%", prior_h1=7)
    assert raised.value.option == "prior_h1"
    assert howsure("decide 1/9 --claim p<9% --prior-h1 7").err.startswith("Error: --prior-h1 must")


def test_on_windows_a_command_has_double_quotes_and_one_line(monkeypatch):
    monkeypatch.setattr(call, "is_windows", lambda: True)
    monkeypatch.setattr("howsure.display.terminal.is_windows", lambda: True)
    # The rules are those of Microsoft's "Parsing C command-line arguments".
    words = ["C:\\my data\\", 'a"b', "cost$", "10,20"]
    assert list(map(call.shell_word, words)) == [
        '"C:\\my data\\\\"',
        '"a""b"',
        '"cost$"',
        '"10,20"',
    ]
    prior = "mix(0.25*beta(3, 97), 0.25*beta(4, 96), 0.5*beta(5, 95))"
    assert " \\\n" not in str(hs.prior(prior))


def test_counts_with_a_design_are_never_printed_as_plain_counts():
    rows = pl.DataFrame({"q": [1, 1, 2, 2, 3, 3], "ok": [1, 1, 0, 0, 1, 1]})
    counts = hs.count(rows, outcome="ok", item="q")
    for result in (hs.compare({"A": counts, "B": counts}), hs.estimate([counts, counts])):
        assert result.call.command() is None
