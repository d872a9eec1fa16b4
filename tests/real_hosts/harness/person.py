"""Presses keys as a person does, for the programs that ignore a key which comes too soon."""

import time
from collections.abc import Callable

from .model import Model
from .terminal import Terminal
from .waiting import wait_for

# Keys that come faster than this are taken for a paste or for a held key.
_SECONDS_BETWEEN_TRIES = 1.5


def press_until(terminal: Terminal, key: str, has_worked: Callable[[], object]) -> None:
    """Presses the key, and presses it again for as long as nothing happens."""
    next_try = time.monotonic()

    def try_again() -> bool:
        nonlocal next_try
        if has_worked():
            return True
        if time.monotonic() >= next_try:
            terminal.press(key)
            next_try = time.monotonic() + _SECONDS_BETWEEN_TRIES
        return False

    wait_for(f"{key} to work", try_again)


def send_first_prompt(terminal: Terminal, model: Model, prompt: str) -> None:
    terminal.type(prompt)
    terminal.wait_for(prompt)
    press_until(terminal, "Enter", lambda: model.requests)
