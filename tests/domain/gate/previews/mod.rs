//! What a card says that a command would send, lose or run, on real repositories.

mod background;
mod files;
mod git;
mod safety;

use std::os::unix::fs::PermissionsExt as _;
use std::path::Path;

use serde_json::Value;

use crate::support::hook::{Hook, Reading};
use crate::support::{Home, assert_has, eventually};

/// A home whose `shop` is a real repository, on a branch `fix-tax` that is pushed to `origin`.
struct Shop {
    home: Home,
    /// Added to the hook's environment.
    variables: Vec<(&'static str, String)>,
}

/// A call that waits for the owner.
struct Waiting {
    hook: Hook,
    id: String,
    card: String,
}

impl Shop {
    fn new() -> Self {
        let shop = Self {
            home: Home::waiting_gate(),
            variables: Vec::new(),
        };
        shop.sh("
            git config --global user.name Ada; git config --global user.email ada@example.org
            git init -q --bare ../origin.git
            git init -q -b main; git remote add origin ../origin.git
            printf '.env\\ntarget/\\n*.log\\n' > .gitignore
            git add .; git commit -qm 'Open the shop'; git push -qu origin main
            git switch -qc fix-tax; git push -qu origin fix-tax");
        shop
    }

    /// Runs a script in the repository, and returns what it prints.
    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let mut shell = self.home.command_of(Path::new("/bin/sh"), &["-ec", script]);
        let output = shell
            .current_dir(self.home.outside("shop"))
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn commit(&self, subject: &str) {
        self.sh(&format!("git commit -q --allow-empty -m '{subject}'"));
    }

    fn put_script(&self, path: &str, text: &str) {
        self.home.put_outside(path, text);
        let executable = std::fs::Permissions::from_mode(0o755);
        std::fs::set_permissions(self.home.outside(path), executable).unwrap();
    }

    fn start(&self, flags: &[&str], payload: &Value) -> Waiting {
        let mut command = self
            .home
            .command(&[&["hook", "--host", "claude"], flags].concat());
        command.envs(self.variables.clone());
        let hook = Hook::start(
            command,
            "claude",
            "PreToolUse",
            payload.to_string().as_bytes(),
        );
        let id = self.home.call_card();
        let card = self.home.ok(&["approvals", "show", &id]);
        // Lines are indented under their labels.
        let lines: Vec<_> = card.lines().map(str::trim_start).collect();
        let card = lines.join("\n");
        Waiting { hook, id, card }
    }

    /// Puts a command to the owner. A busy machine can miss the time limit, so that is retried.
    fn ask(&self, command: &str) -> Waiting {
        let payload = self.home.shell_payload("claude", command);
        let try_once = || {
            let waiting = self.start(&[], &payload);
            if !waiting.card.contains("take too long") {
                return Some(waiting);
            }
            self.answer(waiting, "deny");
            None
        };
        eventually(|| format!("a preview of {command}"), try_once)
    }

    fn answer(&self, waiting: Waiting, verb: &str) -> Reading {
        self.home.ok(&["approvals", verb, &waiting.id]);
        waiting.hook.reading()
    }

    /// The card of a command, which is then denied.
    fn card(&self, command: &str) -> String {
        let waiting = self.ask(command);
        let card = waiting.card.clone();
        self.answer(waiting, "deny");
        card
    }

    /// Checks that the card of each command has the text that goes with it.
    #[track_caller]
    fn assert_cards(&self, cases: &[(&str, &str)]) {
        for (command, expected) in cases {
            assert_has(self.card(command), expected);
        }
    }

    /// Whether an approval of `command` holds, if `meanwhile` runs while its card waits.
    fn approval_survives(&self, command: &str, meanwhile: &str) -> bool {
        let waiting = self.ask(command);
        self.sh(meanwhile);
        let reading = self.answer(waiting, "approve");
        if reading.runs() {
            return true;
        }
        assert_has(reading.reason(), "changed while it waited");
        false
    }
}

/// Takes the abbreviated commit ids out of a card.
fn without_ids(card: &str) -> String {
    let is_id = |word: &str| word.len() == 7 && word.chars().all(|c| c.is_ascii_hexdigit());
    let words: Vec<_> = card.split(' ').filter(|word| !is_id(word)).collect();
    words.join(" ")
}
