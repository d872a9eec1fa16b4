//! With its index, a search finds exactly what a plain scan of the log finds.

use std::fs;
use std::io::Write as _;
use std::os::unix::fs::FileExt as _;

use serde_json::{Value, json};

use super::audit_search::lines;
use crate::support::{Home, MINUTE, START};

const LOG: &str = "data/audit.log";
const INDEX: &str = "data/audit.index";
const BLOCK_SIZE: usize = 128 << 10;
const PROJECTS: [&str; 3] = ["shop", "ledger", "café"];

/// A linear congruential generator, so that every run makes the same log.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: i64) -> i64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 33) as i64 % limit
    }
}

/// Calls of overlapping sessions, a minute apart. Now and then the clock is set back, a line is
/// damaged, or a line is written with escapes as another program might.
fn random_log(dice: &mut Dice, calls: std::ops::Range<i64>) -> String {
    let mut log = String::new();
    let mut results = Vec::new();
    for number in calls {
        let session = number / 150 + dice.below(3);
        let minutes_ago = 5000 - number + if dice.below(200) == 0 { 900 } else { 0 };
        let effect = match dice.below(150) {
            0 => "destructive",
            1..10 => "outward",
            _ => "read",
        };
        let call = json!({
            "timestamp": START - minutes_ago * MINUTE,
            "tool": "tool_call",
            "input": {
                "host": "pi", "tool": "bash", "call": format!("make n{number}n"), "cwd": "/",
                "effect": effect, "callNumber": number,
                "project": format!("/src/{}", PROJECTS[session as usize % 3]),
            },
            "output": {"decision": "allow", "by": "owner", "reason": "so ".repeat(30)},
            "source": "hook", "durationMs": 1, "success": true, "session": format!("pi:s{session}x"),
        });
        let mut result = call.clone();
        result["tool"] = json!("tool_result");
        result["success"] = json!(dice.below(60) != 0);
        result["output"] =
            json!({"outcome": if result["success"] == true { "ok" } else { "failed" }});
        // Some calls end many blocks after they began.
        results.push((number + if dice.below(20) == 0 { 400 } else { 0 }, result));
        let ended = results.extract_if(.., |(due, _)| *due <= number);
        for line in [call].into_iter().chain(ended.map(|(_, line)| line)) {
            log += &match dice.below(40) {
                0 => format!("{line}\r\n").replace("pi:s", r"pi:\u0073"),
                1 => format!("{line}\n").replace("outward", r"\u006futward"),
                2 => format!("{{\"torn\n\n{line}\n"),
                _ => format!("{line}\n"),
            };
        }
    }
    log
}

fn scan(log: &str) -> Vec<Value> {
    let parsed = log.lines().map(serde_json::from_str);
    parsed.filter_map(Result::ok).collect()
}

#[derive(Debug)]
struct RandomFilter {
    /// In minutes before now.
    since: i64,
    until: i64,
    project: Option<&'static str>,
    session: Option<i64>,
    effect: Option<&'static str>,
    only_failures: bool,
}

impl RandomFilter {
    fn new(dice: &mut Dice) -> Self {
        let has_period = dice.below(2) == 0;
        let until = if has_period {
            2500 + dice.below(3000)
        } else {
            0
        };
        Self {
            since: until + if has_period { dice.below(600) } else { 9999 },
            until,
            project: PROJECTS.get(dice.below(6) as usize).copied(),
            session: Some(dice.below(48)).filter(|session| *session < 16),
            effect: ["destructive", "outward"]
                .get(dice.below(5) as usize)
                .copied(),
            only_failures: dice.below(4) == 0,
        }
    }

    fn flags(&self) -> Vec<String> {
        let mut flags = vec![
            format!("--since={}m", self.since),
            format!("--until={}m", self.until),
        ];
        flags.extend(self.project.map(|name| format!("--project={name}")));
        flags.extend(self.session.map(|id| format!("--session=s{id}x")));
        flags.extend(self.effect.map(|name| format!("--effect={name}")));
        flags.extend(self.only_failures.then(|| "--failed".to_owned()));
        flags
    }

    fn accepts(&self, line: &Value) -> bool {
        let minutes_ago = (START - line["timestamp"].as_i64().unwrap()) / MINUTE;
        let input = &line["input"];
        (self.until..=self.since).contains(&minutes_ago)
            && (self.project).is_none_or(|name| input["project"] == format!("/src/{name}"))
            && (self.session).is_none_or(|id| line["session"] == format!("pi:s{id}x"))
            && self.effect.is_none_or(|name| input["effect"] == name)
            && !(self.only_failures && line["success"] == true)
    }
}

