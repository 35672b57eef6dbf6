"""Numbers as people and spreadsheets write them."""

import polars as pl

from howsure.data.readers.table import cell_text

_SPACES = r"[\s'’_]"  # noqa: RUF001 (the Swiss thousands mark)
_GROUPS = r"^[1-9]\d{{0,2}}(({mark}\d{{2}})*|({mark}\d{{3}})*){mark}\d{{3}}({point}\d+)?$"


def plain_numbers(column: str, dtype: pl.DataType) -> pl.Expr:
    """Floats with a decimal point or a decimal comma. Null where the value is not one."""
    if dtype.is_numeric():
        return pl.col(column).cast(pl.Float64).fill_nan(None)
    text = cell_text(column, dtype).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False).fill_nan(None)


def probabilities(column: str, dtype: pl.DataType) -> pl.Expr:
    """Floats that may have a decimal comma or a per cent sign. Null where the value is not one."""
    if dtype in (pl.Float32, pl.Float64):
        return pl.col(column)
    if dtype.is_numeric() or dtype == pl.Boolean:
        return pl.col(column).cast(pl.Float64)
    text = cell_text(column, pl.String()).str.normalize("NFKC").str.replace(",", ".", literal=True)
    # An exponent gives 12.3% the very float that 0.123 is.
    written = text.str.replace(r"\s*%$", "e-2").cast(pl.Float64, strict=False)
    return _parsed(column, pl.Float64(), written)


def written_counts(column: str, dtype: pl.DataType, *, decimal_comma: bool) -> pl.Expr:
    """Floats that may have thousands separators. Null where unreadable, or in doubt."""
    if dtype.is_numeric() or dtype == pl.Boolean:
        return pl.col(column).cast(pl.Float64).fill_nan(None)
    return _parsed(column, pl.Int64(), _grouped(column, decimal_comma))


def in_doubt(text: pl.Expr, *, decimal_comma: bool) -> pl.Expr:
    """Whether a count's one separator could as well be a decimal mark as a thousands mark."""
    # Where the comma is the decimal mark, 1.200 can only be 1200, but 1.000 may come from either.
    pattern = r"^[1-9]\d{0,2}[.,]000$" if decimal_comma else r"^[1-9]\d{0,2}\.\d{3}$"
    return text.str.contains(pattern)


def _parsed(column: str, plain: pl.DataType, written: pl.Expr) -> pl.Expr:
    """A cast is far quicker than `written`, which is left for the batches that need it."""

    def parse(text: pl.Series) -> pl.Series:
        numbers = text.cast(plain, strict=False)
        if numbers.null_count() == text.null_count():
            return numbers.cast(pl.Float64)
        return text.to_frame(column).select(written).to_series()

    return pl.col(column).cast(pl.String).map_batches(parse, pl.Float64, is_elementwise=True)


def _grouped(column: str, decimal_comma: bool) -> pl.Expr:
    text = cell_text(column, pl.String()).str.normalize("NFKC")
    digits = pl.coalesce(
        pl.when(text.str.contains(_GROUPS.format(mark=mark, point=point))).then(
            text.str.replace_all(mark, "")
        )
        for mark, point in ((",", r"\."), (r"\.", ","), (_SPACES, "[.,]"))
    ).fill_null(text)
    number = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.when(~in_doubt(text, decimal_comma=decimal_comma)).then(number.fill_nan(None))
