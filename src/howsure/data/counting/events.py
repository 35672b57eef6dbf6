"""What the words in an outcome column mean, and whether --event can have been meant as given."""

import re
from collections.abc import Sequence

from howsure.data.options import Reading
from howsure.data.readers.table import Column, folded
from howsure.data.words import some_of
from howsure.errors import InputError, nearest_hint, quoted

WORDS = dict.fromkeys(("true", "yes", "y"), "1") | dict.fromkeys(("false", "no", "n"), "0")
_OPPOSITES = [
    (set(good.split()), set(bad.split()))
    for good, bad in (
        ("1", "0"),
        ("t", "f"),
        ("p", "f"),
        ("s", "f"),
        ("up", "down"),
        ("hit", "miss"),
        ("ham", "spam"),
        ("normal", "abnormal anomaly"),
        ("win won", "loss lose lost"),
        ("positive pos", "negative neg"),
        ("alive survived", "dead died death"),
        (
            "pass passed ok okay good success successful succeeded correct accept accepted "
            "approved legit legitimate genuine",
            "fail failed failure error errored bad nok ng wrong incorrect reject rejected declined "
            "denied defect defective fraud fraudulent",
        ),
    )
]
_VERDICTS = {word for good, bad in _OPPOSITES for word in good | bad if len(word) > 3}


def meaning(text: str) -> str:
    """One spelling for each outcome: Yes, TRUE and 1.0 are all '1'."""
    # A trailing separator, or quotation marks after a space, are no part of the value.
    word = folded(text).rstrip(";| ").strip('"')
    if whole := re.fullmatch(r"\+?(-?\d+)([.,]0*(e[-+]?0+)?)?", word):
        return whole[1]
    return WORDS.get(word, word)


def check_events(
    reading: Reading, columns: Sequence[Column], values: Sequence[dict[str, str]]
) -> list[str]:
    """Refuse what would turn events into non-events, and return the --event values that are absent.

    `values` has each column's outcomes, as meaning and text. A misspelt --event would count no
    events at all, which passes many a gate.
    """
    events = {meaning(text): text for text in reading.event}
    non_events = {meaning(text): text for text in reading.non_event}
    for both in events.keys() & non_events.keys():
        raise InputError(
            f"{quoted(events[both])} is given for both --event and --non-event. Give it for one.",
            option="non_event",
        )
    absent = [word for word in events if not any(word in own for own in values)]
    if non_events or not events:
        return [events[word] for word in absent]
    # Of paired systems, one may never have the event, if its values are those of the others.
    familiar = {word for own in values if events.keys() & own.keys() for word in own}
    for column, own in zip(columns, values, strict=True):
        others = {word: text for word, text in own.items() if word not in events}
        lacking = absent or ([] if len(others) < len(own) or familiar & own.keys() else [*events])
        unexplained = [word for word in others if not any(_are_opposite(word, e) for e in events)]
        if lacking and unexplained:
            event, texts = events[lacking[0]], list(own.values())
            raise InputError(
                f"--event {quoted(event)} never occurs in {quoted(column.name)}."
                f"{nearest_hint(event, texts)} The values are {some_of(texts)}. Name each value "
                "that is an event with --event, or each that is none with --non-event.",
                option="event",
            )
        for word in others:
            if alike := next((event for event in events if _is_like(word, event)), None):
                raise InputError(
                    f"{quoted(column.name)} holds {quoted(others[word])}, which is much like the "
                    f"event {quoted(events[alike])}. Add it with --event, or name every other "
                    "value with --non-event.",
                    option="event",
                )
    return [events[word] for word in absent]


def _are_opposite(one: str, other: str) -> bool:
    return any(
        any(_stem(a) == _stem(each) for each in _denied(b))
        or any(a in good and b in bad for good, bad in _OPPOSITES)
        for a, b in ((one, other), (other, one))
    )


def _denied(word: str) -> list[str]:
    """What 'not failed', 'invalid' or 'defect-free' denies, by each way to read it."""
    affixes = ("^not[ _-]?", "^non[ _-]?", "^no[ _-]?", "^[ui]n[ _-]?", "[ _-]?free$")
    return [re.sub(affix, "", word) for affix in affixes if re.search(affix, word)]


def _is_like(word: str, event: str) -> bool:
    """Whether a value may be the event spelled otherwise, as 'failed', 'F' or 'fail: timeout'."""
    if event not in _VERDICTS:
        return _stem(word) == _stem(event)
    first = re.split(r"[\W_]", word)[0]
    is_like = _stem(first) == _stem(event) or (bool(word) and event.startswith(word))
    return is_like and not _are_opposite(word, event)


def _stem(word: str) -> str:
    """The same for fail, failed and failure, and for timeout and time-out."""
    joined = re.sub(r"(?<=[a-z]{3})[ _-](?=[a-z]{3})", "", word)
    return re.sub(r"(?<=[a-z]{4})(ed|e|es|(?<!s)s|ing|ure|ful|ive|ulent)$", "", joined)
