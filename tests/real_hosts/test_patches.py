"""A patch's card has to show the file that Codex then really writes."""

from harness import hosts
from harness.case import IsolatedTest
from harness.dialects import Call
from harness.isolation import PROJECT
from harness.model import Model

BEFORE = "one\n x\ntwo\nx\nthree\nx\n"
HUNKS = {
    "first-exact": "@@\n-x\n+NEW",
    "anchored": "@@ three\n-x\n+NEW",
    "at-end": "@@\n-x\n+NEW\n*** End of File",
    "indented": "@@\n-  x\n+NEW",
    "blank-last": "@@\n three\n-x\n+NEW\n ",
    "only-added": "@@ one\n+NEW",
    "in-turn": "@@\n-x\n+A\n@@\n-x\n+B",
    "loose-context": "@@\n    two\n-x\n+NEW",
    "crlf": "@@\n two\n-x\n+NEW",
    "moved": "*** Move to: elsewhere\n@@\n-two\n+NEW",
}


class Patches(IsolatedTest):
    def test_the_card_shows_what_codex_writes(self):
        host = hosts.Codex()
        host.set_up(self.owner, "--no-rules")
        self.owner.configure("gate.unattended", "wait")
        patch = "*** Begin Patch\n"
        for name, hunks in HUNKS.items():
            (PROJECT / name).write_text(BEFORE, newline="\r\n" if name == "crlf" else "\n")
            patch += f"*** Update File: {name}\n{hunks}\n"
        model = Model(Call("apply_patch", patch + "*** End Patch\n"))
        run = host.start(model, "--dangerously-bypass-approvals-and-sandbox")
        card = self.owner.approve("apply_patch")
        run.finish()

        files = [file for file in card["payload"]["action"]["files"] if not file["deletes"]]
        self.assertEqual(len(files), len(HUNKS))
        for file in files:
            with self.subTest(file["path"]):
                [[old, new]] = file["changes"]
                [skipped] = file.get("skippedLines", [0])
                above = "".join(BEFORE.splitlines(keepends=True)[:skipped])
                self.assertTrue(BEFORE.startswith(above + old))
                below = BEFORE.removeprefix(above + old)
                self.assertEqual(above + new + below, (PROJECT / file["path"]).read_text())
