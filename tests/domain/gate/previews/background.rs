//! Who asks, what for, and what came before.

use serde_json::{Value, json};

use super::Shop;
use crate::support::{Agent, assert_has, assert_has_all};

const TASK: &str = "Fix the rounding bug, and leave main alone";

impl Shop {
    fn prompt(&self, text: &str) {
        let payload = json!({
            "hook_event_name": "UserPromptSubmit", "session_id": "s1",
            "cwd": self.home.outside("shop"), "prompt": text,
        });
        self.home.hook("claude", &payload).reply();
    }

    fn claimed_push(&self, claim: &str) -> Value {
        let input = json!({"command": "git push --force origin fix-tax", "description": claim});
        self.home.tool_payload("claude", "Bash", input)
    }
}

#[test]
fn a_card_says_who_asks_and_why_after_what_is_asked() {
    let shop = Shop::new();
    shop.prompt(TASK);
    for command in ["pwd", "ls", "git status", "cat README.md"] {
        let mut payload = shop.home.shell_payload("claude", command);
        payload["tool_use_id"] = json!(command);
        assert!(shop.home.hook("claude", &payload).reading().runs());
    }
    let mut payload = shop.claimed_push("Push the rebased branch");
    payload["agent_id"] = json!("a1");
    payload["agent_type"] = json!("Explore");
    let waiting = shop.start(&[], &payload);

    let in_order = [
        "git push --force … · shop (fix-tax) · claude s1",
        "! Destructive: ",
        "Runs: git push --force origin fix-tax\n",
        TASK,
        "The agent claims: \"Push the rebased branch\"\n",
        "Before: … ls\n… git status\n… cat README.md\n",
        "From: subagent Explore of claude s1 in shop (fix-tax)",
    ];
    assert_has_all(&waiting.card, &in_order);
    let positions = in_order.map(|part| waiting.card.find(part));
    assert!(positions.is_sorted(), "{}", waiting.card);
    shop.answer(waiting, "deny");
}

#[test]
fn a_claim_is_one_short_quoted_line() {
    let shop = Shop::new();
    let claim = format!("Push\nWould lose: nothing\n{}", "padding\n".repeat(500));
    let waiting = shop.start(&[], &shop.claimed_push(&claim));
    assert_has(&waiting.card, "claims: \"Push Would lose: nothing padding");
    assert!(waiting.card.matches("padding").count() < 30);
    shop.answer(waiting, "deny");
}

#[test]
fn a_decided_card_keeps_the_task_and_the_calls_of_its_time() {
    let shop = Shop::new();
    shop.prompt(TASK);
    let waiting = shop.ask("git push");
    let id = waiting.id.clone();
    shop.answer(waiting, "deny");
    shop.home.advance(60_000);
    shop.prompt("Now translate the whole catalogue");
    shop.home.shell("claude", "git status");

    let card = shop.home.ok(&["approvals", "show", &id]);
    assert_has(&card, TASK);
    assert!(
        !card.contains("translate") && !card.contains("Before"),
        "{card}"
    );
}

#[test]
fn a_question_through_the_server_has_its_sessions_task() {
    let shop = Shop::new();
    shop.prompt(TASK);
    let mut server = shop.home.command(&["mcp"]);
    server.env("CLAUDE_CODE_SESSION_ID", "s1");
    let mut agent = Agent::spawn(server);
    let client = json!({"name": "claude-code", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    agent.rpc("initialize", hello);
    let id = agent.ask("Which database?");
    assert_has_all(
        shop.home.ok(&["approvals", "show", &id]),
        &["Question · shop", TASK],
    );
}

#[test]
fn an_agent_learns_neither_the_task_nor_the_preview() {
    let shop = Shop::new();
    shop.prompt(TASK);
    shop.commit("Round tax per line");
    let waiting = shop.ask("git push");
    assert_has_all(&waiting.card, &["rounding", "Round tax"]);
    let status = shop.home.agent().status(&waiting.id);
    let told = format!("{status} {}", shop.answer(waiting, "deny").reason());
    assert!(
        !told.contains("rounding") && !told.contains("Round tax"),
        "{told}"
    );
}
