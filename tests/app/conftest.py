import os
import re
import shutil
import subprocess
import sys

import pytest

# The app as users start it, except that a plan for the claim "p < 13%" never finishes.
PROGRAM = """
import threading, howsure
from howsure.cli.main import main
plan = howsure.plan
stuck = threading.Event().wait
howsure.plan = lambda claim, **rest: stuck() if claim == "p < 13%" else plan(claim, **rest)
main()
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    command = [sys.executable, "-c", PROGRAM, "app", "--port", "0", "--no-browser"]
    environment = os.environ | {"TMPDIR": str(tmp_path_factory.mktemp("server"))}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.kill()


@pytest.fixture(scope="module")
def chromium():
    program = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        program = None
    if not program:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop('The browser tests need Chromium on the PATH, and: make test EXTRAS="dev heavy"')
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(chromium, address):
    """Opens a page as a new visitor. It may not throw, or ask any other host for anything."""
    faults, contexts = [], []

    def open_page(query="", **options):
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda request: (
                request.url.startswith((address, "data:")) or faults.append(request.url)
            ),
        )
        page.goto(address + query.removeprefix(address))
        page.wait_for_selector("#answer .hs-headline")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
