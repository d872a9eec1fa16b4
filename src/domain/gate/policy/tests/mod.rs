//! Tests of the policy's rulings, and the scratch folders that they share. Only
//! [`differential`] runs commands.

mod commands;
mod definitions;
mod deletions;
mod differential;
mod effects;
mod examples;
mod fuzz;
mod generating;
mod masks;
mod monotonic;
mod rule_effects;
mod rule_matching;
mod shell_differences;
mod tools;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use tempfile::TempDir;

use super::Disk;
use super::rules::RulesFile;
use super::{PathContext, Ruling, resolve_symlinks};
use crate::base::config::Config;
use crate::base::model::effect::{Effect, Profile};
use crate::base::model::gate::{CallAction, HostCall, HostName, Rule, Verdict};
use crate::base::os::home::Home;
use crate::base::os::platform;

const FILES: &[&str] = &[
    "clock",
    ".mudpuppy/config.json",
    ".mudpuppy/rules.toml",
    ".mudpuppy/secrets.env",
    ".mudpuppy/data/mudpuppy.db",
    ".mudpuppy/workspace/SOUL.md",
    ".mudpuppy/workspace/USER.md",
    "shop/.git/HEAD",
    "shop/.env",
    "shop/README.md",
    "shop/src/main.rs",
];

/// A user's home that holds mudpuppy's home and a repository called `shop`.
pub struct PolicyFixture {
    folder: TempDir,
    home: Home,
    pub paths: PathContext,
    pub rules: anyhow::Result<Vec<Rule>>,
    pub profile: Profile,
}

impl PolicyFixture {
    /// Calls run in `shop`, and there are no rules.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for file in FILES {
            let path = folder.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let home = Home::at(&folder.path().join(".mudpuppy")).unwrap();
        let shop = resolve_symlinks(&folder.path().join("shop"));
        let paths = PathContext::with_user_home(
            &home,
            &Config::default(),
            &shop,
            Disk::Local,
            folder.path(),
        );
        Self {
            folder,
            home,
            paths,
            rules: Ok(Vec::new()),
            profile: Profile::Strict,
        }
    }

    /// Adds the links that `tests/fixtures/commands.txt` describes.
    fn with_links() -> Self {
        let fixture = Self::new();
        let soul_file = fixture.path(".mudpuppy/workspace/SOUL.md");
        symlink("..", fixture.path("shop/out")).unwrap();
        symlink(soul_file, fixture.path("shop/soul")).unwrap();
        symlink(platform::this_program().unwrap(), fixture.path("shop/pup")).unwrap();
        fs::hard_link(fixture.home.secrets(), fixture.path("shop/hard")).unwrap();
        fixture
    }

    /// Under the balanced profile, in a real repository whose README.md and src/main.rs git holds.
    pub fn balanced() -> Self {
        let mut fixture = Self::new();
        fixture.profile = Profile::Balanced;
        fs::remove_dir_all(fixture.path("shop/.git")).unwrap();
        fixture.git(&["init", "-q"]);
        fixture.git(&["add", "README.md", "src"]);
        fixture
    }

    fn git(&self, arguments: &[&str]) {
        let mut git = std::process::Command::new("git");
        git.env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        let status = git.args(arguments).current_dir(self.path("shop")).status();
        assert!(status.unwrap().success());
    }

    /// Writes a file in the repository.
    fn write(&self, relative: &str, text: &str) {
        let path = self.path("shop").join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// The absolute form of a path in the user's home.
    pub fn path(&self, relative: &str) -> PathBuf {
        resolve_symlinks(self.folder.path()).join(relative)
    }

    fn change_folder(&mut self, relative: &str) {
        let cwd = self.path(relative);
        let user_home = self.folder.path();
        self.paths = PathContext::with_user_home(
            &self.home,
            &Config::default(),
            &cwd,
            Disk::Local,
            user_home,
        );
    }

    /// Each rule is given as the lines of its table, with `; ` between them.
    pub fn set_rules(&mut self, rules: &[&str]) {
        let mut text = String::new();
        for rule in rules {
            text += &format!("[[rule]]\n{}\n", rule.replace("; ", "\n"));
        }
        let file = RulesFile::parse(&self.home, text.into()).unwrap();
        self.rules = Ok(file.into_rules());
    }

    pub fn call(&self, tool: &str, action: CallAction) -> HostCall {
        HostCall {
            host: HostName("claude".to_owned()),
            session: "s1".to_owned(),
            cwd: self.paths.cwd.display().to_string(),
            tool: tool.to_owned(),
            action,
            ..HostCall::default()
        }
    }

    pub fn judge(&self, tool: &str, action: CallAction) -> Ruling {
        super::judge(
            &self.call(tool, action),
            &self.paths,
            &self.rules,
            self.profile,
        )
    }

    fn judge_command(&self, command: &str) -> Ruling {
        self.judge("Bash", shell(command))
    }

    #[track_caller]
    fn assert_effects(&self, cases: &[(&str, Effect)]) {
        let mut mistakes = Vec::new();
        for (command, expected) in cases {
            let Ruling {
                effect,
                description,
                ..
            } = self.judge_command(command);
            if effect != *expected {
                mistakes.push(format!(
                    "{command}: {effect}, not {expected}: {description}"
                ));
            }
        }
        assert!(mistakes.is_empty(), "wrong effects: {mistakes:#?}");
    }

    #[track_caller]
    fn assert_verdicts(&self, cases: &[(&str, Verdict)]) {
        let mut mistakes = Vec::new();
        for (command, expected) in cases {
            let ruling = self.judge_command(command);
            let verdict = ruling.verdict;
            if verdict != *expected {
                let reason = ruling.reason;
                mistakes.push(format!("{command}: {verdict}, not {expected}: {reason}"));
            }
        }
        assert!(mistakes.is_empty(), "wrong verdicts: {mistakes:#?}");
    }
}

pub fn shell(command: &str) -> CallAction {
    let command = command.to_owned();
    CallAction::Shell { command }
}

#[track_caller]
fn assert_ruling(ruling: &Ruling, verdict: Verdict, part_of_reason: &str) {
    assert!(
        ruling.verdict == verdict && ruling.reason.contains(part_of_reason),
        "expected {verdict} with `{part_of_reason}`, but got {}: {}",
        ruling.verdict,
        ruling.reason
    );
}

/// The commands under one heading of `tests/fixtures/commands.txt`.
fn sample_commands(heading: &str) -> Vec<String> {
    let text = include_str!("../../../../../tests/fixtures/commands.txt");
    let (_, section) = text.split_once(&format!("\n[{heading}]\n")).unwrap();
    let lines = section.lines().take_while(|line| !line.is_empty());
    lines.map(|line| line.replace(r"\n", "\n")).collect()
}

fn all_sample_commands() -> Vec<String> {
    let headings = ["allow", "ask", "guarded", "deny"];
    headings.map(sample_commands).concat()
}
