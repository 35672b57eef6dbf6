"""What people type and paste into the boxes, as values for the library.

Data always come out as numbers, never as text that the library might take for a file's name.
"""

import re
from decimal import Decimal
from typing import Any

import polars as pl

from howsure.app.fields import NotReadyError
from howsure.counts import Counts, looks_like_counts, parse_counts, parse_many_counts
from howsure.data.counting.over_time.order import natural_order
from howsure.data.counting.scores import typed_scores
from howsure.data.readers.table import BLANKS, folded
from howsure.errors import InputError, quoted
from howsure.parsing import NUMBER

_WHOLE = r"\d{1,3}(?:,\d{3}){1,5}|\d{1,20}"
_PAIR = re.compile(rf"(?<!\d)({_WHOLE})(?: */ *| +(?:out of|of|in) +)({_WHOLE})(?![\d./%])")
_BARE_NUMBER = re.compile(rf"(?<![\w.,/])(?>{NUMBER})(?![\w.,/]|\s*(?:%|point))")
_SIGNS = {
    "<=": "at most|no more than|up to",
    ">=": "at least|no less than",
    "<": "under|below|less than|lower than",
    ">": "over|above|more than|higher than|greater than",
}


def in_percent(fraction: str) -> str:
    number = Decimal(fraction).scaleb(2).normalize()
    return f"{number:f}" if abs(number.adjusted()) < 20 else str(number)


def settled(text: str, unit: str = "%") -> str:
    """`text`, once it has no number that could be either a percentage or a fraction."""
    text = text.replace("\N{MINUS SIGN}", "-")
    unit = unit if unit == "%" else f" {unit}"
    for found in _BARE_NUMBER.finditer(text):
        if 0 < abs(float(found[0])) < 1:
            small, large = found[0] + unit, in_percent(found[0]) + unit
            readings = (text[: found.start()] + n + text[found.end() :] for n in (small, large))
            raise NotReadyError(f"Do you mean {small} or {large}?", readings=readings)
    return text


def percent(text: str, unit: str = "%") -> str:
    """A box's number is in percent. Other text, such as 103/122, is left to the library."""
    number = re.sub(r"\s*(%|points?)$", "", settled(text, unit))
    return f"{number}%" if re.fullmatch(NUMBER, number) else text


def claim(text: str) -> str:
    """A claim in signs or in words. Its numbers are in percent, like those of every box."""
    text = re.sub(r"\s*\bper ?cent\b", "%", " ".join(text.split()), flags=re.I)
    text = settled(text)
    if re.search(r"(?i)\bnot\b|n\Wt\b|\bnever\b", text):
        return text
    for sign, words in _SIGNS.items():
        text = re.sub(rf"\b(is )?({words})\b", sign, text, flags=re.I)
    text = re.sub(
        r"(?i)^(?:(?:the rate|p) )?(?:is )?between (\S+) and (\S+)$", r"\1 < p < \2", text
    )
    text = re.sub(rf"(?:^|(?<=[<>=≤≥])) ?(?>{NUMBER})(?= ?(?:[<>≤≥]|$))", r"\g<0>%", text)
    found = re.fullmatch(r"([^\d<>≤≥]*)([<>≤≥][^<>≤≥]*%)", text)
    if not found or (name := found[1].strip()).lower() in ("p", "rate"):
        return text
    # A "failure rate" may be the opposite of what the data count as events.
    if name.lower() not in ("", "the rate"):
        raise NotReadyError(
            f"A claim is about p, the share of trials that are events. Is that {quoted(name)}?",
            readings=[f"p {found[2]}"],
        )
    return f"p {found[2]}"


def numbers(text: str, unit: str) -> list[str]:
    """A list, with spaces or commas between. A comma between digits may be part of a number."""
    words = re.split(r"\s*;\s*|,?\s+(?!%|point)", text.strip(",; "))
    one_number = r"\d+,\d+%?" if unit == "%" else r"[1-9]\d{0,2}(,\d{3})+"
    for word in words:
        if re.fullmatch(one_number, word) and ",000" not in word:
            one, several = word.replace(",", "." * (unit == "%")), word.replace(",", ", ")
            readings = (", ".join(n if w == word else w for w in words) for n in (one, several))
            raise NotReadyError(f"Is {word} one number, or a list?", readings=readings)
    split = ([w] if re.fullmatch(rf"(?!.*%){_WHOLE}", w) else w.split(",") for w in words)
    items = [item for each in split for item in each if item]
    if unit not in ("%", "points"):
        return items
    settled(", ".join(items).replace(",", " ;"), unit)
    return [percent(item, unit) for item in items]


def counts(text: str) -> Counts:
    found = _PAIR.fullmatch(text)
    return parse_counts(found.groups() if found else text.replace("\t", "/"))


