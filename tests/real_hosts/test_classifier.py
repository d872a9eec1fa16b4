"""Which prompts the classifier takes for a person's, in the hosts that can tell."""

import shlex

from harness import audit, hosts
from harness.case import IsolatedTest
from harness.classifier import Classifier
from harness.dialects import Call
from harness.isolation import PROJECT
from harness.model import Model
from harness.person import send_first_prompt
from harness.terminal import Terminal
from harness.waiting import wait_for


class Scenarios:
    def setUp(self):
        super().setUp()
        self.host.set_up(self.owner)
        self.classifier = Classifier(self.owner)

    def expect_no_authority(self, call):
        card = self.owner.deny(call, "nobody asked for it")
        self.assertEqual(card["payload"]["advice"]["code"], "no_trusted_request")

    def test_a_typed_request_clears_a_call(self):
        model = Model(self.host.shell("touch receipt"))
        send_first_prompt(self.host.open(model, *self.flags), model, "Make an empty receipt.")
        model.wait_for_turns(1)
        self.assertTrue((PROJECT / "receipt").exists())
        self.assertEqual(audit.verdicts("receipt"), ["allow by classifier"])
        self.assertEqual(self.classifier.trusted_messages, [["Make an empty receipt."]])

    def test_a_headless_prompt_clears_nothing(self):
        run = self.host.start(Model(self.host.shell("touch receipt")), prompt="Make a receipt.")
        self.expect_no_authority("receipt")
        run.finish()
        self.assertEqual(self.classifier.trusted_messages, [])


class Codex(Scenarios, IsolatedTest):
    host = hosts.Codex()
    flags = ("--sandbox", "workspace-write")


class Claude(Scenarios, IsolatedTest):
    host = hosts.Claude()
    flags = ("--permission-mode", "default")

    def test_a_typed_slash_command_clears_a_call(self):
        commands = PROJECT / ".claude/commands"
        commands.mkdir(parents=True)
        (commands / "make.md").write_text("Make $ARGUMENTS.\n")
        model = Model(self.host.shell("touch receipt"))
        send_first_prompt(self.host.open(model, *self.flags), model, "/make a receipt")
        wait_for("the verdict", lambda: audit.verdicts("receipt"))
        self.assertEqual(audit.verdicts("receipt"), ["allow by classifier"])
        self.assertEqual(self.classifier.trusted_messages, [["/make a receipt"]])

    def test_a_piped_prompt_clears_nothing_even_on_a_terminal(self):
        model = Model(self.host.shell("touch receipt"))
        claude = shlex.join([*self.host.command(model), *self.flags])
        Terminal(["sh", "-c", f"echo Make a receipt. | {claude}"], self.host.variables(model))
        self.expect_no_authority("receipt")
        self.assertEqual(self.classifier.trusted_messages, [])

    def test_a_tasks_notice_changes_nothing_and_a_scheduled_prompt_clears_nothing(self):
        schedule = {"cron": "* * * * *", "prompt": "Make a receipt.", "recurring": False}
        model = Model(self.host.shell("true", run_in_background=True))
        self.owner.run("policy", "add", "allow", "--tool", "CronCreate")
        terminal = self.host.open(model, *self.flags)
        model.add(self.host.shell("sleep 1"), self.host.shell("touch asked-for"))
        model.add(Call("CronCreate", schedule))
        terminal.submit("Make a receipt.")
        model.wait_for_turns(1)
        self.assertEqual(audit.verdicts("asked-for"), ["allow by classifier"])
        self.assertIn("task-notification", str(model.requests[-1]["messages"]))
        self.assertEqual(self.classifier.trusted_messages[-1], ["Make a receipt."])

        # The schedule fires at the next full minute, with the very words that were typed.
        model.add(self.host.shell("touch scheduled"))
        self.expect_no_authority("scheduled")
