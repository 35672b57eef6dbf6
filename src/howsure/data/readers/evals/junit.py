"""JUnit XML, as pytest, Surefire, Jest, Go and most other test runners write it.

The totals in a suite's attributes are often wrong, so only the test cases are read.
"""

import codecs
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.parsers import expat

from howsure.data.readers.evals.results import Results, check_height
from howsure.data.readers.local import BLOCK
from howsure.data.readers.table import Implied
from howsure.errors import InputError

IMPLIED = Implied("JUnit XML", ("passed",))

_RETRIES = {"flakyFailure", "flakyError", "rerunFailure", "rerunError"}
"""Surefire's elements, each a failed attempt besides the one that the test case stands for."""
_STATUSES = {
    **dict.fromkeys(("notrun", "disabled", "skipped", "ignored"), "skipped"),
    **dict.fromkeys(("fail", "failed", "failure"), "failure"),
    "error": "error",
}
"""GoogleTest, CTest and others may give a case's result in its `status` attribute alone."""
_GO_SUBTEST = re.compile(r"(Test|Fuzz|Benchmark)\w*/")


@dataclass(slots=True)
class _Case:
    classname: str
    name: str
    status: str
    retries: int = 0
    properties: dict[str, str] | None = None
    counts_as: str = ""
    """The name of its item, where that is not its own."""


@dataclass
class _Suite:
    name: str
    runner: str
    cases: list[_Case] = field(default_factory=list)


def read_junit(path: Path, label: str, wanted: Collection[str]) -> Results:
    results = Results(IMPLIED, {})
    rows: list[tuple[str, str, str, _Case]] = []
    seen: Counter[str] = Counter()
    for suite in _Parser(label).suites_in(path):
        cases = _pytest_attempts(suite.cases) if suite.runner == "pytest" else _go_subtests(suite)
        for case in cases:
            group, name = case.classname or suite.name, case.counts_as or case.name
            item = f"{group}::{name}" if group and group != name else name
            # In Jest and Java, different tests can have one name. pytest and Go allow no such two.
            if not suite.runner:
                seen[item] = number = seen.get(item, 0) + 1
                item = item if number == 1 else f"{item} #{number}"
            if case.retries:
                results.retried += case.retries
                rows += [(item, "failure", suite.name, case)] * case.retries
            if case.status == "skipped":
                results.skipped += 1
            else:
                rows.append((item, case.status, suite.name, case))
    results.columns = {
        "item": [row[0] for row in rows],
        "passed": ["true" if row[1] == "passed" else "false" for row in rows],
        "status": [row[1] for row in rows],
        "suite": [row[2] for row in rows],
        "classname": [row[3].classname for row in rows],
        "name": [row[3].name for row in rows],
    }
    for name in dict.fromkeys(name for row in rows for name in row[3].properties or ()):
        if f"properties.{name}".lower() in map(str.lower, wanted):
            values = [(row[3].properties or {}).get(name) for row in rows]
            results.columns[f"properties.{name}"] = values
        results.nested_names.append(f"properties.{name}")
    return results


def _pytest_attempts(cases: list[_Case]) -> list[_Case]:
    """One case for each test.

    pytest writes a failed attempt that is run again as if it had passed. It writes an error in the
    teardown of a failed test as a second case.
    """
    tests: dict[tuple[str, str], _Case] = {}
    for case in cases:
        earlier = tests.get((case.classname, case.name))
        if earlier is None:
            tests[case.classname, case.name] = case
        elif (earlier.status, case.status) != ("failure", "error"):
            retries = earlier.retries + case.retries + (earlier.status != "skipped")
            tests[case.classname, case.name] = replace(case, retries=retries)
    return list(tests.values())


def _go_subtests(suite: _Suite) -> list[_Case]:
    """Go lists a test beside its subtests, whose results it only repeats.

    Such a test is left out, unless it failed though none of its subtests did. A subtest and those
    nested in it are one item.
    """
    subtests = [case for case in suite.cases if "/" in case.name and _GO_SUBTEST.match(case.name)]
    if not subtests:
        return suite.cases
    suite.runner = "go"
    names = {(case.classname, case.name) for case in subtests}
    parents: dict[tuple[str, str], bool] = {}
    for case in subtests:
        test, subtest, *_ = case.name.split("/", 2)
        failed = case.status in ("failure", "error")
        parents[case.classname, test] = parents.get((case.classname, test), False) or failed
        if (case.classname, f"{test}/{subtest}") in names:
            case.counts_as = f"{test}/{subtest}"
    return [
        case
        for case in suite.cases
        if (case.classname, case.name) not in parents
        or (case.status in ("failure", "error") and not parents[case.classname, case.name])
    ]


class _Parser:
    """Keeps no text, so memory does not grow with tracebacks and captured output."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._suites = [_Suite("", "")]
        self._open = self._suites[:]
        self._case: _Case | None = None
        self._is_junit = False
        self._count = 0

    def suites_in(self, path: Path) -> list[_Suite]:
        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartDoctypeDeclHandler = self._refuse_declarations
        try:
            with path.open("rb") as file:
                block = file.read(BLOCK).removeprefix(codecs.BOM_UTF8).lstrip()
                while block:
                    parser.Parse(block)
                    check_height(self._label, self._count)
                    block = file.read(16 * BLOCK)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise InputError(
                f"Cannot read {self._label} as XML: {error}. If it was cut short, write it again; "
                "to read several files, give a pattern such as 'runs/*.xml'."
            ) from None
        if not self._is_junit:
            raise InputError(
                f"There is no <testsuite> in {self._label}. Of XML files, only JUnit reports are "
                "read. Save any other table as CSV."
            )
        return self._suites

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        case, suite = self._case, self._open[-1]
        if tag == "testcase":
            status = attributes.get("status")
            status = _STATUSES.get(status.lower(), "passed") if status else "passed"
            self._case = _Case(attributes.get("classname", ""), attributes.get("name", ""), status)
            suite.cases.append(self._case)
            self._count += 1
        elif tag in ("testsuite", "testsuites"):
            name, self._is_junit = attributes.get("name", ""), True
            runner = "pytest" if name in ("pytest", "pytest tests") else suite.runner
            self._open.append(_Suite(name, runner))
            self._suites.append(self._open[-1])
        elif case is None:
            if tag in ("failure", "error"):  # The suite itself could not be set up.
                suite.cases.append(_Case("", suite.name, tag))
            elif tag == "property" and attributes.get("name") == "go.version":
                suite.runner = "go"
        elif tag in ("failure", "error") or (tag == "skipped" and case.status == "passed"):
            case.status = tag
        elif tag in _RETRIES:
            case.retries += 1
        elif tag == "property":
            case.properties = case.properties or {}
            case.properties[attributes.get("name", "")] = attributes.get("value", "")

    def _end(self, tag: str) -> None:
        if tag == "testcase":
            self._case = None
        elif tag in ("testsuite", "testsuites"):
            self._open.pop()

    def _refuse_declarations(self, _name: str, _file: object, _id: object, has_own: int) -> None:
        if has_own:
            raise InputError(
                f"The DOCTYPE of {self._label} declares entities or the like, which are never "
                "expanded. A JUnit report needs none: delete it."
            )
