"""Leaving out the totals, or asking about them.

Rows whose label and sums both say so are totals, and are left out. Rows with only the sums, or
with the label and a size that a total could have, stop the run until --totals settles it. The rest
is data.
"""

import re

from howsure.data.counting.query import Selection
from howsure.data.counting.totals.rules import CountsRule, LogRule, ScoresRule
from howsure.data.counting.totals.summary import Found, LabelGroups, SumColumns
from howsure.data.labels import MEAN_LABEL, SUBTOTAL_LABEL, SUMMARY_LABEL, TOTAL_LABEL
from howsure.errors import InputError
from howsure.notes import Note

ALWAYS_SEARCHED_ROWS = 200_000
"""A longer log is searched only if its first rows, its last or its values point to a total."""


def leave_out_totals(selection: Selection, summed: SumColumns, first: int | None = None) -> bool:
    """Leave out the totals and say whether there were any, or stop at rows that may be totals.

    With `first`, the search ends if neither so many rows nor the last few show a sign of any.
    """
    source = selection.source
    if source.reading.totals == "keep" or source.is_bare or source.table.implied:
        return False
    if first and any(
        re.search(label, cell)
        for cell in source.attempt(source.table.last_cells)
        for label in (TOTAL_LABEL, SUBTOTAL_LABEL, MEAN_LABEL)
    ):
        first = None
    summary = LabelGroups(selection, summed, first and first + 1)
    found = _find(selection, summed, summary)
    if found and first and summary.rows > first:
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


def _find(selection: Selection, summed: SumColumns, summary: LabelGroups) -> Found | None:
    """Among all rows, and else among those that --where keeps, which may add up on their own."""
    asks_for_totals = any(
        each.operator == "=" and re.search(SUMMARY_LABEL, each.value)
        for each in selection.source.reading.where
    )
    kept_rows = summary.part(summary.kept).rows
    rule = CountsRule if summed.are_counts else ScoresRule if summed.are_scores else LogRule
    for only_kept in (False, True) if 0 < kept_rows < summary.rows else (False,):
        found = next(rule(selection, summed, summary, only_kept).findings(), None)
        if found is None or (asks_for_totals and found.kept_rows == kept_rows):
            continue
        if not found.doubt or not found.formulas or 0 < found.kept_rows < kept_rows:
            return found
    return None
