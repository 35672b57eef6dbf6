"""JUnit XML, as pytest, Surefire, Jest, Go and most other test runners write it.

The totals in a suite's attributes are often wrong, so only the test cases are read.
"""

import codecs
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from xml.parsers import expat

import polars as pl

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
_SUITES = ("testsuite", "testsuites")

_NAME, _STATUS, _RUNNER = pl.col("name"), pl.col("status"), pl.col("runner")
_FAILED = _STATUS.is_in(["failure", "error"])


def read_junit(path: Path, label: str, wanted: Collection[str]) -> Results:
    report = _Report(label, wanted)
    report.parse(path)
    cases = _without_go_parents(report.cases())
    group = pl.coalesce(pl.col("classname", "suite").replace("", None))
    cases = cases.with_columns(
        item=pl.when(group != _NAME)
        .then(pl.concat_str(group, "test", separator="::"))
        .otherwise("test"),
        retried=False,
    )
    if cases["item"].n_unique() < cases.height:
        cases = _with_repeated_names(cases)
    if report.retries:
        attempt = pl.col("retries")
        cases = cases.with_columns(pl.int_ranges(attempt, -1, -1)).explode("retries")
        cases = cases.with_columns(retried=pl.col("retried") | (attempt > 0))
    cases = cases.with_columns(status=pl.when("retried").then(pl.lit("failure")).otherwise(_STATUS))
    ran = cases.filter(_STATUS != "skipped")
    passed = (_STATUS == "passed").cast(pl.String).alias("passed")
    own = ("item", passed, "status", "suite", "classname", "name")
    return Results(
        IMPLIED,
        ran.select(*own, pl.selectors.starts_with("properties.")),
        nested_names=list(report.properties),
        skipped=cases.height - ran.height,
        retried=int(ran["retried"].sum()),
    )


def _without_go_parents(cases: pl.DataFrame) -> pl.DataFrame:
    """Go lists a test beside its subtests, whose results it only repeats.

    Such a test is left out, unless it failed though none of its subtests did. A subtest and those
    nested in it count as one `test`.
    """
    is_subtest = _NAME.str.contains(r"^(Test|Fuzz|Benchmark)\w*/") & (_RUNNER != "pytest")
    if not cases.select(is_subtest.any()).item():
        return cases.with_columns(test=_NAME)
    family = ("suite_number", "classname", _NAME.str.extract(r"^([^/]*)"))
    subtest = _NAME.str.extract(r"^([^/]*/[^/]*)")
    is_listed = (subtest == _NAME).any().over("suite_number", "classname", subtest)
    is_parent = ~is_subtest & is_subtest.any().over(family)
    failed_alone = _FAILED & ~(is_subtest & _FAILED).any().over(family)
    return cases.with_columns(
        test=pl.when(is_subtest & is_listed).then(subtest).otherwise(_NAME),
        runner=pl.when(is_subtest.any().over("suite_number")).then(pl.lit("go")).otherwise(_RUNNER),
    ).filter(~is_parent | failed_alone)


def _with_repeated_names(cases: pl.DataFrame) -> pl.DataFrame:
    """What a repeated name means depends on the runner.

    pytest writes a failed attempt that is run again as if it had passed, and an error in the
    teardown of a failed test as a second case. In Go it is another run of the same test. In Jest
    and Java, different tests can have one name.
    """
    in_pytest, same_test = _RUNNER == "pytest", ("suite_number", "item")
    after_failure = _STATUS.shift(fill_value="").over(same_test) == "failure"
    cases = cases.filter(~(in_pytest & after_failure & (_STATUS == "error")))
    number = pl.int_range(1, pl.len() + 1).over("item")
    return cases.with_columns(
        retried=in_pytest & ~pl.struct(same_test).is_last_distinct() & (_STATUS != "skipped"),
        item=pl.when((_RUNNER == "") & (number > 1))
        .then(pl.format("{} #{}", "item", number))
        .otherwise("item"),
    )


@dataclass
class _Suite:
    number: int
    name: str
    runner: str


