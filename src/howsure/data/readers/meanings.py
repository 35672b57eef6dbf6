"""What the words in an outcome column mean."""

import re

from howsure.data.readers.table import folded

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
_NO_VERDICT = "skip", "timeout", "timed out", "not run", "pending", "blocked", "aborted", "unknown"


def meaning(text: str) -> str:
    """One spelling for each outcome: Yes, TRUE and 1.0 are all '1'."""
    # A trailing separator, or quotation marks after a space, are no part of the value.
    word = folded(text).rstrip(";| ").strip('"')
    if whole := re.fullmatch(r"\+?(-?\d+)([.,]0*(e[-+]?0+)?)?", word):
        return whole[1]
    return WORDS.get(word, word)


def is_known_outcome(word: str) -> bool:
    return word in _VERDICTS or word.startswith(_NO_VERDICT)


def are_opposite(one: str, other: str) -> bool:
    return any(
        any(_stem(a) == _stem(each) for each in _denied(b))
        or any(a in good and b in bad for good, bad in _OPPOSITES)
        for a, b in ((one, other), (other, one))
    )


def _denied(word: str) -> list[str]:
    """What 'not failed', 'invalid' or 'defect-free' denies, by each way to read it."""
    affixes = ("^not[ _-]?", "^non[ _-]?", "^no[ _-]?", "^[ui]n[ _-]?", "[ _-]?free$")
    return [re.sub(affix, "", word) for affix in affixes if re.search(affix, word)]


def is_like(word: str, event: str) -> bool:
    """Whether a value may be the event spelled otherwise, as 'failed', 'F' or 'fail: timeout'."""
    if event not in _VERDICTS:
        return _stem(word) == _stem(event)
    first = re.split(r"[\W_]", word)[0]
    resembles = _stem(first) == _stem(event) or (bool(word) and event.startswith(word))
    return resembles and not are_opposite(word, event)


def _stem(word: str) -> str:
    """The same for fail, failed and failure, and for timeout and time-out."""
    joined = re.sub(r"(?<=[a-z]{3})[ _-](?=[a-z]{3})", "", word)
    return re.sub(r"(?<=[a-z]{4})(ed|e|es|(?<!s)s|ing|ure|ful|ive|ulent)$", "", joined)
