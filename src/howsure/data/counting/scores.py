"""Scored cases: a probability for each, and perhaps a label and a segment."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howsure.data.counting.outcomes import Coding, read_outcomes
from howsure.data.counting.query import KEPT, Selection, names_in
from howsure.data.counting.repeated_headers import leave_out_repeated_headers
from howsure.data.counting.totals.leave_out import ALWAYS_SEARCHED_ROWS, leave_out_totals
from howsure.data.counting.totals.summary import SumColumns
from howsure.data.numbers import probabilities
from howsure.data.options import Reading
from howsure.data.readers.local import check_unchanged
from howsure.data.readers.table import BLANKS, ROW, Column, cell_text, folded, is_text
from howsure.data.source import Source
from howsure.data.words import some_of
from howsure.errors import InputError, quoted
from howsure.numerics.arrays import Floats

_SCORE, _LABEL = "score", "label"
_BATCH = 2**17
_Result = TypeVar("_Result")


class Batch(NamedTuple):
    scores: Floats
    labels: pl.Series | None
    """True for an event, and null where the label has not arrived."""
    groups: pl.DataFrame | None


class _BadScoreError(Exception):
    pass


def typed_scores(text: str) -> list[str]:
    """Scores typed in one string, apart. A lone comma between digits is a decimal comma."""
    words = [word.strip(",") for word in re.split(r"[\s;]+", re.sub(r"\s*%", "% ", text))]
    split = (word.split(",") if "." in word or word.count(",") > 1 else [word] for word in words)
    return [score for scores in split for score in scores if score]


class Cases:
    """The cases of a source, which can be gone through any number of times.

    `options` are score, label, by, event, non_event, missing and those of any source. Beside a
    sequence of scores, `label` and `by` are sequences too.
    """

    def __init__(
        self, data: Any, options: Mapping[str, Any], *, label_may_be_absent: bool = False
    ) -> None:
        data, options = _as_source(data, dict(options))
        reading = Reading.parse(options)
        by = reading.by
        wanted = [(_SCORE, options.get(_SCORE, _SCORE)), *(("by", name) for name in by)]
        if _LABEL in options and not label_may_be_absent:
            wanted.append((_LABEL, options[_LABEL]))
        self.source = source = Source(
            data, reading, wanted, given=options, lone_name=str(wanted[0][1])
        )
        try:
            self._score = _score_column(source, options)
            self.by = source.columns(by, "by")
            self._selection = Selection(source)
            self._leave_out_totals(ALWAYS_SEARCHED_ROWS)
            self._coding: Coding | None = None
            if _LABEL in options and (not label_may_be_absent or source.has(options[_LABEL])):
                self._coding = self._read_labels(source.column(options[_LABEL], _LABEL))
        except BaseException:
            source.workspace.close()
            raise

    def sum_up(self, add_up: Callable[[Iterable[Batch]], _Result]) -> _Result:
        """`add_up` of all the cases, in batches. It may be started over."""
        try:
            return self.source.attempt(lambda: add_up(self._batches()))
        except _BadScoreError:
            if leave_out_repeated_headers(self._selection) or self._leave_out_totals():
                return self.sum_up(add_up)
            raise self._bad_score() from None

    def with_figures(self, figures: Callable[[Floats], Mapping[str, NDArray[Any]]]) -> pl.LazyFrame:
        """Each case's own columns, then the `figures` of its score."""
        source, table = self.source, self.source.table
        check_unchanged(source.origin)
        table.find_every_column()
        own = [Column(name, key, "") for name, key in zip(table.names, table.keys, strict=True)]
        rows = self._selection.rows(own).filter(KEPT)
        stored = rows.collect_schema()
        rows = rows.select(*table.keys, self._scores(stored))
        if is_text(stored[self._score.key]):
            rows = rows.with_columns(pl.col(_SCORE).alias(self._score.key))

        def extended(batch: pl.DataFrame) -> pl.DataFrame:
            added = figures(batch[_SCORE].to_numpy())
            return batch.drop(_SCORE).hstack([pl.Series(*each) for each in added.items()])

        schema = extended(rows.clear(1).with_columns(pl.col(_SCORE).fill_null(0)).collect()).schema
        rows = rows.map_batches(
            extended,
            schema=schema,
            streamable=True,
            projection_pushdown=False,
            predicate_pushdown=False,
        )
        names = _distinct_names([*table.names, *schema.names()[len(own) :]])
        return rows.select(pl.col(key).alias(name) for key, name in zip(schema, names, strict=True))

    def _leave_out_totals(self, first: int | None = None) -> bool:
        summed = SumColumns([self._score], probabilities, are_scores=True)
        return leave_out_totals(self._selection, summed, first)

    def _read_labels(self, label: Column) -> Coding:
        if label.key == self._score.key:
            raise InputError("--score and --label name the same column. Name two.", option=_LABEL)
        _, (coding,) = read_outcomes(self._selection, [label])
        return coding

    def _scores(self, schema: pl.Schema) -> pl.Expr:
        return probabilities(self._score.key, schema[self._score.key]).alias(_SCORE)

    def _batches(self) -> Iterator[Batch]:
        source, coding, keys = self.source, self._coding, [column.key for column in self.by]
        rows = self._selection.rows([self._score, *self.by, *([coding.column] if coding else [])])
        schema = rows.collect_schema()
        columns = [self._scores(schema), *keys, *[KEPT] * bool(source.reading.where)]
        columns += [coding.is_event(schema).alias(_LABEL)] if coding else []
        total = kept = 0
        rows = rows.select(columns)
        batches = (
            [rows.collect()]
            if source.is_bare
            else rows.collect_batches(chunk_size=_BATCH, engine="streaming")
        )
        for batch in batches:
            total += batch.height
            batch = batch.filter(KEPT) if source.reading.where else batch
            kept += batch.height
            if batch.height:
                scores = batch[_SCORE].to_numpy()
                # A blank is NaN here, which fails both comparisons.
                if not (scores.min() >= 0 and scores.max() <= 1):
                    raise _BadScoreError
                yield Batch(
                    scores, batch[_LABEL] if coding else None, batch[keys] if keys else None
                )
        if not coding:
            self._selection.check_kept(kept, total)

    def named(self, groups: pl.DataFrame) -> pl.DataFrame:
        """A batch's `groups`, and any columns beside them, with the groups as their names."""
        return groups.with_columns(names_in(groups.schema, [column.key for column in self.by]))

    def _bad_score(self) -> InputError:
        source, column, score = self.source, self._score, pl.col(_SCORE)

        def scored(rows: pl.LazyFrame) -> pl.LazyFrame:
            schema = rows.collect_schema()
            text = cell_text(column.key, schema[column.key])
            return rows.filter(KEPT).select(ROW, text, self._scores(schema))

        is_bad = ~score.is_between(0, 1).fill_null(False)
        row, text, value = self._selection.collect(
            lambda rows: scored(rows).filter(is_bad).head(1), [column]
        ).row(0)
        place = ("" if source.is_bare else f" in {quoted(column.name)}") + source.at(row)
        advice = "A score is a probability from 0 to 1, such as 0.03 or 3%."
        if folded(text) in BLANKS:
            return InputError(
                f"The score{place} is {quoted(text) if text else 'blank or NaN'}. Give every case "
                "a score, or leave out those that have none.",
                option=_SCORE,
            )
        if value is None:
            return InputError(f"{quoted(text)}{place} is not a number. {advice}", option=_SCORE)
        could_be_percent = score.is_between(0, 100).all()
        if (
            "%" not in text
            and self._selection.collect(
                lambda rows: scored(rows).select(could_be_percent), [column]
            ).item()
        ):
            advice = (
                "If the scores are percentages, write them with a % sign or divide them by 100."
            )
        return InputError(f"The score {text}{place} is outside 0 to 1. {advice}", option=_SCORE)


