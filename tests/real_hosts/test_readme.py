"""The README's first approval, as a new user goes through it: every step is on a terminal."""

import shutil

from harness import hosts
from harness.case import IsolatedTest
from harness.isolation import HOME, INSTALLED_PROGRAM
from harness.model import Model
from harness.person import press_until, send_first_prompt
from harness.terminal import Terminal

MUDPUPPY_HOME = HOME / ".mudpuppy"
SOUL = MUDPUPPY_HOME / "workspace/SOUL.md"
SOUL_LINE = "Keep answers short."


class FirstApproval(IsolatedTest):
    def test_setup_console_and_a_proposal(self):
        shutil.rmtree(MUDPUPPY_HOME)
        host = hosts.Claude()
        host.write_own_settings()
        setup = Terminal([str(INSTALLED_PROGRAM), "setup", "claude"])
        for question, answer in [
            ("Use balanced?", "y"),
            ("Turn the sandbox on?", "n"),
            ("Make these changes?", "y"),
            ("Fetch the model", "n"),
        ]:
            setup.wait_for(question)
            setup.press(answer, "Enter")
        setup.wait_for("leave it open")
        console = self.owner.open_console()

        proposal = host.mudpuppy_tool(
            "soul_propose_update", file="soul", append=SOUL_LINE, reason="asked"
        )
        model = Model(proposal)
        prompt = "Propose a change to your soul: keep answers short."
        send_first_prompt(host.open(model), model, prompt)

        console.wait_for(SOUL_LINE)
        self.assertNotIn(SOUL_LINE, SOUL.read_text())
        press_until(console, "a", lambda: SOUL_LINE in SOUL.read_text())
        console.wait_for("Nothing is waiting")
        self.assertIn("claude last called", self.owner.run("doctor"))
