//! An audit log that has been closed into several files, some of them compressed.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Home, assert_has, assert_has_all, eventually, text};

impl Home {
    /// Has `audit.log` closed after about ten lines.
    pub fn use_small_audit_files(&self) {
        self.sql("UPDATE audit_head SET file_limit = 4000");
    }

    pub fn log_lines(&self, count: usize) {
        let mut agent = self.agent();
        for _ in 0..count {
            agent.call("config_get", json!({"path": "version"}));
        }
    }

    /// The names of the closed files, oldest first.
    pub fn closed_audit_files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("data")).unwrap();
        let mut names: Vec<String> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .filter(|name| name.starts_with("audit-") && !name.ends_with(".index"))
            .collect();
        names.sort();
        names
    }

    /// The `seq` of each line that `audit ARGUMENTS --json` prints.
    pub fn audit_numbers(&self, arguments: &[&str]) -> Vec<u64> {
        let printed = self.ok(&[&["audit"], arguments, &["--json"]].concat());
        let seq = |line| serde_json::from_str::<Value>(line).unwrap()["seq"].as_u64();
        printed.lines().map(|line| seq(line).unwrap()).collect()
    }

    fn compress_audit_files(&self) {
        self.ok(&["prune", "--before", "1y", "--yes"]);
        let names = self.closed_audit_files();
        assert!(names.iter().all(|name| name.ends_with(".gz")), "{names:?}");
    }

    /// All lines of the log, as `zcat` gives them.
    fn zcat_audit_log(&self) -> String {
        let mut zcat = Command::new("gzip");
        zcat.arg("-dcf").current_dir(self.path("data"));
        let output = zcat.args(self.closed_audit_files()).arg("audit.log");
        String::from_utf8(output.output().unwrap().stdout).unwrap()
    }
}

/// A home with a decision in the first of four closed files or more.
fn home_with_closed_files() -> Home {
    let home = Home::new();
    home.use_small_audit_files();
    let id = home.agent().ask("Deploy?");
    home.ok(&["approvals", "approve", &id]);
    home.log_lines(50);
    assert!(home.closed_audit_files().len() >= 4);
    home
}

fn assert_reads_as_one_log(home: &Home, line_count: u64) {
    let all: Vec<u64> = (1..=line_count).collect();
    assert_eq!(home.audit_numbers(&["search"]), all);
    assert_eq!(home.audit_numbers(&["tail", "-n", "1000"]), all);
    let last = &all[all.len() - 25..];
    assert_eq!(home.audit_numbers(&["tail", "-n", "25"]), last);
    assert_eq!(home.json(&["audit", "stats"])["entries"], line_count);
    let report = home.json(&["audit", "verify"]);
    assert_eq!([&report["chained"], &report["decisions"]], [line_count, 1]);
    assert_eq!(home.run(&["audit", "search", "deploy"]).stderr, "");
}

#[test]
fn closed_files_read_as_one_log_before_and_after_they_are_compressed() {
    let home = home_with_closed_files();
    let plain = home.zcat_audit_log();
    let line_count = plain.lines().count() as u64;
    assert_reads_as_one_log(&home, line_count);
    home.compress_audit_files();
    assert_eq!(home.zcat_audit_log(), plain);
    assert_reads_as_one_log(&home, line_count);

    home.ok(&["backup", "home.tar"]);
    home.ok(&["restore", "home.tar", "--yes"]);
    assert!(home.zcat_audit_log().starts_with(&plain));
    home.ok(&["audit", "verify"]);
}

#[test]
fn the_background_task_and_a_server_compress_all_but_the_latest_closed_file() {
    for is_daemon in [true, false] {
        let home = home_with_closed_files();
        let _daemon = is_daemon.then(|| home.daemon());
        let _agent = (!is_daemon).then(|| home.agent());
        let plain_count = || {
            let names = home.closed_audit_files();
            names.iter().filter(|name| name.ends_with(".log")).count()
        };
        eventually(
            || "compression".into(),
            || (plain_count() == 1).then_some(()),
        );
        assert!(home.closed_audit_files().last().unwrap().ends_with(".log"));
        home.ok(&["audit", "verify"]);
    }
}

