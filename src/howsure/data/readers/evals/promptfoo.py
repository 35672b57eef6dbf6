"""promptfoo's results, from `promptfoo eval -o results.json` or `-o results.jsonl`."""

import json
from collections.abc import Collection, Iterable
from typing import Any

import polars as pl

from howsure.data.readers.evals.results import Collector, Results, as_cell, expecting, short_name
from howsure.data.readers.json.records import Record
from howsure.data.readers.table import Implied

IMPLIED = Implied("promptfoo's results", ("passed",), one_of=("provider", "prompt"))

_ARM = "howsure_arm"
_ERROR = 2
"""The `failureReason` of a call that went wrong. A failed assertion has 1, and an `error` too."""


def is_result(record: Any) -> bool:
    keys = record.keys() if isinstance(record, dict) else set()
    return keys >= {"success", "provider"} and bool(keys & {"promptIdx", "namedScores"})


def read_promptfoo(records: Iterable[Record], label: str, wanted: Collection[str]) -> Results:
    table = Collector(label, wanted)
    indexes = []
    with expecting(IMPLIED.format, label):
        for record in records:
            provider, index = record["provider"], record.get("promptIdx", 0)
            if _errored(record):
                record["success"] = None
            row = {
                "item": _item(record),
                "passed": record["success"],
                "provider": provider.get("label") or provider["id"],
                "prompt": short_name((record.get("prompt") or {}).get("label") or ""),
                "description": (record.get("testCase") or {}).get("description"),
            }
            table.add(row, record)
            indexes.append(index)
        results = table.results(IMPLIED)
        results.rows = _with_distinct_arms(results.rows, pl.Series(indexes, dtype=pl.Int64))
    return results


def _errored(record: Record) -> bool:
    if "failureReason" in record:
        return bool(record["failureReason"] == _ERROR)
    # Older versions give no reason. There, a call that went wrong was never graded.
    return bool(record.get("error")) and not record.get("gradingResult")


def _item(record: Record) -> str:
    """Each repeat of a test gets a new index, so a test is known by its variables."""
    test = record.get("testCase") or {}
    variables = [
        f"{name}={as_cell(value)}"
        for name, value in sorted((test.get("vars") or record.get("vars") or {}).items())
        if not name.startswith("__") and name not in ("_conversation", "sessionId")  # Set per run.
    ]
    checks = test.get("assert") and json.dumps(test["assert"])
    name = ", ".join(variables) or test.get("description") or checks
    return short_name(name or f"test {record['testIdx']}")


def _with_distinct_arms(rows: pl.DataFrame, indexes: pl.Series) -> pl.DataFrame:
    """`promptIdx` numbers the pairs of prompt and provider, and two pairs can have the same names.

    One model at two temperatures is such a case, unless each has a label.
    """
    provider, prompt = pl.col("provider"), pl.col("prompt")
    number = pl.col(_ARM)
    ranked = rows.with_columns(indexes.alias(_ARM)).with_columns(
        number.rank("dense").over(provider, prompt)
    )
    has_twin, mark = number.max().over(provider, prompt) > 1, pl.format("#{}", number)
    return ranked.with_columns(
        provider=pl.when(has_twin & (prompt != "")).then(provider + " " + mark).otherwise(provider),
        prompt=pl.when(has_twin & (prompt == "")).then(mark).otherwise(prompt),
    ).drop(_ARM)
