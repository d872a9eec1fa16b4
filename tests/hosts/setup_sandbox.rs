//! What `mudpuppy setup --sandbox` writes and undoes. `tests/real_hosts` shows what that hides.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};

use serde_json::{Value, json};

use crate::support::{CommandOutput, Home, assert_has, assert_has_all};

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";

/// A user with a repository, whose `PATH` has only stand-ins for the sandbox's programs.
struct Machine {
    home: Home,
}

impl Machine {
    fn new() -> Self {
        let machine = Self { home: Home::new() };
        machine.install("bwrap", "exit 0");
        machine.install("socat", "exit 0");
        fs::create_dir_all(machine.home.outside("shop/.git")).unwrap();
        machine
    }

    fn install(&self, name: &str, script: &str) {
        let path = format!("bin/{name}");
        self.home
            .put_outside(&path, &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.home.outside(&path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn run(&self, line: &str) -> CommandOutput {
        let mut command = self.home.command(&line.split(' ').collect::<Vec<_>>());
        command.env("PATH", self.home.outside("bin"));
        command.current_dir(self.home.outside("shop"));
        command.output().unwrap().into()
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, Some(0), "{line}: {}", ran.stderr);
        ran.stdout
    }

    #[track_caller]
    fn fails(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, Some(1), "{line}: {}", ran.stdout);
        ran.stderr
    }

    fn real_path(&self, relative: &str) -> String {
        let user_home = self.home.outside("").canonicalize().unwrap();
        user_home.join(relative).display().to_string()
    }

    fn claude_sandbox(&self) -> Value {
        let settings: Value = serde_json::from_str(&self.home.read_outside(CLAUDE)).unwrap();
        settings["sandbox"].clone()
    }

    /// The doctor's findings about sandboxes, each as `SEVERITY: MESSAGE`.
    fn findings(&self) -> String {
        let findings: Vec<Value> =
            serde_json::from_str(&self.run("doctor --json --all").stdout).unwrap();
        let about_sandbox = findings.iter().filter(|it| it["check"] == "sandbox");
        let lines = about_sandbox.map(|it| format!("{}: {}", it["severity"], it["message"]));
        lines.collect::<Vec<_>>().join("\n").replace('"', "")
    }
}

#[test]
fn removal_gives_back_the_users_own_settings_byte_for_byte() {
    let claude_settings = [
        "{\n  \"theme\": \"dark\"\n}\n",
        "\u{feff}{\r\n  \"sandbox\": {\r\n    \"enabled\": false,\r\n    \"filesystem\": {\r\n      \
         \"denyRead\": [\r\n        \"~/diary\"\r\n      ]\r\n    }\r\n  }\r\n}\r\n",
        "{\n  \"sandbox\": {\n    \"enabled\": true,\n    \"autoAllowBashIfSandboxed\": false\n  }\n}\n",
    ];
    let codex_settings = [
        "#:schema ./schema.json\nmodel = \"m\"\n\n# >>> other\n[tui]\nanimations = false\n# <<< other\n",
        "model = \"m\"\r\nsandbox_mode = \"read-only\" # for now\r\n",
        "default_permissions = \"mine\"\nsandbox_mode = \"workspace-write\"\n\n\
         [permissions.mine]\nextends = \":workspace\"\n",
    ];
    let claude = claude_settings.map(|text| ("claude", CLAUDE, text));
    let codex = codex_settings.map(|text| ("codex", CODEX, text));
    for (host, file, original) in claude.into_iter().chain(codex) {
        let machine = Machine::new();
        machine.home.put_outside(file, original);
        machine.ok(&format!("setup {host} --yes"));
        let without_sandbox = machine.home.read_outside(file);
        assert!(!without_sandbox.contains(".ssh"));

        let turn_on = format!("setup {host} --yes --sandbox");
        machine.ok(&turn_on);
        assert_has(machine.findings(), &format!("info: {host} hides"));
        assert_has(machine.ok(&turn_on), "Nothing needs to change");
        assert_has(
            machine.ok(&format!("setup {host} --yes")),
            "Nothing needs to change",
        );
        machine.ok(&format!("{turn_on} --remove"));
        assert_eq!(machine.home.read_outside(file), without_sandbox);
        assert_eq!(machine.findings(), "");

        machine.ok(&turn_on);
        machine.ok(&format!("setup {host} --yes --remove"));
        assert_eq!(machine.home.read_outside(file), original);
    }
}

#[test]
fn files_that_setup_made_are_deleted_again_and_a_dry_run_makes_none() {
    let machine = Machine::new();
    for (host, file) in [("claude", CLAUDE), ("codex", CODEX)] {
        let plan = machine.ok(&format!("setup {host} --sandbox --print"));
        assert_has(plan, &machine.real_path(".aws"));
        assert!(!machine.home.outside(file).exists());
        machine.ok(&format!("setup {host} --yes --sandbox"));
        machine.ok(&format!("setup {host} --yes --remove"));
        assert!(!machine.home.outside(file).exists());
    }
    assert!(
        !machine
            .home
            .outside(".claude/mudpuppy-sandbox.json")
            .exists()
    );
}

#[test]
fn what_the_user_has_set_before_or_since_stays() {
    let machine = Machine::new();
    let ssh = machine.real_path(".ssh");
    let before = json!({"sandbox": {"filesystem": {"denyRead": [ssh]}}});
    machine.home.put_outside(CLAUDE, &before.to_string());
    machine.ok("setup claude --yes --sandbox");
    let mut settings: Value = serde_json::from_str(&machine.home.read_outside(CLAUDE)).unwrap();
    settings["sandbox"]["autoAllowBashIfSandboxed"] = json!(false);
    settings["sandbox"]["filesystem"]["denyWrite"][1] = json!("~/diary");
    machine.home.put_outside(CLAUDE, &settings.to_string());
    machine.ok("setup claude --yes --remove");
    let files = json!({"denyRead": [ssh], "denyWrite": ["~/diary"]});
    let expected = json!({"autoAllowBashIfSandboxed": false, "filesystem": files});
    assert_eq!(machine.claude_sandbox(), expected);

    machine
        .home
        .put_outside(CODEX, "default_permissions = \":workspace\"\n");
    machine.ok("setup codex --yes --sandbox");
    let chosen = machine
        .home
        .read_outside(CODEX)
        .replace("= \"mudpuppy\"", "= \":read-only\"");
    machine.home.put_outside(CODEX, &chosen);
    assert_has_all(machine.findings(), &["warning", "sets default_permissions"]);
    machine.ok("setup codex --yes --remove");
    assert_eq!(
        machine.home.read_outside(CODEX),
        "default_permissions = \":read-only\"\n"
    );
}

#[test]
fn codexs_profile_continues_the_sandbox_that_the_user_had() {
    let older = "[sandbox_workspace_write]\nnetwork_access = true\nwritable_roots = [\"/cache\"]\n";
    for (original, expected, opens_git) in [
        (
            "sandbox_mode = \"danger-full-access\"\n",
            &["extends = \":workspace\""][..],
            true,
        ),
        (
            "sandbox_mode = \"read-only\"\n",
            &["extends = \":read-only\""],
            false,
        ),
        (
            "default_permissions = \"mine\"\n",
            &["extends = \"mine\""],
            false,
        ),
        (
            older,
            &[":workspace", "enabled = true", "\"/cache\" = \"write\""],
            true,
        ),
    ] {
        let machine = Machine::new();
        machine.home.put_outside(CODEX, original);
        machine.ok("setup codex --yes --sandbox");
        machine.ok("setup codex --yes --sandbox --project");
        let hooks = format!("\"{}\" = \"read\"", machine.real_path("shop/.git/hooks"));
        for file in [CODEX, "shop/.codex/config.toml"] {
            let written = machine.home.read_outside(file);
            assert_has(&written, expected[0]);
            assert_eq!(written.contains(&hooks), opens_git, "{written}");
        }
        assert_has_all(machine.home.read_outside(CODEX), expected);
    }
}

#[test]
fn a_profile_that_another_one_extends_is_not_removed() {
    let machine = Machine::new();
    machine.ok("setup codex --yes --sandbox");
    let text = machine.home.read_outside(CODEX) + "[permissions.mine]\nextends = \"mudpuppy\"\n";
    machine.home.put_outside(CODEX, &text);
    assert_has(
        machine.fails("setup codex --yes --remove"),
        "`mine` extends",
    );
}

#[test]
fn a_symlink_is_hidden_by_its_target() {
    let machine = Machine::new();
    let home = &machine.home;
    home.put_outside("dotfiles/ssh/config", "");
    symlink("dotfiles/ssh", home.outside(".ssh")).unwrap();
    fs::rename(
        home.path("secrets.env"),
        home.outside("dotfiles/secrets.env"),
    )
    .unwrap();
    symlink("../dotfiles/secrets.env", home.path("secrets.env")).unwrap();
    machine.ok("setup claude --yes --sandbox");
    for list in ["denyRead", "denyWrite"] {
        let paths = machine.claude_sandbox()["filesystem"][list].clone();
        let first = [".mudpuppy", "dotfiles/secrets.env", "dotfiles/ssh"];
        assert_eq!(
            paths.as_array().unwrap()[..3],
            first.map(|it| machine.real_path(it))
        );
    }
}

#[test]
fn what_cannot_be_done_is_refused_and_changes_nothing() {
    let machine = Machine::new();
    for (host, reason) in [
        ("gemini", "can hide only files of the project"),
        ("cursor", "no setting that hides a folder"),
        ("opencode", "has no sandbox"),
        ("pi", "has no sandbox"),
        ("daemon", "for a host's setup"),
    ] {
        assert_has(
            machine.fails(&format!("setup {host} --yes --sandbox")),
            reason,
        );
    }
    for (home, reason) in [
        ("../[old]", "rename the folder"),
        ("..", "a folder of its own"),
    ] {
        machine.ok(&format!("--home {home} init --presence off"));
        let line = format!("--home {home} setup claude --yes --sandbox");
        assert_has(machine.fails(&line), reason);
    }
    machine.home.put_outside(CLAUDE, "{\"sandbox\": true}");
    let message = machine.fails("setup claude --yes --sandbox --profile balanced");
    assert_has(message, "`sandbox` is not an object");
    assert_eq!(machine.ok("config get gate.profile"), "\"strict\"\n");
    for folder in [".gemini", ".cursor", ".config", ".pi", ".claude.json"] {
        assert!(!machine.home.outside(folder).exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_the_machine_lacks_is_named_by_setup_and_by_the_doctor() {
    let machine = Machine::new();
    machine.install("bwrap", "case \"$*\" in *--proc*) exit 1;; esac");
    assert_has(
        machine.ok("setup claude --yes --sandbox"),
        "as in most containers",
    );
    assert_eq!(machine.claude_sandbox()["enableWeakerNestedSandbox"], true);

    machine.install("bwrap", "echo 'No permissions' >&2; exit 1");
    assert_has(
        machine.fails("setup codex --yes --sandbox"),
        "needs user namespaces",
    );
    assert!(!machine.home.outside(".codex").exists());

    fs::remove_dir_all(machine.home.outside("bin")).unwrap();
    let remedy = "apt install bubblewrap socat";
    assert_has(machine.fails("setup claude --yes --sandbox"), remedy);
    assert_has_all(machine.findings(), &["error", remedy]);
    machine.ok("setup claude --yes --remove");
}

#[test]
fn the_doctor_says_when_there_is_no_sandbox_or_a_project_turns_it_off() {
    let machine = Machine::new();
    machine.ok("setup claude --yes --profile balanced");
    assert_has(machine.findings(), "info: setup has not hidden");
    machine.ok("setup claude --yes --sandbox");
    let off = "{\"sandbox\": {\"enabled\": false}}";
    machine
        .home
        .put_outside("shop/.claude/settings.local.json", off);
    let gap = "settings.local.json has sandbox.enabled off";
    assert_has_all(machine.findings(), &["warning", gap]);
    assert_has(machine.ok("setup claude --yes"), gap);
}

#[test]
fn a_terminal_is_offered_the_sandbox() {
    let machine = Machine::new();
    let path = machine.home.outside("bin").display().to_string();
    let arguments = ["setup", "codex", "--profile", "balanced"];
    let mut terminal = machine
        .home
        .on_terminal(&arguments, (200, 300), &[("PATH", &path)]);
    for question in ["Turn the sandbox on?", "Make these changes?"] {
        terminal.wait_for(question);
        terminal.send("y\r");
    }
    terminal.wait_for("Fetch the model");
    terminal.send("n\r");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_has(machine.findings(), "info: codex hides");
}
