//! An agent session keeps its project, and is the same one in the hook and in the MCP server.

use std::fs;

use serde_json::{Value, json};

use crate::support::hook::Reading;
use crate::support::{Agent, Home, text};

impl Home {
    /// Sends an event that has no tool, from a folder beside the home.
    fn session_event(&self, host: &'static str, event: &str, folder: &str, source: &str) {
        let payload = json!({
            "hook_event_name": event,
            "session_id": "s1",
            "cwd": self.outside(folder),
            "source": source,
        });
        self.hook(host, &payload).reply();
    }

    /// A home whose Claude Code session has started in `shop`, with a repository `diary` nearby.
    fn with_session_in_shop() -> Self {
        let home = Self::gated();
        fs::create_dir_all(home.outside("diary/.git")).unwrap();
        fs::write(home.outside("diary/notes.txt"), "Private\n").unwrap();
        home.session_event("claude", "SessionStart", "shop", "startup");
        home
    }

    fn shell_in(&self, folder: &str, command: &str) -> Reading {
        let mut payload = self.shell_payload("claude", command);
        payload["cwd"] = json!(self.outside(folder));
        self.hook("claude", &payload).reading()
    }

    /// Makes `folder` look like a worktree of `shop`, which may or may not know about it.
    fn add_worktree(&self, folder: &str, is_registered: bool) {
        let entry = self.outside("shop/.git/worktrees").join(folder);
        let dot_git = self.outside(folder).join(".git");
        fs::create_dir_all(&entry).unwrap();
        fs::create_dir_all(self.outside(folder)).unwrap();
        fs::write(&dot_git, format!("gitdir: {}\n", entry.display())).unwrap();
        if is_registered {
            fs::write(entry.join("gitdir"), format!("{}\n", dot_git.display())).unwrap();
        }
    }

