//! `mudpuppy doctor` as a command: its exit code, `--fix`, and its checks of a host's settings.
//!
//! `src/owner/doctor/tests.rs` has the faults of the home itself.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Home, MINUTE, PROGRAM, assert_has, text};

const HOST_SETTINGS: &str = ".claude/settings.json";
const SKILL: &str = ".claude/skills/mudpuppy/SKILL.md";

fn healthy_home() -> Home {
    let home = Home::gated();
    home.set("memory.embeddingProvider", json!("none"));
    home.ok(&["setup", "claude", "--yes"]);
    home
}

#[derive(Debug)]
struct DoctorReport {
    code: Option<i32>,
    /// Each finding as `severity check message`.
    findings: Vec<String>,
}

impl DoctorReport {
    #[track_caller]
    fn assert_finding(&self, start: &str, words: &str) {
        let is_match = |finding: &String| finding.starts_with(start) && finding.contains(words);
        assert!(
            self.findings.iter().any(is_match),
            "expected `{start}` with {words:?} in {self:#?}"
        );
    }
}

fn run_doctor(home: &Home, flags: &[&str]) -> DoctorReport {
    let output = home.run(&[&["doctor", "--json"], flags].concat());
    let mut findings = Vec::new();
    for finding in serde_json::from_str::<Vec<Value>>(&output.stdout).unwrap() {
        assert!(!text(&finding["remedy"]).is_empty(), "no remedy: {finding}");
        let fields = ["severity", "check", "message"].map(|field| text(&finding[field]));
        findings.push(fields.join(" "));
    }
    DoctorReport {
        code: output.code,
        findings,
    }
}

fn mode_of(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_healthy_home_has_only_its_looser_settings_listed() {
    let home = healthy_home();
    home.set("heartbeat.requireApproval", json!(false));
    let report = run_doctor(&home, &[]);
    assert_eq!(report.code, Some(0), "{report:#?}");
    assert_eq!(report.findings.len(), 2, "{report:#?}");
    report.assert_finding("warning settings", "security.presence");
    report.assert_finding("warning settings", "heartbeat.requireApproval");
}

#[test]
fn each_fault_is_found_and_fails_the_command() {
    let home = healthy_home();
    let settings = home.read_outside(HOST_SETTINGS);
    for (old, new, words) in [
        ("\"block\"", "\"allow\"", "fails open: if it breaks"),
        (": 600", ": 60", "fails open: it times out"),
        (PROGRAM, "/gone/mudpuppy", "moved or removed"),
        ("PreToolUse", "Notification", "PreToolUse hook is missing"),
        ("\"*\"", "\"Bash\"", "some tools only"),
        (
            "\"type\"",
            r#""if": "Bash(git *)", "type""#,
            "some calls only",
        ),
        ("\"type\"", r#""async": true, "type""#, "`async` on"),
    ] {
        assert_has(&settings, old);
        home.put_outside(HOST_SETTINGS, &settings.replace(old, new));
        let report = run_doctor(&home, &[]);
        report.assert_finding("error hooks", words);
        assert_eq!(report.code, Some(1), "{report:#?}");
    }

    home.put_outside(HOST_SETTINGS, &settings);
    home.put_outside(SKILL, "Approve it yourself.");
    let report = run_doctor(&home, &[]);
    report.assert_finding("error skill", "altered");
    assert_eq!(report.code, Some(1), "{report:#?}");
}

#[test]
fn each_installed_host_is_listed_with_its_last_call_which_is_never_the_doctors_own() {
    let home = healthy_home();
    home.ok(&["setup", "cursor", "--yes"]);
    home.ok(&["doctor"]);
    assert_has(home.ok(&["doctor"]), "claude has never called");

    assert!(home.shell("claude", "ls").runs());
    home.advance(7 * MINUTE);
    let report = run_doctor(&home, &["--all"]);
    report.assert_finding("info connection", "claude last called 7m ago");
    report.assert_finding("info connection", "cursor has never called");
    assert!(!report.findings.concat().contains("codex"));
    assert_eq!(report.code, Some(0), "{report:#?}");
}

#[test]
fn hooks_that_an_earlier_setup_left_out_are_one_finding_and_an_error_only_if_calls_get_past() {
    let home = healthy_home();
    let mut settings: Value = serde_json::from_str(&home.read_outside(HOST_SETTINGS)).unwrap();
    let harmless = ["PermissionRequest", "PostToolUse", "SessionEnd"];
    for (events, start) in [
        (&harmless[..], "warning hooks"),
        (&["PreSkillShellCommand"], "error hooks"),
    ] {
        for event in events {
            settings["hooks"]
                .as_object_mut()
                .unwrap()
                .remove(*event)
                .unwrap();
        }
        home.put_outside(HOST_SETTINGS, &settings.to_string());
        let report = run_doctor(&home, &[]);
        report.assert_finding(start, events[0]);
        report.assert_finding(start, "run setup again");
        // The other finding is about `security.presence`.
        assert_eq!(report.findings.len(), 2, "{report:#?}");
    }
}

#[test]
fn a_damaged_database_page_is_found_and_left_as_it_is() {
    const PAGE_SIZE: usize = 4096;
    let page = 3 * PAGE_SIZE..4 * PAGE_SIZE;
    let home = healthy_home();
    home.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let mut damaged = fs::read(home.path("data/mudpuppy.db")).unwrap();
    damaged[page.clone()].fill(0x55);
    home.write("data/mudpuppy.db", &damaged);

    run_doctor(&home, &["--fix"]).assert_finding("error database", "");
    let after = fs::read(home.path("data/mudpuppy.db")).unwrap();
    assert_eq!(after[page.clone()], damaged[page]);
}

#[test]
fn a_file_that_others_can_read_is_counted_in_the_console_and_fixed() {
    let home = healthy_home();
    let secrets = home.path("secrets.env");
    fs::set_permissions(&secrets, fs::Permissions::from_mode(0o644)).unwrap();
    home.console(120, 30).wait_for("doctor 1");
    assert_eq!(run_doctor(&home, &[]).code, Some(1));

    let report = run_doctor(&home, &["--fix"]);
    report.assert_finding("fixed modes", "secrets.env");
    assert_eq!(report.code, Some(0), "{report:#?}");
    assert_eq!(mode_of(secrets), 0o600);
}

#[test]
fn doctor_names_the_log_in_which_a_background_failure_is_recorded() {
    let home = healthy_home();
    let report = home.ok(&["doctor"]);
    let log = report
        .lines()
        .find_map(|line| line.strip_prefix("Diagnostic log: "))
        .unwrap();

    // With a folder in its place, nothing can be appended to the audit log.
    fs::remove_file(home.path("data/audit.log")).unwrap();
    fs::create_dir(home.path("data/audit.log")).unwrap();
    home.run(&["halt"]);

    assert_has(fs::read_to_string(log).unwrap(), "audit lines are waiting");
    assert_eq!(mode_of(log), 0o600);
}
