"""What a column's name suggests that it holds."""

import re

_QUESTIONS = "q qid question task problem prompt testcase scenario"
_IDS = (
    "id uuid guid uid pid userid customerid accountid sessionid patientid user customer client "
    "account visitor session card patient subject participant respondent household person player "
    "student member merchant cluster batch lot serial item query case test example sample "
    + _QUESTIONS
)
_ROWS = (
    "id uuid guid row record event log request response message trace span transaction txn tx "
    "payment order invoice click impression"
)
"""What a row of a log usually is, so that its id is new in every row."""
_RUNS = "epoch run seed attempt try trial repeat repetition rep round fold"
_COUNTERS = (
    "date day week month quarter year hour minute time timestamp weekday dow period dt ds ts "
    + _RUNS
)
_WEIGHED = (
    "sample sampling samp survey design case row record obs observation final importance person "
    "respondent freq frequency p ip ipw prob probability inverse expansion pop population stratum "
    "strata analysis audit review risk item question task example instance"
)
"""What may come before "weight" in a name, where it is not that of a parcel or a baby."""
_WEIGHT = re.compile(
    rf"((.* )?({_WEIGHED.replace(' ', '|')}) ?)?"
    r"(weight(s|ing)?|wts?|wgts?)( final| factor)?|w|ipt?w"
)
_NUMBERING = frozenset({"no", "nr", "num", "number", "name", "key", "idx", "index", "hash"})


def names_an_id(name: str) -> bool:
    """Such as user_id, questionId, Card No or task."""
    return _subject(name) in _IDS.split()


def names_a_row(name: str) -> bool:
    """Such as id, event_id or orderId."""
    return _subject(name, "id") in _ROWS.split()


def names_a_run(name: str) -> bool:
    return _subject(name, "id") in _RUNS.split()


def names_a_known_unit(name: str) -> bool:
    """Such as user_id, and unlike cart_id, which is an id of something unknown."""
    return _subject(name, "id") in _IDS.split()


def names_a_question(name: str) -> bool:
    """An id of something that is only ever repeated on purpose."""
    return _subject(name, "id") in _QUESTIONS.split()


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
