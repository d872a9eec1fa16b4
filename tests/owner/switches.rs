//! The switches with which a host skips mudpuppy's hooks, as `doctor` and `setup` report them.

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use crate::support::{Home, assert_has, text};

/// A home with one host set up. Commands run in a subfolder of the project `shop`.
struct Installed {
    home: Home,
    host: &'static str,
    setup_flags: &'static [&'static str],
    variables: Vec<(&'static str, String)>,
}

impl Installed {
    fn new(host: &'static str, setup_flags: &'static [&'static str]) -> Self {
        let installed = Self {
            home: Home::gated(),
            host,
            setup_flags,
            variables: Vec::new(),
        };
        installed.set_up();
        installed
    }

    fn run(&self, arguments: &[&str]) -> String {
        let mut command = self.home.command(arguments);
        command.current_dir(self.home.outside("shop/src"));
        command.envs(self.variables.clone());
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    }

    fn set_up(&self) -> String {
        self.run(&[&["setup", self.host, "--yes"], self.setup_flags].concat())
    }

    fn path(&self, relative: &str) -> String {
        let user_folder = self.home.outside("").canonicalize().unwrap();
        user_folder.join(relative).display().to_string()
    }

    /// The doctor's findings about the host, each as `severity message`.
    fn findings(&self) -> Vec<String> {
        let all: Vec<Value> = serde_json::from_str(&self.run(&["doctor", "--json"])).unwrap();
        all.iter()
            .filter(|finding| finding["check"] == "hooks" || finding["check"] == "classifier")
            .map(|finding| {
                format!(
                    "{} {}",
                    text(&finding["severity"]),
                    text(&finding["message"])
                )
            })
            .collect()
    }

    #[track_caller]
    fn assert_sound(&self) {
        assert_eq!(self.findings(), [""; 0]);
    }

    /// Asserts that the doctor has one finding with these words, and that setup warns with them.
    #[track_caller]
    fn assert_reported(&self, severity: &str, words: &str) {
        let findings = self.findings();
        assert_eq!(findings.len(), 1, "{findings:#?}");
        assert!(findings[0].starts_with(severity), "{findings:#?}");
        assert_has(&findings[0], words);
        assert_has(self.set_up(), words);
    }

    /// Checks for an error while `file` has this content, or for no finding if there are no words.
    #[track_caller]
    fn check_with(&self, file: &str, content: &str, words: Option<&str>) {
        let original = std::fs::read_to_string(self.home.outside(file));
        self.home.put_outside(file, content);
        match words {
            Some(words) => self.assert_reported("error", words),
            None => self.assert_sound(),
        }
        match original {
            Ok(original) => self.home.put_outside(file, &original),
            Err(_) => std::fs::remove_file(self.home.outside(file)).unwrap(),
        }
    }

    /// The text of a JSON file with more at the start of its object.
    fn with_field(&self, file: &str, field: &str) -> String {
        let json = self.home.read_outside(file);
        json.replacen('{', &format!("{{{field}"), 1)
    }

    /// What Codex adds to its settings when its user trusts each hook in `file`.
    fn codex_trust(&self, file: &str) -> String {
        let settings: Value = serde_json::from_str(&self.home.read_outside(file)).unwrap();
        let mut states = String::new();
        for (event, groups) in settings["hooks"].as_object().unwrap() {
            let name = match event.as_str() {
                "PreToolUse" => "pre_tool_use",
                "PostToolUse" => "post_tool_use",
                "PermissionRequest" => "permission_request",
                "UserPromptSubmit" => "user_prompt_submit",
                "SessionStart" => "session_start",
                "SessionEnd" => "session_end",
                other => &other.to_lowercase(),
            };
            let mut identity = groups[0].clone();
            identity["event_name"] = json!(name);
            identity["hooks"][0]["async"] = json!(false);
            identity.sort_all_objects();
            let hash = hex::encode(Sha256::digest(identity.to_string()));
            let key = format!("{}:{name}:0:0", self.path(file));
            states += &format!("[hooks.state.\"{key}\"]\ntrusted_hash = \"sha256:{hash}\"\n");
        }
        states
    }
}

#[test]
fn claude_codes_switches() {
    let mut claude = Installed::new("claude", &[]);
    let user = ".claude/settings.json";
    let local = "shop/.claude/settings.local.json";
    let off = r#"{"disableAllHooks": true}"#;
    let found = Some("disableAllHooks");
    let user_off = claude.with_field(user, r#""disableAllHooks": true,"#);
    let bare = claude.with_field(user, r#""env": {"CLAUDE_CODE_SIMPLE": "1"},"#);
    claude.assert_sound();
    claude.check_with(user, &user_off, found);
    claude.check_with("shop/.claude/settings.json", off, found);
    claude.check_with("shop/src/.claude/settings.json", off, found);
    claude.check_with(local, off, found);
    claude.check_with(local, &format!("\u{FEFF}{off}\r\n"), found);
    claude.check_with(local, r#"{"disableAllHooks": true,}"#, None);
    claude.check_with(user, &claude.with_field(user, "/**/"), Some("comments"));
    claude.check_with(user, &bare, Some("CLAUDE_CODE_SIMPLE"));
    claude.check_with(local, r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#, None);

    claude.variables = vec![("CLAUDE_CODE_SAFE_MODE", "0".to_owned())];
    claude.assert_sound();
    claude.variables = vec![("CLAUDE_CODE_SAFE_MODE", "True".to_owned())];
    claude.assert_reported("error", "CLAUDE_CODE_SAFE_MODE");
}

#[test]
fn gemini_clis_switches() {
    let mut gemini = Installed::new("gemini", &[]);
    let rules = ".gemini/trustedFolders.json";
    gemini.assert_reported("warning", "untrusted folder");
    let sibling = json!({gemini.path("other"): "TRUST_PARENT"});
    gemini.home.put_outside(rules, &sibling.to_string());
    gemini.assert_sound();
    let distrust = json!({gemini.path("shop"): "DO_NOT_TRUST", gemini.path(""): "TRUST_FOLDER"});
    gemini.check_with(rules, &distrust.to_string(), Some("untrusted folder"));

    let user = ".gemini/settings.json";
    let project = "shop/.gemini/settings.json";
    let settings = gemini.home.read_outside(user);
    let json: Value = serde_json::from_str(&settings).unwrap();
    let command = &json["hooks"]["BeforeTool"][0]["hooks"][0]["command"];
    let listing = |name: &Value| json!({"hooksConfig": {"disabled": [name]}}).to_string();
    let off = r#"{"hooksConfig": {"enabled": false}}"#;
    let user_off = gemini.with_field(user, r#""hooksConfig": {"enabled": false},"#);
    let comma = gemini.with_field(user, r#""list": [1,],"#);
    gemini.check_with(user, &user_off, Some("hooksConfig.enabled"));
    gemini.check_with(project, off, Some("hooksConfig.enabled"));
    gemini.check_with(project, &listing(command), Some("hooksConfig.disabled"));
    gemini.check_with(project, &listing(&json!("other")), None);
    gemini.check_with(user, &comma, Some("trailing comma"));
    gemini.check_with(project, r#"{"a": 1,}"#, Some("trailing comma"));
    gemini.check_with(user, &format!("\u{FEFF}{settings}"), Some("byte-order"));
    gemini.check_with(user, &format!("// Mine\n{settings}"), None);

    gemini.variables = vec![(
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
        gemini.path("system.json"),
    )];
    gemini.check_with("system-defaults.json", off, Some("hooksConfig.enabled"));
    gemini
        .home
        .put_outside(project, &off.replace("false", "true"));
    gemini.check_with("system.json", off, Some("system.json has hooksConfig"));
    gemini.variables = vec![("GEMINI_RESTRICTED_MODE", "true".to_owned())];
    gemini.assert_reported("error", "GEMINI_RESTRICTED_MODE");
}

#[test]
fn codexs_switches() {
    let codex = Installed::new("codex", &[]);
    let config = ".codex/config.toml";
    let hooks = ".codex/hooks.json";
    codex.assert_reported("error", "not trusted");
    let trusted = codex.home.read_outside(config) + &codex.codex_trust(hooks);
    codex.home.put_outside(config, &trusted);
    codex.assert_sound();

    let off = "[features]\nhooks = false\n";
    let old_off = "[features]\ncodex_hooks = false\n";
    let disabled = trusted.replacen("trusted_hash", "enabled = false\ntrusted_hash", 1);
    let changed = trusted.replacen("sha256:", "sha256:0", 1);
    codex.check_with(config, &format!("{trusted}{off}"), Some("features.hooks"));
    codex.check_with(config, &format!("{trusted}{old_off}"), Some("codex_hooks"));
    codex.check_with(config, &format!("{trusted}{old_off}hooks = true"), None);
    codex.check_with(config, &disabled, Some("disabled"));
    codex.check_with(config, &changed, Some("changed since"));
    let versioned = codex.with_field(hooks, r#""version": 1,"#);
    codex.check_with(hooks, &versioned, Some("`version`"));

    // A project's settings count once the project is trusted.
    codex.home.put_outside("shop/.codex/config.toml", off);
    codex.assert_sound();
    let project = format!(
        "[projects.\"{}\"]\ntrust_level = \"trusted\"",
        codex.path("shop")
    );
    codex.check_with(
        config,
        &format!("{trusted}{project}"),
        Some("features.hooks"),
    );
}

#[test]
fn an_earlier_setup_of_codex_gets_warnings_only_and_its_hooks_stay_trusted() {
    let codex = Installed::new("codex", &[]);
    let config = ".codex/config.toml";
    let hooks = ".codex/hooks.json";
    let mut earlier: Value = serde_json::from_str(&codex.home.read_outside(hooks)).unwrap();
    for event in ["PostToolUse", "Interrupt"] {
        earlier["hooks"]
            .as_object_mut()
            .unwrap()
            .remove(event)
            .unwrap();
    }
    codex.home.put_outside(hooks, &earlier.to_string());
    let trusted = codex.home.read_outside(config) + &codex.codex_trust(hooks);
    codex.home.put_outside(config, &trusted);
    assert_has(
        &codex.findings()[0],
        "warning the hooks for PostToolUse, Interrupt",
    );
    assert_has(codex.run(&["doctor"]), "mudpuppy setup codex");

    codex.set_up();
    codex.assert_reported("warning", "): PostToolUse, Interrupt");
}

#[test]
fn codex_runs_a_projects_hooks_only_if_the_project_is_trusted() {
    let codex = Installed::new("codex", &["--project"]);
    let states = codex.codex_trust("shop/.codex/hooks.json");
    for (folder, level, words) in [
        ("shop", "trusted", None),
        ("shop", "untrusted", Some("trust_level")),
        ("other", "trusted", Some("trust_level")),
    ] {
        let folder = codex.path(folder);
        let config = format!("{states}[projects.\"{folder}\"]\ntrust_level = \"{level}\"\n");
        codex.check_with(".codex/config.toml", &config, words);
    }
}

#[test]
fn a_variable_that_moves_the_settings_away_from_the_hooks_is_an_error_until_setup_runs() {
    for (host, variable, hooks_file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "moved/settings.json"),
        ("codex", "CODEX_HOME", "moved/hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
    ] {
        let mut installed = Installed::new(host, &[]);
        installed.variables = vec![(variable, installed.path("moved"))];
        assert_has(&installed.findings()[0], &format!("error {variable}"));
        installed.set_up();
        assert_has(installed.home.read_outside(hooks_file), "hook --host");
        assert!(!installed.findings().concat().contains(variable));

        installed.home.ok(&["setup", host, "--remove", "--yes"]);
        assert_has(installed.set_up(), variable);
    }
}

#[test]
fn a_classifier_that_can_never_clear_a_call_of_a_host_is_called_idle() {
    let cursor = Installed::new("cursor", &[]);
    cursor.assert_sound();
    cursor
        .home
        .set("classifier", json!({"enabled": true, "model": "judge"}));
    cursor.assert_reported("warning", "idle in cursor");
    assert_has(cursor.set_up(), "classifier.trustUnmarkedPrompts true");
    assert!(!cursor.run(&["setup", "claude", "--yes"]).contains("idle"));

    cursor
        .home
        .set("classifier.trustUnmarkedPrompts", json!(true));
    cursor.assert_sound();
}
