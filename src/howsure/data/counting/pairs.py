"""Paired outcomes: the same items, put through two or more systems."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl

from howsure.counts import Origin
from howsure.data.counting.outcomes import read_outcomes
from howsure.data.counting.query import Selection
from howsure.data.options import Names, Reading, SourceOptions, Values, as_list, given_options
from howsure.data.readers.table import WEIGHT, Column
from howsure.data.source import Source
from howsure.display.formats import counted
from howsure.errors import InputError, quoted
from howsure.notes import Note
from howsure.numerics.arrays import Bools, Ints

MAX_SYSTEMS = 1_000

_SYSTEM, _EVENT = "system", "event"


@dataclass(frozen=True)
class Paired:
    names: tuple[str, ...]
    """The systems: as given for a column each, or sorted by name for rows of one outcome."""
    patterns: Bools
    """Each distinct pattern of outcomes, as a row with a column per system."""
    items: Ints
    """How many items show each pattern."""
    notes: tuple[Note, ...]
    origin: Origin


def read_paired(
    source: Any,
    *,
    outcome: Names,
    by: Names | None = None,
    paired: Names | None = None,
    event: Values | None = None,
    non_event: Values | None = None,
    missing: str | None = None,
    **options: Unpack[SourceOptions],
) -> Paired:
    """Read a column of outcomes per system, or one column with `by` systems and `paired` items."""
    given = given_options(
        outcome=outcome,
        by=by,
        paired=paired,
        event=event,
        non_event=non_event,
        missing=missing,
        **options,
    )
    named = {option: as_list(given.get(option)) for option in ("outcome", "by", "paired")}
    is_wide = len(named["outcome"]) > 1 and not named["by"]
    if not is_wide and not (len(named["outcome"]) == 1 and named["by"] and named["paired"]):
        raise InputError(
            "Paired data need --outcome once for each system's column, or else one --outcome with "
            "--by for the column of systems and --paired for the column of items.",
            option="paired",
        )
    wanted = [(option, name) for option, names in named.items() for name in names]
    with Source(source, Reading.parse(given | {"outcome": None}), wanted, given=given) as opened:
        selection = Selection(opened)
        outcomes, systems, items = (
            opened.columns(names, option) for option, names in named.items()
        )
        if len({column.key for column in (*outcomes, *systems, *items)}) < len(wanted):
            raise InputError(
                "A column is named twice among --outcome, --by and --paired. Name each once.",
                option="outcome",
            )
        _check_systems(len(outcomes) if is_wide else 2, "outcome")
        tally, codings = read_outcomes(selection, outcomes, [*systems, *items])
        results = [coding.is_event(tally.schema) for coding in codings]
        if is_wide:
            _refuse_repeats(selection, tally, items, [])
            names = [column.name for column in outcomes]
            table = tally.select(*(each.alias(str(i)) for i, each in enumerate(results)), WEIGHT)
        else:
            _refuse_repeats(selection, tally, items, systems)
            names, table = _widen(
                selection, tally.with_columns(results[0].alias(_EVENT)), systems, items
            )
        return _patterns(opened, names, table)


def _name(columns: list[Column]) -> pl.Expr:
    return pl.concat_str([column.key for column in columns], separator=" / ")


def _check_systems(systems: int, option: str) -> None:
    if not 2 <= systems <= MAX_SYSTEMS:
        raise InputError(
            f"--{option} gives {counted(systems, 'system')}. A paired comparison takes from 2 to "
            f"{MAX_SYSTEMS:,}.",
            option=option,
        )


def _refuse_repeats(
    selection: Selection, tally: pl.DataFrame, items: list[Column], systems: list[Column]
) -> None:
    """Repeats of an item are not independent, so they would overstate the evidence."""
    if not items:
        return
    blank = tally.filter(pl.all_horizontal(column.values == "" for column in items))
    if blank.height:
        raise InputError(
            f"{quoted(items[0].name)} is blank{_place(selection, blank, items)}. Every row must "
            "name its item.",
            option="paired",
        )
    keys = [column.key for column in (*items, *systems)]
    repeats = tally.group_by(keys).agg(pl.col(WEIGHT).sum()).filter(pl.col(WEIGHT) > 1).sort(keys)
    if repeats.height:
        system = f" for {quoted(repeats.select(_name(systems)).item(0, 0))}" if systems else ""
        raise InputError(
            f"The item {quoted(repeats.select(_name(items)).item(0, 0))}"
            f"{_place(selection, repeats, [*items, *systems])} is repeated: it has "
            f"{repeats[WEIGHT][0]:,} rows{system}. Keep one, with --where if a column tells the "
            "runs apart.",
            option="paired",
        )


def _place(selection: Selection, rows: pl.DataFrame, columns: list[Column]) -> str:
    return selection.place_of({column: [rows[column.key][0]] for column in columns})


def _widen(
    selection: Selection, tally: pl.DataFrame, systems: list[Column], items: list[Column]
) -> tuple[list[str], pl.DataFrame]:
    """A row per item and a column per system, from a row per item and system."""
    keys = [column.key for column in items]
    rows = tally.with_columns(_name(systems).alias(_SYSTEM))
    names = rows[_SYSTEM].unique().sort().to_list()
    _check_systems(len(names), "by")
    by_item = rows.sort(_SYSTEM).group_by(keys).agg(_SYSTEM, _EVENT)
    unmatched = by_item.filter(pl.col(_SYSTEM).list.len() != len(names)).sort(keys)
    if unmatched.height:
        item, has = unmatched.select(_name(items), _SYSTEM).row(0)
        lacking = next((name for name in names if name not in has), names[0])
        raise InputError(
            f"The item {quoted(item)}{_place(selection, unmatched, items)} has no row for "
            f"{quoted(lacking)} ({unmatched.height:,} unmatched of {by_item.height:,}). Give every "
            "item a row for each system, or leave out --paired to compare independent groups.",
            option="paired",
        )
    columns = (pl.col(_EVENT).list.get(i).alias(str(i)) for i in range(len(names)))
    return names, by_item.select(*columns, pl.lit(1, pl.Int64).alias(WEIGHT))


def _patterns(source: Source, names: list[str], table: pl.DataFrame) -> Paired:
    whole = table.drop_nulls()
    if whole.is_empty():
        raise InputError("Every item has a blank outcome, so none is left.", option="missing")
    notes = source.notes
    if dropped := int(table[WEIGHT].sum()) - int(whole[WEIGHT].sum()):
        text = f"Left out {counted(dropped, 'item')} with a blank outcome for some system."
        notes = [*(note for note in notes if note.code != "missing"), Note("missing", text)]
    systems = [str(position) for position in range(len(names))]
    tallied = whole.group_by(systems).agg(pl.col(WEIGHT).sum()).sort(systems)
    patterns = tallied.select(systems).to_numpy().astype(np.bool_)
    return Paired(tuple(names), patterns, tallied[WEIGHT].to_numpy(), tuple(notes), source.origin)
