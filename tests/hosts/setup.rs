//! `mudpuppy setup`, on hosts' settings in a scratch HOME.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::hook::{HOSTS, Hook, PLUGIN_HOSTS, Reading};
use crate::support::{Agent, CommandOutput, Home, PROGRAM, assert_has, text};

impl Home {
    /// Writes a file in the user's folder, beside the home.
    pub fn put_outside(&self, relative: &str, content: &str) {
        let path = self.outside(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Reads a file in the user's folder, beside the home.
    pub fn read_outside(&self, relative: &str) -> String {
        fs::read_to_string(self.outside(relative)).unwrap()
    }

    fn json_outside(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read_outside(relative)).unwrap()
    }
}

/// Where setup has to put a host's gating hook, and what that has to hold besides its command.
struct ExpectedHook {
    host: &'static str,
    file: &'static str,
    pointer: &'static str,
    fields: Value,
}

fn expected_hooks() -> [ExpectedHook; HOSTS.len()] {
    [
        ExpectedHook {
            host: "claude",
            file: ".claude/settings.json",
            pointer: "/hooks/PreToolUse/0/hooks/0",
            fields: json!({"type": "command", "timeout": 600, "onFailure": "block"}),
        },
        ExpectedHook {
            host: "codex",
            file: ".codex/hooks.json",
            pointer: "/hooks/PreToolUse/0/hooks/0",
            fields: json!({"type": "command", "timeout": 600, "onFailure": "block"}),
        },
        ExpectedHook {
            host: "gemini",
            file: ".gemini/settings.json",
            pointer: "/hooks/BeforeTool/0/hooks/0",
            fields: json!({"type": "command", "timeout": 600_000}),
        },
        ExpectedHook {
            host: "cursor",
            file: ".cursor/hooks.json",
            pointer: "/hooks/preToolUse/0",
            fields: json!({"timeout": 600, "failClosed": true}),
        },
    ]
}

fn without_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn the_hook_that_is_written_for_each_host_gates_a_call_without_any_environment() {
    let home = Home::gated();
    let read_secrets = format!("cat {}", home.path("secrets.env").display());
    for expected in expected_hooks() {
        let host = expected.host;
        home.ok(&["setup", host, "--yes"]);
        let skill = home.read_outside(&format!(".{host}/skills/mudpuppy/SKILL.md"));
        assert_has(skill, "soul_propose_update");

        let settings = home.json_outside(expected.file);
        let mut hook = settings.pointer(expected.pointer).unwrap().clone();
        let command = hook.as_object_mut().unwrap().remove("command").unwrap();
        assert_eq!(hook, expected.fields, "{host}");

        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", &text(&command)])
            .env_clear()
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let payload = home.shell_payload(host, &read_secrets).to_string();
        let reading = Hook::start(shell, host, "", payload.as_bytes()).reading();
        assert!(matches!(reading, Reading::Blocked(_)), "{host}");
    }
    // The calls were judged by this home, and each setup after the first found the starter rule.
    assert_eq!(home.audit_entries_of("tool_call").len(), HOSTS.len());
    assert_eq!(home.json(&["policy", "list"]).as_array().unwrap().len(), 1);

    let codex_config = home.read_outside(".codex/config.toml");
    assert_has(codex_config, "[mcp_servers.mudpuppy]");
}

#[test]
fn the_server_that_is_written_finds_its_home_without_any_environment() {
    let home = Home::new();
    home.ok(&["setup", "claude", "--yes"]);
    let server = &home.json_outside(".claude.json")["mcpServers"]["mudpuppy"];
    let mut command = Command::new(text(&server["command"]));
    command
        .args(server["args"].as_array().unwrap().iter().map(text))
        .env_clear()
        .stdout(Stdio::piped());
    let mut agent = Agent::spawn(command);
    agent.initialize();
    let id = agent.ask("Is this the right home?");
    assert_eq!(home.request(&id)["type"], "question");
}

#[test]
fn cursors_server_is_told_the_workspace() {
    let home = Home::new();
    home.ok(&["setup", "cursor", "--yes"]);
    let server = &home.json_outside(".cursor/mcp.json")["mcpServers"]["mudpuppy"];
    let agent_in = |folder: &str| {
        let workspace = home.outside(folder);
        fs::create_dir_all(&workspace).unwrap();
        let mut command = home.command(&[]);
        for word in server["args"].as_array().unwrap() {
            command.arg(text(word).replace("${workspaceFolder}", workspace.to_str().unwrap()));
        }
        let mut agent = Agent::spawn(command);
        agent.initialize();
        agent
    };
    let fact = json!({"content": "The oven takes an hour to heat.", "scope": "project"});
    agent_in("bakery").call("memory_add", fact);
    let search = |folder| agent_in(folder).call("memory_search", json!({"query": "oven"}));
    assert_has(search("bakery"), "an hour");
    assert!(!search("garage").to_string().contains("an hour"));
}

#[test]
fn the_doctor_finds_nothing_wrong_with_what_setup_wrote() {
    let home = Home::new();
    for host in HOSTS {
        home.ok(&["setup", host, "--yes"]);
    }
    let findings: Vec<Value> =
        serde_json::from_str(&home.run(&["doctor", "--json"]).stdout).unwrap();
    for finding in findings {
        let check = text(&finding["check"]);
        // Only its user can tell Codex to trust the hooks.
        let is_about_trust = text(&finding["message"]).contains("[hooks.state]");
        assert!(
            is_about_trust || !["hooks", "server", "skill"].contains(&&*check),
            "{finding}"
        );
    }
}

/// The policy has its own list of the files that it guards, and a new host has to be added to it.
#[test]
fn an_agent_cannot_edit_the_files_that_setup_wrote_without_approval() {
    let home = Home::gated();
    // A host that the program has and this test lacks would go unchecked.
    let refusal = home.run(&["setup", "no-such-host"]).stderr;
    let hosts = [&HOSTS[..], &PLUGIN_HOSTS].concat();
    assert_has(refusal, &format!("values: {}, daemon]", hosts.join(", ")));
    for host in hosts {
        let mut setup = home.command(&["setup", host, "--project", "--yes", "--json"]);
        let output = setup.current_dir(home.outside("shop")).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        for file in report["changed"].as_array().unwrap() {
            let input = json!({"file_path": file, "content": ""});
            let hook = home.hook("claude", &home.tool_payload("claude", "Write", input));
            assert_eq!(hook.reading(), Reading::Asks, "{file}");
        }
    }
}

#[test]
fn the_rest_of_a_file_stays_a_second_run_changes_nothing_and_remove_restores_it() {
    let settings = "\u{FEFF}{\r\n  // Mine\r\n  \"theme\": \"dark\",\r\n  \"hooks\": {\r\n    \
        \"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}]\r\n  \
        }\r\n}\r\n";
    let servers =
        "{\n  \"mcpServers\": {\n    \"other\": {\"command\": \"x\"} /* keep */\n  }\n}\n";
    let toml = "# Mine\nmodel = \"m\"\n\n[mcp_servers.other]\ncommand = \"x\" # keep\n";
    let originals = [
        (".claude/settings.json", settings),
        (".claude.json", servers),
        (".codex/hooks.json", settings),
        (".codex/config.toml", toml),
        (".gemini/settings.json", settings),
        (".cursor/mcp.json", servers),
    ];
    let home = Home::gated();
    for (file, content) in originals {
        home.put_outside(file, content);
    }

    for host in HOSTS {
        let report = home.json(&["setup", host, "--yes"]);
        let backup = fs::read_to_string(text(&report["backups"][0])).unwrap();
        let is_an_original = originals.iter().any(|(_, content)| *content == backup);
        assert!(is_an_original, "{host}: {backup}");
        let second_run = home.ok(&["setup", host, "--yes"]);
        assert_has(second_run, "Nothing needs to change");
    }
    assert_has(
        home.run(&["doctor"]).stdout,
        "settings.json has comments or stray commas, so claude",
    );
    let written = home.read_outside(".claude/settings.json");
    assert_has(&written, "// Mine\r\n");
    assert_has(&written, "say done");
    let has_bare_newline = written.replace("\r\n", "").contains('\n');
    assert!(!has_bare_newline);

    for host in HOSTS {
        home.ok(&["setup", host, "--remove", "--yes"]);
    }
    for (file, content) in originals {
        let restored = without_whitespace(&home.read_outside(file));
        assert_eq!(restored, without_whitespace(content), "{file}");
    }
    assert!(!home.outside(".claude/skills/mudpuppy").exists());
}

#[test]
fn hooks_that_the_first_release_quoted_differently_are_up_to_date_and_can_be_removed() {
    let user = Home::uninitialised();
    let home = user.outside("josé").display().to_string();
    user.ok(&["--home", &home, "init", "--presence", "off"]);
    for ExpectedHook { host, file, .. } in expected_hooks() {
        let setup = ["--home", &home, "setup", host, "--yes"];
        user.ok(&setup);
        // The first release left a path with such letters unquoted.
        let written = user.read_outside(file);
        let as_released = written.replace(&format!("'{home}'"), &home);
        assert_ne!(as_released, written);
        user.put_outside(file, &as_released);

        assert_has(user.ok(&setup), "Nothing needs to change");
        user.ok(&[&setup[..], &["--remove"]].concat());
        assert!(!user.outside(file).exists(), "{host}");
    }
}

#[test]
fn a_file_that_cannot_be_parsed_stops_everything() {
    for (host, file, content, problem) in [
        ("claude", ".claude.json", r#"{"a": }"#, "line 1"),
        (
            "claude",
            ".claude/settings.json",
            r#"{"hooks": []}"#,
            "`hooks` is not an object",
        ),
        ("gemini", ".gemini/settings.json", "[]", "JSON object"),
        ("gemini", ".gemini/settings.json", r#"{"a": NaN}"#, "line 1"),
        (
            "cursor",
            ".cursor/hooks.json",
            r#"{"hooks": {}, "hooks": {}}"#,
            "there twice",
        ),
        ("codex", ".codex/config.toml", "model = \n", "line 1"),
    ] {
        let home = Home::new();
        home.put_outside(file, content);
        let message = home.fails(&["setup", host, "--yes"]);
        assert_has(&message, file);
        assert_has(&message, problem);
        assert_eq!(home.read_outside(file), content);
        assert!(!home.outside(&format!(".{host}/skills")).exists());
    }
}

#[test]
fn setup_needs_the_owner_shows_the_diff_and_asks() {
    let home = Home::with(b"# Soul\n", "terminal");
    assert_eq!(home.run(&["setup", "claude", "--yes"]).code, Some(3));

    let mut declined = home.on_terminal(&["setup", "cursor"], (200, 200), &[]);
    declined.wait_for("Use balanced?");
    declined.send("n\r");
    let screen = declined.wait_for("Make these changes?");
    assert_has(screen, "+  \"mcpServers\": {");
    declined.send("\r");
    assert_eq!(declined.exit_code(), Some(1));
    assert!(!home.outside(".cursor").exists());

    let mut accepted = home.on_terminal(&["setup", "cursor"], (200, 200), &[]);
    for (question, answer) in [
        ("Use balanced?", "n\r"),
        ("Make these changes?", "y\r"),
        ("inside their project", "n\r"),
        ("Fetch the model", "n\r"),
    ] {
        accepted.wait_for(question);
        accepted.send(answer);
    }
    accepted.wait_for("turn the mudpuppy server on");
    assert_eq!(accepted.exit_code(), Some(0));
    assert_eq!(home.json(&["policy", "list"]), json!([]));
}

#[test]
fn print_writes_nothing_and_project_stays_in_the_project() {
    let home = Home::gated();
    assert_has(home.ok(&["setup", "claude", "--print"]), "PreToolUse");
    let status = home
        .command(&["setup", "claude", "--project", "--yes"])
        .current_dir(home.outside("shop/src"))
        .status();
    assert!(status.unwrap().success());
    assert!(!home.outside(".claude").exists());
    let servers = &home.json_outside("shop/.mcp.json")["mcpServers"];
    assert_eq!(servers["mudpuppy"]["command"], PROGRAM);
}

#[test]
fn remove_deletes_the_files_that_setup_made_and_no_others() {
    let home = Home::gated();
    let users_own = [".claude.json", ".codex/config.toml"];
    for file in users_own {
        home.put_outside(file, "");
    }
    let linked = home.outside(".gemini/settings.json");
    fs::create_dir(home.outside(".gemini")).unwrap();
    symlink(home.outside("linked.json"), &linked).unwrap();
    for host in HOSTS {
        home.ok(&["setup", host, "--yes"]);
    }
    // The second run makes a backup, which does not make the file the user's.
    home.set("gate.timeout", json!("20m"));
    assert_ne!(
        home.json(&["setup", "claude", "--yes"])["backups"],
        json!([])
    );
    let servers = home.read_outside(".cursor/mcp.json");
    home.put_outside(".cursor/mcp.json", &format!("// Mine\n{servers}"));

    for host in HOSTS {
        home.ok(&["setup", host, "--remove", "--yes"]);
    }
    for file in [".claude/settings.json", ".cursor/hooks.json"] {
        assert!(!home.outside(file).exists(), "{file}");
    }
    assert_eq!(home.read_outside(".claude.json").trim(), "{}");
    assert_eq!(home.read_outside(".codex/config.toml"), "");
    assert_has(home.read_outside(".cursor/mcp.json"), "// Mine");
    assert!(linked.is_symlink());

    assert!(!home.outside(".codex/hooks.json").exists());
    home.put_outside(".codex/hooks.json", "{}");
    home.ok(&["setup", "codex", "--remove", "--yes"]);
    assert_eq!(home.read_outside(".codex/hooks.json"), "{}");
}

#[test]
fn a_package_managers_link_is_installed_accepted_and_guarded() {
    let home = Home::gated();
    let link = home.outside("shop/tools/mudpuppy");
    fs::create_dir(home.outside("shop/tools")).unwrap();
    symlink(PROGRAM, &link).unwrap();
    let link_text = link.display().to_string();
    let stdout =
        |mut command: Command| String::from_utf8(command.output().unwrap().stdout).unwrap();
    let with_link_in_path = |arguments| {
        let mut command = home.command(arguments);
        command.env("PATH", home.outside("shop/tools"));
        stdout(command)
    };

    home.ok(&["setup", "claude", "--yes"]);
    assert_has(with_link_in_path(&["doctor"]), "an upgrade may remove");
    with_link_in_path(&["setup", "claude", "--yes"]);
    let relative_link = Path::new("shop/src/../tools/mudpuppy");
    let mut shell = home.command_of(
        Path::new("/bin/sh"),
        &["-c", "$0 setup daemon --yes --json"],
    );
    shell.arg(relative_link);
    let service: Value = serde_json::from_str(&stdout(shell)).unwrap();
    for file in [
        &text(&service["changed"][0]),
        ".claude/settings.json",
        ".claude.json",
    ] {
        assert_has(home.read_outside(file), &link_text);
    }

    for report in [with_link_in_path(&["doctor"]), home.ok(&["doctor"])] {
        assert!(
            !report.contains("hooks:") && !report.contains("server:"),
            "{report}"
        );
    }
    for command in [
        format!("ln -sf /bin/true {link_text}"),
        format!("rm {link_text}"),
        format!("cp /bin/true {PROGRAM}"),
    ] {
        let ruling = home.ok(&["policy", "check", "--", &command]);
        assert_has(ruling, "is the mudpuppy program");
    }
}

/// Runs `setup daemon --remove` with a fake service manager, which is this shell script.
fn remove_daemon(home: &Home, script: &str) -> CommandOutput {
    for name in ["fakes/systemctl", "fakes/launchctl"] {
        home.put_outside(name, &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(home.outside(name), fs::Permissions::from_mode(0o700)).unwrap();
    }
    let mut command = home.command(&["setup", "daemon", "--remove", "--yes"]);
    command.env("PATH", home.outside("fakes"));
    command.output().unwrap().into()
}

#[test]
fn the_daemon_gets_a_service_file_and_is_stopped_before_that_is_removed() {
    let home = Home::new();
    let report = home.json(&["setup", "daemon", "--yes"]);
    let file = text(&report["changed"][0]);
    let service = fs::read_to_string(&file).unwrap();
    for word in [PROGRAM, "daemon", "--home"] {
        assert_has(&service, word);
    }

    let removal = remove_daemon(&home, &format!("test -f {file} && echo \"$@\" > asked"));
    assert_eq!(removal.code, Some(0), "{}", removal.stderr);
    assert!(!fs::exists(file).unwrap());
    let asked = home.read_outside("asked");
    if cfg!(target_os = "linux") {
        assert_eq!(asked, "--user disable --now mudpuppy\n");
        assert_has(&report["toDo"], "loginctl enable-linger");
    }
}

#[test]
fn the_service_file_stays_for_as_long_as_a_daemon_that_cannot_be_stopped_runs() {
    let home = Home::new();
    let file = text(&home.json(&["setup", "daemon", "--yes"])["changed"][0]);
    let failing = "echo no bus >&2; exit 1";
    let daemon = home.daemon();
    let refusal = remove_daemon(&home, failing);
    assert_eq!(refusal.code, Some(1));
    assert_has(refusal.stderr, "no bus");
    assert!(fs::exists(&file).unwrap());

    drop(daemon);
    assert_has(remove_daemon(&home, failing).stdout, "no bus");
    assert!(!fs::exists(file).unwrap());
}

#[test]
fn completions_and_the_man_page_name_the_commands() {
    let home = Home::uninitialised();
    for shell in ["bash", "zsh", "fish"] {
        assert_has(home.ok(&["completions", shell]), "heartbeat");
    }
    assert_has(home.ok(&["man"]), "heartbeat");
    assert!(!home.path("").exists());
}
