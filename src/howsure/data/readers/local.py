"""From a name to ordinary local files: patterns, folders, pipes, gzip and text encodings."""

import glob
import gzip
import hashlib
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BufferedIOBase, UnsupportedOperation
from pathlib import Path
from typing import IO

import numpy as np

from howsure.counts import Origin
from howsure.data.readers.progress import Progress
from howsure.display.formats import counted
from howsure.errors import InputError, nearest_hint, quoted

MAX_FILES = 10_000
MAX_COPIED_BYTES = 16 * 2**30
MAX_LINE_LENGTH = 16 * 2**20

_BLOCK = 2**20
_DOS_END = "\x1a"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class Workspace:
    """One read's progress line and temporary files, which go when it is closed or forgotten."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.progress = Progress(label)
        self._folders: list[str] = []
        self.close = weakref.finalize(self, _remove, self._folders)

    def new_file(self) -> Path:
        self._folders.append(tempfile.mkdtemp(prefix="howsure-"))
        return Path(self._folders[-1], "rows")

    def copy(self, blocks: Iterable[bytes]) -> Path:
        path = self.new_file()
        with path.open("wb") as file:
            for block in blocks:
                file.write(block)
                self.progress.stage = f"{file.tell() // 2**20:,} MiB"
                if file.tell() > MAX_COPIED_BYTES:
                    raise InputError(
                        f"There is over {MAX_COPIED_BYTES // 2**30} GiB in {self.label}, the most "
                        "that is unpacked or taken from a pipe. Save it as Parquet or UTF-8 CSV."
                    )
        return path


def locate(name: str, workspace: Workspace) -> tuple[list[Path], Origin]:
    """The ordinary files to read for `name`, and the record of where they came from."""
    if name == "-":
        if not hasattr(sys.stdin, "buffer"):
            raise InputError("There is no standard input to read. Give a file's name.")
        paths, origin = _read_once(name, sys.stdin.buffer, workspace)
        behind = _file_behind(sys.stdin.buffer)
        return paths, replace(origin, paths=behind, stamps=stamps(behind))
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for '~$book.xlsx')
    if name and path.exists() and not path.is_dir() and not path.is_file():
        with path.open("rb") as pipe:
            return _read_once(name, pipe, workspace)
    paths = [path] if path.is_file() else _matching_files(name, path)
    paths = [each.absolute() for each in paths]
    return paths, Origin(name, paths=tuple(paths), stamps=stamps(paths))


def stamps(paths: Iterable[Path]) -> tuple[tuple[int, int], ...]:
    return tuple((stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, paths))


def check_unchanged(origin: Origin) -> None:
    """Rows that are read a second time must be the ones that the figures came from."""
    if not all(map(Path.is_file, origin.paths)) or stamps(origin.paths) != origin.stamps:
        raise InputError(f"{quoted(origin.name)} has changed since it was read. Read it again.")


def first_bytes(path: Path, size: int = 8) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def is_parquet(path: Path) -> bool:
    return first_bytes(path).startswith(b"PAR1")


def with_plain_name(path: Path, workspace: Workspace) -> Path:
    """Polars opens only names that are UTF-8, so any other file is copied."""
    if not re.search("[\ud800-\udfff]", str(path)):
        return path
    with path.open("rb") as file:
        return workspace.copy(_blocks(file))


def unzipped(path: Path, workspace: Workspace) -> Path:
    if not first_bytes(path).startswith(b"\x1f\x8b"):
        return path
    with gzip.open(path) as file:
        return workspace.copy(_blocks(file))


def as_utf8(path: Path, encoding: str | None, label: str, workspace: Workspace) -> Path:
    """The file as Polars needs it: UTF-8, with a line feed ending every line."""
    sample, needs_mending = b"", False
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            is_plain = block.isascii()
            # Most blocks are cleared as they stand, without the copy that ends one at a line.
            if not is_plain or b"\r" in block or b"\n" not in block:
                block += file.readline(MAX_LINE_LENGTH)
            if not sample and not (is_plain and block[_BLOCK:].isascii()):
                sample = block
            needs_mending |= _DOS_END.encode() in block[-3:]
            if b"\r" in block:
                codes = np.frombuffer(block, np.uint8)
                needs_mending |= bool(((codes[:-1] == 13) & (codes[1:] != 10)).any())
            elif len(block) >= _BLOCK + MAX_LINE_LENGTH:
                raise InputError(
                    f"A line of {label} is over {MAX_LINE_LENGTH // 2**20} MiB long, so it is not "
                    "a table that can be read. Put each trial in a row of its own."
                )
    encoding = encoding or (_encoding_of(sample, label) if sample else "utf_8")
    if encoding == "utf_8" and not needs_mending:
        return path
    return workspace.copy(_recoded(path, encoding, label))


def not_text(label: str, encoding: str | None = None) -> InputError:
    return InputError(
        f"Cannot read {label} as {encoding or 'UTF-8, UTF-16 or Windows-1252'} text. Name its "
        "encoding with --encoding, or save it as UTF-8 CSV, Parquet, JSON Lines or Excel.",
        option="encoding",
    )


def _encoding_of(sample: bytes, label: str) -> str:
    from charset_normalizer import from_bytes

    # A table is no prose, so take the first encoding that fits, not the one that reads best.
    # The padding completes a UTF-16 line end.
    fits = from_bytes(sample + b"\n" * (len(sample) % 2), cp_isolation=_ENCODINGS, threshold=1e9)
    names = {name for fit in fits for name in fit.could_be_from_charset}
    if not names:
        raise not_text(label)
    encoding = min(names, key=_ENCODINGS.index)
    lines = sample.decode(errors="replace").split("\n") if encoding == "cp1252" else []
    if any(not line.isascii() and "\ufffd" not in line for line in lines):
        raise InputError(
            f"Some lines of {label} are UTF-8 and others are not, which would garble names. Save "
            "it in one encoding, or name one with --encoding.",
            option="encoding",
        )
    return encoding


def _recoded(path: Path, encoding: str, label: str) -> Iterator[bytes]:
    try:
        with path.open(encoding=encoding, newline="\n") as file:
            while text := file.read(_BLOCK):
                text = (text + file.readline(MAX_LINE_LENGTH)).replace(_DOS_END, "")
                # Two returns before a line feed is what Python's csv module writes on Windows.
                yield (
                    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").encode()
                )
    except UnicodeError:
        raise not_text(label, encoding) from None
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{quoted(encoding)} is not a text encoding. Give one such as utf-8, utf-16 or cp1252.",
            option="encoding",
        ) from None


def _read_once(name: str, pipe: IO[bytes], workspace: Workspace) -> tuple[list[Path], Origin]:
    copy = workspace.copy(_blocks(pipe))
    with copy.open("rb") as file:
        return [copy], Origin(name, sha256=hashlib.file_digest(file, "sha256").hexdigest())


def _file_behind(stream: IO[bytes]) -> tuple[Path, ...]:
    """The ordinary file that a shell's < gave, which no output may replace."""
    try:
        path = Path("/dev/fd", str(stream.fileno())).resolve()
    except UnsupportedOperation:
        return ()
    return (path,) if path.is_file() else ()


