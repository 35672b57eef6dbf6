"""A Cyclopts command, built from declared options. Values stay text: the library reads them."""

import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from howsure.errors import InputError, quoted
from howsure.options import GROUPS, Option

_GROUPS = {name: Group(name, sort_key=position) for position, name in enumerate(GROUPS, 1)}


@dataclass(frozen=True)
class Command:
    help: str
    options: Sequence[Option[Any]]
    run: Callable[[dict[str, Any]], int]
    """From the options that were typed, by keyword, to the exit status."""
    required: Collection[str] = ()

    def function(self, arguments: Sequence[str]) -> Callable[..., int]:
        """A function whose signature tells Cyclopts the options.

        Each takes it a while, so those not among the `arguments` are there only for help or a hint.
        """
        flags = {word.partition("=")[0] for word in arguments if word.startswith("-")} - {"--"}
        used = [each for each in self.options if each.is_bare or each.flag in flags]
        options = (
            used if flags <= {each.flag for each in used if not each.is_bare} else self.options
        )
        bare = next((each for each in self.options if each.is_bare), None)

        def command(*words: str, **typed: Any) -> int:
            return self.run((self._data(bare, words) if bare else {}) | typed)

        parameters = sorted(map(self._parameter, options), key=lambda each: each.kind)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        vars(command)["__signature__"] = inspect.Signature(parameters)
        return command

    def unambiguous(self, arguments: Sequence[str]) -> list[str]:
        """Each option joined to its value, and then the data, so that either may start with -."""
        takes_value = {each.flag: each for each in self.options if not each.is_switch}
        options: list[str] = []
        data: list[str] = []
        words = iter(arguments)
        for word in words:
            if word == "--":
                data += words
            elif word in takes_value:
                # An unset shell variable leaves no word behind, so the next option would be taken
                # for the value, and a gate would be lost.
                if (value := next(words, "--")).startswith("--"):
                    follows = "" if value == "--" else f", but {quoted(value)} follows it"
                    raise InputError(
                        f"{word} needs a value{follows}. Is a shell variable empty? For a value "
                        f"that starts with two hyphens, write {word}=VALUE."
                    )
                options.append(f"{word}={value}")
            else:
                (options if word.startswith("--") or word == "-h" else data).append(word)
        if not {"--help", "-h"} & (flags := {word.partition("=")[0] for word in options}):
            self._check_required(flags)
        return [*options, "--", *data] if data else options

    def _check_required(self, flags: set[str]) -> None:
        for each in self.options:
            if each.name in self.required and not each.is_bare and each.flag not in flags:
                raise InputError(f"{each.flag} is missing. {each.help} --help has examples.")

    def _data(self, option: Option[Any], words: Sequence[str]) -> dict[str, Any]:
        if not words and option.name in self.required:
            raise InputError("No data were given. Type them, or name a file; --help has examples.")
        if len(words) > 1 and not option.repeatable:
            raise InputError(
                f"{quoted(words[1])} is one argument too many. Put quotes around anything with "
                'spaces or a *, as in "runs/*.xml".'
            )
        # A lone word may be a file.
        return {option.name: words[0] if len(words) == 1 else list(words)} if words else {}

    def _parameter(self, option: Option[Any]) -> inspect.Parameter:
        if option.is_bare:
            about = Parameter(help=option.help, json_list=False)
            kind = inspect.Parameter.VAR_POSITIONAL
            return inspect.Parameter(option.name, kind, annotation=Annotated[str, about])
        about = Parameter(
            help=option.explanation,
            metavar=option.kind.placeholder or None,
            group=_GROUPS[option.group],
            allow_leading_hyphen=not option.is_switch,
            json_list=False,
        )
        value: Any = bool if option.is_switch else list[str] if option.repeatable else str
        return inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if option.name in self.required else None,
            annotation=Annotated[value | None, about],
        )
