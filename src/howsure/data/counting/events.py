"""Whether --event can have been meant as given."""

from collections.abc import Sequence

from howsure.data.options import Reading
from howsure.data.readers.meanings import are_opposite, is_like, meaning
from howsure.data.readers.table import Column
from howsure.data.words import some_of
from howsure.errors import InputError, nearest_hint, quoted


def check_events(
    reading: Reading, columns: Sequence[Column], values: Sequence[dict[str, str]]
) -> list[str]:
    """Refuse what would turn events into non-events, and return the --event values that are absent.

    `values` has each column's outcomes, as meaning and text. A misspelt --event would count no
    events at all, which passes many a gate.
    """
    events = {meaning(text): text for text in reading.event}
    non_events = {meaning(text): text for text in reading.non_event}
    for both in events.keys() & non_events.keys():
        raise InputError(
            f"{quoted(events[both])} is given for both --event and --non-event. Give it for one.",
            option="non_event",
        )
    absent = [word for word in events if not any(word in own for own in values)]
    if non_events or not events:
        return [events[word] for word in absent]
    # Of paired systems, one may never have the event, if its values are those of the others.
    familiar = {word for own in values if events.keys() & own.keys() for word in own}
    for column, own in zip(columns, values, strict=True):
        others = {word: text for word, text in own.items() if word not in events}
        lacking = absent or ([] if len(others) < len(own) or familiar & own.keys() else [*events])
        unexplained = [word for word in others if not any(are_opposite(word, e) for e in events)]
        if lacking and unexplained:
            event, texts = events[lacking[0]], list(own.values())
            raise InputError(
                f"--event {quoted(event)} never occurs in {quoted(column.name)}."
                f"{nearest_hint(event, texts)} The values are {some_of(texts)}. Name each value "
                "that is an event with --event, or each that is none with --non-event.",
                option="event",
            )
        for word in others:
            if alike := next((event for event in events if is_like(word, event)), None):
                raise InputError(
                    f"{quoted(column.name)} holds {quoted(others[word])}, which is much like the "
                    f"event {quoted(events[alike])}. Add it with --event, or name every other "
                    "value with --non-event.",
                    option="event",
                )
    return [events[word] for word in absent]
