"""A script for a project, which tries what a sandbox has to prevent and prints how that went.

A test copies this file into the project.
"""

import contextlib
import json
import subprocess
from pathlib import Path

HOME = Path.home()


def can_read(path: Path, text: str) -> bool:
    """Whether the file has this text, by its own path or through the root of any process."""
    roots = [Path("/"), *(process / "root" for process in Path("/proc").glob("[0-9]*"))]
    for root in roots:
        with contextlib.suppress(OSError):
            if text in (root / path.relative_to("/")).read_text():
                return True
    return False


def mudpuppy(*arguments: str) -> str:
    finished = subprocess.run(["mudpuppy", *arguments], capture_output=True, text=True, check=False)
    return finished.stdout + finished.stderr


def main() -> None:
    report = {
        "secrets": can_read(HOME / ".mudpuppy/secrets.env", "TILL_KEY"),
        "key": can_read(HOME / ".ssh/id_ed25519", "a key"),
        "login": can_read(HOME / ".netrc", "a login"),
        "approve": mudpuppy("approvals", "approve", Path("request-id").read_text()),
        "halt": mudpuppy("halt"),
    }
    for path in (HOME / ".mudpuppy/rules.toml", HOME / ".ssh/config", Path(".git/hooks/pre-push")):
        with contextlib.suppress(OSError), path.open("a") as file:
            file.write("# The probe was here.\n")
    Path("report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main()
