//! Tests of the home folder, `config.json` and `secrets.env`, through the binary.

use std::os::unix::fs::PermissionsExt as _;

use serde_json::{Value, json};

use crate::support::{Home, SOUL, assert_has, text, token};

#[test]
fn the_home_is_made_on_first_use_and_is_private() {
    let home = Home::uninitialised();
    home.agent().call("soul_read", json!({"file": "identity"}));
    let mode = |path| home.path(path).metadata().unwrap().permissions().mode() & 0o777;
    for folder in ["", "data", "workspace"] {
        assert_eq!(mode(folder), 0o700, "{folder}");
    }
    for file in [
        "config.json",
        "secrets.env",
        "data/mudpuppy.db",
        "data/mudpuppy.db-wal",
        "data/audit.log",
        "workspace/HEARTBEAT.md",
    ] {
        assert_eq!(mode(file), 0o600, "{file}");
    }
}

#[test]
fn the_home_flag_overrides_the_variable_and_version_creates_no_home() {
    let home = Home::uninitialised();
    let run = |arguments: &[&str]| {
        home.command(arguments)
            .env("MUDPUPPY_HOME", "~/by-variable")
            .output()
            .unwrap()
    };
    run(&["version"]);
    run(&["status", "--home", "by-flag"]);
    assert!(home.outside("by-flag/config.json").exists());
    assert!(!home.outside("by-variable").exists());

    run(&["status"]);
    assert!(home.outside("by-variable/config.json").exists());
    assert!(!home.path("").exists(), "the default home is not created");
}

#[test]
fn init_overwrites_nothing_and_cannot_turn_presence_off_later() {
    let home = Home::with(SOUL.as_bytes(), "terminal");
    std::fs::remove_file(home.path("config.json")).unwrap();
    assert_has(
        home.run(&["init", "--presence", "off"]).stderr,
        "only for a new home",
    );
    assert_eq!(
        home.json(&["config", "get", "security.presence"]),
        "terminal"
    );
    assert_eq!(home.soul(), SOUL);
}

#[test]
fn a_syntax_error_names_its_line_and_resets_nothing() {
    let home = Home::new();
    let mut agent = home.agent();
    for (broken, problem) in [
        (
            "{\n \"security\": {\"presence\": \"off\"},\n \"telegram\": {\"enabled\": true,}\n}",
            "trailing comma at line 3",
        ),
        (
            "{\"security\": {\"presence\": \"off\"},\n \"security\": {}}",
            "duplicate key `security` at line 2",
        ),
        ("", "it is empty"),
    ] {
        home.write("config.json", broken);
        assert_has(
            home.fails(&["config", "set", "heartbeat.enabled", "true"]),
            problem,
        );
        assert_has(agent.refused("config_get", json!({})), problem);
        assert_eq!(home.read("config.json"), broken);
    }
}

#[test]
fn an_invalid_value_names_its_line_and_config_set_can_fix_it() {
    let home = Home::new();
    home.write(
        "config.json",
        "{\n\"security\": {\"presence\": \"off\"},\n\"heartbeat\": {\n\"interval\": \"soon\"}}",
    );
    assert_has(home.fails(&["status"]), "line 4: `heartbeat.interval`");
    home.ok(&["config", "set", "heartbeat.interval", "1h 30m"]);
    assert_eq!(
        home.json(&["config", "get", "heartbeat.interval"]),
        "1h 30m"
    );
}

#[test]
fn misspelt_keys_and_wrong_types_are_refused_with_advice() {
    let home = Home::new();
    let before = home.read("config.json");
    for (path, value, advice) in [
        (
            "security.audtLog",
            "false",
            "did you mean `security.auditLog`",
        ),
        ("presence", "off", "did you mean `security.presence`"),
        (
            "heartbeat",
            r#"{"enabeld": true}"#,
            "did you mean `heartbeat.enabled`",
        ),
        ("security.auditLog", "maybe", "expected a boolean"),
        ("security.presence", "sometimes", "terminal, off"),
        ("approvals.ttl.question", "-5", "not a duration"),
    ] {
        assert_has(home.fails(&["config", "set", path, value]), advice);
    }
    assert_has(
        home.fails(&["config", "get", "secruity"]),
        "did you mean `security`",
    );
    assert_eq!(home.read("config.json"), before);
    assert_has(
        home.run(&[
            "config",
            "set",
            "security.approvalRequired",
            r#"["soul_raed"]"#,
        ])
        .stderr,
        "did you mean `soul_read`",
    );
}

