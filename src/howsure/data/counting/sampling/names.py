"""What a column's name suggests that it holds."""

import re

_IDS = (
    "id uuid guid uid qid pid userid customerid accountid sessionid patientid user customer client "
    "account visitor session card patient subject participant respondent household person player "
    "student member merchant cluster batch lot serial q question item task problem prompt query "
    "case test testcase example sample scenario"
)
_COUNTERS = (
    "date day week month quarter year hour minute time timestamp weekday dow period dt ds ts "
    "epoch run seed attempt try trial repeat repetition rep round fold"
)
_WEIGHT = re.compile(
    r"((sample|sampling|samp|survey|design|case|row|final|importance|person|freq|frequency|p|ip)"
    r" ?)?(weights?|wts?|wgts?)|ipw|iptw"
)
_NUMBERING = frozenset({"no", "nr", "num", "number", "name", "key", "idx", "index", "hash"})


def names_an_id(name: str) -> bool:
    """Such as user_id, questionId, Card No or task."""
    return _subject(name) in _IDS.split()


def names_a_counter(name: str) -> bool:
    """A date, or the number of a run. Those come evenly in many a log of independent trials."""
    return _subject(name, "id") in _COUNTERS.split()


def names_a_weight(name: str) -> bool:
    return bool(_WEIGHT.fullmatch(" ".join(_words(name))))


def _subject(name: str, *also_numbering: str) -> str:
    words = _words(name) or [""]
    is_numbered = len(words) > 1 and words[-1] in (*_NUMBERING, *also_numbering)
    return words[-2] if is_numbered else words[-1]


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
