"""Columns inside objects, named by their keys with dots between: `doc.topic`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import polars as pl

MAX_DEPTH = 10
_MAX_LISTED = 200


def path_to(tree: Mapping[str, Any], name: str, depth: int = MAX_DEPTH) -> list[str] | None:
    """The keys that lead to `name`. A key that is the whole name wins, and so does exact case."""
    if name in tree:
        return [name]
    for fold in (str, str.lower):
        for key, inner in tree.items():
            if fold(key) == fold(name):
                return [key]
            is_parent = depth and isinstance(inner, dict) and fold(name).startswith(f"{fold(key)}.")
            if is_parent and (rest := path_to(inner, name[len(key) + 1 :], depth - 1)):
                return [key, *rest]
    return None


def value_at(record: Mapping[str, Any], name: str) -> Any:
    """None where the record has no such key."""
    value: Any = None
    for step, key in enumerate(path_to(record, name) or ()):
        value = value[key] if step else record[key]
    return value


def nested_names(tree: Mapping[str, Any]) -> list[str]:
    """The first names of values that lie inside objects, to offer in a list."""

    def below(node: Mapping[str, Any], path: list[str]) -> Iterator[str]:
        for key, inner in node.items():
            if isinstance(inner, dict) and len(path) < MAX_DEPTH:
                yield from below(inner, [*path, key])
            elif path and not isinstance(inner, list | dict):
                yield ".".join([*path, key])

    return list(islice(below(tree, []), _MAX_LISTED))


def field_tree(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A Polars schema with its structs as plain dictionaries."""
    return {
        name: field_tree(dtype.to_schema()) if isinstance(dtype, pl.Struct) else None
        for name, dtype in schema.items()
    }


def field_at(column: pl.Expr, path: Sequence[str]) -> pl.Expr:
    for key in path:
        column = column.struct.field(key)
    return column
