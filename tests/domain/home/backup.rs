//! `mudpuppy backup` and `mudpuppy restore`.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::{Home, assert_has, text, token};

fn file_in(home: &Home, name: &str) -> String {
    home.outside(name).display().to_string()
}

#[test]
fn a_backup_of_a_busy_home_restores_whole_and_without_secrets() {
    let (home, is_done) = (Home::new(), AtomicBool::new(false));
    home.write("secrets.env", format!("KEY={}\n", token()));
    home.write("workspace/notes.md", "# Notes\n");
    let mut agent = home.agent();
    home.review_and_approve(&agent.propose("Firmer", &[("unasked", "ever")]));
    let question = agent.ask("May I?");
    agent.call("memory_add", json!({"content": "The first fact"}));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                agent.call(
                    "memory_add",
                    json!({"content": format!("Shelf {number} is full")}),
                );
            }
        });
        let runs = ["1.tar", "2.tar", "3.tar"].map(|name| home.run(&["backup", name]));
        is_done.store(true, Ordering::Relaxed);
        runs.iter()
            .for_each(|ran| assert_eq!(ran.code, Some(0), "{}", ran.stderr));
    });
    for name in ["1.tar", "2.tar", "3.tar"] {
        let other = Home::unmade();
        assert_has(
            other.ok(&["restore", &file_in(&home, name)]),
            "no secrets.env",
        );
        other.ok(&["audit", "verify"]);
        assert_eq!(
            (other.soul(), other.read("workspace/notes.md")),
            (home.soul(), "# Notes\n".to_owned())
        );
        assert_eq!(
            (
                other.pending("file_drift").len(),
                other.files_holding(&token()).len()
            ),
            (0, 0)
        );
        other.review_and_approve(&question);
        other.ok(&["memory", "forget", "1"]);
        let log = "workspace/memory/2026-01-15.md";
        assert_eq!(
            [&home, &other].map(|home| home.read(log).contains("The first fact")),
            [true, false]
        );
    }
    home.ok(&["backup", "all.tar", "--with-secrets"]);
    let other = Home::unmade();
    other.ok(&["restore", &file_in(&home, "all.tar")]);
    assert_eq!(other.files_holding(&token()), ["secrets.env"]);
    assert_has(home.fails(&["backup", "all.tar"]), "there already");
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
    let user_version = memchr::memmem::find(&good, b"SQLite format 3").unwrap() + 63;
    newer[user_version] = 99;
    let mut agent = home.agent();
    let question = agent.ask("Still here?");
    for (bytes, words) in [
        (&b"plain text"[..], "not a mudpuppy backup"),
        (&good[..good.len() - 1536], "not a whole"),
        (&good[..good.len() / 2], "nothing was changed"),
        (&newer, "a newer mudpuppy"),
        (&good, "is in use"),
    ] {
        fs::write(home.outside("try.tar"), bytes).unwrap();
        assert_has(home.fails(&["restore", "try.tar"]), words);
    }
    assert_eq!(agent.status(&question)["status"], "pending");
}

#[test]
fn both_need_the_owner() {
    let source = Home::new();
    source.ok(&["backup", "loose.tar"]);
    let home = Home::with(b"# Soul\n", "terminal");
    assert_eq!(home.run(&["backup"]).code, Some(3));
    assert_eq!(
        home.run(&["restore", "--yes", &file_in(&source, "loose.tar")])
            .code,
        Some(3)
    );
    home.write("data/mudpuppy.db", "ruined ".repeat(500));
    assert_eq!(
        home.run(&["restore", "--yes", &file_in(&source, "loose.tar")])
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
    let other = Home::unmade();
    other.ok(&["restore", &file_in(&home, "linked.tar")]);
    assert_eq!(
        (other.read("workspace/notes.md").as_str(), other.soul()),
        ("# Notes\n", home.soul())
    );
}
