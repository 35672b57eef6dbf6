"""A file's first rows as they are read, and the lists that are filled from the data."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from howsure.analyses.options import read_tau
from howsure.app.fields import FILE, Field
from howsure.app.question import COSTS, Question
from howsure.data.options import Reading
from howsure.data.readers.header import OUTCOME_COLUMNS
from howsure.data.readers.table import cell_text
from howsure.data.source import Source, sheet_names
from howsure.display.formats import setting
from howsure.errors import InputError
from howsure.files import NamedFile

MAX_LISTED = 200
_ROWS_SHOWN, _COLUMNS_SHOWN = 5, 30


class Preview(NamedTuple):
    name: str
    columns: list[str]
    rows: list[tuple[str, ...]]
    sheet: str | None
    header_row: int | None
    format: str | None
    """Its name, for a file of test or eval results."""
    choices: list[str]
    """The names that an option can take."""
    values: dict[str, list[str]]
    """Some of the values in each column of outcomes or groups, by the option that names it."""


def preview_of(question: Question) -> Preview | None:
    """None for a file that cannot be read as it stands. The analysis then says why."""
    if not question.has_file:
        return None
    page = question.page
    layout = tuple(
        (name, "".join(question.chosen(name))) for name in ("sheet", "header", "encoding")
    )
    columns = [each for each in page.fields.values() if each.is_column]
    wanted = tuple((each.name, name) for each in columns for name in each.lines(question.given))
    # With a wrong column chosen, the visitor still needs the list of the right ones.
    for some in dict.fromkeys([wanted, ()]):
        with suppress(InputError):
            return _preview(question.files_in(page.file_key)[0], layout, some)
    return None


def filled_fields(question: Question, preview: Preview | None) -> Iterator[Field]:
    """The fields whose choices, value or place depend on the data or on other fields."""
    unneeded = _unneeded(question, preview) if preview else set()
    for each in _filled(question, preview):
        is_spare = each.section == FILE and each.name in unneeded
        yield replace(each, is_spare=is_spare and not each.text(question.values))


def _unneeded(question: Question, preview: Preview) -> set[str]:
    """A file has outcomes or counts, and one of test or eval results names its own columns."""
    outcomes, counts = {"outcome", "event"}, {"events", "trials"}
    unneeded = {"header"} if preview.header_row is None else set()
    if "events" not in (each.name for each in question.page.section(FILE)):
        return unneeded
    if preview.format:
        return unneeded | outcomes | counts
    if question.chosen("outcome"):
        return unneeded | counts
    if question.chosen("events") or counts <= {name.lower() for name in preview.choices}:
        return unneeded | outcomes
    return unneeded


def _filled(question: Question, preview: Preview | None) -> Iterator[Field]:
    values = preview.values if preview else {}
    for each in question.page.fields.values():
        if each.is_column:
            yield _listing(each, preview.choices if preview else [], "(none)")
        elif each.option and each.option.kind.placeholder.endswith("|COLUMN"):
            yield replace(each, choices={name: name for name in preview.choices} if preview else {})
        elif each.control == "ticks":
            typed = question.given.get("label", "").replace(",", " ").split()
            outcomes = (values.get(option, []) for option in OUTCOME_COLUMNS)
            found = {value for some in outcomes for value in some} if preview else {*typed}
            yield replace(each, choices={value: value for value in sorted(found)})
        elif each.name == "sheet":
            sheets = []
            with suppress(InputError, IndexError):
                sheets = _sheets(question.files_in(question.page.file_key)[0])
            read = preview.sheet if preview and not question.chosen("sheet") else None
            yield _listing(each, sheets, f"(found: {read})" if read else "(let howsure find it)")
        elif each.name == "header":
            yield each
        elif each.key == "control":
            yield _control(each, question, values.get("by", []))
        elif each.key == "tau" and question.has_fixed_boundary:
            yield replace(each, in_use="not used", help="The plan's own boundary takes its place.")
        elif each.key == "tau":
            sure = ""
            with suppress(InputError, ValueError):
                (wrong,), (missed,) = map(question.chosen, COSTS)
                sure = setting(read_tau(None, wrong, missed)).removesuffix("%")
            yield replace(each, in_use=sure, help="Set by the two costs." if sure else each.help)


def _control(field: Field, question: Question, by_values: list[str]) -> Field:
    """A list of the groups. Where they are not known, the control's name is typed."""
    names: list[str] = []
    with suppress(InputError):
        by = question.chosen("by")
        names = sorted(by_values) * (len(by) == 1) if by else question.group_names()
    if not 2 <= len(names) <= MAX_LISTED:
        return field
    blank = "(choose one)" if question.has_file else f"(the first: {names[0]})"
    listed = _listing(replace(field, control="choice"), names, blank)
    if field.option and "best" in field.option.help and "best" not in names:
        return replace(listed, choices={**listed.choices, "best": "Whichever leads"})
    return listed


def _listing(field: Field, names: Sequence[str], blank: str) -> Field:
    # A line break would split a value in two. The library overlooks spacing in a column's name.
    choices = {" ".join(name.splitlines()): name for name in names}
    return replace(field, choices={"": blank} | choices)


@lru_cache(8)
def _sheets(file: NamedFile) -> list[str]:
    return sheet_names(file)


@lru_cache(8)
def _preview(
    file: NamedFile, layout: tuple[tuple[str, str], ...], wanted: tuple[tuple[str, str], ...]
) -> Preview:
    with Source(file, Reading.parse({k: v for k, v in layout if v}), wanted) as source:
        table, keys = source.table, source.table.keys[:_COLUMNS_SHOWN]

        def first_rows() -> list[tuple[str, ...]]:
            rows = table.rows(keys)
            schema = rows.collect_schema()
            plain = [key for key in keys if not schema[key].is_nested()]
            cells = rows.head(_ROWS_SHOWN).select(cell_text(key, schema[key]) for key in plain)
            found = cells.collect().to_dicts()
            return [tuple(row.get(key, "…") for key in keys) for row in found]

        values: dict[str, list[str]] = {}
        for option, name in wanted:
            if option in (*OUTCOME_COLUMNS, "by"):
                found = source.distinct(source.column(name, option), MAX_LISTED + 1)
                values[option] = list(
                    dict.fromkeys([*values.get(option, []), *filter(None, found)])
                )
        return Preview(
            file.shown_as,
            table.names[:_COLUMNS_SHOWN],
            source.attempt(first_rows),
            table.sheet,
            table.header_row,
            table.implied.format if table.implied else None,
            [name for name in dict.fromkeys([*table.names, *table.nested_names]) if name],
            values,
        )
