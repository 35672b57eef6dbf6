"""Writing a table as CSV, Parquet or an Excel workbook."""

from __future__ import annotations

import codecs
import math
import shutil
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from howsure.data.words import first_line
from howsure.errors import InputError, quoted
from howsure.files import PathLike, checked_output, replacing

# The command line checks a name against TABLE_KINDS before it has any use for Polars.
if TYPE_CHECKING:
    import polars as pl

TABLE_KINDS = ("csv", "parquet", "xlsx")

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_EXCEL_DIGITS = 15
_FORMULA = r"^(\s*[-=+@＝＋－＠]|[\t\r])"  # noqa: RUF001 (spreadsheets run the wide forms too)
_NUMBER = r"^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?%?$"


def write_table(
    table: pl.DataFrame | pl.LazyFrame, path: PathLike, *, inputs: Iterable[Path] = ()
) -> None:
    """Write the table whole or not at all, in the format of the name's ending."""
    import polars as pl

    target = checked_output(path, TABLE_KINDS, inputs)
    write = {".csv": _csv, ".parquet": _parquet, ".xlsx": _xlsx}[Path(path).suffix.lower()]
    objects_as_text = pl.col(pl.Object).map_elements(str, pl.String)
    with replacing(target) as draft:
        try:
            write(table.lazy().with_columns(objects_as_text), draft)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"Cannot write {quoted(str(path))}: {first_line(error)}.", option="out"
            ) from None


def _parquet(table: pl.LazyFrame, path: Path) -> None:
    table.sink_parquet(path)


def _csv(table: pl.LazyFrame, path: Path) -> None:
    import polars as pl

    def defused(text: pl.Expr) -> pl.Expr:
        runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
        return pl.when(runs).then("'" + text).otherwise(text)

    names, flat = _flat(table)
    with path.open("wb") as file:
        header = pl.DataFrame([names], orient="row").select(defused(pl.all()).name.keep())
        header.write_csv(file, include_header=False)
        file.flush()
        rows = flat.with_columns(defused(pl.col(pl.String)).name.keep())
        rows.sink_csv(file, include_header=False)
    _mark_as_utf8(path)


def _mark_as_utf8(path: Path) -> None:
    """Excel garbles accents unless a byte-order mark comes first. Plain ASCII needs none."""
    with path.open("rb") as file:
        if all(block.isascii() for block in iter(lambda: file.read(2**20), b"")):
            return
    with replacing(path) as draft, draft.open("wb") as marked, path.open("rb") as file:
        marked.write(codecs.BOM_UTF8)
        shutil.copyfileobj(file, marked)


def _xlsx(table: pl.LazyFrame, path: Path) -> None:
    import polars as pl
    import xlsxwriter

    names, flat = _flat(table)
    no_cell_type = pl.selectors.datetime(time_zone="*") | pl.selectors.time()
    rows = flat.head(_EXCEL_ROWS + 1).with_columns(no_cell_type.cast(pl.String)).collect()
    longest = max(
        (text.str.len_chars().max() or 0 for text in rows if text.dtype == pl.String), default=0
    )
    for size, limit, what in (
        (rows.height, _EXCEL_ROWS, "rows below its header"),
        (rows.width, _EXCEL_COLUMNS, "columns"),
        (longest, _EXCEL_CHARACTERS, "characters in a cell"),
    ):
        if size > limit:  # type: ignore[operator]
            raise InputError(
                f"An Excel sheet holds at most {limit:,} {what}, and this table has more. Write it "
                "as .csv or .parquet.",
                option="out",
            )
    settings = {
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with path.open("wb") as file, xlsxwriter.Workbook(file, settings) as book:
        sheet = book.add_worksheet()
        # Left to itself, XlsxWriter makes formulas and links of some text.
        sheet.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
        for kind in (int, float, Decimal):
            sheet.add_write_handler(kind, _write_unless_it_fits)
        sheet.freeze_panes(1, 0)
        for position, name in enumerate(names):
            sheet.set_column(position, position, min(max(len(name) + 2, 12), 40))
        sheet.write_row(0, 0, names, book.add_format({"bold": True}))
        for number, row in enumerate(rows.iter_rows(), 1):
            sheet.write_row(number, 0, row)


def _write_unless_it_fits(
    sheet: Any, row: int, column: int, number: float | Decimal, *_: object
) -> Any:
    """Excel keeps 15 digits and has no infinity, so such numbers are text. NaN is a blank."""
    if isinstance(number, float):
        fits = math.isfinite(number)
    else:
        fits = len(Decimal(number).as_tuple().digits) <= _EXCEL_DIGITS
    if fits:
        return None
    return 0 if math.isnan(number) else sheet.write_string(row, column, str(number))


def _flat(table: pl.LazyFrame) -> tuple[list[str], pl.LazyFrame]:
    """The column names, and the columns by position in types that a cell can hold."""
    import polars as pl

    def cells(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if dtype.is_nested():
            as_json = pl.struct(column.alias("v")).struct.json_encode()
            return as_json.str.strip_prefix('{"v":').str.strip_suffix("}")
        if dtype == pl.Binary:
            return column.bin.encode("hex")
        if dtype == pl.Duration:
            return column.dt.to_string("polars")
        return column.cast(pl.String) if dtype in (pl.Categorical, pl.Enum) else column

    schema = table.collect_schema()
    columns = (cells(pl.nth(i), dtype).alias(str(i)) for i, dtype in enumerate(schema.dtypes()))
    return schema.names(), table.select(columns)
