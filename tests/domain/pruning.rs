//! `mudpuppy prune` and `retention.days`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    DAY, Home, MINUTE, SOUL, START, assert_has, assert_has_all, eventually, text,
};

const PRUNE: [&str; 4] = ["prune", "--before", "30d", "--yes"];

impl Home {
    pub fn number_from_sql(&self, query: &str) -> i64 {
        let database = rusqlite::Connection::open(self.path("data/mudpuppy.db")).unwrap();
        database.query_row(query, [], |row| row.get(0)).unwrap()
    }

    /// How many calls, sessions, cards and messages there are.
    pub fn record_counts(&self) -> [i64; 4] {
        ["calls", "agent_sessions", "requests", "telegram_messages"]
            .map(|table| self.number_from_sql(&format!("SELECT count(*) FROM {table}")))
    }

    fn end_session(&self, session: &str) {
        let mut payload = self.project_call("shop", session, "");
        payload["hook_event_name"] = json!("SessionEnd");
        self.hook("claude", &payload).reply();
    }

    /// Adds an ended session with two calls, a decided card and a message that has been read.
    fn add_records(&self, name: &str) {
        for command in ["ls", "ls src"] {
            self.run_project_call("shop", name, command, 0);
        }
        self.end_session(name);
        let hook = self.hook("claude", &self.project_call("shop", name, "git push"));
        self.ok(&["approvals", "deny", &self.call_card()]);
        hook.reply();
        self.end_session(name);
        self.add_message(name, true);
    }

    fn add_message(&self, id: &str, is_read: bool) {
        self.sql(&format!(
            "INSERT OR IGNORE INTO telegram_people VALUES (1, '{{}}', 0, 0, 0, 0);
             INSERT INTO telegram_messages (id, user_id, chat_id, message_id, text, timestamp, read)
             VALUES ('{id}', 1, 1, 1, 'Hello', {}, {is_read})",
            self.now()
        ));
    }

    /// A home with the same records from 40 days ago and from now. Its first audit file is
    /// old, and its second has both old and new lines.
    pub fn with_old_and_new_records() -> Self {
        let home = Self::waiting_gate();
        home.use_small_audit_files();
        home.add_records("old");
        home.log_until_closed(1);
        home.advance(40 * DAY);
        home.add_records("new");
        home.log_until_closed(2);
        let second_file = home.read(&format!("data/{}", home.closed_audit_files()[1]));
        assert_has_all(second_file, &[&START.to_string(), &home.now().to_string()]);
        home
    }

    fn log_until_closed(&self, file_count: usize) {
        while self.closed_audit_files().len() < file_count {
            self.set("memory.digestTokens", json!(1000));
        }
    }

    /// Adds copies of the first call.
    pub fn add_old_calls(&self, count: u32) {
        self.sql(&format!(
            "WITH RECURSIVE copies (number) AS
                 (VALUES (1) UNION ALL SELECT number + 1 FROM copies WHERE number < {count})
             INSERT INTO calls (session, at, tool, summary, decision, decided_at, left_to_host)
             SELECT session, at, tool, hex(zeroblob(100)), decision, at, 0
             FROM calls, copies WHERE calls.number = 1"
        ));
    }

    fn database_bytes(&self) -> u64 {
        fs::metadata(self.path("data/mudpuppy.db")).unwrap().len()
    }

    fn audit_times(&self) -> Vec<i64> {
        let printed = self.ok(&["audit", "search", "--all", "--json"]);
        let time = |line| serde_json::from_str::<Value>(line).unwrap()["timestamp"].as_i64();
        printed.lines().map(|line| time(line).unwrap()).collect()
    }
}

#[test]
fn a_prune_removes_what_its_preview_showed_and_the_log_still_verifies() {
    let home = Home::with_old_and_new_records();
    let times = home.audit_times();
    let old_lines = times.iter().filter(|&&time| time == START).count();
    let preview = home.ok(&PRUNE[..3]);
    let rows = "3 calls, 1 ended session, 1 decided card, 1 read message";
    assert_has_all(
        preview,
        &[&format!("{rows} and {old_lines} audit lines"), "--yes"],
    );
    assert_eq!(home.json(&PRUNE[..3])["pruned"], false);
    assert_eq!(home.record_counts(), [6, 2, 2, 2]);
    assert_eq!(home.audit_times(), times);

    assert_eq!(home.json(&PRUNE)["auditLines"], old_lines);
    assert_eq!(home.record_counts(), [3, 1, 1, 1]);
    assert_has(home.ok(&["sessions", "show", "new"]), "git push");
    let numbers = home.audit_numbers(&["search", "--all"]);
    assert!(
        numbers
            .iter()
            .copied()
            .eq(old_lines as u64 + 1..=*numbers.last().unwrap())
    );
    assert!(numbers.len() > times.len() - old_lines);
    let report = home.json(&["audit", "verify"]);
    assert_eq!(
        [&report["chained"], &report["decisions"]],
        [numbers.len(), 1]
    );
    assert_has(home.ok(&PRUNE), "nothing to remove");

    let first_file = home.closed_audit_files().remove(0);
    fs::remove_file(home.path(&format!("data/{first_file}"))).unwrap();
    assert_has(home.fails(&["audit", "verify"]), "is missing");
}

