"""A program on a terminal, which a test can type into and read. The terminal is tmux."""

import itertools
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .isolation import PROJECT
from .waiting import wait_for

_numbers = itertools.count()


class Terminal:
    """Starts the command in a project. It ends with the test's sandbox at the latest."""

    def __init__(
        self, command: list[str], variables: Mapping[str, str] | None = None, folder: Path = PROJECT
    ) -> None:
        # A tmux server takes its environment from its first client, so each terminal has its own.
        self.socket = f"/tmp/terminal-{next(_numbers)}"
        self._environment = {**os.environ, **(variables or {})}
        keep_last_screen = ["set-option", "-g", "remain-on-exit", "on"]
        session = ["new-session", "-d", "-x", "160", "-y", "60", "-c", str(folder), *command]
        self._tmux("start-server", ";", *keep_last_screen, ";", *session)

    def screen(self) -> str:
        return self._tmux("capture-pane", "-p", "-J")

    def wait_for(self, text: str) -> None:
        self._wait(text, is_shown=True)

    def wait_until_gone(self, text: str) -> None:
        self._wait(text, is_shown=False)

    def press(self, *keys: str) -> None:
        """Presses keys by tmux's names for them, such as `Enter`, `Down` or `C-c`."""
        self._tmux("send-keys", *keys)

    def type(self, text: str) -> None:
        self._tmux("send-keys", "-l", "--", text)

    def submit(self, line: str) -> None:
        """Types a line, and presses Enter once it shows. Sooner, a host takes both for a paste."""
        self.type(line)
        self.wait_for(line)
        self.press("Enter")

    def wait_for_exit(self) -> None:
        wait_for("the program to exit", lambda: "1" in self._tmux("display", "-p", "#{pane_dead}"))

    def close(self) -> None:
        """Hangs up on the program, as closing a terminal's window does."""
        self._tmux("kill-server")

    def _wait(self, text: str, *, is_shown: bool) -> None:
        what = f"{text!r} to {'show' if is_shown else 'go'}"
        try:
            wait_for(what, lambda: (text in self.screen()) == is_shown)
        except AssertionError as failure:
            failure.add_note(f"The screen:\n{self.screen().rstrip()}")
            raise

    def _tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-S", self.socket, *arguments]
        return subprocess.check_output(command, env=self._environment, text=True)
