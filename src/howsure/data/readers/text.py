"""From a text file's bytes to what Polars reads: UTF-8, with a line feed ending every line."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from howsure.data.readers.local import BLOCK, Workspace
from howsure.data.readers.table import LAST_ROWS
from howsure.errors import InputError, quoted

MAX_LINE_LENGTH = 16 * 2**20

_SMALL_BLOCK = 2**18
"""It stays in the processor's cache while it is looked at."""
_LAST_ASCII = 127
_DOS_END = "\x1a"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_utf8(path: Path, encoding: str | None, label: str, workspace: Workspace) -> Path:
    """The file itself if Polars can read it, or else a copy that it can."""
    sample = b""  # The first block that is not ASCII.
    is_utf8, odd_line_ends = True, False
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        while block := whole_lines(file, _SMALL_BLOCK):
            # NumPy tells ASCII in a quarter of the time that `bytes.isascii` takes.
            if is_utf8 and np.frombuffer(block, np.uint8).max() > _LAST_ASCII:
                sample = sample or block
                try:
                    decoder.decode(block, final=not file.peek(1))
                except UnicodeError:
                    is_utf8 = False
            odd_line_ends |= _DOS_END.encode() in block[-3:] or _has_lone_return(block)
    if encoding is None and not is_utf8:
        encoding = _encoding_of(sample, label)
        if encoding == "utf_8" or (encoding == "cp1252" and _has_utf8_line(path)):
            raise InputError(
                f"Some lines of {label} are UTF-8 and others are not, which would garble names. "
                "Save it in one encoding, or name one with --encoding.",
                option="encoding",
            )
    if encoding is None and not odd_line_ends:
        return path
    return workspace.copy(_recoded(path, encoding or "utf-8", label))


def whole_lines(file: BinaryIO, size: int = BLOCK) -> bytes:
    """The next `size` bytes, and the rest of their last line up to MAX_LINE_LENGTH."""
    # Finding the end first saves copying the block to add the rest to it.
    start = file.tell()
    file.seek(start + size)
    rest = len(file.readline(MAX_LINE_LENGTH))
    file.seek(start)
    return file.read(size + rest)


def last_words(path: Path) -> list[str]:
    """What stands between the separators and quotation marks of the file's last lines."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2**16, 0))
        lines = file.read().decode(errors="replace").rstrip().splitlines()[-LAST_ROWS:]
    return [word for line in lines for word in re.split(r'[,;\t|"]', line)]


def not_text(label: str, encoding: str | None = None) -> InputError:
    return InputError(
        f"Cannot read {label} as {encoding or 'UTF-8, UTF-16 or Windows-1252'} text. Name its "
        "encoding with --encoding, or save it as UTF-8 CSV, Parquet, JSON Lines or Excel.",
        option="encoding",
    )


def _has_lone_return(block: bytes) -> bool:
    if b"\r" not in block:
        return False
    codes = np.frombuffer(block, np.uint8)
    return bool(((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any())


def _encoding_of(sample: bytes, label: str) -> str:
    from charset_normalizer import from_bytes

    # A table is no prose, so take the first encoding that fits, not the one that reads best.
    fits = from_bytes(
        sample + b"\n" * (len(sample) % 2),  # The padding completes a UTF-16 line end.
        cp_isolation=_ENCODINGS,
        threshold=1e9,
        preemptive_behaviour=False,  # A 'charset=' in a cell says nothing about the file.
    )
    names = {name for fit in fits for name in fit.could_be_from_charset}.intersection(_ENCODINGS)
    if not names:
        raise not_text(label)
    return min(names, key=_ENCODINGS.index)


def _has_utf8_line(path: Path) -> bool:
    """Whether some line has characters beyond ASCII, and all of them are valid UTF-8."""
    with path.open("rb") as file:
        while block := whole_lines(file):
            if not block.decode(errors="ignore").isascii():
                lines = block.decode(errors="replace").replace("\r", "\n").split("\n")
                if any(not line.isascii() and "\ufffd" not in line for line in lines):
                    return True
    return False


def _recoded(path: Path, encoding: str, label: str) -> Iterator[bytes]:
    try:
        with path.open(encoding=encoding, newline="\n") as file:
            while text := file.read(BLOCK):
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


def line_too_long(label: str) -> InputError:
    return InputError(
        f"A line of {label} is over {MAX_LINE_LENGTH // 2**20} MiB long, so it is not a table "
        "that can be read. Put each trial in a row of its own."
    )
