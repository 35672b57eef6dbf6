"""How a result was asked for, so that anyone can ask again."""

import hashlib
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from howsure.core.claim import Claim
from howsure.core.counts import Counts, Origin
from howsure.core.mixture import BetaMixture
from howsure.core.parse import exact_text, flag
from howsure.display.formats import shell_word
from howsure.errors import InputError, nearest_hint, quoted
from howsure.files import shown_name
from howsure.version import __version__

_P = ParamSpec("_P")
_R = TypeVar("_R")
_MOST_LISTED = 2000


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
        # Beside typed scores, labels and segments are values too, which no option takes.
        if isinstance(self.arguments.get("scores"), list) and self.arguments.keys() & {
            "label",
            "by",
        }:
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
                arguments |= _typeable(key, value)
        object.__setattr__(result, "_call", Call(analysis.__name__, arguments, positional))
        return result

    return recording


def record(call: Call | None, origins: Sequence[Origin]) -> list[tuple[str, str]]:
    """What the end of a report gives."""
    rows = []
    if call and (command := call.command()):
        rows.append(("Command", command))
    if call:
        rows.append(("Python", call.python()))
    rows.append(("Version", f"howsure {__version__}"))
    for origin in origins:
        rows.append(("Input", "standard input" if origin.name == "-" else origin.name))
        rows += [("SHA-256", digest) for digest in _digests(origin)]
    return rows


def _digests(origin: Origin) -> Iterator[str]:
    if origin.sha256:
        yield origin.sha256
        return
    for path, stamp in zip(origin.paths, origin.stamps, strict=True):
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                status = os.fstat(file.fileno())
            if (status.st_size, status.st_mtime_ns) != stamp:
                digest = "not known: the file has changed since it was read"
        except OSError:
            digest = "not known: the file can no longer be read"
        yield digest if len(origin.paths) == 1 else f"{digest}  {path.name}"


def _typeable(key: str, value: Any) -> dict[str, Any]:
    """The argument as it could be typed. Counts from a file become that file and its options."""
    if isinstance(value, Counts) and value.origin and key in ("data", "studies"):
        source = _InMemory(key) if value.origin.is_frame else value.origin.name
        return {key: source} | {k: _plain(k, v) for k, v in value.origin.options.items()}
    if isinstance(value, BetaMixture) and value.is_default:
        return {}
    return {key: _plain(key, value)}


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
        case Counts() if not value.segmented:
            return f"{value.events}/{value.trials}"
        case (events, trials) if (
            key == "data" and isinstance(value, tuple) and "/" not in str(events)
        ):
            return f"{events}/{trials}"
        case {"events": events, "trials": trials} if np.ndim(events) == 0 and key == "data":
            return f"{events}/{trials}"
        case (_, _) if key == "calibrate_on":
            return _InMemory(key)
        case (alpha, beta) if key in ("prior", "control_prior", "belief"):
            return f"beta({alpha}, {beta})"
        case Mapping() if len(value) <= _MOST_LISTED:
            return {str(name): _plain(key, _paired(key, each)) for name, each in value.items()}
        case list() | tuple() | range() if len(value) <= _MOST_LISTED:
            return [_plain(key, _paired(key, each)) for each in value]
    spec = getattr(getattr(value, "distribution", value), "spec", None) if key != "data" else None
    return spec if isinstance(spec, str) else _InMemory(key)


def _paired(key: str, value: Any) -> Any:
    return tuple(value) if key == "data" and isinstance(value, list) and len(value) == 2 else value


def _flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from (e if isinstance(e, _InMemory) else f"{name}={e}" for e in _flattened(each))
    elif isinstance(value, list):
        for each in value:
            yield from _flattened(each)
    else:
        yield value
