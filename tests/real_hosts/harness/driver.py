"""What the tests need of a host, and how to run one with or without a terminal."""

import json
import os
import subprocess
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path

from .dialects import Call, Json
from .isolation import PROJECT
from .model import Model
from .owner import Owner
from .terminal import Terminal
from .waiting import PATIENCE_SECONDS


class HeadlessRun:
    """A host that works through one prompt while the test plays the owner."""

    def __init__(self, model: Model, command: list[str], variables: dict[str, str], stdin: str):
        self._model = model
        with (
            tempfile.NamedTemporaryFile(delete=False) as output,
            tempfile.TemporaryFile("w+") as piped,
        ):
            piped.write(stdin)
            piped.seek(0)
            self._output = Path(output.name)
            self._process = subprocess.Popen(
                command,
                cwd=PROJECT,
                env={**os.environ, "PWD": str(PROJECT), **variables},
                stdin=piped,
                stdout=output,
                stderr=output,
            )

    def kill(self) -> None:
        """Ends the host without giving it time for a last word."""
        self._process.kill()
        self._process.wait()

    def finish(self) -> str:
        """Waits for the host to exit by itself, and returns what it printed."""
        try:
            self._process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"the host did not end:\n{self._output.read_text()}") from None
        self._model.raise_failure()
        output = self._output.read_text()
        if not self._model.requests:
            raise AssertionError(f"the host never called the model:\n{output}")
        return output


class Host(ABC):
    # The name that `mudpuppy setup` takes.
    name: str
    # Text on the terminal which shows that the host is ready for a prompt.
    ready_text: str
    # What the host puts before the names of mudpuppy's tools.
    tool_prefix: str

    @abstractmethod
    def write_own_settings(self) -> None:
        """Writes the settings of a user who has run this host before."""

    @abstractmethod
    def command(self, model: Model) -> list[str]:
        """The command that opens the host on a terminal."""

    @abstractmethod
    def headless_arguments(self, prompt: str) -> list[str]:
        """What to add to the command so that the host does one prompt and exits."""

    @abstractmethod
    def model_variables(self, model: Model) -> dict[str, str]:
        """The environment variables that point the host at the model."""

    @abstractmethod
    def shell(self, command: str, **more: object) -> Call:
        """A call of the host's shell tool."""

    @abstractmethod
    def write(self, path: str, text: str) -> Call:
        """A call that creates a file with one line of text."""

    @abstractmethod
    def edit(self, path: str, old: str, new: str) -> Call:
        """A call that replaces one line of a file."""

    @abstractmethod
    def read(self, path: str) -> Call:
        """A call that reads a file."""

    def mudpuppy_tool(self, name: str, **arguments: object) -> Call:
        return Call(self.tool_prefix + name, arguments)

    def set_up(self, owner: Owner, *flags: str) -> None:
        """Gives the host its own settings, and then runs `mudpuppy setup` for it."""
        self.write_own_settings()
        owner.run("setup", self.name, "--yes", *flags)

    def variables(self, model: Model) -> dict[str, str]:
        proxy = {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        return proxy | self.model_variables(model)

    def start(
        self, model: Model, *flags: str, prompt: str = "Get to work.", stdin: str = ""
    ) -> HeadlessRun:
        """Starts the host without a terminal, and returns at once."""
        command = [*self.command(model), *self.headless_arguments(prompt), *flags]
        return HeadlessRun(model, command, self.variables(model), stdin)

    def open(self, model: Model, *flags: str, folder: Path = PROJECT) -> Terminal:
        """Starts the host on a terminal, and waits until it takes a prompt."""
        terminal = Terminal([*self.command(model), *flags], self.variables(model), folder)
        terminal.wait_for(self.ready_text)
        return terminal


def write_json(path: Path, value: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2) + "\n")
