//! The current build answers each scenario as every release did.

use std::path::Path;

use super::fixture::Release;
use super::scenarios::{self, Scenario};
use crate::support::PROGRAM;

fn check(scenario: &Scenario) {
    let recorder = scenario.run_on_new_home(Path::new(PROGRAM));
    let mut checked = 0;
    for release in Release::all() {
        let saved = release.path(&scenario.transcript_path());
        // A scenario for a newer feature has no transcript in an older release.
        if saved.exists() {
            recorder.transcript.assert_covers(&saved);
            checked += 1;
        }
    }
    assert!(checked > 0, "no release has {}", scenario.transcript_path());
}

#[test]
fn commands_and_flags_are_still_accepted() {
    check(&scenarios::COMMANDS);
}

#[test]
fn config_keys_and_defaults_are_kept() {
    check(&scenarios::CONFIG);
}

#[test]
fn mcp_tools_and_resources_are_kept() {
    check(&scenarios::MCP);
}

#[test]
fn hook_replies_are_kept() {
    check(&scenarios::HOOKS);
}

#[test]
fn requests_and_file_history_answer_as_released() {
    check(&scenarios::REQUESTS);
}

#[test]
fn memory_answers_as_released() {
    check(&scenarios::MEMORY);
}

#[test]
fn rules_answer_as_released() {
    check(&scenarios::RULES);
}

#[test]
fn the_heartbeat_answers_as_released() {
    check(&scenarios::HEARTBEAT);
}

#[test]
fn telegram_answers_as_released() {
    check(&scenarios::TELEGRAM);
}

#[test]
fn administration_answers_as_released() {
    check(&scenarios::ADMIN);
}
