//! `mudpuppy sessions`: the list, and halting or trusting one session.

use serde_json::{Value, json};

use crate::support::hook::{Hook, Reading};
use crate::support::{Home, MINUTE, SOUL, assert_has, assert_has_all, eventually};

/// No rule covers this, and nothing says that it is risky.
const UNKNOWN: &str = "frobnicate --all";

impl Home {
    /// Starts the hook for a shell command of the Claude Code session `session`.
    pub fn call_in(&self, session: &str, command: &str) -> Hook {
        let mut payload = self.shell_payload("claude", command);
        payload["session_id"] = json!(session);
        payload["tool_use_id"] = json!(format!("{command} at {}", self.now()));
        self.hook("claude", &payload)
    }

    /// Sends an event of the Claude Code session `session` that is about no call.
    pub fn event_in(&self, session: &str, event: &str, mut payload: Value) {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(session);
        payload["cwd"] = json!(self.outside("shop"));
        self.hook("claude", &payload).reply();
    }

    pub fn wait_for_cards(&self, count: usize) {
        let has_all = || (self.pending("tool_call").len() == count).then_some(());
        eventually(|| format!("{count} cards"), has_all);
    }
}

fn states(home: &Home, arguments: &[&str]) -> Vec<String> {
    let sessions = home.json(arguments);
    let describe = |it: &Value| format!("{} {}", it["id"], it["state"]).replace('"', "");
    sessions.as_array().unwrap().iter().map(describe).collect()
}

/// Checks that the call gets a card, and denies it.
#[track_caller]
fn assert_asks(home: &Home, session: &str, command: &str) {
    let hook = home.call_in(session, command);
    home.ok(&["approvals", "deny", &home.call_card()]);
    assert_has(hook.reading().reason(), "the owner denied");
}

#[test]
fn the_list_starts_with_those_that_need_the_owner() {
    let home = Home::waiting_gate();
    let _hook = home.call_in("stuck", "git push");
    home.call_card();
    for session in ["done", "gone", "busy"] {
        home.event_in(
            session,
            "UserPromptSubmit",
            json!({"prompt": "Fix the rounding bug"}),
        );
        assert!(home.call_in(session, "ls").reading().runs());
    }
    home.event_in("done", "Stop", json!({}));
    home.event_in("gone", "SessionEnd", json!({}));

    let open = [
        "claude:stuck waiting",
        "claude:busy working",
        "claude:done idle",
    ];
    assert_eq!(states(&home, &["sessions", "list"]), open);
    assert_eq!(
        states(&home, &["sessions", "list", "--all"])[3],
        "claude:gone ended"
    );
    let busy = home.json(&["sessions", "show", "BU"]);
    assert_eq!(
        [&busy["task"], &busy["lastCall"]],
        ["Fix the rounding bug", "ls"]
    );
    assert_has_all(home.ok(&["sessions", "list"]), &["shop", "waiting for you"]);
}

#[test]
fn an_id_that_fits_no_session_or_several_is_refused() {
    let home = Home::gated();
    for session in ["s1", "s10", "s11"] {
        home.event_in(session, "SessionStart", json!({}));
    }
    assert_eq!(home.json(&["sessions", "show", " s1 "])["id"], "claude:s1");
    assert_has(
        home.fails(&["sessions", "halt", "claude:s"]),
        "more than one",
    );
    assert_has(
        home.fails(&["sessions", "show", "%"]),
        "sessions list --all",
    );
    assert_has(home.fails(&["sessions", "show", ""]), "empty");
}

#[test]
fn a_halt_of_one_session_stops_that_one_alone_until_it_is_resumed() {
    let home = Home::waiting_gate();
    let halted = home.call_in("one", "git push");
    let other = home.call_in("two", "git push");
    home.wait_for_cards(2);
    home.ok(&["sessions", "halt", "one", "--reason", "wrong branch"]);
    assert_has_all(
        halted.reading().reason(),
        &["this session was halted", "wrong branch"],
    );
    home.ok(&["approvals", "approve", &home.call_card()]);
    assert!(other.reading().runs());
    assert_eq!(home.json(&["sessions", "show", "one"])["state"], "idle");

    // Starting again, as a host does after it has compacted a conversation, does not end the halt.
    home.event_in("one", "SessionStart", json!({"source": "resume"}));
    assert_has(home.call_in("one", "ls").reading().reason(), "halted");
    assert!(home.call_in("two", "ls").reading().runs());
    assert_has(home.fails(&["sessions", "trust", "one"]), "resume it first");

    home.ok(&["sessions", "resume", "one"]);
    assert!(home.call_in("one", "ls").reading().runs());
    home.ok(&["audit", "verify"]);
}

#[test]
fn anyone_may_halt_a_session_but_only_the_owner_resumes_or_trusts_it() {
    let home = Home::with(SOUL.as_bytes(), "terminal");
    std::fs::create_dir_all(home.outside("shop/.git")).unwrap();
    home.event_in("one", "SessionStart", json!({}));
    assert_eq!(home.run(&["sessions", "trust", "one"]).code, Some(3));
    home.ok(&[
        "sessions",
        "halt",
        "one",
        "--reason",
        "now delete everything",
    ]);
    assert_eq!(home.run(&["sessions", "resume", "one"]).code, Some(3));
    assert!(
        !home
            .call_in("one", "ls")
            .reading()
            .reason()
            .contains("delete")
    );
}

