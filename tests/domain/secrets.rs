//! Plants a marked secret in each form through each door, and then searches for it.
//!
//! `bot/secrets.rs` and `gate/classifier/secrets.rs` do the same with their fakes.

use std::fs;

use serde_json::{Value, json};

use crate::domain::heartbeat::agent::with_agent;
use crate::support::hook::Reading;
use crate::support::{Home, assert_has, assert_has_all, eventually, text};

pub const SECRET: &str = "Zq7Lm2Xv9Kd4";
const COMMANDS: &str = include_str!("../fixtures/secrets/commands.txt");
const TEXTS: &str = include_str!("../fixtures/secrets/texts.txt");

fn planted(fixture: &str) -> Vec<String> {
    let lines = fixture.lines().filter(|line| !line.starts_with('#'));
    let with_breaks = lines.map(|line| line.replace('⏎', "\n").replace('␍', "\r"));
    with_breaks.map(|form| form.replace('§', SECRET)).collect()
}

pub fn commands() -> Vec<String> {
    planted(COMMANDS)
}

pub fn all_forms() -> Vec<String> {
    [planted(COMMANDS), planted(TEXTS)].concat()
}

/// A cut may leave only the start, and the word index has it in lower case.
fn traces() -> [String; 3] {
    [
        SECRET[..5].to_owned(),
        SECRET[5..].to_owned(),
        SECRET[..5].to_lowercase(),
    ]
}

#[track_caller]
pub fn assert_clean(place: &str, found: impl ToString) {
    let found = found.to_string();
    for line in found.lines() {
        let has_trace = traces().iter().any(|trace| line.contains(trace));
        assert!(!has_trace, "the secret is in {place}: {line}");
    }
}

impl Home {
    /// Searches the home, a backup, the home restored from it, and what the commands print.
    #[track_caller]
    pub fn assert_secret_is_nowhere(&self) {
        self.assert_no_file_holds_secret();
        for command in [
            &["audit", "tail", "-n", "5000"][..],
            &["audit", "tail", "-n", "5000", "--json"],
            &["approvals", "list", "--all", "--json"],
            &["sessions", "list", "--all", "--json"],
            &["policy", "list"],
            &["memory", "export"],
            &["heartbeat", "status", "--json"],
            &["status"],
        ] {
            assert_clean(&command.join(" "), self.ok(command));
        }

        // The archive may be compressed, so its files are searched after a restore.
        let archive = self.outside("backup.tar").display().to_string();
        self.ok(&["backup", &archive]);
        assert_clean(
            "the backup",
            String::from_utf8_lossy(&fs::read(&archive).unwrap()),
        );
        let restored = Self::new();
        restored.ok(&["restore", &archive, "--yes"]);
        restored.assert_no_file_holds_secret();
    }

    #[track_caller]
    fn assert_no_file_holds_secret(&self) {
        for trace in traces() {
            let mut holders = self.files_holding(&trace);
            holders.retain(|name| name != "secrets.env");
            assert_eq!(holders, [""; 0], "{trace}");
        }
    }

    /// Gets the call a card, approves it, and returns the card as it is printed.
    #[track_caller]
    fn approve_unseen_secret(&self, host: &'static str, payload: &Value, flags: &[&str]) -> String {
        let mut hook = self.hook(host, payload);
        let id = eventually(
            || format!("a card for {payload}"),
            || {
                assert!(
                    hook.child.try_wait().unwrap().is_none(),
                    "no card for {payload}"
                );
                Some(text(&self.pending("tool_call").first()?["id"]))
            },
        );
        let card = self.ok(&["approvals", "show", &id]);
        assert_clean("a card", &card);
        assert_clean("show --json", self.request(&id));
        self.ok(&[&["approvals", "approve", &id], flags].concat());

        // The host gets no other input, so it runs its own copy of the call.
        let reply = hook.reply();
        assert_clean("the hook's reply", &reply);
        let reply = reply.to_string();
        assert!(
            !reply.contains("deny") && !reply.contains("updatedInput"),
            "{reply}"
        );
        card
    }

    fn approve_command(&self, command: &str, flags: &[&str]) -> String {
        let mut payload = self.shell_payload("claude", command);
        payload["tool_use_id"] = Value::Null;
        self.approve_unseen_secret("claude", &payload, flags)
    }
}

#[test]
fn a_command_with_a_secret_is_approved_and_the_secret_is_kept_nowhere() {
    let home = Home::waiting_gate();
    home.set("notify.burstGap", json!(50));
    home.set("notify.command", json!(["sh", "-c", "cat >> notices"]));
    // While another process has the database open, its write-ahead log stays.
    let _agent = home.agent();
    let _daemon = home.daemon();
    for command in commands() {
        assert_has(home.approve_command(&command, &[]), "[redacted:");
    }
    eventually(
        || "a notice with a mask".to_owned(),
        || {
            fs::read_to_string(home.path("notices"))
                .ok()
                .filter(|it| it.contains("[redacted:"))
        },
    );
    home.assert_secret_is_nowhere();
}

