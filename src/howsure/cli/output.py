"""Showing a result, and saving it where asked."""

import os
import sys
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from howsure.cli.options import OUTPUT, option
from howsure.display.terminal import as_text
from howsure.errors import InputError
from howsure.files import checked_output
from howsure.results.result import CHART_KINDS, REPORT_KINDS, Result, TabularResult


@Parameter(name="*")
@dataclass(kw_only=True)
class Output:
    json: Annotated[bool, option("Print the figures as JSON, unrounded.", group=OUTPUT)] = False
    plot: Annotated[str | None, option("Save the charts: .png, .svg or .pdf.", "FILE", OUTPUT)] = (
        None
    )
    report: Annotated[str | None, option("Save a report as one .html file.", "FILE", OUTPUT)] = None


@Parameter(name="*")
@dataclass(kw_only=True)
class TableOutput(Output):
    out: Annotated[
        str | None, option("Save every row: .csv, .parquet or .xlsx.", "FILE", OUTPUT)
    ] = None


def show(result: Result, output: Output | None) -> None:
    output = output or Output()
    # One bad name must not leave the other files written.
    for path, kinds in ((output.plot, CHART_KINDS), (output.report, REPORT_KINDS)):
        if path is not None:
            checked_output(path, kinds, result.inputs)
    if isinstance(output, TableOutput) and output.out is not None:
        if not isinstance(result, TabularResult):
            raise InputError(
                "--out saves rows, and this result is a single rate. Add --by or --each-row, or "
                "use --json."
            )
        result.write(output.out)
    if output.plot is not None:
        result.plot(output.plot)
    if output.report is not None:
        result.report(output.report)
    print(result.to_json() if output.json else as_text(result.view(), styled=_wants_style()))


def _wants_style() -> bool:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") == "dumb"
    return not plain and sys.stdout is not None and sys.stdout.isatty()