#[test]
fn a_prune_cuts_rotated_files_and_the_present_one_too() {
    let home = Home::new();
    home.log_lines(2);
    home.ok(&["audit", "rotate"]);
    home.log_lines(2);
    home.advance(40 * DAY);
    home.log_lines(1);
    assert_eq!(home.json(&PRUNE)["auditLines"], 5);
    assert_eq!(home.audit_numbers(&["search", "--all"]), [6, 7, 8]);
    assert_eq!(home.run(&["audit", "verify"]).stderr, "");

    home.advance(40 * DAY);
    home.ok(&PRUNE);
    assert_eq!(home.audit_numbers(&["search", "--all"]), [9, 10]);
    assert_eq!(home.json(&["audit", "verify"])["chained"], 2);
}

#[test]
fn what_is_open_unread_or_halted_stays() {
    let home = Home::gated();
    home.set("approvals.ttl.question", json!("100d"));
    let mut agent = home.agent();
    let pending = agent.ask("Deploy?");
    let unfinished = agent.ask("Release?");
    home.ok(&["approvals", "approve", &unfinished]);
    home.sql(&format!(
        "UPDATE requests SET outcome = NULL WHERE id = '{unfinished}'"
    ));
    home.add_message("unread", false);
    for session in ["halted", "open"] {
        home.run_project_call("shop", session, "ls", 0);
    }
    home.ok(&["sessions", "halt", "halted"]);
    home.end_session("halted");
    home.advance(60 * MINUTE);

    home.ok(&["prune", "--before", "1min", "--yes"]);
    assert_eq!(home.request(&pending)["status"], "pending");
    assert_eq!(home.request(&unfinished)["status"], "approved");
    assert_eq!(home.record_counts()[3], 1);
    assert_eq!(home.json(&["sessions", "show", "open"])["calls"], json!([]));
    let resumed = home.hook("claude", &home.project_call("shop", "halted", "ls"));
    assert_has(resumed.reading().reason(), "halted");
    home.ok(&["approvals", "approve", &pending]);
    home.ok(&["audit", "verify"]);
}

#[test]
fn memories_and_the_history_of_soul_files_stay_and_undo_works() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.call("memory_add", json!({"content": "The shop opens at nine"}));
    let approved = agent.propose("Rename", &[("Wren", "Robin")]);
    home.ok(&["approvals", "approve", &approved]);
    let denied = agent.propose("Again", &[("Robin", "Finch")]);
    home.ok(&["approvals", "deny", &denied]);
    home.set("approvals.ttl.soul_update", json!("100d"));
    let pending = agent.propose("Firmer", &[("unasked", "ever")]);
    let kept = || [["soul", "history"], ["memory", "list"]].map(|command| home.json(&command));
    home.advance(40 * DAY);
    let before = kept();
    assert_has(home.ok(&["approvals", "show", &denied]), "Finch");

    assert_eq!(home.json(&PRUNE)["cards"], 2);
    assert_eq!(kept(), before);
    let with_denied_text = "SELECT count(*) FROM blobs WHERE instr(bytes, CAST('Finch' AS BLOB))";
    assert_eq!(home.number_from_sql(with_denied_text), 0);
    home.ok(&["soul", "undo"]);
    assert_eq!(home.soul(), SOUL);
    home.review_and_approve(&pending);
    assert_eq!(home.soul(), SOUL.replace("unasked", "ever"));
}

#[test]
fn no_number_of_a_call_or_a_change_is_used_twice() {
    let home = Home::with_old_and_new_records();
    let numbers = || {
        ["max(number) FROM calls", "max(tick) FROM requests"]
            .map(|query| home.number_from_sql(&format!("SELECT {query}")))
    };
    let before = numbers();
    home.advance(40 * DAY);
    home.ok(&PRUNE);
    assert_eq!(home.record_counts(), [0; 4]);
    home.add_records("later");
    assert_eq!(home.number_from_sql("SELECT min(number) FROM calls"), 7);
    assert!(numbers()[1] > before[1]);
}

#[test]
fn a_log_that_does_not_verify_is_not_pruned() {
    let home = Home::with_old_and_new_records();
    let first_file = format!("data/{}", home.closed_audit_files()[0]);
    home.write(&first_file, home.read(&first_file).replace("ls", "rm"));
    assert_has_all(home.fails(&PRUNE), &["nothing was pruned", "it was edited"]);
    assert_eq!(home.record_counts(), [6, 2, 2, 2]);
    home.ok(&["audit", "rotate"]);
    home.ok(&PRUNE);
    assert_eq!(home.record_counts(), [3, 1, 1, 1]);
}

