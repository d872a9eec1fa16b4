//! `mudpuppy setup`, on hosts' settings in a scratch HOME.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::hook::{HOSTS, Hook};
use crate::support::{Agent, Home, PROGRAM, assert_has, text};

impl Home {
    pub fn put_outside(&self, relative: &str, content: &str) {
        fs::create_dir_all(self.outside(relative).parent().unwrap()).unwrap();
        fs::write(self.outside(relative), content).unwrap();
    }

    pub fn read_outside(&self, relative: &str) -> String {
        fs::read_to_string(self.outside(relative)).unwrap()
    }

    fn json_outside(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read_outside(relative)).unwrap()
    }
}

#[test]
fn what_is_written_for_each_host_gates_a_call_without_any_environment() {
    let home = Home::gated();
    for (host, file, pointer, fail_closed, timeout) in [
        (
            "claude",
            ".claude/settings.json",
            "/hooks/PreToolUse/0/hooks/0",
            Some(("onFailure", json!("block"))),
            600,
        ),
        (
            "codex",
            ".codex/hooks.json",
            "/hooks/PreToolUse/0/hooks/0",
            Some(("onFailure", json!("block"))),
            600,
        ),
        (
            "gemini",
            ".gemini/settings.json",
            "/hooks/BeforeTool/0/hooks/0",
            None,
            600_000,
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            "/hooks/preToolUse/0",
            Some(("failClosed", json!(true))),
            600,
        ),
    ] {
        home.ok(&["setup", host, "--yes"]);
        let hook = home.json_outside(file).pointer(pointer).unwrap().clone();
        assert_eq!(hook["timeout"], timeout, "{host}");
        fail_closed
            .into_iter()
            .for_each(|(key, value)| assert_eq!(hook[key], value, "{host}"));
        assert_has(
            home.read_outside(&format!(".{host}/skills/mudpuppy/SKILL.md")),
            "soul_propose_update",
        );

        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", &text(&hook["command"])])
            .env_clear()
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let payload =
            home.shell_payload(host, &format!("cat {}", home.path("secrets.env").display()));
        assert_has(
            Hook::start(shell, host, "", payload.to_string().as_bytes())
                .reading()
                .reason(),
            "secrets",
        );
    }
    assert_has(
        home.read_outside(".codex/config.toml"),
        "[mcp_servers.mudpuppy]",
    );
    let server = &home.json_outside(".claude.json")["mcpServers"]["mudpuppy"];
    let mut command = Command::new(text(&server["command"]));
    command
        .args(server["args"].as_array().unwrap().iter().map(text))
        .env_clear()
        .stdout(Stdio::piped());
    let mut agent = Agent::of(command);
    agent.initialize();
    assert_eq!(
        home.request(&agent.ask("Is this the right home?"))["type"],
        "question"
    );
    assert_eq!(
        home.json(&["policy", "list"]).as_array().unwrap().len(),
        1,
        "the starter rule, once"
    );
}

#[test]
fn the_rest_of_a_file_stays_a_second_run_changes_nothing_and_remove_gives_it_back() {
    let settings = "\u{FEFF}{\r\n  // Mine\r\n  \"theme\": \"dark\",\r\n  \"hooks\": {\r\n    \"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}]\r\n  }\r\n}\r\n";
    let servers =
        "{\n  \"mcpServers\": {\n    \"other\": {\"command\": \"x\"} /* keep */\n  }\n}\n";
    let toml = "# Mine\nmodel = \"m\"\n\n[mcp_servers.other]\ncommand = \"x\" # keep\n";
    let home = Home::gated();
    let files = [
        (".claude/settings.json", settings),
        (".claude.json", servers),
        (".codex/hooks.json", settings),
        (".codex/config.toml", toml),
        (".gemini/settings.json", settings),
        (".cursor/mcp.json", servers),
    ];
    files
        .iter()
        .for_each(|(file, content)| home.put_outside(file, content));
    for host in HOSTS {
        let backups = home.json(&["setup", host, "--yes"])["backups"].clone();
        let first = fs::read_to_string(text(&backups[0])).unwrap();
        assert!(
            files.iter().any(|(_, content)| *content == first),
            "{host}: {first}"
        );
        assert_has(
            home.ok(&["setup", host, "--yes"]),
            "Nothing needs to change",
        );
    }
    assert_has(
        home.run(&["doctor"]).stdout,
        "settings.json has comments or stray commas, so claude",
    );
    let written = home.read_outside(".claude/settings.json");
    assert!(
        written.contains("// Mine\r\n")
            && written.contains("say done")
            && !written.replace("\r\n", "").contains('\n')
    );
    HOSTS
        .iter()
        .for_each(|host| _ = home.ok(&["setup", host, "--remove", "--yes"]));
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    for (file, content) in files {
        assert_eq!(
            squeezed(&home.read_outside(file)),
            squeezed(content),
            "{file}"
        );
    }
    assert!(!home.outside(".claude/skills/mudpuppy").exists());
}

