//! The gate: hooks, the policy, the owner's answers, the halt and presence.

mod answers;
mod commands;
pub mod hosts;
mod limits;
mod presence;
mod replies;
mod rules;

use crate::support::{Home, text};

impl Home {
    /// What the gate would do with a command in the shop.
    fn verdict(&self, command: &str) -> String {
        text(&self.check(command)["decision"])
    }

    fn check(&self, command: &str) -> serde_json::Value {
        serde_json::from_str(
            &self.ok(&["policy", "check", "--json", "--cwd", "shop", "--", command]),
        )
        .unwrap()
    }

    fn rule(&self, arguments: &[&str]) -> String {
        text(&self.json(&[&["policy", "add"], arguments].concat())["id"])
    }
}
