"""Rows that only add up the others. One rule, for every engine and every shape of table.

Rows whose label and sums both say so are totals, and are left out. Rows with only the sums, or
with the label and a size that a total could have, stop the run until --totals settles it. The rest
is data.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from howsure.data.counting.query import KEPT, Formula, Selection
from howsure.data.counting.subtotals import with_subtotals
from howsure.data.counting.summary import LabelGroups, Mark, Part, SumColumns
from howsure.data.labels import MEAN_LABEL, SUBTOTAL_LABEL, SUMMARY_LABEL, TOTAL_LABEL
from howsure.data.readers.table import ROW, Column
from howsure.errors import InputError, quoted
from howsure.notes import Note
from howsure.numerics.arrays import Floats

ALWAYS_SEARCHED_ROWS = 200_000
"""A longer log is searched only if its first rows or its values point to a total."""

_MAX_COPIES = 8
"""How many times over a table may hold its data: a CUBE of three columns does so eight times."""
_MAX_REPORT_ROWS = 10_000
"""Tables up to this size are also searched for subtotals whose label is not a known word."""
_STALE = 0.1
"""How far off a total may be, as a share, if rows were edited after it was worked out."""
_IS_SUM = "the other rows add up to the same"


@dataclass(frozen=True)
class _Found:
    formulas: list[Formula]
    """Each is true of some of the rows. There are none if subtotals cannot be told from data."""
    name: str
    row: int | None
    rows: int
    doubt: str | None
    """Why they may be totals. None if they certainly are."""
    kept_rows: int


def leave_out_totals(selection: Selection, summed: SumColumns, *, search_all: bool = True) -> bool:
    """Leave out the totals and say whether there were any, or stop at rows that may be totals."""
    source = selection.source
    if source.reading.totals == "keep" or source.is_bare or source.table.implied:
        return False
    summary = LabelGroups(selection, summed, None if search_all else ALWAYS_SEARCHED_ROWS + 1)
    found = _find(selection, summed, summary)
    if found and not search_all and summary.rows > ALWAYS_SEARCHED_ROWS:
        return leave_out_totals(selection, summed)
    if not found:
        return False
    row = f"{found.name}{source.at(found.row)}"
    more = f" and {found.rows - 1:,} more" if found.rows > 1 else ""
    if not found.formulas:
        raise InputError(
            f"The row {row} may be a total: {found.doubt}. Its subtotals cannot be told from the "
            "data, so delete them. If every row is data, give --totals keep.",
            option="totals",
        )
    if found.doubt and source.reading.totals is None:
        raise InputError(
            f"The row {row}{more} may be {'totals' if more else 'a total'}: {found.doubt}. Give "
            f"--totals drop to leave {'them' if more else 'it'} out, or --totals keep to count "
            "every row.",
            option="totals",
        )
    selection.left_out += found.formulas
    source.notes.append(Note("totals_row", f"Left out the totals row {row}{more}."))
    return True


def _find(selection: Selection, summed: SumColumns, summary: LabelGroups) -> _Found | None:
    """Among all rows, and else among those that --where keeps, which may add up on their own."""
    asks_for_totals = any(
        each.operator == "=" and re.search(SUMMARY_LABEL, each.value)
        for each in selection.source.reading.where
    )
    kept_rows = summary.part(summary.kept).rows
    for only_kept in (False, True) if 0 < kept_rows < summary.rows else (False,):
        found = next(_Rule(selection, summed, summary, only_kept).findings(), None)
        if found is None or (asks_for_totals and found.kept_rows == kept_rows):
            continue
        if not found.doubt or not found.formulas or 0 < found.kept_rows < kept_rows:
            return found
    return None


class _Rule:
    def __init__(
        self, selection: Selection, summed: SumColumns, summary: LabelGroups, only_kept: bool
    ) -> None:
        self._selection, self._summed, self._summary = selection, summed, summary
        self._among = summary.kept | (not only_kept)
        self._is_among = pl.col(KEPT) | (not only_kept)
        marks = summary.marks(self._among)
        self._blanks = [mark for mark in marks if not mark[1]]
        self._means = [mark for mark in marks if re.search(MEAN_LABEL, mark[1])]
        self._labels = [mark for mark in marks if mark[1] and mark not in self._means]
        self._subtotals = self._subtotal_labels()
        self._clear = [mark for mark in self._labels if re.search(TOTAL_LABEL, mark[1])]
        self._clear += self._subtotals

    def findings(self) -> Iterator[_Found]:
        """The surest first. 'Average' may be a mean beside the totals, or a grade within them."""
        for means in (self._means, []) if self._means else ([],):
            for labels in (self._labels, self._clear):
                if labels and self._are_totals(labels, means):
                    yield self._marked(labels + means, None)
            yield from self._largest_row(means)
        for marks in (self._clear, self._labels, *([blank] for blank in self._blanks)):
            if marks and (doubt := self._doubt(marks)):
                yield self._marked(marks + self._means, doubt)
        yield from self._mean_rows()
        yield from self._half_with_one_name()

    def _are_totals(self, labels: list[Mark], means: list[Mark]) -> bool:
        own, rest = self._split(labels, means)
        copies, is_clear = _copies(own.sums, rest.sums), len(labels) == len(self._clear)
        if not self._summed.are_counts:
            counts_rows = _copies(own.sums, np.full_like(own.sums, rest.rows))
            is_telling = _is_no_outcome(own, rest) or (own.sums % 1).any()
            return bool((copies or counts_rows) and is_telling)
        if is_clear and rest.sums.any() and np.array_equal(own.largest, rest.sums):
            # One of them is the grand total. Equal lots repeat each other's counts too, though.
            return rest.rows > 1 or own.rows == 1 or len(labels) > 1
        return own.rows < copies * rest.rows and (is_clear or bool(own.sums.all()))

    def _doubt(self, marks: list[Mark]) -> str | None:
        own, rest = self._split(marks, self._means)
        is_clear, copies = marks is self._clear, _copies(own.sums, rest.sums)
        stands_for_several = 2 * own.rows <= max(copies, 1) * rest.rows
        if not self._summed.are_counts:
            if _is_no_outcome(own, rest) and (marks[0][1] or (copies and stands_for_several)):
                return "no other row has such a value"
            adds_up = own.numeric_rows and (copies or not (own.sums.any() or rest.sums.any()))
            if is_clear and adds_up and (stands_for_several or own.rows == 1):
                return _IS_SUM
        elif copies and (stands_for_several or is_clear):
            return _IS_SUM
        elif own.rows == 1 < rest.rows and _is_near(own.sums, rest.sums, _STALE, 1):
            return "it is close to the sum of the other rows"
        elif is_clear and (self._subtotals or own.largest[-1] > rest.largest[-1] > 0):
            return "it has the name of one, though it is not the sum of the other rows"
        return None

    def _mean_rows(self) -> Iterator[_Found]:
        own, rest = self._split(self._means, self._clear)
        if not (own.numeric_rows and rest.rows > 1):
            return
        summed, written = self._summed, own.sums / own.rows
        # A spreadsheet's average passes over blanks.
        mean = rest.sums / (rest.numeric_rows or rest.rows)
        is_lone = own.rows <= self._selection.source.table.files
        if summed.are_counts:
            is_near = _is_near(written, mean, _STALE / 2 * is_lone, 0.5)
        else:
            is_near = is_lone and _is_near(written, mean, 0, 0.05)
        # A fraction is no count or outcome, and a score would hardly hit the mean by chance.
        is_sure = _is_near(written, mean, 0, 5e-4) if summed.are_scores else (own.largest % 1).any()
        if is_near and (is_sure or summed.are_counts or summed.are_scores):
            yield self._marked(self._means, None if is_sure else "it is the average of the others")

    def _largest_row(self, means: list[Mark]) -> Iterator[_Found]:
        """Where the one largest row is 1/k of everything, the table holds its data k times."""
        summed, summary = self._summed, self._summary
        _, whole = self._split([], means)
        copies, size = _copies(whole.sums, whole.largest), whole.largest[-1]
        if summed.are_counts:
            # A total, and at least two rows at each level below it.
            fits = copies > 1 and whole.rows >= 2 * copies - 1
        else:
            # Among words, a lone number may be their count.
            fits = 1 < size < whole.rows and (2 <= copies <= 4 or whole.numeric_rows == 1)
            fits &= f"{size:g}" not in self._selection.source.reading.event
        if not fits or summed.are_scores:
            return
        ignored = [summary.has_any(means)] if means else []
        top = self._fetch(ignored, pl.col("numbers").list.last() == size)
        if top.height > 1 or top["numbers"][0].to_list() != whole.largest.tolist():
            return
        sized = summed.columns[-1].key
        formulas = [summary.has_any([(sized, top[sized][0])])]
        rows = top
        if copies > 2:
            formulas, rows = with_subtotals(summary, self._fetch(ignored), top)
        texts = [each for key in summary.keys if isinstance(each := top[key][0], str) and each]
        is_named = summed.are_counts and any(re.search(TOTAL_LABEL, each) for each in texts)
        doubt = _IS_SUM if copies <= 2 else f"the rows add up to exactly {copies} times its counts"
        yield _Found(
            formulas and formulas + ignored,
            _name(" / ".join(texts[:3]), whole.largest),
            top[ROW][0],
            rows.height + self._summary.part(summary.with_any(means)).rows,
            None if is_named and copies == 2 else doubt,
            int(rows[KEPT].sum()),
        )

    def _half_with_one_name(self) -> Iterator[_Found]:
        """Subtotals with no grand total: the few rows named like the largest hold half of all."""
        _, whole = self._split([], [])
        is_report = self._summed.are_counts and 6 <= whole.rows <= _MAX_REPORT_ROWS
        if not (is_report and self._summary.keys) or (whole.sums % 2).any():
            return
        rows = self._fetch([])
        numbers = np.array(rows["numbers"].to_list())
        top = rows.row(int(numbers[:, -1].argmax()), named=True)
        for key in (key for key in self._summary.keys if isinstance(top[key], str)):
            is_own = rows[key].cast(pl.String).eq_missing(top[key])
            own, sums = rows.filter(is_own), numbers[is_own.to_numpy()].sum(axis=0)
            if 3 * own.height <= rows.height and _copies(whole.sums, sums) == 2:
                formula = self._summary.has_any([(key, top[key])])
                name, kept = _name(top[key], sums), int(own[KEPT].sum())
                yield _Found([formula], name, own[ROW][0], own.height, _IS_SUM, kept)

    def _fetch(self, ignored: list[Formula], *tests: pl.Expr) -> pl.DataFrame:
        """The rows themselves, with a list of their counts as 'numbers'."""

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            schema = rows.collect_schema()
            numbers = pl.concat_list(each.fill_null(0) for each in self._summed.numbers(schema))
            others = (~formula(pl, schema) for formula in ignored)
            return rows.with_columns(numbers=numbers).filter(self._is_among, *tests, *others)

        cells = (Column("", key, "") for key in self._summary.keys)
        return self._selection.collect(query, [*self._summed.columns, *cells])

    def _subtotal_labels(self) -> list[Mark]:
        """'North Total' is a subtotal's label only where 'North' is in the column too."""
        named = [(mark, re.search(SUBTOTAL_LABEL, mark[1].strip())) for mark in self._labels]
        stems = {mark: m[1] for mark, m in named if m and not re.search(TOTAL_LABEL, mark[1])}
        present = set()
        for key in {key for key, _ in stems}:
            is_stem = pl.col(key).is_in(list(stems.values()))
            found = self._selection.source.distinct(Column("", key, ""), None, is_stem)
            present |= {(key, stem) for stem in found}
        plain = [
            mark
            for mark in self._labels
            if re.match(r"(?i)\W*(sub|zwischen)", mark[1]) and re.search(TOTAL_LABEL, mark[1])
        ]
        return [mark for mark, stem in stems.items() if (mark[0], stem) in present] + plain

    def _split(self, marks: list[Mark], ignored: list[Mark]) -> tuple[Part, Part]:
        """The rows with one of the marks, and the rest."""
        among = self._among & ~self._summary.with_any(ignored)
        own = self._summary.with_any(marks)
        return self._summary.part(among & own), self._summary.part(among & ~own)

    def _marked(self, marks: list[Mark], doubt: str | None) -> _Found:
        summary = self._summary
        groups, first = (summary.with_any(each) & self._among for each in (marks, marks[:1]))
        label, part = marks[0][1], summary.part(first)
        return _Found(
            [summary.has_any(marks)],
            _name(label, part.largest) if label or part.rows == 1 else "with no label",
            summary.first_row(first),
            summary.part(groups).rows,
            doubt,
            summary.part(groups & summary.kept).rows,
        )


def _name(label: str, numbers: Floats) -> str:
    """What follows 'the row' in a message."""
    holding = " and ".join(f"{number:.15g}" for number in numbers)
    return quoted(label.strip()) if label.strip() else f"with {holding}"


def _copies(sums: Floats, unit: Floats) -> int:
    """How many times `unit` makes exactly `sums`, or 0 if no small number of times does."""
    copies = round(sums.sum() / unit.sum()) if unit.sum() > 0 else 0
    is_exact = np.allclose(sums, copies * unit, rtol=0, atol=1e-6)
    return copies if is_exact and 0 < copies <= _MAX_COPIES else 0


def _is_near(written: Floats, exact: Floats, share: float, amount: float) -> bool:
    return bool(np.allclose(written, exact, rtol=share, atol=amount))


def _is_no_outcome(own: Part, rest: Part) -> bool:
    """Whether rows of a log hold a number above any other row's, or a number among words."""
    if not rest.numeric_rows:
        return bool(own.numeric_rows and rest.rows)
    return bool((own.largest > np.maximum(rest.largest, 1)).any())