#[test]
fn only_the_owner_prunes_and_only_the_past() {
    let guarded = Home::with(SOUL.as_bytes(), "terminal");
    assert_eq!(guarded.run(&PRUNE).code, Some(3));
    let home = Home::with_old_and_new_records();
    assert_has(
        home.fails(&["prune", "--before", "2099-01-01"]),
        "in the future",
    );
    assert_has(home.fails(&["prune", "--before", "soon"]), "is not a time");
    for (reply, code, calls) in [("n\r", 1, 6), ("y\r", 0, 3)] {
        let mut terminal = home.on_terminal(&PRUNE[..3], (120, 20), &[]);
        assert_has(terminal.wait_for("for good?"), "3 calls");
        terminal.send(reply);
        assert_eq!(terminal.exit_code(), Some(code));
        assert_eq!(home.record_counts()[0], calls);
    }
}

#[test]
fn the_space_is_given_back_and_status_shows_what_took_it() {
    let home = Home::with_old_and_new_records();
    assert_eq!(home.number_from_sql("PRAGMA auto_vacuum"), 2);
    let small = home.database_bytes();
    home.add_old_calls(10_000);
    let added = (home.database_bytes() - small) as f64;
    let estimate = home.json(&["status"])["space"]["callBytes"].as_f64();
    assert!((0.8..1.2).contains(&(estimate.unwrap() / added)));
    assert_has(home.ok(&["status"]), "MB calls, ");

    // An open connection keeps SQLite from tidying up when the prune exits.
    let _agent = home.agent();
    assert!(home.json(&PRUNE)["freedBytes"].as_f64().unwrap() > 0.9 * added);
    assert!(home.database_bytes() <= small + 16_384);
}

#[test]
fn a_large_older_database_is_rewritten_only_while_no_agent_works() {
    let home = Home::with_old_and_new_records();
    home.add_old_calls(10_000);
    home.sql("CREATE TABLE ballast AS SELECT zeroblob(5000000); PRAGMA auto_vacuum = NONE; VACUUM");
    let large = home.database_bytes();
    assert_has(home.run(&PRUNE).stderr, "has not shrunk");
    assert_eq!(home.number_from_sql("PRAGMA auto_vacuum"), 0);

    home.advance(6 * MINUTE);
    assert_eq!(home.run(&PRUNE).stderr, "");
    assert_eq!(home.number_from_sql("PRAGMA auto_vacuum"), 2);
    assert!(home.database_bytes() < large - 2_000_000);
}

#[test]
fn retention_shows_what_would_go_and_the_background_task_applies_it() {
    let home = Home::with_old_and_new_records();
    for days in ["0", "-1", "1.5", "30d"] {
        let message = home.fails(&["config", "set", "retention.days", days]);
        assert_has(message, "whole number of days");
    }
    let shown = home.ok(&["config", "set", "retention.days", "30"]);
    assert_has(shown, "3 calls, 1 ended session");
    assert_eq!(home.record_counts(), [6, 2, 2, 2]);

    let _daemon = home.daemon();
    let wait_for = |counts| {
        let is_done = || home.record_counts() == counts;
        eventually(|| format!("{counts:?}"), || is_done().then_some(()));
    };
    wait_for([3, 1, 1, 1]);
    home.advance(31 * DAY);
    wait_for([0; 4]);
    home.ok(&["audit", "verify"]);
}

#[test]
fn an_agents_request_for_retention_says_what_would_go() {
    let home = Home::with_old_and_new_records();
    let change = json!({"path": "retention.days", "value": 30});
    let id = home.agent().queue("config_set", change);
    let card = home.ok(&["approvals", "show", &id]);
    assert_has_all(card, &["or what you see", "this removes 3 calls"]);
}

#[test]
fn a_hand_edit_of_retention_removes_nothing_until_the_owner_keeps_it() {
    let home = Home::with_old_and_new_records();
    home.set("retention.days", json!(50));
    let mut config: Value = serde_json::from_str(&home.read("config.json")).unwrap();
    config["retention"]["days"] = json!(30);
    home.write("config.json", config.to_string());
    // Any prune removes this, so its going shows that the reviewed period has been applied.
    let marker = home.path("data/waiting/left-by-a-killed-hook");
    fs::write(&marker, "").unwrap();
    let _daemon = home.daemon();
    eventually(|| "a prune".into(), || (!marker.exists()).then_some(()));
    assert_eq!(home.record_counts()[0], 6);

    let id = text(&home.pending("file_drift")[0]["id"]);
    let card = home.ok(&["approvals", "show", &id]);
    assert_has_all(card, &["after 30 days", "this removes 3 calls"]);
    home.ok(&["approvals", "approve", &id]);
    let is_pruned = || home.record_counts()[0] == 3;
    eventually(|| "the next prune".into(), || is_pruned().then_some(()));
}

#[test]
fn a_period_that_could_be_months_or_minutes_is_refused() {
    let home = Home::new();
    for period in ["6m", "6M", " 6 m "] {
        let message = home.fails(&["prune", "--before", period, "--yes"]);
        assert_has(message, "write 6mo or 6min");
    }
    let before = |period| {
        home.json(&["prune", "--before", period])["before"]
            .as_i64()
            .unwrap()
    };
    assert_eq!(home.now() - before("6min"), 6 * 60_000);
    assert_eq!((home.now() - before("6mo")) / DAY, 184);
}
