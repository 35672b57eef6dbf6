"""Rows that are not data: totals, known by their label and their sums together, and headers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import polars as pl

from howsure.core.note import Note
from howsure.data.numbers import probabilities, written_counts
from howsure.data.source import Source
from howsure.data.table import ROW, TOTAL_LABEL, WEIGHT, Column, as_text, is_text
from howsure.display.formats import counted
from howsure.errors import InputError, quoted

_ALWAYS_SEARCHED_ROWS = 200_000
_MOST_LEVELS = 7
_SUMMARY_LABEL = rf"{TOTAL_LABEL}|^\W*(average|avg|mean|mittelwert|moyenne)\W*$"


@dataclass(frozen=True)
class Sums:
    events: float = 0
    trials: float = 0

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.events + other.events, self.trials + other.trials)


@dataclass(frozen=True)
class Labelled:
    """A row of counts with a label such as 'Total'."""

    row: int | None
    label: str
    counts: Sums
    before: Sums
    """The sum of the rows above it that have no such label."""


def total_label(schema: pl.Schema, besides: Sequence[str], pattern: str = TOTAL_LABEL) -> pl.Expr:
    """The row's first cell that reads like 'Total', or null."""
    texts = [
        pl.col(name).cast(pl.String)
        for name, dtype in schema.items()
        if is_text(dtype) and name not in besides
    ]
    labels = (pl.when(text.str.contains(pattern)).then(text) for text in texts)
    return pl.coalesce(*labels, pl.lit(None, pl.String)).str.strip_chars()


def totals_among(labelled: Sequence[Labelled], unlabelled: Sums) -> list[Labelled]:
    """The labelled rows that only repeat the others."""
    # Totals in any order, or at each level of a hierarchy, add up to a multiple of the rest.
    together = sum((each.counts for each in labelled), Sums())
    if unlabelled.trials and together in accumulate([unlabelled] * _MOST_LEVELS):
        return list(labelled)
    # Otherwise some labels are real names. A subtotal is the sum of the run of rows above it.
    totals, real = [], []
    run_start = real_in_run = Sums()
    for each in labelled:
        if each.before != run_start and run_start + each.counts == each.before + real_in_run:
            totals.append(each)
            run_start, real_in_run = each.before, Sums()
        else:
            real.append(each)
            real_in_run += each.counts
    everything = sum((each.counts for each in real), unlabelled)
    grand = [each for each in real if everything.trials and each.counts + each.counts == everything]
    return totals + grand if len(grand) == 1 else totals


def totals_note(source: Source, label: str, row: int | None, more: int = 0) -> Note:
    others = f" and {more:,} more" if more else ""
    return Note("totals_row", f"Left out the totals row {quoted(label)}{source.at(row)}{others}.")


def leave_out_closing_total(source: Source, outcome: Column, tally: pl.DataFrame) -> bool:
    """In a log of outcomes: a last row, labelled as no other is, that adds up the rest."""
    values = tally.group_by(outcome.key).agg(pl.col(WEIGHT).sum())
    rows = dict(values.iter_rows())
    total = sum(rows.values())
    # In a long log a total stands out as a value of its own, which spares most logs a search.
    if total < 2 or (total > _ALWAYS_SEARCHED_ROWS and 1 not in rows.values()):
        return False
    closing = _closing_row(source, outcome)
    if closing is None:
        return False
    row, label, text = closing
    rows[text] = rows.get(text, 1) - 1
    as_count = written_counts(outcome.key, pl.String(), decimal_comma=False)
    number = pl.DataFrame({outcome.key: [text]}).select(as_count).item()
    column_sum = values.select((as_count * pl.col(WEIGHT)).sum()).item()
    is_outcome = number in (0, 1) or rows[text] > 0 or not re.search(r"\d", text)
    is_sum = number is not None and 2 * number == column_sum and (number or "0" in rows)
    if is_sum or (not is_outcome and number in (total - 1, *rows.values())):
        source.leave_out([row], totals_note(source, label, row))
        return True
    if not is_outcome:
        raise InputError(
            f"The row {quoted(label)}{source.at(row)} looks like a totals row, but {quoted(text)} "
            f"is not the sum of {quoted(outcome.name)}. Delete the row.",
            option=outcome.option,
        )
    return False


def leave_out_closing_summary(source: Source, scores: Column) -> None:
    """Below a column of scores: a last row, labelled as no other is, with their sum or mean."""
    closing = _closing_row(source, scores, _SUMMARY_LABEL, _ALWAYS_SEARCHED_ROWS)
    if closing is None:
        return
    row, label, text = closing

    def query(rows: pl.LazyFrame) -> pl.LazyFrame:
        values = probabilities(scores.key, rows.collect_schema()[scores.key])
        above = values.filter(pl.col(ROW) != row)
        return rows.select(a=values.last(), b=above.sum(), c=above.mean())

    value, *summaries = source.collect(query, [scores]).row(0)
    decimals = len(re.sub(r"^[^.,]*|\D", "", text)) + 2 * text.endswith("%")
    rounding = 0.5 * 10.0**-decimals + 1e-9
    if None not in (value, *summaries) and any(abs(value - each) <= rounding for each in summaries):
        source.leave_out([row], totals_note(source, label, row))


def _closing_row(
    source: Source, column: Column, pattern: str = TOTAL_LABEL, most: int | None = None
) -> tuple[int, str, str] | None:
    """The last row's number, label and value, if it alone has such a label among at `most` rows."""
    others = [Column("", key, "") for key in source.table.label_keys() if key != column.key]
    if not others or not source.table.ordered:
        return None

    def query(rows: pl.LazyFrame) -> pl.LazyFrame:
        schema = rows.collect_schema()
        label = total_label(schema, [column.key], pattern)
        return (rows if most is None else rows.head(most + 1)).select(
            pl.col(ROW).last(),
            label.last().alias("label"),
            as_text(column.key, schema[column.key]).last(),
            label.count().alias("labelled"),
            pl.len(),
        )

    row, label, text, labelled, rows = source.collect(query, [column, *others]).row(0)
    return (row, label, text) if label and labelled == 1 and rows <= (most or rows) else None


def leave_out_repeated_headers(source: Source, column: Column, tally: pl.DataFrame) -> bool:
    """Files joined end to end repeat their header, which is no outcome."""
    table = source.table
    if len(table.names) < 2 or source.origin.is_frame or column.name not in tally[column.key]:
        return False
    names = dict(zip(table.keys, table.names, strict=True))
    columns = [Column(names[key], key, "") for key in table.text_keys()]
    same = [
        as_text(each.key, pl.String()).str.strip_prefix("\ufeff") == each.name for each in columns
    ]
    if len(same) < len(names):
        return False
    found = source.collect(lambda rows: rows.filter(same).select(ROW), columns)[ROW].to_list()
    if found:
        text = f"Left out {counted(len(found), 'repeat')} of the header{source.at(found[0])}."
        source.leave_out(found, Note("repeated_header", text))
    return bool(found)
