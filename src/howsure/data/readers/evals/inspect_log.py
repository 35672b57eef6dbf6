"""Inspect's logs: `.eval` archives and `.json` files."""

import io
import struct
import sys
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from howsure.data.readers.evals.results import Collector, Results, check_height, expecting
from howsure.data.readers.json.records import Record
from howsure.data.readers.json.stream import JsonStream, members
from howsure.data.readers.nested import path_to, value_at
from howsure.data.readers.table import Implied
from howsure.errors import InputError, quoted
from howsure.notes import Note, Severity

MAX_UNPACKED_BYTES = 2**30

_KIND = "an Inspect log"
_HEADERS = ("header.json", "_journal/start.json")
"""A run that has not finished has only the second."""
_ZSTD = 93
_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}


def is_log_archive(archive: zipfile.ZipFile) -> bool:
    return not set(_HEADERS).isdisjoint(archive.namelist())


def is_log_header(key: str, value: Any) -> bool:
    return key == "eval" and isinstance(value, dict) and "task" in value and "model" in value


def read_json_log(path: Path, label: str, wanted: Collection[str]) -> Results:
    header: Record = {}

    def samples() -> Iterator[Record]:
        for key, value in members(path, label):
            if key == "samples[]":
                yield value
            elif key in ("eval", "status"):
                header[key] = value

    with expecting(_KIND, label):
        kept = _kept(samples(), label, wanted)
        return _results(header, kept, label, wanted)


def read_log_archive(archive: zipfile.ZipFile, label: str, wanted: Collection[str]) -> Results:
    """The summaries hold the scores, so the transcripts stay packed."""
    names, unpacker = archive.namelist(), _Unpacker(archive, label)
    journal = [name for name in names if name.startswith("_journal/summaries/")]
    lists = ["summaries.json"] if "summaries.json" in names else sorted(sorted(journal), key=len)
    streams = map(unpacker.stream, lists)
    with expecting(_KIND, label):
        header = unpacker.stream(next(name for name in _HEADERS if name in names)).value()
        summaries = (value for stream in streams for value, _ in stream.elements())
        kept = _kept(summaries, label, wanted)
        # A summary leaves out large metadata, and in older logs all of it.
        metadata = [name for name in wanted if name.lower().startswith("metadata.")]
        if not all(any(path_to(each, name) for each in kept.values()) for name in metadata):
            files = (name for name in names if name.startswith("samples/") and name[-1] != "/")
            kept = _kept((unpacker.stream(name).value() for name in files), label, wanted)
        return _results(header, kept, label, wanted)


def _kept(
    samples: Iterable[Record], label: str, wanted: Collection[str]
) -> dict[tuple[str, int], Record]:
    """What is needed of each sample, by its id and epoch. A later run replaces an earlier one."""
    kept: dict[tuple[str, int], Record] = {}
    for sample in samples:
        record = {name: value for name in wanted if (value := value_at(sample, name)) is not None}
        if not kept:
            record["metadata"] = sample.get("metadata")  # So that its keys can be offered.
        record["scores"] = _scores(sample)
        kept[str(sample["id"]), sample.get("epoch", 1)] = record
        check_height(label, len(kept))
    return kept


def _scores(sample: Record) -> Record:
    """A column for each scorer, or for each key of a scorer that gives a dictionary."""
    scores: Record = {}
    for scorer, score in (sample.get("scores") or {}).items():
        value = score["value"]
        if isinstance(value, dict):
            scores |= {f"{scorer}.{key}": _credit(each) for key, each in value.items()}
        elif value is not None:
            scores[scorer] = _credit(value)
    return scores


def _credit(value: Any) -> Any:
    """As in Inspect's `accuracy`, except that an unknown word stays a word and is not made 0."""
    if isinstance(value, str):
        return _GRADES[value] if value in _GRADES else _WORDS.get(value.lower(), value)
    return int(value) if isinstance(value, bool) else value


