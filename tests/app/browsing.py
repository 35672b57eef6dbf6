"""Starting the app, and using a page as a visitor would."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from howsure.app.pages import page_named

BLANK = "?page={}&v=2".format


@contextmanager
def started(folder, port=0):
    """The app as users start it: its address and its process."""
    command = [sys.executable, "-m", "howsure", "app", "--port", str(port), "--no-browser"]
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0], server
        finally:
            server.kill()


def headline(result):
    return page_named(result.call.name).spelled(result.view().headline.text)


def shows(page, selector, text):
    page.locator(f"main:not(.waiting) {selector}").filter(has_text=text).first.wait_for()
    return True


def answers(page, result):
    return shows(page, "#answer .hs-headline", headline(result))


def fill(page, **texts):
    for key, text in texts.items():
        page.fill(f"#{key}", text)


def pick(page, **columns):
    for option, column in columns.items():
        page.select_option(f"#pick_{option}", column)


def go(page, label):
    page.get_by_role("link", name=label, exact=True).click()


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def unfold(page, title):
    page.locator("details:not([open]) > summary", has_text=title).click()


def download(page, label):
    with page.expect_download() as begun:
        press(page, label)
    return Path(begun.value.path()).read_bytes()


def upload(page, name, contents, into="#file"):
    buffer = contents.encode() if isinstance(contents, str) else contents
    page.set_input_files(into, {"name": name, "mimeType": "text/plain", "buffer": buffer})
    page.locator(".files li", has_text=name).wait_for()
