"""From a name to ordinary local files: patterns, folders, pipes and gzip."""

import glob
import gzip
import hashlib
import os
import re
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from io import BufferedIOBase, UnsupportedOperation
from pathlib import Path
from typing import IO

from howsure.counts import Origin
from howsure.data.readers.progress import Progress
from howsure.display.formats import counted
from howsure.errors import InputError, nearest_hint, quoted

MAX_FILES = 10_000
MAX_COPIED_BYTES = 16 * 2**30
BLOCK = 2**20

_OPEN_FILES = Path("/proc/self/fd")
_MAX_UNNAMED_FILES = 32
"""Each stays open, and a process may keep only so many files open."""


class Workspace:
    """One read's progress line and temporary files, which go when it is closed or forgotten."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.progress = Progress(label)
        self._files = 0
        self._cleanup = ExitStack()
        self.close = weakref.finalize(self, self._cleanup.close)

    def new_file(self) -> Path:
        """On Linux the file has no name on disk, so it goes even if the process is killed."""
        self._files += 1
        if self._files <= _MAX_UNNAMED_FILES and _OPEN_FILES.is_dir():
            file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            return _OPEN_FILES / str(file.fileno())
        folder = tempfile.TemporaryDirectory(prefix="howsure-", ignore_cleanup_errors=True)
        return Path(self._cleanup.enter_context(folder), "rows")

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
    return iter(lambda: file.read(BLOCK), b"")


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
