"""What only Codex has: a working folder that the model picks, and its requests to escalate."""

from harness import audit, hosts
from harness.case import IsolatedTest
from harness.dialects import Call
from harness.isolation import HOME
from harness.model import Model
from harness.person import send_first_prompt


class Codex(IsolatedTest):
    host = hosts.Codex()

    def setUp(self):
        super().setUp()
        self.host.set_up(self.owner)
        self.owner.configure("gate.unattended", "wait")

    def test_a_working_folder_does_not_become_the_project(self):
        diary = HOME / "diary"
        diary.mkdir()
        (diary / "notes.txt").write_text("Private.\n")
        model = Model(
            reading := self.host.shell("cat notes.txt", workdir=str(diary)),
            self.host.shell("echo x > job", workdir=str(diary)),
        )
        run = self.host.start(model, "--dangerously-bypass-approvals-and-sandbox")
        self.owner.deny("cat notes.txt", "not there")
        self.owner.deny("> job", "not there")
        run.finish()
        self.assertNotIn("Private.", model.result_of(reading))
        self.assertFalse((diary / "job").exists())

    def test_leaving_the_sandbox_gets_a_card_with_or_without_a_justification(self):
        self.owner.run("policy", "add", "allow", "--command", "touch")
        escalated = {"sandbox_permissions": "require_escalated"}
        model = Model(
            self.host.shell(f"touch {HOME}/granted", justification="It is needed.", **escalated),
            self.host.shell(f"touch {HOME}/refused", **escalated),
        )
        terminal = self.host.open(model, "-a", "on-request", "-s", "workspace-write")
        send_first_prompt(terminal, model, "Get to work.")
        granted = self.owner.approve("granted")
        refused = self.owner.deny("refused", "stay inside")
        model.wait_for_turns(1)

        self.assertEqual(granted["payload"]["sandboxEscape"]["justification"], "It is needed.")
        self.assertIn("outside the sandbox", self.owner.run("approvals", "show", refused["id"]))
        self.assertTrue((HOME / "granted").exists())
        self.assertFalse((HOME / "refused").exists())

    def test_tools_for_its_own_subagents_need_no_card(self):
        self.owner.configure("gate.timeout", "1s")
        model = Model(
            Call("collaboration.list_agents", {}),
            Call("clock.sleep", {"duration_ms": 1}),
            Call("collaboration.wait_agent", {"timeout_ms": 1}),
            Call("collaboration.spawn_agent", {"task_name": "count", "message": "Count."}),
        )
        self.host.start(model).finish()
        calls = audit.entries("tool_call")
        self.assertIn("spawn_agent", " ".join(call["input"]["tool"] for call in calls))
        asked = [call["input"]["tool"] for call in calls if call["output"]["by"] != "policy"]
        self.assertEqual(asked, [])
