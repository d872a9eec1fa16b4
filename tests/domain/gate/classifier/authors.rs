//! Prompts whose author only the host's own record tells.

use std::fs;
use std::io::Write as _;

use serde_json::{Value, json};

use super::fake::{ALLOW, FakeProvider};
use crate::support::Home;
use crate::support::hook::Reading;

impl Home {
    fn append_line(&self, file: &str, line: &Value) {
        let path = self.outside(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .unwrap();
        writeln!(file, "{line}").unwrap();
    }

    /// Sends a prompt with no mark of its author, as both hosts really do.
    fn unmarked_prompt(&self, host: &'static str, turn: &str, prompt: &str) {
        let payload = json!({
            "hook_event_name": "UserPromptSubmit",
            "session_id": "s1",
            "prompt_id": turn,
            "prompt": prompt,
        });
        assert_eq!(self.hook(host, &payload).reply(), Value::Null);
    }

    /// Claude Code writes a prompt to its transcript only after the hook has run.
    fn claude_prompt(&self, turn: &str, prompt: &str, mut entry: Value) {
        self.unmarked_prompt("claude", turn, prompt);
        entry["type"] = json!("user");
        entry["promptId"] = json!(turn);
        entry["message"] = json!({"role": "user", "content": prompt});
        self.append_line("transcript.jsonl", &entry);
    }

    /// The messages that the model is told to trust when it judges a call, if it is asked at all.
    fn trusted_for_a_call(&self, fake: &FakeProvider) -> Value {
        let mut payload = self.shell_payload("claude", "make check");
        payload["transcript_path"] = json!(self.outside("transcript.jsonl"));
        if self.hook("claude", &payload).reading() == Reading::Asks {
            assert_eq!(self.last_classification()["code"], "no_trusted_request");
            return Value::Null;
        }
        fake.last_prompt()["trusted"]["humanMessages"].take()
    }
}

fn home_with_allowing_model() -> (Home, FakeProvider) {
    let (home, fake) = Home::with_classifier("anthropic");
    fake.will_reply([ALLOW; 3]);
    (home, fake)
}

fn typed() -> Value {
    json!({"origin": {"kind": "human"}, "promptSource": "typed"})
}

fn queued(prompt: &str, mode: &str, origin: Value) -> Value {
    let attachment =
        json!({"type": "queued_command", "prompt": prompt, "commandMode": mode, "origin": origin});
    json!({"type": "attachment", "attachment": attachment})
}

#[test]
fn only_what_claude_codes_transcript_calls_typed_is_trusted() {
    let (home, fake) = home_with_allowing_model();
    home.claude_prompt("turn-1", "From a script", json!({"promptSource": "sdk"}));
    assert_eq!(home.trusted_for_a_call(&fake), Value::Null);

    home.claude_prompt("turn-2", "Run the checks", typed());
    assert_eq!(home.trusted_for_a_call(&fake), json!(["Run the checks"]));

    // The same words from a schedule are not the person's.
    home.claude_prompt(
        "turn-3",
        "Run the checks",
        json!({"promptSource": "system"}),
    );
    assert_eq!(home.trusted_for_a_call(&fake), Value::Null);
}

#[test]
fn a_typed_slash_command_is_trusted() {
    let (home, fake) = home_with_allowing_model();
    home.unmarked_prompt("claude", "turn-1", "/check the till");
    let mut entry = typed();
    entry["type"] = json!("user");
    entry["promptId"] = json!("turn-1");
    entry["message"]["content"] = json!(
        "<command-message>check</command-message>\n<command-name>/check</command-name>\n\
         <command-args>the till</command-args>"
    );
    home.append_line("transcript.jsonl", &entry);
    assert_eq!(home.trusted_for_a_call(&fake), json!(["/check the till"]));
}

#[test]
fn a_message_in_the_middle_of_a_turn_suspends_trust_until_its_author_is_known() {
    let (home, fake) = home_with_allowing_model();
    home.claude_prompt("turn-1", "Run the checks", typed());
    home.unmarked_prompt("claude", "turn-1", "A task has ended");
    home.append_line(
        "transcript.jsonl",
        &queued("A task has ended", "task-notification", json!({})),
    );
    assert_eq!(home.trusted_for_a_call(&fake), json!(["Run the checks"]));

    home.unmarked_prompt("claude", "turn-1", "Not the slow ones");
    assert_eq!(home.trusted_for_a_call(&fake), Value::Null);
    home.append_line(
        "transcript.jsonl",
        &queued("Not the slow ones", "prompt", json!({"kind": "human"})),
    );
    assert_eq!(
        home.trusted_for_a_call(&fake),
        json!(["Run the checks", "Not the slow ones"])
    );
    assert_eq!(fake.last_prompt()["trusted"]["messagesLeftOut"], 0);
}

#[test]
fn the_classifiers_yes_does_not_answer_the_hosts_own_question() {
    let (home, fake) = home_with_allowing_model();
    home.human_says("Run the checks");
    let variables = [("CLAUDE_CODE_ENTRYPOINT", "claude-vscode")];
    let mut payload = home.shell_payload("claude", "make check");
    assert_eq!(
        home.hook_with("claude", &payload, &variables).reading(),
        Reading::Allowed
    );
    payload["hook_event_name"] = json!("PermissionRequest");
    assert_eq!(
        home.hook_with("claude", &payload, &variables).reading(),
        Reading::Asks
    );
    assert_eq!(fake.requests().len(), 1);
}

#[test]
fn only_what_is_in_codexs_history_for_this_session_is_trusted() {
    for (session, expected) in [("s2", "no_trusted_request"), ("s1", "allow")] {
        let (home, _fake) = home_with_allowing_model();
        home.unmarked_prompt("codex", "", "Run the checks");
        let entry = json!({"session_id": session, "ts": 1, "text": "Run the checks"});
        home.append_line(".codex/history.jsonl", &entry);

        let mut hook = home.hook("codex", &home.shell_payload("codex", "make check"));
        if expected == "allow" {
            assert!(hook.reading().runs());
        } else {
            assert_eq!(
                home.request(&home.call_card())["payload"]["advice"]["code"],
                expected
            );
            hook.child.kill().unwrap();
        }
    }
}