def _blocks(file: IO[bytes] | BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: file.read(_BLOCK), b"")


def _matching_files(name: str, path: Path) -> list[Path]:
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", name):
        raise InputError(
            f"{quoted(name)} is a URL, and only local files are read. Download it first, or pipe "
            "it in and give - as the file."
        )
    if name and path.is_dir():
        # Spark and its kin keep their bookkeeping under names that start with _ or a dot.
        found: Iterable[Path] = (
            each
            for each in path.rglob("*")
            if not any(part[0] in "._" for part in each.relative_to(path).parts)
            and (
                each.suffix.lower() in (".parquet", ".pq") or (each.is_file() and is_parquet(each))
            )
        )
        absent = (
            f"There are no Parquet files in the folder {quoted(name)}. For other files give one "
            "name, or a pattern in quotes such as 'logs/*.csv'."
        )
    else:
        found = map(Path, glob.iglob(str(path), recursive=True))  # noqa: PTH207 (may be absolute)
        beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = nearest_hint(path.name, beside[:MAX_FILES]) or " Check the name and the folder."
        absent = f"There is no file {quoted(name)}.{hint}"
    paths = []
    for each in filter(Path.is_file, found):
        paths.append(each)
        if len(paths) > MAX_FILES:
            raise InputError(
                f"{quoted(name)} names over {counted(MAX_FILES, 'file')}, the most that are read "
                "at once. Read them with Polars or DuckDB, and pass that frame."
            )
    if not paths:
        raise InputError(absent)
    return sorted(paths, key=_natural_order)


def _natural_order(path: Path) -> list[str]:
    """day2 comes before day10, which matters to a reader of rows in order."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _remove(folders: list[str]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
