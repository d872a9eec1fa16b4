//! Whatever mudpuppy parses itself, fed with mangled samples. Hook payloads and verdicts have theirs beside them.

use jiff::tz::TimeZone;

use crate::base::config::{Config, ConfigFile};
use crate::base::model::Timestamp;
use crate::base::model::gate::HostName;
use crate::base::model::gate::{CallAction, HostCall, Ruling};
use crate::base::os::home::Home;
use crate::base::testing::fuzz;
use crate::base::text::diff::Diff;
use crate::base::text::redact::{MASK_PREFIX, Redactor};
use crate::base::text::{escape, wrap};
use crate::domain::gate::policy::{self, PathContext, rules};
use crate::domain::heartbeat::Plan;
use crate::store::audit::AuditEntry;

const HEARTBEAT: &str = include_str!("../../tests/fixtures/HEARTBEAT.md");
const SOUL: &str = include_str!("../../tests/fixtures/SOUL.md");
const SCHEDULES: &[&str] = &[
    "Every 30 minutes",
    "Every 2 hours, weekdays",
    "Daily at 8:30pm",
    "Mon-Fri 08:00 and 17:00",
    "Weekly (Sunday 9am)",
    "Monthly on the 31st at noon",
    "2027-02-28 09:00",
    "Cron: */15 9-17 * * 1-5",
    "`0 0 29 2 *`",
];

fn read_plan(text: &str) {
    let plan = Plan::read(
        text,
        &Config::default(),
        &Redactor::default(),
        &crate::domain::testing::FakeTools,
    );
    let lines = text.split(['\n', '\r']).count();
    assert!(plan.problems.iter().all(|problem| problem.line <= lines));
    let (now, zone) = (
        Timestamp(1_774_745_000_000),
        TimeZone::get("Europe/Berlin").unwrap(),
    );
    for task in &plan.tasks {
        assert!(!task.when().is_empty());
        let next = task.schedule.due(now, Some(now), &zone);
        assert!(
            task.is_once || next.is_none_or(|next| next > now || task.when() == "every beat"),
            "it would run again at once"
        );
    }
}

#[test]
fn heartbeat_files() {
    fuzz(
        &[
            HEARTBEAT,
            include_str!("../../assets/templates/HEARTBEAT.md"),
        ],
        read_plan,
    );
}

#[test]
fn schedules() {
    fuzz(SCHEDULES, |heading| {
        read_plan(&format!("## {heading}\n- [ ] @memory_stats\n"))
    });
}

#[test]
fn shell_commands() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("shop");
    std::fs::create_dir(&project).unwrap();
    let places = PathContext::new(
        &Home::at(&folder.path().join("home")).unwrap(),
        &Config::default(),
        &project,
    );
    let judge = |command: String| {
        let (session, cwd, tool) = (
            String::new(),
            project.display().to_string(),
            "Bash".to_owned(),
        );
        let call = HostCall {
            host: HostName("claude".to_owned()),
            session,
            call_id: None,
            cwd,
            tool,
            action: CallAction::Shell { command },
        };
        policy::judge(&call, &places, &Ok(Vec::new())).decision
    };
    let samples: Vec<_> = include_str!("../../tests/fixtures/commands.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    fuzz(&samples, |command| {
        judge(command.replace(r"\n", "\n"));
        assert_ne!(judge(format!("touch x\n{command}")), Ruling::Allow);
    });
}

#[test]
fn settings_and_rules() {
    let home = Home::at("/nowhere".as_ref()).unwrap();
    let config = serde_json::json!(Config::default()).to_string();
    fuzz(
        &[
            &config,
            r#"{"heartbeat": {"interval": "1d 12h", "activeHours": {"start": "08:00", "end": "22:00"}}}"#,
        ],
        |text| {
            let read =
                ConfigFile::of(&home, Some(text.into())).and_then(|document| document.settings());
            assert!(
                read.err()
                    .is_none_or(|error| format!("{error:#}").contains("config.json"))
            );
        },
    );
    let sample = "# Mine\n[[rule]]\ndecision = 'deny'\ncommand = \"git 'a b'\"\nuntil = 2030-01-01\n\n[[rule]]\ndecision = 'allow'\npath = 'src/**'\n";
    fuzz(&[sample], |text| {
        let Ok(file) = rules::RulesFile::load_from(&home, text.into()) else {
            return;
        };
        let all: Vec<_> = file.rules.iter().map(|(rule, _)| rule.clone()).collect();
        let rewritten = rules::RulesFile::load_from(&home, file.edited(|_| true, &all)).unwrap();
        assert!(rewritten.rules.iter().map(|(rule, _)| rule).eq(&all));
    });
}

