"""A visitor's file: its limits, and the lists that its columns are picked from."""

import gzip
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import polars as pl

from howsure.app.form import Field
from howsure.data.counting.count import count
from howsure.data.source import column_names, distinct_values, sheet_names
from howsure.errors import InputError, quoted
from howsure.files import NamedFile

MAX_BYTES = 50 * 10**6
MAX_UNPACKED_BYTES = 200 * 10**6
MAX_PARQUET_ROWS = 5 * 10**6
MAX_SEGMENTS = 100_000
MAX_SHEETS = 30
_THE_MOST = "the most that the app takes. The command line takes more."
TOO_LARGE = f"The file is over {MAX_BYTES // 10**6} MB, {_THE_MOST}"
LIMITS_IN_WORDS = f"CSV, Excel, Parquet or JSON Lines, up to {MAX_BYTES // 10**6} MB."

EACH_ROW = "\N{EM DASH} each row \N{EM DASH}"
_LABELS = {
    "outcome": "Outcome column, if a row is one trial",
    "events": "Or the column of event counts",
    "trials": "With the column of trial counts",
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


class Upload(NamedTuple):
    file: NamedFile
    sheets: dict[str, list[str]]
    """Each sheet's columns, the widest sheet first. A file without sheets has one, named ''."""


class NotReadyError(InputError):
    """The visitor has a step still to take, and has done nothing wrong."""


def no_file() -> NoReturn:
    raise NotReadyError("Choose a file, or remove it to go back to typing.")


def open_upload(file: NamedFile) -> Upload:
    _check_contents(file.path)
    sheets = {}
    for name in sheet_names(file)[:MAX_SHEETS]:
        with suppress(InputError):  # An empty sheet is not worth offering.
            sheets[name] = column_names(file, sheet=name)
    widest_first = dict(sorted(sheets.items(), key=lambda sheet: -len(sheet[1])))
    return Upload(file, widest_first or {"": column_names(file)})


def _too_large(what: str) -> InputError:
    return InputError(f"{what}, {_THE_MOST}", option="file")


def _check_contents(path: Path) -> None:
    """A small file can unpack to far more work than its size suggests."""
    with path.open("rb") as file:
        start = file.read(4)
    size = rows = 0
    try:
        if start.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                size = unpacked.seek(MAX_UNPACKED_BYTES + 1)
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
    if size > MAX_UNPACKED_BYTES:
        raise _too_large(f"The file unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB")
    if rows > MAX_PARQUET_ROWS:
        raise _too_large(f"The file has over {MAX_PARQUET_ROWS:,} rows")


def picker_id(option: str) -> str:
    return f"pick_{option}"


def sheet_pickers(sheets: Sequence[str]) -> list[Field]:
    return [_picker("sheet", "Sheet", {name: name for name in sheets}, sheets[0])] * (
        len(sheets) > 1
    )


def column_pickers(options: Sequence[str], columns: Sequence[str]) -> list[Field]:
    """A list per option, set to the column of that name if there is one."""
    by_name = {name.strip().lower(): name for name in columns}
    pickers = []
    for option in filter(_LABELS.__contains__, options):
        choices = {"": "(none)"} | {name: name for name in columns}
        if option == "by" and "events" in options:
            choices[EACH_ROW] = "Each row of counts"
        pickers.append(_picker(option, _LABELS[option], choices, by_name.get(option, "")))
    return [
        *pickers,
        Field(picker_id("where"), "Keep only rows where", help="Such as region=north."),
    ]


def event_pickers(values: Sequence[str]) -> list[Field]:
    events = Field(
        picker_id("event"),
        "What counts as an event (--event)",
        help="With none ticked: 1, true or yes.",
        kind="several",
        choices={value: value for value in values},
    )
    return [events, _picker("missing", "What a blank outcome is (--missing)", _MISSING, "")]


def reading_keywords(file: NamedFile, picked: Mapping[str, Any]) -> dict[str, Any]:
    keywords = {option: value for option, value in picked.items() if value}
    if not keywords.keys() & {"outcome", "events", "score"}:
        what = "the scores" if "score" in picked else "the outcome, or those of the counts"
        raise NotReadyError(f"Pick the column of {what}.")
    if not keywords.keys() & {"outcome", "label"}:
        keywords.pop("event", None)
        keywords.pop("missing", None)
    if second := keywords.pop("second_outcome", None):
        keywords["outcome"] = [keywords.get("outcome", second), second]
    elif "second_outcome" in picked and "by" not in keywords:
        raise NotReadyError("Pick the column to group by, or a second outcome column to pair with.")
    segments = 0
    if keywords.get("by") == EACH_ROW:
        keywords["each_row"] = bool(keywords.pop("by"))
        segments = len(
            count(file, **{key: each for key, each in keywords.items() if key != "paired"})
        )
    elif "by" in keywords:
        segments = len(
            distinct_values(
                file, keywords["by"], most=MAX_SEGMENTS + 1, sheet=keywords.get("sheet")
            )
        )
    if segments > MAX_SEGMENTS:
        raise _too_large(f"{quoted(file.shown_as)} has over {MAX_SEGMENTS:,} segments")
    return keywords


def _picker(option: str, label: str, choices: Mapping[str, str], chosen: str) -> Field:
    return Field(picker_id(option), label, chosen, kind="choice", choices=choices)
