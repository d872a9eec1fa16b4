"""A program on a terminal, which a test can type into and read. The terminal is tmux."""

import itertools
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .isolation import PROJECT
from .waiting import wait_for

# All terminals are sessions of one server, so that a console can switch to an agent's.
TMUX = ["tmux", "-u", "-S", "/tmp/terminals", "-f", "/dev/null"]

_numbers = itertools.count()


class Terminal:
    """Starts the command in a project. It ends with the test's sandbox at the latest."""

    def __init__(
        self, command: list[str], variables: Mapping[str, str] | None = None, folder: Path = PROJECT
    ) -> None:
        self._session = f"{folder.name}-{next(_numbers)}"
        session = ["new-session", "-d", "-s", self._session, "-x", "160", "-y", "60"]
        for name, value in (variables or {}).items():
            session += ["-e", f"{name}={value}"]
        keep_last_screen = ["set-option", "-g", "remain-on-exit", "on"]
        start = ["start-server", ";", *keep_last_screen, ";", *session, "-c", str(folder)]
        subprocess.run([*TMUX, *start, *command], check=True)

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
        self._tmux("kill-session")

    def _wait(self, text: str, *, is_shown: bool) -> None:
        what = f"{text!r} to {'show' if is_shown else 'go'}"
        try:
            wait_for(what, lambda: (text in self.screen()) == is_shown)
        except AssertionError as failure:
            failure.add_note(f"The screen:\n{self.screen().rstrip()}")
            raise

    def _tmux(self, command: str, *arguments: str) -> str:
        target = ["-t", f"={self._session}:"]
        return subprocess.check_output([*TMUX, command, *target, *arguments], text=True)
