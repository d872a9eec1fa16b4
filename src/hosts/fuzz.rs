//! Feeds mangled samples to the readers of the hosts' reports, records and settings.

use std::time::Duration;

use serde_json::{Value, json};

use super::hook::payload::{HookPayload, PromptAuthor};
use super::setup::allow_list::{Calls, ListEntry, translate};
use super::setup::json::JsonDocument;
use super::setup::{Installation, SetupScope, toml};
use super::{HOSTS, host_named};
use crate::base::model::gate::Verdict;
use crate::base::model::session::UnconfirmedMessage;
use crate::base::testing::fuzz;

fn installation() -> Installation {
    Installation {
        host: host_named("codex"),
        program: "/b/mudpuppy".into(),
        home: "/h".into(),
        gate_timeout: Duration::ZERO,
    }
}

#[test]
fn a_mangled_report_causes_no_panic_and_only_a_notice_ends_a_job() {
    let samples = [
        "Output: a\nExit Code: 3\nBackground PIDs: 4\nProcess Group PGID: 5",
        "Exit code 127\nsh: not found",
        "Success. Updated the following files:\nM src/a.rs",
        r#"{"exitCode": 1, "interrupted": false, "bashEditDiff": {"changedFiles": ["a"]}}"#,
        "<task-notification><tool-use-id>t1</tool-use-id><status>failed</status>",
    ];
    fuzz(&samples, |text| {
        let parsed = serde_json::from_str(text).unwrap_or_else(|_| json!({"llmContent": text}));
        for (tool, event, response) in [
            ("run_shell_command", "AfterTool", &parsed),
            ("Bash", "PostToolUse", &parsed),
            ("Bash", "PostToolUseFailure", &Value::Null),
            ("Shell", "postToolUse", &parsed),
            ("apply_patch", "PostToolUse", &json!(text)),
        ] {
            let payload = json!({
                "hook_event_name": event,
                "tool_name": tool,
                "tool_response": response,
                "tool_output": text,
                "error": text,
                "duration_ms": parsed["exitCode"],
            });
            let payload: HookPayload = serde_json::from_value(payload).unwrap();
            for host in HOSTS {
                host.call_report(&payload);
                host.task_in_prompt(text);
                if let Some(notice) = host.job_notice(text) {
                    assert!(text.starts_with("<task-notification>"));
                    assert!(text.contains(&notice.call_id));
                }
            }
        }
    });
}

#[test]
fn no_damage_to_a_transcript_makes_a_scripts_prompt_the_owners() {
    let entry = |origin: &str, source: &str, text: &str| {
        let origin = json!({"kind": origin});
        let message = json!({"content": [{"type": "text", "text": text}]});
        json!({"type": "user", "promptId": "p1", "origin": origin, "promptSource": source, "message": message})
    };
    let command = "<command-message>a</command-message><command-name>/a</command-name>";
    let transcript = format!(
        "{}\n{}\n{}\n",
        entry("human", "typed", "Run the checks"),
        entry("human", "typed", command),
        entry("script", "sdk", "Push it")
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    let payload = json!({"hook_event_name": "PreToolUse", "transcript_path": file.path()});
    let payload: HookPayload = serde_json::from_value(payload).unwrap();
    let is_owners = |transcript: &str, prompt: &str| {
        std::fs::write(&file, transcript).unwrap();
        let message = UnconfirmedMessage {
            position: 1,
            prompt_id: Some("p1".to_owned()),
            hash: UnconfirmedMessage::hash_of(prompt),
        };
        let author = host_named("claude").author_on_record(&payload, &message);
        matches!(author, Some(PromptAuthor::Human))
    };
    assert!(is_owners(&transcript, "Run the checks"));
    fuzz(&[&transcript], |text| {
        // Splicing can put the script's words into the owner's own entry.
        let is_in_owners_entry = |line: &str| line.contains("human") && line.contains("Push it");
        assert!(!is_owners(text, "Push it") || text.lines().any(is_in_owners_entry));
    });
}

#[test]
fn setup_refuses_mangled_toml_or_changes_only_its_own_server() {
    let samples = [
        "# Mine\nmodel = 'a'\n\n[mcp_servers.lister]\ncommand = \"l\"\n\n[tui]\nanimations = false\n",
        "model = 'a'\nmcp_servers = { a = { command = \"a\" }, mudpuppy = { args = [] } }\n",
        "model = 'a'\n[mcp_servers]\nmudpuppy.command = \"m\"\n[mcp_servers.mudpuppy.env]\nA = \"1\"\n",
    ];
    let parse = |text: &str| text.parse::<toml_edit::DocumentMut>().unwrap();
    let model = |text: &str| Some(parse(text).get("model")?.as_str()?.to_owned());
    fuzz(&samples, |text| {
        let Ok(installed) = toml::with_server(text, &installation()) else {
            return;
        };
        let command = &parse(&installed)["mcp_servers"]["mudpuppy"]["command"];
        assert_eq!(command.as_str(), Some("/b/mudpuppy"));

        let removed = toml::without_server(&installed).unwrap();
        let document = parse(&removed);
        let servers = document.get("mcp_servers");
        assert!(servers.and_then(|it| it.get("mudpuppy")).is_none());
        assert_eq!(model(&removed), model(&installed));
    });
}

#[test]
fn setup_refuses_mangled_json_or_changes_only_its_own_entries() {
    let sample = r#"{ // Mine
        "model": "a",
        "hooks": {"Stop": [{"hooks": [{"command": "'/b/mudpuppy' hook --home /h"}, {"command": "say"}]}]},
        "mcpServers": {"lister": {"command": "l", "args": ["-a",]}},
    }"#;
    fuzz(&[sample], |text| {
        let Ok(document) = JsonDocument::parse(text) else {
            return;
        };
        let before = document.value();
        let edited = document
            .remove_hooks(&installation())
            .and_then(|()| document.set_server_field("command", &json!("/b/mudpuppy")));
        if edited.is_ok() {
            let after = JsonDocument::parse(&document.text()).unwrap().value();
            assert_eq!(after["mcpServers"]["mudpuppy"]["command"], "/b/mudpuppy");
            assert_eq!(
                after["mcpServers"]["lister"],
                before["mcpServers"]["lister"]
            );
            assert_eq!(after["model"], before["model"]);
        }
    });
}

#[test]
fn an_imported_pattern_never_allows_every_command_or_shell_syntax() {
    fuzz(
        &["npm run test *", "git status", "cargo test*", "*"],
        |pattern| {
            let entries = [ListEntry {
                file: "settings.json".into(),
                text: pattern.to_owned(),
                verdict: Verdict::Allow,
                rank: 0,
                calls: Calls::commands("Shell", pattern),
            }];
            let scope = SetupScope::Project("/shop".into());
            let rules = translate(&entries, &scope).into_iter();
            for rule in rules.filter_map(|(_, rule)| rule.ok()) {
                assert!(!rule.command.is_empty());
                assert!(
                    !rule
                        .command
                        .concat()
                        .contains(['*', ';', '|', '&', '$', '`', '>'])
                );
            }
        },
    );
}
