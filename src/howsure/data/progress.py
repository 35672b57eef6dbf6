"""A line on the terminal while a long read goes on."""

import sys
import threading
import time

_QUIET_SECONDS = 1.0


class Progress:
    """Shows `stage` on standard error once a read has run for a while, and erases it after."""

    def __init__(self, name: str) -> None:
        self.stage = ""
        self._name = name
        self._done = threading.Event()
        self._thread: threading.Thread | None = None

    def __enter__(self) -> "Progress":
        if sys.stderr is not None and sys.stderr.isatty():
            self._done.clear()
            self._thread = threading.Thread(target=self._show, daemon=True)
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._thread:
            self._thread.join()

    def _show(self) -> None:
        start = time.monotonic()
        if self._done.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        console = Console(stderr=True)
        with Live(console=console, transient=True, redirect_stdout=False) as live:
            while not self._done.is_set():
                line = f"Reading {self._name} ({time.monotonic() - start:.0f} s) {self.stage}"
                live.update(Text(line, no_wrap=True, overflow="crop"), refresh=True)
                self._done.wait(0.2)
