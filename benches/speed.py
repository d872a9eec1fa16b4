#!/usr/bin/env python3
"""Times a mudpuppy binary from outside, in scratch homes.

    cargo build --release && python3 benches/speed.py target/release/mudpuppy
"""
import os, sys, time

from harness import Agent, Console, Home, now, report, timed

RUNS = 20


def report_start(what, process, home):
    millis = []
    for _ in range(RUNS):
        start = now()
        with process(home) as started:
            millis.append((now() - start) * 1e3)
            memory = started.status_mb()
    report(what, millis, f"{memory:.0f} MB")


def console_and_server(binary):
    home = Home(binary)
    report_start("MCP start to the initialize reply", Agent, home)
    with Agent(home) as agent:
        agent.call("soul_propose_update", file="soul", reason="One more", append="- Use **plain** `words`.")
        report_start("First frame, with a highlighted diff", Console, home)
        with Console(home) as console:
            def arrival(number):
                console.rest(0.25)
                # The window title is sent right after the frame that shows the request.
                title = f"mudpuppy ({number + 2})".encode()
                return timed(lambda: (agent.call("approval_request", summary=f"Question {number}"), console.wait_for(title)))

            report("An agent's call to its request on the screen", [arrival(number) for number in range(RUNS)])
            console.rest(1)
            before = console.cpu_seconds()
            time.sleep(20)
            print(f"{'Idle console':<52} {(console.cpu_seconds() - before) / 20:.3%} of a core")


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
        if (count, step) == (5000, 1):
            with Console(home) as console:
                report("Key to frame, paging through that diff", [console.press(b"\x04") for _ in range(100)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for part in [console_and_server, proposals]:
        part(os.path.abspath(sys.argv[1]))
