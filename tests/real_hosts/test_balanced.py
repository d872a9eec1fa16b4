"""The balanced profile: routine work is quiet, risk asks, and the rest is left to the host."""

import json
import subprocess

from harness import audit, hosts
from harness.case import IsolatedTest
from harness.driver import Host, write_json
from harness.isolation import HOME, PROJECT
from harness.model import Model
from harness.person import send_first_prompt

REMOTE = HOME / "remote.git"
TILL_TEST = """import unittest
from till import FLOAT
class Till(unittest.TestCase):
    def test_float(self):
        self.assertEqual(FLOAT, 50)
"""


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=PROJECT, text=True)


def has_been_pushed():
    return git("ls-remote", "origin") != ""


def has_rung():
    return (PROJECT / "rung").exists()


class BalancedCase(IsolatedTest):
    host: Host

    def setUp(self):
        super().setUp()
        git("config", "--global", "user.name", "Ana")
        git("config", "--global", "user.email", "ana@example.com")
        git("init", "--quiet", "--bare", str(REMOTE))
        git("remote", "add", "origin", str(REMOTE))
        # The gate knows nothing of this program.
        program = PROJECT / "ring"
        program.write_text("#!/usr/bin/python3\nopen('rung', 'w')\n")
        program.chmod(0o755)

    def set_up(self, *flags):
        self.host.set_up(self.owner, "--profile", "balanced", *flags)
        self.owner.configure("gate.unattended", "wait")

    def run_without_cards(self, model, *flags):
        """A card would soon time out, so that the host ends and the assertion names the card."""
        self.owner.configure("gate.timeout", "1s")
        self.host.start(model, *flags).finish()
        self.assert_no_card_was_raised()

    def assert_no_card_was_raised(self):
        cards = self.owner.json("approvals", "list", "--all")
        self.assertEqual([card["summary"] for card in cards], [])


class BalancedScenarios:
    host: Host
    # The flags with which the host asks before all that it does not trust, and before nothing.
    asking: tuple[str, ...]
    bypass: tuple[str, ...]

    def assert_routine_work_is_quiet(self, *flags):
        (PROJECT / "test_till.py").write_text(TILL_TEST)
        model = Model(
            self.host.write("till.py", "FLOAT = 20"),
            self.host.edit("till.py", "FLOAT = 20", "FLOAT = 50"),
            tested := self.host.shell("python3 -m unittest"),
            committed := self.host.shell("git add till.py && git commit -m 'Raise the float'"),
        )
        self.run_without_cards(model, *flags)
        self.assertIn("OK", model.result_of(tested))
        self.assertIn("1 file changed", model.result_of(committed))
        self.assertEqual(git("show", "HEAD:till.py"), "FLOAT = 50\n")

    def test_an_edit_a_test_and_a_commit_raise_no_card_in_the_sandbox(self):
        self.set_up("--sandbox")
        self.assert_routine_work_is_quiet(*self.asking)

    def test_a_push_raises_a_card(self):
        self.set_up()
        model = Model(call := self.host.shell("git push origin main"))
        run = self.host.start(model, *self.asking)
        self.owner.deny("git push", "not yet")
        run.finish()
        self.assertIn("not yet", model.result_of(call))
        self.assertFalse(has_been_pushed())

    def test_a_push_raises_a_card_in_bypass_mode_too(self):
        self.set_up()
        model = Model(self.host.shell("git push origin main"))
        run = self.host.start(model, *self.bypass)
        self.owner.wait_for_card("git push")
        self.assertFalse(has_been_pushed())
        self.owner.approve("git push")
        run.finish()
        self.assertTrue(has_been_pushed())

    def test_an_unknown_command_raises_no_card_in_bypass_mode(self):
        self.set_up()
        self.run_without_cards(Model(self.host.shell("./ring")), *self.bypass)
        self.assertTrue(has_rung())

    def test_an_unknown_command_raises_no_card_in_the_sandbox(self):
        self.set_up("--sandbox")
        model = Model(self.host.shell("./ring"))
        self.run_without_cards(model, *self.asking)
        self.assertTrue(has_rung(), model.results)


