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


def percentages(column: str, dtype: pl.DataType) -> pl.Expr:
    """Floats that may have a decimal comma, without their per cent sign. Null where unreadable."""
    if dtype.is_numeric():
        return plain_numbers(column, dtype)
    text = cell_text(column, dtype).str.normalize("NFKC").str.replace(r"\s*%$", "")
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_nan(None)


def written_counts(column: str, dtype: pl.DataType, *, decimal_comma: bool) -> pl.Expr:
    """Floats that may have thousands separators. Null where unreadable, or in doubt."""
    if dtype.is_numeric() or dtype == pl.Boolean:
        return pl.col(column).cast(pl.Float64).fill_nan(None)
    return _parsed(column, pl.Int64(), _grouped(column, decimal_comma))


def amounts(column: str, dtype: pl.DataType, *, decimal_comma: bool) -> pl.Expr:
    """Weights or money, perhaps with a currency sign and thousands marks. Null where unreadable."""
    if dtype.is_numeric():
        return plain_numbers(column, dtype)
    text = cell_text(column, pl.String()).str.normalize("NFKC").str.replace(r"\s*\p{Sc}\s*", "")
    is_decimal = text.str.contains(rf"^\d+[{',' if decimal_comma else '.'}]\d+$")
    digits = pl.when(is_decimal).then(text).otherwise(_digits(text))
    written = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return (written if decimal_comma else _parsed(column, pl.Float64(), written)).fill_nan(None)


def shows_decimal_mark(text: pl.Expr, mark: str) -> pl.Expr:
    """Whether the point or comma in a number cannot be a thousands mark."""
    return text.str.contains(rf"[{mark}](\d\d?|\d{{4,}})\D*$|^\D*0[{mark}]\d")


def in_doubt(text: pl.Expr, *, decimal_comma: bool) -> pl.Expr:
    """Whether a count's one separator could as well be a decimal mark as a thousands mark."""
    # Where the comma is the decimal mark, 1.200 can only be 1200, but 1.000 may come from either.
    pattern = r"^[1-9]\d{0,2}[.,]000$" if decimal_comma else r"^[1-9]\d{0,2}\.\d{3}$"
    return text.str.contains(pattern)


def number_readings(text: pl.Series, *, decimal_comma: bool) -> list[pl.Series]:
    """With the separators as decimal marks, and as thousands marks. None if it is no number."""
    decimal = plain_numbers(text.name, pl.String())
    grouped = written_counts(text.name, pl.String(), decimal_comma=decimal_comma)
    doubt = in_doubt(pl.col(text.name), decimal_comma=decimal_comma)
    bare = pl.col(text.name).str.replace_all("[.,]", "").cast(pl.Float64, strict=False)
    frame = text.to_frame()
    if frame.head(1).select(pl.coalesce(decimal, grouped)).item() is None:
        return []
    readings = [frame.select(decimal).to_series()]
    # One value such as 0.5 shows that the separator is a decimal mark.
    thousands = frame.select(pl.when(doubt).then(bare).otherwise(grouped)).to_series()
    if readings[0].has_nulls() or (thousands == thousands.floor()).all():
        readings.append(thousands)
    return readings


def look_like_versions(text: pl.Series) -> bool:
    """Whether 1.10 stands beside 1.9. No program writes decimals in both of these ways."""
    whole, short, ten = (rf"^\d+{end}$" for end in (r"(\.(0|[1-9]\d?))?", r"\.\d", r"\.[1-9]0"))
    has = text.str.contains
    return bool(has(ten).any() and has(short).any() and (has(whole) | (text == "")).all())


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
    number = _digits(text).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.when(~in_doubt(text, decimal_comma=decimal_comma)).then(number.fill_nan(None))


def _digits(text: pl.Expr) -> pl.Expr:
    """Without thousands marks."""
    return pl.coalesce(
        pl.when(text.str.contains(_GROUPS.format(mark=mark, point=point))).then(
            text.str.replace_all(mark, "")
        )
        for mark, point in ((",", r"\."), (r"\.", ","), (_SPACES, "[.,]"))
    ).fill_null(text)