    /// Starts the MCP server in `folder`, for a client with this name.
    pub fn client(&self, name: &str, folder: &str, flags: &[&str]) -> Agent {
        let mut command = self.command(&[&["mcp"], flags].concat());
        command.current_dir(self.outside(folder));
        command.env("CLAUDE_CODE_SESSION_ID", "s1");
        let mut agent = Agent::spawn(command);
        let client = json!({"name": name, "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        agent.rpc("initialize", hello);
        agent.send_line(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        agent
    }

    /// Puts a call of `memory_journal` through the hook, as a host does before it makes the call.
    fn announce(&self, host: &'static str, session: &str, folder: &str, arguments: &Value) {
        let prefix = if host == "cursor" {
            "MCP:"
        } else {
            "mcp__mudpuppy__"
        };
        let tool = format!("{prefix}memory_journal");
        let mut payload = self.tool_payload(host, &tool, arguments.clone());
        let id_field = if host == "cursor" {
            "conversation_id"
        } else {
            "session_id"
        };
        payload[id_field] = json!(session);
        payload["cwd"] = json!(self.outside(folder));
        assert!(self.hook(host, &payload).reading().runs());
    }

    /// The actor and the session of the latest call of `memory_journal`.
    fn last_caller(&self) -> String {
        let entry = self.audit_entries_of("memory_journal").pop().unwrap();
        format!("{} in {}", text(&entry["actor"]), text(&entry["session"]))
    }
}

fn journal_entry(summary: &str) -> Value {
    json!({"summary": summary})
}

#[test]
fn a_folder_that_the_model_names_only_resolves_paths() {
    let home = Home::with_session_in_shop();
    home.add_rule(&["allow", "--tool", "write", "--path", "**"]);
    home.add_rule(&["allow", "--command", "make", "--project", "shop"]);
    home.add_rule(&["allow", "--command", "just", "--project", "diary"]);
    for command in [
        "cat notes.txt",
        "ls",
        "git log",
        "grep -r x",
        "echo x > job",
        "make",
        "just",
    ] {
        assert_eq!(home.shell_in("diary", command), Reading::Asks, "{command}");
    }
    for (folder, command) in [("diary", "cat ../shop/README.md"), ("shop/src", "make")] {
        assert_eq!(
            home.shell_in(folder, command),
            Reading::Allowed,
            "{command}"
        );
    }

    for argument in ["workdir", "working_directory", "dir_path"] {
        let input = json!({"command": "cat notes.txt", argument: "../diary"});
        let hook = home.hook("claude", &home.tool_payload("claude", "Bash", input));
        assert_eq!(hook.reading(), Reading::Asks, "{argument}");
    }
}

#[test]
fn the_deny_rules_of_both_projects_hold_for_a_call_that_runs_in_the_other() {
    let home = Home::with_session_in_shop();
    home.add_rule(&["deny", "--command", "make", "--project", "shop"]);
    home.add_rule(&["deny", "--command", "just", "--project", "diary"]);
    home.add_rule(&["deny", "--path", "notes.txt"]);
    for command in ["make", "just", "cat notes.txt"] {
        assert!(
            home.shell_in("diary", command).reason().contains("rule"),
            "{command}"
        );
    }
}

#[test]
fn only_resuming_a_session_moves_its_project() {
    let home = Home::with_session_in_shop();
    for (event, source, expected) in [
        ("UserPromptSubmit", "user", Reading::Asks),
        ("SessionStart", "compact", Reading::Asks),
        ("SessionStart", "resume", Reading::Allowed),
    ] {
        home.session_event("claude", event, "diary", source);
        assert_eq!(
            home.shell_in("diary", "cat notes.txt"),
            expected,
            "{source}"
        );
    }
}

#[test]
fn the_hosts_word_on_the_project_beats_the_folder_of_a_first_call() {
    let home = Home::gated();
    fs::create_dir(home.outside("diary")).unwrap();
    let mut payload = home.shell_payload("claude", "ls");
    payload["cwd"] = json!(home.outside("diary"));
    let shop = home.outside("shop");
    let variables = [("CLAUDE_PROJECT_DIR", shop.to_str().unwrap())];
    assert_eq!(
        home.hook_with("claude", &payload, &variables).reading(),
        Reading::Asks
    );
}

#[test]
fn a_worktree_is_part_of_the_project_if_the_repository_knows_it() {
    let home = Home::with_session_in_shop();
    home.add_rule(&["allow", "--command", "make", "--project", "shop"]);
    home.add_worktree("fix", true);
    home.add_worktree("forged", false);
    for (folder, command, expected) in [
        ("fix", "cat README.md ../shop/README.md", Reading::Allowed),
        ("fix", "make", Reading::Allowed),
        ("shop", "cat ../fix/README.md", Reading::Allowed),
        ("forged", "cat README.md", Reading::Asks),
        ("forged", "make", Reading::Asks),
    ] {
        assert_eq!(
            home.shell_in(folder, command),
            expected,
            "{command} in {folder}"
        );
    }
}

#[test]
fn a_session_is_on_record_from_its_start_to_its_end() {
    let home = Home::with_session_in_shop();
    let started_at = home.now();
    home.advance(5000);
    home.session_event("claude", "SessionEnd", "diary", "");

    let database = rusqlite::Connection::open(home.path("data/mudpuppy.db")).unwrap();
    let sql = "SELECT id, host, project, started_at, ended_at FROM agent_sessions";
    let row: (String, String, String, i64, i64) =
        database.query_row(sql, [], |row| row.try_into()).unwrap();
    let shop = home.outside("shop").display().to_string();
    assert_eq!(
        row,
        (
            "claude:s1".into(),
            "claude".into(),
            shop,
            started_at,
            home.now()
        )
    );
}

#[test]
fn the_server_names_an_agent_and_its_session_as_the_hook_does() {
    let home = Home::with_session_in_shop();
    let mut agent = home.client("claude-code", "shop", &[]);
    agent.call("memory_journal", journal_entry("Opened the shop"));
    assert_eq!(home.last_caller(), "agent:claude in claude:s1");

    // After `/clear` the server lives on in a new session. An agent elsewhere makes the same call.
    let entry = journal_entry("Counted the cash");
    home.announce("claude", "s2", "shop", &entry);
    home.announce("claude", "s3", "diary", &entry);
    home.announce("codex", "s4", "shop", &entry);
    agent.call("memory_journal", entry);
    assert_eq!(home.last_caller(), "agent:claude in claude:s2");
    agent.call("memory_journal", journal_entry("Locked the door"));
    assert_eq!(home.last_caller(), "agent:claude in claude:s2");
}

#[test]
fn a_call_that_was_altered_after_the_hook_stays_in_its_session() {
    let home = Home::gated();
    let mut agent = home.client("codex-mcp-client", "shop", &[]);
    home.announce("codex", "s4", "shop", &journal_entry("Opened the shop "));
    agent.call("memory_journal", journal_entry("Opened the shop"));
    assert_eq!(home.last_caller(), "agent:codex in codex:s4");
}

#[test]
fn a_server_that_starts_in_the_home_folder_uses_the_workspaces_memories() {
    let home = Home::gated();
    let shop = home.outside("shop").display().to_string();
    let mut named = home.client("cursor-vscode", "", &["--project", &shop]);
    named.call("memory_journal", journal_entry("Opened the shop"));

    let mut unnamed = home.client("cursor-vscode", "", &["--project", "${workspaceFolder}"]);
    let entry = journal_entry("Counted the cash");
    home.announce("cursor", "c1", "shop", &entry);
    unnamed.call("memory_journal", entry);

    let digest_in =
        |folder| text(&home.agent_in(folder).call("memory_digest", json!({}))["digest"]);
    for summary in ["Opened the shop", "Counted the cash"] {
        assert!(digest_in("shop").contains(summary), "{summary}");
        assert!(!digest_in("").contains(summary), "{summary}");
    }
}
