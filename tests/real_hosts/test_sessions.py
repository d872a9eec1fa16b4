"""What the real hosts' events make of a session: its state, its task and its timeline."""

import subprocess

from harness import hosts, scene
from harness.case import IsolatedTest
from harness.dialects import Call, Json
from harness.driver import Host
from harness.isolation import HOME, PROJECT, SECOND_PROJECT
from harness.model import Model
from harness.person import press_until, send_first_prompt
from harness.waiting import wait_for

TASK = 'Fix the "tax" bug.'


def outcomes(session: Json) -> list[str | None]:
    return [call["outcome"] for call in session["calls"]]


class Scenarios:
    host: Host
    # With these flags the host itself asks about nothing.
    permissive_flags: tuple[str, ...] = ()
    # The outcomes of a command that works, and of one that exits with 2.
    command_outcomes = (("ok", 0), ("failed", 2))

    def setUp(self) -> None:
        super().setUp()
        self.host.set_up(self.owner)
        self.owner.run("policy", "add", "allow", "--command", "sleep")

    def test_outcomes_task_and_changed_files(self) -> None:
        host = self.host
        model = Model(
            host.shell("ls"),
            host.shell("ls missing"),
            host.write("prices.txt", "apples 2"),
            host.mudpuppy_tool("soul_read", file="soul"),
        )
        host.start(model, *self.permissive_flags, prompt=TASK).finish()

        session = self.owner.session()
        self.assertEqual([session["state"], session["branch"]], ["ended", "main"])
        self.assertEqual(session["task"], TASK)
        commands = [(call["outcome"], call["exitCode"]) for call in session["calls"][:2]]
        self.assertEqual(tuple(commands), self.command_outcomes)
        self.assertEqual(outcomes(session)[2:], ["ok", "ok"])
        self.assertNotIn(None, [call["durationMs"] for call in session["calls"]])
        self.assertEqual(session["changedFiles"], [str(PROJECT / "prices.txt")])

    def test_a_killed_host_has_ended(self) -> None:
        run = self.host.start(Model(self.sleep()), *self.permissive_flags)
        self.wait_for_sleep()
        self.assertEqual(self.owner.session()["state"], "working")
        run.kill()

        session = self.owner.wait_for_state("ended")
        self.assertEqual(outcomes(session), ["unknown"])
        self.assertIn("without a word", self.owner.run("sessions", "show", session["id"]))

    def test_an_interrupted_turn_is_over(self) -> None:
        model = Model(self.sleep())
        terminal = self.host.open(model, *self.permissive_flags)
        send_first_prompt(terminal, model, TASK)
        self.wait_for_sleep()
        self.assertEqual(self.owner.session()["tmuxPane"], "%0")
        press_until(terminal, "Escape", lambda: self.owner.session()["state"] != "working")

        self.assertIn(outcomes(self.owner.wait_for_state("idle")), (["failed"], ["unknown"]))

    def sleep(self) -> Call:
        return self.host.shell("sleep 600")

    def wait_for_sleep(self) -> None:
        command = ["sh", "-c", "grep -qsx sleep /proc/[0-9]*/comm"]
        wait_for("the command to run", lambda: subprocess.call(command) == 0)


class SubagentScenario:
    # The host's tool that starts a subagent, and a kind that it has.
    subagent_tool: str
    subagent_kind: str

    def test_a_subagents_calls_are_its_own(self) -> None:
        orders = {
            "description": "Look",
            "prompt": "Look around",
            "subagent_type": self.subagent_kind,
        }
        model = Model(Call(self.subagent_tool, orders))
        # The scripted calls of both conversations are numbered from 1, and ids have to differ.
        subagent = Model(self.host.shell("ls"))
        subagent.requests.append({})
        model.delegate("Look around", subagent)
        terminal = self.host.open(model, *self.permissive_flags)
        send_first_prompt(terminal, model, TASK)
        subagent.wait_for_turns(1)

        session = self.owner.wait_for_state("idle")
        self.assertEqual(session["task"], TASK)
        self.assertEqual(outcomes(session), ["ok", "ok"])
        self.assertIsNone(session["calls"][0]["subagent"])
        self.assertEqual(session["calls"][1]["subagent"]["kind"], self.subagent_kind)


