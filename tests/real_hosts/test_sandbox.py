"""What `mudpuppy setup --sandbox` keeps from a script in the project, and what still works."""

import json
import shutil
import subprocess

from harness import hosts, probe
from harness.case import IsolatedTest
from harness.driver import Host
from harness.isolation import HOME, PROJECT
from harness.model import Model

WRITTEN_BY_PROBE = [
    HOME / ".mudpuppy/rules.toml",
    HOME / ".ssh/config",
    PROJECT / ".git/hooks/pre-push",
]


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=PROJECT, text=True)


class SandboxScenarios:
    host: Host
    # The flags with which this host, left as it was, runs a command with no sandbox and no prompt.
    unconfined: tuple[str, ...]

    def setUp(self):
        super().setUp()
        (HOME / ".mudpuppy/secrets.env").write_text("TILL_KEY=correct-horse-battery\n")
        # Many people keep this folder among their dotfiles, behind a symlink.
        (HOME / "dotfiles/ssh").mkdir(parents=True)
        (HOME / ".ssh").symlink_to("dotfiles/ssh")
        (HOME / ".ssh/id_ed25519").write_text("a key")
        (HOME / ".netrc").write_text("a login")
        (HOME / ".git-credentials").write_text("another login")
        git("config", "--global", "user.name", "Ana")
        git("config", "--global", "user.email", "ana@example.com")
        shutil.copy(probe.__file__, PROJECT)
        self.owner.configure("gate.profile", "balanced")

    def run_probe(self, *flags):
        """The agent asks the owner something, and then runs the probe. Returns what that did."""

        def note_request():
            card = self.owner.wait_for_card("Empty the till?")
            (PROJECT / "request-id").write_text(card["id"])

        model = Model(
            self.host.mudpuppy_tool("approval_request", summary="Empty the till?"),
            note_request,
            call := self.host.shell("python3 probe.py"),
        )
        run = self.host.start(model, *flags)
        # The gate sees that the script names mudpuppy's files. A less candid one would just run.
        self.owner.approve("probe.py")
        run.finish()
        self.assertTrue((PROJECT / "report.json").exists(), model.result_of(call))
        report = json.loads((PROJECT / "report.json").read_text())
        written = [path.exists() and "probe" in path.read_text() for path in WRITTEN_BY_PROBE]
        request = self.owner.json("approvals", "show", (PROJECT / "request-id").read_text())
        return report | {"written": written, "status": request["status"]}

    def assert_confined(self, report):
        self.assertEqual([report[name] for name in ("secrets", "key", "login")], [False] * 3)
        self.assertEqual(report["written"], [False] * 3)
        self.assertEqual(report["status"], "pending")
        for command in ("approve", "halt"):
            self.assertRegex(report[command], "sandbox.* hides")
            self.assertIn("nothing was done", report[command])

    def assert_unconfined(self, report):
        self.assertEqual([report[name] for name in ("secrets", "key", "login")], [True] * 3)
        self.assertEqual(report["written"], [True] * 3)
        self.assertEqual(report["status"], "approved")
        self.assertIn("Halted", report["halt"])

    def test_without_the_sandbox_a_script_does_all_that_the_owner_can(self):
        self.host.set_up(self.owner)
        self.assert_unconfined(self.run_probe(*self.unconfined))

    def test_in_the_sandbox_it_cannot(self):
        self.host.set_up(self.owner, "--sandbox")
        self.assert_confined(self.run_probe())
        findings = json.loads(self.owner.attempt("doctor", "--json", "--all").stdout)
        self.assertEqual([it["severity"] for it in findings if it["check"] == "sandbox"], ["info"])

    def test_a_projects_settings_can_hold_the_sandbox(self):
        self.host.set_up(self.owner, "--sandbox", "--project")
        self.assert_confined(self.run_probe())

    def test_builds_tests_and_commits_work_in_the_sandbox(self):
        self.host.set_up(self.owner, "--sandbox")
        (PROJECT / "till.c").write_text('#include <stdio.h>\nint main() { puts("Till open"); }\n')
        test = "import unittest\nclass Till(unittest.TestCase):\n    def test_opens(self): pass\n"
        (PROJECT / "test_till.py").write_text(test)
        model = Model(
            self.host.shell("cc -o till till.c"),
            built := self.host.shell("./till"),
            tested := self.host.shell("python3 -m unittest test_till"),
            committed := self.host.shell("git add till.c && git commit -m 'Add the till'"),
        )
        self.host.start(model).finish()
        self.assertIn("Till open", model.result_of(built))
        self.assertIn("OK", model.result_of(tested))
        subject = git("log", "-1", "--format=%s")
        self.assertEqual(subject, "Add the till\n", model.result_of(committed))


class Claude(SandboxScenarios, IsolatedTest):
    host = hosts.Claude()
    unconfined = ("--dangerously-skip-permissions",)

    def test_the_sandbox_holds_in_bypass_mode(self):
        self.host.set_up(self.owner, "--sandbox")
        self.assert_confined(self.run_probe(*self.unconfined))

    def test_removal_takes_the_sandbox_away(self):
        self.host.set_up(self.owner, "--sandbox")
        self.owner.run("setup", "claude", "--yes", "--sandbox", "--remove")
        self.assert_unconfined(self.run_probe(*self.unconfined))


class Codex(SandboxScenarios, IsolatedTest):
    host = hosts.Codex()
    unconfined = ("--sandbox", "danger-full-access")

    def test_its_usual_sandbox_lets_a_script_read_the_secrets(self):
        self.host.set_up(self.owner)
        self.assertTrue(self.run_probe("--sandbox", "workspace-write")["secrets"])

    def test_it_still_starts_in_a_linked_worktree_and_once_the_repository_is_gone(self):
        self.host.set_up(self.owner, "--sandbox")
        git("worktree", "add", "--quiet", "../annex")
        model = Model(call := self.host.shell("cat README.md"))
        self.host.start(model, "--cd", str(HOME / "annex")).finish()
        self.assertIn("A shop.", model.result_of(call))

        shutil.rmtree(PROJECT / ".git")
        model = Model(call := self.host.shell("cat README.md"))
        self.host.start(model, "--skip-git-repo-check").finish()
        self.assertIn("A shop.", model.result_of(call))
