//! A real file system that runs out of space. Each test runs itself again inside bubblewrap, with
//! a small tmpfs as its temporary folder.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::support::hook::Reading;
use crate::support::{Home, SOUL, assert_has, eventually};

const INSIDE: &str = "TEST_IS_ON_SMALL_DISK";
const DISK_BYTES: u64 = 16 << 20;
const KIB: u64 = 1024;

fn on_small_disk(test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let mount_point = tempfile::tempdir().unwrap();
    let output = Command::new("bwrap")
        .args(["--dev-bind", "/", "/", "--size", &DISK_BYTES.to_string()])
        .arg("--tmpfs")
        .args([mount_point.path(), &std::env::current_exe().unwrap()])
        .args([
            "--ignored",
            "--exact",
            std::thread::current().name().unwrap(),
        ])
        .envs([(INSIDE, mount_point.path()), ("TMPDIR", mount_point.path())])
        .output()
        .unwrap();
    let printed = [output.stdout, output.stderr].concat();
    assert_has(String::from_utf8_lossy(&printed), "1 passed; 0 failed");
}

impl Home {
    fn fill_disk_except(&self, free_bytes: u64) {
        let disk = rustix::fs::statvfs(self.outside("")).unwrap();
        let size = disk.f_bavail * disk.f_frsize - free_bytes;
        fs::write(self.outside("filler"), vec![1; size as usize]).unwrap();
    }

    fn free_disk(&self) {
        fs::remove_file(self.outside("filler")).unwrap();
    }
}

#[test]
#[ignore = "needs bwrap"]
fn an_approval_on_a_full_disk_says_what_has_happened() {
    on_small_disk(|| {
        let mut endings = BTreeSet::new();
        for free_kib in (24..=200).step_by(8) {
            let home = Home::new();
            let mut agent = home.agent();
            let id = agent.propose("Firmer", &[("unasked", "ever")]);
            agent.hang_up();
            home.fill_disk_except(free_kib * KIB);
            let ran = home.run(&["approvals", "approve", &id]);
            let is_written = home.soul() != SOUL;
            home.free_disk();
            let is_approved = home.count("requests WHERE status = 'approved'") == 1;

            let said = format!("{free_kib} KiB: {}{}", ran.stdout, ran.stderr);
            let has_succeeded = ran.code == Some(0);
            if !has_succeeded {
                assert_has(&said, "free space");
                assert_eq!(said.contains("approved"), is_approved, "{said}");
                assert_eq!(
                    said.contains("SOUL.md has been written"),
                    is_written,
                    "{said}"
                );
            }
            endings.insert((is_approved, is_written, has_succeeded));

            let outcome = home.request(&id)["outcome"].clone();
            assert_eq!(outcome == "done", home.soul() != SOUL, "{said}");
            assert!(!has_succeeded || outcome == "done", "{said}");
            assert!(home.pending("file_drift").is_empty(), "{said}");
            home.assert_consistent();
        }
        for ending in [
            (false, false, false),
            (true, true, false),
            (true, true, true),
        ] {
            assert!(
                endings.contains(&ending),
                "{ending:?} is not in {endings:?}"
            );
        }
    });
}

#[test]
#[ignore = "needs bwrap"]
fn a_setting_or_an_import_on_a_full_disk_says_what_was_written() {
    on_small_disk(|| {
        let home = Home::new();
        let mut was_admitted = false;
        for free_kib in (32..=96).step_by(8) {
            let tokens = (1000 + free_kib).to_string();
            home.fill_disk_except(free_kib * KIB);
            let ran = home.run(&["config", "set", "memory.digestTokens", &tokens]);
            home.free_disk();
            let is_admitted = ran.stderr.contains("config.json has been written");
            let is_written = home.read("config.json").contains(&tokens);
            assert_eq!(
                is_admitted || ran.code == Some(0),
                is_written,
                "{}",
                ran.stderr
            );
            was_admitted |= is_admitted;
        }
        assert!(was_admitted);

        let line = |number| format!("- Shelf {number} is full\n");
        home.put_outside("facts.md", &(0..600).map(line).collect::<String>());
        let facts = || home.count("memories WHERE kind = 'fact'");
        for (free_kib, words) in [(48, "nothing was imported"), (800, "only a part")] {
            home.fill_disk_except(free_kib * KIB);
            let message = home.fails(&["memory", "import", "facts.md"]);
            home.free_disk();
            assert_has(message, words);
            assert_eq!(facts() > 0, words == "only a part");
        }
        home.ok(&["memory", "import", "facts.md"]);
        assert_eq!(facts(), 600);
        home.assert_consistent();
    });
}

#[test]
#[ignore = "needs bwrap"]
fn with_no_space_at_all_the_gate_closes_and_a_halt_works() {
    on_small_disk(|| {
        let home = Home::gated();
        home.fill_disk_except(0);
        assert_has(home.shell("claude", "ls").reason(), "free space");
        home.ok(&["halt"]);
        home.free_disk();
        assert_has(home.shell("claude", "ls").reason(), "halted");
        home.ok(&["resume"]);
        assert_eq!(home.shell("claude", "ls"), Reading::Allowed);
        home.assert_consistent();
    });
}

#[test]
#[ignore = "needs bwrap"]
fn a_console_on_a_full_disk_retries_slowly_and_recovers() {
    on_small_disk(|| {
        let home = Home::new();
        let mut agent = home.agent();
        let id = agent.ask("May I?");
        let console = home.console(160, 30);
        home.fill_disk_except(0);
        // The request is overdue now, and its expiry cannot be stored.
        fs::write(home.outside("clock"), (home.now() * 2).to_string()).unwrap();
        console.wait_for("free space");
        // A console that retried without pause would never stop drawing.
        console.settle(Duration::from_millis(500));

        home.free_disk();
        let has_expired = || (home.count("requests WHERE status = 'expired'") == 1).then_some(());
        eventually(|| "the expiry".to_owned(), has_expired);
        assert_eq!(agent.status(&id)["status"], json!("expired"));
    });
}

#[test]
#[ignore = "needs bwrap"]
fn a_prune_on_a_full_disk_loses_nothing_and_the_next_one_finishes_it() {
    on_small_disk(|| {
        let prune = ["prune", "--before", "30d", "--yes"];
        let mut messages = String::new();
        for free_kib in [64, 128, 256, 1024] {
            let home = Home::with_old_and_new_records();
            home.add_old_calls(2000);
            home.sql(
                "CREATE TABLE ballast AS SELECT zeroblob(1000000);
                 PRAGMA auto_vacuum = NONE; VACUUM",
            );
            home.fill_disk_except(free_kib * KIB);
            messages += &home.run(&prune).stderr;
            home.free_disk();
            home.assert_consistent();

            home.ok(&prune);
            home.assert_consistent();
            assert_eq!(home.record_counts(), [3, 1, 1, 1]);
            assert_eq!(home.number_from_sql("PRAGMA auto_vacuum"), 2);
        }
        assert_has(&messages, "free space");
        assert_has(&messages, "rewritten once, which needs");
    });
}
