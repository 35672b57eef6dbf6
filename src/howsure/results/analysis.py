"""What makes a function an analysis: its declared options, and a record of each call."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from howsure.call import Call
from howsure.counts import Counts
from howsure.distributions.mixture import BetaMixture
from howsure.errors import InputError, nearest_hint, quoted
from howsure.options import READING, SAMPLING, InMemory, Option, Typed

_P = ParamSpec("_P")
_R = TypeVar("_R")
_FIXED = str, int, float, tuple, BetaMixture, type(None)


@dataclass(frozen=True)
class Declaration:
    """All that the command line and the app need to offer an analysis."""

    options: Mapping[str, Option[Any]]
    positional: tuple[str, ...]
    required: frozenset[str]
    examples: Sequence[str]
    """Commands, without the program's and the command's name."""
    has_verdict: bool

    def typed(self, name: str, value: object) -> dict[str, Typed]:
        """An argument as it could be typed. Counts from a file become the file and its options."""
        option = self.options[name]
        if option.rereads and isinstance(value, Counts) and value.origin:
            readers = {
                each.stands_for or each.name: each
                for each in self.options.values()
                if each.group in (READING, SAMPLING)
            }
            if value.origin.is_frame or value.origin.options.keys() - readers.keys():
                return {name: InMemory(name)}
            given = ((readers[key], each) for key, each in value.origin.options.items())
            return {name: value.origin.name, **{one.name: one.typed(each) for one, each in given}}
        return {name: option.typed(value)}


def declaration_of(function: Callable[..., Any]) -> Declaration:
    declaration: Declaration = vars(function)["declaration"]
    return declaration


def analysis(
    *options: Option[Any], examples: Sequence[str], has_verdict: bool = False
) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Declare a function's options, common ones first. They must match its keywords."""

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        parameters = inspect.signature(function).parameters
        positional = tuple(k for k, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD)
        required = frozenset(k for k in positional if parameters[k].default is parameters[k].empty)
        known = {each.name: each for each in options}
        declaration = Declaration(known, positional, required, examples, has_verdict)

        @wraps(function)
        def recording(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            if key := next((each for each in kwargs if each not in known), None):
                raise InputError(
                    f"{function.__name__} has no option {quoted(key)}.{nearest_hint(key, known)} "
                    f"Its options are {', '.join(sorted(known))}."
                )
            result = function(*args, **kwargs)
            given = dict(zip(positional, args, strict=False)) | kwargs
            given |= {key: dict(each) for key, each in given.items() if type(each) is dict}
            record: Any = partial(_call_of, recording, given, getattr(result, "in_memory", ()))
            # Printing the arguments can wait, unless one might change, or would keep a frame alive.
            is_fixed = all(map(_is_fixed, given.values()))
            object.__setattr__(result, "_call", record if is_fixed else record())
            return result

        described = "".join(f"\n        {each.name}: {each.explanation}" for each in options)
        recording.__doc__ = f"{(function.__doc__ or '').rstrip()}\n\n    Args:{described}\n"
        vars(recording)["declaration"] = declaration
        return recording

    return decorate


def _is_fixed(value: object) -> bool:
    """A dictionary has been copied, so only its values could change."""
    values = value.values() if type(value) is dict else [value]
    return all(isinstance(each, _FIXED) for each in values)


def _call_of(
    function: Callable[..., Any], given: Mapping[str, Any], in_memory: Sequence[str]
) -> Call:
    """`in_memory` names the arguments that the result knows the command line could not take."""
    declaration = declaration_of(function)
    arguments: dict[str, Typed] = {}
    for key, value in given.items():
        if value is not None and not (declaration.options[key].is_switch and not value):
            arguments |= declaration.typed(key, value)
    arguments |= {key: InMemory(key) for key in in_memory}
    bare = next((each.name for each in declaration.options.values() if each.is_bare), "")
    return Call(function.__name__, arguments, bare, declaration.positional)