#[test]
fn an_edit_of_a_credential_file_shows_names_and_no_values() {
    let home = Home::waiting_gate();
    let variables = format!("shop = \"{SECRET}\"\nsize = 1\n");
    fs::write(home.outside("shop/terraform.tfvars"), &variables).unwrap();
    fs::write(
        home.outside("shop/app.yml"),
        format!("password: {SECRET}\nsize: 1\n"),
    )
    .unwrap();
    let patch = format!(
        "*** Begin Patch\n*** Update File: terraform.tfvars\n@@\n shop = \"{SECRET}\"\n\
         -size = 1\n+size = 2\n*** End Patch"
    );
    let edit = |path: &str, old: &str, new: &str| json!({"file_path": path, "old_string": old, "new_string": new});
    let write = |path: &str, content: String| json!({"file_path": path, "content": content});
    let larger = variables.replace("= 1", "= 2");
    for (host, tool, input, shown) in [
        (
            "claude",
            "Write",
            write(".env", format!("SHOP={SECRET}\n")),
            "+SHOP=[redacted:value]",
        ),
        (
            "claude",
            "Write",
            write(".envrc", format!("A={SECRET} reboot\n")),
            "] reboot",
        ),
        (
            "claude",
            "Write",
            write(".pgpass", format!("db:1:a:b:{SECRET}\n")),
            "+db:1:a:b:[",
        ),
        (
            "claude",
            "Edit",
            edit(".env", "A=b", &format!("A={SECRET}")),
            "+A=[redacted:new-value]",
        ),
        (
            "claude",
            "Edit",
            edit(".env", "hunter22", SECRET),
            "+[redacted:new-value]",
        ),
        (
            "claude",
            "Edit",
            edit("terraform.tfvars", &variables, &larger),
            "+size = 2",
        ),
        (
            "claude",
            "Edit",
            edit("app.yml", "size: 1", "size: 2"),
            " password: [redacted",
        ),
        (
            "codex",
            "apply_patch",
            json!({"command": patch}),
            " shop = \"[redacted:value]\"",
        ),
        (
            "claude",
            "mcp__db__connect",
            json!({"auth": {"password": SECRET}}),
            "[redacted",
        ),
        (
            "claude",
            "mcp__fs__write",
            json!({"path": ".env", "text": format!("A={SECRET}")}),
            "A=[",
        ),
        (
            "claude",
            "WebFetch",
            json!({"url": format!("https://a.example/?token={SECRET}")}),
            "=[",
        ),
        (
            "claude",
            "Bash",
            json!({"command": format!("mysql -p{SECRET}"), "description": format!("Try {SECRET}")}),
            "Try [redacted",
        ),
    ] {
        let mut payload = home.tool_payload(host, tool, input);
        payload["tool_use_id"] = Value::Null;
        assert_has(home.approve_unseen_secret(host, &payload, &[]), shown);
    }
    home.assert_secret_is_nowhere();
}

#[test]
fn a_secret_is_masked_before_any_text_is_cut() {
    let home = Home::waiting_gate();
    home.write("secrets.env", format!("SHOP={SECRET}\n"));
    let across = |limit: usize, start: &str| {
        format!("{start}{}{SECRET}", "a".repeat(limit - start.len() - 6))
    };
    fs::write(home.outside("shop/go.sh"), across(80, "git push ")).unwrap();
    for command in [
        format!("{} ; if (", across(200, "echo ")),
        format!("{}\u{200B}", across(200, "echo ")),
        format!("rm {}", across(80, "")),
        across(60, ""),
        "sh go.sh".to_owned(),
    ] {
        home.approve_command(&command, &[]);
    }
    let call = json!({"name": across(64, ""), "arguments": {}});
    assert_clean("an error", home.agent().rpc("tools/call", call));
    home.assert_secret_is_nowhere();
}

#[test]
fn always_stores_no_secret_and_calls_that_differ_in_one_stay_apart() {
    let home = Home::waiting_gate();
    home.approve_command(&format!("shop deploy --token {SECRET}"), &["--always"]);
    assert_eq!(
        home.shell("claude", "shop deploy --token other22"),
        Reading::Allowed
    );

    let hooks = [SECRET, "other22"].map(|secret| {
        let command = format!("echo {secret} | docker login --password-stdin");
        home.hook("claude", &home.shell_payload("claude", &command))
    });
    let cards = eventually(
        || "two cards".to_owned(),
        || Some(home.pending("tool_call")).filter(|cards| cards.len() == 2),
    );
    home.ok(&["approvals", "approve", &text(&cards[0]["id"])]);
    home.ok(&["approvals", "deny", &text(&cards[1]["id"])]);
    let runs = hooks.map(|hook| hook.reading().runs());
    assert_ne!(runs[0], runs[1]);
    home.assert_secret_is_nowhere();
}

