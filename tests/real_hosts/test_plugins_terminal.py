"""OpenCode and pi on a terminal, where a call can be answered in either place."""

from harness import hosts
from harness.case import IsolatedTest
from harness.dialects import FINAL_WORDS, Call
from harness.driver import write_json
from harness.isolation import PROJECT
from harness.model import Model
from harness.recorder import Recorder
from harness.waiting import wait_for


class TerminalTest(IsolatedTest):
    def setUp(self):
        super().setUp()
        self.host.set_up(self.owner)

    def begin(self, model):
        self.terminal = self.host.open(model)
        self.terminal.submit("Get to work.")

    def wait_for_both(self, words):
        """Waits until the card and the host's prompt ask about the call."""
        card = self.owner.wait_for_card(words)
        self.terminal.wait_for(self.prompt_text(words))
        return card

    def assert_closed(self, card, status, via):
        def closed():
            request = self.owner.json("approvals", "show", card["id"])
            return request["status"] != "pending" and request

        request = wait_for("the card to close", closed)
        self.assertEqual((request["status"], request["decidedVia"]), (status, via))

    def files_made(self):
        return {path.stem for path in PROJECT.glob("*.made")}


class Pi(TerminalTest):
    host = hosts.Pi()

    def prompt_text(self, words):
        return f"command: {words}"

    def test_either_place_answers(self):
        host, owner = self.host, self.owner
        model = Model(
            host.shell("touch 1.made"),
            denied := host.shell("touch 2.made"),
            host.shell("touch 3.made"),
            refused := host.shell("touch 4.made # \u202e"),
            lambda: owner.configure("gate.timeout", "1s"),
            host.shell("touch 5.made"),
        )
        self.begin(model)

        self.wait_for_both("touch 1")
        owner.approve("touch 1")
        self.wait_for_both("touch 2")
        owner.deny("touch 2", "not on a Sunday")

        card = self.wait_for_both("touch 3")
        self.terminal.press("Down", "Enter")
        self.assert_closed(card, "approved", "terminal")
        card = self.wait_for_both("touch 4")
        self.assertIn("# \\u{202e}", self.terminal.screen())
        self.terminal.press("Enter")
        self.assert_closed(card, "denied", "terminal")

        # The prompt outlasts its card.
        self.terminal.wait_for(self.prompt_text("touch 5"))
        wait_for("a time-out", lambda: "expired" in owner.run("approvals", "list", "--all"))
        self.terminal.press("Down", "Enter")
        self.terminal.wait_for(FINAL_WORDS)

        self.assertEqual(self.files_made(), {"1", "3", "5"})
        self.assertIn("not on a Sunday", model.result_of(denied))
        self.assertIn("refused", model.result_of(refused))

    def test_a_halt_stops_a_call_whose_card_has_timed_out(self):
        self.owner.configure("gate.timeout", "1s")
        model = Model(halted := self.host.shell("touch 1.made"))
        self.begin(model)
        self.terminal.wait_for(self.prompt_text("touch 1"))
        audit = ("audit", "tail", "--json")
        wait_for("a time-out", lambda: "nobody answered" in self.owner.run(*audit))
        self.owner.run("halt")
        self.terminal.press("Down", "Enter")
        self.terminal.wait_for(FINAL_WORDS)

        self.assertEqual(self.files_made(), set())
        self.assertIn("halt", model.result_of(halted))

    def test_only_a_typed_prompt_is_marked(self):
        model = Model()
        with Recorder() as recorder:
            terminal = self.host.open(model, "@README.md", "With a file.", "As an argument.")
            wait_for("both arguments", lambda: model.finished_turns == 2)
            terminal.submit("By hand.")
            model.wait_for_turns(3)

        sources = [run.payload.get("source") for run in recorder.runs("UserPromptSubmit")]
        self.assertEqual(sources, [None, None, "user"])


class OpenCode(TerminalTest):
    host = hosts.OpenCode()

    def prompt_text(self, words):
        return "Allow once"

    def test_either_place_answers_and_nobody_is_asked_twice(self):
        host, owner = self.host, self.owner
        write_json(PROJECT / "opencode.json", {"permission": {"bash": "ask", "edit": "ask"}})
        model = Model(
            # OpenCode has two questions about this call: the command, and the folder.
            host.shell("touch 1.made /tmp/outside"),
            # The gate lets these pass, and only OpenCode asks.
            host.write("2.made", "x"),
            denied := host.write("3.made", "x"),
            host.write("4.made", "x"),
            host.write("5.made", "x"),
        )
        self.begin(model)

        owner.approve("touch 1")
        self.wait_for_both("2.made")
        owner.approve("2.made")
        self.wait_for_both("3.made")
        owner.deny("3.made", "not on a Sunday")

        card = self.wait_for_both("4.made")
        self.terminal.wait_for("Edit 4.made")
        self.terminal.press("Enter")
        self.assert_closed(card, "approved", "terminal")
        card = self.wait_for_both("5.made")
        self.terminal.wait_for("Edit 5.made")
        self.terminal.press("Escape")
        self.assert_closed(card, "denied", "terminal")

        self.assertEqual(self.files_made(), {"1", "2", "4"})
        self.assertIn("not on a Sunday", model.result_of(denied))

    def test_a_custom_tools_own_question_is_left_to_the_prompt(self):
        (PROJECT / ".opencode/tools").mkdir(parents=True)
        (PROJECT / ".opencode/tools/stock.ts").write_text("""
            export default {description: "x", args: {}, execute: async (_, context) => {
              const permission = "external_directory";
              await context.ask({permission, patterns: ["/srv/*"], always: [], metadata: {}});
              return "sold";
            }}""")
        with Recorder() as recorder:
            self.begin(Model(Call("stock", {})))
            self.owner.approve("stock")
            self.terminal.wait_for("Allow once")
            self.terminal.press("Escape")
            wait_for("the turn to end", lambda: recorder.runs("Stop"))

        self.assertEqual(recorder.runs("PermissionRequest"), [])

    def test_an_interruption_closes_the_card(self):
        self.begin(Model(self.host.shell("touch 1.made")))
        self.owner.wait_for_card("touch 1")
        self.terminal.press("Escape")
        self.terminal.wait_for("again to interrupt")
        self.terminal.press("Escape")

        self.owner.wait_for_no_cards()
        self.assertEqual(self.files_made(), set())
