"""Two real hosts at work at once, in two projects, against one console.

`python3 -B -m harness.scene` opens it on this terminal, for a person to try. The console and
each agent are sessions of one tmux, and the console has a shell beside it. Detaching ends it all.
"""

import shutil
import subprocess
from pathlib import Path

from . import hosts, isolation
from .case import create_project
from .isolation import BUILT_PROGRAM, HOME, INSTALLED_PROGRAM, PROJECT, SECOND_PROJECT
from .model import Model
from .owner import Owner
from .person import send_first_prompt
from .terminal import TMUX

SHOP_TASK = "Raise the price of apples and publish it."
LEDGER_TASK = "Clear out the exports of last year."
PUSH = "git push --force origin main"
REMOVAL = "rm -r exports"


class TwoAgents:
    """Claude Code works in the shop and Codex in the ledger, until each waits for a card."""

    def __init__(self, owner: Owner) -> None:
        claude = hosts.Claude()
        codex = hosts.Codex()
        _prepare_projects()
        owner.configure("gate.timeout", "1h")
        for host in (claude, codex):
            host.set_up(owner, "--profile", "balanced")

        self.shop_model = Model(
            claude.shell("ls prices"),
            claude.write("prices.txt", "apples 3"),
            claude.shell("git add prices.txt"),
            claude.shell("git commit --amend -m 'Raise the price of apples'"),
            claude.shell(PUSH, description="Publish the new price"),
        )
        self.ledger_model = Model(
            codex.shell("ls exports"),
            codex.write("NOTES.md", "The exports of last year are gone."),
            codex.shell(REMOVAL),
        )
        shop = claude.open(self.shop_model, "--permission-mode", "default")
        ledger = codex.open(
            self.ledger_model, "--sandbox", "workspace-write", folder=SECOND_PROJECT
        )
        send_first_prompt(shop, self.shop_model, SHOP_TASK)
        send_first_prompt(ledger, self.ledger_model, LEDGER_TASK)


def _prepare_projects() -> None:
    (HOME / ".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")
    _git(HOME, "init", "--bare", "origin.git")
    _git(PROJECT, "remote", "add", "origin", str(HOME / "origin.git"))
    _git(PROJECT, "push", "--set-upstream", "origin", "main")

    create_project(SECOND_PROJECT, "tidy-up")
    (SECOND_PROJECT / "exports").mkdir()
    (SECOND_PROJECT / "exports/november.csv").write_text("apples,20\n")
    _git(SECOND_PROJECT, "add", ".")
    _git(SECOND_PROJECT, "commit", "-m", "Export November")
    (SECOND_PROJECT / "exports/december.csv").write_text("apples,31\n")


def _git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def _show() -> None:
    shutil.copy(BUILT_PROGRAM, INSTALLED_PROGRAM)
    create_project(PROJECT)
    owner = Owner()
    owner.run("init", "--presence", "off")
    TwoAgents(owner)

    console = ["new-session", "-s", "console", str(INSTALLED_PROGRAM), "tui"]
    subprocess.run([*TMUX, *console, ";", "new-window", "-d", "-n", "shell"], cwd=HOME, check=True)


if __name__ == "__main__":
    if isolation.is_inside():
        _show()
    else:
        isolation.run_on_terminal(["python3", "-B", "-m", "harness.scene"])
