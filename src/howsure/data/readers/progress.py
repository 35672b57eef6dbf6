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
        from rich.control import Control
        from rich.segment import ControlType
        from rich.text import Text

        # Rich's Live hides the cursor, and would leave it hidden after Ctrl-C.
        console = Console(stderr=True)
        erase = Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2))
        while not self._done.is_set() and not console.is_dumb_terminal:
            line = Text(f"Reading {self._name} ({time.monotonic() - start:.0f} s) {self.stage}")
            line.truncate(console.width - 1)
            console.print(line, end="")
            self._done.wait(0.2)
            console.control(erase)