fn append(home: &Home, relative: &str, text: &str) {
    let mut file = fs::File::options()
        .append(true)
        .open(home.path(relative))
        .unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

/// A home with a log of several blocks, and an index of it.
fn indexed_home() -> Home {
    let home = Home::new();
    home.write(LOG, random_log(&mut Dice(1), 0..900));
    assert_agrees_with_scan(&home);
    assert!(home.read(INDEX).lines().count() >= 4);
    home
}

#[track_caller]
fn assert_agrees_with_scan(home: &Home) {
    let mut expected = scan(&home.read(LOG));
    assert!(lines(home, &[]) == expected);
    expected.retain(|line| line["session"] == "pi:s4x");
    assert!(!expected.is_empty());
    assert!(lines(home, &["--session", "s4x"]) == expected);
}

#[test]
fn random_searches_find_what_a_plain_scan_finds() {
    let home = Home::new();
    let mut dice = Dice(16);
    let rotated = random_log(&mut dice, 0..1000);
    let current = random_log(&mut dice, 1000..2400);
    home.write("data/audit-0000000001-20260101.log", &rotated);
    home.write(LOG, current.trim_end());
    let all_lines = scan(&(rotated + &current));

    let mut searches_with_matches = 0;
    for round in 0..60 {
        let filter = RandomFilter::new(&mut dice);
        let mut flags = filter.flags();
        let mut expected: Vec<&Value> = all_lines.iter().filter(|it| filter.accepts(it)).collect();
        if round % 2 == 0 {
            flags.push("-n=30".to_owned());
            expected.drain(..expected.len().saturating_sub(30));
        }
        let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
        assert!(
            lines(&home, &flags).iter().eq(expected.clone()),
            "{flags:?}"
        );
        searches_with_matches += usize::from(!expected.is_empty());
    }
    assert!(searches_with_matches > 25, "{searches_with_matches}");
}

#[test]
fn each_call_is_one_row_however_far_apart_its_lines_are() {
    let home = Home::new();
    let log = random_log(&mut Dice(2), 0..2300);
    home.write(LOG, &log);
    let ended = scan(&log)
        .into_iter()
        .filter(|it| it["tool"] == "tool_result");
    let printed = home.run(&["audit", "search"]);
    assert_eq!(printed.stdout.lines().count(), 2300);
    assert_eq!(printed.stdout.matches("allowed by you").count(), 2300);
    assert_eq!(
        printed.stdout.matches("unknown").count(),
        2300 - ended.count()
    );
    let malformed = log.matches("torn").count();
    assert!(printed.stderr.contains(&format!("{malformed} malformed")));
}

#[test]
fn an_index_that_no_longer_fits_hides_nothing() {
    let changes: [fn(&Home); 7] = [
        |home| append(home, LOG, &random_log(&mut Dice(3), 900..1300)),
        |home| fs::write(home.path(LOG), random_log(&mut Dice(4), 0..1000)).unwrap(),
        |home| fs::write(home.path(LOG), random_log(&mut Dice(1), 0..400)).unwrap(),
        // An editor replaces the file, which keeps its length.
        |home| home.write(LOG, home.read(LOG).replacen("pi:s1x", "pi:s4x", 1)),
        |home| home.write(INDEX, &home.read(INDEX).as_bytes()[..700]),
        |home| home.write(INDEX, home.read(INDEX).split_once('\n').unwrap().1),
        |home| {
            fs::remove_file(home.path(INDEX)).unwrap();
            fs::create_dir(home.path(INDEX)).unwrap();
        },
    ];
    for change in changes {
        let home = indexed_home();
        change(&home);
        assert_agrees_with_scan(&home);
        // The second search reads what the first has stored.
        assert_agrees_with_scan(&home);
    }
}

#[test]
fn a_search_skips_the_blocks_that_cannot_match_until_verify_finds_an_edit() {
    let home = indexed_home();
    let session_lines = || lines(&home, &["--session", "s7x"]).len();
    let before = session_lines();
    // The first block has no line of that session, until one is put there in place.
    let offset = home.read(LOG).find("pi:s1x").unwrap();
    let log = fs::File::options()
        .write(true)
        .open(home.path(LOG))
        .unwrap();
    log.write_all_at(b"pi:s7x", offset as u64).unwrap();
    assert_eq!(session_lines(), before);

    home.sql("UPDATE audit_head SET seq = seq + 1");
    home.fails(&["audit", "verify"]);
    assert_eq!(session_lines(), before + 1);
}

#[test]
fn writers_keep_the_index_up_and_a_rotation_takes_it_along() {
    let home = Home::new();
    let mut agent = home.agent();
    while fs::read(home.path(LOG)).unwrap_or_default().len() < 2 * BLOCK_SIZE {
        agent.refused("config_get", json!({"path": "x".repeat(5000)}));
    }
    let written = home.read(INDEX);
    assert_eq!(written.lines().count(), 2);
    fs::remove_file(home.path(INDEX)).unwrap();
    home.ok(&["audit", "search", "--failed"]);
    assert_eq!(home.read(INDEX), written);

    let archive = home.json(&["audit", "rotate"])["archivedAs"].clone();
    let archive = archive.as_str().unwrap().replace(".log", ".index");
    assert_eq!(home.read(&format!("data/{archive}")), written);
}
