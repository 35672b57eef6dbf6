"""Columns that Polars holds but cannot write as text: UUIDs and pandas periods."""

import json
from contextlib import suppress
from uuid import UUID

import polars as pl


def unusual_text(values: pl.Series) -> pl.Series:
    """A column of bytes or of an extension type, as text."""
    dtype = values.dtype
    if isinstance(dtype, pl.BaseExtension):
        values = values.ext.storage()
        if dtype.ext_name() == "pandas.period":
            return _periods(values, json.loads(dtype.ext_metadata() or "{}").get("freq"))
    with suppress(pl.exceptions.PolarsError):
        return values.cast(pl.String)
    # Parquet stores a UUID as 16 bytes.
    texts = {
        b: str(UUID(bytes=b)) if len(b) == 16 else b.hex() for b in values.drop_nulls().unique()
    }
    return values.replace_strict(texts, return_dtype=pl.String)


def _periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    try:
        import pandas as pd
    except ImportError:
        raise pl.exceptions.ComputeError("a column of pandas periods needs pandas") from None
    texts = {n: str(pd.Period(ordinal=n, freq=frequency)) for n in ordinals.drop_nulls().unique()}
    return ordinals.replace_strict(texts, return_dtype=pl.String)
