//! The current build finds everything in a release's home, backup and export, and can go on
//! working with it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::fixture::Release;
use super::recorder::Recorder;
use super::scenarios::{self, admin, requests, rules};
use super::transcript::Transcript;
use crate::support::{PROGRAM, text};

/// One way of taking a release's data to another build.
pub struct Upgrade {
    pub transcript_path: &'static str,
    steps: fn(&mut Recorder, &Release),
}

const HOME: Upgrade = Upgrade {
    transcript_path: "upgrade/home.jsonl",
    steps: open_home,
};
const BACKUP: Upgrade = Upgrade {
    transcript_path: "upgrade/backup.jsonl",
    steps: restore_backup,
};
const EXPORT: Upgrade = Upgrade {
    transcript_path: "upgrade/export.jsonl",
    steps: import_export,
};
pub const ALL: [Upgrade; 3] = [HOME, BACKUP, EXPORT];

impl Upgrade {
    pub fn run(&self, program: &Path, release: &Release) -> Transcript {
        let mut recorder = Recorder::new(program);
        recorder.has_stable_ids = true;
        recorder
            .home
            .advance(release.manifest().now - recorder.home.now());
        (self.steps)(&mut recorder, release);
        recorder.transcript
    }

    pub fn check(&self, program: &Path, release: &Release) {
        self.run(program, release)
            .assert_covers(&release.path(self.transcript_path));
    }
}

#[test]
fn a_released_home_is_complete_and_still_works() {
    for release in Release::all() {
        HOME.check(Path::new(PROGRAM), &release);
    }
}

#[test]
fn a_released_backup_is_complete_and_still_works() {
    for release in Release::all() {
        BACKUP.check(Path::new(PROGRAM), &release);
    }
}

#[test]
fn a_released_export_imports_completely() {
    for release in Release::all() {
        EXPORT.check(Path::new(PROGRAM), &release);
    }
}

fn open_home(recorder: &mut Recorder, release: &Release) {
    release.unpack_home(&recorder.home);
    read_everything(recorder);
    keep_working(recorder, release);
}

fn restore_backup(recorder: &mut Recorder, release: &Release) {
    fs::copy(
        release.path("backup.tar"),
        recorder.home.outside("backup.tar"),
    )
    .unwrap();
    recorder.run("restore backup.tar");
    read_everything(recorder);
    keep_working(recorder, release);
}

fn import_export(recorder: &mut Recorder, release: &Release) {
    fs::copy(
        release.path("export.jsonl"),
        recorder.home.outside("export.jsonl"),
    )
    .unwrap();
    scenarios::set_up(recorder);
    recorder.run("memory import export.jsonl --trust");
    read_memories(recorder);
}

fn read_everything(recorder: &mut Recorder) {
    recorder.run("status");
    let requests = recorder.run("approvals list --all");
    show_each(recorder, "approvals show", &requests);
    read_memories(recorder);
    for line in [
        "soul history",
        "policy list",
        "policy replay",
        "policy agreement",
        "heartbeat status",
        "telegram users",
        "telegram status",
        "config get",
        "audit search --all",
    ] {
        recorder.run(line);
    }
    recorder.run_for_shape("audit verify");
    recorder.run_for_shape("audit stats --all");
    record_workspace(recorder);

    let mut agent = recorder.agent();
    recorder.call(&mut agent, "telegram_poll", json!({"unreadOnly": false}));
}

fn read_memories(recorder: &mut Recorder) {
    recorder.run("memory list");
    let exported = recorder.run("memory export");
    show_each(recorder, "memory show", &exported);
    recorder.run("memory search rooibos --mode keyword --all-projects");
}

fn show_each(recorder: &mut Recorder, command: &str, records: &Value) {
    for record in records.as_array().unwrap() {
        recorder.run(&format!("{command} {}", record["id"]));
    }
}

fn record_workspace(recorder: &mut Recorder) {
    for (name, _) in scenarios::WORKSPACE {
        recorder.record_file(&format!("workspace/{name}"));
    }
}

fn keep_working(recorder: &mut Recorder, release: &Release) {
    let waiting = recorder.query("approvals list");

    // The replies have to name the stored requests, and not new ones.
    let mut agent = recorder.agent();
    requests::leave_waiting(recorder, &mut agent);
    recorder.call(&mut agent, "approval_request", requests::denied_question());

    rules::call_hooks(recorder, &release.manifest().project);
    recorder.run("memory undo");

    for request in waiting.as_array().unwrap() {
        let id = text(&request["id"]);
        recorder.run(&format!(
            "approvals approve {id} --hash {}",
            request["hash"]
        ));
    }
    recorder.run("approvals list");
    record_workspace(recorder);
    for line in [
        "config get console",
        "memory list",
        "telegram users",
        "policy list",
    ] {
        recorder.run(line);
    }

    recorder.run("soul undo");
    record_workspace(recorder);
    admin::require_stored_passphrase(recorder);
    recorder.run_for_shape("audit verify");
}
