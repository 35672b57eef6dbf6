"""What --missing says of rows with a blank outcome or count."""

from collections.abc import Callable

from howsure.display.formats import counted
from howsure.errors import InputError
from howsure.notes import Note


def blanks_note(
    rule: str | None, what: str, blanks: int, place: Callable[[], str], *, are_all: bool
) -> Note:
    """Stop if there is no rule, or if it leaves no rows. `place` finds the first of them."""
    rows = counted(blanks, "row")
    if rule is None:
        first = place().replace("(", "(the first is on " if blanks > 1 else "(", 1)
        raise InputError(
            f"{rows} {'has' if blanks == 1 else 'have'} a blank {what}{first}. Say what a blank "
            "is with --missing drop, --missing event or --missing non-event.",
            option="missing",
        )
    if rule != "drop":
        return Note("missing", f"Took {rows} with a blank {what} as {rule}s.")
    if are_all:
        raise InputError(f"Every row has a blank {what}, so none is left.", option="missing")
    return Note("missing", f"Left out {rows} with a blank {what}.")
