"""A visitor's file: its limits, and the lists that its columns are picked from."""

import gzip
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from howsure.app.form import Field, Values
from howsure.data.count import count
from howsure.data.source import distinct_values
from howsure.errors import InputError, quoted
from howsure.files import NamedFile

MOST_BYTES = 50 * 10**6
MOST_UNPACKED_BYTES = 200 * 10**6
MOST_PARQUET_ROWS = 5 * 10**6
MOST_SEGMENTS = 100_000
LIMITS_IN_WORDS = f"CSV, Excel, Parquet or JSON Lines, up to {MOST_BYTES // 10**6} MB."

EACH_ROW = "\N{EM DASH} each row \N{EM DASH}"
_LABELS = {
    "outcome": "Outcome column, if a row is one trial",
    "events": "Or the column of event counts",
    "trials": "and the column of trial counts",
    "by": "Group by",
    "second_outcome": "Paired with this outcome column",
    "paired": "Or paired by this column of items",
    "order": "Put rows in order by",
    "score": "Score column",
    "label": "True outcome column, if known",
}
_MISSING = {
    "": "Stop and tell me",
    "drop": "Leave it out",
    "event": "An event",
    "non-event": "Not an event",
}


def too_large(what: str) -> InputError:
    return InputError(
        f"{what}, the most that the app takes. The command line takes more.", option="file"
    )


def check_contents(path: Path) -> None:
    """A small file can unpack to far more work than its size suggests."""
    with path.open("rb") as file:
        start = file.read(4)
    size = rows = 0
    try:
        if start.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                size = unpacked.seek(MOST_UNPACKED_BYTES + 1)
                unpacked.seek(0)
                if unpacked.read(2) in (b"PK", b"\x1f\x8b") or unpacked.read(2) == b"R1":
                    raise InputError(
                        "The app takes gzip only around text. Unpack this file first.",
                        option="file",
                    )
        elif start.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        elif start == b"PAR1":
            rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError):
        raise InputError(
            "The file is damaged or cut short. Save it again.", option="file"
        ) from None
    if size > MOST_UNPACKED_BYTES:
        raise too_large(f"The file unpacks to over {MOST_UNPACKED_BYTES // 10**6} MB")
    if rows > MOST_PARQUET_ROWS:
        raise too_large(f"The file has over {MOST_PARQUET_ROWS:,} rows")


def picker_id(option: str) -> str:
    return f"pick_{option}"


def column_pickers(options: Sequence[str], columns: Sequence[str]) -> list[Field]:
    """A list per option, set to the column of that name if there is one."""
    by_name = {name.strip().lower(): name for name in columns}
    pickers = []
    for option in options:
        choices = {"": "(none)"} | {name: name for name in columns}
        if option == "by" and "events" in options:
            choices[EACH_ROW] = "Each row of counts"
        if option in _LABELS:
            pickers.append(
                Field(
                    picker_id(option),
                    _LABELS[option],
                    by_name.get(option, ""),
                    kind="choice",
                    choices=choices,
                )
            )
    return pickers


def event_pickers(values: Sequence[str]) -> list[Field]:
    events = {"": "1, true or yes"} | {value: value for value in values}
    return [
        Field(picker_id("event"), "What counts as an event", kind="choice", choices=events),
        Field(picker_id("missing"), "What a blank outcome is", kind="choice", choices=_MISSING),
    ]


def reading_keywords(file: NamedFile, picked: Values) -> dict[str, Any]:
    keywords: dict[str, Any] = {option: value for option, value in picked.items() if value}
    if "outcome" not in keywords and "label" not in keywords:
        keywords.pop("event", None)
        keywords.pop("missing", None)
    if second := keywords.pop("second_outcome", None):
        keywords["outcome"] = [keywords.get("outcome", second), second]
    if keywords.get("by") == EACH_ROW:
        keywords["each_row"] = bool(keywords.pop("by"))
        segments = len(
            count(file, each_row=True, events=keywords.get("events"), trials=keywords.get("trials"))
        )
    else:
        segments = (
            len(distinct_values(file, keywords["by"], most=MOST_SEGMENTS + 1))
            if "by" in keywords
            else 0
        )
    if segments > MOST_SEGMENTS:
        raise too_large(f"{quoted(file.shown_as)} has over {MOST_SEGMENTS:,} segments")
    return keywords
