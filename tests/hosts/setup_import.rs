//! How `mudpuppy setup` imports a host's allow-list.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, assert_has, assert_has_all, text, token};

const IMPORT: [&str; 4] = ["--yes", "--profile", "balanced", "--import-allow-list"];
const GEMINI_POLICY: &str = ".gemini/policies/mine.toml";
const OPENCODE: &str = ".config/opencode/opencode.json";

/// Imports, and returns each new rule as `TOOL: COMMAND` and each skipped entry with its reason.
fn import(home: &Home, host: &str, more_flags: &[&str]) -> (Vec<String>, String) {
    fs::create_dir_all(home.outside("shop")).unwrap();
    let arguments = [&["setup", host, "--json"], &IMPORT[..], more_flags].concat();
    let output = home
        .command(&arguments)
        .current_dir(home.outside("shop"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let list = |name: &str| report["imported"][name].as_array().unwrap().clone();

    let describe = |rule: &Value| {
        assert_eq!(
            (&rule["decision"], &rule["effect"]),
            (&json!("allow"), &json!("unknown"))
        );
        assert_has(&rule["reason"], "imported from /");
        let words: Vec<_> = rule["command"]
            .as_array()
            .into_iter()
            .flatten()
            .map(text)
            .collect();
        let end = if rule["exact"] == true { " alone" } else { "" };
        format!("{}: {}{end}", text(&rule["tool"]), words.join(" "))
    };
    let explain = |it: &Value| format!("{} → {}\n", text(&it["entry"]), text(&it["reason"]));
    (
        list("rules").iter().map(describe).collect(),
        list("skipped").iter().map(explain).collect(),
    )
}

fn policy(decision: &str, priority: u32, conditions: &str) -> String {
    format!("[[rule]]\ndecision = \"{decision}\"\npriority = {priority}\n{conditions}\n\n")
}

#[test]
fn geminis_priorities_decide() {
    let home = Home::new();
    let policies = [
        policy(
            "allow",
            100,
            "commandPrefix = [\"till count\", \"ledger\", \"scale\", \"oven\"]",
        ),
        policy("deny", 200, "commandPrefix = \"ledger burn\""),
        policy("ask_user", 50, "commandPrefix = \"till\""),
        policy("ask_user", 100, "commandRegex = \"scale (tare|reset)\""),
        policy("deny", 900, "commandPrefix = \"ove\""),
        policy("deny", 900, "toolName = \"*\"\nmodes = [\"plan\"]"),
        policy("allow", 100, "commandRegex = \"bake .*\""),
        policy(
            "allow",
            100,
            "commandPrefix = \"mixer\"\nmodes = [\"yolo\"]",
        ),
        policy(
            "allow",
            100,
            "commandPrefix = \"slicer\"\nsubagent = \"helper\"",
        ),
        policy("allow", 100, "toolName = \"run_shell_command\""),
        policy("allow", 100, "mcpName = \"jira\"\ntoolName = \"search\""),
        policy("allow", 100, "mcpName = \"wiki\""),
        policy("allow", 100, "mcpName = \"*\""),
    ];
    let text = format!("\u{feff}# Mine\n{}", policies.concat()).replace('\n', "\r\n");
    home.put_outside(GEMINI_POLICY, &text);
    let (rules, skipped) = import(&home, "gemini", &[]);
    let expected = [
        "run_shell_command: till count",
        "run_shell_command: oven",
        "mcp_jira_search: ",
        "mcp_wiki_*: ",
    ];
    assert_eq!(rules, expected);
    let reasons = [
        "ledger → the deny entry `ledger burn`",
        "scale → the ask entry",
        "bake .* → it has a pattern",
        "mixer → it holds only in some",
        "slicer → it has a pattern or a condition",
        "run_shell_command → it allows every command",
        "mcp_*_* → its pattern for tools is too wide",
    ];
    assert_has_all(skipped, &reasons);
}

#[test]
fn geminis_settings_rank_among_its_policies() {
    let home = Home::new();
    let settings = r#"{
        // Mine
        "tools": {"allowed": ["run_shell_command(till)", "web_fetch"], "exclude": ["web_fetch"]}
    }"#;
    home.put_outside(".gemini/settings.json", settings);
    home.put_outside(
        GEMINI_POLICY,
        &policy("allow", 100, "commandPrefix = \"oven\""),
    );
    let (rules, skipped) = import(&home, "gemini", &[]);
    assert_eq!(rules, ["run_shell_command: till"]);
    assert_has_all(
        skipped,
        &[
            "web_fetch → the deny",
            "oven → the deny entry `tools.allowed`",
        ],
    );
}

#[test]
fn a_regular_expression_restricts_all_that_it_might_match() {
    for (regex, overrules) in [
        ("oven (on|off)", false),
        ("oven|till", true),
        ("oven (on)|till", true),
        ("tillx?", true),
        (".*count", true),
    ] {
        let home = Home::new();
        let denial = policy("deny", 9, &format!("commandRegex = \"{regex}\""));
        home.put_outside(
            GEMINI_POLICY,
            &(denial + &policy("allow", 1, "commandPrefix = \"till\"")),
        );
        assert_eq!(
            import(&home, "gemini", &[]).0.is_empty(),
            overrules,
            "{regex}"
        );
    }
}

#[test]
fn cursors_two_lists_are_read_and_a_denial_wins() {
    let home = Home::new();
    let editor = r#"{"terminalAllowlist": ["till count", "oven:heat*", "ledger", 7,],
        "mcpAllowlist": ["jira:search"]} // Mine"#;
    home.put_outside(".cursor/permissions.json", editor);
    let allowed = [
        "Shell(scale)",
        "Shell(till count)",
        "Shell(**)",
        "Write(src/**)",
    ];
    let cli =
        json!({"permissions": {"allow": allowed, "deny": ["Shell(ledger:burn*)", "Read(.env)"]}});
    home.put_outside(".cursor/cli-config.json", &cli.to_string());
    let (rules, skipped) = import(&home, "cursor", &[]);
    assert_eq!(
        rules,
        ["Shell: till count", "Shell: oven heat", "Shell: scale"]
    );
    assert_has_all(
        skipped,
        &[
            "ledger → the deny",
            "jira:search →",
            "Shell(**) →",
            "Write(src/**) →",
        ],
    );
}

