"""A file of eval results may hold several runs, such as two models, that must not be added up."""

from collections.abc import Sequence

import polars as pl

from howsure.data.counting.query import KEPT, Selection
from howsure.data.readers.table import Column
from howsure.data.words import some_of
from howsure.errors import InputError, quoted


def refuse_mixed_runs(selection: Selection, beside: Sequence[Column]) -> None:
    """Stop if one segment or group would hold two models, prompts or filters."""
    source = selection.source
    if source.table.implied is None:
        return
    by = [*source.columns(source.reading.by, "by"), *(c for c in beside if c.option == "by")]
    for column in source.columns(source.table.implied.one_of, "by"):
        tally = selection.tally([*by, column]).filter(KEPT)
        runs = pl.col(column.key).n_unique()
        mixed = tally.filter((runs.over({each.key for each in by}) if by else runs) > 1)
        if values := mixed[column.key].unique().sort().to_list():
            pick = f"{column.name}={values[-1] if not values[0] else values[0]}"
            raise InputError(
                f"There are {len(values)} values of {quoted(column.name)} in {source.label} "
                f"({some_of(values, 4)}), which must not be counted together. Pick one with "
                f"--where {quoted(pick)}, or split them with --by {column.name}.",
                option="where",
            )
