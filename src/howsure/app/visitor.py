"""What the server holds for one open page: a thread to work on, a file, and the current answer."""

import asyncio
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from howsure.app.uploads import Upload
from howsure.results.result import Result

_T = TypeVar("_T")


class Visitor:
    def __init__(self) -> None:
        # One thread each: a slow job holds up only its own visitor, who cannot start more.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="howsure")
        self._folder = tempfile.TemporaryDirectory(prefix="howsure-", ignore_cleanup_errors=True)
        self.busy_uploading = asyncio.Lock()
        self.upload: Upload | None = None
        self.result: Result | None = None

    @property
    def folder(self) -> Path:
        return Path(self._folder.name)

    async def run(self, job: Callable[[], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._worker, job)

    def keep(self, upload: Upload | None) -> None:
        if self.upload:
            self.upload.file.path.unlink(missing_ok=True)
        self.upload = upload

    def leave(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
        self._folder.cleanup()


VISITORS: dict[str, Visitor] = {}
"""By Shiny's session id, which is a secret that only that visitor's page knows."""