#[test]
fn opencodes_last_entry_wins_and_a_projects_list_holds_only_there() {
    let home = Home::new();
    let secret = format!("pay {} *", token());
    let commands = json!({
        "*": "ask", "till *": "allow", "oven status": "allow", "ledger *": "allow",
        "ledger burn*": "deny", "scale * now": "allow", "A=1 mixer *": "allow",
        "echo $(id)": "allow", "pump\non": "allow", "npm run test:*": "allow",
        secret: "allow",
    });
    let permission = json!({"*": "ask", "bash": commands, "webfetch": "allow", "wiki_*": "allow"});
    home.put_outside(OPENCODE, &json!({"permission": permission}).to_string());
    let (rules, skipped) = import(&home, "opencode", &[]);
    assert_eq!(rules, ["bash: till", "bash: oven status alone", "wiki_*: "]);
    let reasons = [
        "ledger * → the deny",
        "scale * now → it has a wildcard",
        "A=1 mixer * → it has shell syntax",
        "echo $(id) → it has shell syntax",
        "npm run test:* → it ends in the middle",
        "it holds a credential",
        "webfetch: * → only commands",
    ];
    assert_has_all(&skipped, &reasons);
    assert!(!skipped.contains(&token()));

    // A key that the user's file has too keeps its place there, which is before the denial.
    let commands = json!({"slicer *": "allow", "ledger *": "allow"});
    home.put_outside(
        "shop/opencode.json",
        &json!({"permission": {"bash": commands}}).to_string(),
    );
    assert_eq!(
        import(&home, "opencode", &["--project"]).0,
        ["bash: slicer"]
    );
    assert_has(
        home.read("rules.toml").rsplit("[[rule]]").next().unwrap(),
        "/shop\"",
    );
}

#[test]
fn it_takes_the_flag_or_a_yes_on_a_terminal_and_a_second_import_adds_nothing() {
    let home = Home::new();
    home.put_outside(OPENCODE, r#"{"permission": {"bash": {"till *": "allow"}}}"#);
    let rule_count = || home.json(&["policy", "list"]).as_array().unwrap().len();
    home.ok(&["setup", "opencode", "--yes", "--profile", "balanced"]);
    let plan = home.ok(&["setup", "opencode", "--import-allow-list", "--print"]);
    assert_has(plan, "allow bash till …");
    assert_eq!(rule_count(), 0);

    let mut terminal = home.on_terminal(&["setup", "opencode"], (200, 100), &[]);
    assert_has(
        terminal.wait_for("Import these rules?"),
        "allow bash till …",
    );
    terminal.send("y\r");
    terminal.wait_for("Make these changes?");
    terminal.send("y\r");
    terminal.wait_for("Fetch the model");
    terminal.send("n\r");
    assert_eq!(terminal.exit_code(), Some(0));
    home.ok(&["status"]);
    assert_eq!(home.json(&["approvals", "list"]), json!([]));

    fs::rename(
        home.outside(OPENCODE),
        home.outside(&format!("{OPENCODE}c")),
    )
    .unwrap();
    assert!(import(&home, "opencode", &[]).0.is_empty());
    assert_eq!(rule_count(), 1);
}

#[test]
fn an_import_that_cannot_be_done_stops_setup() {
    let home = Home::new();
    let refusal = |host| home.fails(&[&["setup", host], &IMPORT[..]].concat());
    assert_has(refusal("claude"), "applies its own allow-list");
    assert_has(refusal("pi"), "has no allow-list");
    home.put_outside(
        GEMINI_POLICY,
        &policy("denied", 1, "commandPrefix = \"till\""),
    );
    assert_has_all(refusal("gemini"), &["mine.toml", "rule 1", "`decision`"]);
    let under_strict = home.fails(&["setup", "cursor", "--yes", "--import-allow-list"]);
    assert_has(under_strict, "add --profile balanced");
    assert!(!home.outside(".gemini/settings.json").exists());
}
