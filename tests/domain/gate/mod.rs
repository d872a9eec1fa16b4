//! The gate: the policy, the classifier, calls that wait for the owner, the halt and the budgets.

mod always;
mod balanced;
mod cards;
mod classifier;
mod commands;
mod halt_and_budgets;
mod pending_calls;
mod previews;
mod release;
mod rules;
mod spared_prompts;

use serde_json::Value;

use crate::support::{Home, text};

impl Home {
    /// The policy's verdict on a command in the `shop` repository.
    pub fn verdict(&self, command: &str) -> String {
        text(&self.policy_check(command)["decision"])
    }

    /// The output of `policy check` for a command in the `shop` repository.
    pub fn policy_check(&self, command: &str) -> Value {
        let output = self.ok(&["policy", "check", "--json", "--cwd", "shop", "--", command]);
        serde_json::from_str(&output).unwrap()
    }

    /// Runs `policy add` with these arguments, and returns the new rule's id.
    pub fn add_rule(&self, arguments: &[&str]) -> String {
        text(&self.json(&[&["policy", "add"], arguments].concat())["id"])
    }
}
