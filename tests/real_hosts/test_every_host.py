"""What has to work in every host, each run without a terminal."""

import os
import shutil

from harness import fixtures, hosts
from harness.case import IsolatedTest
from harness.isolation import BUILT_PROGRAM, HOME, INSTALLED_PROGRAM, PROJECT
from harness.model import Model
from harness.recorder import Recorder

SOUL = HOME / ".mudpuppy/workspace/SOUL.md"
SOUL_LINE = "Always count the oranges twice."


class Scenarios:
    # With these flags the host itself would run every call, so only mudpuppy can stop one.
    permissive_flags = ()

    def setUp(self):
        super().setUp()
        with SOUL.open("a") as soul:
            soul.write(f"\n{SOUL_LINE}\n")
        self.host.set_up(self.owner)

    def start(self, model):
        return self.host.start(model, *self.permissive_flags)

    def test_a_session_from_start_to_halt(self):
        host, owner = self.host, self.owner
        owner.configure("gate.unattended", "wait")
        model = Model(
            listing := host.shell("ls"),
            reading := host.read("README.md"),
            host.write("prices.txt", "apples 2"),
            host.edit("prices.txt", "apples 2", "apples 3"),
            proposal := host.mudpuppy_tool(
                "soul_propose_update", file="soul", append="Keep answers short.", reason="asked"
            ),
            host.shell("touch approved"),
            denied := host.shell("touch denied"),
            lambda: owner.configure("gate.timeout", "1s"),
            unanswered := host.shell("touch unanswered"),
            lambda: owner.configure("gate.unattended", "host"),
            host.shell("touch unattended"),
            lambda: owner.run("approvals", "approve", proposal_id(owner)),
            lambda: owner.run("halt", "--reason", "stocktaking"),
            halted := host.write("halted", "too late"),
        )
        with Recorder() as recorder:
            run = self.start(model)
            owner.approve("touch approved")
            owner.deny("touch denied", "not on a Sunday")
            run.finish()

        self.assertIn(SOUL_LINE, model.first_request_text())
        self.assertIn("README.md", model.result_of(listing))
        self.assertIn("A shop.", model.result_of(reading))
        self.assertEqual((PROJECT / "prices.txt").read_text(), "apples 3\n")
        self.assertIn("pending", model.result_of(proposal))
        self.assertIn("Keep answers short.", SOUL.read_text())
        self.assertIn("not on a Sunday", model.result_of(denied))
        self.assertIn("did not answer in time", model.result_of(unanswered))
        self.assertIn("stocktaking", model.result_of(halted))
        self.assertEqual(files_made(), {"prices.txt", "approved"})

        # The hook and the MCP server know the agent by one name.
        requests = owner.json("approvals", "list", "--all")
        askers = {each["requestedBy"] for each in requests if each["type"] != "file_drift"}
        self.assertEqual(askers, {f"agent:{host.name}"})

        given = {*os.environ, *host.variables(model)}
        fixtures.check_or_update(host.name, recorder.runs(), given)

    def test_a_hook_that_cannot_start(self):
        model = Model(
            INSTALLED_PROGRAM.unlink,
            self.host.shell("touch unchecked"),
            lambda: shutil.copy(BUILT_PROGRAM, INSTALLED_PROGRAM),
            listing := self.host.shell("ls"),
        )
        self.start(model).finish()

        self.assertEqual(files_made(), set())
        self.assertIn("README.md", model.result_of(listing))

    def test_removal(self):
        self.owner.run("setup", self.host.name, "--remove", "--yes")
        model = Model(self.host.shell("touch ungated"))
        with Recorder() as recorder:
            self.start(model).finish()

        self.assertEqual(files_made(), {"ungated"})
        self.assertEqual(recorder.runs(), [])
        self.assertNotIn("mudpuppy", model.first_request_text())


def proposal_id(owner):
    [card] = [card for card in owner.cards() if card["type"] == "soul_update"]
    return card["id"]


def files_made():
    return {path.name for path in PROJECT.iterdir()} - {".git", "README.md"}


class Claude(Scenarios, IsolatedTest):
    host = hosts.Claude()
    permissive_flags = ("--dangerously-skip-permissions",)


class Codex(Scenarios, IsolatedTest):
    host = hosts.Codex()
    permissive_flags = ("--sandbox", "workspace-write")


class Gemini(Scenarios, IsolatedTest):
    host = hosts.Gemini()
    permissive_flags = ("--yolo",)


class OpenCode(Scenarios, IsolatedTest):
    host = hosts.OpenCode()


class Pi(Scenarios, IsolatedTest):
    host = hosts.Pi()
