"""A call to an analysis, as data. A terminal shows it as a command, and the app as a link."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from howsure.options import InMemory, Typed
from howsure.parsing import exact_text, flag


class Blank(str):
    """Text with a place for the user's own counts, such as EVENTS/400."""

    __slots__ = ()


@dataclass(frozen=True)
class Call:
    name: str
    """The function's name."""
    arguments: Mapping[str, Typed]
    """By keyword. True is a switch that is on."""
    bare: str = "data"
    """The argument that the command line takes without an option's name."""
    positional: tuple[str, ...] = ()
    """The arguments that Python takes without their keywords."""

    def python(self) -> str:
        leading = [repr(self.arguments[key]) for key in self.positional if key in self.arguments]
        rest = [f"{k}={v!r}" for k, v in self.arguments.items() if k not in self.positional]
        return f"hs.{self.name}({', '.join(leading + rest)})"

    def command(self) -> str | None:
        """None where some of the input was only in memory."""
        words = self.words()
        return None if words is None else " ".join(map(shell_word, words))

    def words(self) -> list[str] | None:
        data: list[str] = []
        options: list[str] = []
        for key, value in self.arguments.items():
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, InMemory | list):
                    return None
                text = exact_text(each) if isinstance(each, float) else str(each)
                if key == self.bare:
                    data.append(text)
                elif each is True:
                    options.append(flag(key))
                else:
                    options += [f"{flag(key)}={text}"] if text[:1] == "-" else [flag(key), text]
        program = ["howsure", self.name.replace("_", "-")]
        if any(word.startswith("--") or word == "-h" for word in data):
            return [*program, *options, "--", *data]
        return [*program, *data, *options]


def is_windows() -> bool:
    return os.name == "nt"


def shell_word(word: str) -> str:
    """`word`, quoted for this system's shell."""
    if re.fullmatch(r"[\w%+=:./-]+" if is_windows() else r"[\w%+=:,./@-]+", word, re.ASCII):
        return word
    if is_windows():
        # Windows has no single quotes. A quote is doubled, and so are backslashes before one.
        return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
    if re.search(r"[\"$`\\!]", word):
        return "'" + word.replace("'", "'\"'\"'") + "'"
    return f'"{word}"'