#[test]
fn a_file_that_cannot_be_parsed_stops_everything() {
    for (host, file, content, words) in [
        ("claude", ".claude.json", "{\"a\": }", "line 1"),
        (
            "claude",
            ".claude/settings.json",
            "{\"hooks\": []}",
            "`hooks` is not an object",
        ),
        ("gemini", ".gemini/settings.json", "[]", "JSON object"),
        ("gemini", ".gemini/settings.json", "{\"a\": NaN}", "line 1"),
        (
            "cursor",
            ".cursor/hooks.json",
            "{\"hooks\": {}, \"hooks\": {}}",
            "there twice",
        ),
        ("codex", ".codex/config.toml", "model = \n", "line 1"),
    ] {
        let home = Home::new();
        home.put_outside(file, content);
        let message = home.fails(&["setup", host, "--yes"]);
        [file, words]
            .into_iter()
            .for_each(|part| assert_has(&message, part));
        assert_eq!(home.read_outside(file), content);
        assert!(!home.outside(&format!(".{host}/skills")).exists());
    }
}

#[test]
fn it_shows_the_diff_and_asks_and_needs_the_owner() {
    let home = Home::with(b"# Soul\n", "terminal");
    assert_eq!(home.run(&["setup", "claude", "--yes"]).code, Some(3));
    let mut declined = home.on_terminal(&["setup", "codex"], (200, 200), &[]);
    assert_has(
        declined.wait_for("Make these changes?"),
        "+[mcp_servers.mudpuppy]",
    );
    declined.send("\r");
    assert_eq!(
        (declined.exit_code(), home.outside(".codex").exists()),
        (Some(1), false)
    );

    let mut accepted = home.on_terminal(&["setup", "codex"], (200, 200), &[]);
    for (question, answer) in [
        ("Make these changes?", "y\r"),
        ("inside their project", "n\r"),
        ("Fetch the model", "n\r"),
    ] {
        accepted.wait_for(question);
        accepted.send(answer);
    }
    accepted.wait_for("open /hooks and trust");
    assert_eq!(
        (accepted.exit_code(), home.json(&["policy", "list"])),
        (Some(0), json!([]))
    );
}

#[test]
fn print_writes_nothing_and_project_stays_in_the_project() {
    let home = Home::gated();
    assert_has(home.ok(&["setup", "claude", "--print"]), "PreToolUse");
    let status = home
        .command(&["setup", "claude", "--project", "--yes"])
        .current_dir(home.outside("shop/src"))
        .status();
    assert!(status.unwrap().success() && !home.outside(".claude").exists());
    assert_eq!(
        home.json_outside("shop/.mcp.json")["mcpServers"]["mudpuppy"]["command"],
        PROGRAM
    );
}

#[test]
fn the_daemon_gets_a_service_file() {
    let home = Home::new();
    let file = text(&home.json(&["setup", "daemon", "--yes"])["changed"][0]);
    [PROGRAM, "daemon", "--home"]
        .into_iter()
        .for_each(|word| assert_has(fs::read_to_string(&file).unwrap(), word));
    home.ok(&["setup", "daemon", "--remove", "--yes"]);
    assert!(!fs::exists(file).unwrap());
}

#[test]
fn completions_and_the_man_page_name_the_commands() {
    let home = Home::unmade();
    for arguments in [
        &["completions", "bash"][..],
        &["completions", "zsh"],
        &["completions", "fish"],
        &["man"],
    ] {
        assert_has(home.ok(arguments), "heartbeat");
    }
    assert!(!home.path("").exists());
}
