"""The one error that bad input raises, and helpers for wording it."""

import re
from collections.abc import Callable, Iterable

_MAX_QUOTE_LENGTH = 80


class InputError(ValueError):
    """Bad input. The message names the value, the cause and what would work."""

    def __init__(
        self, message: str, *, option: str | None = None, readings: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        """With options as the command line spells them. `str` gives them as keywords."""
        self.option = option
        """The keyword at fault, where known, so that a form can put the message beside it."""
        self.readings = tuple(readings)
        """Where the input is ambiguous: the values for `option` that would each settle it."""

    def __str__(self) -> str:
        return respelled(self.message, "`{}`".format)


def respelled(text: str, spell: Callable[[str], str]) -> str:
    """`text` with each `--option` as `spell` gives it, from its keyword."""
    option = r"(?<![^\s(])--([a-z][a-z0-9]*(?:-[a-z0-9]+)*)"
    return re.sub(option, lambda found: spell(found[1].replace("-", "_")), text)


def quoted(value: object) -> str:
    """A user's value for a message: short, on one line, with control characters spelled out."""
    if isinstance(value, int) and value.bit_length() > 256:
        return "a number of over 70 digits"  # Python refuses to print the longest ones.
    text = repr(str(value)) if isinstance(value, str) else " ".join(str(value).split())
    return text if len(text) <= _MAX_QUOTE_LENGTH else f"{text[: _MAX_QUOTE_LENGTH - 3]}..."


def nearest_hint(word: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' when one of `known` is close to `word`, else nothing."""
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold()[:_MAX_QUOTE_LENGTH], spellings, n=1)
    return f" Did you mean {quoted(spellings[close[0]])}?" if close else ""
