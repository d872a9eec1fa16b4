"""Scratch homes, an MCP client and a console on a pseudo-terminal. Linux only: it reads /proc."""
import fcntl, json, os, pty, select, struct, subprocess, tempfile, termios, time

now = time.perf_counter


class Home:
    def __init__(self, binary):
        self.binary, self.folder = binary, tempfile.TemporaryDirectory()
        self.root = self.folder.name + "/home"
        self.env = {"HOME": self.folder.name, "MUDPUPPY_HOME": self.root, "TERM": "xterm-256color"}
        # The model is fetched once for all runs, into the build folder.
        self.env["XDG_CACHE_HOME"] = os.path.join(os.path.dirname(binary), "bench-cache")
        self.env.update({name: os.environ[name] for name in ["HF_ENDPOINT", "HTTPS_PROXY", "SSL_CERT_FILE"] if name in os.environ})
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

    def rest(self, seconds):
        time.sleep(seconds)

    def report_idle(self, what):
        self.rest(3)
        before = self.cpu_seconds()
        time.sleep(20)
        show(what, f"{(self.cpu_seconds() - before) / 20:.3%} of a core, {self.status_mb():.0f} MB")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.terminate()
        self.child.wait()


class Daemon(Process):
    def __init__(self, home):
        self.child = subprocess.Popen([home.binary, "daemon"], env=home.env, stdout=subprocess.DEVNULL)


class Agent(Process):
    def __init__(self, home):
        self.home = home  # Its folder lasts as long as something refers to it.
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
        self.seen = b""
        self.wait_for(b"quit")

    def wait_for(self, wanted):
        """Among all that was drawn since the last rest."""
        while wanted not in self.seen:
            assert select.select([self.terminal], [], [], 30)[0], f"{wanted} was never drawn"
            self.seen += os.read(self.terminal, 1 << 16)

    def rest(self, seconds):
        self.seen = b""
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


def show(what, figures):
    print(f"{what:<48} {figures}", flush=True)


def report(what, millis, extra=""):
    share = lambda percent: sorted(millis)[-(-len(millis) * percent // 100) - 1]
    show(what, f"median {share(50):6.1f}   p95 {share(95):6.1f}   p99 {share(99):6.1f} ms   {extra}")
