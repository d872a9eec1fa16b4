"""Waits for a condition, so that no test sleeps for a fixed time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# A host starts slowly on a busy machine. A test that passes never waits this long.
PATIENCE_SECONDS = 120
_POLL_SECONDS = 0.1


def wait_for(what: str, find: Callable[[], T | None]) -> T:
    """Returns the first true value that `find` gives, or fails with a message that names `what`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(_POLL_SECONDS)
    return found
