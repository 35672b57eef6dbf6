"""Going through a large JSON file one value at a time, so that it is never held whole."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from howsure.errors import InputError, quoted

MAX_VALUE_LENGTH = 256 * 2**20
"""In characters, for one record, sample or result."""

DECODER = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else word)
"""Python writes a bare NaN for a missing number. It is read as a blank."""

_BLOCK = 2**20
_LOOKAHEAD = 64
_SPACE, _COMMA = re.compile(r"\s*"), re.compile(r"\s*,\s*")


class JsonStream:
    def __init__(self, file: TextIO, label: str) -> None:
        self._file, self._label = file, label
        self._text, self._at = "", 0
        self._lines_before = 0

    def peek(self) -> str:
        """The next character that is not a space, or '' at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        return self._value_and_text()[0]

    def _value_and_text(self) -> tuple[Any, str]:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not self._read_on():
                    raise self._not_json(error.pos) from None
            except (RecursionError, ValueError):
                raise InputError(
                    f"A value in {self._label} is nested too deeply, or has too many digits, to "
                    "be read. Leave it out of the file."
                ) from None
            else:
                # A number near the end of what has been read may go on in the rest.
                if end + _LOOKAHEAD < len(self._text) or not self._read_on():
                    start, self._at = self._at, end
                    return value, self._text[start:end]

    def elements(self) -> Iterator[tuple[Any, str]]:
        """Each element of the array that comes next, with its text."""
        for _ in self._inside("[]"):
            # A value with a comma after it is whole. Any other is left to the careful way.
            self.peek()
            text, decode = self._text, DECODER.raw_decode
            with suppress(ValueError, RecursionError):
                while True:
                    value, end = decode(text, self._at)
                    if not (comma := _COMMA.match(text, end)):
                        break
                    start, self._at = self._at, comma.end()
                    yield value, text[start:end]
            yield self._value_and_text()

    def keys(self) -> Iterator[str]:
        """Each key of the object that comes next. The caller reads the key's value."""
        for _ in self._inside("{}"):
            if self.peek() != '"':
                raise self._not_json(self._at)
            key = self.value()
            self._take(":")
            yield key

    def check_end(self) -> None:
        if self.peek():
            raise self._not_json(self._at)

    def _inside(self, brackets: str) -> Iterator[None]:
        """Stop after the opening bracket and after each comma, for the caller to read on."""
        self._take(brackets[0])
        if self.peek() == brackets[1]:
            self._take(brackets[1])
            return
        yield
        while self._take("," + brackets[1]) == ",":
            yield

    def _take(self, allowed: str) -> str:
        mark = self.peek()
        if not mark or mark not in allowed:
            raise self._not_json(self._at)
        self._at += 1
        return mark

    def _read_on(self) -> bool:
        """Drop the text that has been used, and at least double the rest. False at the end."""
        rest = len(self._text) - self._at
        if rest > MAX_VALUE_LENGTH:
            raise InputError(
                f"A value in {self._label} is broken, or over {MAX_VALUE_LENGTH // 2**20} MiB "
                "long. Put each trial in a record of its own."
            )
        more = self._file.read(max(_BLOCK, min(rest, MAX_VALUE_LENGTH + 1 - rest)))
        if more:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _not_json(self, at: int) -> InputError:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        found = self._text[at : at + 40].strip()
        return InputError(
            f"Cannot read {self._label} as JSON: on line {line} it "
            f"{f'has {quoted(found)}' if found else 'ends too soon'}. If it was cut short, write "
            "it again; to read several files, give a pattern such as 'runs/*.json'."
        )


def members(path: Path, label: str) -> Iterator[tuple[str, Any]]:
    """The keys and values of an eval tool's one object, with its long arrays in pieces.

    Each element of an array named `samples` or `results` comes alone, under `samples[]` or
    `results[]`. The members of an object named `results` come as if they were at the top.
    """

    def inside(stream: JsonStream, is_top: bool) -> Iterator[tuple[str, Any]]:
        for key in stream.keys():  # noqa: SIM118 (it is no dictionary)
            if key in ("samples", "results") and stream.peek() == "[":
                yield from ((f"{key}[]", value) for value, _ in stream.elements())
            elif key == "results" and is_top and stream.peek() == "{":
                yield from inside(stream, False)
            else:
                yield key, stream.value()

    with path.open(encoding="utf-8-sig") as file:
        stream = JsonStream(file, label)
        yield from inside(stream, True)
        stream.check_end()
