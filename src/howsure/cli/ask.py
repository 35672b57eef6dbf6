"""The command for any analysis: run it, show its result, and save it where asked."""

import io
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from howsure.analyses import QUESTIONS
from howsure.cli.command import Command
from howsure.display.terminal import as_text
from howsure.errors import InputError
from howsure.files import checked_output
from howsure.options import FILE, OUTPUT, SWITCH, Kind, Option, text
from howsure.results.analysis import declaration_of
from howsure.results.result import CHART_KINDS, REPORT_KINDS, Result, TabularResult


def _output(name: str, kind: Kind[Any], help: str) -> Option[Any]:
    return Option(name, kind, name, help, OUTPUT)


_GATE = _output("gate", SWITCH, "Exit with 0 only if it passes, 4 if anything is refuted, else 3.")
_OUTPUTS = (
    _output("brief", SWITCH, "Print the headline alone."),
    _output("details", SWITCH, "Also print what is left out by default."),
    _output("json", SWITCH, "Print every figure as JSON, unrounded."),
    _output("markdown", SWITCH, "Print Markdown, for a pull request or job summary."),
    _output("title", text("TEXT"), "A title for the report, chart and Markdown."),
    _output("plot", FILE, "Save the charts: .png, .svg or .pdf."),
    _output("report", FILE, "Save a report as one .html file."),
    _output("out", FILE, "Save every row: .csv, .parquet or .xlsx."),
)


def command_for(function: Callable[..., Result]) -> Command:
    declared, name = declaration_of(function), function.__name__
    examples = (f"Example: howsure {name.replace('_', '-')} {each}" for each in declared.examples)
    options = [*declared.options.values(), *[_GATE] * declared.has_verdict, *_OUTPUTS]
    help = "\n\n".join([QUESTIONS[name], *examples])
    return Command(help, options, partial(_ask, function), declared.required)


def _ask(function: Callable[..., Result], typed: dict[str, Any]) -> int:
    output = {each.name: typed.pop(each.name) for each in (_GATE, *_OUTPUTS) if each.name in typed}
    for first, second in (("brief", "details"), ("json", "markdown")):
        if output.get(first) and output.get(second):
            raise InputError(f"--{first} and --{second} ask for different things. Give one.")
    result = function(**typed)
    status = result.gate if output.get("gate") else 0
    _save(result, output)
    if output.get("json"):
        print(result.to_json())
    elif output.get("markdown"):
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Whatever the console's encoding, the pages that show Markdown read UTF-8.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        print(result.to_markdown(title=output.get("title"), brief=bool(output.get("brief"))))
    else:
        length = {name: bool(output.get(name)) for name in ("brief", "details")}
        print(as_text(result.view(), styled=_wants_style(), **length))
    return status


def _save(result: Result, output: dict[str, Any]) -> None:
    # One bad name must not leave the other files written.
    for name, kinds in (("plot", CHART_KINDS), ("report", REPORT_KINDS)):
        if name in output:
            checked_output(output[name], kinds, result.inputs)
    if "out" in output:
        if not isinstance(result, TabularResult):
            raise InputError(
                "--out saves rows, and this result has none. For a row per segment, add --by or "
                "--each-row. Otherwise use --json."
            )
        result.write(output["out"])
    if "plot" in output:
        result.plot(output["plot"], title=output.get("title"))
    if "report" in output:
        result.report(output["report"], title=output.get("title"))


def _wants_style() -> bool:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") == "dumb"
    return not plain and sys.stdout is not None and sys.stdout.isatty()
