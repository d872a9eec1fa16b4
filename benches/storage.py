#!/usr/bin/env python3
"""Measures the space that a year of heavy use takes, and times hooks while it is pruned.

cargo build --release && python3 benches/storage.py target/release/mudpuppy [CALLS [SESSIONS]]

The program itself records a sample of ten sessions, each with 100 calls and two cards. Their rows
and audit lines are then copied over a year, with new ids and times. CALLS is a file with a JSON
object on each line, which has the `tool` and the `input` of a call in the folder /PROJECT. Without
one, or with `-`, the calls are made up.
"""

import glob
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from harness import Home, report, show, timed
from long_work import time_hooks_during
from timelines import CALLS_PER_SESSION, COMMANDS, SESSIONS, YEAR_MS, AuditChain

SAMPLE_SESSIONS = 10
CARDS_PER_SESSION = 2
SOURCES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "../src/domain/*/*.rs")
RULES = 600

Row = dict[str, Any]
ToolCall = tuple[str, dict[str, object]]


@dataclass(frozen=True)
class SampleSession:
    session: Row
    calls: list[Row]
    cards: list[Row]
    lines: list[Row]


class Host:
    """One session of Claude Code, in a project with a path as long as a real one."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.id = str(uuid.uuid4())
        self.project: str = home.folder.name + "/src/online-shop"
        os.makedirs(self.project + "/.git", exist_ok=True)

    def start_hook(self, event: str, fields: Row) -> "subprocess.Popen[bytes]":
        payload = {"hook_event_name": event, "session_id": self.id, "cwd": self.project} | fields
        command = [self.home.binary, "hook", "--host", "claude"]
        hook = subprocess.Popen(
            command, env=self.home.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
        )
        assert hook.stdin
        hook.stdin.write(json.dumps(payload).replace("/PROJECT", self.project).encode())
        hook.stdin.close()
        return hook

    def call(self, call: ToolCall, has_card: bool) -> None:
        call_id = "toolu_" + uuid.uuid4().hex[:24]
        fields = {"tool_name": call[0], "tool_input": call[1], "tool_use_id": call_id}
        hook = self.start_hook("PreToolUse", fields)
        while has_card and hook.poll() is None:
            for card in json.loads(self.home.run("approvals", "list", "--json")):
                self.home.run("approvals", "approve", card["id"])
        hook.wait()
        self.start_hook("PostToolUse", fields).wait()


def sample_calls(chance: random.Random, path: str) -> list[ToolCall]:
    count = SAMPLE_SESSIONS * (CALLS_PER_SESSION - CARDS_PER_SESSION)
    if path == "-":
        commands = chance.choices(COMMANDS, [command.weight for command in COMMANDS], k=count)
        texts = [command.text.format(n=chance.randint(1, 999)) for command in commands]
        return [("Bash", {"command": text}) for text in texts]
    with open(path) as file:
        records = [json.loads(line) for line in file]
    # A question would wait for an answer.
    calls = [(it["tool"], it["input"]) for it in records if it["tool"] != "AskUserQuestion"]
    return chance.sample(calls, count)


def calls_with_cards(chance: random.Random, project: str) -> Iterator[ToolCall]:
    """In turn two edits of ten lines, a new file and a command. The files are this program's."""
    sources = sorted(glob.glob(SOURCES))
    for number, source in enumerate(chance.sample(sources, SAMPLE_SESSIONS * CARDS_PER_SESSION)):
        with open(source) as file:
            lines = file.readlines()
        path = f"{project}/file{number}.rs"
        if number % 4 == 3:
            yield "Bash", {"command": f"git add -A && git commit -m 'Fix {number}' && git push"}
        elif number % 4 == 2:
            yield "Write", {"file_path": path, "content": "".join(lines)}
        else:
            with open(path, "w") as file:
                file.writelines(lines)
            old = "".join(lines[len(lines) // 2 :][:10])
            yield "Edit", {"file_path": path, "old_string": old, "new_string": old.upper()}


def record_sample(binary: str, calls_path: str) -> list[SampleSession]:
    chance = random.Random(1)
    home = Home(binary)
    hosts = [Host(home) for _ in range(SAMPLE_SESSIONS)]
    calls = iter(sample_calls(chance, calls_path))
    for host in hosts:
        for _ in range(CALLS_PER_SESSION - CARDS_PER_SESSION):
            host.call(next(calls), has_card=False)
    home.run("config", "set", "gate.unattended", "wait")
    cards = calls_with_cards(chance, hosts[0].project)
    for host in hosts:
        for _ in range(CARDS_PER_SESSION):
            host.call(next(cards), has_card=True)
        host.start_hook("SessionEnd", {}).wait()
    return read_sample(home)


def read_sample(home: Home) -> list[SampleSession]:
    with open(home.root + "/data/audit.log") as log:
        lines = [json.loads(line) for line in log]
    with closing(sqlite3.connect(home.root + "/data/mudpuppy.db")) as database:
        database.row_factory = sqlite3.Row

        def rows(sql: str, *values: object) -> list[Row]:
            return [dict(row) for row in database.execute(sql, values)]

        return [
            SampleSession(
                session,
                rows("SELECT * FROM calls WHERE session = ?", session["number"]),
                rows("SELECT * FROM requests WHERE session = ?", session["id"]),
                [it for it in lines if session["id"] in (it.get("session"), session_in(it))],
            )
            for session in rows("SELECT * FROM agent_sessions")
        ]


def session_in(line: Row) -> object:
    return line["input"].get("session")


def insert(database: sqlite3.Connection, table: str, row: Row) -> int | None:
    marks = ", ".join("?" * len(row))
    sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})"
    return database.execute(sql, list(row.values())).lastrowid


