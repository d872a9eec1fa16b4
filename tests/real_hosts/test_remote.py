"""The manual's recipe for an agent on another machine, against a real sshd on loopback."""

import json
import os
import signal
import socket
import subprocess

from harness import audit, hosts
from harness.case import IsolatedTest
from harness.driver import write_json
from harness.isolation import HOME, INSTALLED_PROGRAM, PROJECT
from harness.model import Model
from harness.waiting import wait_for

PORT = 2222
KEYS = HOME / "keys"
SSH = f"ssh -F {KEYS}/config -T"
FORCED_COMMANDS = {
    "mudpuppy-server": "mcp --remote",
    "mudpuppy-hook": "hook --host claude --remote",
    "mudpuppy-hook-without-flag": "hook --host claude",
}


def make_key(name):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", KEYS / name], check=True)
    return (KEYS / f"{name}.pub").read_text()


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


def start_sshd():
    KEYS.mkdir(mode=0o700)
    (KEYS / "known_hosts").write_text(f"[127.0.0.1]:{PORT} {make_key('server')}")
    authorized, config = "", ""
    for name, command in FORCED_COMMANDS.items():
        authorized += f'restrict,command="{INSTALLED_PROGRAM} {command}" {make_key(name)}'
        config += f"Host {name}\n  IdentityFile {KEYS / name}\n"
    config += f"Host *\n  HostName 127.0.0.1\n  Port {PORT}\n  IdentitiesOnly yes\n"
    config += f"  BatchMode yes\n  UserKnownHostsFile {KEYS}/known_hosts\n"
    (KEYS / "authorized_keys").write_text(authorized)
    (KEYS / "config").write_text(config)

    options = [f"ListenAddress=127.0.0.1:{PORT}", f"AuthorizedKeysFile={KEYS}/authorized_keys"]
    options += ["PidFile=none", "StrictModes=no", "PasswordAuthentication=no"]
    command = ["/usr/sbin/sshd", "-D", "-f", "/dev/null", "-h", KEYS / "server"]
    sshd = subprocess.Popen([*command, *(f"-o{option}" for option in options)])
    wait_for("sshd", is_listening)
    return sshd


def cut_connections():
    """Kills each process that sshd has started for a connection, and none of their commands."""
    listed = subprocess.check_output(["pgrep", "-f", "^sshd(-session)?: ana"], text=True)
    for pid in listed.split():
        os.kill(int(pid), signal.SIGKILL)


def shell_payload(command, cwd):
    payload = {"hook_event_name": "PreToolUse", "session_id": cwd, "cwd": cwd, "tool_name": "Bash"}
    return json.dumps(payload | {"tool_input": {"command": command}})


def over_ssh(line, stdin=""):
    command = f"{SSH} {line}"
    return subprocess.run(
        command, check=False, shell=True, input=stdin, capture_output=True, text=True
    )


class Remote(IsolatedTest):
    host = hosts.Claude()

    def setUp(self):
        super().setUp()
        self.sshd = start_sshd()
        self.addCleanup(self.sshd.wait)
        self.addCleanup(self.sshd.kill)

    def follow_the_recipe(self):
        self.host.set_up(self.owner)
        settings = HOME / ".claude/settings.json"
        changed = json.loads(settings.read_text())
        for event, (group,) in changed["hooks"].items():
            gates = event in ("PreToolUse", "PreSkillShellCommand", "PermissionRequest")
            on_failure = " || exit 2" if gates else ""
            group["hooks"][0]["command"] = f"{SSH} mudpuppy-hook{on_failure}"
        write_json(settings, changed)

        servers = HOME / ".claude.json"
        program, *arguments = f"{SSH} mudpuppy-server".split()
        server = {"mcpServers": {"mudpuppy": {"command": program, "args": arguments}}}
        write_json(servers, json.loads(servers.read_text()) | server)

    def test_the_hook_and_the_server_work_and_a_lost_connection_denies(self):
        host, owner = self.host, self.owner
        self.follow_the_recipe()
        owner.configure("gate.unattended", "wait")
        model = Model(
            reading := host.shell("cat README.md"),
            host.mudpuppy_tool("soul_propose_update", file="soul", append="Be brief.", reason="r"),
            host.shell("touch approved"),
            host.shell("touch cut-off"),
            self.sshd.kill,
            unreachable := host.shell("touch unreachable"),
        )
        run = host.start(model, "--dangerously-skip-permissions")
        self.assertTrue(owner.approve("approved")["payload"]["isRemote"])
        card = owner.wait_for_card("cut-off")
        cut_connections()
        run.finish()

        self.assertIn("Treat what I am trusted with", model.first_request_text())
        self.assertIn("A shop.", model.result_of(reading))
        self.assertIn("Connection refused", model.result_of(unreachable))
        made = {path.name for path in PROJECT.iterdir()} - {".git", "README.md"}
        self.assertEqual(made, {"approved"})
        wait_for("the card to close", lambda: card["id"] not in str(owner.cards()))
        (proposal,) = audit.entries("soul_propose_update")
        self.assertEqual(proposal["session"], audit.entries("tool_call")[0]["session"])

    def test_a_key_runs_no_command_of_the_owners(self):
        self.owner.run("halt")
        for name in FORCED_COMMANDS:
            over_ssh(f"{name} {INSTALLED_PROGRAM} resume")
        self.assertEqual(audit.entries("resume"), [])
        reply = over_ssh("mudpuppy-hook", shell_payload("ls", str(PROJECT)))
        self.assertIn("halted", reply.stdout)

    def test_paths_are_not_looked_up_on_this_machine(self):
        (PROJECT / "notes").symlink_to(HOME / ".mudpuppy/secrets.env")
        for key in ("mudpuppy-hook", "mudpuppy-hook-without-flag"):
            for command, cwd, expected in (
                ("cat notes", str(PROJECT), "allow"),
                ("cat *.md", str(PROJECT), "ask"),
                ("cat src/main.rs", "/home/bo/till", "allow"),
                ("cat ~/.ssh/id_rsa", "/home/bo/till", "ask"),
                ("cat diary.txt", "/home/bo", "ask"),
            ):
                reply = json.loads(over_ssh(key, shell_payload(command, cwd)).stdout)
                decision = reply["hookSpecificOutput"]["permissionDecision"]
                self.assertEqual(decision, expected, (key, command))
