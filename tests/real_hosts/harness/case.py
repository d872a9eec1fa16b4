"""The base class of every test in this suite."""

import shutil
import subprocess
import unittest
from pathlib import Path

from . import isolation
from .isolation import BUILT_PROGRAM, INSTALLED_PROGRAM, PROJECT
from .owner import Owner

_TEST_TIMEOUT_SECONDS = 600


class IsolatedTest(unittest.TestCase):
    """Runs each test in a sandbox of its own, with a git project and a new mudpuppy home."""

    owner: Owner

    def run(self, result: unittest.TestResult | None = None) -> unittest.TestResult | None:
        if isolation.is_inside():
            return super().run(result)
        # Outside, nothing of the test may run, not even its setUp.
        return _StandIn(self.id()).run(result)

    def setUp(self) -> None:
        shutil.copy(BUILT_PROGRAM, INSTALLED_PROGRAM)
        create_project(PROJECT)
        self.owner = Owner()
        self.owner.run("init", "--presence", "off")


class _StandIn(unittest.TestCase):
    """Runs a test in a sandbox, and reports the result under that test's name."""

    def __init__(self, test_id: str) -> None:
        super().__init__()
        self._test_id = test_id

    def __str__(self) -> str:
        return self._test_id

    def runTest(self) -> None:
        command = ["python3", "-B", "-m", "unittest", self._test_id]
        finished = isolation.run_inside(command, _TEST_TIMEOUT_SECONDS)
        print(finished.stdout, end="")
        if finished.returncode != 0:
            self.fail(f"in the sandbox:\n{finished.stderr}")


def create_project(folder: Path, branch: str = "main") -> None:
    folder.mkdir()
    (folder / "README.md").write_text(f"A {folder.name}.\n")
    git = ["git", "-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    commit = ["commit", "-m", f"Open the {folder.name}"]
    for arguments in (["init", "-b", branch], ["add", "."], commit):
        subprocess.run([*git, *arguments], cwd=folder, check=True, capture_output=True)
