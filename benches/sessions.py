#!/usr/bin/env python3
"""Times the console, the audit search and the hooks with 500,000 calls in 5,000 sessions on record.

cargo build --release && python3 benches/sessions.py target/release/mudpuppy
"""

import json
import os
import subprocess
import sys
import uuid
from collections.abc import Callable
from functools import partial

from harness import Agent, Console, Home, report, timed
from timelines import timeline_home

OPEN_SESSIONS = 8
CALLS_IN_OPEN_SESSION = 250
WAITING = 30


def series(act: Callable[[], object], runs: int) -> list[float]:
    """The first run warms the caches, and does not count."""
    return [timed(act) for _ in range(runs + 1)][1:]


def send(home: Home, session: int, event: str, call_id: str) -> bytes:
    payload = {
        "hook_event_name": event,
        "session_id": f"open-{session}",
        "cwd": home.folder.name + "/shop",
        "tool_name": "Bash",
        "tool_input": {"command": "rg -n 'fn total' src"},
        "tool_use_id": call_id,
    }
    hook = [home.binary, "hook", "--host", "claude"]
    text = json.dumps(payload).encode()
    return subprocess.check_output(hook, env=home.env, input=text, close_fds=False)


def hooks(home: Home) -> None:
    """This also leaves some sessions at work, for the console to show."""
    os.makedirs(home.folder.name + "/shop/.git")
    query = ["/usr/bin/sqlite3", home.root + "/data/mudpuppy.db", "SELECT seq FROM audit_head"]
    verdicts, results, floors = [], [], []
    with Agent(home):
        for number in range(OPEN_SESSIONS * CALLS_IN_OPEN_SESSION):
            session = number % OPEN_SESSIONS
            call_id = str(uuid.uuid4())
            verdicts.append(timed(partial(send, home, session, "PreToolUse", call_id)))
            results.append(timed(partial(send, home, session, "PostToolUse", call_id)))
            floors.append(
                timed(partial(subprocess.check_output, query, env=home.env, close_fds=False))
            )
    calls = json.loads(home.run("sessions", "show", "open-0", "--json"))["calls"]
    assert [call["outcome"] for call in calls] == ["ok"] * CALLS_IN_OPEN_SESSION
    report("Hook before a call", verdicts)
    report("Hook after a call", results)
    report("  floor: one sqlite3 query", floors)


def searches(home: Home) -> None:
    sessions = json.loads(home.run("sessions", "list", "--all", "--json"))
    for flags in [
        "--project shop --since 7d",
        "--project shop --since 7d --failed",
        "--since 200d --until 199d",
        "--session " + sessions[len(sessions) // 2]["id"][:16],
        "--project lab --failed -n 50",
        "--effect destructive -n 50",
        "--project lab --effect destructive",
        "--project lab --failed",
    ]:
        search = partial(home.run, "audit", "search", *flags.split())
        lines = search().count(b"\n")
        assert lines > 0, flags
        report(f"audit search {flags}", series(search, 20), f"{lines} lines")
    report("sessions list", series(partial(home.run, "sessions", "list"), 20))
    report("status --short", series(partial(home.run, "status", "--short"), 20))


def first_frame(home: Home) -> float:
    consoles = []
    millis: float = timed(lambda: consoles.append(Console(home)))
    with consoles[0] as console:
        console.rest(0.3)
    return millis


def keys(home: Home) -> None:
    with Agent(home) as agent:
        for number in range(WAITING):
            agent.call("approval_request", summary=f"May I tidy shelf {number}?")
    report("First frame", [first_frame(home) for _ in range(20)])
    with Console(home) as console:
        console.rest(1)
        for what, opening, moves in [
            ("inbox", b"1", b"j" * 25 + b"k" * 25),
            ("recent sessions", b"6", b"j" * 5 + b"k" * 5),
            ("all sessions", b"]", b"j" * 25 + b"k" * 25),
            ("audit pane", b"L", b"k" * 25 + b"j" * 25),
        ]:
            console.press(opening)
            console.rest(1)
            presses = (moves * 20)[:200]
            report(f"Key to frame, {what}", [console.press(bytes([key])) for key in presses])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    heavy_home = timeline_home(os.path.abspath(sys.argv[1]))
    hooks(heavy_home)
    searches(heavy_home)
    keys(heavy_home)
