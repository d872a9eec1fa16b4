//! The gate: hooks, the policy, the owner's answers, the halt and presence.

mod classifier;
mod commands;
mod halt_and_budgets;
mod pending_calls;
mod rules;

use crate::support::{Home, text};

impl Home {
    /// What the gate would do with a command in the shop.
    pub fn verdict(&self, command: &str) -> String {
        text(&self.check(command)["decision"])
    }

    pub fn check(&self, command: &str) -> serde_json::Value {
        serde_json::from_str(
            &self.ok(&["policy", "check", "--json", "--cwd", "shop", "--", command]),
        )
        .unwrap()
    }

    pub fn rule(&self, arguments: &[&str]) -> String {
        text(&self.json(&[&["policy", "add"], arguments].concat())["id"])
    }
}
