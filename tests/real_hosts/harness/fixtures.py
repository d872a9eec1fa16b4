"""The payloads in tests/fixtures/hosts, which the offline tests replay."""

import json
import os
from dataclasses import asdict

from .dialects import Json
from .isolation import FIXTURES
from .recorder import HookRun

# These are set by the harness or by a shell, and say nothing about the host.
_NOT_FROM_HOST = {"PWD", "OLDPWD", "SHLVL", "_"}


def check_or_update(host: str, runs: list[HookRun], given: set[str]) -> None:
    """Fails if a kept call has other fields than the host sends now.

    With UPDATE_FIXTURES set, keeps these runs instead. `given` names the environment variables
    that the host was started with, which are left out.
    """
    path = FIXTURES / f"{host}.jsonl"
    if os.environ.get("UPDATE_FIXTURES"):
        path.write_text("".join(json.dumps(_as_fixture(run, given)) + "\n" for run in runs))
        return
    sent = {_shape(run.payload) for run in runs}
    for line in path.read_text().splitlines():
        payload = json.loads(line)["payload"]
        if "tool_name" in payload and _shape(payload) not in sent:
            raise AssertionError(f"{host} no longer sends {_shape(payload)}; set UPDATE_FIXTURES=1")


def _as_fixture(run: HookRun, given: set[str]) -> Json:
    from_host = run.environment.keys() - given - _NOT_FROM_HOST
    # These lead back to the host's process, which is gone when the payload is replayed.
    names = sorted(name for name in from_host if not name.endswith(("_SOCKET", "_TOKEN")))
    return asdict(HookRun(run.payload, {name: run.environment[name] for name in names}))


def _shape(payload: Json) -> tuple[str, ...]:
    """The event, the tool, and the names of all fields and arguments."""
    names = sorted([*payload, *payload.get("tool_input", [])])
    return (payload["hook_event_name"], payload.get("tool_name", ""), *names)
