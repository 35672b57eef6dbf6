"""A job for a worker process, which must be able to import it."""

import os
import time


def hold(size):
    held = b"1" * size if size >= 0 else int("no number")
    yield os.getpid()
    time.sleep(30)
    yield len(held)
