#!/usr/bin/env python3
"""Times hooks, one after another, while an import or the indexer writes to the same home.

cargo build --release && python3 benches/long_work.py target/release/mudpuppy
"""

import itertools
import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from harness import Agent, Home, now, report, timed
from homes import sentences

IMPORTED = 20_000
SMALL_FILES = 2_000
SECTIONS_IN_LARGE_FILE = 20_000


def hook(home: Home) -> None:
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": "s",
        "cwd": home.folder.name + "/shop",
        "tool_name": "Bash",
        "tool_input": {"command": "ls"},
    }
    command = [home.binary, "hook", "--host", "claude"]
    text = json.dumps(payload).encode()
    assert b'"allow"' in subprocess.check_output(command, env=home.env, input=text, close_fds=False)


def time_hooks_during(what: str, home: Home, work: Callable[[], object]) -> None:
    os.makedirs(home.folder.name + "/shop/.git", exist_ok=True)
    hook(home)
    millis = []
    start = now()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(work)
        while not running.done():
            millis.append(timed(lambda: hook(home)))
        running.result()
    took = now() - start
    report(what, millis, f"longest {max(millis):.0f} ms of {len(millis)}, in {took:.1f} s")


def during_import(binary: str) -> None:
    home = Home(binary)
    path = home.folder.name + "/facts.md"
    with open(path, "w") as file:
        file.writelines(f"- {text}\n" for text in itertools.islice(sentences(1), IMPORTED))
    time_hooks_during("Hook during an import", home, lambda: home.run("memory", "import", path))


def during_indexing(binary: str) -> None:
    home = Home(binary)
    texts = sentences(1)
    for number, sections in enumerate([SECTIONS_IN_LARGE_FILE] + [3] * SMALL_FILES):
        with open(f"{home.root}/workspace/notes-{number}.md", "w") as file:
            file.writelines(f"## Part {part}\n{next(texts)}\n\n" for part in range(sections))
    with Agent(home) as agent:
        time_hooks_during(
            "Hook during indexing", home, lambda: agent.call("memory_search", query="garden")
        )
        assert agent.call("memory_stats")["excerpts"] > SMALL_FILES


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    during_import(os.path.abspath(sys.argv[1]))
    during_indexing(os.path.abspath(sys.argv[1]))
