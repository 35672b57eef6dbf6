"""Work for visitors, done in other processes, since only a process can be stopped midway."""

import asyncio
import multiprocessing
import os
import signal
import tempfile
import threading
import time
import traceback
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

import psutil

from howsure.errors import InputError

MAX_SECONDS = 60
MAX_MEMORY = 2 * 10**9
MAX_WORKERS = 8
_GRACE_SECONDS = 1
"""How long an unwanted job may take to finish, which spares starting a new worker."""

_T = TypeVar("_T")
Job: TypeAlias = Callable[[], Iterator[_T]]

_FORKS = "forkserver" in multiprocessing.get_all_start_methods()
_CONTEXT: Any = multiprocessing.get_context("forkserver" if _FORKS else "spawn")
_CONTEXT.set_forkserver_preload(["howsure.app"])
_WATCHERS = ThreadPoolExecutor(MAX_WORKERS, thread_name_prefix="howsure")
_IDLE: list["_Worker"] = []


class StoppedError(InputError):
    """A job that passed a limit, or failed, through no one field's fault."""


async def run(job: Job[_T]) -> AsyncGenerator[_T, None]:
    """What `job` yields, as it comes. Closing this stops the job."""
    loop, unwanted = asyncio.get_running_loop(), threading.Event()
    parts: asyncio.Queue[_T | None] = asyncio.Queue()

    def deliver(part: _T) -> None:
        if not unwanted.is_set():
            loop.call_soon_threadsafe(parts.put_nowait, part)

    watching = loop.run_in_executor(_WATCHERS, _watch, job, deliver, unwanted)
    watching.add_done_callback(lambda _: parts.put_nowait(None))
    try:
        while (part := await parts.get()) is not None:
            yield part
        await watching
    finally:
        unwanted.set()
        watching.cancel()


def _watch(job: Job[_T], deliver: Callable[[_T], None], unwanted: threading.Event) -> None:
    worker = _idle_worker()
    try:
        deadline = time.monotonic() + MAX_SECONDS
        worker.pipe.send(job)
        while True:
            if worker.pipe.poll(0.05):
                if (part := worker.pipe.recv()) is None:
                    break
                deliver(part)
            if unwanted.is_set():
                deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
            if time.monotonic() > deadline:
                raise _stopped(f"{MAX_SECONDS} seconds")
            if worker.memory() > MAX_MEMORY:
                raise _stopped(f"{MAX_MEMORY / 10**9:g} GB of memory")
    except (StoppedError, EOFError, OSError, psutil.Error) as error:
        worker.kill()
        if isinstance(error, StoppedError):
            raise
        raise StoppedError("Something went wrong in howsure. The server's log says what.") from None
    # Memory that one job left behind would count against the next.
    if worker.memory() > MAX_MEMORY / 4:
        worker.kill()
    else:
        _IDLE.append(worker)


def warm_up() -> None:
    """Start a worker, so that the first visitor does not wait for its imports."""
    _WATCHERS.submit(lambda: _IDLE.append(_Worker()))


def _idle_worker() -> "_Worker":
    with suppress(IndexError):
        while not (worker := _IDLE.pop()).process.is_alive():
            worker.kill()
        return worker
    return _Worker()


def _stopped(limit: str) -> StoppedError:
    return StoppedError(
        f"This needs over {limit}, the most that the app allows. Ask a smaller question, or use "
        "the command line."
    )


class _Worker:
    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="howsure-", ignore_cleanup_errors=True)
        self.pipe, theirs = _CONTEXT.Pipe()
        self.process = _CONTEXT.Process(target=_work, args=(theirs, self.folder.name), daemon=True)
        self.process.start()
        theirs.close()

    def memory(self) -> int:
        return psutil.Process(self.process.pid).memory_info().rss

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()
        self.folder.cleanup()


def _work(pipe: Any, folder: str) -> None:
    # A killed worker cannot remove its temporary files, so they go where the server can.
    tempfile.tempdir = folder
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    with suppress(EOFError):
        while job := pipe.recv():
            try:
                for part in job():
                    pipe.send(part)
            except Exception:
                traceback.print_exc()
                return
            del job  # Its temporary files go with it.
            pipe.send(None)


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
