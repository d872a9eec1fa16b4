//! `mudpuppy backup` and `mudpuppy restore`.

mod contents;
mod refusals;

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde_json::json;

use crate::support::hook::Reading;
use crate::support::{CommandOutput, Home, assert_has, assert_has_all, eventually, text, token};

/// The absolute path of a file in the folder where the commands of `home` run.
fn path_beside(home: &Home, name: &str) -> String {
    home.outside(name).display().to_string()
}

impl Home {
    /// Runs a shell script in the user's folder, and returns what it prints.
    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let mut command = self.command_of("/bin/sh".as_ref(), &["-ec", script]);
        let ran = CommandOutput::from(command.output().unwrap());
        assert_eq!(ran.code, Some(0), "{script}: {}", ran.stderr);
        ran.stdout
    }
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
fn backup_and_restore_need_the_owner() {
    let source = Home::new();
    source.ok(&["backup", "presence-off.tar"]);
    let home = Home::with(b"# Soul\n", "terminal");
    assert_eq!(home.run(&["backup"]).code, Some(3));
    let backup = path_beside(&source, "presence-off.tar");
    let restore = || home.run(&["restore", "--yes", &backup]);
    assert_eq!(restore().code, Some(3));
    home.write("data/mudpuppy.db", "damaged ".repeat(500));
    assert_eq!(restore().code, Some(3));
}

#[test]
fn work_goes_on_while_a_backup_copies_and_the_backup_holds_the_moment_before() {
    let home = Home::gated();
    home.ok(&["audit", "rotate"]);
    let soul = home.soul();
    let closed_audit_files = |home: &Home| {
        let files = fs::read_dir(home.path("data")).unwrap();
        let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
        names
            .filter(|name| name.starts_with("audit-"))
            .collect::<Vec<_>>()
    };
    let closed = closed_audit_files(&home);
    // Files are copied in the order of their names, and this one takes a while.
    let large = fs::File::create(home.path("a-large-file")).unwrap();
    large.set_len(96 << 20).unwrap();
    home.write("workspace/doomed.md", "# Soon gone\n");
    fs::create_dir(home.outside("out")).unwrap();

    let backup = home.command(&["backup", "out/b.tar"]).spawn().unwrap();
    let is_copying = || {
        let staged = fs::read_dir(home.outside("out")).unwrap().next()?.ok()?;
        (staged.metadata().ok()?.len() > 2 << 20).then_some(())
    };
    eventually(|| "the backup to copy".to_owned(), is_copying);
    let process = Pid::from_child(&backup);
    kill_process(process, Signal::STOP).unwrap();
    waitpid(Some(process), WaitOptions::UNTRACED).unwrap();
    let verdict = home.shell("claude", "ls");
    home.edit_soul("unasked", "ever");
    fs::remove_file(home.path("workspace/doomed.md")).unwrap();
    fs::remove_file(home.path("data").join(&closed[0])).unwrap();
    kill_process(process, Signal::CONT).unwrap();
    let output = backup.wait_with_output().unwrap();

    assert_eq!(verdict, Reading::Allowed);
    assert_has(
        String::from_utf8_lossy(&output.stderr),
        "doomed.md: it was removed",
    );
    let restored = Home::uninitialised();
    restored.ok(&["restore", &path_beside(&home, "out/b.tar")]);
    restored.ok(&["audit", "verify"]);
    assert_eq!(restored.soul(), soul);
    assert_eq!(closed_audit_files(&restored), closed);
}

#[test]
fn a_home_is_restored_whatever_has_become_of_it() {
    let accidents = [
        "rm data/mudpuppy.db*",
        ": > data/mudpuppy.db",
        "head -c 20000 data/mudpuppy.db > cut; mv cut data/mudpuppy.db",
        "rm -r data",
        "rm -r data config.json",
        "rm -r ../.mudpuppy",
    ];
    for accident in accidents {
        let home = Home::gated();
        home.ok(&["setup", "claude", "--yes"]);
        let question = home.agent().ask("May I?");
        home.ok(&["backup", "good.tar"]);
        home.sql("PRAGMA wal_checkpoint(TRUNCATE)");
        home.sh(&format!("cd .mudpuppy; {accident}"));
        let database = fs::read(home.path("data/mudpuppy.db")).ok();

        let arguments = ["restore", "good.tar", "--yes"];
        let mut terminal = home.on_terminal(&arguments, (200, 20), &[]);
        assert_eq!(
            terminal.exit_code(),
            Some(0),
            "{accident}: {}",
            terminal.screen()
        );

        assert_eq!(home.request(&question)["status"], "pending", "{accident}");
        assert_eq!(home.shell("claude", "ls"), Reading::Allowed, "{accident}");
        let aside = home.outside(".mudpuppy.before-restore-20260115-120000");
        let kept = fs::read(aside.join("data/mudpuppy.db")).ok();
        assert!(kept == database, "{accident}: the old database was touched");
    }
}

#[test]
fn a_restore_says_what_it_loosens_before_it_asks() {
    let home = Home::gated();
    home.ok(&["backup", "early.tar"]);
    assert_eq!(home.json(&["restore", "early.tar"])["loosened"], json!([]));
    home.add_rule(&["deny", "--command", "git push"]);
    home.set("gate.unattended", json!("wait"));
    home.shell("claude", "ls");
    home.ok(&["sessions", "halt", "s1"]);
    home.ok(&["halt", "--reason", "a drill"]);
    home.sql("INSERT INTO passphrase VALUES ('a hash', 0, 0)");
    let changes = [
        "ends the halt by",
        "a drill",
        "ends the halt of the session claude s1",
        "removes the passphrase",
        "git push",
        "gate.unattended",
    ];

    let mut terminal = home.on_terminal(&["restore", "early.tar"], (200, 20), &[]);
    assert_has_all(terminal.wait_for("aside"), &changes);
    terminal.send("n\r");
    assert_eq!(terminal.exit_code(), Some(1));
    assert_has(home.shell("claude", "ls").reason(), "halted");

    let ran = home.run(&["restore", "early.tar", "--json"]);
    assert_has_all(ran.stderr, &changes);
    assert_has_all(ran.stdout, &changes);
    assert_eq!(home.shell("claude", "ls"), Reading::Allowed);
}

#[test]
fn a_damaged_database_is_not_backed_up() {
    let home = Home::new();
    home.sql(
        "CREATE TABLE broken (value); INSERT INTO broken VALUES (NULL);
         PRAGMA writable_schema = ON;
         UPDATE sqlite_schema SET sql = 'CREATE TABLE broken (value NOT NULL)' WHERE name = 'broken'",
    );
    assert_has(home.fails(&["backup", "b.tar"]), "the database is damaged");
    assert!(!home.outside("b.tar").exists());
}