class _Report:
    """Keeps no text, so memory does not grow with tracebacks and captured output."""

    def __init__(self, label: str, wanted: Collection[str]) -> None:
        self._label, self._wanted = label, set(map(str.lower, wanted))
        self._suites = [_Suite(0, "", "")]
        self._open = self._suites[:]
        self._in_case = False
        self._suite_numbers: list[int] = []
        self._classnames: list[str] = []
        self._names: list[str] = []
        # What only some cases have is kept by the case's index.
        self._statuses: dict[int, str] = {}
        self.retries: Counter[int] = Counter()
        self.properties: defaultdict[str, dict[int, str]] = defaultdict(dict)

    def parse(self, path: Path) -> None:
        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartDoctypeDeclHandler = self._refuse_declarations
        try:
            with path.open("rb") as file:
                block = file.read(BLOCK).removeprefix(codecs.BOM_UTF8).lstrip()
                while block:
                    parser.Parse(block)
                    check_height(
                        self._label, len(self._names) + len(self._suites) + self.retries.total()
                    )
                    block = file.read(16 * BLOCK)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise InputError(
                f"Cannot read {self._label} as XML: {error}. If it was cut short, write it again; "
                "to read several files, give a pattern such as 'runs/*.xml'."
            ) from None
        if len(self._suites) == 1:
            raise InputError(
                f"There is no <testsuite> in {self._label}. Of XML files, only JUnit reports are "
                "read. Save any other table as CSV."
            )

    def cases(self) -> pl.DataFrame:
        numbers = pl.Series(self._suite_numbers, dtype=pl.UInt32)

        def spread(values: dict[int, str] | Counter[int], usual: pl.Series) -> pl.Series:
            column = usual.gather(numbers * 0)
            return column.scatter(list(values), list(values.values())) if values else column

        return pl.DataFrame(
            {
                "suite_number": numbers,
                "suite": pl.Series([suite.name for suite in self._suites]).gather(numbers),
                "runner": pl.Series([suite.runner for suite in self._suites]).gather(numbers),
                "classname": pl.Series(self._classnames, dtype=pl.String),
                "name": pl.Series(self._names, dtype=pl.String),
                "status": spread(self._statuses, pl.Series(["passed"])),
                "retries": spread(self.retries, pl.Series([0])),
            }
            | {
                name: spread(values, pl.Series([None], dtype=pl.String))
                for name, values in self.properties.items()
                if values
            }
        )

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "testcase":
            self._in_case = True
            self._suite_numbers.append(self._open[-1].number)
            self._classnames.append(attributes.get("classname", ""))
            self._names.append(attributes.get("name", ""))
            if "status" in attributes and (status := _STATUSES.get(attributes["status"].lower())):
                self._statuses[len(self._names) - 1] = status
        elif tag in _SUITES:
            name = attributes.get("name", "")
            runner = "pytest" if name in ("pytest", "pytest tests") else self._open[-1].runner
            self._open.append(_Suite(len(self._suites), name, runner))
            self._suites.append(self._open[-1])
        elif self._in_case:
            self._add_to_case(len(self._names) - 1, tag, attributes)
        elif tag in ("failure", "error"):  # The suite itself could not be set up.
            self._start("testcase", {"name": self._open[-1].name, "status": tag})
            self._end("testcase")
        elif tag == "property" and attributes.get("name") == "go.version":
            self._open[-1].runner = "go"

    def _add_to_case(self, case: int, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("failure", "error"):
            self._statuses[case] = tag
        elif tag == "skipped":
            self._statuses.setdefault(case, tag)
        elif tag in _RETRIES:
            self.retries[case] += 1
        elif tag == "property":
            name = f"properties.{attributes.get('name')}"
            values = self.properties[name]
            if name.lower() in self._wanted:
                values[case] = attributes.get("value", "")

    def _end(self, tag: str) -> None:
        if tag == "testcase":
            self._in_case = False
        elif tag in _SUITES:
            self._open.pop()

    def _refuse_declarations(self, _name: str, _file: object, _id: object, has_own: int) -> None:
        if has_own:
            raise InputError(
                f"The DOCTYPE of {self._label} declares entities or the like, which are never "
                "expanded. A JUnit report needs none: delete it."
            )