def _as_source(data: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Typed scores as a list, and separate sequences as the columns of one table."""
    if isinstance(data, str) and not os.path.exists(data):  # noqa: PTH110 (never raises)
        if re.fullmatch(r"(?i)(?:[-+\d.,;%\se]|nan|inf)+", data) and data != "-":
            data = typed_scores(data)
    elif isinstance(data, int | float | np.number):
        data = [data]
    if getattr(data, "ndim", 1) == 2 and isinstance(data, np.ndarray):
        raise InputError(
            f"The scores have the shape {data.shape}. Give one for each case: from predict_proba, "
            "that is the column [:, 1].",
            option=_SCORE,
        )
    first = data[0] if isinstance(data, list | tuple) and data else data
    is_table = (
        isinstance(data, str | os.PathLike)
        or isinstance(first, Mapping)
        or hasattr(type(data), "columns")
    )
    given = {key: options[key] for key in (_LABEL, "by") if key in options}
    beside = {key: each for key, each in given.items() if not isinstance(each, str | int)}
    for key, each in beside.items() if is_table else ():
        if key == _LABEL or hasattr(each, "to_frame"):
            raise InputError(
                f"Beside a file or frame, {key} is the name of a column. Add these values to it as "
                "a column, or give the scores as a sequence too.",
                option=key,
            )
    if is_table or not beside:
        return data, options
    columns = {_SCORE: data} | {
        {"by": "segment"}.get(key, key): each for key, each in beside.items()
    }
    return columns, options | {_SCORE: _SCORE} | dict(zip(beside, list(columns)[1:], strict=True))


def _score_column(source: Source, options: Mapping[str, Any]) -> Column:
    names = source.table.names[source.table.index_width :]
    if _SCORE in options or source.has(_SCORE):
        return source.column(options.get(_SCORE, _SCORE), _SCORE)
    if len(names) == 1 and not re.match(r"[-+.]?\d", names[0]):
        return source.column(names[0], _SCORE)
    advice = "Put a name such as 'score' on a line above them." if len(names) == 1 else ""
    raise InputError(
        f"Name the column of scores with --score. The columns of {source.label} are "
        f"{some_of(names, 12) or 'none'}. {advice}".strip(),
        option=_SCORE,
    )


def _distinct_names(names: list[str]) -> list[str]:
    """A second 'decision' is 'decision_2'. Spreadsheets and SQL ignore case, so this does too."""
    given = set(map(folded, names))
    distinct: dict[str, str] = {}
    for name in names:
        candidate, repeat = name, 1
        while folded(candidate) in (distinct if repeat == 1 else given | distinct.keys()):
            repeat += 1
            candidate = f"{name}_{repeat}"
        distinct[folded(candidate)] = candidate
    return list(distinct.values())
