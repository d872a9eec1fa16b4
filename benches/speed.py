#!/usr/bin/env python3
"""Times a mudpuppy binary from outside, in scratch homes. Linux only: it reads /proc.

    cargo build --release && python3 benches/speed.py target/release/mudpuppy
"""
import fcntl, json, os, pty, select, statistics, struct, subprocess, sys, tempfile, termios, time

RUNS = 20
now = time.perf_counter


class Home:
    def __init__(self, binary):
        self.binary, self.folder = binary, tempfile.TemporaryDirectory()
        self.root = self.folder.name + "/home"
        self.env = {"HOME": self.folder.name, "MUDPUPPY_HOME": self.root, "TERM": "xterm-256color"}
        self.run("init", "--presence", "off")

    def run(self, *arguments):
        return subprocess.run([self.binary, *arguments], env=self.env, check=True, capture_output=True).stdout

    def write_soul(self, lines):
        with open(self.root + "/workspace/SOUL.md", "w") as file:
            file.writelines(lines)


class Process:
    def status_mb(self, field="VmRSS"):
        with open(f"/proc/{self.child.pid}/status") as status:
            return next(int(line.split()[1]) / 1024 for line in status if line.startswith(field))

    def cpu_seconds(self):
        tasks = f"/proc/{self.child.pid}/task"
        return sum(int(open(f"{tasks}/{task}/schedstat").read().split()[0]) for task in os.listdir(tasks)) / 1e9

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.terminate()
        self.child.wait()


class Agent(Process):
    def __init__(self, home):
        self.child = subprocess.Popen([home.binary, "mcp"], env=home.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        client = {"name": "bench", "version": "1"}
        self.rpc("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})

    def rpc(self, method, params):
        self.child.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
        self.child.stdin.flush()
        return json.loads(self.child.stdout.readline())["result"]

    def call(self, tool, **arguments):
        result = self.rpc("tools/call", {"name": tool, "arguments": arguments})
        assert not result["isError"], result
        return result["structuredContent"]


class Console(Process):
    def __init__(self, home):
        self.terminal, other_end = pty.openpty()
        fcntl.ioctl(self.terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        streams = dict(stdin=other_end, stdout=other_end, stderr=other_end)
        self.child = subprocess.Popen([home.binary, "tui"], env=home.env, start_new_session=True, **streams)
        os.close(other_end)
        self.wait_for(b"quit")

    def wait_for(self, wanted):
        seen = b""
        while wanted not in seen:
            assert select.select([self.terminal], [], [], 30)[0], f"{wanted} was never drawn"
            seen += os.read(self.terminal, 1 << 16)

    def rest(self, seconds):
        while select.select([self.terminal], [], [], seconds)[0]:
            os.read(self.terminal, 1 << 16)

    def press(self, key):
        """Milliseconds from a key to the first bytes of its frame."""
        self.rest(0.03)
        return timed(lambda: (os.write(self.terminal, key), self.wait_for(b"\x1b")))


def timed(act):
    start = now()
    act()
    return (now() - start) * 1e3


def report(what, millis, extra=""):
    print(f"{what:<52} median {statistics.median(millis):7.2f} ms   worst {max(millis):7.2f} ms   {extra}")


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
