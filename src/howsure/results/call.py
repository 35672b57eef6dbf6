"""How a result was asked for, so that anyone can ask again."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from numbers import Real
from typing import Any, ParamSpec, TypeVar

import numpy as np

from howsure.counts import Counts
from howsure.decision.claim import Claim
from howsure.display.formats import shell_word
from howsure.errors import InputError, nearest_hint, quoted
from howsure.files import shown_name
from howsure.parsing import exact_text, flag

_P = ParamSpec("_P")
_R = TypeVar("_R")
_MAX_LISTED = 2000
_PRIORS = "prior", "control_prior", "belief"


@dataclass(frozen=True)
class _InMemory:
    """Stands for a value that cannot be typed, such as a frame."""

    name: str

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Mapping[str, Any]
    """Text, numbers, and lists and mappings of them, by keyword."""
    positional: Sequence[str]

    def python(self) -> str:
        leading = [repr(self.arguments[key]) for key in self.positional if key in self.arguments]
        rest = [f"{k}={v!r}" for k, v in self.arguments.items() if k not in self.positional]
        return f"hs.{self.name}({', '.join(leading + rest)})"

    def command(self) -> str | None:
        """None where the data were only in memory."""
        words = self.words()
        return None if words is None else " ".join(map(shell_word, words))

    def words(self) -> list[str] | None:
        # The command line takes its data without an option; `prior` has only a prior.
        bare = {"prior"} if self.name == "prior" else {"data", "scores"}
        if self._has_lists_only_python_takes():
            return None
        words = ["howsure", self.name.replace("_", "-")]
        for key, value in sorted(self.arguments.items(), key=lambda item: item[0] not in bare):
            for each in _flattened(value):
                if isinstance(each, _InMemory):
                    return None
                text = exact_text(each) if isinstance(each, float) else str(each)
                if key in bare:
                    words.append(text)
                elif each is True and key != "event":
                    words.append(flag(key))
                else:
                    words += [f"{flag(key)}={text}"] if text[:1] == "-" else [flag(key), text]
        return words

    def _has_lists_only_python_takes(self) -> bool:
        """Bare outcomes, segments as pairs, or labels beside typed scores."""
        if isinstance(self.arguments.get("scores"), list):
            return "label" in self.arguments or "by" in self.arguments
        if isinstance(data := self.arguments.get("data"), list):
            return self.name not in ("compare", "monitor") or "/" not in str(data[0])
        return False


def recorded(analysis: Callable[_P, _R]) -> Callable[_P, _R]:
    """Have an analysis check its keywords and keep, in its result, how it was called."""
    parameters = inspect.signature(analysis).parameters.values()
    positional = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
    defaults = {each.name: each.default for each in parameters if each.kind is not each.VAR_KEYWORD}
    known = set(defaults)
    for each in parameters:
        if each.kind is each.VAR_KEYWORD:
            known |= set(each.annotation.__args__[0].__annotations__)

    @wraps(analysis)
    def recording(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        for key in kwargs.keys() - known:
            raise InputError(
                f"{analysis.__name__} has no option {quoted(key)}.{nearest_hint(key, known)} "
                f"Its options are {', '.join(sorted(known))}."
            )
        result = analysis(*args, **kwargs)
        arguments: dict[str, Any] = {}
        for key, value in (*zip(positional, args, strict=False), *kwargs.items()):
            unset = value is None or (value is False and key != "event")
            if not unset and value is not defaults.get(key):
                arguments |= _typeable(key, value, known)
        object.__setattr__(result, "_call", Call(analysis.__name__, arguments, positional))
        return result

    return recording


def _typeable(key: str, value: Any, known: set[str]) -> dict[str, Any]:
    """The argument as it could be typed. Counts from a file become that file and its options."""
    if not (isinstance(value, Counts) and value.origin):
        return {key: _plain(key, value)}
    renamed = {"trials": "trials_column"} if "trials_column" in known else {}
    options = {
        renamed.get(k, k): _plain(k, v) for k, v in value.origin.options.items() if k in known
    }
    return {key: _InMemory(key) if value.origin.is_frame else value.origin.name, **options}


def _plain(key: str, value: Any) -> Any:
    match value:
        case np.generic():
            return value.item()
        case str() | int() | float() | None:
            return value
        case Claim():
            return str(value)
        case os.PathLike():
            return shown_name(value)
        case Counts(segmented=False):
            return f"{value.events}/{value.trials}"
        case tuple((Real() | str() as events, trials)) if key == "data" and "/" not in str(events):
            return f"{events}/{trials}"
        case (alpha, beta) if key in _PRIORS:
            return f"beta({alpha}, {beta})"
        case _ if key == "calibrate_on":
            return _InMemory(key)
        case Mapping() if len(value) <= _MAX_LISTED:
            return {str(name): _plain(key, _inner(key, each)) for name, each in value.items()}
        case list() | tuple() | range() | np.ndarray(ndim=1) if len(value) <= _MAX_LISTED:
            return [_plain(key, _inner(key, each)) for each in value]
    return value.spec if key in (*_PRIORS, "also") and hasattr(value, "spec") else _InMemory(key)


def _inner(key: str, value: Any) -> Any:
    """Inside a list or mapping of data, a list is a pair of counts."""
    return tuple(value) if key == "data" and isinstance(value, list) else value


def _flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from (e if isinstance(e, _InMemory) else f"{name}={e}" for e in _flattened(each))
    elif isinstance(value, list):
        for each in value:
            yield from _flattened(each)
    else:
        yield value