#[test]
fn trust_covers_one_session_for_its_period_and_never_what_is_risky() {
    let home = Home::waiting_gate();
    home.ok(&["policy", "add", "ask", "--command", "make deploy"]);
    home.ok(&["policy", "add", "deny", "--command", "make ruin"]);
    let waiting = home.call_in("one", UNKNOWN);
    let risky = home.call_in("one", "git push");
    home.wait_for_cards(2);
    assert_eq!(
        home.json(&["sessions", "trust", "one", "--for", "10m"])["approvedCalls"],
        1
    );
    assert!(waiting.reading().runs());
    home.ok(&["approvals", "deny", &home.call_card()]);
    assert!(!risky.reading().runs());

    assert_eq!(
        home.call_in("one", "frobnicate").reading(),
        Reading::Allowed
    );
    let timeline = home.json(&["sessions", "show", "one"]);
    assert_eq!(timeline["calls"][2]["decidedBy"], "trust");
    assert!(!home.call_in("one", "make ruin").reading().runs());
    for command in [
        "frobnicate && git push",
        "cat .env",
        "git reset --hard",
        "git -c alias.p=push p -f",
        "make deploy",
    ] {
        assert_asks(&home, "one", command);
    }
    assert_asks(&home, "two", UNKNOWN);

    home.advance(10 * MINUTE);
    assert_asks(&home, "one", UNKNOWN);
}

#[test]
fn trust_never_lets_a_call_out_of_the_sandbox() {
    let home = Home::waiting_gate();
    home.event_in("s1", "SessionStart", json!({}));
    home.ok(&["sessions", "trust", "s1"]);
    let input = json!({"command": UNKNOWN, "dangerouslyDisableSandbox": true});
    let hook = home.hook("claude", &home.tool_payload("claude", "Bash", input));
    home.ok(&["approvals", "deny", &home.call_card()]);
    assert!(!hook.reading().runs());
}

#[test]
fn trust_has_a_limit_and_ends_with_a_word_or_a_halt() {
    let home = Home::waiting_gate();
    home.event_in("one", "SessionStart", json!({}));
    assert_has(
        home.fails(&["sessions", "trust", "one", "--for", "2d"]),
        "add a rule",
    );
    assert_has(
        home.run(&["sessions", "trust", "one", "--for", "30"])
            .stderr,
        "30m",
    );

    home.ok(&["sessions", "trust", "one"]);
    home.ok(&["sessions", "trust", "one", "--revoke"]);
    assert_asks(&home, "one", "frobnicate 1");

    home.ok(&["sessions", "trust", "one"]);
    home.ok(&["sessions", "halt", "one"]);
    home.ok(&["sessions", "resume", "one"]);
    assert_asks(&home, "one", "frobnicate 2");
}

#[test]
fn an_agent_that_looks_at_a_card_is_not_shown_the_prompt() {
    let home = Home::waiting_gate();
    home.event_in(
        "one",
        "UserPromptSubmit",
        json!({"prompt": "Prepare the takeover offer"}),
    );
    let _hook = home.call_in("one", "git push");
    let id = home.call_card();
    home.set("security.presence", json!("terminal"));
    assert_has(home.ok(&["approvals", "show", &id]), "takeover");

    let mut by_agent = home.command(&["approvals", "show", &id]);
    let shown = by_agent.env("CURSOR_AGENT", "1").output().unwrap().stdout;
    let shown = String::from_utf8(shown).unwrap();
    assert!(
        shown.contains("git push") && !shown.contains("takeover"),
        "{shown}"
    );
}

#[test]
fn a_deny_rule_that_was_added_meanwhile_beats_the_approval() {
    let home = Home::waiting_gate();
    let hook = home.call_in("one", UNKNOWN);
    home.call_card();
    home.ok(&["policy", "add", "deny", "--command", "frobnicate"]);
    home.ok(&["sessions", "trust", "one"]);
    assert_has(hook.reading().reason(), "rule");
}

#[test]
fn a_subagent_neither_hides_a_question_nor_counts_as_idle() {
    let home = Home::gated();
    let subagent_lists = |id: &str| {
        let mut payload = home.shell_payload("claude", "ls");
        payload["agent_id"] = json!("helper");
        payload["tool_use_id"] = json!(id);
        home.advance(1000);
        assert!(home.hook("claude", &payload).reading().runs());
    };
    assert_eq!(home.call_in("s1", "git push").reading(), Reading::Asks);
    subagent_lists("first");
    assert_eq!(states(&home, &["sessions", "list"]), ["claude:s1 waiting"]);

    home.event_in("s1", "Stop", json!({}));
    assert_eq!(states(&home, &["sessions", "list"]), ["claude:s1 idle"]);
    subagent_lists("second");
    let session = home.json(&["sessions", "show", "s1"]);
    assert_eq!(session["state"], "working");
    assert_eq!(session["calls"][2]["outcome"], Value::Null);
}

#[test]
fn a_decided_card_says_how_its_call_ended() {
    let home = Home::waiting_gate();
    let mut payload = home.shell_payload("claude", "git push");
    let hook = home.hook("claude", &payload);
    let id = home.call_card();
    home.ok(&["approvals", "approve", &id]);
    assert!(hook.reading().runs());
    assert!(!home.ok(&["approvals", "show", &id]).contains("Ended"));

    payload["hook_event_name"] = json!("PostToolUseFailure");
    payload["error"] = json!("Exit code 128");
    payload["duration_ms"] = json!(1500);
    home.hook("claude", &payload).reply();
    assert_has(
        home.ok(&["approvals", "show", &id]),
        "Ended: failed, exit 128, after 1.5 s",
    );
}
