//! Each test damages a healthy home in one way. The checks of hosts depend on the environment, so
//! `tests/owner/doctor.rs` tests those through the binary.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{CheckDepth, DoctorFinding, Examination, Severity};
use crate::base::config::{KeyPath, PresenceMode};
use crate::base::model::Actor;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::owner::write_setting;
use crate::tools::ToolRegistry;

struct HealthyHome {
    home: Home,
    _folder: TempDir,
}

impl HealthyHome {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(&folder.path().join(".mudpuppy")).unwrap();
        Context::init(&home, &ToolRegistry, PresenceMode::Terminal).unwrap();
        let healthy = Self {
            home,
            _folder: folder,
        };
        healthy.set("memory.embeddingProvider", json!("none"));
        let findings = healthy.examine();
        assert!(findings.is_empty(), "{findings:#?}");
        healthy
    }

    fn set(&self, key: &str, value: Value) {
        let context = Context::open(&self.home, &ToolRegistry).unwrap();
        let key = KeyPath::parse(key).unwrap();
        let store = &context.store;
        let written = store.write(|tx| write_setting(&context, tx, &Actor::system(), &key, &value));
        written.unwrap();
    }

    fn write(&self, relative: &str, text: &str) {
        fs::write(self.home.root().join(relative), text).unwrap();
    }

    fn examine(&self) -> Vec<DoctorFinding> {
        let mut examination = Examination::new(CheckDepth::Full);
        examination.check_home(&self.home, false);
        examination.findings
    }

    /// Asserts that `check` reports an error with these words and a remedy, and returns it.
    #[track_caller]
    fn assert_error(&self, check: &str, words: &str) -> DoctorFinding {
        let mut findings = self.examine();
        let position = findings
            .iter()
            .position(|finding| finding.check == check && finding.message.contains(words));
        let Some(position) = position else {
            panic!("expected a `{check}` finding with {words:?} in {findings:#?}");
        };
        let finding = findings.remove(position);
        assert_eq!(finding.severity, Severity::Error, "{finding:?}");
        assert!(!finding.remedy.is_empty(), "{finding:?}");
        finding
    }
}

#[test]
fn a_broken_or_edited_file_is_an_error() {
    let not_a_database = "x".repeat(5000);
    let unknown_tool = "## Recurring\n- [ ] @no_such_tool\n";
    for (file, text, check, words) in [
        ("config.json", "{,}", "config", "line 1"),
        ("rules.toml", "[[rule]", "rules", "line 1"),
        (
            "data/mudpuppy.db",
            not_a_database.as_str(),
            "database",
            "left as it is",
        ),
        ("workspace/SOUL.md", "# Edited\n", "drift", "SOUL.md"),
        (
            "workspace/HEARTBEAT.md",
            unknown_tool,
            "heartbeat",
            "line 2",
        ),
    ] {
        let home = HealthyHome::new();
        home.write(file, text);
        home.assert_error(check, words);
    }
}

#[test]
fn an_altered_audit_entry_is_reported_with_its_line() {
    let home = HealthyHome::new();
    let log = fs::read_to_string(home.home.audit_log()).unwrap();
    home.write("data/audit.log", &log.replacen("true", "false", 1));
    home.assert_error("audit", "at line 1");
}

#[test]
fn a_credential_is_located_but_not_quoted() {
    // It is built at run time, so that no scanner takes it for a leak.
    let token = format!("ghp_{}", "Zq7Lm2Xv9Kd4".repeat(3));
    let home = HealthyHome::new();
    home.write("workspace/notes.txt", &format!("first\n{token}"));
    let finding = home.assert_error("credentials", "notes.txt line 2");
    assert!(!format!("{finding:?}").contains(&token));
}

#[test]
fn a_feature_that_is_on_but_cannot_work_is_an_error() {
    for (key, check, words) in [
        ("heartbeat.enabled", "background", "nothing runs"),
        ("telegram.enabled", "telegram", "token"),
    ] {
        let home = HealthyHome::new();
        home.set(key, json!(true));
        home.assert_error(check, words);
    }
}
