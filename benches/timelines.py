"""A home in which agents have made 500,000 calls in 5,000 sessions over the last year.

The database has the sessions, their calls and their prompts. The audit log has two chained lines
for nearly every call, in the form that the hook writes. Run this file to fill a home by hand:

    python3 benches/timelines.py BINARY FOLDER [SESSIONS]
"""

import hashlib
import heapq
import json
import os
import random
import shutil
import sqlite3
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from harness import Home

SESSIONS = 5_000
CALLS_PER_SESSION = 100
# This many sessions start within minutes of each other, so their lines are mixed in the log.
SESSIONS_AT_ONCE = 4
MINUTE_MS = 60_000
YEAR_MS = 365 * 24 * 60 * MINUTE_MS
# No session lasts longer than this.
SESSION_MS = CALLS_PER_SESSION * MINUTE_MS

HOSTS = ["claude", "codex", "gemini", "opencode"]
# The first project is the busiest, and each one after it has less work.
PROJECTS = ["shop", "ledger", "blog", "infra", "atlas", "mailer", "parser", "kiosk", "notes", "lab"]
PROJECTS_FOLDER = "/home/ada/src"


@dataclass(frozen=True)
class Command:
    text: str
    effect: str
    description: str
    # How often it is run, compared with the others.
    weight: int
    failure_rate: float


COMMANDS = [
    Command("rg -n 'fn total' src/area{n}", "read", "Searches the project", 400, 0.02),
    Command("git diff HEAD~1 -- src/area{n}", "read", "Shows changes", 200, 0.0),
    Command("gh pr view {n}", "inspect", "Shows a pull request", 40, 0.02),
    Command("npm test -- area{n}", "routine", "Runs the project's tests", 220, 0.15),
    Command("git commit -am 'Tidy area {n}'", "routine", "Commits", 100, 0.02),
    Command("./scripts/seed {n}", "unknown", "Runs a script", 30, 0.1),
    Command("git push origin area{n}", "outward", "Pushes to a remote", 9, 0.05),
    Command("git reset --hard HEAD~{n}", "destructive", "Discards changes", 1, 0.0),
]


@dataclass(frozen=True)
class Session:
    number: int
    id: str
    host: str
    project: str
    started_at: int


@dataclass(frozen=True)
class Call:
    session: Session
    at: int
    command: Command
    text: str
    duration_ms: int
    # None if the host never reported the end.
    outcome: str | None

    @property
    def decided_by(self) -> str:
        return "policy" if self.command.effect in ("read", "inspect", "routine") else "host"

    @property
    def exit_code(self) -> int | None:
        return 1 if self.outcome == "failed" else None


class AuditChain:
    """Carries the chain on, and closes each file when it is full, as docs/audit.md describes it."""

    def __init__(self, database: sqlite3.Connection, root: str) -> None:
        self.database = database
        self.path = f"{root}/data/audit.log"
        self.lines: list[bytes] = []
        self.length = os.path.getsize(self.path) if os.path.exists(self.path) else 0
        head = database.execute("SELECT seq, hash, appended, file_limit FROM audit_head").fetchone()
        self.seq: int = head[0]
        self.hash: str = head[1]
        self.last_line: str = head[2]
        self.file_limit: int = head[3]

    def append(self, fields: dict[str, object]) -> None:
        """`fields` has all of a line but its place in the chain."""
        if self.length >= self.file_limit:
            self.close_file(fields["timestamp"])
        self.seq += 1
        link = {"seq": self.seq, "prev": self.hash}
        hashed = json.dumps(fields | link, separators=(",", ":")).removesuffix("}")
        self.hash = hashlib.sha256(hashed.encode()).hexdigest()
        self.last_line = f'{hashed},"hash":"{self.hash}"}}'
        self.lines.append(self.last_line.encode() + b"\n")
        self.length += len(self.lines[-1])

    def close_file(self, timestamp: object) -> None:
        self.write_lines()
        name = f"audit-{self.seq:010}-{time.strftime('%Y%m%d')}.log"
        os.rename(self.path, os.path.join(os.path.dirname(self.path), name))
        self.database.execute("INSERT INTO audit_files (name, is_rotated) VALUES (?, 0)", (name,))
        self.length = 0
        event = {"tool": "audit_file_closed", "input": {}, "output": {"closedAs": name}}
        by = {"source": "system", "durationMs": 0, "success": True, "actor": "mudpuppy"}
        self.append({"timestamp": timestamp, **event, **by})

    def write_lines(self) -> None:
        with open(self.path, "ab") as log:
            log.writelines(self.lines)
        self.lines.clear()

    def finish(self) -> None:
        self.write_lines()
        self.database.execute(
            "UPDATE audit_head SET seq = ?, hash = ?, appended = ?",
            (self.seq, self.hash, self.last_line),
        )


def timeline_home(binary: str, session_count: int = SESSIONS) -> Home:
    """The home is built anew each time, so that its last calls are those of the last hours."""
    home = Home(binary)
    fill(home.root, session_count)
    # This removes nothing. It compresses the closed files, as the background task would have.
    home.run("prune", "--before", "10y", "--yes")
    # Hooks index the log as they write it. These lines went past them, so one search catches up.
    home.run("audit", "search", "--since", "1s")
    os.sync()
    return home


