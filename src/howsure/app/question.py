"""From a page's values to the arguments of its analysis."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from howsure.app import examples, prior_builder, typed, uploads
from howsure.app.fields import DATA, PRIOR, Field, FormValues, NotReadyError
from howsure.app.pages import Page, page_named
from howsure.counts import Counts
from howsure.errors import InputError, quoted
from howsure.files import NamedFile
from howsure.parsing import blame, parse_whole

MAX_TEXT_LENGTH = 20_000
COSTS = "cost_wrong_support", "cost_missed_support"
_NAMES_FOR_A_CONTROL = {"control", "baseline", "old", "before"}


@dataclass(frozen=True)
class Question:
    """All that a job needs, so that any worker can take it."""

    given: FormValues
    files: Mapping[str, NamedFile] = field(default_factory=dict)
    """The visitor's uploads, by the names that the form has for them."""
    is_narrow: bool = False

    @property
    def page(self) -> Page:
        return page_named(self.given.get("page"))

    @property
    def values(self) -> FormValues:
        return {key: each.default for key, each in self.page.fields.items()} | {**self.given}

    @property
    def has_file(self) -> bool:
        return self.page.data is not None and bool(self.given.get(self.page.file_key))

    @property
    def compares_groups(self) -> bool:
        control = self.page.fields.get("control")
        return control is not None and self.page.is_active(control, self.values)

    @property
    def has_prior(self) -> bool:
        kind = self.page.fields.get("prior_kind")
        return kind is not None and self.page.is_active(kind, self.values)

    @property
    def has_fixed_boundary(self) -> bool:
        """A classical plan, or one that is given whole, has no use for how sure is sure enough."""
        is_given = self.chosen("allow") and self.chosen("trials")
        return bool(self.chosen("false_support") or is_given)

    def chosen(self, option: str) -> list[str]:
        """The values of the option's field, if the page has one in use."""
        values = self.values
        found = self.page.field_of(option, values)
        return found.lines(values) if found and self.page.is_active(found, values) else []

    def files_in(self, key: str) -> list[NamedFile]:
        names = self.page.fields[key].lines(self.given)
        files = {name: examples.saved(name) for name in names if name in examples.FILES}
        files.update(self.files)
        with blame(key):
            for name in names:
                if name not in files:
                    raise NotReadyError(
                        f"This page needs the file {quoted(name)}. Choose it again."
                    )
                uploads.check_contents(files[name])
        return [files[name] for name in names]

    def source(self, key: str) -> Any:
        files = self.files_in(key)
        if len(files) == 1:
            return files[0]
        if "groups" in self.page.fields and not self.chosen("by"):
            return dict(zip(self.group_names(), files, strict=True))
        return uploads.as_one(files, Path(self._folder.name, key))

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory()

    def group_names(self) -> list[str]:
        """Where a comparison's groups are known without reading a file."""
        if not self.has_file:
            found = self._data().get("data")
            return list(found) if isinstance(found, dict) else []
        names = self.page.fields[self.page.file_key].lines(self.given)
        if len(names) == 1:
            return self.chosen("outcome")
        stems = [Path(name).stem for name in names]
        return stems if len(set(stems)) == len(stems) else names

    def arguments(self) -> dict[str, Any]:
        page, values = self.page, self.values
        in_use = [each for each in page.fields.values() if page.is_active(each, values)]
        for each in in_use:
            if len(values[each.key]) > MAX_TEXT_LENGTH:
                raise InputError(
                    f"“{each.label}” has over {MAX_TEXT_LENGTH:,} characters. Use a file.",
                    option=each.key,
                )
        arguments = self._data()
        ignores_tau = any(map(self.chosen, COSTS)) or self.has_fixed_boundary
        for each in in_use:
            if each.option is None or each.section in (DATA, PRIOR):
                continue
            if each.text(values) in ("", each.default) or (ignores_tau and each.key == "tau"):
                continue
            with blame(each.key):
                arguments[each.option.name] = self._read(each)
        if self.has_prior and (prior := prior_builder.prior_text(values)):
            arguments["prior"] = prior
        self._check_is_complete(arguments)
        return arguments

    def _read(self, field: Field) -> Any:
        text = _unquoted(field.text(self.given))
        if field.control == "file":
            return self.source(field.key)
        if field.control == "switch":
            return True
        if field.control == "list":
            return typed.numbers(text, field.unit)
        if field.option and field.option.repeatable:
            lines = field.lines(self.given)
            lines = list(map(_unquoted, lines)) if field.control == "lines" else lines
            return lines[0] if len(lines) == 1 else lines
        if field.key.startswith("cost_"):
            return text.strip("$€£¥ ") or text
        if field.key == "claim":
            return typed.claim(text)
        return typed.percent(text, field.unit) if field.is_percent else text

    def _data(self) -> dict[str, Any]:
        page, values = self.page, self.values
        if page.data is None:
            return {}
        if self.has_file:
            return {page.data.name: self.source(page.file_key)}
        boxes = [each for each in page.fields.values() if each.source == "typed"]
        if not any(each.text(values) for each in boxes):
            return {}
        first = boxes[0]
        if first.key == "count":
            return {page.data.name: _one_rate(boxes, values)}
        with blame(first.key):
            if not first.text(values):
                return {}
            if first.key == "scores":
                return typed.scores(first.text(values), values["label"])
            if "EVENTS" in first.text(values):
                raise NotReadyError("Put each group's own count in place of EVENTS.")
            read = typed.groups if first.key == "groups" else typed.batches
            return {page.data.name: read(first.text(values))}

    def _check_is_complete(self, arguments: Mapping[str, Any]) -> None:
        page, values = self.page, self.values
        if page.name == "monitor" and not self.has_file:
            are_named = isinstance(arguments.get("data"), dict)
            if "data" in arguments and are_named != self.compares_groups:
                fits = page.designs["groups" if are_named else "claim"][0]
                ask = "Groups need names, as in A=9/100. Add them, or set"
                ask = "These batches have names. Set" if are_named else ask
                label = page.fields[page.design_key].label
                raise NotReadyError(f"{ask} “{label}” to “{fits}”.", option=page.design_key)
        if "prior_kind" in page.subject and not self.has_file and "prior" not in arguments:
            raise NotReadyError("Say what was known before, or choose a file.", option="prior_kind")
        needed = [name for name in page.declaration.options if name in page.declaration.required]
        needed += page.designs.get(values.get(page.design_key, ""), ())[1:2]
        for name in needed:
            missing = page.field_of(name, values)
            if missing and name not in arguments and name != "control":
                other_way = ", or choose a file" * (missing.section == DATA)
                raise NotReadyError(f"Fill in “{missing.label}”{other_way}.", option=missing.key)
        if self.compares_groups and "control" not in arguments:
            names = self.group_names()
            if self.has_file and len(names) < 2 and not arguments.keys() & {"by", "each_row"}:
                ask = "Pick the column of groups under --by"
                if page.name == "compare":
                    ask += ", or a second --outcome, or add a file for each"
                raise NotReadyError(f"{ask}.", option="by")
            # A file's groups come in no order that the visitor chose.
            if self.has_file or _NAMES_FOR_A_CONTROL & {name.lower() for name in names[1:]}:
                raise NotReadyError("Choose the group that is the control.", option="control")


def _unquoted(text: str) -> str:
    """Messages show examples in the quotes that a command needs, and people copy those too."""
    return re.sub(r"""^(['"])([^'"]*[<>=(][^'"]*)\1$""", r"\2", text)


def _one_rate(boxes: Sequence[Field], values: FormValues) -> Counts:
    events, trials = boxes
    if not trials.text(values) and not events.text(values).replace(",", "").isdecimal():
        with blame(events.key):
            return typed.counts(events.text(values))
    counts = events.read(values, parse_whole), trials.read(values, parse_whole)
    with blame(events.key):
        return Counts(*counts)
