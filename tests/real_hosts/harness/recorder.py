"""Records what a host really sends to the hook."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .dialects import Json
from .isolation import BUILT_PROGRAM, INSTALLED_PROGRAM

_FOLDER = Path("/tmp/hook-runs")
_SET_ASIDE = INSTALLED_PROGRAM.with_name("set-aside")

# The script ends in exec, so that the hook keeps its parent and gets the host's signals.
_SCRIPT = f"""#!/bin/sh
[ "$1" = hook ] || exec {BUILT_PROGRAM} "$@"
run={_FOLDER}/$(date +%s%N)-$$
env -0 > "$run.env"
cat > "$run.part"
mv "$run.part" "$run.json"
exec {BUILT_PROGRAM} "$@" < "$run.json"
"""


@dataclass(frozen=True)
class HookRun:
    payload: Json
    environment: dict[str, str]


class Recorder:
    """Inside a `with` block, stands in for the installed binary and passes each call on to it.

    Run setup and doctor outside the block, since they look at which binary they are.
    """

    def __enter__(self) -> Self:
        _FOLDER.mkdir(exist_ok=True)
        INSTALLED_PROGRAM.rename(_SET_ASIDE)
        INSTALLED_PROGRAM.write_text(_SCRIPT)
        INSTALLED_PROGRAM.chmod(0o755)
        return self

    def __exit__(self, *_: object) -> None:
        _SET_ASIDE.rename(INSTALLED_PROGRAM)

    def runs(self, event: str | None = None) -> list[HookRun]:
        """The runs of the hook so far, oldest first: all, or those for one event."""
        runs = [_read_run(path) for path in sorted(_FOLDER.glob("*.json"))]
        return [run for run in runs if event in (None, run.payload.get("hook_event_name"))]


def _read_run(path: Path) -> HookRun:
    entries = path.with_suffix(".env").read_text().rstrip("\0").split("\0")
    environment = dict(entry.split("=", 1) for entry in entries)
    return HookRun(json.loads(path.read_text()), environment)
