"""Totals among rows of counts, known by their label and their sums together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import polars as pl

from howsure.data.counting.labels import SUMMARY_LABEL, is_clear, is_mean
from howsure.data.readers.table import is_text
from howsure.data.source import Source
from howsure.errors import quoted
from howsure.notes import Note

_MAX_LEVELS = 7


@dataclass(frozen=True)
class Sums:
    events: float = 0
    trials: float = 0
    rows: int = field(default=0, compare=False)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.events + other.events, self.trials + other.trials, self.rows + other.rows)


@dataclass(frozen=True)
class Labelled:
    """A row of counts with a label such as 'Total'."""

    row: int | None
    label: str
    counts: Sums
    before: Sums
    """The sum of the rows above it that have no such label."""


def total_label(schema: pl.Schema, besides: Sequence[str]) -> pl.Expr:
    """The row's first cell that reads like 'Total', or null."""
    texts = [
        pl.col(name).cast(pl.String)
        for name, dtype in schema.items()
        if is_text(dtype) and name not in besides
    ]
    labels = (pl.when(text.str.contains(SUMMARY_LABEL)).then(text) for text in texts)
    return pl.coalesce(*labels, pl.lit(None, pl.String)).str.strip_chars()


def totals_among(labelled: Sequence[Labelled], unlabelled: Sums) -> list[Labelled]:
    """The labelled rows that only repeat the others."""
    means = {each for each in labelled if is_mean(each.label) and _averages(each, unlabelled)}
    rest = [each for each in labelled if each not in means]
    totals = _whole_levels(rest, unlabelled) or _among_names(rest, unlabelled)
    # With no total beside it, 'Average' is as likely a grade between 'Good' and 'Poor'.
    return totals and [*totals, *(each for each in labelled if each in means)]


def totals_note(source: Source, label: str, row: int | None, more: int = 0) -> Note:
    others = f" and {more:,} more" if more else ""
    return Note("totals_row", f"Left out the totals row {quoted(label)}{source.at(row)}{others}.")


def possible_total_note(source: Source, label: str, row: int | None) -> Note:
    text = f"The row {quoted(label)}{source.at(row)} was counted. If it is a total, delete it."
    return Note("possible_total", text)


def _averages(row: Labelled, rows: Sums) -> bool:
    pairs = (row.counts.events, rows.events), (row.counts.trials, rows.trials)
    return rows.rows > 0 and all(abs(mean - total / rows.rows) <= 0.5 for mean, total in pairs)


def _whole_levels(labelled: Sequence[Labelled], unlabelled: Sums) -> list[Labelled]:
    """Totals in any order, or at each level of a hierarchy, add up to a multiple of the rest."""
    together = sum((each.counts for each in labelled), Sums())
    for multiple in accumulate([unlabelled] * _MAX_LEVELS) if unlabelled.trials else ():
        if together == multiple:
            # Lots of one size repeat each other's counts, but a total stands for several rows.
            sums_up = together.rows < multiple.rows
            clear = all(is_clear(each.label) and not is_mean(each.label) for each in labelled)
            return list(labelled) if sums_up or clear else []
    return []


def _among_names(labelled: Sequence[Labelled], unlabelled: Sums) -> list[Labelled]:
    """Where some labels are real names. A subtotal is the sum of the run of rows above it."""
    totals, real = [], []
    run_start = real_in_run = Sums()
    for each in labelled:
        run = each.before + real_in_run
        adds_up = each.before != run_start and run_start + each.counts == run
        if adds_up and _is_telling(each, run.rows - run_start.rows):
            totals.append(each)
            run_start, real_in_run = each.before, Sums()
        else:
            real.append(each)
            real_in_run += each.counts
    everything = sum((each.counts for each in real), unlabelled)
    grand = [each for each in real if everything.trials and each.counts + each.counts == everything]
    if len(grand) == 1 and _is_telling(grand[0], everything.rows - 1):
        return totals + grand
    # A grand total of the unlabelled rows alone shows that the other totals are no data either.
    clear = [each for each in real if is_clear(each.label) and not is_mean(each.label)]
    if unlabelled.rows > 1 and any(each.counts == unlabelled for each in clear):
        return totals + [each for each in clear if each.counts.trials <= unlabelled.trials]
    return totals


def _is_telling(total: Labelled, rows_summed: int) -> bool:
    """One row's counts, or no events in a round number, are too often matched by chance."""
    if is_mean(total.label):
        return False
    return is_clear(total.label) or (rows_summed > 1 and total.counts.events > 0)
