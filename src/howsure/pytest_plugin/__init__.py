"""A pytest marker for tests that are random by nature.

pytest loads this at every start, so it imports nothing heavy until a marked test runs.
"""

# Older versions of pytest lack some of the names in the annotations.
from __future__ import annotations

import pytest

PROPERTY = "howsure"
"""The name under which a marked test's report, and its JUnit record, carry its rate."""


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "howsure(claim, tau=0.95, prior=None, max_trials=200): rerun the test until the claim "
        'about its pass rate, such as "p > 90%", is settled. It passes only if supported.',
    )


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    if (marker := item.get_closest_marker("howsure")) is None:
        return None
    from howsure.pytest_plugin.rerun import run_until_settled

    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in run_until_settled(item, nextitem, marker, PROPERTY):
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    lines = sorted(
        f"{report.nodeid}: {value}"
        for outcome in ("passed", "failed")
        for report in terminalreporter.stats.get(outcome, [])
        for name, value in getattr(report, "user_properties", ())
        if name == PROPERTY
    )
    if lines:
        terminalreporter.section("howsure")
        for line in lines:
            terminalreporter.line(line)
