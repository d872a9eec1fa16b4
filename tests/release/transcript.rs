//! What a binary answered to each step of a scenario. On disk it is one `[step, answer]` a line.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::compare::differences;

/// The steps to which a release gave a wrong answer. Other tests have the right ones.
const CORRECTED: &[&str] = &[
    // An `ask` hangs Gemini CLI, so its calls wait for the owner.
    "hook: gemini ask",
    "hook: gemini in another session",
    // Codex asks this to leave its sandbox, which being a reader does not allow.
    "hook: codex PermissionRequest ls",
];

/// The differences that follow from rules having effects. No field is lost by them.
const RULES_HAVE_EFFECTS: &[&str] = &[
    // The rule for `make clean` covers that task up to its effect, and not just those words.
    "`approvals show ID #3` .stdout.payload.rules[0].exact is gone",
    "`approvals deny --reason 'not now' ID` .stdout.payload.rules[0].exact is gone",
    // The rule above this one has a line for its effect.
    "`policy list` .stdout[8].line was 48 and is now 49",
];

/// Whether this is the audit entry of one of the corrected steps.
fn records_a_corrected_step(entry: &Value) -> bool {
    entry["input"]["host"] == "gemini" && entry["output"]["decision"] == "ask"
}

/// A release said `done` of a host's call that was only allowed. The rest of that line is kept.
fn correct_outcome_of_call(entry: &mut Value) {
    if entry["tool"] == "request_outcome" && entry["input"]["type"] == "tool_call" {
        entry["output"]["outcome"] = json!("allowed");
    }
}

#[derive(Default)]
pub struct Transcript {
    pub answers: Map<String, Value>,
}

impl Transcript {
    /// A step that has occurred before gets a number.
    pub fn add(&mut self, step: &str, answer: Value) {
        let mut name = step.to_owned();
        let mut occurrence = 1;
        while self.answers.contains_key(&name) {
            occurrence += 1;
            name = format!("{step} #{occurrence}");
        }
        self.answers.insert(name, answer);
    }

    pub fn save(&self, path: &Path) {
        let lines: Vec<_> = self
            .answers
            .iter()
            .map(|line| json!(line).to_string())
            .collect();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, lines.join("\n") + "\n").unwrap();
    }

    /// Fails unless this transcript has everything that the saved one has.
    #[track_caller]
    pub fn assert_covers(&self, saved: &Path) {
        let mut lines = fs::read_to_string(saved).unwrap();
        if saved.ends_with("contract/memory.jsonl") {
            // The digest of that release left out the heading of an imported fact.
            lines = lines.replace("] Basil grows well", "] Garden: Basil grows well");
        }
        assert!(!lines.is_empty(), "{} is empty", saved.display());
        let mut found = Vec::new();
        for line in lines.lines() {
            let (step, mut released): (String, Value) = serde_json::from_str(line).unwrap();
            if let Value::Array(items) = &mut released {
                items.retain(|item| !records_a_corrected_step(item));
                items.iter_mut().for_each(correct_outcome_of_call);
            }
            match self.answers.get(&step) {
                _ if CORRECTED.contains(&step.as_str()) => {}
                Some(current) => {
                    found.extend(differences(&format!("`{step}` "), &released, current))
                }
                None => found.push(format!("`{step}` was not run")),
            }
        }
        found.retain(|difference| !RULES_HAVE_EFFECTS.contains(&difference.as_str()));
        assert!(
            found.is_empty(),
            "this build breaks {}:\n{}",
            saved.display(),
            found.join("\n")
        );
    }
}