def _results(
    header: Record, samples: dict[tuple[str, int], Record], label: str, wanted: Collection[str]
) -> Results:
    run, notes = header["eval"], []
    config = run.get("config") or {}
    if not samples:
        raise InputError(
            f"There are no samples in the Inspect log {label}. Run the eval to its end, without "
            "--no-log-samples."
        )
    scorers = dict.fromkeys(name for sample in samples.values() for name in sample["scores"])
    if not scorers:
        raise InputError(
            f"No sample in the Inspect log {label} has a score. If they ran without errors, "
            "score them with 'inspect score'."
        )
    if (status := header.get("status", "started")) != "success":
        ids, epochs = (run.get("dataset") or {}).get("sample_ids") or [], config.get("epochs") or 1
        check_height(label, max(len(ids), 1) * epochs)
        for planned in ((str(id_), epoch + 1) for epoch in range(epochs) for id_ in ids):
            samples.setdefault(planned, {"scores": {}})
        text = f"The run in {label} did not finish: its status is {quoted(status)}."
        # Where the log lists the samples that were planned, those that never ran are blanks.
        notes.append(Note("unfinished", text, Severity.WARNING if ids else Severity.HOLDS_GATE))
    reducers = config.get("epochs_reducer") or ["mean"]
    if "mean" not in reducers and (config.get("epochs") or 1) > 1:
        text = (
            f"Inspect's own figure takes the {quoted(reducers[0])} of an item's epochs, and this "
            "one their mean, unless --any-of or --all-of is given."
        )
        if "item" in wanted:
            notes.append(Note("reducer", text))
        else:
            text += " Add --item item to confirm that this is the figure you want."
            notes.append(Note("reducer", text, Severity.HOLDS_GATE))
    own = ("item", "epoch", "task", "model")
    columns = {name: f"scores.{name}" if name in own else name for name in scorers}
    table = Collector(label, wanted)
    for (id_, epoch), sample in samples.items():
        row = dict(zip(own, (id_, epoch, run["task"], run["model"]), strict=True))
        scores = sample.pop("scores")
        table.add(row | {column: scores.get(name) for name, column in columns.items()}, sample)
    results = table.results(Implied(_KIND, tuple(columns.values()), one_of=("model",)))
    results.notes = notes
    return results


class _Unpacker:
    """Unpacks an archive's files, up to a limit for all of them together."""

    def __init__(self, archive: zipfile.ZipFile, label: str) -> None:
        self._archive, self._label = archive, label
        self._unpacked = 0

    def stream(self, name: str) -> JsonStream:
        entry = self._archive.getinfo(name)
        self._unpacked += entry.file_size
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise InputError(
                f"What is needed of {self._label} is over the 1 GiB limit when unpacked. Export "
                "its scores with Inspect's samples_df, and pass that frame."
            )
        if entry.compress_type == _ZSTD:
            data = self._from_zstd(entry)
        else:
            with self._archive.open(entry) as file:
                data = file.read(entry.file_size)
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
        return JsonStream(text, f"{quoted(name)} in {self._label}")

    def _from_zstd(self, entry: zipfile.ZipInfo) -> bytes:
        """`zipfile` lacks zstd before Python 3.14, and reads only one of several frames."""
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        with Path(str(self._archive.filename)).open("rb") as file:
            # The data follow a header of 30 bytes, which ends in the lengths of two more fields.
            file.seek(entry.header_offset + 26)
            try:
                file.seek(sum(struct.unpack("<HH", file.read(4))), io.SEEK_CUR)
                packed = io.BytesIO(file.read(min(entry.compress_size, MAX_UNPACKED_BYTES)))
                data = zstd.ZstdFile(packed).read(entry.file_size)
            except (struct.error, zstd.ZstdError) as error:
                raise zipfile.BadZipFile(error) from None
        if zlib.crc32(data) != entry.CRC:
            raise zipfile.BadZipFile(f"{entry.filename} is damaged")
        return data