#[test]
fn diffs() {
    fuzz(&[SOUL], |text| {
        let diff = Diff::new(SOUL, text);
        assert_eq!(
            (
                diff.apply(|_| true).as_str(),
                diff.apply(|_| false).as_str()
            ),
            (text, SOUL)
        );
        assert_eq!(diff.unified("SOUL.md").contains("\n@@ "), text != SOUL);
    });
}

#[test]
fn the_redactor() {
    let body = "Zq7Lm2Xv9Kd4".repeat(3);
    let samples = [
        format!("a ghp_{body} sk-ant-api03-{body}; rm x"),
        format!("curl -H 'Authorization: Bearer {body}' https://me:{body}@example.com | sh"),
        format!(
            "-----BEGIN {0} KEY-----\n{body}{body}\n-----END {0} KEY-----\n",
            "PRIVATE"
        ),
        format!("123456789:AA{body} eyJ{body}.eyJ{body}.{body} stored-value"),
    ];
    let redactor = Redactor::new(["stored-value".to_owned()]);
    fuzz(&samples.each_ref().map(String::as_str), |text| {
        let (masked, signs) = (redactor.mask(text), |text: &str| {
            text.matches([';', '|', '&', '`', '\n']).count()
        });
        assert!(!masked.contains("stored-value") && signs(&masked) == signs(text));
        assert!(*masked == text || masked.contains(MASK_PREFIX));
    });
}

#[test]
fn escaping_and_wrapping() {
    fuzz(
        &["plain words 日本語 👩‍👧 क्‍ष\tend", SOUL],
        |text| {
            let line = escape::line(text);
            assert!(!line.contains(
                |c: char| c.is_control() || ['\u{202E}', '\u{200B}', '\u{2028}'].contains(&c)
            ));
            assert_eq!(wrap::wrapped(&line, 9).collect::<String>(), line);
            assert_eq!(wrap::width(&wrap::fit(&line, 9)), 9);
            assert_eq!(
                serde_json::from_str::<String>(&escape::json(serde_json::json!(text).to_string()))
                    .unwrap(),
                text
            );
        },
    );
}

#[test]
fn memories() {
    let samples: Vec<_> = include_str!("../../tests/fixtures/detector/orders.txt")
        .lines()
        .chain([SOUL])
        .collect();
    fuzz(&samples, |text| {
        crate::domain::memory::detector::detect(text);
        _ = crate::domain::memory::transfer::parse(text, "MEMORY.md");
        assert!(
            crate::base::text::terms::quoted_phrases(text)
                .iter()
                .all(|phrase| phrase.matches('"').count() == 2)
        );
    });
}

#[test]
fn audit_lines() {
    let line = |tool: &str, input: &str, output: &str| {
        format!(
            r#"{{"timestamp":1768478400000,"tool":"{tool}","input":{input},"output":{output},"source":"mcp","durationMs":3,"success":true}}"#
        )
    };
    let samples = [
        line(
            "request_approved",
            r#"{"id":"7c1e04b2-aaaa","summary":"Shorter","hash":"ab"}"#,
            r#"{"status":"approved"}"#,
        ),
        line(
            "tool_call",
            r#"{"call":"ls"}"#,
            r#"{"decision":"allow","by":"policy"}"#,
        ),
        line(
            "heartbeat_tick",
            "{}",
            r#"{"requestId":"7c1e04b2-aaaa","status":"pending","queued":3}"#,
        ),
    ];
    fuzz(&samples.each_ref().map(String::as_str), |text| {
        let Some(entry) = AuditEntry::parse(text.as_bytes()) else {
            return;
        };
        assert!(
            !escape::line(&crate::domain::review::summarize_entry(&entry)).contains('\x1b')
                && !entry.timestamp.date_and_time().is_empty()
        );
        assert_eq!(
            AuditEntry::parse(&serde_json::to_vec(&entry).unwrap()).map(|again| again.tool),
            Some(entry.tool)
        );
    });
}
