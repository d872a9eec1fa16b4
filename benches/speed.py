#!/usr/bin/env python3
"""Times a mudpuppy binary from outside, on a heavy home and on a tenth of it, beside the floors that other tools set.

    cargo build --release && python3 benches/speed.py target/release/mudpuppy [PART...]

It needs sqlite3 and GNU time, and downloads the embedding model once.
"""
import itertools, json, os, subprocess, sys, time

from harness import Agent, Console, Daemon, Home, now, report, show, timed
from homes import WAITING, sentences, used_home

RUNS = 20


def series(act, runs=200):
    return [timed(act) for _ in range(runs + 1)][1:]


def command(home, *words, **more):
    return subprocess.run(words, env=home.env, stdout=subprocess.PIPE, close_fds=False, **more).stdout


def report_start(what, process, home):
    millis = []
    for _ in range(RUNS):
        start = now()
        with process(home) as started:
            millis.append((now() - start) * 1e3)
            time.sleep(0.3)
            memory = started.status_mb()
    report(what, millis, f"{memory:.0f} MB")


def hook(home):
    os.makedirs(home.folder.name + "/shop/.git", exist_ok=True)
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": home.folder.name + "/shop", "tool_name": "Bash"}
    payload = json.dumps({**call, "tool_input": {"command": "tool0 run --all"}}).encode()

    def allowed():
        assert b'"allow"' in command(home, home.binary, "hook", "--host", "claude", input=payload)

    query = lambda: command(home, "/usr/bin/sqlite3", home.root + "/data/mudpuppy.db", "SELECT seq FROM audit_head")

    def report_beside_floor(what):
        # The two take turns, so that a slow spell of the machine falls on both.
        hooks, queries = zip(*[(timed(allowed), timed(query)) for _ in range(201)][1:])
        report(what, hooks)
        report("  floor: one sqlite3 query", queries)

    report_beside_floor("Hook by the last rule, nothing else running")
    with Agent(home):
        report_beside_floor("The same beside an MCP server")
    report("  floor: mudpuppy --version", series(lambda: command(home, home.binary, "--version")))
    with open(home.folder.name + "/synced", "ab", buffering=0) as file:
        report("  floor: one append and fsync", series(lambda: (file.write(b"x" * 400), os.fsync(file.fileno()))))


def start(home):
    report_start("MCP start to the initialize reply", Agent, home)
    report_start("First frame", Console, home)


def keys(home):
    with Console(home) as console, Agent(home) as agent:
        console.rest(1)

        def arrival(number):
            console.rest(0.25)
            # The window title is sent right after the frame that shows the request.
            title = f"mudpuppy ({WAITING + number + 1})".encode()
            return timed(lambda: (agent.call("approval_request", summary=f"Question {number}"), console.wait_for(title)))

        report("An agent's call to its request on the screen", [arrival(number) for number in range(40)])
        moves = b"j" * 25 + b"k" * 25
        report("Key to frame, inbox", [console.press(bytes([key])) for key in moves * 2])
        report("Key to frame, decided requests", [console.press(bytes([key])) for key in b"]" + moves * 2])
        report("Key to frame, rules", [console.press(bytes([key])) for key in b"5" + moves * 2])
        console.press(b"2")
        console.wait_for(b"Always")
        report("Key to frame, memory", [console.press(bytes([key])) for key in moves + b"\x04" * 50])
        report("Key to frame, switching panels", [console.press(bytes([key])) for key in b"13452" * 20])
        typing = [console.press(bytes([key])) for key in b"/kitchen baden"]
        report("Key to frame, typing a memory search", typing, f"{console.status_mb():.0f} MB")


def memory_list(home):
    def open_list():
        with Console(home) as console:
            console.rest(0.5)
            return timed(lambda: (os.write(console.terminal, b"2"), console.wait_for(b"Always")))

    ids = lambda: command(home, "/usr/bin/sqlite3", home.root + "/data/mudpuppy.db", "SELECT id FROM memories WHERE kind != 'excerpt'")
    lists, floors = zip(*[(open_list(), timed(ids)) for _ in range(RUNS)])
    report("Key to the memory panel's list", lists)
    report("  floor: sqlite3 lists the ids", floors)