#[test]
fn a_search_finds_the_same_in_a_compressed_file_of_many_blocks() {
    let home = Home::gated();
    for number in 0..40 {
        let command = format!("ls {number} {}", "shelf ".repeat(2000));
        home.run_project_call(
            ["shop", "blog"][number / 30],
            ["a", "b"][number / 30],
            &command,
            0,
        );
    }
    home.ok(&["audit", "rotate"]);
    let search = || home.ok(&["audit", "search", "--project", "blog"]);
    let found = search();
    assert_eq!(found.lines().count(), 10);
    home.compress_audit_files();
    assert_eq!(search(), found);

    let name = home.closed_audit_files().remove(0);
    let index = format!("data/{}", name.replace(".gz", ".index"));
    let summaries = home.read(&index);
    assert!(summaries.lines().count() > 2);
    fs::remove_file(home.path(&index)).unwrap();
    assert_eq!(search(), found);
    assert_eq!(home.read(&index).lines().count(), summaries.lines().count());
}

#[test]
fn harm_to_a_closed_file_fails_verify_until_it_is_acknowledged() {
    type Harm = fn(&Home, &str);
    let harms: [(Harm, &str); 3] = [
        (
            |home, file| fs::remove_file(home.path(file)).unwrap(),
            "is missing",
        ),
        (
            |home, file| {
                let bytes = fs::read(home.path(file)).unwrap();
                home.write(file, &bytes[..bytes.len() - 20]);
            },
            "cannot be unpacked",
        ),
        (
            |home, file| {
                let first = home.zcat_audit_log().replace("Deploy", "Delays");
                home.write(file.trim_end_matches(".gz"), first);
            },
            "it was edited",
        ),
    ];
    for (harm, finding) in harms {
        let home = home_with_closed_files();
        home.compress_audit_files();
        let name = home.closed_audit_files().remove(0);
        harm(&home, &format!("data/{name}"));
        let message = home.fails(&["audit", "verify"]);
        assert_has_all(message, &[finding, name.trim_end_matches(".gz")]);
        assert_has(home.ok(&["audit", "search"]), "config_get");
        assert_has(&home.json(&["audit", "rotate"])["acknowledged"], finding);
        assert_eq!(home.run(&["audit", "verify"]).stderr, "");
    }
}

#[test]
fn a_start_that_the_chain_does_not_record_fails_verify() {
    let home = home_with_closed_files();
    let first = home.audit().remove(0);
    home.sql(&format!(
        "DELETE FROM audit_files; UPDATE audit_head SET start_seq = {}, start_prev = '{}'",
        first["seq"],
        text(&first["prev"])
    ));
    assert_has(home.fails(&["audit", "verify"]), "records no prune");
}

#[test]
fn a_rotated_file_that_is_gone_is_named_and_does_not_fail_verify() {
    let home = Home::new();
    home.log_lines(1);
    let name = text(&home.json(&["audit", "rotate"])["archivedAs"]);
    fs::remove_file(home.path(&format!("data/{name}"))).unwrap();
    let ran = home.run(&["audit", "verify"]);
    assert_eq!(ran.code, Some(0));
    assert_has(ran.stderr, &format!("{name} is missing"));
}

#[test]
fn a_torn_end_is_repaired_before_its_file_is_closed() {
    let home = Home::new();
    home.log_lines(15);
    home.use_small_audit_files();
    let whole = home.read("data/audit.log");
    home.write("data/audit.log", &whole[..whole.len() - 90]);
    home.ok(&["halt"]);
    let name = home.closed_audit_files().remove(0);
    assert_eq!(home.read(&format!("data/{name}")), whole);
    home.ok(&["audit", "verify"]);
}
