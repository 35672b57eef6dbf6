"""The sums of a paired comparison. They run where the rows are, and a row a system comes back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import polars as pl

from howsure.counts import Counts
from howsure.data.counting.comparing.layouts import CELL, ITEM, THEIRS, PairedLayout
from howsure.data.counting.comparing.signs import suggested_layouts
from howsure.data.counting.count_rows import EVENTS, TRIALS
from howsure.data.counting.query import names_in
from howsure.data.counting.sampling.amounts import AMOUNT
from howsure.data.counting.sampling.design import SamplingDesign, no_items_error, rate_of
from howsure.data.counting.sampling.formulas import design_effect, spread_about, steadied
from howsure.data.counting.sampling.items import item_share, noise_in
from howsure.data.counting.sampling.library import Expr, Frame
from howsure.data.counting.sampling.rows import POSITION
from howsure.data.paired import Differences, Paired, WorseItem
from howsure.data.readers.table import WEIGHT
from howsure.effective import Effective
from howsure.notes import Note
from howsure.numerics.arrays import Floats

MAX_WORSE_ITEMS = 1_000

ChooseControl: TypeAlias = Callable[[Sequence[str], Floats], int]
"""From the systems' names and rates, to the control's position."""

# Shares closer than this differ only by rounding in their sums.
_TIE = 1e-9


def summed_pairs(layout: PairedLayout, choose: ChooseControl, *, higher_is_better: bool) -> Paired:
    """Use it inside `source.attempt`."""
    if name := layout.source.reading.weight:
        layout = layout.weighted(layout.source.column(name, "weight"))
    sums = _Sums(layout)
    counts, rates = sums.own()
    control = choose(layout.names, rates)
    suggested, named = suggested_layouts(layout, control)
    checks = {key: _Sums(each).against(control) for key, each in suggested.items()}
    listed = sums if named is layout else _Sums(named)
    worse = listed.worse(control, higher_is_better=higher_is_better)
    differences = sums.against(control)
    shows_noise = not sums.is_over_k_tries and counts.trial_counts.min() > differences.items[0]
    return Paired(
        counts, control, differences, checks, worse, bool(shows_noise), bool(layout.weight)
    )


class _Sums:
    def __init__(self, layout: PairedLayout) -> None:
        self._layout, self._library = layout, layout.library
        col, reading = layout.library.col, layout.source.reading
        self._held: dict[int, Frame] = {}
        self.is_over_k_tries = bool(reading.any_of or reading.all_of)
        self._share = col(EVENTS) / col(TRIALS)
        if self.is_over_k_tries:
            if not layout.items:
                raise no_items_error(reading, "paired")
            cells, item = layout.cells(), replace(layout.items[0], key=ITEM)
            self._share = item_share(layout.runner, cells, item, has_credit=layout.has_credit)

    def own(self) -> tuple[Counts, Floats]:
        """Each system's counts, and its rate on the average item."""
        layout, col = self._layout, self._library.col
        cells = layout.cells().with_columns(share=self._share)
        amount, share = col(AMOUNT), col("share")
        terms = self._library.lit(1.0), col(EVENTS), col(TRIALS), amount, amount * share
        items, events, trials, total, shares, *squares = self._by_system(
            cells, [*terms, *self._square_terms(share)]
        )
        rates, design = steadied(np.clip(shares / total, 0, 1)), None
        if layout.has_credit or layout.weight or self.is_over_k_tries or (trials > items).any():
            effect = design_effect(rates, total, spread_about(rates, *squares), np.ones(len(items)))
            worth = total / np.clip(effect, total / trials, 1)
            item = next(iter(layout.items), None)
            whose = rate_of(SamplingDesign(item=item, weight=layout.weight), layout.source.reading)
            units, name = items.astype(np.int64), item.name if item else ""
            design = Effective(
                "item", name, rates * worth, worth, rates, units, (), whose, unit="item"
            )
        counts = Counts(
            events.round(),
            trials,
            names=layout.names,
            notes=_notes(layout),
            origin=layout.source.origin,
            effective=design,
            credit=events if layout.has_credit else None,
        )
        return counts, rates

    def against(self, control: int) -> Differences:
        library, col = self._library, self._library.col
        ours, theirs, gap = col("share"), col("theirs"), col("gap")

        def where(test: Expr, value: Expr | float) -> Expr:
            return library.when(test).then(value).otherwise(0.0)

        amount = col(AMOUNT)
        terms = (
            *(library.lit(1.0), amount),
            *(where(test, 1.0) for test in (gap > _TIE, gap < -_TIE)),
            *(where(gap > _TIE, amount * gap), where(gap < -_TIE, amount * gap * -1)),
            amount * amount * col("noise"),
            ours + theirs - 2 * ours * theirs,
            *self._square_terms(gap),
        )
        items, total, higher, lower, rise, fall, noise, disagree, *squares = self._by_system(
            self._gaps(control), terms
        )
        spread = spread_about((rise - fall) / total, *squares)
        return Differences(items, total, higher, lower, rise, fall, spread, noise, disagree)

    def worse(self, control: int, *, higher_is_better: bool) -> tuple[WorseItem, ...] | None:
        layout, col = self._layout, self._library.col
        if not layout.items:
            return None
        rows = self._gaps(control).with_columns(gap=col("gap") * (1 if higher_is_better else -1))
        rows = rows.filter(col("gap") < -_TIE).select(
            ITEM, *layout.system_keys, "share", "theirs", "gap"
        )
        found = layout.fetch(rows.sort("gap", ITEM, *layout.system_keys).head(MAX_WORSE_ITEMS))
        rates = pl.col("theirs", "share").round_sig_figs(12)
        found = found.with_columns(*names_in(found.schema, [ITEM]), rates)
        # Item 9 comes before item 10, whether a file holds them as numbers or as text.
        order = pl.col("gap").round(9), pl.col(ITEM).cast(pl.Float64, strict=False), ITEM, POSITION
        listed = found.sort(order, nulls_last=True).select(ITEM, POSITION, "theirs", "share")
        return tuple(WorseItem(item, layout.names[i], *rates) for item, i, *rates in listed.rows())

    def _gaps(self, control: int) -> Frame:
        """They are held, since both the sums and the list of worse items read them."""
        if control not in self._held:
            layout, col, noise = self._layout, self._library.col, noise_in(self._library)
            rows = layout.against(control).with_columns(share=self._share, noise=noise)
            # With the control's sums in place of the system's, the same formulas give its own.
            rows = rows.with_columns(**{each: col(THEIRS + each) for each in CELL})
            rows = rows.with_columns(theirs=self._share, noise=col("noise") + noise)
            names = *layout.system_keys, *[ITEM] * bool(layout.items), WEIGHT, AMOUNT
            kept = rows.select(*names, "share", "theirs", "noise", gap=col("share") - col("theirs"))
            self._held[control] = layout.runner.held(kept)
        return self._held[control]

    def _square_terms(self, value: Expr) -> list[Expr]:
        """What `spread_about` needs the sums of."""
        squared = self._library.col(AMOUNT) * self._library.col(AMOUNT)
        return [squared, squared * value, squared * value * value]

    def _by_system(self, rows: Frame, terms: Sequence[Expr]) -> Floats:
        """Each term's sum over the items, with an element per system."""
        col = self._library.col
        named = {f"sum_{i}": term * col(WEIGHT) for i, term in enumerate(terms)}
        keys = self._layout.system_keys
        sums = self._layout.fetch(
            rows.select(*keys, **named).group_by(*keys).agg(col(*named).sum())
        )
        return sums.sort(POSITION).select(pl.col(list(named)).cast(pl.Float64)).to_numpy().T


def _notes(layout: PairedLayout) -> list[Note]:
    """What became of whole items says more than what became of their rows."""
    said = {note.code for note in layout.notes}
    kept = (note for note in layout.source.notes if note.code not in said)
    return [*kept, *dict.fromkeys(layout.notes)]