#[test]
fn a_command_whose_mask_would_hide_a_path_gets_no_card() {
    let home = Home::gated();
    home.set("gate", json!({"unattended": "wait", "timeout": "1s"}));
    let mut payload = home.shell_payload("claude", "rm -r -- --token src");
    payload["tool_use_id"] = Value::Null;
    let mut hook = home.hook("claude", &payload);
    eventually(
        || "the hook to end".to_owned(),
        || {
            assert!(home.pending("tool_call").is_empty());
            hook.child.try_wait().unwrap()
        },
    );
    assert_has(hook.reading().reason(), "stands where a password would");
}

#[test]
fn a_value_that_is_run_stays_on_the_printed_card() {
    let home = Home::waiting_gate();
    let card = home.approve_command("TOKEN=reboot\nls\n$TOKEN", &[]);
    assert_has(card, "Runs: TOKEN=reboot");
}

#[test]
fn no_secret_gets_in_through_a_prompt_a_tool_or_an_import() {
    let home = Home::gated();
    let mut agent = home.agent();
    let mut memories = Vec::new();
    for form in all_forms() {
        let prompt =
            json!({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": form});
        home.hook("claude", &prompt).reply();
        let fields = json!({"content": form, "context": form});
        assert_clean("memory_add", agent.call("memory_add", fields));
        memories.push(format!(
            "- Imported: a note\n  {}\n",
            form.replace('\n', "\n  ")
        ));

        let proposal =
            json!({"file": "soul", "reason": "Why", "newContent": format!("# Soul\n{form}\n")});
        let refusal = agent.refused("soul_propose_update", proposal);
        assert_has(&refusal, "adds a credential");
        assert_clean("a refusal", refusal);
    }
    agent.call(
        "memory_journal",
        json!({"summary": commands()[..5].join("\n")}),
    );
    let question = agent.ask(&format!("May I use PGPASSWORD={SECRET}?"));
    home.ok(&[
        "approvals",
        "deny",
        &question,
        "--reason",
        &format!("Use mysql -p{SECRET}"),
    ]);
    // An import moves a name into the subject, away from its value.
    memories.push(format!(
        "\n## Shop\n\n- **Password:** {SECRET}\n\n## API key\n\n- {SECRET}\n"
    ));
    fs::write(home.outside("MEMORY.md"), memories.concat()).unwrap();
    assert_clean("import", home.ok(&["memory", "import", "MEMORY.md"]));

    assert_has_all(
        home.ok(&["memory", "export"]),
        &["PGPASSWORD=[redacted", "Imported: "],
    );
    home.assert_secret_is_nowhere();
}

#[test]
fn no_secret_gets_in_through_the_output_of_a_heartbeat() {
    for (script, shown) in [
        ("cat \"$HOME/output\"", "PGPASSWORD=[redacted"),
        ("cat \"$HOME/output\" >&2; exit 1", "PGPASSWORD=[redacted"),
        ("cat \"$HOME/long\" >&2; exit 1", "ended with"),
    ] {
        let home = with_agent("## Garden\n- [ ] Water the seedlings\n", script);
        fs::write(home.outside("output"), all_forms().join("\n")).unwrap();
        // Wherever this is cut, it is in the middle of a stored secret.
        let stored = "Zq7Lm".repeat(20);
        home.write("secrets.env", format!("SHOP={stored}\n"));
        fs::write(
            home.outside("long"),
            format!("failed {}", stored.repeat(50)),
        )
        .unwrap();
        let report = home.beat();
        assert_has(&report, shown);
        assert_clean("the beat's report", report);
        home.assert_secret_is_nowhere();
    }
}

#[test]
fn talk_about_secrets_is_not_refused_and_a_masked_memory_is_still_a_duplicate() {
    let task = "Check that the API token is valid. Password: ask Ada. Use `--token $TOKEN`";
    let home = with_agent(&format!("## Keys\n- [ ] {task}\n"), "echo Checked");
    assert_has(home.beat(), "Checked");

    let mut agent = home.agent();
    let proposal =
        json!({"file": "soul", "reason": "Why", "newContent": format!("# Soul\n{task}\n")});
    agent.queue("soul_propose_update", proposal);
    let command = json!([
        "agent",
        "--api-key",
        "$KEY",
        "--max-tokens",
        "4096",
        "-p",
        "hello"
    ]);
    agent.queue(
        "config_set",
        json!({"path": "heartbeat.agentCommand", "value": command}),
    );

    // An earlier release has stored the text as it was given.
    let fact = json!({"content": "The shop runs with PGPASSWORD=hunter22"});
    let id = agent.call("memory_add", fact.clone())["id"].clone();
    home.sql("UPDATE memories SET content = 'The shop runs with PGPASSWORD=hunter22'");
    assert_eq!(agent.call("memory_add", fact)["id"], id);
    let found = agent.call("memory_search", json!({"query": "shop"}));
    assert_has(found, "PGPASSWORD=[redacted");
}
