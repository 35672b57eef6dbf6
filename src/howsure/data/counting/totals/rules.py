"""Which rows may be totals, and what their numbers must be in counts, logs and scores."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import polars as pl

from howsure.data.counting.query import KEPT, Selection
from howsure.data.counting.totals.summary import (
    IS_NEAR_SUM,
    IS_SUM,
    STALE,
    Found,
    LabelGroups,
    Mark,
    Part,
    SumColumns,
    copies,
    is_near,
    row_name,
)
from howsure.data.counting.totals.unlabelled import MAX_REPORT_ROWS, may_hold_totals, totals_among
from howsure.data.labels import MEAN_LABEL, MEDIAN_LABEL, SUBTOTAL_LABEL, TOTAL_LABEL
from howsure.data.readers.meanings import meaning
from howsure.data.readers.table import ROW, Column
from howsure.errors import quoted
from howsure.numerics.arrays import Bools, Floats

_IS_MEAN = "it is the average of the others"
_LAST = pl.col("numbers").arr.last()


class _TotalsRule(ABC):
    """Which rows to try as totals. What their numbers must be depends on the shape of the table."""

    def __init__(
        self, selection: Selection, summed: SumColumns, summary: LabelGroups, only_kept: bool
    ) -> None:
        self._source, self._summed, self._summary = selection.source, summed, summary
        self._among = summary.kept | (not only_kept)
        self._is_among = pl.col(KEPT) | (not only_kept)
        marks = summary.marks(self._among)
        self._blanks = [mark for mark in marks if not mark[1]]
        self._means = [mark for mark in marks if re.search(MEAN_LABEL, mark[1])]
        self._labels = [mark for mark in marks if mark[1] and mark not in self._means]
        self._subtotals = self._subtotal_labels()
        self._clear = [mark for mark in self._labels if re.search(TOTAL_LABEL, mark[1])]
        self._clear += self._subtotals

    def findings(self) -> Iterator[Found]:
        """The surest first. 'Average' may be a mean beside the totals, or a grade within them."""
        for means in (self._means, []) if self._means else ([],):
            for labels in (self._labels, self._clear):
                if labels and self._are_totals(labels, *self._split(labels, means)):
                    yield self._marked(labels + means, None)
            if found := self._unlabelled(means, self._split([], means)[1]):
                if means and found.formulas:
                    beside = self._marked(means, None)
                    found = found._replace(
                        formulas=found.formulas + beside.formulas, rows=found.rows + beside.rows
                    )
                yield found
        for marks in (self._clear, self._labels, *([blank] for blank in self._blanks)):
            if marks and (found := self._doubtful(marks, *self._split(marks, self._means))):
                yield found
        own, rest = self._split(self._means, self._clear)
        if own.numeric_rows and rest.rows > 1 and (found := self._mean(own, rest)):
            yield found
        # Sums cannot check a median, so a lone row of that name is asked about.
        medians = [mark for mark in self._means if re.search(MEDIAN_LABEL, mark[1])]
        lone = self._split(medians, [])[0]
        if lone.numeric_rows and lone.rows <= self._source.table.files < rest.rows:
            marks = list(dict.fromkeys(medians + self._means))
            yield self._marked(marks, "it has the name of a summary of the others")

    @abstractmethod
    def _are_totals(self, labels: list[Mark], own: Part, rest: Part) -> bool:
        """Whether the rows with these labels certainly add up the rest."""

    @abstractmethod
    def _unlabelled(self, means: list[Mark], whole: Part) -> Found | None:
        """Totals that their numbers alone give away."""

    @abstractmethod
    def _doubtful(self, marks: list[Mark], own: Part, rest: Part) -> Found | None:
        """The rows with these labels or blanks, if they may be totals."""

    @abstractmethod
    def _mean(self, own: Part, rest: Part) -> Found | None:
        """The rows labelled as means, if they may be."""

    def _subtotal_labels(self) -> list[Mark]:
        """'Subtotal' labels a subtotal, as does 'North Total' if 'North' is in the column too."""
        named = [(mark, re.search(SUBTOTAL_LABEL, mark[1].strip())) for mark in self._labels]
        stems = {mark: m[1] for mark, m in named if m and not re.search(TOTAL_LABEL, mark[1])}
        present = set()
        for key in {key for key, _ in stems}:
            is_stem = pl.col(key).is_in(list(stems.values()))
            found = self._source.distinct(Column("", key, ""), None, is_stem)
            present |= {(key, stem) for stem in found}
        plain = [
            mark
            for mark in self._labels
            if re.match(r"(?i)\W*(sub|zwischen|小)", mark[1]) and re.search(TOTAL_LABEL, mark[1])
        ]
        return [mark for mark, stem in stems.items() if (mark[0], stem) in present] + plain

    def _groups(self, marks: list[Mark], ignored: list[Mark]) -> tuple[Bools, Bools]:
        """The groups with one of the marks, and the rest."""
        among = self._among & ~self._summary.with_any(ignored)
        own = self._summary.with_any(marks)
        return among & own, among & ~own

    def _split(self, marks: list[Mark], ignored: list[Mark]) -> tuple[Part, Part]:
        own, rest = map(self._summary.part, self._groups(marks, ignored))
        return own, rest

    def _marked(self, marks: list[Mark], doubt: str | None) -> Found:
        summary = self._summary
        groups, first = (summary.with_any(each) & self._among for each in (marks, marks[:1]))
        label, part = marks[0][1], summary.part(first)
        return Found(
            [summary.has_any(marks)],
            row_name(label, part.largest) if label or part.rows == 1 else "with no label",
            summary.first_row(first),
            summary.part(groups).rows,
            doubt,
            summary.part(groups & summary.kept).rows,
        )


class CountsRule(_TotalsRule):
    """Rows of counts, where two columns seldom add up by chance."""

    def _are_totals(self, labels: list[Mark], own: Part, rest: Part) -> bool:
        is_clear = len(labels) == len(self._clear)
        if is_clear and rest.sums.any() and np.array_equal(own.largest, rest.sums):
            # One of them is the grand total. Equal lots repeat each other's counts too, though.
            return rest.rows > 1 or own.rows == 1 or len(labels) > 1
        stands_for_several = own.rows < copies(own.sums, rest.sums) * rest.rows
        return stands_for_several and (is_clear or bool(own.sums.all()))

    def _unlabelled(self, means: list[Mark], whole: Part) -> Found | None:
        if not may_hold_totals(whole):
            return None
        rows = self._summary.fetch(self._is_among, [self._summary.has_any(means)])
        found = totals_among(rows, self._summary)
        # A brand named Total may stand among the rows that the total adds up.
        is_named = any(found and found.name == quoted(label.strip()) for _, label in self._clear)
        if found and is_named and found.rows == 1 and found.doubt == IS_SUM:
            return found._replace(doubt=None)
        return found

    def _doubtful(self, marks: list[Mark], own: Part, rest: Part) -> Found | None:
        is_clear, times = marks is self._clear, copies(own.sums, rest.sums)
        # Of three rows, the largest is often near the sum of the others.
        is_telling = is_clear or rest.rows > 2 or ((own.sums == rest.sums) & (own.sums > 0)).any()
        if times and (is_clear or 2 * own.rows <= times * rest.rows):
            doubt = IS_SUM
        elif own.rows == 1 < rest.rows and is_telling and is_near(own.sums, rest.sums, STALE, 1):
            doubt = IS_NEAR_SUM
        elif is_clear and (self._subtotals or own.largest[-1] > rest.largest[-1] > 0):
            doubt = "it has the name of one, though it is not the sum of the other rows"
        else:
            return None
        found = self._marked(marks + self._means, doubt)
        # If the rest make a lone total twice over, dropping it would leave its subtotals in.
        hides_subtotals = own.rows == 1 and copies(rest.sums, own.sums, STALE / 2) > 1
        return found._replace(formulas=[]) if hides_subtotals else found

    def _mean(self, own: Part, rest: Part) -> Found | None:
        is_lone = own.rows <= self._source.table.files
        if not is_near(own.mean, rest.mean, STALE / 2 * is_lone, 0.5):
            return None
        return self._marked(self._means, None if _has_fraction(own) else _IS_MEAN)


class LogRule(_TotalsRule):
    """A row for each trial. A total is certain only if no trial could have its value."""

    def _are_totals(self, labels: list[Mark], own: Part, rest: Part) -> bool:
        counts_rows = copies(own.sums, np.full_like(own.sums, rest.rows))
        is_telling = _is_no_outcome(own, rest) or (own.sums % 1).any()
        return bool((copies(own.sums, rest.sums) or counts_rows) and is_telling)

    def _unlabelled(self, means: list[Mark], whole: Part) -> Found | None:
        size, events = whole.largest[-1], set(map(meaning, self._source.reading.event))
        times = copies(whole.sums, whole.largest)
        if whole.numeric_rows == 1:
            # Among words, a lone number may be their count. Beside yes and no, 1 is a word too.
            fits = size < whole.rows and (size > 1 or (bool(events) and events.isdisjoint("01")))
        else:
            is_stale = size >= 5 and is_near(whole.sums, 2 * whole.largest, STALE / 2, 1)
            fits = 1 < size < whole.rows and (2 <= times <= 4 or is_stale)
        if not fits or size % 1 or f"{size:g}" in events:
            return None
        found = self._lone_row(
            means, _LAST.eq(size), whole.largest, IS_SUM if times else IS_NEAR_SUM
        )
        return found._replace(formulas=[]) if found and times > 2 else found

    def _lone_row(self, means: list[Mark], test: pl.Expr, near: Floats, doubt: str) -> Found | None:
        """The one row that passes the test, if its numbers are these to two decimals."""
        summary, key = self._summary, self._summed.columns[-1].key
        rows = summary.fetch(self._is_among & test, [summary.has_any(means)])
        if rows.height != 1 or not is_near(
            numbers := rows["numbers"][0].to_numpy(), near, 0, 0.006
        ):
            return None
        formula, name = (
            summary.has_any([(key, rows[key][0])]),
            row_name(summary.label_of(rows), numbers),
        )
        return Found([formula], name, rows[ROW][0], 1, doubt, rows[KEPT][0])

    def _doubtful(self, marks: list[Mark], own: Part, rest: Part) -> Found | None:
        times = copies(own.sums, rest.sums)
        stands_for_several = 2 * own.rows <= max(times, 1) * rest.rows
        if _is_no_outcome(own, rest) and (marks[0][1] or (times and stands_for_several)):
            return self._marked(marks + self._means, "no other row has such a value")
        adds_up = own.numeric_rows and (times or not (own.sums.any() or rest.sums.any()))
        if not (marks is self._clear and adds_up and (stands_for_several or own.rows == 1)):
            return None
        # The sales of a shop named Total lie among the others, and add up to theirs by chance.
        if self._subtotals or self._summary.reach_an_end(*self._groups(marks, self._means)):
            return self._marked(marks + self._means, IS_SUM)
        return None

    def _mean(self, own: Part, rest: Part) -> Found | None:
        is_lone = own.rows <= self._source.table.files
        fits = is_lone and is_near(own.mean, rest.mean, 0, 0.05) and _has_fraction(own)
        return self._marked(self._means, None) if fits else None


class ScoresRule(LogRule):
    """A log of probabilities, or of partial credit."""

    def _unlabelled(self, means: list[Mark], whole: Part) -> Found | None:
        """Among passes and fails, a lone fraction may be their rate. A half is common credit."""
        if not (2 < whole.rows <= MAX_REPORT_ROWS and (2 * whole.sums % 1).any()):
            return None
        return self._lone_row(means, _LAST % 1 > 0, whole.mean, _IS_MEAN)

    def _doubtful(self, marks: list[Mark], own: Part, rest: Part) -> Found | None:
        if marks[0] in self._blanks and own.rows == 1 and rest.rows > 3 and _has_fraction(own):
            for exact, doubt in ((rest.sums, IS_SUM), (rest.mean, _IS_MEAN)):
                if is_near(own.sums, exact, 0, 5e-5):
                    return self._marked(marks + self._means, doubt)
        return super()._doubtful(marks, own, rest)

    def _mean(self, own: Part, rest: Part) -> Found | None:
        if own.rows > self._source.table.files or not is_near(own.mean, rest.mean, 0, 0.05):
            return None
        # A score would hardly hit the mean by chance.
        return self._marked(
            self._means, None if is_near(own.mean, rest.mean, 0, 5e-4) else _IS_MEAN
        )


def _has_fraction(own: Part) -> bool:
    """A fraction is no count or outcome."""
    return bool((own.largest % 1).any())


def _is_no_outcome(own: Part, rest: Part) -> bool:
    """Whether rows of a log hold a number above any other row's, or a number among words."""
    if not rest.numeric_rows:
        return bool(own.numeric_rows and rest.rows)
    return bool((own.largest > np.maximum(rest.largest, 1)).any())