def set_claudes_permissions(**permissions):
    file = HOME / ".claude/settings.json"
    write_json(file, json.loads(file.read_text()) | {"permissions": permissions})


class Claude(BalancedScenarios, BalancedCase):
    host = hosts.Claude()
    asking = ("--permission-mode", "default")
    bypass = ("--dangerously-skip-permissions",)

    def test_an_edit_a_test_and_a_commit_raise_no_card(self):
        self.set_up()
        self.assert_routine_work_is_quiet(*self.asking)

    def test_its_question_about_a_sandboxed_command_is_answered_only_in_the_sandbox(self):
        self.set_up("--sandbox")
        loop = 'for bell in $(./ring; echo front); do ./ring "$bell"; done'
        self.run_without_cards(Model(self.host.shell(loop)), *self.asking)
        self.assertEqual(audit.verdicts("for bell")[-1], "allow by policy")
        self.assertTrue(has_rung())

        without_sandbox = json.dumps({"sandbox": {"enabled": False}})
        self.owner.configure("gate.timeout", "5m")
        model = Model(self.host.shell(loop))
        run = self.host.start(model, *self.asking, "--settings", without_sandbox)
        self.owner.deny("for bell", "not outside")
        run.finish()

    def test_the_users_allow_list_is_respected(self):
        self.set_up()
        set_claudes_permissions(allow=["Bash(./ring)"])
        self.run_without_cards(Model(self.host.shell("./ring")), *self.asking)
        self.assertTrue(has_rung())

    def test_without_it_the_hosts_question_reaches_the_inbox(self):
        self.set_up()
        model = Model(self.host.shell("./ring"))
        terminal = self.host.open(model, *self.asking)
        terminal.submit("Get to work.")
        terminal.wait_for("Do you want to proceed?")
        self.assertFalse(has_rung())
        self.owner.approve("./ring")
        model.wait_for_turns(1)
        self.assertTrue(has_rung())

    def test_the_allow_list_does_not_cover_a_push(self):
        self.set_up()
        set_claudes_permissions(allow=["Bash(git *)"])
        run = self.host.start(Model(self.host.shell("git push origin main")), *self.asking)
        self.owner.deny("git push", "not yet")
        run.finish()
        self.assertFalse(has_been_pushed())

    def test_the_users_deny_rules_are_not_weakened(self):
        self.set_up("--sandbox")
        set_claudes_permissions(deny=["Bash(mkdir *)", "Bash(./ring)", "Edit(ledger.txt)"])
        host = self.host
        model = Model(
            host.shell("mkdir annex"), host.shell("./ring"), host.write("ledger.txt", "1")
        )
        self.run_without_cards(model, *self.asking)
        self.assertEqual(len(model.results), 3)
        for name in ("annex", "rung", "ledger.txt"):
            self.assertFalse((PROJECT / name).exists(), name)

    def test_the_users_ask_rule_holds_in_the_sandbox(self):
        self.set_up("--sandbox")
        set_claudes_permissions(ask=["Bash(./ring)"])
        run = self.host.start(Model(self.host.shell("./ring")), *self.asking)
        self.owner.deny("./ring", "not now")
        run.finish()
        self.assertFalse(has_rung())

    def assert_plan_mode_changes_nothing(self):
        self.owner.configure("gate.timeout", "1s")
        host = self.host
        model = Model(host.write("till.py", "1"), host.shell("mkdir annex"), host.shell("./ring"))
        host.start(model, "--permission-mode", "plan").finish()
        self.assertEqual(len(model.results), 3)
        for name in ("till.py", "annex", "rung"):
            self.assertFalse((PROJECT / name).exists(), audit.entries("tool_call"))

    def test_plan_mode_is_not_weakened(self):
        self.set_up()
        self.assert_plan_mode_changes_nothing()

    def test_plan_mode_is_not_weakened_by_the_sandbox(self):
        self.set_up("--sandbox")
        self.assert_plan_mode_changes_nothing()