class Claude(Scenarios, SubagentScenario, IsolatedTest):
    host = hosts.Claude()
    permissive_flags = ("--permission-mode", "default")
    command_outcomes = (("ok", None), ("failed", 2))
    subagent_tool = "Agent"
    subagent_kind = "Explore"

    def test_a_job_in_the_background_fails_later(self) -> None:
        model = Model(self.host.shell("sleep 1; ls missing", run_in_background=True))
        send_first_prompt(self.host.open(model, *self.permissive_flags), model, TASK)
        wait_for("the job to fail", lambda: outcomes(self.owner.session()) == ["failed"])
        self.assertEqual(self.owner.session()["task"], TASK)

    def test_a_refusal_after_the_card_has_expired(self) -> None:
        self.owner.configure("gate.timeout", "2s")
        model = Model(self.host.shell("touch late"))
        terminal = self.host.open(model, *self.permissive_flags)
        send_first_prompt(terminal, model, TASK)
        self.owner.wait_for_card("late")
        self.owner.wait_for_no_cards()
        self.owner.wait_for_state("waiting")
        terminal.press("Escape")

        [call] = self.owner.wait_for_state("idle")["calls"]
        self.assertEqual([call["decision"], call["decidedBy"]], ["deny", "host"])


class Codex(Scenarios, IsolatedTest):
    host = hosts.Codex()
    permissive_flags = ("--sandbox", "workspace-write")
    command_outcomes = (("unknown", None), ("unknown", None))

    def sleep(self) -> Call:
        # Otherwise Codex goes on after ten seconds, and leaves the command running.
        return self.host.shell("sleep 600", yield_time_ms=30_000)


class Gemini(Scenarios, IsolatedTest):
    host = hosts.Gemini()
    permissive_flags = ("--yolo",)

    def test_its_own_prompt_waits_until_the_user_refuses(self) -> None:
        self.owner.run("policy", "add", "allow", "--command", "touch")
        model = Model(self.host.shell("touch asked"))
        terminal = self.host.open(model)
        send_first_prompt(terminal, model, TASK)
        terminal.wait_for("Allow execution")
        self.owner.wait_for_state("waiting")
        terminal.press("Escape")

        [call] = self.owner.wait_for_state("idle")["calls"]
        self.assertEqual([call["decision"], call["decidedBy"]], ["deny", "host"])


class OpenCode(Scenarios, SubagentScenario, IsolatedTest):
    host = hosts.OpenCode()
    subagent_tool = "task"
    subagent_kind = "explore"


class Pi(Scenarios, IsolatedTest):
    host = hosts.Pi()
    command_outcomes = (("ok", None), ("failed", 2))


class TwoHosts(IsolatedTest):
    def test_both_cards_are_answered_from_one_console(self) -> None:
        owner = self.owner
        console = owner.open_console()
        agents = scene.TwoAgents(owner)
        push = owner.wait_for_card(scene.PUSH)
        removal = owner.wait_for_card(scene.REMOVAL)

        listed = owner.json("sessions", "list")
        self.assertEqual(
            {(it["host"], it["project"], it["branch"], it["state"], it["task"]) for it in listed},
            {
                ("claude", str(PROJECT), "main", "waiting", scene.SHOP_TASK),
                ("codex", str(SECOND_PROJECT), "tidy-up", "waiting", scene.LEDGER_TASK),
            },
        )
        for card in (push, removal):
            self.assertIn("You asked", owner.run("approvals", "show", card["id"]))

        console.wait_for("2 waiting")
        for still_open in (1, 0):
            press_until(console, "a", lambda count=still_open: len(owner.cards()) <= count)
        agents.shop_model.wait_for_turns(1)
        agents.ledger_model.wait_for_turns(1)

        for card in (push, removal):
            self.assertEqual(owner.json("approvals", "show", card["id"])["decidedVia"], "tui")
        published = subprocess.check_output(["git", "log", "main"], cwd=HOME / "origin.git")
        self.assertIn(b"Raise the price of apples", published)
        self.assertFalse((SECOND_PROJECT / "exports").exists())

        def states() -> list[str]:
            return [session["state"] for session in owner.json("sessions", "list")]

        wait_for("both turns to end", lambda: states() == ["idle", "idle"])