def batches(text: str) -> Counts | dict[str, list[tuple[int, int]]]:
    """Counts along one line, or a batch to a line, after its date. Named ones are groups'."""
    if "=" in text:
        text = _one_to_a_line(text)
    lines = _without_heading(text)
    if len(lines) == 1 and "\t" not in lines[0] and not _PAIR.sub("", lines[0]).strip(",; "):
        return parse_many_counts(_PAIR.findall(lines[0]))
    names, pairs = zip(*map(_named_counts, lines), strict=True)
    for name, line in zip(names, lines, strict=True):
        is_plainly_a_date = re.fullmatch(r"\d+/\d+/\d+", name) or line.count("\t") == 2
        if _PAIR.search(name) and not is_plainly_a_date:
            raise InputError(
                f"The line {_shown(line)} could be two batches, or a date and one batch. Put one "
                "batch on each line, with its date left out or written as 2024-10-14."
            )
    order = natural_order(pl.Series(names)) if all(names) else None
    if "=" in text or (order is None and all(names) and len(set(names)) < len(names)):
        found: dict[str, list[tuple[int, int]]] = {}
        for name, pair in zip(names, map(parse_counts, pairs), strict=True):
            if not name:
                raise InputError("Name every batch, as in A=9/100 B=12/100 A=8/100 B=15/100.")
            found.setdefault(name, []).append((int(pair.events), int(pair.trials)))
        return found
    if order is not None and not order.is_sorted():
        raise InputError(
            f"The first column, which starts with {quoted(names[0])}, is out of order. Put the "
            "earliest batch first, and paste only its date, events and trials."
        )
    return parse_many_counts(pairs)


def groups(text: str) -> dict[str, Counts]:
    """Each group's name and counts, as A=3/500 or as the columns of a spreadsheet."""
    found: dict[str, Counts] = {}
    for line in _without_heading(_one_to_a_line(text)):
        name, pair = _named_counts(line)
        if not name or _PAIR.search(name) or name in found:
            raise InputError(
                f"Cannot read {_shown(line)} as one group. Put each on its own line, with a name "
                "of its own, as in A=100/1000."
            )
        found[name] = parse_counts(pair)
    return found


def scores(text: str, labels: str) -> dict[str, Any]:
    """Scores alone, or two columns: each score and its true outcome."""
    rows = [line.split("\t") if "\t" in line else line.split() for line in _without_heading(text)]
    outcomes = labels.replace(",", " ").split()
    if (len(rows) > 1 and all(len(row) == 2 for row in rows)) or "\t" in text:
        if outcomes or any(len(row) != 2 for row in rows) or len({*(r[1] for r in rows)}) > 2:
            raise InputError(
                "Paste one column of scores, or two columns: the scores and their true outcomes."
            )
        outcomes, rows = [row[1] for row in rows], [row[:1] for row in rows]
    words = typed_scores(" ".join(word for row in rows for word in row))
    return {"scores": words} | ({"label": outcomes} if outcomes else {})


def _shown(line: str) -> str:
    """A pasted line, without the \\t that a tab would be shown as."""
    return quoted(line.replace("\t", " "))


def _one_to_a_line(named: str) -> str:
    next_name = r"(?!\d{3}\b[^=])(?=[^=\n]*=)"
    return re.sub(rf"(= *+{_PAIR.pattern})[,; \t]++{next_name}", r"\1\n", named)


def _without_heading(text: str) -> list[str]:
    lines = [re.sub(" +", " ", line.strip()) for line in text.splitlines() if line.strip()]
    if len(lines) < 2 or re.search(r"[\d=]", lines[0]):
        return lines
    # A value that is missing, such as n/a, has no digit either.
    return lines if folded(lines[0].split()[0]) in BLANKS else lines[1:]


def _named_counts(line: str) -> tuple[str, tuple[str, ...]]:
    """What stands before the counts that end a line, and those counts."""
    cells = [cell.strip() for cell in line.split("\t")]
    if len(cells) in (2, 3) and all(
        looks_like_counts(c) and not _PAIR.search(c) for c in cells[-2:]
    ):
        if len(cells) == 3 and all(map(str.isdecimal, cells)):
            first, second, third = map(int, cells)
            if first + second == third:
                raise InputError(
                    f"In {_shown(line)}, the first two numbers add up to the third. Paste only "
                    "the events and the trials."
                )
        return "".join(cells[:-2]), tuple(cells[-2:])
    found = re.fullmatch(rf"(?:(.{{0,200}}?)(?:\s*+[=:]\s*+|\s++))??{_PAIR.pattern}[,;]?", line)
    # In '1 200/3000', the 1 may be a name or a thousand.
    if not found or re.search(r"(^|[\s=:])\d{1,3} \d{3}\b", line):
        raise InputError(
            f"Cannot read {_shown(line)} as counts. Write 3/500 or 3 of 500, or paste two "
            "columns: the events and the trials."
        )
    return found[1] or "", found.groups()[1:]
