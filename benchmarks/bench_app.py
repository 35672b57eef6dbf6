"""The app on loopback, in Chromium: the wait after a change, and many visitors at once."""

import contextlib
import shutil
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import heading, row

import howsure as hs

VISITORS = 20
FRAUD = "?v=2&count=7&size=400&claim=p<2%25&tau=90&prior_kind=text&prior_text=beta(3,97)"

# Both apps would wait 250 ms for more typing; a change event skips that, so only work is timed.
CHANGE = """async (value) => {
    const chart = () => document.querySelector("#main_chart img"), old = chart().src;
    const input = document.getElementById("count"), start = performance.now();
    input.value = value;
    input.dispatchEvent(new Event("change", {bubbles: true}));
    await new Promise((done) => new MutationObserver(() => chart() && chart().src !== old && done())
        .observe(document.body, {subtree: true, childList: true, attributes: true}));
    await chart().decode();
    return (performance.now() - start) / 1000;
}"""


@contextlib.contextmanager
def served(target):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        command = [
            sys.executable,
            "-m",
            "uvicorn",
            target,
            "--fd",
            str(listening.fileno()),
            "--log-level",
            "error",
        ]
        with subprocess.Popen(
            command, cwd=Path(__file__).parent, pass_fds=[listening.fileno()]
        ) as server:
            try:
                yield f"http://127.0.0.1:{listening.getsockname()[1]}/"
            finally:
                server.terminate()


def opened(browser, address):
    page = browser.new_context().new_page()
    page.goto(address)
    page.wait_for_selector("#main_chart img", timeout=60_000)
    return page


def sentence(events):
    return hs.decide((events, 400), "p < 2%", prior="beta(3, 97)", tau=0.9).view().headline.text


def main():
    heading("The app")
    with (
        served("howsure.app:app") as ours,
        served("bare_app:app") as bare,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        pages, waits = [opened(browser, ours + FRAUD), opened(browser, bare)], ([], [])
        for events in range(8, 29):
            for page, times in zip(pages, waits, strict=True):
                time.sleep(0.4)
                times.append(page.evaluate(CHANGE, str(events)))
            assert pages[0].inner_text("#answer .hs-headline") == sentence(events)
        row(
            "a changed input to the new sentence and chart",
            statistics.median(waits[0]),
            "bare Shiny, one plot",
            statistics.median(waits[1]),
        )

        crowd = [opened(browser, ours + FRAUD) for _ in range(VISITORS)]
        wanted = [sentence(10 + number) for number in range(VISITORS)]
        start = time.perf_counter()
        for number, page in enumerate(crowd):
            page.evaluate(f"value => {{ window.waited = ({CHANGE})(value); }}", str(10 + number))
        waited = [page.evaluate("window.waited") for page in crowd]
        took = time.perf_counter() - start
        right = sum(
            page.inner_text("#answer .hs-headline") == want
            for page, want in zip(crowd, wanted, strict=True)
        )
        print(
            f"\n{VISITORS} visitors at once: {right} answers right, all in {took:.1f} s; median "
            f"wait {statistics.median(waited):.1f} s."
        )
        assert right == VISITORS


if __name__ == "__main__":
    main()