def copy_session(chain: AuditChain, sample: SampleSession, at: int) -> None:
    """Adds the session again, as if it had happened at that time."""
    database = chain.database
    session_id = f"claude:{uuid.uuid4()}"
    times = {"started_at": at, "last_seen_at": at, "ended_at": at}
    session = sample.session | times | {"number": None, "id": session_id}
    number = insert(database, "agent_sessions", session)
    card_ids = {card["id"]: str(uuid.uuid4()) for card in sample.cards}
    call_numbers: dict[int, int | None] = {}
    for call in sample.calls:
        ids = {"number": None, "session": number, "request_id": card_ids.get(call["request_id"])}
        copy = call | ids | {"at": at, "decided_at": at}
        call_numbers[call["number"]] = insert(database, "calls", copy)

    decision_seqs = {}
    for offset, line in enumerate(sample.lines):
        about = dict(line["input"])
        if about.get("id") in card_ids:
            about["id"] = card_ids[about["id"]]
        if "callNumber" in about:
            about["callNumber"] = call_numbers[about["callNumber"]]
        if "session" in about:
            about["session"] = session_id
        fields = {key: line[key] for key in line if key not in ("prev", "hash")}
        if "session" in fields:
            fields["session"] = session_id
        chain.append(fields | {"timestamp": at - len(sample.lines) + offset, "input": about})
        if line["tool"] == "request_approved":
            decision_seqs[about["id"]] = chain.seq
    for card in sample.cards:
        card_id = card_ids[card["id"]]
        ids = {"position": None, "id": card_id, "session": session_id}
        decision = {"created_at": at, "decided_at": at, "decision_seq": decision_seqs[card_id]}
        fingerprint = {"fingerprint": os.urandom(32).hex()}
        insert(database, "requests", card | ids | decision | fingerprint)


def home_after_a_year(binary: str, sample: list[SampleSession], session_count: int) -> Home:
    home = Home(binary)
    start = int(time.time() * 1000) - YEAR_MS
    with closing(sqlite3.connect(home.root + "/data/mudpuppy.db")) as database, database:
        chain = AuditChain(database, home.root)
        for number in range(session_count):
            at = start + YEAR_MS * number // session_count
            copy_session(chain, sample[number % len(sample)], at)
        chain.finish()
        database.execute("DELETE FROM news")
    return home


def show_space(what: str, home: Home) -> None:
    space = json.loads(home.run("status", "--json"))["space"]
    with closing(sqlite3.connect(home.root + "/data/mudpuppy.db")) as database:
        calls, cards = database.execute(
            "SELECT (SELECT count(*) FROM calls), (SELECT count(*) FROM requests)"
        ).fetchone()
    show(what, f"{calls} calls, {cards} cards, {space['auditFiles']} audit files")
    sizes = {key.removesuffix("Bytes"): it / 1e6 for key, it in space.items() if "Bytes" in key}
    show("  MB", ", ".join(f"{name} {size:.1f}" for name, size in sizes.items()))


def small_changes(binary: str) -> None:
    home = Home(binary)

    def stored(sql: str) -> int:
        with closing(sqlite3.connect(home.root + "/data/mudpuppy.db")) as database:
            return int(database.execute(sql).fetchone()[0])

    for number in range(RULES):
        home.run("policy", "add", "deny", "--command", f"tool{number} run")
    versions = stored("SELECT sum(length(bytes) + length(coalesce(pieces, ''))) FROM blobs")
    show(f"Versions of files after {RULES} added rules", f"{versions / 1e3:.0f} KB")

    host = Host(home)
    home.run("config", "set", "gate.unattended", "wait")
    with open(host.project + "/shelves.txt", "w") as file:
        file.writelines(f"Shelf {it} holds the green jars and their lids\n" for it in range(19_000))
    edit: dict[str, object] = {"old_string": "Shelf 900 holds", "new_string": "Shelf 900 lacks"}
    host.call(("Edit", edit | {"file_path": file.name}), has_card=True)
    payload = stored("SELECT length(payload) FROM requests")
    show("Card for one line of a 900 KB file", f"{payload / 1e3:.1f} KB")


def main() -> None:
    if len(sys.argv) not in (2, 3, 4):
        sys.exit(__doc__)
    binary = os.path.abspath(sys.argv[1])
    sample = record_sample(binary, sys.argv[2] if len(sys.argv) > 2 else "-")
    home = home_after_a_year(binary, sample, int(sys.argv[3]) if len(sys.argv) > 3 else SESSIONS)
    show_space("After a year", home)
    report("status", [timed(partial(home.run, "status")) for _ in range(10)])
    os.sync()

    def prune(before: str) -> None:
        home.run("prune", "--before", before, "--yes")

    time_hooks_during("Hook with nothing else at work", home, partial(time.sleep, 5))
    time_hooks_during("Hook during compression", home, partial(prune, "10y"))
    show_space("Compressed", home)
    time_hooks_during("Hook during a prune to 90 days", home, partial(prune, "90d"))
    show_space("Pruned", home)
    home.run("audit", "verify")
    small_changes(binary)


if __name__ == "__main__":
    main()