def set_codexs_rule(command, decision):
    (HOME / ".codex/rules").mkdir(exist_ok=True)
    with (HOME / ".codex/rules/default.rules").open("a") as file:
        file.write(f'prefix_rule(pattern={json.dumps(command.split())}, decision="{decision}")\n')


class Codex(BalancedScenarios, BalancedCase):
    host = hosts.Codex()
    asking = ()
    bypass = ("--dangerously-bypass-approvals-and-sandbox",)

    def test_an_edit_a_test_and_a_commit_raise_no_card(self):
        # Codex's usual sandbox lets no command write to `.git`, so this user has rules for that.
        self.set_up()
        for command in ("git add", "git commit"):
            set_codexs_rule(command, "allow")
        self.assert_routine_work_is_quiet("--sandbox", "workspace-write")

    def open_in_read_only_sandbox(self, model):
        terminal = self.host.open(model, "-a", "on-request", "-s", "read-only")
        send_first_prompt(terminal, model, "Get to work.")

    def ring_outside_sandbox(self):
        return self.host.shell("./ring", sandbox_permissions="require_escalated")

    def test_the_users_allow_list_is_respected(self):
        self.set_up()
        self.owner.configure("gate.timeout", "1s")
        set_codexs_rule("./ring", "allow")
        self.open_in_read_only_sandbox(model := Model(self.ring_outside_sandbox()))
        model.wait_for_turns(1)
        self.assert_no_card_was_raised()
        self.assertTrue(has_rung())

    def test_without_it_the_hosts_question_reaches_the_inbox(self):
        self.set_up()
        self.open_in_read_only_sandbox(model := Model(self.ring_outside_sandbox()))
        self.owner.wait_for_card("./ring")
        self.assertFalse(has_rung())
        self.owner.approve("./ring")
        model.wait_for_turns(1)
        self.assertTrue(has_rung())
        self.assertEqual(len(self.owner.json("approvals", "list", "--all")), 1)

    def test_the_users_deny_rules_are_not_weakened(self):
        self.set_up("--sandbox")
        for program in ("mkdir", "./ring"):
            set_codexs_rule(program, "forbidden")
        model = Model(self.host.shell("mkdir annex"), self.host.shell("./ring"))
        self.run_without_cards(model)
        self.assertEqual(len(model.results), 2)
        self.assertFalse((PROJECT / "annex").exists() or has_rung())

    def test_a_read_only_sandbox_is_not_weakened(self):
        self.set_up()
        self.owner.configure("gate.timeout", "1s")
        model = Model(self.host.write("till.py", "1"), self.host.shell("mkdir annex"))
        self.open_in_read_only_sandbox(model)
        model.wait_for_turns(1)
        self.assertFalse((PROJECT / "till.py").exists() or (PROJECT / "annex").exists())


class Gemini(BalancedCase):
    host = hosts.Gemini()

    def test_an_imported_allow_list_spares_the_card_but_not_that_of_a_push(self):
        policy = 'toolName = "run_shell_command"\ncommandPrefix = ["./ring", "git"]\n'
        (HOME / ".gemini/policies").mkdir(parents=True)
        text = f'[[rule]]\n{policy}decision = "allow"\npriority = 100\n'
        (HOME / ".gemini/policies/mine.toml").write_text(text)
        self.set_up("--import-allow-list")
        model = Model(self.host.shell("./ring"), self.host.shell("git push origin main"))
        run = self.host.start(model)
        self.owner.deny("git push", "not yet")
        run.finish()
        self.assertTrue(has_rung())
        self.assertFalse(has_been_pushed())