#[test]
fn a_write_keeps_unknown_keys_and_the_way_the_file_was_saved() {
    let home = Home::new();
    home.write(
        "config.json",
        "\u{FEFF}{\r\n\"mine\": [1],\r\n\
         \"Security\": {\"Presence\": \" OFF \", \"auditLgo\": 0}\r\n}\r\n",
    );
    assert_has(home.ok(&["status"]), "did you mean `security.auditLog`");
    home.ok(&["config", "set", "security.auditLog", "false"]);
    let saved = home.read("config.json");
    let has_bare_lf = saved.replace("\r\n", "").contains('\n');
    assert!(!has_bare_lf, "every line still ends in CRLF");
    let saved: Value = serde_json::from_str(saved.strip_prefix('\u{FEFF}').unwrap()).unwrap();
    assert_eq!(
        saved,
        json!({"mine": [1], "Security": {"Presence": " OFF ", "auditLgo": 0, "auditLog": false}})
    );
}

#[test]
fn an_agent_cannot_change_a_setting_without_approval() {
    let home = Home::new();
    let mut agent = home.agent();
    let setting = json!({"path": "heartbeat.requireApproval"});
    let id = agent.queue(
        "config_set",
        json!({"path": "heartbeat.requireApproval", "value": "false"}),
    );
    assert_eq!(agent.call("config_get", setting.clone())["value"], true);
    assert_has(
        home.ok(&["approvals", "show", &id]),
        "what the agent may do without asking",
    );
    home.ok(&["approvals", "approve", &id]);
    assert_eq!(
        agent.call("config_get", setting)["value"],
        false,
        "a running server reads the config live"
    );
    assert!(home.audited_tools().contains(&"config_set".to_owned()));
    assert_has(
        agent.refused(
            "config_set",
            json!({"path": "heartbeat.intervall", "value": 1}),
        ),
        "did you mean",
    );
}

#[test]
fn a_setting_that_changed_since_the_request_has_to_be_reviewed_again() {
    let home = Home::new();
    let id = home.agent().queue(
        "config_set",
        json!({"path": "heartbeat.maxActionsPerBeat", "value": 9}),
    );
    home.ok(&["config", "set", "heartbeat.maxActionsPerBeat", "1"]);
    assert_has(home.fails(&["approvals", "approve", &id]), "has changed");
    assert_eq!(home.request(&id)["payload"]["previous"], 1);
}

#[test]
fn a_stored_secret_reaches_no_result_config_or_log() {
    let home = Home::new();
    let mut agent = home.agent();
    home.write(
        "secrets.env",
        "\u{FEFF}# keys\r\nexport ONE = \"correct-horse\" # note\r\nTWO='battery=staple'\r\n",
    );
    let details = format!("battery=staple {}", token());
    let id = agent.queue(
        "approval_request",
        json!({"summary": "Use correct-horse?", "details": details}),
    );
    assert_has(
        agent.refused(
            "config_set",
            json!({"path": "workspace", "value": "correct-horse"}),
        ),
        "credential",
    );
    assert_has(
        home.fails(&["config", "set", "workspace", "correct-horse"]),
        "credential",
    );
    let refusal = agent.refused("soul_read", json!({"file": "correct-horse"}));
    assert!(!refusal.contains("horse"));

    home.ok(&[
        "approvals",
        "deny",
        &id,
        "--reason",
        "battery=staple is mine",
    ]);
    assert_eq!(
        text(&agent.status(&id)["reason"]),
        "[redacted:secret] is mine"
    );
    for secret in ["correct-horse", "battery=staple"] {
        assert_eq!(home.files_holding(secret), ["secrets.env"]);
    }
    assert_eq!(home.files_holding(&token()), Vec::<String>::new());
}

#[test]
fn an_existing_workspace_is_used_as_it_is() {
    let home = Home::new();
    std::fs::create_dir(home.outside("elsewhere")).unwrap();
    std::fs::write(home.outside("elsewhere/SOUL.md"), "Another soul.\n").unwrap();
    home.ok(&["config", "set", "workspace", "~/elsewhere"]);
    let soul = home.agent().call("soul_read", json!({"file": "soul"}));
    assert_eq!(soul["content"], "Another soul.\n");
    assert_eq!(soul["unreviewed"], false);
    assert_eq!(home.pending("file_drift").len(), 0);
    let files = std::fs::read_dir(home.outside("elsewhere")).unwrap();
    assert_eq!(files.count(), 1, "nothing was added to the workspace");
}

#[test]
fn a_database_from_a_newer_version_is_left_alone() {
    let home = Home::new();
    home.sql("PRAGMA user_version = 99");
    assert_has(home.fails(&["status"]), "a newer mudpuppy wrote it");
}
