//! `mudpuppy backup` and `mudpuppy restore`.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::{Home, assert_has, text, token};

/// The absolute path of a file in the folder where the commands of `home` run.
fn path_beside(home: &Home, name: &str) -> String {
    home.outside(name).display().to_string()
}

#[test]
fn a_backup_of_a_busy_home_restores_whole_and_without_secrets() {
    let home = Home::new();
    home.write("secrets.env", format!("KEY={}\n", token()));
    home.write("workspace/notes.md", "# Notes\n");
    let mut agent = home.agent();
    home.review_and_approve(&agent.propose("Firmer", &[("unasked", "ever")]));
    let question = agent.ask("May I?");
    agent.call("memory_add", json!({"content": "The first fact"}));

    let backups = ["1.tar", "2.tar"];
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                agent.call(
                    "memory_add",
                    json!({"content": format!("Shelf {number} is full")}),
                );
            }
        });
        // A panic here would leave the writer running, so the exit codes are checked afterwards.
        let outputs = backups.map(|name| home.run(&["backup", name]));
        is_done.store(true, Ordering::Relaxed);
        for output in outputs {
            assert_eq!(output.code, Some(0), "{}", output.stderr);
        }
    });

    for name in backups {
        let restored = Home::uninitialised();
        assert_has(
            restored.ok(&["restore", &path_beside(&home, name)]),
            "no secrets.env",
        );
        restored.ok(&["audit", "verify"]);
        assert_eq!(restored.soul(), home.soul());
        assert_eq!(restored.read("workspace/notes.md"), "# Notes\n");
        assert_eq!(restored.pending("file_drift").len(), 0);
        assert_eq!(restored.files_holding(&token()).len(), 0);
        restored.review_and_approve(&question);
        // The restored home has to edit its own daily log, not that of the original.
        restored.ok(&["memory", "forget", "1"]);
        assert_has(home.daily_log(), "The first fact");
        assert!(!restored.daily_log().contains("The first fact"));
    }
}

#[test]
fn secrets_are_included_on_request_and_an_existing_file_is_not_overwritten() {
    let home = Home::new();
    home.write("secrets.env", format!("KEY={}\n", token()));
    home.ok(&["backup", "all.tar", "--with-secrets"]);
    let restored = Home::uninitialised();
    restored.ok(&["restore", &path_beside(&home, "all.tar")]);
    assert_eq!(restored.files_holding(&token()), ["secrets.env"]);
    assert_has(home.fails(&["backup", "all.tar"]), "already exists");
}

#[test]
fn restoring_moves_a_corrupt_home_aside_and_keeps_its_secrets() {
    let home = Home::new();
    let question = home.agent().ask("May I?");
    home.ok(&["backup", "good.tar"]);
    let garbage = "not a database ".repeat(500);
    home.write("secrets.env", "KEY=kept-across-a-restore\n");
    home.write("data/mudpuppy.db", &garbage);
    assert_has(home.fails(&["status"]), "mudpuppy restore");
    let aside = text(&home.json(&["restore", "good.tar"])["movedAside"]);
    assert_eq!(
        fs::read_to_string(format!("{aside}/data/mudpuppy.db")).unwrap(),
        garbage
    );
    assert_eq!(home.request(&question)["status"], "pending");
    assert_has(home.read("secrets.env"), "kept-across");
}

#[test]
fn a_bad_backup_or_a_home_in_use_changes_nothing() {
    let home = Home::new();
    home.ok(&["backup", "good.tar"]);
    let good = fs::read(home.outside("good.tar")).unwrap();
    let mut newer = good.clone();
    // This is the last byte of the schema version in SQLite's file header.
    let user_version = memchr::memmem::find(&good, b"SQLite format 3").unwrap() + 63;
    newer[user_version] = 99;
    let mut agent = home.agent();
    let question = agent.ask("Still here?");
    for (bytes, cause) in [
        (&b"plain text"[..], "not a mudpuppy backup"),
        // The last three blocks of 512 bytes are the final marker and the end of the archive.
        (&good[..good.len() - 1536], "not a complete"),
        (&good[..good.len() / 2], "nothing was changed"),
        (&newer, "a newer mudpuppy"),
        (&good, "is in use"),
    ] {
        fs::write(home.outside("try.tar"), bytes).unwrap();
        assert_has(home.fails(&["restore", "try.tar"]), cause);
    }
    assert_eq!(agent.status(&question)["status"], "pending");
}

#[test]
fn backup_and_restore_need_the_owner() {
    let source = Home::new();
    source.ok(&["backup", "presence-off.tar"]);
    let home = Home::with(b"# Soul\n", "terminal");
    assert_eq!(home.run(&["backup"]).code, Some(3));
    assert_eq!(
        home.run(&[
            "restore",
            "--yes",
            &path_beside(&source, "presence-off.tar")
        ])
        .code,
        Some(3)
    );
    home.write("data/mudpuppy.db", "damaged ".repeat(500));
    assert_eq!(
        home.run(&[
            "restore",
            "--yes",
            &path_beside(&source, "presence-off.tar")
        ])
        .code,
        Some(3)
    );
}

#[test]
fn a_workspace_behind_a_symlink_is_in_the_backup() {
    let home = Home::new();
    home.write("workspace/notes.md", "# Notes\n");
    fs::rename(home.path("workspace"), home.outside("elsewhere")).unwrap();
    std::os::unix::fs::symlink(home.outside("elsewhere"), home.path("workspace")).unwrap();
    home.ok(&["backup", "linked.tar"]);
    let restored = Home::uninitialised();
    restored.ok(&["restore", &path_beside(&home, "linked.tar")]);
    assert_eq!(restored.read("workspace/notes.md"), "# Notes\n");
    assert_eq!(restored.soul(), home.soul());
}
