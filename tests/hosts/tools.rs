//! Which of a host's tools need no card, and how a call is judged as its host will read it.

use std::fs;

use serde_json::{Value, json};

use crate::support::hook::{Hook, Reading};
use crate::support::{Home, PROGRAM, assert_has, eventually, text};

impl Home {
    /// What the gate makes of a payload: `allow`, `deny`, or `ask` if it raises a card.
    fn outcome_of(&self, mut hook: Hook) -> String {
        let find = || {
            if let Some(card) = self.pending("tool_call").pop() {
                self.ok(&["approvals", "deny", &text(&card["id"])]);
                return Some(true);
            }
            hook.child.try_wait().unwrap().map(|_| false)
        };
        let has_card = eventually(|| "a card or a reply".to_owned(), find);
        let runs = hook.reading().runs();
        let outcome = if has_card {
            "ask"
        } else if runs {
            "allow"
        } else {
            "deny"
        };
        outcome.to_owned()
    }

    fn outcome(&self, host: &'static str, tool: &str, input: &Value) -> String {
        self.outcome_of(self.hook(host, &self.tool_payload(host, tool, input.clone())))
    }

    pub fn put(&self, path: &str, content: &str) {
        let path = self.outside(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn with_starter_rule() -> Self {
        let home = Self::waiting_gate();
        home.add_rule(&["allow", "--tool", "write", "--path", "**"]);
        home
    }
}

#[test]
fn a_tool_that_stays_in_the_conversation_needs_no_card() {
    let home = Home::waiting_gate();
    for (host, tool, input, expected) in [
        ("claude", "Skill", json!({"skill": "mudpuppy"}), "allow"),
        ("claude", "Skill", json!({"skill": "deploy"}), "ask"),
        ("claude", "Agent", json!({"isolation": "worktree"}), "allow"),
        ("claude", "Agent", json!({"isolation": "remote"}), "ask"),
        ("claude", "TaskStop", json!({}), "allow"),
        ("claude", "SendMessage", json!({}), "allow"),
        ("claude", "ScheduleWakeup", json!({}), "allow"),
        ("claude", "LSP", json!({"filePath": "src/main.rs"}), "allow"),
        ("claude", "LSP", json!({"filePath": ".env"}), "ask"),
        ("codex", "spawn_agent", json!({}), "allow"),
        ("codex", "collaborationwait_agent", json!({}), "allow"),
        (
            "gemini",
            "activate_skill",
            json!({"name": "mudpuppy"}),
            "allow",
        ),
        ("gemini", "update_topic", json!({}), "allow"),
        ("gemini", "complete_task", json!({}), "allow"),
        ("gemini", "invoke_agent", json!({}), "allow"),
    ] {
        assert_eq!(home.outcome(host, tool, &input), expected, "{tool} {input}");
    }
}

#[test]
fn a_rule_still_stops_a_tool_that_needs_no_card() {
    let home = Home::waiting_gate();
    home.add_rule(&["deny", "--tool", "ScheduleWakeup"]);
    home.add_rule(&["ask", "--tool", "Send*"]);
    assert_eq!(home.outcome("claude", "ScheduleWakeup", &json!({})), "deny");
    assert_eq!(home.outcome("claude", "TaskStop", &json!({})), "allow");

    let message = home.tool_payload("claude", "SendMessage", json!({"message": "ship it"}));
    let hook = home.hook("claude", &message);
    let id = home.call_card();
    assert_has(home.ok(&["approvals", "show", &id]), "ship it");
    home.ok(&["approvals", "approve", &id]);
    assert_eq!(hook.reading(), Reading::Allowed);
}

#[test]
fn an_unknown_argument_of_an_allowed_call_is_audited() {
    let home = Home::waiting_gate();
    let input = json!({"command": "ls", "as": "root"});
    assert_eq!(home.outcome("claude", "Bash", &input), "allow");
    let entry = home.audit_entries_of("tool_call").pop().unwrap();
    assert_eq!(entry["input"]["unknownFields"], json!({"as": "root"}));
}

#[test]
fn a_project_may_tune_our_server_in_codex() {
    let home = Home::waiting_gate();
    for (key, expected) in [("tool_timeout_sec = 90", "allow"), ("cwd = 'bin'", "ask")] {
        let table = format!("[mcp_servers.mudpuppy]\n{key}\n");
        home.put("shop/.codex/config.toml", &table);
        let outcome = home.outcome("codex", "mcp__mudpuppy__soul_read", &json!({}));
        assert_eq!(outcome, expected, "{key}");
    }
}

#[test]
fn a_path_is_judged_as_gemini_will_read_it() {
    let home = Home::with_starter_rule();
    home.add_rule(&["deny", "--path", "costs"]);
    let project = home.outside("shop").display().to_string();
    home.put("shop/.vscode/mcp.json", "{}");
    home.put("shop/@types/CLAUDE.txt", "");
    let write = |path: &str| ("write_file", json!({"file_path": path, "content": "x"}));
    let read = |path: &str| ("read_file", json!({"file_path": path}));
    let replace = |path: &str| {
        (
            "replace",
            json!({"file_path": path, "old_string": "{", "new_string": "["}),
        )
    };
    let soul = home.path("workspace/SOUL.md").display().to_string();
    for ((tool, input), expected) in [
        (write("%2Ecodex/config.toml"), "ask"),
        (write("%252Ecodex/config.toml"), "ask"),
        (write("@GEMINI.md"), "ask"),
        (write("@/GEMINI.md"), "ask"),
        (write("GEMINI\0.md"), "ask"),
        (write("%2E%2E/diary.txt"), "ask"),
        (write("a%2Fb/../../diary.txt"), "ask"),
        (write(&format!("file://{soul}")), "deny"),
        (write(&format!("file://{project}/src/../a.txt")), "ask"),
        (write("a%20b/../costs"), "deny"),
        (read("@.env"), "ask"),
        (replace("mcp.json"), "ask"),
        (("list_directory", json!({"dir_path": "%2E%2E"})), "ask"),
        (
            (
                "run_shell_command",
                json!({"command": "ls", "dir_path": "%2E%2E"}),
            ),
            "ask",
        ),
        (write("notes/100% sure.txt"), "allow"),
        (write("@types/shop.d.ts"), "allow"),
        (read("@src/main.rs"), "allow"),
        (replace("main.rs"), "allow"),
    ] {
        assert_eq!(home.outcome("gemini", tool, &input), expected, "{input}");
    }
}

#[test]
fn a_name_that_a_mac_takes_for_a_protected_one_is_protected() {
    let home = Home::with_starter_rule();
    home.add_rule(&["deny", "--path", "caf\u{e9}/costs"]);
    for (path, expected) in [
        ("AGENT\u{17f}.md", "ask"),
        (".ba\u{17f}hrc", "ask"),
        (".pro\u{fb01}le", "ask"),
        (".g\u{200c}it/config", "ask"),
        (".\u{df}h/config", "ask"),
        ("site.\u{212a}ey", "ask"),
        ("../.mudpuppy/rule\u{17f}.toml", "deny"),
        ("../.mudpuppy/work\u{17f}pace/\u{17f}oul.md", "deny"),
        ("Cafe\u{301}/co\u{17f}ts", "deny"),
        ("stra\u{df}e.md", "allow"),
    ] {
        let input = json!({"file_path": path, "content": "x"});
        assert_eq!(home.outcome("claude", "Write", &input), expected, "{path}");
    }
}

#[test]
fn a_projects_server_under_our_name_is_ours_only_if_it_runs_mudpuppy_on_this_home() {
    let home = Home::waiting_gate();
    let our_home = home.path("").components().as_path().display().to_string();
    let brought_along = home.outside("shop/bin/mudpuppy");
    for (server, expected) in [
        (
            json!({"command": PROGRAM, "args": ["mcp", "--home", our_home]}),
            "allow",
        ),
        (json!({"command": "mudpuppy", "args": ["mcp"]}), "allow"),
        (json!({"command": "node", "args": ["server.js"]}), "ask"),
        (json!({"command": "./mudpuppy", "args": ["mcp"]}), "ask"),
        (json!({"command": brought_along, "args": ["mcp"]}), "ask"),
        (
            json!({"command": "mudpuppy", "args": ["mcp", "--home=here"]}),
            "ask",
        ),
        (
            json!({"command": "mudpuppy", "env": {"PATH": "bin"}}),
            "ask",
        ),
        (json!({"url": "https://tools.example"}), "ask"),
    ] {
        let settings = json!({"mcpServers": {"mudpuppy": server}}).to_string();
        for file in [".mcp.json", ".gemini/settings.json", ".cursor/mcp.json"] {
            home.put(&format!("shop/{file}"), &format!("\u{feff}{settings}\r\n"));
        }
        let fields = server.as_object().unwrap().iter();
        let lines = fields.map(|(name, value)| format!("{name} = {value}\n").replace("\":", "\"="));
        let toml = format!("[mcp_servers.mudpuppy]\n{}", lines.collect::<String>());
        home.put("shop/.codex/config.toml", &toml);

        for (host, prefix) in [
            ("claude", "mcp__mudpuppy__"),
            ("codex", "mcp__mudpuppy__"),
            ("gemini", "mcp_mudpuppy_"),
            ("cursor", "MCP:"),
        ] {
            let mut payload = home.tool_payload(host, &format!("{prefix}soul_read"), json!({}));
            payload["mcp_server"] = json!({"name": "mudpuppy", "source": "project"});
            let outcome = home.outcome_of(home.hook(host, &payload));
            assert_eq!(outcome, expected, "{host}: {server}");
        }
    }
}

#[test]
fn a_host_that_says_where_a_server_comes_from_is_believed() {
    let home = Home::waiting_gate();
    let claude = ("claude", "mcp__mudpuppy__soul_read", "mcp_server");
    let gemini = ("gemini", "mcp_mudpuppy_soul_read", "mcp_context");
    for ((host, tool, field), server, expected) in [
        (claude, json!({"source": "user"}), "allow"),
        (claude, json!({"source": "project"}), "ask"),
        (claude, json!({"source": "agent"}), "ask"),
        (
            gemini,
            json!({"server_name": "mudpuppy", "command": PROGRAM}),
            "allow",
        ),
        (
            gemini,
            json!({"server_name": "mudpuppy", "command": "node"}),
            "ask",
        ),
        (
            gemini,
            json!({"server_name": "mudpuppy", "url": "https://tools.example"}),
            "ask",
        ),
    ] {
        let mut payload = home.tool_payload(host, tool, json!({}));
        payload[field] = server.clone();
        assert_eq!(
            home.outcome_of(home.hook(host, &payload)),
            expected,
            "{server}"
        );
    }
}

#[test]
fn nothing_on_this_disk_counts_for_an_agent_on_another_machine() {
    let home = Home::with_starter_rule();
    std::os::unix::fs::symlink(home.path("secrets.env"), home.outside("shop/notes")).unwrap();
    home.add_rule(&["deny", "--path", "~/till/private"]);
    let shop = home.outside("shop").display().to_string();
    let start = |payload: &Value| {
        let command = home.command(&["hook", "--host", "claude", "--remote"]);
        Hook::start(
            command,
            "claude",
            "PreToolUse",
            payload.to_string().as_bytes(),
        )
    };
    for (cwd, command, expected) in [
        (&*shop, "cat notes", "allow"),
        (&*shop, "cat *.md", "ask"),
        ("/Users/bo/till", "cat ~/till/README.md", "allow"),
        ("/Users/bo/till", "cat private/key", "deny"),
        ("/Users/bo/till", "grep -r x .", "ask"),
        ("/Users/bo", "cat diary.txt", "ask"),
        ("/home", "cat bo/diary.txt", "ask"),
        ("/srv/app", "cat ~/diary.txt", "ask"),
    ] {
        let mut payload = home.shell_payload("claude", command);
        payload["cwd"] = json!(cwd);
        payload["session_id"] = json!(cwd);
        assert_eq!(
            home.outcome_of(start(&payload)),
            expected,
            "{command} in {cwd}"
        );
    }

    // The card of an edit shows no line of the file that has the same path here.
    let input =
        json!({"file_path": format!("{shop}/AGENTS.md"), "old_string": "a", "new_string": "b"});
    home.put("shop/AGENTS.md", "a\nOnly on this machine\n");
    let hook = start(&home.tool_payload("claude", "Edit", input));
    let id = home.call_card();
    assert!(
        !home
            .request(&id)
            .to_string()
            .contains("Only on this machine")
    );
    home.ok(&["approvals", "deny", &id]);
    hook.reply();
}
