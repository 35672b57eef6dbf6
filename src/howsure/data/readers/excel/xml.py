"""What fastexcel does not tell about an .xlsx file: its size, errors, formulas and merged cells."""

import io
import re
import zipfile
from pathlib import Path

from howsure.errors import InputError

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 50_000_000

UNCALCULATED = "#UNCALCULATED!"
"""What `prepared` puts in the cell of a formula whose value is not in the file."""

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,10})"[^<>]*(?<!/)>')
_MERGED_ROWS = re.compile(rb'mergeCell ref="[A-Z]+(\d{1,7}):[A-Z]+(?!\1")\d+"')
_ERROR_TYPE = re.compile(rb' t="e"(?=[^<>]*>)')
_FORMULA_TAG = re.compile(rb"[<:]f[ >/]")
_FORMULA_CELL = re.compile(
    rb"<(?P<prefix>(?:\w+:)?)c(?P<attributes> [^<>]*)?>\s*"
    rb"<(?P=prefix)f\b[^<>]*(?:/>|>[^<]*</(?P=prefix)f>)\s*"
    rb"(?:<(?P=prefix)v\s*/>|<(?P=prefix)v>(?P<value>[^<]*)</(?P=prefix)v>)?\s*</(?P=prefix)c>"
)
_REFERENCE = re.compile(rb' r="([A-Z]+)\d+"')
_CALCULATE_ON_OPENING = re.compile(rb'fullCalcOnLoad="(1|true)"')


def prepared(path: Path, label: str) -> bytes:
    """The workbook's bytes, with each error cell and uncalculated formula turned into text.

    fastexcel would read an error as an empty cell or refuse the sheet, and such a formula as 0.
    """
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    advice = "Save the table as CSV or Parquet."
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"Unpacked, {label} is over the 1 GiB limit for a workbook. {advice}")
        parts = archive.namelist()
        settings = b"".join(archive.read(part) for part in parts if part.endswith("workbook.xml"))
        zeros_stand_in = bool(_CALCULATE_ON_OPENING.search(settings))
        changed: dict[str, bytes] = {}
        for part in (part for part in parts if part.endswith(".xml")):
            xml = archive.read(part)
            # A sheet is held whole in memory, with room for every cell up to its farthest one.
            if _cells_spanned(xml) > MAX_CELLS:
                raise InputError(
                    f"A sheet of {label} spans over {MAX_CELLS:,} cells, the most that are read. "
                    f"Delete any stray cell far from the table. {advice}"
                )
            if b"sheetData" in xml:
                marked = _mark_uncalculated(_ERROR_TYPE.sub(b' t="str"', xml), zeros_stand_in)
                if marked != xml:
                    changed[part] = marked
        if not changed:
            return path.read_bytes()
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as mended:
            for part in dict.fromkeys(parts):
                mended.writestr(part, changed.pop(part, b"") or archive.read(part))
    return copy.getvalue()


def merged_cell_tops(path: Path) -> list[int]:
    """The rows, in any sheet, where a cell starts that is merged with the one below."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        sheets = (archive.read(part) for part in archive.namelist() if "worksheets/" in part)
        return sorted({int(row) for xml in sheets for row in _MERGED_ROWS.findall(xml)})


def _mark_uncalculated(xml: bytes, zeros_stand_in: bool) -> bytes:
    """openpyxl stores no value for a formula. XlsxWriter stores 0, unless it is given values."""
    if not _FORMULA_TAG.search(xml):
        return xml

    def column(cell: re.Match[bytes]) -> bytes:
        reference = _REFERENCE.search(cell["attributes"] or b"")
        return reference[1] if reference else b""

    cells = _FORMULA_CELL.finditer(xml) if zeros_stand_in else ()
    with_values = {column(cell) for cell in cells if cell["value"] not in (None, b"", b"0")}

    def marked(cell: re.Match[bytes]) -> bytes:
        attributes, value = cell["attributes"] or b"", cell["value"]
        if value == b"0":
            is_calculated = not zeros_stand_in or column(cell) in with_values
        else:
            is_calculated = bool(value) or b't="str"' in attributes
        if is_calculated:
            return cell[0]
        reference = _REFERENCE.search(attributes)
        place = reference[0] if reference else b""
        return b'<c%s t="str"><v>%s</v></c>' % (place, UNCALCULATED.encode())

    return _FORMULA_CELL.sub(marked, xml)


def _cells_spanned(xml: bytes) -> int:
    rows = columns = 0
    for start in range(0, len(xml), 2**22):
        if cells := _FILLED_CELL.findall(xml, start, start + 2**22 + 200):
            letters = max({column for column, _ in cells}, key=lambda name: (len(name), name))
            number = sum((code - 64) * 26**i for i, code in enumerate(reversed(letters)))
            rows, columns = max(rows, int(cells[-1][1])), max(columns, number)
    return rows * columns
