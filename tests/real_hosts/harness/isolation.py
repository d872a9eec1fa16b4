"""The sandbox that every test runs in, and where things are inside it.

It has an ordinary user, an empty home, an empty environment and a network with loopback alone. So
a host sees none of this machine's settings or keys, and reaches nothing.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

USER = "ana"
HOME = Path("/home") / USER
PROJECT = HOME / "shop"
SECOND_PROJECT = HOME / "ledger"
SUITE = Path("/opt/suite")
PACKAGES = SUITE / "node_modules"
# The binary under test, which is read-only.
BUILT_PROGRAM = Path("/opt/built/mudpuppy")
# The copy that setup points the hosts at. A test may move or replace it.
INSTALLED_PROGRAM = Path("/opt/bin/mudpuppy")
# This folder is writable if UPDATE_FIXTURES is set. Nothing else in the repository ever is.
FIXTURES = Path("/opt/fixtures")

_ENVIRONMENT = {
    "HOME": str(HOME),
    "USER": USER,
    "PATH": f"{INSTALLED_PROGRAM.parent}:{SUITE}/.node/bin:/usr/bin",
    "LANG": "C.UTF-8",
    "SHELL": "/bin/bash",
    "TERM": "xterm-256color",
}

_ETC_FILES = {
    "passwd": f"{USER}:x:1000:1000::{HOME}:/bin/bash\n",
    "group": f"{USER}:x:1000:\n",
    "hosts": "127.0.0.1 localhost\n",
}

_SUITE_OUTSIDE = Path(__file__).resolve().parent.parent
_INSTALLED_FOLDERS = ("node_modules", ".node")


def is_inside() -> bool:
    """Whether this process runs in the sandbox."""
    return _SUITE_OUTSIDE == SUITE and BUILT_PROGRAM.exists()


def run_inside(command: list[str], timeout: float) -> subprocess.CompletedProcess[str]:
    """Runs a command in a new sandbox. Every process that it starts ends with it."""
    _check_requirements()
    with tempfile.TemporaryDirectory(prefix="mudpuppy-hosts-") as scratch:
        return subprocess.run(
            ["bwrap", *_process_options(), *_mount_options(Path(scratch)), *command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )


def run_on_terminal(command: list[str]) -> None:
    """Like `run_inside`, for a person at this terminal. The command gets a terminal of its own."""
    _check_requirements()
    with tempfile.TemporaryDirectory(prefix="mudpuppy-hosts-") as scratch:
        sandbox = ["bwrap", *_process_options(), *_mount_options(Path(scratch))]
        relay = ["script", "--quiet", "--command", shlex.join(command), "/dev/null"]
        subprocess.run([*sandbox, *relay], check=True)


def _binary_under_test() -> Path:
    default = _SUITE_OUTSIDE / "../../target/debug/mudpuppy"
    return Path(os.environ.get("MUDPUPPY", default)).resolve()


def _check_requirements() -> None:
    for program in ("bwrap", "/usr/bin/tmux", "/usr/bin/git", "/usr/bin/python3"):
        if shutil.which(program) is None:
            raise RuntimeError(f"{program} is missing; .ci/run installs it")
    if not all((_SUITE_OUTSIDE / name).exists() for name in _INSTALLED_FOLDERS):
        raise RuntimeError("the hosts are not installed; run tests/real_hosts/install")
    if not _binary_under_test().exists():
        raise RuntimeError(f"{_binary_under_test()} is missing; run cargo build, or set MUDPUPPY")


def _process_options() -> list[str]:
    options = ["--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000"]
    options += ["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv"]
    for name, value in _ENVIRONMENT.items():
        options += ["--setenv", name, value]
    return [*options, "--chdir", str(SUITE)]


def _mount_options(scratch: Path) -> list[str]:
    options = ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    options += ["--ro-bind", "/usr", "/usr", "--tmpfs", "/usr/local"]
    for name in ("bin", "sbin", "lib", "lib64"):
        options += ["--symlink", f"usr/{name}", f"/{name}"]

    options += ["--ro-bind-try", "/etc/alternatives", "/etc/alternatives"]
    for name, text in _ETC_FILES.items():
        (scratch / name).write_text(text)
        options += ["--ro-bind", str(scratch / name), f"/etc/{name}"]

    (scratch / "home").mkdir()
    options += ["--bind", str(scratch / "home"), str(HOME)]
    options += ["--ro-bind", str(_SUITE_OUTSIDE), str(SUITE)]
    # A second checkout may link to the hosts that are installed in the first.
    for name in _INSTALLED_FOLDERS:
        if (_SUITE_OUTSIDE / name).is_symlink():
            target = str((_SUITE_OUTSIDE / name).resolve())
            options += ["--ro-bind", target, target]
    options += ["--ro-bind", str(_binary_under_test()), str(BUILT_PROGRAM)]
    options += ["--tmpfs", str(INSTALLED_PROGRAM.parent)]

    fixtures = [str(_SUITE_OUTSIDE.parent / "fixtures/hosts"), str(FIXTURES)]
    if os.environ.get("UPDATE_FIXTURES"):
        return [*options, "--bind", *fixtures, "--setenv", "UPDATE_FIXTURES", "1"]
    return [*options, "--ro-bind", *fixtures]
