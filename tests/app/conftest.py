import os
import shutil
from importlib.util import find_spec

import pytest
from app.browsing import started

QUIET = ["--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    with started(tmp_path_factory.mktemp("server")) as (found, _):
        yield found


@pytest.fixture(scope="session")
def program():
    """Finds a program that a test needs. CI may not skip the test."""

    def find(*names, module=None):
        path = next(filter(None, map(shutil.which, names)), None)
        if not path or (module and not find_spec(module)):
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f'This needs {names[-1]} on the PATH, and: make test EXTRAS="dev heavy"')
        return path

    return find


@pytest.fixture(scope="module")
def chromium(program):
    path = program(os.environ.get("CHROMIUM", "chromium-browser"), "chromium", module="playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(chromium, address):
    """Opens a page as a new visitor. It may not throw, or ask anything of another site."""
    faults, contexts = [], []

    def open_page(query="", at=address, **options):
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", faults.append)
        ours = at, "data:", "blob:"
        page.on("request", lambda sent: sent.url.startswith(ours) or faults.append(sent.url))
        page.goto(at + query.removeprefix(at))
        page.wait_for_selector("#answer .hs-headline")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
