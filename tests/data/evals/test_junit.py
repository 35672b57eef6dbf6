import gzip
import io
import subprocess
import sys

import pytest

from howsure.errors import InputError

TESTS = """
import pytest

@pytest.fixture
def leaky():
    yield
    raise RuntimeError

def test_passes(record_property): record_property("topic", "a")
def test_passes_then_leaks(leaky): pass
def test_fails_then_leaks(leaky): assert 0
def test_skips(): pytest.skip()
"""


def case(name, inside="", classname="k"):
    return f'<testcase classname="{classname}" name="{name}">{inside}</testcase>'


def suite(*cases, name="s"):
    return f'<testsuite name="{name}" tests="99" failures="0">{"".join(cases)}</testsuite>'


def test_a_report_from_pytest_itself(save, tmp_path, cells, opened):
    save(TESTS, "test_it.py")
    command = [sys.executable, "-m", "pytest", "--junitxml=t.xml", "-o", "junit_suite_name=mine"]
    subprocess.run([*command, "--disable-plugin-autoload"], cwd=tmp_path, capture_output=True)
    assert cells(tmp_path / "t.xml", "item", "passed", "properties.topic") == [
        ("test_it::test_passes", "true", "a"),
        ("test_it::test_passes_then_leaks", "false", None),
        ("test_it::test_fails_then_leaks", "false", None),
    ]
    assert [note.text for note in opened(tmp_path / "t.xml").notes] == ["Left out 1 skipped test."]


# The shapes of pytest-rerunfailures 16.7, Surefire's "Rerun Failing Tests" page and gotestsum.
REPORTS = {
    "failure and error": (
        suite(case("a"), case("b", "<failure/>"), case("c", "<skipped/>"), case("d", "<error/>")),
        "a+ b- d-",
    ),
    "failed, then skipped": (suite(case("a", "<failure/><skipped/>")), "a-"),
    "status alone": (
        suite(
            '<testcase classname="k" name="a" status="notrun"/>',
            '<testcase classname="k" name="b" status="FAIL"/>',
            '<testcase classname="k" name="c" status="run"/>',
        ),
        "b- c+",
    ),
    "a suite's own error": (suite(case("a"), "<error/>"), "a+ s-"),
    "one name for two tests": (suite(case("a"), suite(case("a", "<failure/>"))), "a+ a#2-"),
    "pytest's reruns": (suite(case("a"), case("b"), case("a"), name="pytest"), "a- b+ a+"),
    "pytest's reruns fail": (suite(case("a"), case("a", "<failure/>"), name="pytest"), "a- a-"),
    "two runs of pytest": (
        f"<testsuites>{suite(case('a'), name='pytest') * 2}</testsuites>",
        "a+ a+",
    ),
    "Surefire's flaky test": (suite(case("a", "<flakyFailure/><flakyError/>")), "a- a- a+"),
    "Surefire's reruns": (suite(case("a", "<failure/><rerunFailure/>")), "a- a-"),
    "Go's parent": (
        suite(case("TestA/x", "<failure/>"), case("TestA", "<failure/>"), case("TestA/y/z")),
        "TestA/x- TestA/y/z+",
    ),
    "Go's parent fails alone": (
        suite(case("TestA", "<error/>"), case("TestA/x")),
        "TestA- TestA/x+",
    ),
    "Go's nested subtests": (
        suite(case("TestA/x/y"), case("TestA/x"), case("TestA")),
        "TestA/x+ TestA/x+",
    ),
    "Go's -count": (
        suite('<property name="go.version"/>', case("TestA"), case("TestA", "<failure/>")),
        "TestA+ TestA-",
    ),
    "a slash in pytest": (suite(case("TestA"), case("TestA/x"), name="pytest"), "TestA+ TestA/x+"),
    "a slash elsewhere": (suite(case("GET"), case("GET/users")), "GET+ GET/users+"),
}


@pytest.mark.parametrize(("xml", "expected"), REPORTS.values(), ids=REPORTS)
def test_what_each_runner_means(save, cells, xml, expected):
    marks = [
        item.removeprefix("k::").replace(" ", "") + {"true": "+", "false": "-"}[passed]
        for item, passed in cells(save(xml), "item", "passed")
    ]
    assert " ".join(marks) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_any_encoding_from_standard_input(monkeypatch, cells, encoding):
    xml = f'\n<?xml version="1.0" encoding="{encoding}"?>{suite(case("é"))}'
    piped = io.BytesIO(gzip.compress(xml.encode(encoding)))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert cells("-", "item") == [("k::é",)]


def test_a_pattern_gives_each_test_its_runs(save, tmp_path, cells, opened):
    save(suite(case("a"), case("b", "<skipped/>")), "run1.xml")
    save(suite(case("b", "<skipped/>")), "run2.xml")
    save(suite(case("a", "<failure/>")), "run10.xml")
    pattern = tmp_path / "run*"
    assert cells(pattern, "item", "file") == [("k::a", "run1.xml"), ("k::a", "run10.xml")]
    assert opened(pattern).may_repeat_items
    assert not opened(tmp_path / "run1.xml").may_repeat_items
    assert opened(pattern).place(1) == "item 'k::a' of 'run10.xml'"
    assert opened(pattern).notes[0].text == "Left out 2 skipped tests."
    save("ok\n1\n", "run.csv")
    with pytest.raises(InputError, match="files of one kind"):
        opened(pattern)


@pytest.mark.parametrize(
    ("xml", "says"),
    [
        (suite(case("a", "<skipped/>")), "all 1 were skipped"),
        (suite(), "lists none"),
        (suite(case("a"))[:-5], "as XML"),
        (suite(case("a")) * 2, "give a pattern"),
        ('<?xml version="1.0"?><coverage/>', "only JUnit"),
        ('<!DOCTYPE t [<!ENTITY a "aa">]>' + suite(case("&a;")), "never expanded"),
    ],
)
def test_refusals(save, opened, xml, says):
    with pytest.raises(InputError, match=says):
        opened(save(xml))