def fill(root: str, session_count: int) -> None:
    """Adds the sessions and all their records to the home at `root`, which has none yet."""
    chance = random.Random(1)
    with closing(sqlite3.connect(f"{root}/data/mudpuppy.db")) as database, database:
        chain = AuditChain(database, root)
        call_count = 0
        for sessions in session_groups(chance, session_count):
            for session in sessions:
                store_session(database, session)
            timelines = [list(calls_of(chance, session)) for session in sessions]
            lines: list[tuple[int, Session, dict[str, object]]] = []
            for call in heapq.merge(*timelines, key=lambda call: call.at):
                call_count += 1
                store_call(database, call_count, call)
                lines.extend(audit_lines(call_count, call))
            for _, session, fields in sorted(lines, key=lambda line: line[0]):
                chain.append(fields | {"actor": f"agent:{session.host}", "session": session.id})
        chain.finish()


def session_groups(chance: random.Random, session_count: int) -> Iterator[list[Session]]:
    """Yields the sessions that are at work together, spread evenly over the year."""
    last_start = int(time.time() * 1000) - SESSION_MS - SESSIONS_AT_ONCE * MINUTE_MS
    weights = [1 / rank for rank in range(1, len(PROJECTS) + 1)]
    for first in range(0, session_count, SESSIONS_AT_ONCE):
        numbers = range(first + 1, min(first + SESSIONS_AT_ONCE, session_count) + 1)
        start = last_start - YEAR_MS * (session_count - numbers[-1]) // session_count
        group = []
        for offset, number in enumerate(numbers):
            host = chance.choice(HOSTS)
            session_id = f"{host}:{uuid.UUID(int=chance.getrandbits(128), version=4)}"
            project = f"{PROJECTS_FOLDER}/{chance.choices(PROJECTS, weights)[0]}"
            group.append(Session(number, session_id, host, project, start + offset * MINUTE_MS))
        yield group


def calls_of(chance: random.Random, session: Session) -> Iterator[Call]:
    at = session.started_at
    weights = [command.weight for command in COMMANDS]
    for command in chance.choices(COMMANDS, weights, k=CALLS_PER_SESSION):
        duration_ms = chance.randint(20, 20_000)
        outcome: str | None = "failed" if chance.random() < command.failure_rate else "ok"
        if chance.random() < 0.005:
            outcome = None
        text = command.text.format(n=chance.randint(1, 999))
        yield Call(session, at, command, text, duration_ms, outcome)
        at += duration_ms + chance.randint(500, 30_000)


def store_session(database: sqlite3.Connection, session: Session) -> None:
    ended_at = session.started_at + SESSION_MS
    database.execute(
        """INSERT INTO agent_sessions
               (number, id, host, folder, project, branch, started_at, last_seen_at, ended_at)
           VALUES (:number, :id, :host, :project, :project, 'main', :started_at, :end, :end)""",
        vars(session) | {"end": ended_at},
    )
    database.execute(
        "INSERT INTO session_prompts (session, at, text, is_typed) VALUES (?, ?, ?, 1)",
        (session.number, session.started_at, f"Fix the rounding in area {session.number}"),
    )


def store_call(database: sqlite3.Connection, number: int, call: Call) -> None:
    database.execute(
        """INSERT INTO calls (number, session, at, tool, summary, effect, decision, decided_by,
                              decided_at, left_to_host, outcome, exit_code, duration_ms)
           VALUES (?, ?, ?, 'Bash', ?, ?, 'allow', ?, ?, 0, ?, ?, ?)""",
        (
            number,
            call.session.number,
            call.at,
            call.text,
            call.command.effect,
            call.decided_by,
            call.at,
            call.outcome,
            call.exit_code,
            call.duration_ms if call.outcome else None,
        ),
    )


def audit_lines(number: int, call: Call) -> Iterator[tuple[int, Session, dict[str, object]]]:
    """Yields the time, the session and the leading fields of each line about a call."""
    session = call.session
    about = {
        "tool": "Bash",
        "call": call.text,
        "effect": call.command.effect,
        "callNumber": number,
        "project": session.project,
    }
    place = {"host": session.host, "cwd": session.project, "description": call.command.description}
    decision = {"decision": "allow", "by": call.decided_by, "reason": call.command.description}
    start: dict[str, object] = {
        "timestamp": call.at,
        "tool": "tool_call",
        "input": place | about,
        "output": decision,
        "source": "hook",
        "durationMs": 2,
        "success": True,
    }
    yield call.at, session, start
    if call.outcome is None:
        return

    ended_at = call.at + call.duration_ms
    end = start | {
        "timestamp": ended_at,
        "tool": "tool_result",
        "input": about,
        "output": {"outcome": call.outcome},
        "durationMs": call.duration_ms,
    }
    if call.exit_code is not None:
        end["output"] = {"outcome": call.outcome, "exitCode": call.exit_code}
        end["success"] = False
        end["error"] = f"exit {call.exit_code}"
    yield ended_at, session, end


def main() -> None:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    binary = os.path.abspath(sys.argv[1])
    folder = sys.argv[2]
    if os.path.exists(folder):
        sys.exit(f"{folder} exists already; name a folder for a new home")
    session_count = int(sys.argv[3]) if len(sys.argv) == 4 else SESSIONS
    home = timeline_home(binary, session_count)
    shutil.move(home.root, folder)


if __name__ == "__main__":
    main()
