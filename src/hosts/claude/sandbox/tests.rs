use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::certainty::is_sure;
use crate::hosts::hook::payload::HookPayload;
use crate::hosts::host_named;

/// A user whose sandbox hides mudpuppy's home, and a call that is sure to run inside it.
struct Case {
    folder: TempDir,
    payload: Value,
    entry_point: &'static str,
    command_line: &'static str,
}

impl Case {
    fn new() -> Self {
        let case = Self {
            folder: tempfile::tempdir().unwrap(),
            payload: json!({
                "hook_event_name": "PermissionRequest",
                "permission_mode": "default",
                "tool_name": "Bash",
                "tool_input": {"command": "./till count | d\"\"ocker-wrap"},
            }),
            entry_point: "cli",
            command_line: "claude --resume",
        };
        fs::create_dir(case.path(".mudpuppy")).unwrap();
        case.write(".claude/settings.json", &Self::sound_settings());
        case
    }

    fn sound_settings() -> Value {
        json!({"sandbox": {
            "enabled": true,
            "failIfUnavailable": true,
            "autoAllowBashIfSandboxed": true,
            "filesystem": {"denyRead": ["~/.mudpuppy"], "denyWrite": ["~/.mudpuppy/"]},
        }})
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    fn write(&self, relative: &str, content: &impl ToString) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content.to_string()).unwrap();
    }

    fn is_sure_in(&self, project: &str) -> bool {
        let mut payload: HookPayload = serde_json::from_value(self.payload.clone()).unwrap();
        for (name, value) in [
            ("HOME", self.path("").display().to_string()),
            (
                "CLAUDE_PROJECT_DIR",
                self.path(project).display().to_string(),
            ),
            ("CLAUDE_CODE_ENTRYPOINT", self.entry_point.to_owned()),
        ] {
            payload.environment.insert(name.to_owned(), value);
        }
        let call = payload.call(host_named("claude"), None).unwrap();
        let home = self.path(".mudpuppy");
        is_sure(
            &payload,
            &call,
            &home,
            self.command_line,
            &self.path("managed"),
        )
    }

    fn is_sure(&self) -> bool {
        self.is_sure_in("shop")
    }
}

#[test]
fn each_of_the_users_settings_is_needed() {
    assert!(Case::new().is_sure());
    for pointer in [
        "/sandbox/enabled",
        "/sandbox/failIfUnavailable",
        "/sandbox/autoAllowBashIfSandboxed",
        "/sandbox/filesystem/denyRead",
        "/sandbox/filesystem/denyWrite",
    ] {
        let mut settings = Case::sound_settings();
        *settings.pointer_mut(pointer).unwrap() = Value::Null;
        let case = Case::new();
        case.write(".claude/settings.json", &settings);
        assert!(!case.is_sure(), "{pointer}");
    }
}

#[test]
fn any_layer_can_raise_a_doubt() {
    let sandbox = |settings: Value| json!({"sandbox": settings});
    let files = |settings: Value| sandbox(json!({"filesystem": settings}));
    let cases = [
        (sandbox(json!({"enabled": false})), false),
        (sandbox(json!({"excludedCommands": ["docker:*"]})), false),
        (sandbox(json!({"excludedCommands": ["* count"]})), false),
        (sandbox(json!({"excludedCommands": ["gh pr *"]})), true),
        (sandbox(json!({"allowNestedUserNamespaces": true})), false),
        (sandbox(json!({"allowNestedUserNamespaces": false})), true),
        (
            sandbox(json!({"network": {"allowAllUnixSockets": true}})),
            false,
        ),
        (
            sandbox(json!({"network": {"allowedDomains": ["example.com"]}})),
            true,
        ),
        (files(json!({"disabled": true})), false),
        (files(json!({"allowRead": ["~"]})), false),
        (files(json!({"allowRead": ["~/.mud*/secrets.env"]})), false),
        (files(json!({"allowRead": ["../.mudpuppy/data"]})), false),
        (
            files(json!({"allowWrite": ["~/.mudpuppy/rules.toml"]})),
            false,
        ),
        (
            files(json!({"allowWrite": ["~/.cache", "~"], "allowRead": ["."]})),
            true,
        ),
        (
            json!({"permissions": {"additionalDirectories": ["~/.mudpuppy"]}}),
            false,
        ),
        (json!({"permissions": {"ask": ["Bash(./till *)"]}}), false),
        (json!({"permissions": {"ask": ["Bash"]}}), false),
        (
            json!({"permissions": {"ask": ["Bash(git push *)", "WebFetch"]}}),
            true,
        ),
    ];
    for file in [
        "shop/.claude/settings.json",
        "shop/.claude/settings.local.json",
        "managed/managed-settings.d/10.json",
        ".claude/remote-settings.json",
    ] {
        for (settings, expected) in &cases {
            let case = Case::new();
            case.write(file, settings);
            assert_eq!(case.is_sure(), *expected, "{file}: {settings}");
        }
    }
}

#[test]
fn settings_that_the_host_would_not_read_give_no_sandbox() {
    let case = Case::new();
    case.write(
        ".claude/settings.json",
        &format!("// Mine\n{}", Case::sound_settings()),
    );
    assert!(!case.is_sure());
}

#[test]
fn the_call_and_the_way_the_host_was_started_can_raise_a_doubt() {
    let changes: [fn(&mut Case); 9] = [
        |case| case.payload["tool_input"]["dangerouslyDisableSandbox"] = json!(true),
        |case| case.payload["tool_input"]["allowed_domains"] = json!(["example.com"]),
        |case| case.payload["tool_input"]["new_option"] = json!(1),
        |case| case.payload["tool_name"] = json!("Monitor"),
        |case| case.payload["hook_event_name"] = json!("PreSkillShellCommand"),
        |case| case.payload["permission_mode"] = json!("plan"),
        |case| case.entry_point = "sdk-ts",
        |case| case.command_line = "claude --settings={}",
        |case| case.command_line = "claude --setting-sources project",
    ];
    for (index, change) in changes.iter().enumerate() {
        let mut case = Case::new();
        change(&mut case);
        assert!(!case.is_sure(), "change {index}");
    }
}

#[test]
fn the_whole_home_has_to_be_hidden() {
    let case = Case::new();
    assert!(!case.is_sure_in(".mudpuppy/workspace"));

    case.write("dotfiles/secrets.env", &"");
    symlink(
        case.path("dotfiles/secrets.env"),
        case.path(".mudpuppy/secrets.env"),
    )
    .unwrap();
    assert!(!case.is_sure());
}
