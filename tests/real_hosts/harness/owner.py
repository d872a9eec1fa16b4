"""The owner at the command line: sets mudpuppy up, and answers its cards."""

import json
import subprocess
from typing import Any

from .dialects import Json
from .isolation import INSTALLED_PROGRAM, PROJECT
from .terminal import Terminal
from .waiting import PATIENCE_SECONDS, wait_for


class Owner:
    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Runs a mudpuppy command in the project. The command may fail."""
        return subprocess.run(
            [INSTALLED_PROGRAM, *arguments],
            cwd=PROJECT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )

    def run(self, *arguments: str) -> str:
        """Runs a mudpuppy command that has to succeed, and returns what it printed."""
        finished = self.attempt(*arguments)
        if finished.returncode != 0:
            raise AssertionError(f"{arguments} failed: {finished.stdout}{finished.stderr}")
        return finished.stdout

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def configure(self, key: str, value: str) -> None:
        self.run("config", "set", key, value)

    def open_console(self) -> Terminal:
        """Starts `mudpuppy tui`, and waits until it is drawn."""
        console = Terminal([str(INSTALLED_PROGRAM), "tui"])
        console.wait_for("Inbox")
        return console

    def session(self) -> Json:
        """The only session on record, with its calls."""
        [listed] = self.json("sessions", "list", "--all")
        session: Json = self.json("sessions", "show", listed["id"])
        return session

    def wait_for_state(self, state: str) -> Json:
        """Waits until the only session is in this state, and returns it."""

        def states() -> list[str]:
            return [each["state"] for each in self.json("sessions", "list", "--all")]

        wait_for(f"the session to be {state}", lambda: states() == [state])
        return self.session()

    def cards(self) -> list[Json]:
        """The requests that wait for a decision."""
        cards: list[Json] = self.json("approvals", "list")
        return cards

    def wait_for_card(self, text: str) -> Json:
        """Waits for a request whose summary has this text."""

        def find() -> Json | None:
            return next((card for card in self.cards() if text in card["summary"]), None)

        return wait_for(f"a card about {text!r}", find)

    def wait_for_no_cards(self) -> None:
        wait_for("every card to close", lambda: not self.cards())

    def approve(self, text: str) -> Json:
        """Waits for the card whose summary has this text, approves it and returns it."""
        card = self.wait_for_card(text)
        self.run("approvals", "approve", card["id"])
        return card

    def deny(self, text: str, reason: str) -> Json:
        """Waits for the card whose summary has this text, denies it and returns it."""
        card = self.wait_for_card(text)
        self.run("approvals", "deny", card["id"], "--reason", reason)
        return card
