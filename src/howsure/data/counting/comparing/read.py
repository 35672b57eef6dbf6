"""Which kind of comparison the options and the data ask for, and its counts."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from howsure.counts import Counts, Origin
from howsure.data.counting.comparing.column_each import ColumnEach
from howsure.data.counting.comparing.layouts import PairedLayout
from howsure.data.counting.comparing.pairs import ChooseControl, summed_pairs
from howsure.data.counting.comparing.row_each import RowEach
from howsure.data.counting.comparing.sources import GROUP, GroupSources
from howsure.data.counting.count import counts_in
from howsure.data.counting.query import Selection, names_in
from howsure.data.counting.sampling.design import Control, design_options
from howsure.data.counting.trials import open_trials
from howsure.data.options import as_list
from howsure.data.paired import Paired
from howsure.data.readers.table import Column
from howsure.effective import Effective
from howsure.errors import InputError, quoted
from howsure.notes import Note
from howsure.parsing import flag

_OTHER_DESIGNS = "cluster", "strata", "size", "truth", "within", "each_row"
_FOR_COUNTS = "events", "trials", "non_events", "percent"
_NOT_PAIRED = Note(
    "prior_with_shared_items",
    "A prior is about a group's own rate, so the items that the groups share were allowed for as "
    "clusters. Leave the prior out to compare item by item, and to list those that got worse.",
)


def read_groups(
    data: Any,
    sources: Mapping[str, Any] | None,
    given: dict[str, Any],
    control: Control,
    choose: ChooseControl,
    *,
    has_prior: bool,
) -> tuple[Counts | Paired, tuple[Origin, ...]]:
    """The groups of `data`, or of `sources` if there is one for each; and where they came from."""
    outcomes = as_list(given.get("outcome"))
    _check_options(given, len(outcomes), has_sources=sources is not None)
    read = partial(_read, outcomes=outcomes, control=control, choose=choose, has_prior=has_prior)
    if sources is None:
        found = read(data, given, None)
        origin = (found.counts if isinstance(found, Paired) else found).origin
        return found, (origin,) if origin else ()
    with GroupSources(sources) as stacked:
        found = read(stacked, given | {"by": GROUP}, list(sources))
        return found, tuple(stacked.origins)


def _read(
    data: Any,
    given: dict[str, Any],
    names: list[str] | None,
    *,
    outcomes: list[str],
    control: Control,
    choose: ChooseControl,
    has_prior: bool,
) -> Counts | Paired:
    paired, drop = as_list(given.get("paired")), given.get("unmatched") == "drop"
    beside = [*(("outcome", name) for name in outcomes[1:]), *(("paired", name) for name in paired)]
    with open_trials(data, given | {"outcome": next(iter(outcomes), None)}, beside) as selection:
        source = selection.source
        by, columns = source.columns(source.reading.by, "by"), source.columns(outcomes, "outcome")
        items = _item_columns(selection, paired, by)
        weight = source.columns(as_list(source.reading.weight), "weight")
        named = {column.key for column in (*by, *columns, *items, *weight)}
        is_paired = paired or outcomes[1:] or (items and weight)
        if is_paired and len(named) < len([*by, *outcomes, *items, *weight]):
            raise InputError(
                "A column is named twice among --outcome, --by, --paired and --weight. Name each "
                "once.",
                option="outcome",
            )
        design_options(source.reading)
        shared_item = None

        def summed(layout: PairedLayout) -> Paired:
            higher = control.better != "lower"
            return source.attempt(lambda: summed_pairs(layout, choose, higher_is_better=higher))

        if len(columns) > 1:
            return summed(ColumnEach(selection, columns, items))
        if items and by:
            layout = RowEach(selection, by, items)
            # Files of eval results that have no item in common are most likely a mistake.
            if paired or (names and source.table.implied) or layout.shares_items:
                layout.match(_positions(layout.names, names), drop=drop)
                if paired or "unmatched" in given or not has_prior:
                    return summed(layout)
                shared_item = items[0]
                source.notes.append(_NOT_PAIRED)
        if "unmatched" in given:
            raise InputError(
                "--unmatched is for items that go through every group. Name their column with "
                "--paired, or leave it out.",
                option="unmatched",
            )
        if names and control.name is None:
            control = replace(control, name=names[0])
        counts = counts_in(selection, control, shared_item=shared_item)
        # The rows may have been read twice.
        counts.notes = tuple(dict.fromkeys(counts.notes))
        return _reordered(counts, names) if names else counts


def _check_options(given: Mapping[str, Any], outcomes: int, *, has_sources: bool) -> None:
    def refuse(options: Sequence[str], reason: str) -> None:
        for option in (each for each in options if each in given):
            raise InputError(f"{flag(option)} {reason}", option=option)

    if has_sources:
        refuse(
            ["by", "each_row"], "makes groups, but here each file or frame is one. Leave it out."
        )
    has_groups = has_sources or "by" in given
    if (outcomes > 1 and has_groups) or ("paired" in given and outcomes < 2 and not has_groups):
        raise InputError(
            "Paired data need --outcome once for each system's column. Or else they need one "
            "--outcome, with --paired for the column of items, and either --by for the column of "
            "systems or a file for each.",
            option="paired",
        )
    if outcomes > 1:
        refuse(_FOR_COUNTS, "is for rows of counts, not for a column of outcomes per system.")
    if "paired" in given:
        refuse(["item"], "and --paired both name the items. Give one.")
        refuse(["independent"], "and --paired say opposite things. Give one.")
    if outcomes > 1 or "paired" in given:
        reason = "does not go with paired data. Give a row for each trial with --by, and"
        refuse(["cluster"], f"{reason} name the items with --item in place of --paired.")
        refuse(_OTHER_DESIGNS, f"{reason} name the items with --cluster in place of --paired.")


def _item_columns(selection: Selection, paired: list[str], by: list[Column]) -> list[Column]:
    """The columns of items that the groups may share. Another design takes them as its own."""
    source, reading = selection.source, selection.source.reading
    if paired:
        return source.columns(paired, "paired")
    name = reading.item or (source.table.implied and source.table.implied.item)
    if not name or any(getattr(reading, each) for each in (*_OTHER_DESIGNS, "independent")):
        return []
    item = source.column(name, "item")
    return [] if item.key in [column.key for column in by] else [item]


def _positions(found: list[str], names: list[str] | None) -> dict[str, int]:
    """Where each source's group is among those `found`, which are sorted by name."""
    if names is None:
        return {name: position for position, name in enumerate(found)}
    given = pl.DataFrame({"name": names})
    spelled = given.select(names_in(given.schema, ["name"])).to_series()
    for name in spelled.filter(~spelled.is_in(found)):
        raise InputError(
            f"No rows of {quoted(name)} are left to compare. Check that its file has some, and "
            "that --where keeps them.",
            option="data",
        )
    return dict(zip(names, map(found.index, spelled), strict=True))


def _reordered(counts: Counts, names: list[str]) -> Counts:
    order = list(_positions(counts.names.to_list(), names).values())

    def taken(design: Effective) -> Effective:
        values = {each.name: getattr(design, each.name) for each in fields(design)}
        arrays: dict[str, Any] = {
            k: v[order] for k, v in values.items() if isinstance(v, np.ndarray)
        }
        return replace(design, **arrays)

    return Counts(
        counts.event_counts[order],
        counts.trial_counts[order],
        names=names,
        notes=counts.notes,
        effective=counts.effective and taken(counts.effective),
        checks=list(map(taken, counts.checks)),
        credit=None if counts.credit is None else counts.credit[order],
    )