def audit(home):
    log = home.root + "/data/audit.log"
    ours = lambda: command(home, home.binary, "audit", "tail", "-n", "50", check=True)
    floor = lambda: command(home, "/usr/bin/tail", "-n", "50", log)
    version = lambda: command(home, home.binary, "--version", check=True)
    tails, floors, starts = zip(*[(timed(ours), timed(floor), timed(version)) for _ in range(201)][1:])
    report("audit tail -n 50", tails)
    report("  floor: tail -n 50", floors)
    report("  floor: mudpuppy --version", starts)
    for what, words in [("audit verify", [home.binary, "audit", "verify"]), ("  floor: sha256sum", ["/usr/bin/sha256sum", log])]:
        peak = home.folder.name + "/peak"
        millis = min(series(lambda: command(home, "/usr/bin/time", "-f%M", "-o", peak, *words, check=True), 2))
        show(what, f"{os.path.getsize(log) / 1e3 / millis:.0f} MB/s, {int(open(peak).read()) / 1024:.0f} MB")


def search(home):
    queries = [" ".join(text.split()[3:8]) for text in itertools.islice(sentences(2), 200)]
    with Agent(home) as agent:
        agent.call("memory_search", query="garden", mode="keyword")
        report("First hybrid search, which loads the model", [timed(lambda: agent.call("memory_search", query="garden"))])
        for mode in ["hybrid", "keyword"]:
            millis = [timed(lambda: agent.call("memory_search", query=query, mode=mode)) for query in queries]
            report(f"{mode.title()} search", millis, f"{agent.status_mb():.0f} MB")
        report("Add a memory", [timed(lambda: agent.call("memory_add", content=text)) for text in itertools.islice(sentences(3), 200)])
        report("Digest", series(lambda: agent.call("memory_digest"), RUNS))
    home.run("memory", "model", "pull")


def idle(home):
    for what, process in [("Idle console", Console), ("Idle daemon", Daemon)]:
        with process(home) as running:
            running.report_idle(what)


def proposals(binary):
    for what, count, step, runs in [
        ("Proposal: 10 edits in 5,000 lines", 5000, 500, RUNS),
        ("Proposal: all of 5,000 lines rewritten", 5000, 1, RUNS),
        ("Proposal: all of a 2 MiB file rewritten", 33000, 1, 5),
    ]:
        home = Home(binary)
        lines = [f"- Principle {number}: keep note number {number} short and clear.\n" for number in range(count)]
        home.write_soul(lines)
        with Agent(home) as agent:
            agent.call("soul_read", file="soul")
            millis = []
            for run in range(runs):
                text = "".join(line.replace("short", f"brief {run}") if at % step == 0 else line for at, line in enumerate(lines))
                millis.append(timed(lambda: agent.call("soul_propose_update", file="soul", reason="Briefer", newContent=text)))
            report(what, millis, f"{agent.status_mb('VmHWM'):.0f} MB at most")
        compare = lambda: command(home, "/usr/bin/diff", "-u", home.root + "/workspace/SOUL.md", "-", input=text.encode())
        report("  floor: diff -u", series(compare, 5))
        if (count, step) == (5000, 1):
            with Console(home) as console:
                console.rest(1)
                report("Key to frame, paging through that diff", [console.press(b"\x04") for _ in range(200)])


def backlog(binary):
    """Nobody has answered for a long time."""
    home = Home(binary)
    for session in range(20):
        with Agent(home) as agent:
            for number in range(500):
                agent.call("approval_request", summary=f"May I move crate {session}.{number}?")
    report_start("First frame, 10,000 waiting", Console, home)
    with Console(home) as console, Agent(home) as agent:
        console.rest(1)
        report("Key to frame, 10,000 waiting", [console.press(b"j") for _ in range(100)])
        ask = lambda number: (agent.call("approval_request", summary=f"Q{number}"), console.wait_for(f"({10_001 + number})".encode()))
        report("A request on the screen, 10,000 waiting", [console.rest(0.25) or timed(lambda: ask(number)) for number in range(RUNS)])


def growth(binary):
    home = Home(binary)
    with Daemon(home) as daemon, Console(home) as console, Agent(home) as agent:
        for number in range(1, 100_001):
            agent.call("config_get", path="version")
            console.rest(0)
            if number in (10_000, 50_000, 100_000):
                sizes = [f"{name} {process.status_mb():.1f} MB" for name, process in [("console", console), ("daemon", daemon), ("server", agent)]]
                show(f"After {number:,} events", ", ".join(sizes))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    binary = os.path.abspath(sys.argv[1])
    chosen = lambda *parts: [part for part in parts if part.__name__ in sys.argv[2:] or not sys.argv[2:]]
    on_homes = chosen(hook, start, keys, memory_list, audit, search, idle)
    for requests in [1_000, 10_000] if on_homes else []:
        print(f"\n{requests:,} requests, {requests * 10:,} memories, {requests * 100:,} audit lines, {requests // 10:,} rules")
        home = used_home(binary, requests)
        for part in on_homes:
            part(home)
    print("\nIn new homes")
    for part in chosen(proposals, backlog, growth):
        part(binary)
