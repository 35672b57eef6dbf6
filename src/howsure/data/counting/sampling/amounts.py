"""Columns of weights and of sizes, and the refusal of blanks among names."""

from collections.abc import Callable
from functools import partial

from howsure.data.counting.count_rows import TRIALS
from howsure.data.counting.query import names_in
from howsure.data.counting.sampling.library import Expr, Frame, InPolars
from howsure.data.counting.sampling.rows import TrialRows
from howsure.data.numbers import amounts, shows_decimal_mark
from howsure.data.readers.table import Column
from howsure.data.source import Source
from howsure.errors import InputError, quoted
from howsure.parsing import flag

_MAX_AMOUNT = 1e60
"""So that squares, and their sums, are still finite."""

AMOUNT = "amount"
"""The weight of each of a row's trials."""


def checked_amounts(
    rows: TrialRows, column: Column, *, is_check: bool = False
) -> Callable[[Frame], Expr]:
    """What reads the column, once every trial's row is known to hold a number from 0 up."""
    read, col = amount_reader(rows.runner, column, is_check=is_check), rows.library.col
    if not is_check:
        every = rows.frame(numbers=[column], amount=read, written=lambda _: col(column.key))
        refuse_bad_amounts(rows.runner, column, every.filter(col(TRIALS) > 0))
    return read


def amount_reader(runner: InPolars, column: Column, *, is_check: bool) -> Callable[[Frame], Expr]:
    """A check was not asked for, so it takes what is no amount for 0 rather than stop the run."""
    read = partial(amounts, decimal_comma=_has_decimal_comma(runner.source, column))
    number, when = partial(runner.number, column=column, read=read), runner.library.when
    if is_check:
        return lambda each: when(_fits(number(each))).then(number(each)).otherwise(0.0)
    return number


def refuse_bad_amounts(runner: InPolars, column: Column, rows: Frame) -> None:
    """`rows` have the column as it was "written", and its AMOUNT."""
    col = runner.library.col
    found = runner.fetch(rows.filter(~_fits(col(AMOUNT))).select("written", AMOUNT).head(1))
    for text, amount in found.with_columns(names_in(found.schema, ["written"])).iter_rows():
        place = runner.selection.place_of({column: [text]})
        cause = "is negative" if amount and amount < 0 else "is not a number that can be used"
        start = f"{quoted(text)} in {quoted(column.name)}{place} {cause}"
        raise InputError(
            f"{start if text else f'{quoted(column.name)} is blank{place}'}. "
            f"{flag(column.option)} needs a number from 0 up for every trial, such as 1250 or 2.5.",
            option=column.option,
        )


def no_weight_error(column: Column) -> InputError:
    return InputError(
        f"Every weight in {quoted(column.name)} is 0, so there is nothing to count.",
        option="weight",
    )


def _fits(amount: Expr) -> Expr:
    return (amount.is_between(1 / _MAX_AMOUNT, _MAX_AMOUNT) | (amount == 0)).fill_null(False)


def _has_decimal_comma(source: Source, column: Column) -> bool:
    """As is usual for the file's separator, unless one of the column's values shows otherwise."""
    usual = source.table.decimal_comma
    if column.key not in source.table.text_keys():
        return usual
    is_unusual = shows_decimal_mark(column.values, "." if usual else ",")
    return usual != bool(len(source.distinct(column, 1, is_unusual)))


def blank_name_error(rows: TrialRows, column: Column) -> InputError:
    return InputError(
        f"{quoted(column.name)} is blank{rows.selection.place_of({column: ['']})}, and "
        f"{flag(column.option)} needs a value for every trial. Fill in the blanks, or leave their "
        f"rows out with --where {quoted(f'{column.name}!=')}.",
        option=column.option,
    )
