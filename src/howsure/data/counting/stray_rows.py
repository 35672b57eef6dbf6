"""Rows of a log that are no cases: a total or a mean at either end, and a repeated header."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import polars as pl

from howsure.data.counting.labels import is_clear, is_mean
from howsure.data.counting.totals import possible_total_note, total_label, totals_note
from howsure.data.numbers import probabilities, written_counts
from howsure.data.readers.table import ROW, WEIGHT, Column, cell_text
from howsure.data.source import FILE, Source
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note

_ALWAYS_SEARCHED_ROWS = 200_000


class _EndRow(NamedTuple):
    """A row at the top or bottom of its file, with a label such as 'Total' that no other has."""

    file: int
    row: int
    label: str
    text: str


def leave_out_outcome_totals(source: Source, outcome: Column, tally: pl.DataFrame) -> bool:
    """Leave out the end rows that add up a column of outcomes, and say if there were any."""
    rows = tally.group_by(outcome.key).agg(pl.col(WEIGHT).sum())[WEIGHT]
    # In a long log a total stands out as a value of its own, which spares most logs a search.
    if rows.sum() > _ALWAYS_SEARCHED_ROWS and (rows > source.table.files).all():
        return False
    ends = _end_rows(source, outcome)
    if not ends:
        return False
    values = _over_the_rest(
        source,
        outcome,
        ends,
        lambda rest, dtype: rest.group_by(FILE, cell_text(outcome.key, dtype)).len(WEIGHT),
    )
    as_count = written_counts(outcome.key, pl.String(), decimal_comma=False)
    totals = []
    for end in ends:
        rest, own = values.filter(file=end.file), pl.DataFrame({outcome.key: [end.text]})
        number, texts = own.select(as_count).item(), rest[outcome.key]
        is_outcome = number in (0, 1) or end.text in texts or not re.search(r"\d", end.text)
        total, size = rest.select((as_count * pl.col(WEIGHT)).sum()).item(), rest[WEIGHT].sum()
        if is_mean(end.label):
            share = own.select(probabilities(outcome.key, pl.String())).item()
            sums_up = not is_outcome and _rounds_to(end.text, share, total / size)
        else:
            is_sum = number == total and (number or "0" in texts)
            sums_up = is_sum or (not is_outcome and number in (size, *rest[WEIGHT]))
        if sums_up:
            totals.append((end, is_outcome))
        elif not is_outcome:
            raise InputError(
                f"The row {quoted(end.label)}{source.at(end.row)} looks like a totals row, but "
                f"{quoted(end.text)} is not the sum of {quoted(outcome.name)}. Delete the row.",
                option=outcome.option,
            )
    return _leave_out(source, totals)


def leave_out_score_summaries(source: Source, scores: Column) -> None:
    """Leave out the end rows that hold the sum or the mean of a column of scores."""
    ends = _end_rows(source, scores, _ALWAYS_SEARCHED_ROWS)
    if not ends:
        return

    def summaries(rest: pl.LazyFrame, dtype: pl.DataType) -> pl.LazyFrame:
        values = rest.with_columns(probabilities(scores.key, dtype))
        return values.group_by(FILE).agg(sum=scores.values.sum(), mean=scores.values.mean())

    by_file = {file: both for file, *both in _over_the_rest(source, scores, ends, summaries).rows()}
    texts = pl.DataFrame({scores.key: [end.text for end in ends]})
    numbers = texts.select(probabilities(scores.key, pl.String())).to_series()
    totals = [
        (end, number <= 1)
        for end, number in zip(ends, numbers, strict=True)
        if any(_rounds_to(end.text, number, each) for each in by_file[end.file])
    ]
    _leave_out(source, totals)


def repeated_headers(source: Source) -> list[int]:
    """The rows in which every cell is its column's name, as where files were joined."""
    table = source.table
    if source.origin.is_frame or len(table.text_keys()) < len(table.names):
        return []
    columns = [Column(name, key, "") for name, key in zip(table.names, table.keys, strict=True)]
    same = [
        cell_text(each.key, pl.String()).str.strip_prefix("\ufeff").str.to_lowercase()
        == each.name.lower()
        for each in columns
    ]
    return source.collect(lambda rows: rows.filter(same).select(ROW), columns)[ROW].to_list()


def leave_out_repeated_headers(source: Source) -> bool:
    if found := repeated_headers(source):
        text = f"Left out {counted(len(found), 'repeat')} of the header{source.at(found[0])}."
        source.leave_out(found, Note("repeated_header", text))
    return bool(found)


def _leave_out(source: Source, totals: Sequence[tuple[_EndRow, bool]]) -> bool:
    """Each row comes with whether its value could be a case's, when its label must be clear."""
    sure = [end for end, could_be_case in totals if is_clear(end.label) or not could_be_case]
    if sure:
        note = totals_note(source, sure[0].label, sure[0].row, len(sure) - 1)
        source.leave_out([end.row for end in sure], note)
    if doubtful := next((end for end, _ in totals if end not in sure), None):
        source.notes.append(possible_total_note(source, doubtful.label, doubtful.row))
    return bool(sure)


def _rounds_to(text: str, written: float | None, exact: float | None) -> bool:
    if written is None or exact is None:
        return False
    decimals = len(re.sub(r"^[^.,]*|\D", "", text)) + 2 * text.endswith("%")
    # Any mean at all would round to a bare 0 or 1.
    rounding = 0.5 * 10.0**-decimals if decimals or written > 1 else 0
    return abs(written - exact) <= rounding + 1e-9


def _end_rows(source: Source, column: Column, most: int | None = None) -> list[_EndRow]:
    """None are looked for in a source of over `most` rows."""
    table = source.table
    if not table.ordered or (most and (table.height or 0) > most):
        return []
    others = [Column("", key, "") for key in table.label_keys() if key != column.key]
    if not others:
        return []

    def query(rows: pl.LazyFrame) -> pl.LazyFrame:
        schema = rows.collect_schema()
        rows = rows if most is None else rows.head(most + 1)
        return rows.group_by(FILE, label=total_label(schema, [column.key])).agg(
            first=pl.col(ROW).min(),
            last=pl.col(ROW).max(),
            text=cell_text(column.key, schema[column.key]).last(),
            size=pl.len(),
        )

    groups = source.collect(query, [column, *others])
    if most and groups["size"].sum() > most:
        return []
    alone, bodies = [], defaultdict[int, list[int]](list)
    for file, label, first, last, text, size in groups.sort("first").iter_rows():
        if label and size == 1:
            alone.append(_EndRow(file, first, label, text))
        else:
            bodies[file] += first, last
    return [
        end for end in alone if (body := bodies[end.file]) and not min(body) < end.row < max(body)
    ]


def _over_the_rest(
    source: Source,
    column: Column,
    ends: Sequence[_EndRow],
    query: Callable[[pl.LazyFrame, pl.DataType], pl.LazyFrame],
) -> pl.DataFrame:
    is_end = pl.col(ROW).is_in([end.row for end in ends])
    return source.collect(
        lambda rows: query(rows.filter(~is_end), rows.collect_schema()[column.key]), [column]
    )
