"""Running one marked test again and again, and reporting it once."""

import re
from collections import Counter
from functools import partial
from typing import Any, Literal, cast

import pytest
from _pytest.runner import runtestprotocol

from howsure.analyses.monitor.result import Monitoring
from howsure.display.formats import counted, rate
from howsure.errors import InputError
from howsure.pytest_plugin.settling import Trials

_USAGE = 'Write it like @pytest.mark.howsure("p > 90%", tau=0.95, prior=None, max_trials=200).'


def run_until_settled(
    item: pytest.Item, nextitem: pytest.Item | None, marker: pytest.Mark, property_name: str
) -> list[pytest.TestReport]:
    """The reports of setup, call and teardown that stand for all the trials."""
    try:
        trials = Trials(*marker.args, **marker.kwargs)
    except (InputError, TypeError) as error:
        cause = error if isinstance(error, InputError) else "its arguments do not fit."
        message = f"The howsure marker cannot be used: {cause} {_USAGE}"
        return [_report(item, "setup", message), _teardown(item, nextitem)]
    own_properties, seconds = list(item.user_properties), 0.0
    causes: Counter[str] = Counter()
    examples: dict[str, pytest.TestReport] = {}
    while True:
        item.user_properties[:] = own_properties
        reports = _trial(item)
        failure = next((each for each in reports if each.failed), None)
        if not failure and any(each.skipped for each in reports):
            return [*reports[:-1], _teardown(item, nextitem)]
        seconds += sum(each.duration for each in reports)
        trials.add(failure is None)
        if failure:
            causes[cause := _cause(failure)] += 1
            examples.setdefault(cause, failure)
        if trials.is_over():
            break

    result = trials.result()
    item.user_properties.append((property_name, _summary(trials, result.verdict)))
    explanation = None if result.passed else _explanation(trials, result, causes, examples)
    call = _report(item, "call", explanation)
    call.duration = seconds
    if causes and not result.passed:
        call.sections = examples[causes.most_common(1)[0][0]].sections
    return [_report(item, "setup", None), call, _teardown(item, nextitem)]


def _trial(item: pytest.Item) -> list[pytest.TestReport]:
    """Set up, call and tear down once. Wider fixtures stay, as between two tests of a module."""
    item._report_sections.clear()
    if isinstance(item, pytest.Function) and item.cls:
        # A method gets a new `self`, as it would in a test of its own.
        vars(item).pop("_instance", None)
        vars(item).pop("_obj", None)
    return runtestprotocol(item, log=False, nextitem=cast("Any", item.parent))


def _teardown(item: pytest.Item, nextitem: pytest.Item | None) -> pytest.TestReport:
    """Now the wider fixtures go, if the next test does not need them."""
    finish = partial(item.session._setupstate.teardown_exact, nextitem)
    call = pytest.CallInfo.from_call(
        finish, "teardown", reraise=(pytest.exit.Exception, KeyboardInterrupt)
    )
    return pytest.TestReport.from_item_and_call(item, call)


def _report(
    item: pytest.Item, when: Literal["setup", "call"], failure: str | None
) -> pytest.TestReport:
    outcome: Literal["passed", "failed"] = "passed" if failure is None else "failed"
    keywords: dict[str, Literal[1]] = dict.fromkeys(item.keywords, 1)
    fields = item.nodeid, item.location, keywords, outcome, failure, when
    return pytest.TestReport(*fields, user_properties=item.user_properties)


def _cause(failure: pytest.TestReport) -> str:
    """Failures are alike if they are one kind of error in one place, whatever the values."""
    crash = getattr(failure.longrepr, "reprcrash", None)
    if crash is None:
        return str(failure.longrepr)
    return f"{crash.path}:{crash.lineno}: {re.split(r'[: ]', crash.message)[0]}"


def _summary(trials: Trials, verdict: str) -> str:
    size = len(trials.outcomes)
    passed = f"{trials.passes:,} of {size:,} passed ({rate(trials.passes / size)})"
    return f"{passed}; {trials.rule.claim} is {verdict}"


def _explanation(
    trials: Trials, result: Monitoring, causes: Counter[str], examples: dict[str, pytest.TestReport]
) -> str:
    parts = [_summary(trials, result.verdict), result.to_text(brief=True)]
    if result.stopped_at is None:
        parts[1] = (
            f"No run of up to {counted(trials.max_trials, 'trial')} could support the claim from "
            "here. Make the test pass more often, or raise max_trials."
        )
    for cause, times in causes.most_common(1):
        parts += [
            f"The commonest failure ({times:,} of {causes.total():,}):",
            examples[cause].longreprtext,
        ]
    return "\n\n".join(parts)
